//! Derives a tuning, from a detector's description alone or from events with truth.

use std::collections::BTreeMap;

use gainsmith_events::{Acceptance, Collisions, Event, Geometry, PixelSurvey, Simulation};
use gainsmith_formulas::capacities::MAX_PIXEL_LAYERS;
use gainsmith_physics::{Field, ParticleKind, Resolution};

use super::Particle;
use super::automaton::{Automaton, TunedPass};
use super::graph::PointTrack;
use super::passes::{PassKind, Recipe};
use super::physics::Physics;
use super::sample::{Sample, TrueTrack, tracks_born_within};
use super::{RecordedSetup, Tuning, VERSION, central_field, cuts, graph};
use crate::calibration::material;
use crate::calibration::material::Origin;
use crate::conditions::DetectorConditions;
use crate::material::{LayerMaterial, Material};

/// The number of simulated tracks of a tuning, and the seed of their random numbers, which no user is likely to choose.
const PIONS: usize = 60_000;
const SEED: u64 = u64::MAX;
/// The number for each of several passes, which need no rare pairs.
const PASS_PIONS: usize = 10_000;
/// The number that show whether a detector has gaps, and the share of the long ones that may lack a seed if it has none.
const GAP_PIONS: usize = 3000;
const MOST_UNSEEDED: f64 = 0.002;
/// The least Bz in tesla. A weaker field measures no momentum in a pixel detector.
const MIN_FIELD: f64 = 0.1;
/// The numbers of simulated tracks, and of a user's, on which the material is measured.
const MATERIAL_TRACKS: [usize; 2] = [6000, 16_000];
const FEWEST_TRACKS: usize = 100;

/// Why a detector, a field or some events cannot be tuned on.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Unsuitable {
    /// The field at the centre, given in tesla, is too weak.
    #[error(
        "the field along z is {0} T at the centre, and tracks are found and fitted in at least {MIN_FIELD} T only"
    )]
    WeakField(f64),
    /// The detector has no layers for the seeding.
    #[error(
        "tracks from the beam spot do not cross three layers of pixels, which measure two coordinates to under 2 mm"
    )]
    NoPixels,
    /// The detector has this many layers of pixels, which is too many.
    #[error("it has {0} layers of pixels, and the limit is {MAX_PIXEL_LAYERS}")]
    TooManyLayers(usize),
    /// The events have this many usable particles, which is too few.
    #[error(
        "only {0} particles come from the beam spot with the least pT and cross three layers of pixels, and tuning needs {FEWEST_TRACKS}"
    )]
    TooFewTracks(usize),
}

/// Tunes for one detector in one field.
pub struct Tuner<'a> {
    geometry: &'a Geometry,
    field: &'a Field,
    central_field: f64,
    survey: PixelSurvey<'a>,
    /// The conditions that its tunings get. They have no dead modules at first.
    pub conditions: DetectorConditions,
}

impl<'a> Tuner<'a> {
    /// A tuner for this detector and field. Fails if the field is too weak.
    pub fn new(geometry: &'a Geometry, field: &'a Field) -> Result<Self, Unsuitable> {
        let central_field = central_field(field);
        if central_field.abs() < MIN_FIELD {
            return Err(Unsuitable::WeakField(central_field));
        }
        Ok(Self {
            geometry,
            field,
            central_field,
            survey: PixelSurvey::new(geometry),
            conditions: DetectorConditions::default(),
        })
    }

    /// Learns from an event's hits which layers have pixels, since ACTS's description of a detector does
    /// not say. A volume that no event has shown is taken as it is described.
    pub fn survey(&mut self, event: &Event) {
        self.survey.add(event);
    }

    /// Whether the description has any material besides its sensors.
    pub fn has_passive_material(&self) -> bool {
        let detector = self.geometry.detector();
        detector.modules().iter().any(|module| detector.resolution(module) == Resolution::default())
    }

    /// A tuning with only the material of the detector's description, for the fit alone.
    pub fn material(&self) -> Tuning {
        self.tuning(Physics::default(), self.described_material(), None)
    }

    /// Tunes on a simulation of the detector's description.
    pub fn from_description(&self, physics: Physics) -> Result<Tuning, Unsuitable> {
        self.complete(&self.material(), physics)
    }

    /// Tunes on a simulation of the description, with the material and the particle that a tuning without an automaton
    /// states.
    pub fn complete(&self, stated: &Tuning, physics: Physics) -> Result<Tuning, Unsuitable> {
        let tuned = self.tune(physics, stated.material.clone(), None)?;
        Ok(Tuning {
            particle: stated.particle,
            kind: stated.kind,
            electron: stated.electron.clone(),
            ..tuned
        })
    }

    /// Tunes on events with truth. A simulation in which no hit is lost adds the pairs that they are too few to show.
    pub fn from_events(&self, physics: Physics, sample: &Sample) -> Result<Tuning, Unsuitable> {
        let material = self.measure(&sample.tracks, MATERIAL_TRACKS[1]);
        self.tune(physics, material, Some(sample))
    }

    /// A description without passive material has left most of it out, and gets that of a usual tracker.
    fn described_material(&self) -> Material {
        if !self.has_passive_material() {
            return Material::usual(self.geometry);
        }
        let pions = self.simulate(&Physics::default(), &Recipe::LONE, MATERIAL_TRACKS[0]);
        self.measure(&pions, pions.len())
    }

    fn measure(&self, tracks: &[TrueTrack], most: usize) -> Material {
        let tracks = Vec::from_iter(tracks.iter().filter_map(TrueTrack::trajectory).take(most));
        let usual = LayerMaterial::new(&Material::usual(self.geometry), self.geometry);
        material::measure(self.geometry, self.field, &usual, &tracks, Origin::Truth).material
    }

    fn tuning(&self, physics: Physics, material: Material, automaton: Option<Automaton>) -> Tuning {
        let setup = RecordedSetup::new(self.geometry, self.field);
        Tuning {
            version: VERSION,
            selector: Vec::new(),
            electron: None,
            particle: Particle::default(),
            kind: ParticleKind::default(),
            physics,
            material,
            conditions: self.conditions.clone(),
            automaton,
            setup,
        }
    }

    fn tune(
        &self,
        whole: Physics,
        material: Material,
        sample: Option<&Sample>,
    ) -> Result<Tuning, Unsuitable> {
        let (geometry, is_pixel) = (self.geometry, self.alive(self.survey.pixel_layers())?);
        let later = self.later_passes(&whole, &is_pixel)?;
        let (mut recipe, count) = if later.is_empty() {
            (Recipe::LONE, PIONS)
        } else {
            (PassKind::Prompt.recipe(), PASS_PIONS)
        };
        recipe.efficiency = sample.map_or(recipe.efficiency, |_| 1.0);
        let (physics, pions) = (recipe.within(&whole), self.simulate(&whole, &recipe, count));
        let on =
            |layers, tracks| graph::point_tracks(geometry, (&physics, &recipe), layers, tracks);
        let (simulated, real) =
            (on(&is_pixel, &pions), sample.map(|sample| on(&is_pixel, &sample.tracks)));
        let best = real.as_ref().unwrap_or(&simulated);
        match (simulated.len(), best.len()) {
            (..FEWEST_TRACKS, _) => return Err(Unsuitable::NoPixels),
            (_, few @ ..FEWEST_TRACKS) => return Err(Unsuitable::TooFewTracks(few)),
            _ => {}
        }

        let samples = [&simulated, real.as_deref().unwrap_or_default()];
        let mut automaton = Automaton {
            modules: geometry.detector().modules().len(),
            field: self.central_field,
            min_x0: 0.0,
            max_chi2: 0.0,
            hole_rate: 1.0,
            min_score: cuts::MIN_SCORE[0],
            layers: self.fields(&physics, |layer| is_pixel[layer], &[best, &simulated]),
            pairs: graph::pairs(geometry, (&physics, &recipe), &samples),
            strips: BTreeMap::new(),
            passes: Vec::new(),
        };
        let tables = |automaton: &Automaton| {
            let tuning = self.tuning(physics, material.clone(), Some(automaton.clone()));
            tuning.tables(geometry).expect("it has an automaton")
        };
        (automaton.max_chi2, automaton.hole_rate) =
            cuts::triplets_and_holes(&tables(&automaton), best);
        automaton.min_score =
            cuts::min_score(&tables(&automaton), sample.map_or(&[], |sample| &sample.events));
        if later.iter().any(|pass| pass.name.recipe().uses_strips) {
            let is_point = self.alive(self.survey.point_layers())?;
            let is_strip = |layer: usize| is_point[layer] && !is_pixel[layer];
            automaton.strips = self.fields(&physics, is_strip, &[&on(&is_point, &pions)]);
        }
        automaton.passes = later;
        Ok(self.tuning(whole, material, Some(automaton)))
    }

    /// The passes after the first, but for those that the detector has too few layers for. They are tuned on a
    /// simulation alone, since events have too few of their tracks.
    fn later_passes(
        &self,
        whole: &Physics,
        is_pixel: &[bool],
    ) -> Result<Vec<TunedPass>, Unsuitable> {
        let mut passes = Vec::new();
        let is_worn = self.conditions.is_worn(self.geometry);
        for name in PassKind::later(whole, || is_worn || self.has_gaps(whole, is_pixel)) {
            let recipe @ Recipe { max_chi2, min_score, min_track_score, .. } = name.recipe();
            let (physics, pions) =
                (recipe.within(whole), self.simulate(whole, &recipe, PASS_PIONS));
            let layers = if recipe.uses_strips {
                &self.alive(self.survey.point_layers())?
            } else {
                is_pixel
            };
            let tracks = graph::point_tracks(self.geometry, (&physics, &recipe), layers, &pions);
            let long = tracks.iter().filter(|track| track.hits.len() >= recipe.min_layers as usize);
            let min_layers = if 2 * long.count() > tracks.len() { recipe.min_layers } else { 3 };
            let pairs = graph::pairs(self.geometry, (&physics, &recipe), &[&tracks]);
            if pairs.len() >= 2 {
                passes.push(TunedPass {
                    name,
                    max_chi2,
                    min_layers,
                    min_score,
                    min_track_score,
                    pairs,
                });
            }
        }
        Ok(passes)
    }

    /// Whether many long tracks slip between the modules so often that the pixels cannot seed them.
    fn has_gaps(&self, whole: &Physics, is_pixel: &[bool]) -> bool {
        let recipe = PassKind::Prompt.recipe();
        let (physics, mut long) = (recipe.within(whole), self.simulate(whole, &recipe, GAP_PIONS));
        long.retain(|track| track.hits.len() >= Acceptance::default().min_hits);
        let seeded = graph::point_tracks(self.geometry, (&physics, &recipe), is_pixel, &long);
        (long.len() - seeded.len()) as f64 > MOST_UNSEEDED * long.len() as f64
    }

    /// The field on some layers by their names, from the first of the samples that shows it.
    fn fields(
        &self,
        physics: &Physics,
        is_used: impl Fn(usize) -> bool,
        samples: &[&[PointTrack]],
    ) -> BTreeMap<String, f64> {
        let shown = Vec::from_iter(
            samples.iter().map(|tracks| graph::fields(self.geometry, physics, tracks)),
        );
        let layers = self.geometry.layers().iter().enumerate().filter(|&(index, _)| is_used(index));
        let named = layers.map(|(index, layer)| {
            // The seeding does not ask which way a track turns.
            let tesla = shown.iter().find_map(|fields| fields[index]).unwrap_or(self.central_field);
            (layer.name.clone(), tesla.abs().copysign(self.central_field))
        });
        named.collect()
    }

    /// Takes the dead layers out of some, of which there must not be too many.
    fn alive(&self, mut is_used: Vec<bool>) -> Result<Vec<bool>, Unsuitable> {
        for (is_used, layer) in is_used.iter_mut().zip(self.geometry.layers()) {
            *is_used &= !self.conditions.dead_layers.contains(&layer.name);
        }
        match is_used.iter().filter(|&&is_used| is_used).count() {
            many if many > MAX_PIXEL_LAYERS => Err(Unsuitable::TooManyLayers(many)),
            _ => Ok(is_used),
        }
    }

    /// So many pions of the kind that a pass looks for. They have no hits on dead or noisy modules.
    fn simulate(&self, whole: &Physics, recipe: &Recipe, count: usize) -> Vec<TrueTrack> {
        let Physics { min_pt, max_d0, beam_spot } = recipe.within(whole);
        let collisions = Collisions {
            seed: SEED,
            noise: 0.0,
            beam_spot,
            efficiency: recipe.efficiency,
            ..Collisions::default()
        };
        let (geometry, simulation) =
            (self.geometry, Simulation::new(self.geometry, self.field, collisions));
        let simulated = if recipe.is_displaced(whole) {
            simulation.displaced_pions(0, count, min_pt, max_d0)
        } else {
            simulation.pions(0, count, min_pt)
        };
        let mut tracks =
            tracks_born_within(f64::MAX, geometry, simulated.event(), &simulated.truth(geometry));
        tracks.iter_mut().for_each(|track| {
            track.hits.retain(|hit| !self.conditions.is_bad(geometry, hit.module))
        });
        tracks.retain(|track| track.hits.len() >= 3);
        tracks
    }
}
