//! The tables of a forward spectrometer.

use gainsmith_formulas::field::FieldNode;
use gainsmith_formulas::straws::tables::{self, Node, Plane, Settings, Straw};
use gainsmith_formulas::surface::Surface;

use crate::LayerMaterial;
use crate::ckf::FieldProbe;

/// The arrays of [`tables::Tables`], and what the last fit needs.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the view says what each is")]
pub struct Tables {
    pub settings: Settings,
    pub straws: Vec<Straw>,
    /// The `geometry_id` of each straw.
    pub ids: Vec<u64>,
    pub planes: Vec<Plane>,
    pub nodes: Vec<Node>,
    pub field: Vec<FieldNode>,
    /// The index among the straws of each module of the detector.
    pub straw_of_module: Vec<u32>,
    /// The material for the last fit on the CPU.
    pub material: LayerMaterial,
    /// The z and the radiation lengths of each wall of passive material, in order, for the last fit on a GPU.
    pub walls: Vec<[f32; 2]>,
    /// The surfaces of the straws, of the perigee and of the walls, for the last fit on a GPU.
    pub surfaces: Vec<Surface>,
    /// The points at which the field was sampled for these tables, with its values there.
    pub probes: Vec<FieldProbe>,
}

impl Tables {
    pub(super) fn view(&self) -> tables::Tables<'_> {
        let Self { settings, straws, planes, nodes, field, .. } = self;
        tables::Tables { settings, straws, planes, nodes, field }
    }
}
