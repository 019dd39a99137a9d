//! The tables that steer the straw finder. The CPU and the card read the same ones.
//!
//! Lengths are in mm. Their frame is turned about z so that the upright wires run along y, and the magnet bends in x.

use bytemuck::{Pod, Zeroable};

use crate::LayerMaterial;
use crate::ckf::{FieldProbe, Surface};

/// The most planes of a spectrometer.
pub const MAX_PLANES: usize = 64;
/// The most of them in one [`View`].
pub const MAX_VIEW: usize = 16;
/// A node's field has so many points along x, and as many along y.
pub const GRID: usize = 17;
/// Stands for no straw, no plane or no field.
pub const NONE: u32 = u32::MAX;

/// A straw. They are in the order of their planes, and within each of their places.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Straw {
    /// Where its wire lies across its plane.
    pub place: f32,
    /// Its ends along the wire.
    pub ends: [f32; 2],
}

/// Parallel straws at one z. A point's place across them is x·`cos` + y·`sin`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    /// Where it lies.
    pub z: f32,
    /// It is not negative.
    pub cos: f32,
    /// It is 0 in an upright plane.
    pub sin: f32,
    /// That of its tubes.
    pub radius: f32,
    /// How far they reach in y.
    pub height: f32,
    /// That of the distance to a wire, as ACTS defines it, of a track that passes at a larger place.
    pub sign: f32,
    /// The radiation lengths of a tube.
    pub x0: f32,
    /// Where they begin among the straws.
    pub first_straw: u32,
}

/// A z at which the filter stops. The first is the target's, and the last that of the last plane.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// Where it lies.
    pub z: f32,
    /// The variance of the scattering angle in its material, over (q/p)².
    pub scattering: f32,
    /// The plane that lies here, if any.
    pub plane: u32,
    /// Where the grid of the mean field since the node before begins, if there is a field.
    pub field: u32,
    /// The points of that grid in a mm of x and of y. Its middle is on the axis.
    pub density: [f32; 2],
}

/// The upright or the skewed planes on one side of the magnet, in which a track is nearly a line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    /// In the order of z.
    pub planes: [u32; MAX_VIEW],
    /// For each, the variance by which scattering and the fringe field take a track off its line, over (q/p)².
    pub wander: [f32; MAX_VIEW],
    /// The same for its slope anywhere among them.
    pub slope_wander: f32,
    /// How many there are.
    pub count: u32,
    /// A line is drawn from a hit in one of so many first planes to a hit in one of the others.
    pub split: u32,
    /// It needs so many hits.
    pub fewest: u32,
    /// At this z it must pass within `window` of the axis.
    pub pivot: f32,
    /// See `pivot`.
    pub window: f32,
}

/// What is common to all of a spectrometer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Settings {
    /// The upright planes before the magnet.
    pub front: View,
    /// Those behind it. Their pivot is the magnet's middle.
    pub rear: View,
    /// The skewed planes behind it.
    pub skewed: View,
    /// The cosine and the sine of the angle by which the frame is turned.
    pub roll: [f32; 2],
    /// The x and the y of the beam spot.
    pub target: [f32; 2],
    /// Its variances across the beam and along it.
    pub target_variance: [f32; 2],
    /// By how much the magnet changes the sine of a track's angle in x, over q/p.
    pub kick: f32,
    /// The |q/p| that a line before the magnet allows for, since it cannot know its own.
    pub soft_qop: f32,
    /// A track needs so many hits.
    pub fewest: u32,
    /// The number of planes.
    pub planes: u32,
    /// That of nodes.
    pub nodes: u32,
    /// That of straws.
    pub straws: u32,
    /// That of walls.
    pub walls: u32,
}

impl Settings {
    /// That of the place at which a track with this slope passes the middle of the beam spot.
    pub(super) fn spot_variance(&self, slope: f32) -> f32 {
        self.target_variance[0] + self.target_variance[1] * square(slope)
    }
}

/// A spectrometer in its field.
#[derive(Clone, Debug)]
pub struct Tables {
    /// All but the arrays.
    pub settings: Settings,
    /// See [`Straw`].
    pub straws: Vec<Straw>,
    /// The `geometry_id` of each.
    pub ids: Vec<u64>,
    /// In the order of z.
    pub planes: Vec<Plane>,
    /// The same.
    pub nodes: Vec<Node>,
    /// The nodes' grids, row by row of equal y: the field's three components in GeV/mm, and a zero.
    pub field: Vec<[f32; 4]>,
    /// The position among the straws of each module of the detector.
    pub straw_of_module: Vec<u32>,
    /// For the last fit on the CPU.
    pub material: LayerMaterial,
    /// For that on a card: the z and the radiation lengths of each wall of passive material, in order.
    pub walls: Vec<[f32; 2]>,
    /// And the surfaces of the straws, of the perigee and of the walls.
    pub surfaces: Vec<Surface>,
    /// See [`FieldProbe`].
    pub probes: Vec<FieldProbe>,
}

pub(super) fn square(x: f32) -> f32 {
    x * x
}
