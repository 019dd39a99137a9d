//! The tables that steer the automaton. The CPU and the card read the same ones.
//!
//! Lengths are in mm, and are counted from the centre of the beam spot.

use bytemuck::{Pod, Zeroable};
use gainsmith_events::{Event, Geometry, Hit};
use gainsmith_physics::units::{MEV, TESLA};
use gainsmith_physics::{Frame, Shape, Vector3};

use super::Selector;
use crate::material::{LayerMaterial, PROFILE};
use crate::tuning::{Automaton, Physics};

/// The layer of a module that the automaton does not use.
const NO_LAYER: u32 = u32::MAX;
/// A track at the least pT has lost some of it, and its doublets measure the rest poorly.
const CURVATURE_MARGIN: f64 = 1.1;
/// The standard deviations of the beam spot's length that a doublet may point to.
const BEAM_SIGMAS: f64 = 4.0;

/// How a module's local coordinates become a point.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Module {
    /// The point from which its coordinates count.
    pub origin: [f32; 3],
    /// Its first axis.
    pub u: [f32; 3],
    /// Its second axis.
    pub v: [f32; 3],
    /// Of a cylinder.
    pub radius: f32,
    /// [`Self::PLANE`], [`Self::DISC`] or [`Self::CYLINDER`].
    pub shape: u32,
    /// Its position among [`Tables::layers`].
    pub layer: u32,
}

impl Module {
    /// Its coordinates run along its axes.
    pub const PLANE: u32 = 0;
    /// They are a radius and an angle.
    pub const DISC: u32 = 1;
    /// They run around it and along it.
    pub const CYLINDER: u32 = 2;
}

/// A layer of pixels.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Layer {
    /// 1 for a barrel, and 0 for a disc.
    pub is_barrel: u32,
    /// Its ends along it: in z for a barrel, and in r for a disc.
    pub extent: [f32; 2],
    /// Its ends in the other of the two.
    pub depth: [f32; 2],
    /// How strongly the field bends here, over how strongly it does at the beam spot.
    pub bend: f32,
    /// In equal parts of its extent: the variance of a track's scattering angle at normal incidence,
    /// over the square of its curvature.
    pub scattering: [f32; PROFILE],
    /// The range of [`Tables::pairs`] in which it is the outer layer.
    pub pairs: [u32; 2],
}

/// Two layers between which doublets are made.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    /// The position of the inner one among [`Tables::layers`].
    pub inner: u32,
    /// The part of its extent that is used.
    pub inner_window: [f32; 2],
    /// The same for the outer one.
    pub outer_window: [f32; 2],
    /// How far along the beam a doublet may point.
    pub max_z0: f32,
}

/// What holds on every layer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cuts {
    /// Of a doublet, in 1/mm.
    pub max_curvature: f32,
    /// How far from the beam a track may pass.
    pub max_d0: f32,
    /// The largest of the pairs'.
    pub max_z0: f32,
    /// The beam spot's variance across the beam and along it.
    pub beam_variance: [f32; 2],
    /// Of a triplet.
    pub max_chi2: f32,
    /// What a layer without a hit takes from a score.
    pub hole_cost: f32,
    /// Of an n-tuplet.
    pub min_score: f32,
}

/// A pixel hit as the automaton takes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pixel {
    /// Its position among the event's hits.
    pub hit: u32,
    /// Its position among [`Tables::modules`].
    pub module: u32,
    /// loc0 and loc1.
    pub local: [f32; 2],
    /// Of each.
    pub variance: [f32; 2],
}

/// A detector and its tuning, as flat arrays.
#[derive(Clone, Debug)]
pub struct Tables {
    /// All of the detector's.
    pub modules: Vec<Module>,
    /// Those of pixels.
    pub layers: Vec<Layer>,
    /// In the order of their outer layers.
    pub pairs: Vec<Pair>,
    /// See [`Cuts`].
    pub cuts: Cuts,
    /// It starts empty, and then the cuts alone decide.
    pub selector: Selector,
}

impl Tables {
    /// Every layer that `automaton` names must be one of the geometry's.
    pub(crate) fn new(
        geometry: &Geometry,
        physics: &Physics,
        automaton: &Automaton,
        material: &LayerMaterial,
    ) -> Self {
        let (beam, centre) = (physics.beam_spot, Vector3::from(physics.beam_spot.centre));
        let used = geometry.layers().iter().enumerate();
        let used = Vec::from_iter(used.filter(|(_, own)| automaton.layers.contains_key(&own.name)));
        let position = |name: &str| used.iter().position(|(_, layer)| layer.name == name);
        let curvature_per_gev = automaton.field.abs() * TESLA;

        let (mut layers, mut pairs) = (Vec::new(), Vec::new());
        for &(index, layer) in &used {
            let first = pairs.len() as u32;
            let own = automaton.pairs.iter().filter(|pair| pair.outer == layer.name);
            pairs.extend(own.filter_map(|pair| {
                Some(Pair {
                    inner: position(&pair.inner)? as u32,
                    inner_window: singles(pair.inner_window),
                    outer_window: singles(pair.outer_window),
                    max_z0: (BEAM_SIGMAS * beam.length).hypot(pair.z0_margin) as f32,
                })
            }));
            let offset = centre.xy().norm();
            let r = singles([(layer.r[0] - offset).max(0.0), layer.r[1] + offset]);
            let z = singles(layer.z.map(|z| z - centre.z));
            let scattering = material.profile(index).map(|x0| {
                let x0 = x0.max(automaton.min_x0).max(1e-5);
                (13.6 * MEV * (1.0 + 0.038 * x0.ln()) / curvature_per_gev).powi(2) * x0
            });
            layers.push(Layer {
                is_barrel: layer.is_barrel.into(),
                extent: if layer.is_barrel { z } else { r },
                depth: if layer.is_barrel { r } else { z },
                bend: (automaton.layers[&layer.name] / automaton.field) as f32,
                scattering: singles(scattering),
                pairs: [first, pairs.len() as u32],
            });
        }

        let module = |(number, module): (u32, &gainsmith_physics::Module)| {
            let Frame { origin, u, v, .. } = module.surface.frame;
            let (shape, radius) = match module.surface.shape {
                Shape::Trapezoid { .. } => (Module::PLANE, 0.0),
                Shape::Disc { .. } => (Module::DISC, 0.0),
                Shape::Cylinder { radius, .. } => (Module::CYLINDER, radius as f32),
                Shape::Line { .. } => return Module { layer: NO_LAYER, ..Module::zeroed() },
            };
            let layer = geometry.layer_of_module(number);
            let layer = used.iter().position(|&(index, _)| Some(index) == layer);
            let [origin, u, v] = [origin - centre, u, v].map(|vector| singles(vector.into()));
            Module { origin, u, v, radius, shape, layer: layer.map_or(NO_LAYER, |at| at as u32) }
        };
        let cuts = Cuts {
            max_curvature: (CURVATURE_MARGIN * curvature_per_gev / physics.min_pt) as f32,
            max_d0: physics.max_d0.max(3.0 * beam.width) as f32,
            max_z0: pairs.iter().map(|pair| pair.max_z0).fold(1.0, f32::max),
            beam_variance: singles([beam.width, beam.length].map(|sigma| sigma * sigma)),
            max_chi2: automaton.max_chi2 as f32,
            hole_cost: -automaton.hole_rate.ln() as f32,
            min_score: automaton.min_score as f32,
        };
        let modules = (0..).zip(geometry.detector().modules()).map(module).collect();
        Self { modules, layers, pairs, cuts, selector: Selector::default() }
    }

    /// The event's hits that measure two coordinates on the layers of these tables.
    pub(crate) fn pixels<'a>(&'a self, event: &'a Event) -> impl Iterator<Item = Pixel> + 'a {
        event.hits.iter().zip(0..).filter_map(|(hit, index)| self.pixel(hit, index))
    }

    pub(crate) fn pixel(&self, hit: &Hit, index: u32) -> Option<Pixel> {
        let module = self.modules.get(hit.module as usize)?;
        let (local, variance) = (singles(hit.local), singles(hit.variance));
        (module.layer != NO_LAYER && hit.is_2d()).then_some(Pixel {
            hit: index,
            module: hit.module,
            local,
            variance,
        })
    }
}

impl Cuts {
    /// That of d0, for a track that may be displaced.
    pub(crate) fn d0_variance(&self) -> f32 {
        self.max_d0 * self.max_d0 / 9.0
    }
}

fn singles<const N: usize>(numbers: [f64; N]) -> [f32; N] {
    numbers.map(|number| number as f32)
}
