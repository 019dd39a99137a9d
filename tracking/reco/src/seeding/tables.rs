//! Builds the seeding's tables from a detector and its tuning.

use gainsmith_events::Geometry;
use gainsmith_formulas::math::{LARGE, NONE};
use gainsmith_formulas::seeding::grid::COLUMNS;
use gainsmith_formulas::seeding::tables::{self, Cuts, Layer, Pair};
use gainsmith_formulas::surface::{LINE, Surface};
use gainsmith_physics::Vector3;
use gainsmith_physics::units::{MEV, TESLA};

use super::Selector;
use crate::material::LayerMaterial;
use crate::rounding::{rounded_surface, singles};
use crate::tuning::{Automaton, Particle, Physics};

/// A track at the least pT has lost some of it, and its doublets measure the rest poorly.
const CURVATURE_MARGIN: f64 = 1.1;
/// The standard deviations of the beam spot's length that a doublet may point to.
const BEAM_SIGMAS: f64 = 4.0;

/// The share of a column by which a window ends inside it, so that no end is rounded into the next column.
const COLUMN_INSET: f32 = 1e-3;

/// The arrays of [`tables::Tables`], and the selector.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the view says what each is")]
pub struct Tables {
    pub surfaces: Vec<Surface>,
    pub layers: Vec<Layer>,
    pub pairs: Vec<Pair>,
    pub cuts: Cuts,
    /// It starts empty, and then the cuts alone decide.
    pub selector: Selector,
}

impl Tables {
    /// Every layer that `automaton` names must be one of the geometry's.
    pub(crate) fn new(
        geometry: &Geometry,
        (physics, particle): (&Physics, &Particle),
        automaton: &Automaton,
        material: &LayerMaterial,
    ) -> Self {
        let (beam, centre) = (physics.beam_spot, Vector3::from(physics.beam_spot.centre));
        let used = geometry.layers().iter().enumerate();
        let used = Vec::from_iter(used.filter(|(_, own)| automaton.layers.contains_key(&own.name)));
        let position = |name: &str| used.iter().position(|(_, layer)| layer.name == name);
        let curvature_per_gev = automaton.field.abs() * TESLA;

        let (mut layers, mut pairs) = (Vec::<Layer>::new(), Vec::new());
        for &(index, layer) in &used {
            let offset = centre.xy().norm();
            let r = singles([(layer.r[0] - offset).max(0.0), layer.r[1] + offset]);
            let z = singles(layer.z.map(|z| z - centre.z));
            let first = pairs.len() as u32;
            let own = automaton.pairs.iter().filter(|pair| pair.outer == layer.name);
            pairs.extend(own.filter_map(|pair| {
                Some(Pair {
                    layers: [position(&pair.inner)? as u32, layers.len() as u32],
                    windows: [pair.inner_window, pair.outer_window].map(singles),
                    max_z0: (BEAM_SIGMAS * beam.length).hypot(pair.z0_margin) as f32,
                })
            }));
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

        for Pair { layers: [inner, _], windows: [window, _], .. } in &mut pairs {
            *window = whole_columns(*window, layers[*inner as usize].extent);
        }

        let surface = |(number, module): (u32, &gainsmith_physics::Module)| {
            let mut surface = module.surface;
            surface.frame.origin -= centre;
            let (surface, layer) = (rounded_surface(&surface), geometry.layer_of_module(number));
            let layer =
                used.iter().position(|&(index, _)| Some(index) == layer && surface.kind != LINE);
            Surface { layer: layer.map_or(NONE, |at| at as u32), ..surface }
        };
        let cuts = Cuts {
            layers: layers.len() as u32,
            max_curvature: (CURVATURE_MARGIN * curvature_per_gev / physics.min_pt) as f32,
            max_d0: physics.max_d0.max(3.0 * beam.width) as f32,
            max_z0: pairs.iter().map(|pair| pair.max_z0).fold(1.0, f32::max),
            beam_variance: singles([beam.width, beam.length].map(|sigma| sigma * sigma)),
            max_chi2: automaton.max_chi2 as f32,
            hole_cost: -automaton.hole_rate.ln() as f32,
            min_score: automaton.min_score as f32,
            // The seeding does not follow the loss of energy, which makes its curvature less certain than the CKF's.
            drift: 2.0 * particle.drift as f32,
            displaced: particle.displaced as f32,
        };
        let surfaces = (0..).zip(geometry.detector().modules()).map(surface).collect();
        Self { surfaces, layers, pairs, cuts, selector: Selector::default() }
    }

    pub(crate) fn view(&self) -> tables::Tables<'_> {
        tables::Tables {
            surfaces: &self.surfaces,
            layers: &self.layers,
            pairs: &self.pairs,
            cuts: self.cuts,
        }
    }
}

/// Widens a window to the columns that it touches, whose hits are looked at anyway. The outer ones have no end.
fn whole_columns([low, high]: [f32; 2], [from, to]: [f32; 2]) -> [f32; 2] {
    let width = (to - from) / COLUMNS as f32;
    let (first, end) = (((low - from) / width).floor(), ((high - from) / width).ceil());
    [
        if first < 1.0 { -LARGE } else { from + (first + COLUMN_INSET) * width },
        if end < COLUMNS as f32 { from + (end - COLUMN_INSET) * width } else { LARGE },
    ]
}
