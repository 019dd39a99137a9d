//! Tracks and results in single precision, laid out as in `data.cuh`.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable, cast_slice};
use gainsmith_device::{Layout, shared};
use gainsmith_physics::{Crossing, Failure, Fit, Matrix6, Shape, State, Surface, Vector3, Vector6};

use crate::Error;

/// The values of `status` after `ok`, in order.
pub(crate) const FAILURES: [Failure; 7] = [
    Failure::Looping,
    Failure::MissedSurface,
    Failure::LeftFieldMap,
    Failure::AtPole,
    Failure::Stopped,
    Failure::InvalidCovariance,
    Failure::NoMeasurements,
];

/// Tracks as the kernels read them, in about half a kilobyte each.
#[derive(Clone, Default)]
pub struct Batch {
    surfaces: Vec<RawSurface>,
    crossings: Vec<RawCrossing>,
    tracks: Vec<RawTrack>,
    /// Where each surface stands, by its bits: tracks that cross one module share its entry.
    positions: HashMap<[u32; 12], u32>,
}

impl Batch {
    /// Adds tracks, each a seed and its crossings.
    pub fn extend<'a>(
        &mut self,
        tracks: impl IntoIterator<Item = (&'a State, &'a [Crossing])>,
    ) -> Result<(), Error> {
        for (seed, crossings) in tracks {
            self.begin_track(RawState::new(seed), crossings.len())?;
            for crossing in crossings {
                let surface = RawSurface::new(&crossing.surface);
                let position = self.positions.entry(bytemuck::cast(surface)).or_insert_with(|| {
                    self.surfaces.push(surface);
                    self.surfaces.len() as u32 - 1
                });
                self.crossings.push(RawCrossing::new(crossing, *position));
            }
        }
        Ok(())
    }

    /// Packs tracks that will only be fitted once, for which it does not pay to look for shared surfaces.
    pub fn of<'a>(
        tracks: impl IntoIterator<Item = (&'a State, &'a [Crossing])>,
    ) -> Result<Self, Error> {
        let mut batch = Self::default();
        for (seed, crossings) in tracks {
            batch.begin_track(RawState::new(seed), crossings.len())?;
            for crossing in crossings {
                batch.crossings.push(RawCrossing::new(crossing, batch.surfaces.len() as u32));
                batch.surfaces.push(RawSurface::new(&crossing.surface));
            }
        }
        Ok(batch)
    }

    /// Replaces the contents with copies of these tracks of other batches, and keeps the allocations.
    pub(super) fn refill<'a>(
        &mut self,
        tracks: impl Iterator<Item = (&'a Self, usize)>,
    ) -> Result<(), Error> {
        self.surfaces.clear();
        self.crossings.clear();
        self.tracks.clear();
        self.positions.clear();
        for (other, position) in tracks {
            let RawTrack { first, count, seed, .. } = other.tracks[position];
            self.begin_track(seed, count as usize)?;
            for crossing in &other.crossings[first as usize..][..count as usize] {
                self.crossings
                    .push(RawCrossing { surface: self.surfaces.len() as u32, ..*crossing });
                self.surfaces.push(other.surfaces[crossing.surface as usize]);
            }
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.tracks.len()
    }

    /// The surfaces, the crossings and the tracks.
    pub(super) fn arrays(&self) -> [&[u8]; 3] {
        [cast_slice(&self.surfaces), cast_slice(&self.crossings), cast_slice(&self.tracks)]
    }

    pub(super) fn crossings(&self) -> usize {
        self.crossings.len()
    }

    /// The number of crossings that have a hit.
    pub(super) fn hits(&self) -> usize {
        self.crossings.iter().filter(|crossing| crossing.h.sign[0] != 0).count()
    }

    /// The tracks at these positions, which start again from the first after the last.
    pub(super) fn cycle(&self, positions: std::ops::Range<usize>) -> Result<Self, Error> {
        let mut part = Self { surfaces: self.surfaces.clone(), ..Self::default() };
        for position in positions {
            let RawTrack { first, count, seed, .. } = self.tracks[position % self.len()];
            part.begin_track(seed, count as usize)?;
            part.crossings.extend(&self.crossings[first as usize..][..count as usize]);
        }
        Ok(part)
    }

    fn begin_track(&mut self, seed: RawState, count: usize) -> Result<(), Error> {
        let first = self.crossings.len();
        if (first + count).max(self.len()) >= i32::MAX as usize {
            let cause = "a batch holds 2³¹ crossings at most: use a smaller one";
            return Err(Error::Run(cause.into()));
        }
        self.tracks.push(RawTrack { first: first as u32, count: count as u32, seed, pad: [0; 3] });
        Ok(())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RawSurface {
    origin: [f32; 3],
    u: [f32; 3],
    v: [f32; 3],
    kind: u32,
    radius: f32,
    pad: u32,
}

impl RawSurface {
    pub fn new(Surface { frame, shape, .. }: &Surface) -> Self {
        let (kind, radius) = match *shape {
            Shape::Trapezoid { .. } => (0, 0.0),
            Shape::Disc { .. } => (1, 0.0),
            Shape::Cylinder { radius, .. } => (2, radius as f32),
            Shape::Line { .. } => (3, 0.0),
        };
        let single = |vector: Vector3<f64>| vector.cast::<f32>().into();
        let [origin, u, v] = [frame.origin, frame.u, frame.v].map(single);
        Self { origin, u, v, kind, radius, pad: 0 }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RawCrossing {
    surface: u32,
    x0: f32,
    h: RawProjection,
    value: [f32; 2],
    covariance: [f32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RawProjection {
    index: [u8; 2],
    sign: [i8; 2],
}

impl RawCrossing {
    fn new(crossing: &Crossing, surface: u32) -> Self {
        let mut raw = Self { surface, x0: crossing.x0 as f32, ..Self::zeroed() };
        if let Some(hit) = &crossing.measurement {
            for (row, (index, sign)) in hit.projection().rows().enumerate() {
                (raw.h.index[row], raw.h.sign[row]) = (index as u8, sign as i8);
            }
            raw.value = hit.value().cast::<f32>().into();
            raw.covariance = [(0, 0), (1, 0), (1, 1)].map(|at| hit.covariance()[at] as f32);
        }
        raw
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RawState {
    parameters: [f32; 6],
    covariance: [f32; 21],
}

impl RawState {
    pub fn new(state: &State) -> Self {
        let mut covariance = [0.0; 21];
        for (i, j) in (0..6).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            covariance[triangle(i, j)] = state.covariance[(i, j)] as f32;
        }
        Self { parameters: state.parameters.cast::<f32>().into(), covariance }
    }

    pub fn unpack(&self) -> State {
        State {
            parameters: Vector6::from(self.parameters).cast(),
            covariance: Matrix6::from_fn(|i, j| self.covariance[triangle(i, j)].into()),
        }
    }
}

/// The position of an element of a symmetric matrix in its lower triangle.
fn triangle(i: usize, j: usize) -> usize {
    i.max(j) * (i.max(j) + 1) / 2 + i.min(j)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RawTrack {
    first: u32,
    count: u32,
    seed: RawState,
    pad: [u32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RawResult {
    outcome: u32,
    ndf: u32,
    outliers: u32,
    chi2: f32,
    first: RawState,
    last: RawState,
    pad: [u32; 2],
}

impl RawResult {
    pub fn unpack(&self) -> Result<Result<Fit, Failure>, Error> {
        let Some(failure) = self.outcome.checked_sub(1) else {
            let (first, last) = (self.first.unpack(), self.last.unpack());
            let [ndf, outliers] = [self.ndf, self.outliers].map(|count| count as usize);
            return Ok(Ok(Fit::new(first, last, self.chi2.into(), ndf, outliers)));
        };
        let failure = FAILURES.get(failure as usize).copied();
        failure.map(Err).ok_or_else(|| Error::Run("the fit left a track without a result".into()))
    }
}

/// Where a batch lies on the GPU.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct View {
    pub surfaces: u64,
    pub crossings: u64,
    pub tracks: u64,
    pub results: u64,
    pub size: u32,
    pub pad: u32,
}

/// What the covariance form keeps of each crossing. The host only makes room for it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RawStep {
    predicted: [f32; 28],
    filtered: [f32; 28],
    jacobian: [f32; 36],
    noise: [f32; 4],
}

pub(crate) const LAYOUTS: &[Layout] = &[
    shared!(RawSurface = "gainsmith::fit::surface", 48, { origin: 0, u: 12, v: 24, kind: 36, radius: 40 }),
    shared!(RawProjection = "gainsmith::fit::projection", 4, { index: 0, sign: 2 }),
    shared!(RawCrossing = "gainsmith::fit::crossing", 32, { surface: 0, x0: 4, h: 8, value: 12, covariance: 20 }),
    shared!(RawState = "gainsmith::fit::state", 108, { parameters: 0, covariance: 24 }),
    shared!(RawTrack = "gainsmith::fit::track", 128, { first: 0, count: 4, seed: 8 }),
    shared!(RawResult = "gainsmith::fit::result", 240, { outcome: 0, ndf: 4, outliers: 8, chi2: 12, first: 16, last: 124 }),
    shared!(View = "gainsmith::fit::batch", 40, { surfaces: 0, crossings: 8, tracks: 16, results: 24, size: 32 }),
    shared!(RawStep = "gainsmith::fit::stored_step", 384, { predicted: 0, filtered: 112, jacobian: 224, noise: 368 }),
];
