//! The tables that steer the straw finder.
//!
//! Lengths are in mm. Their frame is turned about z so that the upright wires run along y, and the magnet bends in x.

use bytemuck::{Pod, Zeroable};

use crate::capacities::MAX_VIEW;
use crate::field::FieldNode;
use crate::math::square;

/// The number of points of a node's field grid along x, and along y.
pub const GRID: usize = 17;

/// A straw. Straws are sorted by plane, and within a plane by place.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Straw {
    /// The place of the wire across its plane.
    pub place: f32,
    /// The straw's two ends, as coordinates along the wire.
    pub ends: [f32; 2],
}

/// Parallel straws at one z. A point's place across them is x·`cos` + y·`sin`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    /// The z of the plane.
    pub z: f32,
    /// The cosine of the wires' angle to the y axis, which is not negative.
    pub cos: f32,
    /// The sine of the wires' angle to the y axis, which is 0 in an upright plane.
    pub sin: f32,
    /// The radius of the tubes.
    pub radius: f32,
    /// How far the tubes reach from the axis in y.
    pub height: f32,
    /// The sign of the distance to a wire, as ACTS defines it, of a track that passes at a larger place.
    pub sign: f32,
    /// The radiation lengths of a tube.
    pub x0: f32,
    /// The index of the plane's first straw.
    pub first_straw: u32,
}

/// A z at which the filter stops. The first is the target's, and the last that of the last plane.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The z of the node.
    pub z: f32,
    /// The variance of the scattering angle in the node's material, over (q/p)².
    pub scattering: f32,
    /// The index of the plane at this z, or `NONE`.
    pub plane: u32,
    /// The index at which the grid of the mean field since the previous node begins, or `NONE` without a field.
    pub field: u32,
    /// The points of the field grid for each mm of x and of y. The grid's middle is on the axis.
    pub density: [f32; 2],
}

/// The upright or the skewed planes on one side of the magnet, in which a track is nearly a line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    /// The indices of the view's planes, in the order of z.
    pub planes: [u32; MAX_VIEW],
    /// For each plane, the variance by which scattering and the fringe field take a track off its line, over (q/p)².
    pub wander: [f32; MAX_VIEW],
    /// The variance that scattering and the fringe field add to a track's slope within the view, over (q/p)².
    pub slope_wander: f32,
    /// The number of planes.
    pub count: u32,
    /// The number of planes in the view's first part. A line is drawn from a hit in that part to a hit in the rest.
    pub split: u32,
    /// The fewest hits of a line.
    pub fewest: u32,
    /// The z at which a line must pass within `window` of the axis.
    pub pivot: f32,
    /// The largest distance of a line from the axis at the z of `pivot`.
    pub window: f32,
}

/// What is common to all of a spectrometer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Settings {
    /// The upright planes before the magnet.
    pub front: View,
    /// The upright planes behind the magnet. Their pivot is the magnet's middle.
    pub rear: View,
    /// The skewed planes behind the magnet.
    pub skewed: View,
    /// The cosine and the sine of the angle by which the frame is turned.
    pub roll: [f32; 2],
    /// The x and the y of the beam spot.
    pub target: [f32; 2],
    /// The variances of the beam spot across the beam and along it.
    pub target_variance: [f32; 2],
    /// By how much the magnet changes the sine of a track's angle in x, over q/p.
    pub kick: f32,
    /// The |q/p| that a line before the magnet allows for, since it cannot know the true one.
    pub soft_qop: f32,
    /// The fewest hits of a track.
    pub fewest: u32,
    /// The number of planes.
    pub planes: u32,
    /// The number of nodes.
    pub nodes: u32,
    /// The number of straws.
    pub straws: u32,
    /// The number of walls.
    pub walls: u32,
}

impl Settings {
    /// The variance of the place at which a track with this slope passes the middle of the beam spot.
    #[inline]
    pub fn spot_variance(&self, slope: f32) -> f32 {
        self.target_variance[0] + self.target_variance[1] * square(slope)
    }
}

/// A spectrometer in its field.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    /// What is common to all of it.
    pub settings: &'a Settings,
    /// The straws, sorted by plane and then by place.
    pub straws: &'a [Straw],
    /// The planes in the order of z.
    pub planes: &'a [Plane],
    /// The nodes in the order of z.
    pub nodes: &'a [Node],
    /// The nodes' grids of the field, row by row of equal y.
    pub field: &'a [FieldNode],
}

/// The numbers of objects that the stages made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// The lines before the magnet that won their hits.
    pub front_lines: u64,
    /// The lines behind the magnet that won their hits.
    pub rear_lines: u64,
    /// The lines behind the magnet that got hits in the skewed planes.
    pub segments: u64,
    /// The segments that were linked to a line before the magnet.
    pub links: u64,
    /// The tracks that bid for their hits.
    pub candidates: u64,
}
