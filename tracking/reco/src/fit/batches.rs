//! The chain's fit in single precision, with a track in each SIMD lane.

use gainsmith_formulas::ckf::fit::{fit_electron, fit_track};
use gainsmith_formulas::ckf::tables::Tables;
use gainsmith_formulas::electron::history::INPUTS;
use gainsmith_formulas::lanes::{
    Index, Job, Lanewise, MAX_LANES, Mask, Operations, Real, gather, in_lanes, splat,
};
use gainsmith_formulas::track::{Hit, Track};
use gainsmith_formulas::vector::Vec3;
use gainsmith_physics::units::TESLA;
use gainsmith_physics::{Field, Vector3};
use rayon::prelude::*;

use crate::ckf;
use crate::rounding::rounded_vector;

/// The tracks of one task.
const TRACKS: usize = 8 * MAX_LANES;

/// The work on some tracks.
pub(super) struct Fits<'a> {
    pub tables: &'a Tables<'a>,
    pub field: &'a Field,
    pub hits: &'a [Hit],
    pub track_hits: &'a [u32],
    pub rows: &'a mut [Track],
}

/// The same work on electrons. It gives the network's inputs for each.
struct ElectronFits<'a>(Fits<'a>);

/// Fits each row once, from the start that it holds, on all of rayon's threads. The tables say whether these are
/// electrons, and have their network.
pub fn fit_rows(
    tables: &ckf::Tables,
    field: &Field,
    hits: &[Hit],
    track_hits: &[u32],
    rows: &mut [Track],
) {
    fit_widened(tables, field, &tables.conditions.widen(hits), track_hits, rows);
}

/// The same, for hits whose errors have taken in the misalignment.
pub(crate) fn fit_widened(
    tables: &ckf::Tables,
    field: &Field,
    hits: &[Hit],
    track_hits: &[u32],
    rows: &mut [Track],
) {
    if tables.is_for_electrons() {
        fit_electron_rows(tables, field, (hits, track_hits), rows, |rows, inputs| {
            tables.network.iter().for_each(|network| network.correct(rows, &inputs));
        });
        return;
    }
    let tables = &tables.view();
    rows.par_chunks_mut(TRACKS)
        .for_each(|rows| in_lanes(Fits { tables, field, hits, track_hits, rows }));
}

/// Gives each row an electron's plain fit. `finish` gets some rows at a time, with the network's inputs for each.
pub(crate) fn fit_electron_rows<T: Send>(
    tables: &ckf::Tables,
    field: &Field,
    (hits, track_hits): (&[Hit], &[u32]),
    rows: &mut [Track],
    finish: impl Fn(&mut [Track], Vec<[f32; INPUTS]>) -> T + Sync,
) -> Vec<T> {
    let tables = &tables.view();
    let fit = |rows: &mut [Track]| {
        let inputs = in_lanes(ElectronFits(Fits { tables, field, hits, track_hits, rows }));
        finish(rows, inputs)
    };
    rows.par_chunks_mut(TRACKS).map(fit).collect()
}

impl Fits<'_> {
    /// The positions of the rows, so that tracks of one length stand together and end together.
    fn order(&self) -> Vec<u32> {
        let mut order = Vec::from_iter(0..self.rows.len() as u32);
        order.sort_by_key(|&row| self.rows[row as usize].outgoing());
        order
    }

    /// These rows in lanes, and the lanes that have one.
    #[inline(always)]
    fn load<S: Real>(&self, batch: &[u32]) -> (Track<S>, S::Mask) {
        let lanes = S::Index::lanes();
        (gather(self.rows, gather(batch, lanes)), lanes.below(batch.len() as u32))
    }
}

/// Writes each lane of a value to its row.
#[inline(always)]
pub(crate) fn scatter<T: Lanewise>(value: &T, batch: &[u32], rows: &mut [T::One]) {
    batch.iter().enumerate().for_each(|(lane, &row)| rows[row as usize] = value.lane(lane));
}

impl Job for Fits<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Real>(self) {
        let Self { tables, field, hits, track_hits, .. } = self;
        for batch in self.order().chunks(S::LANES) {
            let (mut track, is_used) = self.load::<S>(batch);
            fit_track(tables, &Sampled(field), hits, track_hits, &mut track, is_used);
            scatter(&track, batch, self.rows);
        }
    }
}

impl Job for ElectronFits<'_> {
    type Output = Vec<[f32; INPUTS]>;

    #[inline(always)]
    fn run<S: Real>(self) -> Self::Output {
        let Self(fits @ Fits { tables, field, hits, track_hits, .. }) = self;
        let mut all = vec![[0.0; INPUTS]; fits.rows.len()];
        for batch in fits.order().chunks(S::LANES) {
            let (mut track, is_used) = fits.load::<S>(batch);
            let inputs =
                fit_electron(tables, &Sampled(field), hits, track_hits, &mut track, is_used);
            scatter(&track, batch, fits.rows);
            scatter(&inputs, batch, &mut all);
        }
        all
    }
}

/// A field in double precision, which is sampled lane by lane.
struct Sampled<'a>(&'a Field);

impl Sampled<'_> {
    fn value(&self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        let tesla = self.0.at(&Vector3::new(x, y, z).cast());
        rounded_vector(tesla.unwrap_or(Vector3::repeat(f64::NAN)) * TESLA)
    }
}

impl<S: Real> gainsmith_formulas::field::Field<S> for Sampled<'_> {
    fn is_along_z(&self) -> bool {
        self.0.is_along_z()
    }

    #[inline(always)]
    fn at(&self, mask: S::Mask, point: Vec3<S>) -> Vec3<S> {
        if let Field::Uniform(_) = self.0 {
            return splat(&self.value(point.lane(0)));
        }
        let mut values = [Vec3 { x: 0.0, y: 0.0, z: 0.0 }; MAX_LANES];
        for (lane, value) in values[..S::LANES].iter_mut().enumerate() {
            let one = point.lane(lane);
            if mask.bits() >> lane & 1 == 1 && (one.x + one.y + one.z).is_finite() {
                *value = self.value(one);
            }
        }
        gather(&values, S::Index::lanes())
    }
}
