//! Builds the seeding's tables from a detector and its tuning.

use std::collections::BTreeMap;

use gainsmith_events::Geometry;
use gainsmith_formulas::math::{LARGE, NONE};
use gainsmith_formulas::pass::Pass;
use gainsmith_formulas::seeding::grid::COLUMNS;
use gainsmith_formulas::seeding::tables::{self, Layer, PROFILE, Pair};
use gainsmith_formulas::surface::{LINE, Surface};
use gainsmith_physics::Vector3;
use gainsmith_physics::units::{MEV, TESLA};

use super::passes::{Caution, cuts};
use crate::Selector;
use crate::conditions::ModuleConditions;
use crate::material::LayerMaterial;
use crate::rounding::{rounded_surface, singles};
use crate::tuning::{Automaton, Particle, Physics};

/// The share of a column by which a window ends inside it, so that no end is rounded into the next column.
const COLUMN_INSET: f32 = 1e-3;

/// The arrays of [`tables::Tables`] for all passes, and the selector.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the view says what each is")]
pub struct Tables {
    pub surfaces: Vec<Surface>,
    pub layers: Vec<Layer>,
    pub pairs: Vec<Pair>,
    /// In the order in which they run.
    pub passes: Vec<Pass>,
    /// It starts empty, and then the cuts alone decide.
    pub selector: Selector,
    pub(crate) conditions: ModuleConditions,
}

impl Tables {
    /// Every layer that `automaton` names must be one of the geometry's.
    pub(crate) fn new(
        geometry: &Geometry,
        (physics, particle): (&Physics, &Particle),
        automaton: &Automaton,
        (material, conditions): (&LayerMaterial, ModuleConditions),
    ) -> Self {
        let (beam, caution) = (physics.beam_spot, Caution::of(automaton));
        let named = |fields: &BTreeMap<String, f64>| {
            let all = geometry.layers().iter().enumerate();
            Vec::from_iter(
                all.filter_map(|(index, layer)| Some((index, *fields.get(&layer.name)?))),
            )
        };
        let (used, centre) = (
            [named(&automaton.layers), named(&automaton.strips)].concat(),
            Vector3::from(beam.centre),
        );
        let position =
            |name: &str| used.iter().position(|&(index, _)| geometry.layers()[index].name == name);
        let unpaired = Vec::from_iter(used.iter().map(|&(index, tesla)| {
            let x0 = material.profile(index).map(|x0| x0.max(caution.min_x0 * automaton.min_x0));
            layer_of(&geometry.layers()[index], centre, x0, [tesla, automaton.field])
        }));

        let surface = |(number, module): (u32, &gainsmith_physics::Module)| {
            let mut surface = module.surface;
            surface.frame.origin -= centre;
            let (surface, layer) = (rounded_surface(&surface), geometry.layer_of_module(number));
            let layer = used.iter().position(|&(index, _)| Some(index) == layer);
            let seeds = surface.kind != LINE && !conditions.is_noisy(number);
            Surface { layer: layer.filter(|_| seeds).map_or(NONE, |at| at as u32), ..surface }
        };
        let surfaces = (0..).zip(geometry.detector().modules()).map(surface).collect();

        let (mut layers, mut pairs, mut passes) = (Vec::new(), Vec::<Pair>::new(), Vec::new());
        let tuned = automaton.all_passes();
        for (number, (pass, recipe)) in tuned.iter().enumerate() {
            let count = if recipe.uses_strips { used.len() } else { automaton.layers.len() };
            let (first_layer, first_pair) = (layers.len() as u32, pairs.len());
            for (outer, layer) in unpaired[..count].iter().enumerate() {
                let first = pairs.len();
                let own = pass.pairs.iter().filter(|pair| position(&pair.outer) == Some(outer));
                pairs.extend(own.filter_map(|pair| {
                    let inner = position(&pair.inner).filter(|&inner| inner < count)?;
                    let inner_window =
                        whole_columns(singles(pair.inner_window), unpaired[inner].extent);
                    Some(Pair {
                        layers: [inner as u32, outer as u32],
                        windows: [inner_window, singles(pair.outer_window)],
                        max_z0: (caution.beam_sigmas * beam.length).hypot(pair.z0_margin) as f32,
                    })
                }));
                layers.push(Layer {
                    pairs: [first, pairs.len()].map(|at| (at - first_pair) as u32),
                    ..*layer
                });
            }
            let max_z0 = pairs[first_pair..].iter().map(|pair| pair.max_z0).fold(1.0, f32::max);
            let (seeding, ckf) =
                cuts((physics, particle), automaton, (pass, recipe), (count, max_z0));
            // A pass in the strips would take a looper's later turns for tracks.
            let ends_with_loopers =
                tuned.get(number + 1).map_or(number > 0, |(_, next)| next.uses_strips).into();
            let pairs = [first_pair as u32, pairs.len() as u32];
            passes.push(Pass { seeding, ckf, first_layer, pairs, ends_with_loopers });
        }
        Self { surfaces, layers, pairs, passes, selector: Selector::default(), conditions }
    }

    /// The tables of one of the passes.
    pub(crate) fn view(&self, pass: &Pass) -> tables::Tables<'_> {
        tables::Tables {
            surfaces: &self.surfaces,
            layers: &self.layers[pass.first_layer as usize..][..pass.seeding.layers as usize],
            pairs: &self.pairs[pass.pairs[0] as usize..pass.pairs[1] as usize],
            cuts: pass.seeding,
        }
    }

    /// The tables of the first pass.
    pub(crate) fn first(&self) -> tables::Tables<'_> {
        self.view(&self.passes[0])
    }
}

/// A layer without pairs, as seen from the beam spot's centre. The fields are those at the layer and at that centre.
fn layer_of(
    layer: &gainsmith_events::Layer,
    centre: Vector3<f64>,
    x0: [f64; PROFILE],
    [tesla, central]: [f64; 2],
) -> Layer {
    let offset = centre.xy().norm();
    let r = singles([(layer.r[0] - offset).max(0.0), layer.r[1] + offset]);
    let z = singles(layer.z.map(|z| z - centre.z));
    let scattering = x0
        .map(|x0| x0.max(1e-5))
        .map(|x0| (13.6 * MEV * (1.0 + 0.038 * x0.ln()) / (central * TESLA)).powi(2) * x0);
    Layer {
        is_barrel: layer.is_barrel.into(),
        extent: if layer.is_barrel { z } else { r },
        depth: if layer.is_barrel { r } else { z },
        bend: (tesla / central) as f32,
        scattering: singles(scattering),
        pairs: [0; 2],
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
