//! What the compilers of both languages check of the chain: the structs and the numbers that they share.

use gainsmith_device::{Layout, shared};
use gainsmith_reco::tables::{Cuts, Layer, Module, Pair};
use gainsmith_reco::{Counts, MAX_CROWDED_TRIPLETS, MAX_DOUBLETS, ROUNDS, Track, ckf};

use super::event::{Capacities, Counters, FollowCounters, Hit, Pixels, RawEvent};
use super::opaque::{BINS, SECTORS, WORDS_PER_HIT};
use super::tables::{AutomatonTables, FollowTables};

/// The rounds of the ambiguity resolution.
pub(super) const AMBIGUITY_ROUNDS: u32 = 3;
pub(super) const AUTOMATON: &[Layout] = &[
    shared!(Module = "gainsmith::find::module", 48, { origin: 0, u: 12, v: 24, radius: 36, shape: 40, layer: 44 }),
    shared!(Layer = "gainsmith::find::layer", 64, { is_barrel: 0, extent: 4, depth: 12, bend: 20, scattering: 24, pairs: 56 }),
    shared!(Pair = "gainsmith::find::pair", 24, { inner: 0, inner_window: 4, outer_window: 12, max_z0: 20 }),
    shared!(Cuts = "gainsmith::find::cut_values", 32, {
        max_curvature: 0, max_d0: 4, max_z0: 8, beam_variance: 12, max_chi2: 20, hole_cost: 24, min_score: 28
    }),
    shared!(Counts = "gainsmith::find::counts", 96, {
        pixel_hits: 0, doublets: 8, triplets: 16, fishbone_early: 24, rejected_triplets: 32, ntuplets: 40, duplicates: 48,
        shared_hits: 56, undecided: 64, rejected_ntuplets: 72, tracks: 80, fishbone_late: 88
    }),
    shared!(Counters = "gainsmith::find::counters", 128, {
        made: 0, doublets_tried: 96, crowded_triplets_tried: 104, linked: 112, words: 120
    }),
    shared!(Capacities = "gainsmith::find::capacities", 12, { doublets: 0, links: 4, roots: 8 }),
    shared!(Hit = "gainsmith::find::hit", 20, { module: 0, local: 4, variance: 12 }),
    shared!(AutomatonTables = "gainsmith::find::tables", 64, { modules: 0, cuts: 24, layer_count: 56 }),
    shared!(Pixels = "gainsmith::find::event", 200, { detector: 0, hits: 64, room: 184, hit_count: 196 }),
];
pub(super) const FOLLOWING: &[Layout] = &[
    shared!(ckf::Surface = "gainsmith::fit::surface", 48, { origin: 0, u: 12, v: 24, kind: 36, radius: 40 }),
    shared!(ckf::Module = "gainsmith::follow::module", 48, {
        centre: 0, half: 8, slope: 16, shear: 24, span: 32, x0: 40, layer: 44
    }),
    shared!(ckf::Layer = "gainsmith::follow::layer", 76, {
        is_barrel: 0, depth: 4, half_depth: 8, extent: 12, reach: 20, cells: 28, first_cell: 36, parts: 40, x0: 44
    }),
    shared!(ckf::Member = "gainsmith::follow::member", 20, { module: 0, centre: 4, reach: 12 }),
    shared!(ckf::FieldGrid = "gainsmith::follow::field_grid", 24, { nodes: 0, density: 12 }),
    shared!(ckf::Settings = "gainsmith::follow::settings", 72, {
        modules: 0, barrels: 4, layers: 8, grid: 12, beam: 36, beam_variance: 44, d0_variance: 48, beam_pipe: 52,
        min_x0: 60, hole_rate: 64, energy_loss: 68
    }),
    shared!(ckf::Counts = "gainsmith::follow::counts", 32, { candidates: 0, tracks: 8, track_hits: 16, lost_hits: 24 }),
    shared!(FollowCounters = "gainsmith::follow::counters", 40, { made: 0, entries: 32, crossings: 36 }),
    shared!(Track = "gainsmith::follow::track", 100, {
        first: 0, hits: 4, score: 8, chi2: 12, ndf: 16, perigee: 20, covariance: 40
    }),
    shared!(FollowTables = "gainsmith::follow::tables", 120, { surfaces: 0, common: 48 }),
    shared!(RawEvent = "gainsmith::follow::event", 416, { pixels: 0, detector: 200, count: 320, track_room: 408 }),
];

/// Has the C++ compiler check the numbers that both sides use.
pub(super) fn constants() -> String {
    format!(
        "namespace gainsmith::find {{ static_assert(rows * (columns + 1) == {BINS} && rows / sector_rows * columns == {SECTORS} \
         && words_per_hit == {WORDS_PER_HIT} && rounds == {ROUNDS} && max_doublets == {MAX_DOUBLETS} \
         && max_crowded_triplets == {MAX_CROWDED_TRIPLETS} && follow::rounds == {AMBIGUITY_ROUNDS} \
         && follow::max_hits == {}, \"Rust has other constants\"); }}",
        ckf::MAX_HITS
    )
}
