//! The cuts of each pass, from its recipe and the tuning.

use gainsmith_formulas::ckf::tables::PassCuts;
use gainsmith_formulas::math::LARGE;
use gainsmith_formulas::seeding::tables::Cuts;
use gainsmith_physics::units::TESLA;

use crate::rounding::singles;
use crate::tuning::{Automaton, Particle, Physics, Recipe, TunedPass};

/// A track at the least pT has lost some of it, and its doublets measure the rest poorly.
const CURVATURE_MARGIN: f64 = 1.1;
/// Half of a displaced pass's tracks come from no collision.
const DISPLACED_SHARE: f64 = 0.5;
/// The other half have these spreads in d0 and z0, as multiples of the pass's largest d0.
const DISPLACED_SPREADS: [f64; 2] = [0.05, 1.5];

/// How wary a chain is of tracks that lack hits.
#[derive(Clone, Copy)]
pub(crate) struct Caution {
    /// The standard deviations of the beam spot's length that a doublet may point to.
    pub beam_sigmas: f64,
    /// The share of the tuning's `min_x0` that is assumed.
    pub min_x0: f64,
    /// The least share of holes that the CKF assumes, since tracks are lost between modules and to hard scatters too.
    pub min_hole_rate: f64,
    /// The most that a hole takes from an n-tuplet's score.
    max_hole_cost: f64,
    early_end: f32,
    max_fall: f32,
}

impl Caution {
    /// A lone pass has one try at each track, among all the hits.
    const LONE: Self = Self {
        beam_sigmas: 4.0,
        min_x0: 1.0,
        min_hole_rate: 0.01,
        max_hole_cost: f64::MAX,
        early_end: 4.0,
        max_fall: LARGE,
    };
    /// One of several can be narrow, since the next tries again, and lenient, since fewer hits are left to make fakes.
    const SEVERAL: Self = Self {
        beam_sigmas: 3.3,
        min_x0: 0.5,
        min_hole_rate: 0.02,
        max_hole_cost: 3.0,
        early_end: 3.0,
        max_fall: 6.5,
    };

    pub fn of(automaton: &Automaton) -> Self {
        if automaton.passes.is_empty() { Self::LONE } else { Self::SEVERAL }
    }
}

/// The cuts of a pass that bins so many layers, and whose doublets point up to `max_z0` along the beam.
pub(super) fn cuts(
    (whole, particle): (&Physics, &Particle),
    automaton: &Automaton,
    (pass, recipe): (&TunedPass, &Recipe),
    (layers, max_z0): (usize, f32),
) -> (Cuts, PassCuts) {
    let (Physics { min_pt, max_d0, beam_spot: beam }, caution) =
        (recipe.within(whole), Caution::of(automaton));
    let (mut spreads, mut displaced) = ([beam.width, beam.length], particle.displaced as f32);
    if recipe.is_displaced(whole) {
        spreads = [0, 1].map(|k| spreads[k].hypot(DISPLACED_SPREADS[k] * max_d0));
        displaced = DISPLACED_SHARE as f32;
    }
    let beam_variance = singles(spreads.map(|sigma| sigma * sigma));
    let seeding = Cuts {
        layers: layers as u32,
        max_curvature: (CURVATURE_MARGIN * automaton.field.abs() * TESLA / min_pt) as f32,
        max_d0: max_d0.max(3.0 * beam.width) as f32,
        max_z0,
        beam_variance,
        max_chi2: pass.max_chi2 as f32,
        hole_cost: caution.max_hole_cost.min(-automaton.hole_rate.ln()) as f32,
        min_score: pass.min_score as f32,
        min_layers: pass.min_layers,
        // The seeding does not follow the loss of energy, which makes its curvature less certain than the CKF's.
        drift: 2.0 * particle.drift as f32,
        displaced,
        is_displaced: recipe.is_displaced(whole).into(),
        has_strips: recipe.uses_strips.into(),
    };
    let ckf = PassCuts {
        kind: pass.name as u32,
        prompt_variance: beam_variance[0],
        d0_variance: (max_d0 / 3.0).max(beam.width).powi(2) as f32,
        displaced,
        late_start: if recipe.is_displaced(whole) { recipe } else { &Recipe::LONE }.late_start
            as f32,
        early_end: caution.early_end,
        max_fall: caution.max_fall,
        min_score: pass.min_track_score as f32,
    };
    (seeding, ckf)
}
