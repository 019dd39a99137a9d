// The vertices in one slab of the beam, and the vertex of a track.
//
// Translated from tracking/formulas/src/vertices/slab.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../ckf/tables.cuh"
#include "../math.cuh"
#include "approach.cuh"
#include "mixture.cuh"

namespace gainsmith::formulas::vertices {
GAINSMITH_FORMULAS_BEGIN

using ckf::Settings;

// The length of a slab in mm.
constexpr float kSlabLength = 3.0f;
// A slab also takes the tracks within this many mm of its ends. A track with a larger error in z finds no vertex.
constexpr float kMargin = 0.8f;
// The tracks that a member sieves at once, with a bit for each.
constexpr u32 kSieved = 16;
// A vertex must explain more tracks than this.
constexpr float kMinWeight = 1.5f;
// A track may take a vertex within so many of its errors.
constexpr float kReach = 4.0f;
// The least variance in mm² that the beam is taken to have.
constexpr float kMinBeamVariance = 1e-8f;

struct Slab;

// A primary vertex.
struct Vertex {
  // Its x, y and z in mm.
  Array<float, 3> position;
  // Their standard deviations.
  Array<float, 3> sigmas;
  // The number of precise tracks that it explains.
  float weight;
};

// What a slab has found.
struct Slab {
  // The number of its vertices.
  u32 count;
  // The tracks that it had no room for.
  u32 pruned_tracks;
  // The vertices that it had no room for.
  u32 pruned_vertices;
  // Its vertices, of which only the first `count` mean anything.
  Array<Vertex, kMaxSlabVertices> vertices;

  template <class Team> GAINSMITH_INLINE void find(const Team& team, const Settings& settings, const Approach* all,
      u32 count, u32 event, u32 number);
};

GAINSMITH_INLINE u32 vertex_of(const Settings& settings, const Slab* slabs, const Approach& track);
template <class Team> GAINSMITH_INLINE u32 collect(const Team& team, Mixture& mixture, u32 count, u32 event,
    float middle);
GAINSMITH_INLINE void insert(Mixture& mixture, u32 index);
template <class Team> GAINSMITH_INLINE Vertex in_space(const Team& team, const Settings& settings, const Mixture&
    mixture, u32 k);

// Finds the vertices in the slab of this number, from an event's tracks among `count` of a batch.
template <class Team> GAINSMITH_INLINE void Slab::find(const Team& team, const Settings& settings, const Approach* all,
    u32 count, u32 event, u32 number) {
  const auto start = settings.first_slab + kSlabLength * float(number);
  auto mixture = Mixture{all, {}, {}};
  this->pruned_tracks = collect(team, mixture, count, event, start + 0.5f * kSlabLength);
  this->pruned_vertices = mixture.fit(team);
  this->count = 0;
  for (u32 k = 0; k < mixture.peaks.len(); ++k) {
    const auto peak = mixture.peaks[k];
    if ((peak.z >= start) & (peak.z < start + kSlabLength) & (peak.weight > kMinWeight)) {
      if (this->count < kMaxSlabVertices) {
        this->vertices[this->count] = in_space(team, settings, mixture, k);
        this->count += 1;
      } else {
        this->pruned_vertices += 1;
      }
    }
  }
}

// The likeliest vertex of a track among its event's slabs, or `NONE`. It is the slab's number times the room of a slab,
// and the vertex's position in that.
GAINSMITH_INLINE u32 vertex_of(const Settings& settings, const Slab* slabs, const Approach& track) {
  auto best = kNone;
  auto most = 0.0f;
  if (track.precision > 0.0f) {
    const auto place = track.z - settings.first_slab;
    const auto reach = kReach * recip(track.precision);
    const auto first = interval((place - reach) * (1.0f / kSlabLength), float(settings.slabs));
    const auto last = interval((place + reach) * (1.0f / kSlabLength), float(settings.slabs));
    for (u32 number = first; number < last + 1; ++number) {
      for (u32 k = 0; k < slabs[number].count; ++k) {
        const auto& vertex = slabs[number].vertices[k];
        const auto likelihood = track.likelihood(vertex.position[2]) * vertex.weight;
        if ((abs(track.z - vertex.position[2]) < reach) & (likelihood > most)) {
          best = number * u32(kMaxSlabVertices) + k;
          most = likelihood;
        }
      }
    }
  }
  return best;
}

// Shares out the precise tracks of an event that belong to the slab with this middle. Returns the number that had no room.
template <class Team> GAINSMITH_INLINE u32 collect(const Team& team, Mixture& mixture, u32 count, u32 event,
    float middle) {
  const auto all = mixture.all;
  auto first = 0u;
  auto pruned = 0.0f;
  GAINSMITH_ROLLED
  while (first < count) {
    // Each member sieves some of the batch, and then all hear of what it has found.
    u32 near = 0u;
    for (u32 k = 0; k < kSieved; ++k) {
      const auto index = first + k * team.size() + team.rank();
      const auto& track = all[min(index, count - 1)];
      const auto is_near = abs(track.z - middle) < 0.5f * kSlabLength + kMargin;
      const auto is_usable = (index < count) & (track.event == event) & (track.precision * kMargin > 1.0f);
      near |= u32(is_near & is_usable) << k;
    }
    for (u32 member = 0; member < team.size(); ++member) {
      auto found = team.share(near, member);
      GAINSMITH_ROLLED
      while (found > 0) {
        const auto index = first + lowest_bit(found) * team.size() + member;
        // The last bits of z share the tracks out evenly, and alike for any order of the batch.
        if (to_bits(all[index].z) % team.size() == team.rank()) {
          pruned += mixture.tracks.is_full() ? 1.0f : 0.0f;
          insert(mixture, index);
        }
        found &= found - 1;
      }
    }
    first += kSieved * team.size();
  }
  return u32(total(team, pruned));
}

// Lists a track in the order of precision. A full list loses its last.
GAINSMITH_INLINE void insert(Mixture& mixture, u32 index) {
  const auto& track = mixture.all[index];
  auto at = mixture.tracks.len();
  GAINSMITH_ROLLED
  while (at > 0) {
    const auto& other = mixture.all[mixture.tracks[at - 1]];
    if (!precedes(array_of(track.precision, track.z), array_of(other.precision, other.z))) {
      break;
    }
    at -= 1;
  }
  if (mixture.tracks.is_full() & (at < mixture.tracks.len())) {
    mixture.tracks.pop();
  }
  if (!mixture.tracks.is_full()) {
    mixture.tracks.insert(at, index);
  }
}

// One of a mixture's vertices with its errors. Its x and y are fitted to the beam spot and to its tracks' d0.
template <class Team> GAINSMITH_INLINE Vertex in_space(const Team& team, const Settings& settings, const Mixture&
    mixture, u32 k) {
  const auto peak = mixture.peaks[k];
  const auto of_beam = recip(max(settings.beam_variance, kMinBeamVariance));
  auto xx = 0.0f;
  auto xy = 0.0f;
  auto yy = 0.0f;
  auto zz = 0.0f;
  auto x = 0.0f;
  auto y = 0.0f;
  auto parts = filled<kMaxVertexSeeds>(0.0f);
  for (u32 at = 0; at < mixture.tracks.len(); ++at) {
    const auto track = mixture.all[mixture.tracks[at]];
    const auto scale = recip(mixture.density(track, parts));
    const auto share = parts[k] * scale;
    const auto weight = share * track.d0_weight;
    xx += weight * square(track.left.x);
    xy += weight * track.left.x * track.left.y;
    yy += weight * square(track.left.y);
    x += weight * track.left.x * track.d0;
    y += weight * track.left.y * track.d0;
    // A track that may be another vertex's tells less than its share.
    zz += square(share * track.precision) * track.nearness(peak.z);
  }
  const auto xx2 = total(team, xx) + of_beam;
  const auto xy2 = total(team, xy);
  const auto yy2 = total(team, yy) + of_beam;
  const auto x2 = total(team, x);
  const auto y2 = total(team, y);
  const auto zz2 = total(team, zz);
  const auto inverse = recip(xx2 * yy2 - xy2 * xy2);
  return Vertex{array_of(settings.beam.x + (yy2 * x2 - xy2 * y2) * inverse, settings.beam.y +
      (xx2 * y2 - xy2 * x2) * inverse, peak.z), array_of(sqrt(yy2 * inverse), sqrt(xx2 * inverse), recip(sqrt(zz2))),
      peak.weight};
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::vertices
