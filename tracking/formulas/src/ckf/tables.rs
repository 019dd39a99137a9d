//! The tables that steer the CKF and the fit, and what the CKF counts.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use crate::field::{FieldGrid, FieldNode};
use crate::lanes::{Lanewise, Operations, Real, gather, select};
use crate::math::{interval, part_of};
use crate::surface::{Edges, Surface};
use crate::track::Hit;
use crate::vector::{Vec2, Vec3};

/// Modules around a cylinder or on a disc. Each is listed in the cell of its centre: the cells stand in rows of φ, and
/// each row in columns along the layer.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
pub struct Layer<S: Real = f32> {
    /// The middle of a barrel's range in r, or of a disc's in z.
    pub depth: S,
    /// Half of that range.
    pub half_depth: S,
    /// Its ends along it, in the other of the two.
    pub extent: [S; 2],
    /// How far its modules reach from their centres, in φ and along it.
    pub reach: [S; 2],
    /// The numbers of its rows and of its columns.
    pub cells: [S; 2],
    /// Where its cells begin among the starts.
    pub first_cell: S::Index,
    /// 1 for a barrel, and 0 for a disc.
    pub is_barrel: S::Index,
    /// The equal parts of its extent for which a tuning states its material. With none, it has its modules' mean.
    pub parts: S,
    /// Where the radiation lengths of its parts begin.
    pub first_part: S::Index,
}

/// Where a module lies on its layer, in φ and along it.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
pub struct Footprint<S: Real = f32> {
    /// Its middle in both.
    pub centre: [S; 2],
    /// How far it reaches from there.
    pub reach: [S; 2],
}

/// The state that a module is in.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Condition<S: Real = f32> {
    /// The variance of its misalignment in each local coordinate.
    pub misalignment: [S; 2],
    /// 1 for a sound module, and next to 0 for one that is dead or noisy.
    pub efficiency: S,
}

/// What one pass assumes of its tracks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct PassCuts {
    /// The kind of pass, which its tracks get.
    pub kind: u32,
    /// The variance of d0 for a track that comes from the beam.
    pub prompt_variance: f32,
    /// The variance of d0 for one that does not.
    pub d0_variance: f32,
    /// The share of the latter.
    pub displaced: f32,
    /// What a track's score loses if it begins inside the detector.
    pub late_start: f32,
    /// What it loses if it ends there.
    pub early_end: f32,
    /// A branch ends when its score is this far below that of the best end so far.
    pub max_fall: f32,
    /// The least score of a candidate.
    pub min_score: f32,
}

/// What holds on every layer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Settings {
    /// The number of the detector's modules.
    pub modules: u32,
    /// The number of barrels. They come first among the layers, in the order of r. The discs follow in that of z.
    pub barrels: u32,
    /// The number of all layers.
    pub layers: u32,
    /// The grid of the field.
    pub grid: FieldGrid,
    /// The beam spot's x and y.
    pub beam: Vec2,
    /// The beam spot's variance across the beam.
    pub beam_variance: f32,
    /// The cuts of the present pass.
    pub pass: PassCuts,
    /// How far from the z axis the layers reach, and how far along it.
    pub reach: [f32; 2],
    /// The beam pipe's radius and its radiation lengths.
    pub beam_pipe: [f32; 2],
    /// The least radiation lengths that the CKF assumes in a layer.
    pub min_x0: f32,
    /// The share of the modules that a track crosses without a hit.
    pub hole_rate: f32,
    /// 1 if any module is dead or noisy.
    pub has_dead_modules: u32,
    /// 1 if any module is misaligned.
    pub is_misaligned: u32,
    /// The fit's energy loss in each radiation length, as a multiple of that in silicon.
    pub energy_loss: f32,
    /// The particle's mass in GeV.
    pub mass: f32,
    /// The variance of the scattering angle in a radiation length, times (βp)².
    pub scattering: f32,
    /// The energy in GeV that the CKF takes a fast particle to lose in a radiation length.
    pub mean_loss: f32,
    /// The variance of q/p's relative change on a layer, for all that the CKF's helix leaves out.
    pub drift: f32,
    /// The variance of that change in a radiation length, for a particle that radiates. For any other it is 0.
    pub radiation: f32,
    /// Where along z the first slab of the search for vertices begins.
    pub first_slab: f32,
    /// The number of those slabs, or 0 if no vertices are sought.
    pub slabs: u32,
}

/// A detector, its field and its tuning.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    /// The surfaces of the detector's modules, and after them the perigee and the beam pipe.
    pub surfaces: &'a [Surface],
    /// The edges of each module.
    pub edges: &'a [Edges],
    /// The condition of each module, or none if all are sound.
    pub conditions: &'a [Condition],
    /// The layers.
    pub layers: &'a [Layer],
    /// The radiation lengths of each layer's parts.
    pub x0: &'a [f32],
    /// Where each cell begins among the footprints, and where the last ends.
    pub starts: &'a [u32],
    /// The modules of each cell in turn.
    pub footprints: &'a [Footprint],
    /// The module of each footprint.
    pub footprint_modules: &'a [u32],
    /// The field at the nodes of its grid.
    pub field: &'a [FieldNode],
    /// The settings.
    pub settings: Settings,
}

/// What became of an event's n-tuplets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// The modules near a track that it was not tried on.
    pub pruned_modules: u64,
    /// The branches that were not followed.
    pub pruned_branches: u64,
    /// The n-tuplets that were followed to a high enough score.
    pub candidates: u64,
    /// Those of them that kept most of their hits.
    pub tracks: u64,
    /// The hits that these kept.
    pub track_hits: u64,
    /// The hits that they lost to better tracks.
    pub lost_hits: u64,
    /// The tracks that have gained the hits of a looper's later turns.
    pub loopers: u64,
    /// The tracks that the selector dropped in the end.
    pub rejected_tracks: u64,
}

impl Condition {
    /// A hit on this module, whose errors take in the misalignment.
    #[inline]
    pub fn widen(&self, mut hit: Hit) -> Hit {
        for k in 0..2 {
            hit.variance[k] += if hit.variance[k] > 0.0 { self.misalignment[k] } else { 0.0 };
        }
        hit
    }
}

impl<S: Real> Layer<S> {
    /// The coordinate of a point that runs along the layer.
    #[inline(always)]
    pub fn along(&self, point: Vec3<S>) -> S {
        select(self.is_barrel.above(0), point.z, point.xy().norm())
    }

    /// The row of an azimuth. Rows count from two turns below 0, so that those of a window go on across ±π.
    #[inline(always)]
    pub fn row(&self, phi: S) -> S::Index {
        interval((phi * (1.0 / TAU) + 2.0) * self.cells[0], 4.0 * self.cells[0])
    }

    /// The column of a place along the layer.
    #[inline(always)]
    pub fn column(&self, along: S) -> S::Index {
        part_of(along, self.extent, self.cells[1])
    }
}

impl Tables<'_> {
    /// A layer's radiation lengths at normal incidence, where a point lies.
    #[inline(always)]
    pub fn x0_at<S: Real>(&self, layer: &Layer<S>, point: Vec3<S>) -> S {
        gather(self.x0, layer.first_part + part_of(layer.along(point), layer.extent, layer.parts))
    }

    /// Where a hit lies. A coordinate that it does not measure is that of its module's middle.
    #[inline(always)]
    pub fn position<S: Real>(&self, surface: &Surface<S>, hit: &Hit<S>) -> Vec3<S> {
        let (edges, mut local): (Edges<S>, [S; 2]) = (gather(self.edges, hit.module), hit.local);
        for k in 0..2 {
            local[k] = select(hit.variance[k].above(0.0), local[k], edges.centre[k]);
        }
        surface.place(local).position
    }
}
