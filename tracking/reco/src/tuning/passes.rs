//! The passes that the stated physics needs, from the easy tracks to the hard.

use serde::Deserialize;

use super::physics::Physics;
use crate::Track;

/// The pT in GeV down to which the first pass looks, and the d0 in mm out to which it does.
const PROMPT: (f64, f64) = (0.5, 1.5);
/// The least pT of every pass between the first and the last.
const SOFT_PT: f64 = 0.2;
/// Tracks are seeded in the pixels alone out to this d0.
pub(crate) const MAX_PIXEL_D0: f64 = 15.0;

/// What a pass looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PassKind {
    /// Tracks from the beam, with hits on three layers of pixels.
    Prompt,
    /// The same below 0.5 GeV.
    Soft,
    /// Tracks with hits on four layers of pixels, which miss the beam by up to 15 mm.
    Detached,
    /// Tracks from near the beam that have too few pixel hits.
    Strips,
    /// Tracks that begin anywhere.
    Displaced,
    /// Tracks from the beam that are very soft, or too doubtful for an earlier pass to give them their hits.
    Leftover,
}

/// What a kind of pass assumes.
#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub name: &'static str,
    /// It reaches down to this pT, if the physics asks for as much.
    pub min_pt: f64,
    /// It reaches out to this d0, if the physics asks for as much.
    pub max_d0: f64,
    pub uses_strips: bool,
    /// The fewest layers of an n-tuplet, in a detector that has enough.
    pub min_layers: u32,
    /// The share of the simulated hits that are kept. Those that are lost make pairs that skip a layer.
    pub efficiency: f64,
    /// A pair of layers is made if this share of the tracks take it.
    pub rarest: f64,
    pub max_chi2: f64,
    /// What a track's score loses if it begins inside the detector.
    pub late_start: f64,
    /// The least score of an n-tuplet.
    pub min_score: f64,
    /// The least score of a track. It falls from pass to pass, so that a doubtful track takes no hits from a sure one.
    pub min_track_score: f64,
}

impl Recipe {
    /// That of the first pass, if it is the only one. It then has to reach every track itself.
    pub const LONE: Self = Self {
        name: "prompt",
        min_pt: 0.0,
        max_d0: f64::MAX,
        uses_strips: false,
        min_layers: 3,
        efficiency: 0.99,
        rarest: 3e-4,
        max_chi2: 14.0,
        late_start: 4.0,
        min_score: -3.0,
        min_track_score: 5.0,
    };

    /// The part of the physics that the pass covers.
    pub fn within(&self, physics: &Physics) -> Physics {
        let (min_pt, max_d0) = (physics.min_pt.max(self.min_pt), physics.max_d0.min(self.max_d0));
        Physics { min_pt, max_d0, ..*physics }
    }

    /// Whether the pass looks for tracks of this physics that come from no collision.
    pub fn is_displaced(&self, physics: &Physics) -> bool {
        self.min_layers > 3 && self.within(physics).max_d0 > PROMPT.1
    }
}

impl PassKind {
    /// In the order in which they run.
    pub const ALL: [Self; 6] =
        [Self::Prompt, Self::Soft, Self::Detached, Self::Strips, Self::Displaced, Self::Leftover];

    /// That which found a track.
    pub fn of(track: &Track) -> Self {
        Self::ALL[track.pass as usize]
    }

    /// Its name in `tracks.csv` and in a tuning.
    pub fn name(self) -> &'static str {
        self.recipe().name
    }

    /// The recipe of a pass that is one of several.
    pub(crate) fn recipe(self) -> Recipe {
        let prompt = Recipe {
            min_pt: PROMPT.0,
            max_d0: PROMPT.1,
            efficiency: 1.0,
            rarest: 3e-3,
            min_track_score: 10.0,
            ..Recipe::LONE
        };
        let soft = Recipe {
            name: "soft",
            min_pt: SOFT_PT,
            min_score: -4.0,
            min_track_score: 8.0,
            ..prompt
        };
        let detached = Recipe {
            name: "detached",
            max_d0: MAX_PIXEL_D0,
            min_layers: 4,
            rarest: 5e-3,
            late_start: 2.0,
            min_score: -5.0,
            min_track_score: 4.0,
            ..soft
        };
        match self {
            Self::Prompt => prompt,
            Self::Soft => soft,
            Self::Detached => detached,
            Self::Strips => Recipe { name: "strips", uses_strips: true, ..detached },
            Self::Displaced => Recipe {
                name: "displaced",
                max_d0: f64::MAX,
                uses_strips: true,
                rarest: 1e-2,
                max_chi2: 11.0,
                late_start: 0.5,
                ..detached
            },
            Self::Leftover => Recipe {
                name: "leftover",
                min_pt: 0.0,
                efficiency: 0.98,
                rarest: 1e-3,
                min_score: -6.0,
                min_track_score: 0.0,
                ..prompt
            },
        }
    }

    /// The passes after the first that this physics needs. The default needs some too if the detector `loses_hits`.
    pub(crate) fn later(physics: &Physics, loses_hits: impl FnOnce() -> bool) -> Vec<Self> {
        let (is_soft, is_detached) = (physics.min_pt < PROMPT.0, physics.max_d0 > PROMPT.1);
        let (has_any, is_displaced) =
            (is_soft || is_detached || loses_hits(), physics.max_d0 > MAX_PIXEL_D0);
        let is_needed = |kind: &Self| match kind {
            Self::Prompt => false,
            Self::Soft => is_soft,
            Self::Detached => is_detached,
            Self::Strips => has_any && !is_displaced,
            Self::Displaced => is_displaced,
            Self::Leftover => has_any,
        };
        Self::ALL.into_iter().filter(is_needed).collect()
    }
}
