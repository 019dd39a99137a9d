//! A tuning: the physics that a user asks for, the material, and the seeding's graph and cuts.

mod automaton;
mod cuts;
mod graph;
mod labels;
mod particle;
mod passes;
mod physics;
mod sample;
mod setup;
mod text;
mod tuner;

use std::path::PathBuf;

use gainsmith_events::{BeamSpot, Geometry};
use gainsmith_files::{Invalid, Source, Validate, read_toml};
use gainsmith_physics::{Field, ParticleKind};
use serde::Deserialize;

pub(crate) use self::automaton::{Automaton, LayerPair, TunedPass};
pub use self::labels::Labelled;
pub(crate) use self::particle::Particle;
use self::passes::MAX_PIXEL_D0;
pub use self::passes::PassKind;
pub(crate) use self::passes::Recipe;
pub use self::physics::Physics;
pub use self::sample::Sample;
pub(crate) use self::sample::{TrueTrack, true_tracks};
pub(crate) use self::setup::central_field;
use self::setup::{FIELD_TOLERANCE, RecordedSetup};
pub use self::tuner::{Tuner, Unsuitable};
use crate::ckf;
use crate::conditions::DetectorConditions;
use crate::material::{LayerMaterial, Material};
use crate::seeding::Tables;

/// The version of the format that is written. Version 2 has no `[conditions]` and no later passes. Version 1 also has
/// no `[apparatus]`, no `[particle]` and no `electron`.
const VERSION: u32 = 3;
/// A track that reaches a disc moves at most this many mm on it for each mm that its vertex moves in z.
const DISC_SLOPE: f64 = 0.5;

/// All that finding and fitting need to know beyond the detector and the field.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tuning {
    version: u32,
    /// The files of the selector. In the TOML their paths are relative to the tuning's file.
    #[serde(default)]
    pub selector: Vec<PathBuf>,
    /// The file of the network that corrects the fit of an electron, which is relative in the same way.
    pub electron: Option<PathBuf>,
    #[serde(default)]
    physics: Physics,
    #[serde(default)]
    particle: Particle,
    #[serde(skip)]
    kind: ParticleKind,
    #[serde(default)]
    material: Material,
    /// The dead, noisy and misaligned modules.
    #[serde(default)]
    pub conditions: DetectorConditions,
    automaton: Option<Automaton>,
    #[serde(default, rename = "apparatus")]
    setup: RecordedSetup,
}

/// What is read first, so that a later format is refused as such.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Tuning {
    /// Reads a tuning's TOML, and fails if it was made for another detector or field.
    pub fn read(
        source: Source,
        geometry: &Geometry,
        field: &Field,
    ) -> gainsmith_files::Result<Self> {
        let (path, text) = (source.path().to_owned(), source.read_text()?);
        let source = || Source::from_bytes(&path, &text[..]);
        let (_, mut tuning): (Versioned, Self) = (read_toml(source())?, read_toml(source())?);
        tuning.check(geometry, field).map_err(|invalid| invalid.in_file(&path))?;
        let files = tuning.selector.iter_mut().chain(&mut tuning.electron);
        files.for_each(|file| *file = path.with_file_name(&file));
        Ok(tuning)
    }

    /// The tracks that the tuning was made to find.
    pub fn physics(&self) -> Physics {
        self.physics
    }

    /// The mass in GeV that tracks are fitted with.
    pub fn mass(&self) -> f64 {
        self.particle().mass
    }

    /// The tuning for this kind of particle. As it is stored, a tuning is for pions.
    pub fn for_particle(self, kind: ParticleKind) -> Self {
        Self { kind, ..self }
    }

    /// The kind of particle that it is for.
    pub fn kind(&self) -> ParticleKind {
        self.kind
    }

    /// What the tuning assumes of its kind of particle.
    fn particle(&self) -> Particle {
        if self.kind.radiates() { self.particle.as_electron() } else { self.particle }
    }

    /// A copy of the tuning for another beam spot. Its windows grow to hold the tracks of both.
    pub fn with_beam_spot(&self, spot: BeamSpot, geometry: &Geometry) -> Self {
        let (old, mut moved) = (self.physics.beam_spot, self.clone());
        let [x, y, z] = [0, 1, 2].map(|axis| spot.centre[axis] - old.centre[axis]);
        let along = z.abs() + 3.0 * (spot.length - old.length).max(0.0);
        let is_barrel = |name: &str| {
            geometry.layers().iter().any(|layer| layer.is_barrel && layer.name == name)
        };
        for pair in moved.automaton.iter_mut().flat_map(Automaton::all_pairs) {
            let LayerPair { inner, outer, inner_window, outer_window, .. } = pair;
            for (layer, [low, high]) in [(inner, inner_window), (outer, outer_window)] {
                let margin = x.hypot(y) + along * if is_barrel(layer) { 1.0 } else { DISC_SLOPE };
                (*low, *high) = (*low - margin.round(), *high + margin.round());
            }
        }
        moved.physics.beam_spot = spot;
        moved
    }

    /// A copy with this material. The seeding takes no layer to be thinner than `min_x0`, so that it keeps the tracks
    /// that scatter most.
    pub(crate) fn with_material(&self, material: Material, min_x0: f64) -> Self {
        let automaton = self.automaton.clone().map(|automaton| Automaton { min_x0, ..automaton });
        Self { material, automaton, ..self.clone() }
    }

    /// The passes that the chain makes, in their order.
    pub fn passes(&self) -> Vec<PassKind> {
        self.automaton.iter().flat_map(Automaton::all_passes).map(|(pass, _)| pass.name).collect()
    }

    /// The part of those tracks that its first pass looks for.
    pub fn prompt_physics(&self) -> Physics {
        self.first_pass().physics
    }

    /// A copy with the first pass alone, whose tracks are enough to calibrate on.
    pub(crate) fn first_pass(&self) -> Self {
        let mut first = self.clone();
        if let Some(automaton) = first.automaton.as_mut().filter(|own| !own.passes.is_empty()) {
            automaton.passes.clear();
            first.physics = PassKind::Prompt.recipe().within(&self.physics);
        }
        first
    }

    /// A copy with one pass that covers all of the physics, for the seeding alone. `None` if the pixels cannot.
    pub fn in_one_pass(&self) -> Option<Self> {
        let mut merged = self.clone();
        merged.automaton.iter_mut().for_each(Automaton::merge_passes);
        (self.physics.max_d0 <= MAX_PIXEL_D0).then_some(merged)
    }

    /// Whether the passes and their pairs allow for the dead modules of these conditions.
    pub fn allows_for(&self, conditions: &DetectorConditions, geometry: &Geometry) -> bool {
        let is_worn = conditions.is_worn(geometry);
        conditions.dead_layers == self.conditions.dead_layers
            && (!is_worn || self.conditions.is_worn(geometry))
    }

    /// Whether the tuning sets up the seeding, and does not only state material.
    pub fn has_automaton(&self) -> bool {
        self.automaton.is_some()
    }

    /// The material and the misalignment for the fit.
    pub fn material(&self, geometry: &Geometry) -> LayerMaterial {
        let mut material = LayerMaterial::new(&self.material, geometry);
        material.misalignment = self.conditions.misalignments(geometry);
        material
    }

    /// The tables for the seeding, or `None` if the tuning states material only.
    pub fn tables(&self, geometry: &Geometry) -> Option<Tables> {
        let stated = self.automaton.clone()?;
        let automaton = &if self.kind.radiates() { stated.for_electrons() } else { stated };
        Some(Tables::new(
            geometry,
            (&self.physics, &self.particle()),
            automaton,
            (&self.material(geometry), self.conditions.on(geometry)),
        ))
    }

    /// The tables for the CKF, and for the fit in single precision.
    pub fn ckf_tables(&self, geometry: &Geometry, field: &Field) -> ckf::Tables {
        ckf::Tables::new(
            (geometry, field),
            (&self.physics, &self.particle()),
            (&self.material(geometry), self.conditions.on(geometry)),
            self.automaton.as_ref(),
        )
    }

    fn check(&self, geometry: &Geometry, field: &Field) -> Result<(), Invalid> {
        let (modules, tesla) = (geometry.detector().modules().len(), central_field(field));
        if let Some(Automaton { modules: tuned, .. }) = self.automaton
            && tuned != modules
        {
            let cause = format!("is {tuned}, and this detector has {modules}: tune again for it");
            return Err(Invalid::new("automaton.modules", cause));
        }
        if let Some(Automaton { field: tuned, .. }) = self.automaton
            && (tuned - tesla).abs() > FIELD_TOLERANCE * tesla.abs()
        {
            let cause = format!("is {tuned} T, and this field has {tesla:.3} T: tune again for it");
            return Err(Invalid::new("automaton.field", cause));
        }
        self.setup.check(geometry, field)?;
        self.conditions.check(geometry).map_err(|invalid| invalid.within("conditions"))?;
        let known = Vec::from_iter(geometry.layers().iter().map(|layer| &layer.name[..]));
        let used = self.automaton.iter().flat_map(|automaton| automaton.layers.keys());
        let stated = self.material.layers.keys().map(|name| ("material.layers", name));
        let mut named = stated
            .chain(used.map(|name| ("automaton.layers", name)))
            .chain(
                self.automaton
                    .iter()
                    .flat_map(|automaton| automaton.strips.keys())
                    .map(|name| ("automaton.strips", name)),
            )
            .chain(self.conditions.dead_layers.iter().map(|name| ("conditions.dead_layers", name)))
            .chain(
                self.conditions.misalignment.keys().map(|name| ("conditions.misalignment", name)),
            )
            .chain(self.setup.0.keys().map(|name| ("apparatus", name)));
        named.find(|(_, name)| !known.contains(&&name[..])).map_or(Ok(()), |(table, name)| {
            let cause = format!("is not among the detector's layers: {}", known.join(", "));
            Err(Invalid::new(format!("{table}.\"{name}\""), cause))
        })
    }
}

impl Validate for Versioned {
    fn validate(&self) -> Result<(), Invalid> {
        let Self { version } = self;
        if (1..=VERSION).contains(version) {
            return Ok(());
        }
        let cause = format!("is {version}, and this release reads tunings up to version {VERSION}");
        Err(Invalid::new("version", cause))
    }
}

impl Validate for Tuning {
    fn validate(&self) -> Result<(), Invalid> {
        self.physics.validate().map_err(|invalid| invalid.within("physics"))?;
        self.particle.validate().map_err(|invalid| invalid.within("particle"))?;
        self.material.validate().map_err(|invalid| invalid.within("material"))?;
        let seeding = self.automaton.iter().try_for_each(Automaton::validate);
        seeding.map_err(|invalid| invalid.within("automaton"))
    }
}
