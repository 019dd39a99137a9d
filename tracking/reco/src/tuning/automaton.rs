//! The seeding's part of a tuning: the pairs of layers and the cuts of each pass.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use gainsmith_files::{Invalid, Validate};
use gainsmith_formulas::capacities::MAX_PIXEL_LAYERS;
use serde::Deserialize;

use super::passes::{PassKind, Recipe};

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
    #[serde(default)]
    pub strips: BTreeMap<String, f64>,
    /// The passes after the first. Without any, the first covers all of the physics.
    #[serde(default)]
    pub passes: Vec<TunedPass>,
}

/// A pass with its cuts and its pairs.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TunedPass {
    pub name: PassKind,
    pub max_chi2: f64,
    pub min_layers: u32,
    pub min_score: f64,
    pub min_track_score: f64,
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
        Invalid::unless_in("hole_rate", self.hole_rate, 1e-4..=1.0)?;
        has_entries("layers", self.layers.len(), 2..=MAX_PIXEL_LAYERS)?;
        has_entries("strips", self.strips.len(), 0..=MAX_PIXEL_LAYERS - self.layers.len())?;
        let mut all = BTreeSet::new();
        for (table, layers) in [("layers", &self.layers), ("strips", &self.strips)] {
            for (name, &tesla) in layers {
                let key = format!("{table}.\"{name}\"");
                Invalid::unless_in(&key, tesla, -200.0..=200.0)?;
                all.insert(name)
                    .then_some(())
                    .ok_or_else(|| Invalid::new(key, "is a layer of pixels"))?;
            }
        }
        let passes = self.all_passes();
        for (index, (pass, recipe)) in passes.iter().enumerate() {
            let is_known = |name: &String| {
                self.layers.contains_key(name) || (recipe.uses_strips && all.contains(name))
            };
            let checked = match index.checked_sub(1) {
                Some(before) if passes[before].0.name >= pass.name => {
                    Err(Invalid::new("name", "repeats a pass, or belongs before the last one"))
                }
                _ => pass.validate(is_known),
            };
            checked.map_err(|invalid| {
                if index > 0 { invalid.within(index - 1).within("passes") } else { invalid }
            })?;
        }
        Ok(())
    }
}

fn has_entries(key: &str, count: usize, range: RangeInclusive<usize>) -> Result<(), Invalid> {
    let cause =
        || format!("must have from {} to {} entries, but has {count}", range.start(), range.end());
    if range.contains(&count) { Ok(()) } else { Err(Invalid::new(key, cause())) }
}

impl TunedPass {
    fn validate(&self, is_known: impl Fn(&String) -> bool) -> Result<(), Invalid> {
        Invalid::unless_in("max_chi2", self.max_chi2, 1.0..=1000.0)?;
        Invalid::unless_in("min_layers", self.min_layers, 3..=4)?;
        Invalid::unless_in("min_score", self.min_score, -20.0..=100.0)?;
        Invalid::unless_in("min_track_score", self.min_track_score, 0.0..=100.0)?;
        has_entries("pairs", self.pairs.len(), 2..=MAX_PAIRS)?;
        self.pairs.iter().enumerate().try_for_each(|(index, pair)| {
            if pair.inner == pair.outer
                || self.pairs[..index].iter().any(|other| other.joins_as(pair))
            {
                let cause = "repeats a layer or an earlier pair";
                return Err(Invalid::new(index, cause).within("pairs"));
            }
            pair.validate(&is_known).map_err(|invalid| invalid.within(index).within("pairs"))
        })
    }
}

impl LayerPair {
    fn joins_as(&self, other: &Self) -> bool {
        (&self.inner, &self.outer) == (&other.inner, &other.outer)
    }

    fn validate(&self, is_known: impl Fn(&String) -> bool) -> Result<(), Invalid> {
        for (end, name, [low, high]) in
            [("inner", &self.inner, self.inner_window), ("outer", &self.outer, self.outer_window)]
        {
            if !is_known(name) {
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
    /// Every pass with its recipe, the first too.
    pub fn all_passes(&self) -> Vec<(TunedPass, Recipe)> {
        let recipe = if self.passes.is_empty() { Recipe::LONE } else { PassKind::Prompt.recipe() };
        let Recipe { min_layers, min_track_score, .. } = recipe;
        let (max_chi2, min_score, pairs) = (self.max_chi2, self.min_score, self.pairs.clone());
        let first = TunedPass {
            name: PassKind::Prompt,
            max_chi2,
            min_layers,
            min_score,
            min_track_score,
            pairs,
        };
        let later = self.passes.iter().map(|pass| (pass.clone(), pass.name.recipe()));
        [(first, recipe)].into_iter().chain(later).collect()
    }

    /// Makes one pass of all those in the pixels. Its windows hold all of theirs.
    pub(super) fn merge_passes(&mut self) {
        let in_pixels = self.passes.drain(..).filter(|pass| !pass.name.recipe().uses_strips);
        for pair in in_pixels.flat_map(|pass| pass.pairs) {
            let Some(known) = self.pairs.iter_mut().find(|known| known.joins_as(&pair)) else {
                self.pairs.push(pair);
                continue;
            };
            let joined = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [a.min(c), b.max(d)];
            known.inner_window = joined(known.inner_window, pair.inner_window);
            known.outer_window = joined(known.outer_window, pair.outer_window);
            known.z0_margin = known.z0_margin.max(pair.z0_margin);
        }
        self.strips.clear();
    }

    /// The pairs of every pass.
    pub(super) fn all_pairs(&mut self) -> impl Iterator<Item = &mut LayerPair> {
        self.pairs.iter_mut().chain(self.passes.iter_mut().flat_map(|pass| &mut pass.pairs))
    }

    /// Looser cuts for electrons, which kink where they radiate, and are too rare to lose at the ends of a window.
    pub(super) fn for_electrons(mut self) -> Self {
        self.max_chi2 *= 2.0;
        self.passes.iter_mut().for_each(|pass| pass.max_chi2 *= 2.0);
        for [low, high] in
            self.all_pairs().flat_map(|pair| [&mut pair.inner_window, &mut pair.outer_window])
        {
            let margin = 0.1 * (*high - *low);
            (*low, *high) = (*low - margin, *high + margin);
        }
        self
    }
}
