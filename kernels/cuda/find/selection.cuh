// Selection: classifiers that drop what is unlikely to be a track's. `tracking/reco/src/seeding/selection.rs` names their features.
#pragma once

#include "connection.cuh"

namespace gainsmith::find {

// Base 2, and linear between the powers of two: the bits of a float, read as a number.
GAINSMITH_FN float rough_log(float x) {
  return static_cast<float>(static_cast<int>(bits_of(fabsf(x))) - (127 << 23)) / (1 << 23);
}

// The two outermost points of a triplet or an n-tuplet and its two innermost, with their doublets.
struct ends {
  const point &a, &b, &c, &inner;
  const doublet &first, &last;
};

// Asks a classifier about the features that both sites have, and then these of its own.
template <class Model, class... Own>
GAINSMITH_FN bool passes(const tables& t, const ends& both, Own... own) {
  const auto& [a, b, c, inner, first, last] = both;
  const float d0 = 0.5f * (last.curvature - first.curvature) / (1.0f / (c.r * inner.r) - 1.0f / (a.r * b.r));
  return Model::of({rough_log(fabsf(first.curvature) / t.cuts.max_curvature + 0.02f), rough_log(1.0f + fabsf(first.cot)),
                    fabsf(inner.z - last.cot * inner.r), rough_log(fabsf(d0) + 0.01f), rough_log(inner.r),
                    rough_log(inner.density), static_cast<float>(own)...})
      .pass;
}

// Keeps the links of a root that the classifier passes, in their order. It is a stage of its own, so that every
// thread of a warp has work for the network.
template <class Model>
struct choose {
  GAINSMITH_FN static u32 size(const event& e) { return e.root_count(); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    const tables& t = e.detector;
    root& r = e.roots[index];
    node& own = e.nodes[r.doublet];
    const doublet first = e.doublets[r.doublet];
    const point outer = e.points[own.outer], middle = e.points[first.inner];
    const kinks k(t, outer, middle, first);
    const u32 first_link = own.first_link, links = own.had_links, was_continued = own.was_continued;
    u32 kept = 0;
    for (u32 link = 0; link < links; ++link) {
      const u32 next = e.links[first_link + link], goes_inward = e.nodes[next].had_links > 0;
      const doublet second = e.doublets[next];
      const point inner = e.points[second.inner];
      const bending b = k.bend(t, {outer, middle, inner, first, second});
      const float cot_variance = k.cot_variance(second.inverse_length);
      const float window = sqrtf(cot_variance * b.variance) / square(second.inverse_length);
      const float chance = window * inner.density / t.layers[inner.layer].incidence(second.cot);
      if (passes<Model>(t, {outer, middle, middle, inner, first, second},
                        rough_log(square(second.cot - first.cot) / cot_variance + 0.25f),
                        rough_log(b.kink * b.kink / b.variance + 0.25f), rough_log(chance),
                        -rough_log(first.inverse_length), -rough_log(second.inverse_length),
                        2 * goes_inward + was_continued)) {
        e.links[first_link + kept++] = next;
        e.nodes[next].is_continued = 1;
      }
    }
    if (kept < links) atomic_add<u64>(e.count->made.rejected_triplets, links - kept);
    own.links = static_cast<unsigned char>(kept);
    r.is_out = kept == 0;
  }
};

}  // namespace gainsmith::find
