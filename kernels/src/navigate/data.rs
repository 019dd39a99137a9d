//! A detector, seeds and results in single precision, laid out as in `cuda/navigate`.

use bytemuck::{Pod, Zeroable};
use gainsmith_device::{Error, Layout, Result, shared};
use gainsmith_physics::{Detector, Failure, IndexNode, Module, Shape};

use crate::fit::batch::{FAILURES, RawState, RawSurface};

/// The arrays of `gainsmith::navigate::detector`, for a program that embeds the navigator.
#[derive(Clone, Debug)]
pub struct FlatDetector {
    /// A `module` of 80 bytes for each of [`Detector::modules`], in their order.
    pub modules: Vec<u8>,
    /// The index over the modules, with 112 bytes for each `node`.
    pub nodes: Vec<u8>,
    /// How far the modules reach from the origin along each axis, in mm.
    pub reach: [f32; 3],
}

impl FlatDetector {
    /// Rounds a detector to single precision.
    pub fn new(detector: &Detector) -> Self {
        let modules = Vec::from_iter(detector.modules().iter().map(RawModule::new));
        let node = |&IndexNode { corners, children, .. }: &IndexNode| RawNode { corners, children };
        let nodes = Vec::from_iter(detector.index_nodes().iter().map(node));
        Self {
            modules: bytemuck::pod_collect_to_vec(&modules),
            nodes: bytemuck::pod_collect_to_vec(&nodes),
            reach: detector.reach().cast().into(),
        }
    }

    /// The detector as a kernel takes it, given the addresses of its modules and its nodes.
    pub(super) fn view(&self, [modules, nodes]: [u64; 2]) -> DetectorView {
        DetectorView { modules, nodes, reach: self.reach, pad: 0 }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RawModule {
    surface: RawSurface,
    extent: [f32; 3],
    x0: f32,
    centre: [f32; 2],
    angle: f32,
    half_angle: f32,
}

impl RawModule {
    fn new(Module { surface, placement, x0, .. }: &Module) -> Self {
        let extent = match surface.shape {
            Shape::Trapezoid { half_u: [low, high], half_v } => [low, high, half_v],
            Shape::Disc { inner, outer } => [inner, outer, 0.0],
            Shape::Cylinder { radius, half_length } | Shape::Line { radius, half_length } => {
                [radius, half_length, 0.0]
            }
        };
        Self {
            surface: RawSurface::new(surface),
            extent: extent.map(|x| x as f32),
            x0: *x0 as f32,
            centre: placement.centre.map(|x| x as f32),
            angle: placement.angle as f32,
            half_angle: placement.half_angle as f32,
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RawNode {
    corners: [[[f32; 4]; 3]; 2],
    children: [u32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DetectorView {
    modules: u64,
    nodes: u64,
    reach: [f32; 3],
    pad: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BatchView {
    pub start: u64,
    pub seeds: u64,
    pub results: u64,
    pub modules: u64,
    pub states: u64,
    pub size: u32,
    pub room: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RawResult {
    outcome: u32,
    pub count: u32,
    last: RawState,
    pad: [u32; 3],
}

impl RawResult {
    /// How the track ended.
    pub fn end(&self) -> Result<std::result::Result<(), Failure>> {
        let Some(failure) = self.outcome.checked_sub(1) else { return Ok(Ok(())) };
        FAILURES.get(failure as usize).copied().map(Err).ok_or_else(incomplete)
    }
}

/// Seeds on one surface, and the most modules that each may meet.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub start: &'a RawSurface,
    pub seeds: &'a [RawState],
    pub room: usize,
}

/// What the navigator writes for a [`Batch`].
pub(super) struct Output {
    pub results: Vec<RawResult>,
    pub modules: Vec<u32>,
    pub states: Vec<RawState>,
}

impl Batch<'_> {
    /// The batch as a kernel takes it, given the addresses of its five arrays. Its sizes must fit in 32 bits.
    pub fn view(&self, [start, seeds, results, modules, states]: [u64; 5]) -> BatchView {
        let (size, room) = (self.seeds.len() as u32, self.room as u32);
        BatchView { start, seeds, results, modules, states, size, room }
    }

    /// The bytes of the results, the modules and the states.
    pub fn output_sizes(&self) -> [usize; 3] {
        [size_of::<RawResult>(), self.room * size_of::<u32>(), self.room * size_of::<RawState>()]
            .map(|each| each * self.seeds.len())
    }

    /// Whether every track had room for its modules.
    pub fn holds(&self, results: &[RawResult]) -> Result<bool> {
        results.iter().try_for_each(|result| result.end().map(drop))?;
        Ok(results.iter().all(|result| result.count as usize <= self.room))
    }
}

pub(super) fn incomplete() -> Error {
    Error::Run("the navigator left a track without a result".into())
}

pub(super) const LAYOUTS: &[Layout] = &[
    shared!(RawModule = "gainsmith::navigate::module", 80, { surface: 0, extent: 48, x0: 60, centre: 64, angle: 72, half_angle: 76 }),
    shared!(RawNode = "gainsmith::navigate::node", 112, { corners: 0, children: 96 }),
    shared!(DetectorView = "gainsmith::navigate::detector", 32, { modules: 0, nodes: 8, reach: 16 }),
    shared!(BatchView = "gainsmith::navigate::batch", 48, { start: 0, seeds: 8, results: 16, modules: 24, states: 32, size: 40, room: 44 }),
    shared!(RawResult = "gainsmith::navigate::result", 128, { outcome: 0, count: 4, last: 8 }),
];
