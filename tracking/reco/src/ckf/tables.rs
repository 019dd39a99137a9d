//! The tables that steer the following and the fit. The CPU and the card read the same ones.

use std::f32::consts::TAU;
use std::f64::consts::{FRAC_PI_2, PI};

use bytemuck::{Pod, Zeroable};
use gainsmith_events::Geometry;
use gainsmith_physics as tracking;
use gainsmith_physics::{Field, Shape};

use super::field::FieldGrid;
use super::module::Module;
use super::probes::FieldProbe;
use super::surface::Surface;
use crate::material::{LayerMaterial, PROFILE};
use crate::tuning::Physics;

/// The most rows and columns of a layer's cells.
const MAX_CELLS: [f32; 2] = [1024.0, 128.0];
/// Tracks are lost between modules and to hard scatters too.
const MIN_HOLE_RATE: f64 = 0.01;
/// The most hits that a track is followed to.
pub const MAX_HITS: usize = 64;

/// Modules around a cylinder or on a disc. Each is listed in the cell of its centre: the cells stand
/// in rows of φ, and each row in columns along the layer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Layer {
    /// 1 for a barrel, and 0 for a disc.
    pub is_barrel: u32,
    /// The middle of a barrel's range in r, or of a disc's in z.
    pub depth: f32,
    /// Half of that range.
    pub half_depth: f32,
    /// Its ends along it, in the other of the two.
    pub extent: [f32; 2],
    /// How far its modules reach from their centres, in φ and along it.
    pub reach: [f32; 2],
    /// Its rows and columns.
    pub cells: [u32; 2],
    /// Where its cells begin in [`Tables::starts`].
    pub first_cell: u32,
    /// The equal parts of its extent for which a tuning states its material. It can be 0.
    pub parts: u32,
    /// The radiation lengths of each. With no parts the first are its modules' mean.
    pub x0: [f32; PROFILE],
}

/// Where a module lies on its layer, in φ and along it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Member {
    /// Its position among the detector's.
    pub module: u32,
    /// Its middle in both.
    pub centre: [f32; 2],
    /// How far it reaches from there.
    pub reach: [f32; 2],
}

/// What holds on every layer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Settings {
    /// The number of the detector's.
    pub modules: u32,
    /// The barrels come first among the layers, in the order of r. The discs follow in that of z.
    pub barrels: u32,
    /// All of them.
    pub layers: u32,
    /// See [`FieldGrid`].
    pub grid: FieldGrid,
    /// The beam spot's x and y.
    pub beam: [f32; 2],
    /// Its variance across the beam.
    pub beam_variance: f32,
    /// That of d0, for a track that may be displaced.
    pub d0_variance: f32,
    /// The beam pipe's radius and its radiation lengths.
    pub beam_pipe: [f32; 2],
    /// The least radiation lengths that the following assumes in a layer.
    pub min_x0: f32,
    /// The share of the modules that a track crosses without a hit.
    pub hole_rate: f32,
    /// That of the last fit, in each radiation length and as a multiple of that in silicon.
    pub energy_loss: f32,
}

/// A detector, its field and its tuning, as flat arrays.
#[derive(Clone, Debug)]
pub struct Tables {
    /// Those of the detector's modules, and after them the perigee and the beam pipe.
    pub surfaces: Vec<Surface>,
    /// All of the detector's.
    pub modules: Vec<Module>,
    /// See [`Settings::barrels`].
    pub layers: Vec<Layer>,
    /// Where each cell begins among the members, and where the last ends.
    pub starts: Vec<u32>,
    /// The modules of each cell in turn.
    pub members: Vec<Member>,
    /// At the nodes of [`Settings::grid`].
    pub field: Vec<[f32; 3]>,
    /// See [`FieldProbe`].
    pub probes: Vec<FieldProbe>,
    /// See [`Settings`].
    pub settings: Settings,
}

impl Tables {
    pub(crate) fn new(
        (geometry, field): (&Geometry, &Field),
        physics: &Physics,
        material: &LayerMaterial,
        [min_x0, hole_rate]: [f64; 2],
    ) -> Self {
        let (all, known) = (geometry.detector().modules(), geometry.layers());
        let mut footprints = Vec::from_iter(known.iter().map(|_| Vec::new()));
        for (module, number) in all.iter().zip(0..) {
            let Some(layer) = geometry.layer_of_module(number) else { continue };
            footprints[layer].push(Member::new(&known[layer], module, number));
        }
        let mut layers = Vec::from_iter(known.iter().zip(footprints).zip(&material.profiles).map(
            |((layer, footprints), profile)| (Layer::new(layer, &footprints, profile), footprints),
        ));
        layers.sort_by(|(a, _), (b, _)| {
            b.is_barrel.cmp(&a.is_barrel).then(a.depth.total_cmp(&b.depth))
        });

        let mut modules = Vec::from_iter(all.iter().map(Module::new));
        let (mut starts, mut members) = (Vec::new(), Vec::new());
        for ((layer, footprints), number) in layers.iter_mut().zip(0..) {
            layer.first_cell = starts.len() as u32;
            let mut cells = vec![Vec::new(); (layer.cells[0] * layer.cells[1]) as usize];
            for &mut member @ Member { module, centre: [phi, along], .. } in footprints {
                let row = layer.row(phi) % layer.cells[0];
                cells[(row * layer.cells[1] + layer.part(along, layer.cells[1])) as usize]
                    .push(member);
                modules[module as usize].layer = number;
            }
            for cell in cells {
                starts.push(members.len() as u32);
                members.extend(cell);
            }
        }
        starts.push(members.len() as u32);

        let r = known.iter().map(|layer| layer.r[1]).fold(1.0, f64::max);
        let z = known.iter().flat_map(|layer| layer.z).map(f64::abs).fold(1.0, f64::max);
        let probes = FieldProbe::throughout(geometry.detector(), field);
        let (grid, field) = FieldGrid::sample(field, [r, r, z]);
        let (beam, pipe) = (physics.beam_spot, material.beam_pipe.unwrap_or_default());
        let own = all.iter().map(|module| module.surface);
        let surfaces = own.chain([tracking::Surface::perigee(), pipe.surface()]);
        let settings = Settings {
            modules: modules.len() as u32,
            barrels: layers.iter().map(|(layer, _)| layer.is_barrel).sum(),
            layers: layers.len() as u32,
            grid,
            beam: [beam.centre[0] as f32, beam.centre[1] as f32],
            beam_variance: beam.width.powi(2) as f32,
            d0_variance: (physics.max_d0 / 3.0).max(beam.width).powi(2) as f32,
            beam_pipe: [pipe.radius as f32, pipe.x0 as f32],
            min_x0: min_x0 as f32,
            hole_rate: hole_rate.max(MIN_HOLE_RATE) as f32,
            energy_loss: material.energy_loss as f32,
        };
        let surfaces = surfaces.map(|surface| Surface::new(&surface)).collect();
        let layers = layers.into_iter().map(|(layer, _)| layer).collect();
        Self { surfaces, modules, layers, starts, members, field, probes, settings }
    }
}

impl Layer {
    fn new(layer: &gainsmith_events::Layer, footprints: &[Member], profile: &[f64]) -> Self {
        let [near, far] = if layer.is_barrel { layer.r } else { layer.z }.map(|end| end as f32);
        let extent = layer.extent().map(|end| end as f32);
        let reach = [0, 1].map(|k| footprints.iter().map(|own| own.reach[k]).fold(0.0, f32::max));
        let cells = |k: usize, length: f32| (length / (2.0 * reach[k])).min(MAX_CELLS[k]).max(1.0);
        Self {
            is_barrel: layer.is_barrel.into(),
            depth: 0.5 * (near + far),
            half_depth: 0.5 * (far - near),
            extent,
            reach,
            cells: [cells(0, TAU) as u32, cells(1, extent[1] - extent[0]) as u32],
            first_cell: 0,
            parts: profile.len() as u32,
            x0: std::array::from_fn(|part| *profile.get(part).unwrap_or(&layer.x0) as f32),
        }
    }

    /// Counted from two turns below 0, so that a window's rows follow each other across ±π.
    pub(super) fn row(&self, phi: f32) -> u32 {
        ((phi / TAU + 2.0) * self.cells[0] as f32) as u32
    }

    /// Which of so many equal parts of its extent holds this place. The outer ones have no end.
    pub(super) fn part(&self, along: f32, parts: u32) -> u32 {
        let share = (along - self.extent[0]) / (self.extent[1] - self.extent[0]);
        ((share * parts as f32) as u32).min(parts.saturating_sub(1))
    }
}

impl Member {
    fn new(layer: &gainsmith_events::Layer, module: &tracking::Module, number: u32) -> Self {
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
        Self {
            module: number,
            centre: [middle.y.atan2(middle.x), 0.5 * (low + high)].map(|x| x as f32),
            reach: [turn, 0.5 * (high - low)].map(|x| x as f32),
        }
    }
}
