//! What a reconstruction was told of its setup, and what it measured of it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gainsmith_events::{Acceptance, BeamSpot, Geometry, Hit, Particle};
use serde::{Deserialize, Serialize};

use super::names::{self, Name};

/// What a reconstruction ran on, in a reader's words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    /// The folder of events.
    pub data: String,
    /// The detector's name or file.
    pub detector: String,
    /// The field's strength, name or file.
    pub field: String,
    /// The tuning's file, or where it came from.
    pub tuning: String,
    /// The file of the last fit's gain. `None` stands for the closed form.
    pub gain: Option<String>,
    /// Where the network for electrons came from, if the tracks were fitted as such.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub electron_network: Option<String>,
    /// Whether primary vertices were sought.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_vertices: bool,
    /// The file of the selector's classifier at each site that has one.
    #[serde(deserialize_with = "names::keys")]
    pub selector: BTreeMap<Name, String>,
    /// `cpu` or `cuda`.
    #[serde(deserialize_with = "names::one")]
    pub device: Name,
    /// The GPU's name, or the number of threads.
    pub device_name: String,
    /// What the user was warned of.
    pub warnings: Vec<String>,
    /// The file of the tracks, if somebody else found them.
    pub candidates: Option<String>,
    /// The least pT of the tracks that were sought, in GeV.
    pub min_pt: Option<f64>,
    /// How far from the beam they may pass, in mm.
    #[serde(default)]
    pub max_d0: Option<f64>,
    /// The numbers of the events to draw. Without any, the first is drawn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shown_events: Vec<u64>,
    /// The beam spot from which the tracks were sought.
    pub beam_spot: Option<BeamSpot>,
    /// The material, if it was measured from the events.
    pub material: Option<MeasuredMaterial>,
    /// The names of the passes that were made.
    #[serde(default)]
    pub passes: Vec<String>,
    /// The dead, noisy and misaligned modules that were allowed for.
    #[serde(default)]
    pub modules: ModuleReport,
    /// The cuts that define the efficiencies. A score writes them itself.
    #[serde(skip)]
    pub acceptance: Acceptance,
}

impl Conditions {
    /// Whether the chain made a pass of this name.
    pub(crate) fn has_pass(&self, name: &str) -> bool {
        self.passes.iter().any(|pass| pass == name)
    }

    /// Whether a particle has the pT that was sought and, if it is displaced, whether its line passes near enough.
    pub(super) fn seeks(&self, particle: &Particle) -> bool {
        let (vertex, direction) = (particle.vertex.xy(), particle.momentum.xy() / particle.pt());
        let is_near = |most| {
            vertex.norm() < self.acceptance.max_radius || vertex.perp(&direction).abs() <= most
        };
        self.min_pt.is_none_or(|least| particle.pt() >= least) && self.max_d0.is_none_or(is_near)
    }
}

/// The dead, noisy and misaligned modules of a detector.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModuleReport {
    /// The layers that have any.
    pub layers: Vec<LayerCondition>,
    /// The `geometry_id` of each dead module outside the layers that are dead as a whole.
    pub dead: Vec<u64>,
    /// That of each noisy one, in rising order.
    pub noisy: Vec<u64>,
}

impl ModuleReport {
    /// The hits that are on no noisy module.
    pub(super) fn without_noise<'a>(&self, geometry: &Geometry, hits: &'a [Hit]) -> Cow<'a, [Hit]> {
        if self.noisy.is_empty() {
            return hits.into();
        }
        let is_noise = |hit: &Hit| self.noisy.binary_search(&geometry.id_of(hit.module)).is_ok();
        hits.iter().copied().filter(|hit| !is_noise(hit)).collect()
    }
}

/// The state of one layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LayerCondition {
    /// The layer's name.
    pub layer: String,
    /// The number of its modules.
    pub modules: usize,
    /// The number of the dead ones.
    pub dead: usize,
    /// The number of the noisy ones.
    pub noisy: usize,
    /// The standard deviation of their offsets along loc0 and loc1, in mm.
    pub misalignment: [f64; 2],
}

/// What a folder's first tracks showed of the material.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MeasuredMaterial {
    /// The number of well-resolved kinks that would tell as much.
    pub kinks: f64,
    /// The radiation lengths of a typical layer.
    pub x0: f64,
    /// The measured radiation lengths over the described ones, if the description has passive material.
    pub over_described: Option<f64>,
    /// At the detector's ends, −z and +z: the share by which the tracks bend more than the given field makes them,
    /// compared with the centre.
    #[serde(default)]
    pub field_excess: [f64; 2],
    /// The standard deviation of each share.
    #[serde(default)]
    pub field_excess_error: [f64; 2],
}
