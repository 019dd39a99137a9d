// The tables that steer the CKF and the fit, and what the CKF counts.
//
// Translated from tracking/formulas/src/ckf/tables.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../field.cuh"
#include "../math.cuh"
#include "../surface.cuh"
#include "../track.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

struct Footprint;
struct Condition;
struct PassCuts;
struct Settings;
struct Tables;
struct Counts;

// Modules around a cylinder or on a disc. Each is listed in the cell of its centre: the cells stand in rows of φ, and
// each row in columns along the layer.
struct alignas(16) Layer {
  // The middle of a barrel's range in r, or of a disc's in z.
  float depth;
  // Half of that range.
  float half_depth;
  // Its ends along it, in the other of the two.
  Array<float, 2> extent;
  // How far its modules reach from their centres, in φ and along it.
  Array<float, 2> reach;
  // The numbers of its rows and of its columns.
  Array<float, 2> cells;
  // Where its cells begin among the starts.
  u32 first_cell;
  // 1 for a barrel, and 0 for a disc.
  u32 is_barrel;
  // The equal parts of its extent for which a tuning states its material. With none, it has its modules' mean.
  float parts;
  // Where the radiation lengths of its parts begin.
  u32 first_part;

  GAINSMITH_INLINE float along(Vec3 point) const;
  GAINSMITH_INLINE u32 row(float phi) const;
  GAINSMITH_INLINE u32 column(float along) const;
};

// Where a module lies on its layer, in φ and along it.
struct alignas(16) Footprint {
  // Its middle in both.
  Array<float, 2> centre;
  // How far it reaches from there.
  Array<float, 2> reach;
};

// The state that a module is in.
struct Condition {
  // The variance of its misalignment in each local coordinate.
  Array<float, 2> misalignment;
  // 1 for a sound module, and next to 0 for one that is dead or noisy.
  float efficiency;

  GAINSMITH_INLINE Hit widen(Hit hit) const;
};

// What one pass assumes of its tracks.
struct PassCuts {
  // The kind of pass, which its tracks get.
  u32 kind;
  // The variance of d0 for a track that comes from the beam.
  float prompt_variance;
  // The variance of d0 for one that does not.
  float d0_variance;
  // The share of the latter.
  float displaced;
  // What a track's score loses if it begins inside the detector.
  float late_start;
  // What it loses if it ends there.
  float early_end;
  // A branch ends when its score is this far below that of the best end so far.
  float max_fall;
  // The least score of a candidate.
  float min_score;
};

// What holds on every layer.
struct Settings {
  // The number of the detector's modules.
  u32 modules;
  // The number of barrels. They come first among the layers, in the order of r. The discs follow in that of z.
  u32 barrels;
  // The number of all layers.
  u32 layers;
  // The grid of the field.
  FieldGrid grid;
  // The beam spot's x and y.
  Vec2 beam;
  // The beam spot's variance across the beam.
  float beam_variance;
  // The cuts of the present pass.
  PassCuts pass;
  // How far from the z axis the layers reach, and how far along it.
  Array<float, 2> reach;
  // The beam pipe's radius and its radiation lengths.
  Array<float, 2> beam_pipe;
  // The least radiation lengths that the CKF assumes in a layer.
  float min_x0;
  // The share of the modules that a track crosses without a hit.
  float hole_rate;
  // 1 if any module is dead or noisy.
  u32 has_dead_modules;
  // 1 if any module is misaligned.
  u32 is_misaligned;
  // The fit's energy loss in each radiation length, as a multiple of that in silicon.
  float energy_loss;
  // The particle's mass in GeV.
  float mass;
  // The variance of the scattering angle in a radiation length, times (βp)².
  float scattering;
  // The energy in GeV that the CKF takes a fast particle to lose in a radiation length.
  float mean_loss;
  // The variance of q/p's relative change on a layer, for all that the CKF's helix leaves out.
  float drift;
  // The variance of that change in a radiation length, for a particle that radiates. For any other it is 0.
  float radiation;
  // Where along z the first slab of the search for vertices begins.
  float first_slab;
  // The number of those slabs, or 0 if no vertices are sought.
  u32 slabs;
};

// A detector, its field and its tuning.
struct Tables {
  // The surfaces of the detector's modules, and after them the perigee and the beam pipe.
  const Surface* surfaces;
  // The edges of each module.
  const Edges* edges;
  // The condition of each module, or none if all are sound.
  const Condition* conditions;
  // The layers.
  const Layer* layers;
  // The radiation lengths of each layer's parts.
  const float* x0;
  // Where each cell begins among the footprints, and where the last ends.
  const u32* starts;
  // The modules of each cell in turn.
  const Footprint* footprints;
  // The module of each footprint.
  const u32* footprint_modules;
  // The field at the nodes of its grid.
  const FieldNode* field;
  // The settings.
  Settings settings;

  GAINSMITH_INLINE float x0_at(const Layer& layer, Vec3 point) const;
  GAINSMITH_INLINE Vec3 position(const Surface& surface, const Hit& hit) const;
};

// What became of an event's n-tuplets.
struct Counts {
  // The modules near a track that it was not tried on.
  u64 pruned_modules;
  // The branches that were not followed.
  u64 pruned_branches;
  // The n-tuplets that were followed to a high enough score.
  u64 candidates;
  // Those of them that kept most of their hits.
  u64 tracks;
  // The hits that these kept.
  u64 track_hits;
  // The hits that they lost to better tracks.
  u64 lost_hits;
  // The tracks that have gained the hits of a looper's later turns.
  u64 loopers;
  // The tracks that the selector dropped in the end.
  u64 rejected_tracks;
};

// A hit on this module, whose errors take in the misalignment.
GAINSMITH_INLINE Hit Condition::widen(Hit hit) const {
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    hit.variance[k] += hit.variance[k] > 0.0f ? this->misalignment[k] : 0.0f;
  }
  return hit;
}

// The coordinate of a point that runs along the layer.
GAINSMITH_INLINE float Layer::along(Vec3 point) const {
  return this->is_barrel > 0 ? point.z : point.xy().norm();
}

// The row of an azimuth. Rows count from two turns below 0, so that those of a window go on across ±π.
GAINSMITH_INLINE u32 Layer::row(float phi) const {
  return interval((phi * (1.0f / kTau) + 2.0f) * this->cells[0], 4.0f * this->cells[0]);
}

// The column of a place along the layer.
GAINSMITH_INLINE u32 Layer::column(float along) const {
  return part_of(along, this->extent, this->cells[1]);
}

// A layer's radiation lengths at normal incidence, where a point lies.
GAINSMITH_INLINE float Tables::x0_at(const Layer& layer, Vec3 point) const {
  return this->x0[layer.first_part + part_of(layer.along(point), layer.extent, layer.parts)];
}

// Where a hit lies. A coordinate that it does not measure is that of its module's middle.
GAINSMITH_INLINE Vec3 Tables::position(const Surface& surface, const Hit& hit) const {
  const Edges edges = this->edges[hit.module];
  Array<float, 2> local = hit.local;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    local[k] = hit.variance[k] > 0.0f ? local[k] : edges.centre[k];
  }
  return surface.place(local).position;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
