//! A forward spectrometer: planes of straws across the beam, whose hits are drift radii without a sign.

mod score;

use std::collections::BTreeSet;

use gainsmith_physics::{Shape, Vector2, Vector3};

pub use self::score::ForwardScore;
pub(crate) use self::score::SidedTrack;
use crate::Geometry;

/// Wires are parallel, or at right angles to the beam, if they are so to within this angle.
const ALIGNED: f64 = 1e-6;

/// A detector in which all that measures is a plane of parallel straws across the beam.
#[derive(Clone, Debug)]
pub struct Spectrometer {
    planes: Vec<StrawPlane>,
    /// The number of stations. Each is a volume of the geometry.
    pub(crate) stations: usize,
}

/// Parallel straws at one z.
#[derive(Clone, Debug)]
pub struct StrawPlane {
    /// The index of the plane among the geometry's layers.
    pub layer: usize,
    /// The z of the plane in mm.
    pub z: f64,
    /// The direction of the wires in x and y.
    pub along: Vector2<f64>,
    /// The indices of the plane's straws among the detector's modules.
    pub straws: Vec<u32>,
    /// How far the wires reach from the z axis in x and in y, in mm.
    pub reach: Vector2<f64>,
}

impl Spectrometer {
    /// The detector as a spectrometer, or `None` if it is of another kind.
    pub fn of(geometry: &Geometry) -> Option<Self> {
        let (detector, mut planes) = (geometry.detector(), vec![None; geometry.layers().len()]);
        for (module, index) in detector.modules().iter().zip(0..) {
            let Some(layer) = geometry.layer_of_module(index) else { continue };
            let Shape::Line { half_length, .. } = module.surface.shape else { return None };
            let (origin, wire) = (module.surface.frame.origin, module.surface.frame.w);
            let plane = planes[layer].get_or_insert_with(|| StrawPlane {
                layer,
                z: origin.z,
                along: wire.xy(),
                straws: Vec::new(),
                reach: Vector2::zeros(),
            });
            if origin.z != plane.z || (wire - plane.along.push(0.0)).norm() + wire.z.abs() > ALIGNED
            {
                return None;
            }
            plane.straws.push(index);
            plane.reach = plane.reach.sup(&(origin.abs() + wire.abs() * half_length).xy());
        }
        let mut planes = Vec::from_iter(planes.into_iter().flatten());
        planes.sort_by(|a, b| a.z.total_cmp(&b.z));
        let volumes = BTreeSet::from_iter(geometry.layers().iter().map(|layer| layer.volume));
        (!planes.is_empty()).then_some(Self { planes, stations: volumes.len() })
    }

    /// The planes in the order of z.
    pub fn planes(&self) -> &[StrawPlane] {
        &self.planes
    }

    /// The largest dx/dz and dy/dz of a straight line from this point that meets every plane.
    pub fn aperture(&self, target: &Vector3<f64>) -> Vector2<f64> {
        let slopes = self.planes.iter().map(|plane| plane.reach / (plane.z - target.z).abs());
        slopes.fold(Vector2::repeat(1.0), |least, slope| least.inf(&slope))
    }
}
