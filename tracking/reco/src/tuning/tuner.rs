//! Derives a tuning, from a detector's description alone or from events with truth.

use gainsmith_events::{Collisions, Event, Geometry, PixelSurvey, Simulation};
use gainsmith_formulas::capacities::MAX_PIXEL_LAYERS;
use gainsmith_physics::{Field, ParticleKind, Resolution};

use super::Particle;
use super::automaton::Automaton;
use super::physics::Physics;
use super::sample::{Sample, TrueTrack, true_tracks};
use super::{RecordedSetup, Tuning, VERSION, central_field, cuts, graph};
use crate::calibration::material;
use crate::calibration::material::Origin;
use crate::material::{LayerMaterial, Material};
use crate::seeding::Tables;

/// The number of simulated tracks of a tuning, and the seed of their random numbers, which no user is likely to choose.
const PIONS: usize = 60_000;
const SEED: u64 = u64::MAX;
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
}

impl<'a> Tuner<'a> {
    /// A tuner for this detector and field. Fails if the field is too weak.
    pub fn new(geometry: &'a Geometry, field: &'a Field) -> Result<Self, Unsuitable> {
        let central_field = central_field(field);
        if central_field.abs() < MIN_FIELD {
            return Err(Unsuitable::WeakField(central_field));
        }
        Ok(Self { geometry, field, central_field, survey: PixelSurvey::new(geometry) })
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
        let tuned = self.tune(
            physics,
            stated.material.clone(),
            &self.simulate(&physics, PIONS, None),
            None,
        )?;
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
        self.tune(physics, material, &self.simulate(&physics, PIONS, Some(1.0)), Some(sample))
    }

    /// A description without passive material has left most of it out, and gets that of a usual tracker.
    fn described_material(&self) -> Material {
        if !self.has_passive_material() {
            return Material::usual(self.geometry);
        }
        let pions = self.simulate(&Physics::default(), MATERIAL_TRACKS[0], None);
        self.measure(&pions, pions.len())
    }

    fn measure(&self, tracks: &[TrueTrack], most: usize) -> Material {
        let tracks = Vec::from_iter(tracks.iter().filter_map(TrueTrack::trajectory).take(most));
        let usual = LayerMaterial::new(&Material::usual(self.geometry), self.geometry);
        material::measure(self.geometry, self.field, &usual, &tracks, Origin::Truth).0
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
            automaton,
            setup,
        }
    }

    fn tune(
        &self,
        physics: Physics,
        material: Material,
        pions: &[TrueTrack],
        sample: Option<&Sample>,
    ) -> Result<Tuning, Unsuitable> {
        let (geometry, is_pixel) = (self.geometry, self.pixel_layers()?);
        let on_pixels = |tracks| graph::pixel_tracks(geometry, &physics, &is_pixel, tracks);
        let (simulated, real) = (on_pixels(pions), sample.map(|sample| on_pixels(&sample.tracks)));
        let best = real.as_ref().unwrap_or(&simulated);
        match (simulated.len(), best.len()) {
            (..FEWEST_TRACKS, _) => return Err(Unsuitable::NoPixels),
            (_, few @ ..FEWEST_TRACKS) => return Err(Unsuitable::TooFewTracks(few)),
            _ => {}
        }

        let [measured, described] =
            [best, &simulated].map(|tracks| graph::fields(geometry, &physics, tracks));
        let layers = geometry.layers().iter().enumerate().filter(|&(index, _)| is_pixel[index]);
        let layers = layers.map(|(index, layer)| {
            // The seeding does not ask which way a track turns.
            let tesla = measured[index].or(described[index]).unwrap_or(self.central_field);
            (layer.name.clone(), tesla.abs().copysign(self.central_field))
        });
        let samples = [&simulated, real.as_deref().unwrap_or_default()];
        let mut automaton = Automaton {
            modules: geometry.detector().modules().len(),
            field: self.central_field,
            min_x0: 0.0,
            max_chi2: 0.0,
            hole_rate: 1.0,
            min_score: cuts::MIN_SCORE[0],
            layers: layers.collect(),
            pairs: graph::pairs(geometry, &physics, &samples),
        };
        let laid = LayerMaterial::new(&material, geometry);
        let tables = |automaton: &Automaton| {
            Tables::new(geometry, (&physics, &Particle::default()), automaton, &laid)
        };
        (automaton.max_chi2, automaton.hole_rate) =
            cuts::triplets_and_holes(&tables(&automaton), best);
        automaton.min_score =
            cuts::min_score(&tables(&automaton), sample.map_or(&[], |sample| &sample.events));
        Ok(self.tuning(physics, material, Some(automaton)))
    }

    fn pixel_layers(&self) -> Result<Vec<bool>, Unsuitable> {
        let is_pixel = self.survey.pixel_layers();
        match is_pixel.iter().filter(|&&is_pixel| is_pixel).count() {
            many if many > MAX_PIXEL_LAYERS => Err(Unsuitable::TooManyLayers(many)),
            _ => Ok(is_pixel),
        }
    }

    fn simulate(&self, physics: &Physics, pions: usize, efficiency: Option<f64>) -> Vec<TrueTrack> {
        let mut collisions = Collisions::default();
        (collisions.seed, collisions.noise, collisions.beam_spot) = (SEED, 0.0, physics.beam_spot);
        collisions.efficiency = efficiency.unwrap_or(collisions.efficiency);
        let simulated =
            Simulation::new(self.geometry, self.field, collisions).pions(0, pions, physics.min_pt);
        true_tracks(self.geometry, simulated.event(), &simulated.truth(self.geometry))
    }
}
