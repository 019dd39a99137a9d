//! Samples of the field for which tables were made, with which the C++ checks the field that it is given.

use bytemuck::{Pod, Zeroable};
use gainsmith_physics::{Detector, Field};

/// The field is sampled on the way from the origin to so many modules, at so many points on each way.
const WAYS: usize = 64;
const POINTS: u32 = 8;

/// The field at one point.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct FieldProbe {
    /// In mm.
    pub position: [f32; 3],
    /// Along x, y and z.
    pub tesla: [f32; 3],
}

impl FieldProbe {
    /// Probes throughout a detector, wherever the field has a value.
    pub(crate) fn throughout(detector: &Detector, field: &Field) -> Vec<Self> {
        let modules = detector.modules();
        let ends = modules.iter().step_by(modules.len().div_ceil(WAYS).max(1));
        let points = ends.flat_map(|module| {
            (0..POINTS).map(|k| module.middle() * ((f64::from(k) + 0.5) / f64::from(POINTS)))
        });
        let probes = points.filter_map(|point| {
            Some(Self { position: point.cast().into(), tesla: field.at(&point)?.cast().into() })
        });
        probes.collect()
    }
}
