//! The seeding's part of a tuning: its pairs of layers and its cuts.

use std::collections::BTreeMap;

use gainsmith_files::{Invalid, Validate};
use gainsmith_formulas::capacities::MAX_PIXEL_LAYERS;
use serde::Deserialize;

/// The most pairs of layers.
const MAX_PAIRS: usize = 4096;

/// The `[automaton]` table of a tuning. `text.rs` writes the meaning of each key into the file.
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

impl Validate for Automaton {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("field", self.field.abs(), 0.05..=200.0)?;
        Invalid::unless_in("min_x0", self.min_x0, 0.0..=1.0)?;
        Invalid::unless_in("max_chi2", self.max_chi2, 1.0..=1000.0)?;
        Invalid::unless_in("hole_rate", self.hole_rate, 1e-4..=1.0)?;
        Invalid::unless_in("min_score", self.min_score, -20.0..=100.0)?;
        for (key, count, most) in [
            ("layers", self.layers.len(), MAX_PIXEL_LAYERS),
            ("pairs", self.pairs.len(), MAX_PAIRS),
        ] {
            if !(2..=most).contains(&count) {
                let cause = format!("must have from 2 to {most} entries, but has {count}");
                return Err(Invalid::new(key, cause));
            }
        }
        for (name, &tesla) in &self.layers {
            Invalid::unless_in(format!("layers.\"{name}\""), tesla, -200.0..=200.0)?;
        }
        self.pairs.iter().enumerate().try_for_each(|(index, pair)| {
            let is_same =
                |other: &LayerPair| (&other.inner, &other.outer) == (&pair.inner, &pair.outer);
            if pair.inner == pair.outer || self.pairs[..index].iter().any(is_same) {
                let cause = "repeats a layer or an earlier pair";
                return Err(Invalid::new(index, cause).within("pairs"));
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
                let cause = format!("is `{name}`, which `automaton.layers` has not");
                return Err(Invalid::new(end, cause));
            }
            Invalid::unless_in(format!("{end}_window"), low, -1e6..=1e6)?;
            Invalid::unless_in(format!("{end}_window"), high, low..=1e6)?;
        }
        Invalid::unless_in("z0_margin", self.z0_margin, 0.0..=1e5)
    }
}

impl Automaton {
    /// Looser cuts for electrons, which kink where they radiate, and are too rare to lose at the ends of a window.
    pub(super) fn for_electrons(mut self) -> Self {
        self.max_chi2 *= 2.0;
        for [low, high] in
            self.pairs.iter_mut().flat_map(|pair| [&mut pair.inner_window, &mut pair.outer_window])
        {
            let margin = 0.1 * (*high - *low);
            (*low, *high) = (*low - margin, *high + margin);
        }
        self
    }
}
