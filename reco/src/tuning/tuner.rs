//! Derives a tuning, from a detector's description alone or from events with truth.

use gainsmith_events::{Collisions, Event, Geometry, PixelSurvey, Simulation};
use gainsmith_tracking::{Field, Resolution, Vector3};

use super::sample::{Sample, TrueTrack, true_tracks};
use super::{Automaton, MAX_LAYERS, Physics, Tuning, cuts, graph, material};
use crate::material::Material;
use crate::tables::Tables;

/// The simulated tracks of a tuning, and the seed of their random numbers, which no user is likely to choose.
const PIONS: usize = 60_000;
const SEED: u64 = u64::MAX;
/// A weaker field along z measures no momentum in a pixel detector, T.
const MIN_FIELD: f64 = 0.1;
/// A description without passive material has left most of it out. The automaton then assumes at least this
/// much in each layer, in radiation lengths.
const USUAL_X0: f64 = 0.02;
const FEWEST_TRACKS: usize = 100;

/// Why a detector, a field or some events cannot be tuned on.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsuitable {
    /// With its strength in tesla.
    #[error(
        "the field along z is {0} T at the centre, and tracks are found and fitted in at least {MIN_FIELD} T only"
    )]
    WeakField(f64),
    /// The detector has no layers for the automaton.
    #[error(
        "tracks from the beam spot do not cross three layers of pixels, which measure two coordinates to under 2 mm"
    )]
    NoPixels,
    /// With their number.
    #[error("it has {0} layers of pixels, and the limit is {MAX_LAYERS}")]
    TooManyLayers(usize),
    /// With their number.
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
    /// Fails in a field that is too weak.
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

    /// Whether the survey has met every volume.
    pub fn has_seen_all(&self) -> bool {
        self.survey.has_seen_all()
    }

    /// Whether the description has any material besides its sensors.
    pub fn has_passive_material(&self) -> bool {
        let detector = self.geometry.detector();
        detector.modules().iter().any(|module| detector.resolution(module) == Resolution::default())
    }

    /// The material of the description, for the fit alone.
    pub fn material(&self) -> Tuning {
        let physics = Physics::default();
        let pions = self.has_passive_material().then(|| self.simulate(&physics, None));
        let material = pions.map(|pions| material::measure(self.geometry, self.field, &pions));
        Tuning::new(physics, material.unwrap_or_default(), None)
    }

    /// From a simulation of the description.
    pub fn from_description(&self, physics: Physics) -> Result<Tuning, Unsuitable> {
        let Tuning { material, .. } = self.material();
        let min_x0 = if self.has_passive_material() { 0.0 } else { USUAL_X0 };
        self.tune(physics, (material, min_x0), &self.simulate(&physics, None), None)
    }

    /// The same with the material that a tuning without an automaton states.
    pub fn complete(&self, stated: &Tuning, physics: Physics) -> Result<Tuning, Unsuitable> {
        self.tune(physics, (stated.material.clone(), 0.0), &self.simulate(&physics, None), None)
    }

    /// From events with truth. A simulation in which no hit is lost adds the pairs that they are too few to show.
    pub fn from_events(&self, physics: Physics, sample: &Sample) -> Result<Tuning, Unsuitable> {
        let material = material::measure(self.geometry, self.field, &sample.tracks);
        self.tune(physics, (material, 0.0), &self.simulate(&physics, Some(1.0)), Some(sample))
    }

    fn tune(
        &self,
        physics: Physics,
        (material, min_x0): (Material, f64),
        pions: &[TrueTrack],
        sample: Option<&Sample>,
    ) -> Result<Tuning, Unsuitable> {
        let (geometry, is_pixel) = (self.geometry, self.pixel_layers()?);
        let simulated = graph::ways(geometry, &physics, &is_pixel, pions);
        let real = sample.map(|sample| graph::ways(geometry, &physics, &is_pixel, &sample.tracks));
        let best = real.as_ref().unwrap_or(&simulated);
        match (simulated.len(), best.len()) {
            (..FEWEST_TRACKS, _) => return Err(Unsuitable::NoPixels),
            (_, few @ ..FEWEST_TRACKS) => return Err(Unsuitable::TooFewTracks(few)),
            _ => {}
        }

        let [measured, described] =
            [best, &simulated].map(|ways| graph::fields(geometry, &physics, ways));
        let layers = geometry.layers().iter().enumerate().filter(|&(index, _)| is_pixel[index]);
        let layers = layers.map(|(index, layer)| {
            // The automaton does not ask which way a track turns.
            let tesla = measured[index].or(described[index]).unwrap_or(self.central_field);
            (layer.name.clone(), tesla.abs().copysign(self.central_field))
        });
        let mut automaton = Automaton {
            modules: geometry.detector().modules().len(),
            field: self.central_field,
            min_x0,
            max_chi2: 0.0,
            hole_rate: 1.0,
            min_score: cuts::MIN_SCORE[0],
            layers: layers.collect(),
            pairs: graph::pairs(
                geometry,
                &physics,
                &[&simulated, real.as_deref().unwrap_or_default()],
            ),
        };
        let laid = crate::LayerMaterial::new(&material, geometry);
        let tables = |automaton: &Automaton| Tables::new(geometry, &physics, automaton, &laid);
        (automaton.max_chi2, automaton.hole_rate) =
            cuts::triplets_and_holes(&tables(&automaton), best);
        automaton.min_score =
            cuts::min_score(&tables(&automaton), sample.map_or(&[], |sample| &sample.events));
        Ok(Tuning::new(physics, material, Some(automaton)))
    }

    fn pixel_layers(&self) -> Result<Vec<bool>, Unsuitable> {
        let is_pixel = self.survey.pixel_layers();
        match is_pixel.iter().filter(|&&is_pixel| is_pixel).count() {
            many if many > MAX_LAYERS => Err(Unsuitable::TooManyLayers(many)),
            _ => Ok(is_pixel),
        }
    }

    fn simulate(&self, physics: &Physics, efficiency: Option<f64>) -> Vec<TrueTrack> {
        let mut collisions = Collisions::default();
        (collisions.seed, collisions.noise, collisions.beam_spot) = (SEED, 0.0, physics.beam_spot);
        collisions.efficiency = efficiency.unwrap_or(collisions.efficiency);
        let simulated =
            Simulation::new(self.geometry, self.field, collisions).pions(0, PIONS, physics.min_pt);
        true_tracks(self.geometry, simulated.event(), &simulated.truth(self.geometry))
    }
}

/// Along z, in tesla.
pub(super) fn central_field(field: &Field) -> f64 {
    field.at(&Vector3::zeros()).map_or(0.0, |field| field.z)
}
