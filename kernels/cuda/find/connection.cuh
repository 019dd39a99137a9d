// Connection: links each doublet to the doublets that may continue it inward.
#pragma once

#include "doublets.cuh"
#include "fishbone.cuh"
#include "kinks.cuh"

namespace gainsmith::find {

// A doublet keeps so many links: those of the least χ².
constexpr u32 link_bits = 3, max_links = 1 << link_bits;
// A doublet with more candidates than this counts toward `max_crowded_triplets`.
constexpr u32 crowded = 256;

// It stands in the place of a classifier, which is otherwise the `model` of its header.
struct cuts_alone {};

template <class Model>
constexpr bool selects = true;
template <>
inline constexpr bool selects<cuts_alone> = false;

// The best links so far, in order.
struct ranking {
  struct link {
    float chi2;
    u32 hit, doublet;
  } links[max_links + 1];
  u32 size = 0;

  GAINSMITH_FN void insert(const link& next) {
    u32 at = size;
    for (; at > 0; --at) {
      const link& known = links[at - 1];
      if (known.chi2 < next.chi2 || (known.chi2 == next.chi2 && known.hit < next.hit)) break;
      links[at] = known;
    }
    links[at] = next;
    size += size < max_links;
  }
};

// The early fishbone: of links that lead to twins, only that to the outermost stays.
GAINSMITH_FN bool is_hidden(const event& e, const ranking& best, u32 link) {
  const doublet d = e.doublets[best.links[link].doublet];
  const point& p = e.points[d.inner];
  for (u32 k = 0; k < best.size; ++k) {
    const point& other = e.points[e.doublets[best.links[k].doublet].inner];
    const bool is_outside = other.r > p.r || (other.r == p.r && other.hit > p.hit);
    if (is_outside && twin_chi2(e.detector, d, p, other) < max_twin_chi2) return true;
  }
  return false;
}

// `Model` is the classifier of triplets that comes next.
template <class Model>
struct connect {
  GAINSMITH_FN static u32 size(const event& e) { return e.doublet_count(); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    const tables& t = e.detector;
    const doublet first = e.doublets[index];
    const fan& inward = e.fans[first.inner];
    if (inward.starts[0] == inward.starts[buckets]) return;
    const point outer = e.points[e.nodes[index].outer], middle = e.points[first.inner];
    const kinks k(t, outer, middle, first);
    const float reach = sqrtf(t.cuts.max_chi2 * k.cot_variance(inward.inverse_length));
    const u32 begin = inward.starts[bucket_of(t.cuts, middle, first.cot - reach)];
    const u32 end = inward.starts[bucket_of(t.cuts, middle, first.cot + reach) + 1];
    if (const u64 tries = end - begin; end > begin + crowded) {
      if (atomic_add(e.count->crowded_triplets_tried, tries) + tries > max_crowded_triplets) return;
    }

    ranking best;
    for (u32 at = begin; at < end; ++at) {
      const doublet second = e.doublets[at];
      if (fabsf(second.cot - first.cot) > reach) continue;
      const point& inner = e.points[second.inner];
      const float chi2 = k.chi2(t, {outer, middle, inner, first, second});
      if (chi2 < t.cuts.max_chi2) best.insert({chi2, inner.hit, at});
    }
    if (best.size == 0) return;

    u32 kept[max_links], count = 0;
    for (u32 link = 0; link < best.size; ++link) {
      if (best.size == 1 || !is_hidden(e, best, link)) kept[count++] = best.links[link].doublet;
    }
    if (count < best.size) atomic_add<u64>(e.count->made.fishbone_early, best.size - count);
    // The time of this stage is that of its atomic operations, so one counts both.
    const u64 before = atomic_add(e.count->linked, u64{1} << 32 | count), start = before & ~0u, own = before >> 32;
    if (start + count > e.room.links || own >= e.room.roots) return;
    for (u32 link = 0; link < count; ++link) {
      e.links[start + link] = kept[link];
      (selects<Model> ? e.nodes[kept[link]].was_continued : e.nodes[kept[link]].is_continued) = 1;
    }
    e.nodes[index].first_link = static_cast<u32>(start);
    e.nodes[index].links = e.nodes[index].had_links = static_cast<unsigned char>(count);
    e.roots[own] = {{}, index, 0};
  }
};

}  // namespace gainsmith::find
