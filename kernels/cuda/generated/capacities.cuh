// Every fixed capacity of the tracker, and what happens when it is reached.
//
// None loses a hit or a track in silence. An event past a limit is refused. A capacity that prunes a search adds to a
// count in the metrics. All other buffers grow, those of a track's hits among them.
//
// Translated from tracking/formulas/src/capacities.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

// An event with more hits is refused.
constexpr u32 kMaxEventHits = 2'000'000;
// An event is refused if its windows hold more pairs of hits.
constexpr u64 kMaxDoublets = 500'000'000;
// An event is refused if more pairs of its doublets share a hit.
constexpr u64 kMaxTriplets = 50'000'000'000;
// An event is refused on the CPU if more pairs of its doublets share one and the same hit.
constexpr u64 kMaxTripletsOfHit = 100'000'000;
// A device sorts a module's cells by comparing each with each, so an event with more on one is clustered on the CPU.
constexpr u32 kMaxModuleCells = 65'536;
// A tuning with more layers of pixels is refused.
constexpr u32 kMaxPixelLayers = 256;
// A spectrometer with more planes of straws is refused.
constexpr u32 kMaxPlanes = 64;
// A spectrometer's event with more hits is refused, since a hit's index has 15 bits.
constexpr u32 kMaxStrawHits = 30'000;
// An event with more hits in one straw is refused.
constexpr u32 kMaxRepeats = 8;
// The planes of one view of a spectrometer through which lines are drawn. A track takes its hits on the others later.
constexpr u32 kMaxView = 16;
// The links of one doublet. Those of the least χ² stay, and `pruned_links` counts the others.
constexpr u32 kMaxLinks = 8;
// The layers of an n-tuplet: two, and three bits of a `u64` for each further one. The CKF finds the rest of a longer
// track. `pruned_searches` counts it.
constexpr u32 kMaxNtupletLayers = 23;
// The hits that the search for one n-tuplet tries, the best links first. `pruned_searches` counts it.
constexpr u32 kMaxSearchSteps = 256;
// The hits of an n-tuplet on one layer: four modules can overlap at their corners. The CKF takes any more.
constexpr u32 kMaxOverlap = 4;
// The rounds in which n-tuplets bid for hits. `undecided` counts those that are left.
constexpr u32 kSeedingRounds = 8;
// The modules of one layer on which a track is tried. `pruned_modules` counts the others.
constexpr u32 kMaxModules = 32;
// The branches of a track that wait their turn. `pruned_branches` counts the others.
constexpr u32 kMaxBranches = 4;
// After crossing so many layers, the CKF begins no further branch. `pruned_branches` counts those that wait.
constexpr u32 kMaxCrossings = 64;
// The layers that a looper crosses after its way out, on all its branches. It ends there.
constexpr u32 kMaxLooperCrossings = 96;
// The layers on which a branch is compared with the others. Beyond them every branch goes on.
constexpr u32 kComparedLayers = 32;
// The tracks of a slab that one thread finds vertices from. The most precise stay, and `pruned_vertex_tracks` counts
// the others, which still get a vertex afterwards.
constexpr u32 kMaxSlabTracks = 1024;
// The vertices with which the search in a slab begins. `pruned_vertices` counts the others.
constexpr u32 kMaxVertexSeeds = 32;
// The vertices that a slab keeps. `pruned_vertices` counts the others.
constexpr u32 kMaxSlabVertices = 12;

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
