//! The material that a track meets, layer by layer.

use std::collections::BTreeMap;

use gainsmith_events::{Geometry, Hit, Layer};
use gainsmith_files::{Invalid, Validate};
use gainsmith_formulas::seeding::tables::PROFILE;
use gainsmith_physics::{Crossing, Field, Fitter, Frame, Resolution, Shape, Surface, Vector3};
use serde::Deserialize;

use crate::conditions::local_variances;

/// The thickest that a layer may be, in radiation lengths.
pub(crate) const MAX_X0: f64 = 2.0;
/// What a layer of a silicon tracker and its beam pipe usually have, in radiation lengths.
pub(crate) const USUAL_X0: f64 = 0.02;
const USUAL_BEAM_PIPE: f64 = 0.002;

/// The `[material]` table of a tuning.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Material {
    pub beam_pipe: Option<BeamPipe>,
    /// The energy loss in a radiation length, as a multiple of that in silicon, which is the default.
    pub energy_loss: Option<f64>,
    /// The material of each layer, by the layer's name.
    pub layers: BTreeMap<String, Profile>,
}

/// All that lies inside the first layer, as one cylinder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BeamPipe {
    pub radius: f64,
    pub x0: f64,
}

/// The radiation lengths of a layer at normal incidence, with all that lies between it and the next.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a number of radiation lengths, or a list of such")]
pub(crate) enum Profile {
    Even(f64),
    /// The radiation lengths in equal parts of the layer's extent.
    Along(Vec<f64>),
}

/// The material of a tuning and its misalignment, laid on a detector.
#[derive(Clone, Debug)]
pub struct LayerMaterial {
    pub(crate) beam_pipe: Option<BeamPipe>,
    pub(crate) energy_loss: f64,
    /// The profile of each of the geometry's layers. A layer with an empty one has only the material of its modules.
    pub(crate) profiles: Vec<Vec<f64>>,
    /// The misalignment of each layer, in mm along loc0 and loc1.
    pub(crate) misalignment: Vec<[f64; 2]>,
    module_x0: Vec<f64>,
    /// The walls in the order of z. Only a forward spectrometer has any.
    walls: Vec<Wall>,
}

/// Passive material, as a plane across the beam.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wall {
    pub z: f64,
    pub x0: f64,
}

impl Profile {
    pub fn parts(&self) -> &[f64] {
        match self {
            Self::Even(x0) => std::slice::from_ref(x0),
            Self::Along(parts) => parts,
        }
    }
}

impl Material {
    /// The material of a usual tracker, wherever the description has less.
    pub fn usual(geometry: &Geometry) -> Self {
        let pipe = BeamPipe::of(geometry);
        let x0 = if pipe.x0 > 0.0 { pipe.x0 } else { USUAL_BEAM_PIPE };
        let usual = |layer: &Layer| (layer.name.clone(), Profile::Even(layer.x0.max(USUAL_X0)));
        let layers = geometry.layers().iter().map(usual).collect();
        Self { beam_pipe: Some(BeamPipe { x0, ..pipe }), energy_loss: None, layers }
    }
}

impl Validate for Material {
    fn validate(&self) -> Result<(), Invalid> {
        if let Some(BeamPipe { radius, x0 }) = self.beam_pipe {
            Invalid::unless_in("beam_pipe.radius", radius, 0.1..=1000.0)?;
            Invalid::unless_in("beam_pipe.x0", x0, 0.0..=MAX_X0)?;
        }
        Invalid::unless_in("energy_loss", self.energy_loss.unwrap_or(1.0), 0.0..=10.0)?;
        self.layers.iter().try_for_each(|(name, profile)| {
            let key = format!("layers.\"{name}\"");
            if !(1..=PROFILE).contains(&profile.parts().len()) {
                return Err(Invalid::new(key, format!("must have from 1 to {PROFILE} numbers")));
            }
            profile.parts().iter().try_for_each(|&x0| Invalid::unless_in(&key, x0, 0.0..=MAX_X0))
        })
    }
}

impl BeamPipe {
    /// The innermost passive cylinder if it lies inside every layer, or else an empty one there.
    pub fn of(geometry: &Geometry) -> Self {
        let first = geometry.layers().iter().map(|layer| layer.r[0]).fold(f64::MAX, f64::min);
        let detector = geometry.detector();
        let cylinders = detector.modules().iter().filter_map(|module| {
            let Shape::Cylinder { radius, .. } = module.surface.shape else { return None };
            let is_passive = detector.resolution(module) == Resolution::default();
            (is_passive && radius < first).then_some(Self { radius, x0: module.x0 })
        });
        let innermost = cylinders.min_by(|a, b| a.radius.total_cmp(&b.radius));
        innermost.unwrap_or(Self { radius: (0.75 * first).clamp(0.1, 1000.0), x0: 0.0 })
    }

    pub fn surface(&self) -> Surface {
        let shape = Shape::Cylinder { radius: self.radius, half_length: f64::INFINITY };
        Surface { id: 0, frame: Frame::at(Vector3::zeros()), shape }
    }
}

impl Wall {
    pub fn crossing(&self) -> Crossing {
        let shape = Shape::Trapezoid { half_u: [f64::INFINITY; 2], half_v: f64::INFINITY };
        let surface = Surface { id: 0, frame: Frame::at(Vector3::z() * self.z), shape };
        Crossing { surface, x0: self.x0, measurement: None }
    }
}

impl LayerMaterial {
    pub(crate) fn new(material: &Material, geometry: &Geometry) -> Self {
        let layers = geometry.layers();
        let stated =
            |name| material.layers.get(name).map(|profile: &Profile| profile.parts().to_vec());
        Self {
            beam_pipe: material.beam_pipe,
            energy_loss: material.energy_loss.unwrap_or(1.0),
            profiles: layers.iter().map(|layer| stated(&layer.name).unwrap_or_default()).collect(),
            misalignment: vec![[0.0; 2]; layers.len()],
            module_x0: layers.iter().map(|layer| layer.x0).collect(),
            walls: Vec::new(),
        }
    }

    /// The material of the modules, with these walls between them.
    pub(crate) fn with_walls(geometry: &Geometry, walls: Vec<Wall>) -> Self {
        Self { walls, ..Self::new(&Material::default(), geometry) }
    }

    /// A Kalman fitter for particles of this mass in GeV, with this material's energy loss.
    pub(crate) fn fitter<'a>(&self, field: &'a Field, mass: f64) -> Fitter<'a> {
        Fitter::new(field, mass).with_energy_loss(self.energy_loss)
    }

    /// A layer's radiation lengths in each of the finest parts.
    pub(crate) fn profile(&self, layer: usize) -> [f64; PROFILE] {
        let parts = &self.profiles[layer];
        let at = |part: usize| parts.get((2 * part + 1) * parts.len() / (2 * PROFILE));
        std::array::from_fn(|part| at(part).copied().unwrap_or(self.module_x0[layer]))
    }

    /// A hit's layer, and the part of that layer's profile in which it lies.
    pub(crate) fn part(&self, geometry: &Geometry, hit: &Hit) -> (usize, usize) {
        let index = geometry.layer_of(hit);
        let (layer, parts) = (&geometry.layers()[index], self.profiles[index].len());
        let [low, high] = layer.extent();
        let share = (layer.along(&geometry.position(hit)) - low) / (high - low);
        (index, ((share * parts as f64) as usize).min(parts.saturating_sub(1)))
    }

    /// The crossings of a track from `start`, where it is `r` from the z axis, through these hits. Each layer's
    /// material acts after its last hit, and an overlap hit before that has the material of its module.
    pub(crate) fn crossings(
        &self,
        geometry: &Geometry,
        (start, r): (Surface, f64),
        hits: &[Hit],
    ) -> Vec<Crossing> {
        let mut crossings = Vec::with_capacity(hits.len() + 2);
        crossings.push(Crossing { surface: start, x0: 0.0, measurement: None });
        let first = hits.first().map_or(0.0, |hit| geometry.position(hit).xy().norm());
        let is_crossed =
            |pipe: &BeamPipe| pipe.x0 > 0.0 && (1.25 * r..first).contains(&pipe.radius);
        let pipe =
            |pipe: BeamPipe| Crossing { surface: pipe.surface(), x0: pipe.x0, measurement: None };
        crossings.extend(self.beam_pipe.filter(is_crossed).map(pipe));
        let mut walls = self.walls.iter().peekable();
        for (index, hit) in hits.iter().enumerate() {
            let (module, (layer, part)) = (geometry.module(hit), self.part(geometry, hit));
            while let Some(wall) = walls.next_if(|wall| wall.z < module.surface.frame.origin.z) {
                crossings.push(wall.crossing());
            }
            let is_last = hits.get(index + 1).is_none_or(|next| geometry.layer_of(next) != layer);
            let x0 = *self.profiles[layer].get(part).filter(|_| is_last).unwrap_or(&module.x0);
            let (mut hit, more) = (*hit, local_variances(module, self.misalignment[layer]));
            hit.variance =
                [0, 1].map(|k| hit.variance[k] + if hit.variance[k] > 0.0 { more[k] } else { 0.0 });
            let (surface, measurement) = (module.surface, hit.measurement());
            crossings.push(Crossing { surface, x0, measurement });
        }
        crossings
    }
}
