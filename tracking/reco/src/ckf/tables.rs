//! Builds the tables of the CKF and the fit from a detector, its field and its tuning.

use std::f32::consts::TAU;
use std::f64::consts::{FRAC_PI_2, PI};

use gainsmith_events::{BeamSpot, Geometry};
use gainsmith_formulas::ckf::tables::{self, Footprint, Layer, Settings};
use gainsmith_formulas::field::FieldNode;
use gainsmith_formulas::surface::{Edges, PLANE, Surface};
use gainsmith_formulas::vector::Vec2;
use gainsmith_formulas::vertices::slab::SLAB_LENGTH;
use gainsmith_physics as tracking;
use gainsmith_physics::{Field, Shape};

use super::edges::edges_of;
use super::probes::FieldProbe;
use crate::conditions::ModuleConditions;
use crate::electron::Network;
use crate::material::LayerMaterial;
use crate::rounding::{rounded_surface, singles};
use crate::seeding::Caution;
use crate::tuning::{Automaton, Particle, Physics};

/// The most rows and columns of a layer's cells.
const MAX_CELLS: [f32; 2] = [1024.0, 128.0];
/// Vertices are sought within so many of the beam spot's lengths from its centre, and so many mm more.
const BEAM_REACH: (f64, f64) = (5.0, 20.0);

/// The arrays of [`tables::Tables`], and probes of their field.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the view says what each is")]
pub struct Tables {
    pub surfaces: Vec<Surface>,
    pub edges: Vec<Edges>,
    pub conditions: ModuleConditions,
    pub layers: Vec<Layer>,
    pub x0: Vec<f32>,
    pub starts: Vec<u32>,
    pub footprints: Vec<Footprint>,
    pub footprint_modules: Vec<u32>,
    pub field: Vec<FieldNode>,
    pub settings: Settings,
    pub probes: Vec<FieldProbe>,
    /// Without a network, electrons keep their plain fit.
    pub network: Option<Network>,
}

impl Tables {
    /// Lets the chain end with the primary vertices of this beam spot.
    pub fn seek_vertices(&mut self, beam: &BeamSpot) {
        let reach = BEAM_REACH.0 * beam.length + BEAM_REACH.1;
        self.settings.first_slab = (beam.centre[2] - reach) as f32;
        self.settings.slabs = (2.0 * reach / f64::from(SLAB_LENGTH)).ceil() as u32;
    }

    /// Whether tracks are followed and fitted as electrons.
    pub fn is_for_electrons(&self) -> bool {
        self.settings.radiation > 0.0
    }

    pub(crate) fn new(
        (geometry, field): (&Geometry, &Field),
        (physics, particle): (&Physics, &Particle),
        (material, conditions): (&LayerMaterial, ModuleConditions),
        automaton: Option<&Automaton>,
    ) -> Self {
        let [min_x0, hole_rate] = automaton.map_or([0.0, 1.0], |cuts| {
            let caution = Caution::of(cuts);
            [caution.min_x0 * cuts.min_x0, cuts.hole_rate.max(caution.min_hole_rate)]
        });
        let (all, known) = (geometry.detector().modules(), geometry.layers());
        let mut on_layers = vec![Vec::new(); known.len()];
        for (module, number) in all.iter().zip(0..) {
            let Some(layer) = geometry.layer_of_module(number) else { continue };
            on_layers[layer].push((footprint(&known[layer], module), number));
        }
        let (mut layers, mut x0) = (Vec::new(), Vec::new());
        for ((layer, modules), profile) in known.iter().zip(on_layers).zip(&material.profiles) {
            let (parts, first_part) = (profile.len() as f32, x0.len() as u32);
            x0.extend(profile.iter().chain([&layer.x0]).map(|&x0| x0 as f32));
            layers.push((Layer { parts, first_part, ..layer_of(layer, &modules) }, modules));
        }
        layers.sort_by(|(a, _), (b, _)| {
            b.is_barrel.cmp(&a.is_barrel).then(a.depth.total_cmp(&b.depth))
        });

        let (beam, pipe) = (physics.beam_spot, material.beam_pipe.unwrap_or_default());
        let surfaces = all
            .iter()
            .map(|module| module.surface)
            .chain([tracking::Surface::perigee(), pipe.surface()]);
        let mut surfaces = Vec::from_iter(surfaces.map(|surface| rounded_surface(&surface)));
        let (mut starts, mut footprints) = (Vec::new(), Vec::new());
        for ((layer, modules), number) in layers.iter_mut().zip(0..) {
            layer.first_cell = starts.len() as u32;
            let [rows, columns] = layer.cells.map(|count| count as u32);
            let mut cells = vec![Vec::new(); (rows * columns) as usize];
            for &mut (footprint @ Footprint { centre: [phi, along], .. }, module) in modules {
                cells[(layer.row(phi) % rows * columns + layer.column(along)) as usize]
                    .push((footprint, module));
                surfaces[module as usize].layer = number;
            }
            for cell in cells {
                starts.push(footprints.len() as u32);
                footprints.extend(cell);
            }
        }
        starts.push(footprints.len() as u32);
        let (footprints, footprint_modules) = footprints.into_iter().unzip();

        let r = known.iter().map(|layer| layer.r[1]).fold(1.0, f64::max);
        let z = known.iter().flat_map(|layer| layer.z).map(f64::abs).fold(1.0, f64::max);
        let probes = FieldProbe::throughout(geometry.detector(), field);
        let (grid, field) = super::field::sample(field, [r, r, z]);
        let settings = Settings {
            modules: all.len() as u32,
            barrels: layers.iter().map(|(layer, _)| layer.is_barrel).sum(),
            layers: layers.len() as u32,
            grid,
            beam: Vec2 { x: beam.centre[0] as f32, y: beam.centre[1] as f32 },
            beam_variance: beam.width.powi(2) as f32,
            pass: bytemuck::Zeroable::zeroed(),
            reach: singles([r, z]),
            beam_pipe: singles([pipe.radius, pipe.x0]),
            min_x0: min_x0 as f32,
            hole_rate: hole_rate as f32,
            has_dead_modules: conditions.all.iter().any(|module| module.efficiency < 1.0).into(),
            is_misaligned: conditions.is_misaligned().into(),
            energy_loss: material.energy_loss as f32,
            mass: particle.mass as f32,
            scattering: particle.scattering.powi(2) as f32,
            mean_loss: particle.mean_loss as f32,
            drift: particle.drift as f32,
            radiation: particle.radiation as f32,
            first_slab: 0.0,
            slabs: 0,
        };
        // A pixel measures both coordinates, so stripes across its module's longer side leave the fewest hits to look at.
        let has_pixels = |number| {
            let layer = geometry.layer_of_module(number).zip(automaton);
            layer
                .is_some_and(|(layer, automaton)| automaton.layers.contains_key(&known[layer].name))
        };
        let striped = |(edges, number): (Edges, u32)| {
            let is_plane = surfaces[number as usize].kind == PLANE;
            Edges {
                stripe_axis: (is_plane && edges.span[1] > edges.span[0] && has_pixels(number))
                    .into(),
                ..edges
            }
        };
        let edges = all.iter().map(edges_of).zip(0..).map(striped).collect();
        let layers = layers.into_iter().map(|(layer, _)| layer).collect();
        Self {
            network: None,
            conditions,
            surfaces,
            edges,
            layers,
            x0,
            starts,
            footprints,
            footprint_modules,
            field,
            settings,
            probes,
        }
    }

    pub(crate) fn view(&self) -> tables::Tables<'_> {
        let Self {
            surfaces,
            edges,
            layers,
            x0,
            starts,
            footprints,
            footprint_modules,
            field,
            settings,
            ..
        } = self;
        tables::Tables {
            conditions: &self.conditions.all,
            surfaces,
            edges,
            layers,
            x0,
            starts,
            footprints,
            footprint_modules,
            field,
            settings: *settings,
        }
    }
}

/// A layer with these modules, so far without its place in any array.
fn layer_of(layer: &gainsmith_events::Layer, modules: &[(Footprint, u32)]) -> Layer {
    let ([near, far], extent) =
        (singles(if layer.is_barrel { layer.r } else { layer.z }), singles(layer.extent()));
    let reach =
        [0, 1].map(|k| modules.iter().map(|(module, _)| module.reach[k]).fold(0.0, f32::max));
    let cells =
        |k: usize, length: f32| (length / (2.0 * reach[k])).min(MAX_CELLS[k]).max(1.0).floor();
    Layer {
        depth: 0.5 * (near + far),
        half_depth: 0.5 * (far - near),
        extent,
        reach,
        cells: [cells(0, TAU), cells(1, extent[1] - extent[0])],
        is_barrel: layer.is_barrel.into(),
        ..bytemuck::Zeroable::zeroed()
    }
}

fn footprint(layer: &gainsmith_events::Layer, module: &tracking::Module) -> Footprint {
    let (outline, middle) = (module.outline(), module.middle().xy());
    let turn = outline.iter().map(|point| middle.angle(&point.xy())).fold(0.0, f64::max);
    // A module that reaches a quarter turn from its middle may lie all around the axis.
    let turn = if turn < FRAC_PI_2 && middle.norm() > 0.0 { turn } else { PI };
    let places = outline.iter().map(|point| layer.along(point));
    let (mut low, high) =
        (places.clone().fold(f64::MAX, f64::min), places.fold(f64::MIN, f64::max));
    if !layer.is_barrel && matches!(module.surface.shape, Shape::Trapezoid { .. }) {
        // A straight edge comes nearer to the axis than its ends do.
        low *= turn.cos().max(0.0);
    }
    Footprint {
        centre: [middle.y.atan2(middle.x), 0.5 * (low + high)].map(|x| x as f32),
        reach: [turn, 0.5 * (high - low)].map(|x| x as f32),
    }
}
