//! A tuning: the physics that a user asks for, the material, and the automaton's graph and cuts.

mod apparatus;
mod cuts;
mod graph;
mod labels;
mod sample;
mod text;
mod tuner;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gainsmith_events::{BeamSpot, Geometry};
use gainsmith_files::{Invalid, Source, Validate, read_toml};
use gainsmith_physics::Field;
use serde::Deserialize;

pub(crate) use self::apparatus::central_field;
use self::apparatus::{Apparatus, FIELD_TOLERANCE};
pub use self::sample::Sample;
pub(crate) use self::sample::quantile;
pub use self::tuner::{Tuner, Unsuitable};
use crate::ckf;
use crate::material::{LayerMaterial, Material};
use crate::tables::Tables;

/// Version 1 has no `[apparatus]`.
const VERSION: u32 = 2;
/// The most layers of pixels, and pairs of them.
const MAX_LAYERS: usize = 256;
const MAX_PAIRS: usize = 4096;
/// A track that reaches a disc moves at most so far on it for each mm that its vertex moves in z.
const DISC_SLOPE: f64 = 0.5;

/// The tracks that are to be found.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Physics {
    /// GeV.
    pub min_pt: f64,
    /// How far from the beam they may pass, mm.
    pub max_d0: f64,
    /// Where they come from.
    pub beam_spot: BeamSpot,
}

/// All that finding and fitting need to know beyond the detector and the field.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tuning {
    version: u32,
    /// The files of its selector. In the TOML they lie relative to the tuning's own.
    #[serde(default)]
    pub selector: Vec<PathBuf>,
    #[serde(default)]
    physics: Physics,
    #[serde(default)]
    material: Material,
    automaton: Option<Automaton>,
    #[serde(default)]
    apparatus: Apparatus,
}

/// `text.rs` says what each of these means, as the file does.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Automaton {
    pub modules: usize,
    pub field: f64,
    pub min_x0: f64,
    pub max_chi2: f64,
    pub hole_rate: f64,
    pub min_score: f64,
    pub layers: BTreeMap<String, f64>,
    pub pairs: Vec<LayerPair>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LayerPair {
    pub inner: String,
    pub outer: String,
    pub inner_window: [f64; 2],
    pub outer_window: [f64; 2],
    pub z0_margin: f64,
}

/// What is read first, so that a later format is refused as such.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Default for Physics {
    fn default() -> Self {
        Self { min_pt: 0.5, max_d0: 1.5, beam_spot: BeamSpot::default() }
    }
}

impl Tuning {
    /// Reads its TOML, and fails if it was made for another detector or field.
    pub fn read(
        source: Source,
        geometry: &Geometry,
        field: &Field,
    ) -> gainsmith_files::Result<Self> {
        let (path, text) = (source.path().to_owned(), source.read_text()?);
        let source = || Source::from_bytes(Path::new(&path), &text[..]);
        let (_, mut tuning): (Versioned, Self) = (read_toml(source())?, read_toml(source())?);
        tuning.check(geometry, field).map_err(|invalid| invalid.in_file(&path))?;
        tuning.selector.iter_mut().for_each(|file| *file = path.with_file_name(&file));
        Ok(tuning)
    }

    /// What it was made for.
    pub fn physics(&self) -> Physics {
        self.physics
    }

    /// The same tuning for another beam spot. Its windows grow to hold the tracks of both.
    pub fn with_beam_spot(&self, spot: BeamSpot, geometry: &Geometry) -> Self {
        let (old, mut moved) = (self.physics.beam_spot, self.clone());
        let [x, y, z] = [0, 1, 2].map(|axis| spot.centre[axis] - old.centre[axis]);
        let along = z.abs() + 3.0 * (spot.length - old.length).max(0.0);
        let is_barrel = |name: &str| {
            geometry.layers().iter().any(|layer| layer.is_barrel && layer.name == name)
        };
        for pair in moved.automaton.iter_mut().flat_map(|automaton| &mut automaton.pairs) {
            let LayerPair { inner, outer, inner_window, outer_window, .. } = pair;
            for (layer, [low, high]) in [(inner, inner_window), (outer, outer_window)] {
                let margin = x.hypot(y) + along * if is_barrel(layer) { 1.0 } else { DISC_SLOPE };
                (*low, *high) = (*low - margin.round(), *high + margin.round());
            }
        }
        moved.physics.beam_spot = spot;
        moved
    }

    /// The finder takes no layer to be thinner than `min_x0`, so that it keeps the tracks that scatter most.
    pub(crate) fn with_material(&self, material: Material, min_x0: f64) -> Self {
        let automaton = self.automaton.clone().map(|automaton| Automaton { min_x0, ..automaton });
        Self { material, automaton, ..self.clone() }
    }

    /// False if it states material only.
    pub fn has_automaton(&self) -> bool {
        self.automaton.is_some()
    }

    /// For the fit.
    pub fn material(&self, geometry: &Geometry) -> LayerMaterial {
        LayerMaterial::new(&self.material, geometry)
    }

    /// For the automaton. `None` if it states material only.
    pub fn tables(&self, geometry: &Geometry) -> Option<Tables> {
        Some(Tables::new(
            geometry,
            &self.physics,
            self.automaton.as_ref()?,
            &self.material(geometry),
        ))
    }

    /// For the following, and for the fit on a card.
    pub fn follow_tables(&self, geometry: &Geometry, field: &Field) -> ckf::Tables {
        let rates = self.automaton.as_ref().map_or([0.0, 1.0], |own| [own.min_x0, own.hole_rate]);
        ckf::Tables::new((geometry, field), &self.physics, &self.material(geometry), rates)
    }

    fn check(&self, geometry: &Geometry, field: &Field) -> Result<(), Invalid> {
        let (modules, tesla) = (geometry.detector().modules().len(), central_field(field));
        if let Some(automaton) = &self.automaton {
            if automaton.modules != modules {
                let cause = format!(
                    "is {}, and this detector has {modules}: tune again for it",
                    automaton.modules
                );
                return Err(Invalid::new("automaton.modules", cause));
            }
            if (automaton.field - tesla).abs() > FIELD_TOLERANCE * tesla.abs() {
                let cause = format!(
                    "is {} T, and this field has {tesla:.3} T: tune again for it",
                    automaton.field
                );
                return Err(Invalid::new("automaton.field", cause));
            }
        }
        self.apparatus.check(geometry, field)?;
        let known = Vec::from_iter(geometry.layers().iter().map(|layer| &layer.name[..]));
        let used = self.automaton.iter().flat_map(|automaton| automaton.layers.keys());
        let mut named = self
            .material
            .layers
            .keys()
            .map(|name| ("material.layers", name))
            .chain(used.map(|name| ("automaton.layers", name)))
            .chain(self.apparatus.0.keys().map(|name| ("apparatus", name)));
        named.find(|(_, name)| !known.contains(&&name[..])).map_or(Ok(()), |(table, name)| {
            let cause = format!("is not among the detector's layers: {}", known.join(", "));
            Err(Invalid::new(format!("{table}.\"{name}\""), cause))
        })
    }
}

impl Validate for Versioned {
    fn validate(&self) -> Result<(), Invalid> {
        let cause =
            format!("is {}, and this release reads tunings up to version {VERSION}", self.version);
        if (1..=VERSION).contains(&self.version) {
            Ok(())
        } else {
            Err(Invalid::new("version", cause))
        }
    }
}

impl Validate for Physics {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("min_pt", self.min_pt, 0.1..=100.0)?;
        Invalid::unless_in("max_d0", self.max_d0, 0.0..=15.0)?;
        self.beam_spot.validate().map_err(|invalid| invalid.within("beam_spot"))
    }
}

impl Validate for Tuning {
    fn validate(&self) -> Result<(), Invalid> {
        self.physics.validate().map_err(|invalid| invalid.within("physics"))?;
        self.material.validate().map_err(|invalid| invalid.within("material"))?;
        self.automaton
            .iter()
            .try_for_each(Automaton::validate)
            .map_err(|invalid| invalid.within("automaton"))
    }
}

impl Validate for Automaton {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("field", self.field.abs(), 0.05..=200.0)?;
        Invalid::unless_in("min_x0", self.min_x0, 0.0..=1.0)?;
        Invalid::unless_in("max_chi2", self.max_chi2, 1.0..=1000.0)?;
        Invalid::unless_in("hole_rate", self.hole_rate, 1e-4..=1.0)?;
        Invalid::unless_in("min_score", self.min_score, -20.0..=100.0)?;
        for (key, count, most) in
            [("layers", self.layers.len(), MAX_LAYERS), ("pairs", self.pairs.len(), MAX_PAIRS)]
        {
            if !(2..=most).contains(&count) {
                return Err(Invalid::new(
                    key,
                    format!("must have from 2 to {most} entries, but has {count}"),
                ));
            }
        }
        for (name, &tesla) in &self.layers {
            Invalid::unless_in(format!("layers.\"{name}\""), tesla, -200.0..=200.0)?;
        }
        self.pairs.iter().enumerate().try_for_each(|(index, pair)| {
            let is_same =
                |other: &LayerPair| (&other.inner, &other.outer) == (&pair.inner, &pair.outer);
            if pair.inner == pair.outer || self.pairs[..index].iter().any(is_same) {
                return Err(Invalid::new(
                    format!("pairs.{index}"),
                    "repeats a layer or an earlier pair",
                ));
            }
            pair.validate(&self.layers).map_err(|invalid| invalid.within(index).within("pairs"))
        })
    }
}

impl LayerPair {
    fn validate(&self, layers: &BTreeMap<String, f64>) -> Result<(), Invalid> {
        for (end, name, [low, high]) in
            [("inner", &self.inner, self.inner_window), ("outer", &self.outer, self.outer_window)]
        {
            if !layers.contains_key(name) {
                return Err(Invalid::new(
                    end,
                    format!("is `{name}`, which `automaton.layers` has not"),
                ));
            }
            Invalid::unless_in(format!("{end}_window"), low, -1e6..=1e6)?;
            Invalid::unless_in(format!("{end}_window"), high, low..=1e6)?;
        }
        Invalid::unless_in("z0_margin", self.z0_margin, 0.0..=1e5)
    }
}
