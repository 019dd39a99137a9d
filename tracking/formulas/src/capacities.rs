//! Every fixed capacity of the tracker, and what happens when it is reached.
//!
//! None loses a hit or a track in silence. An event past a limit is refused. A capacity that prunes a search adds to a
//! count in the metrics. All other buffers grow, those of a track's hits among them.

/// An event with more hits is refused.
pub const MAX_EVENT_HITS: u32 = 2_000_000;
/// An event is refused if its windows hold more pairs of hits.
pub const MAX_DOUBLETS: u64 = 500_000_000;
/// An event is refused if more pairs of its doublets share a hit.
pub const MAX_TRIPLETS: u64 = 50_000_000_000;
/// An event is refused on the CPU if more pairs of its doublets share one and the same hit.
pub const MAX_TRIPLETS_OF_HIT: u64 = 100_000_000;
/// A device sorts a module's cells by comparing each with each, so an event with more on one is clustered on the CPU.
pub const MAX_MODULE_CELLS: u32 = 65_536;
/// A tuning with more layers of pixels is refused.
pub const MAX_PIXEL_LAYERS: usize = 256;
/// A spectrometer with more planes of straws is refused.
pub const MAX_PLANES: usize = 64;
/// A spectrometer's event with more hits is refused, since a hit's index has 15 bits.
pub const MAX_STRAW_HITS: usize = 30_000;
/// An event with more hits in one straw is refused.
pub const MAX_REPEATS: usize = 8;

/// The planes of one view of a spectrometer through which lines are drawn. A track takes its hits on the others later.
pub const MAX_VIEW: usize = 16;

/// The links of one doublet. Those of the least χ² stay, and `pruned_links` counts the others.
pub const MAX_LINKS: usize = 8;
/// The layers of an n-tuplet: two, and three bits of a `u64` for each further one. The CKF finds the rest of a longer
/// track. `pruned_searches` counts it.
pub const MAX_NTUPLET_LAYERS: usize = 23;
/// The hits that the search for one n-tuplet tries, the best links first. `pruned_searches` counts it.
pub const MAX_SEARCH_STEPS: u32 = 256;
/// The hits of an n-tuplet on one layer: four modules can overlap at their corners. The CKF takes any more.
pub const MAX_OVERLAP: usize = 4;
/// The rounds in which n-tuplets bid for hits. `undecided` counts those that are left.
pub const SEEDING_ROUNDS: u32 = 8;

/// The modules of one layer on which a track is tried. `pruned_modules` counts the others.
pub const MAX_MODULES: usize = 32;
/// The branches of a track that wait their turn. `pruned_branches` counts the others.
pub const MAX_BRANCHES: usize = 4;
/// After crossing so many layers, the CKF begins no further branch. `pruned_branches` counts those that wait.
pub const MAX_CROSSINGS: u32 = 64;
/// The layers that a looper crosses after its way out, on all its branches. It ends there.
pub const MAX_LOOPER_CROSSINGS: u32 = 96;
/// The layers on which a branch is compared with the others. Beyond them every branch goes on.
pub const COMPARED_LAYERS: usize = 32;

/// The tracks of a slab that one thread finds vertices from. The most precise stay, and `pruned_vertex_tracks` counts
/// the others, which still get a vertex afterwards.
pub const MAX_SLAB_TRACKS: usize = 1024;
/// The vertices with which the search in a slab begins. `pruned_vertices` counts the others.
pub const MAX_VERTEX_SEEDS: usize = 32;
/// The vertices that a slab keeps. `pruned_vertices` counts the others.
pub const MAX_SLAB_VERTICES: usize = 12;
