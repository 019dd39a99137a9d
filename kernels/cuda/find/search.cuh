// N-tuplets: a depth-first search along the links, for the best n-tuplet that begins with a doublet.
// `tracking/reco/src/seeding/search.rs` explains its constants.
#pragma once

#include "filter.cuh"
#include "selection.cuh"

namespace gainsmith::find {

constexpr u32 max_path = 2 + 64 / link_bits, max_steps = 256;
constexpr float behind = 1.0f, unlikely = 8.0f, shared_gain = -1.0f;

// The layers that a track crosses without a hit, if it has so many with one and `last` is the outermost.
GAINSMITH_FN u32 holes_of(const tables& t, const point& last, float cot, u32 layers) {
  const float z0 = last.z - cot * last.r;
  u32 inside = 1;
  bool goes_on = false;
  for (u32 number = 0; number < t.layer_count; ++number) {
    const layer& l = t.layers[number];
    const float depth = 0.5f * (l.depth[0] + l.depth[1]), r = l.is_barrel ? depth : (depth - z0) / cot;
    const float along = l.is_barrel ? z0 + cot * r : r, edge = 0.02f * (l.extent[1] - l.extent[0]);
    if (number != last.layer && along > l.extent[0] + edge && along < l.extent[1] - edge) {
      inside += r < last.r, goes_on |= r > last.r;
    }
  }
  return (inside > layers ? inside - layers : 0) + goes_on;
}

// The best path from a doublet, if its score is high enough.
GAINSMITH_FN path search(const event& e, u32 root) {
  // A doublet at which the search has arrived.
  struct visit {
    filter f;
    u64 choices;
    u32 point, first_link;
    unsigned char links, tried, shared;
    bool goes_on;  // Whether a link raises the score, so that no path ends here.
  } stack[max_path - 1];
  const tables& t = e.detector;
  // Each hit is one hole less.
  const auto merit = [&](float score, u32 layers) { return score + t.cuts.hole_cost * layers; };
  const auto arrive = [&](const filter& f, u64 choices, u32 at, u32 point, u32 shared) {
    const node& n = e.nodes[at];
    return visit{f, choices, point, n.first_link, n.links, 0, static_cast<unsigned char>(shared), false};
  };
  float records[max_layers];
  for (u32 number = 0; number < t.layer_count; ++number) records[number] = -largest;

  const doublet first = e.doublets[root];
  const point& outer = e.points[e.nodes[root].outer];
  stack[0] = arrive(filter::of(t, outer, e.points[first.inner], first), 0, root, first.inner, 0);
  path best = {0, 0, 0, -largest};
  for (u32 layers = 2, steps = 0; layers >= 2;) {
    visit& here = stack[layers - 2];
    if (here.tried == here.links || layers == max_path || steps == max_steps) {
      if (!here.goes_on && layers - here.shared >= 3) {
        const float score = here.f.ending(t, e.points[here.point]);
        if (merit(score, layers) > merit(best.score, best.layers)) {
          best = {here.choices, static_cast<unsigned short>(layers), here.shared, score};
        }
      }
      --layers;
      continue;
    }
    const u64 choice = here.tried++;
    const u32 next = e.links[here.first_link + choice], index = e.doublets[next].inner;
    const u32 is_shared = e.taken[index];
    if (here.shared + is_shared > 1) continue;
    ++steps;
    const point inner = e.points[index];
    filter after = here.f.step(t, e.points[here.point], inner);
    if (is_shared) after.score = fminf(after.score, here.f.score) + shared_gain;
    here.goes_on |= after.score > here.f.score;
    const float own = merit(after.score, layers + 1);
    if (!(after.score > here.f.score - unlikely && own > records[inner.layer] - behind)) continue;
    records[inner.layer] = fmaxf(records[inner.layer], own);
    const u64 choices = here.choices | choice << link_bits * (layers - 2);
    stack[++layers - 2] = arrive(after, choices, next, index, here.shared + is_shared);
  }
  if (best.score >= t.cuts.min_score) best.score -= t.cuts.hole_cost * holes_of(t, outer, first.cot, best.layers);
  return best.score >= t.cuts.min_score ? best : path{};
}

// Calls `visit(point, doublet)` with each point of a root's path, and a doublet that it is part of.
template <class Visit>
GAINSMITH_FN void walk(const event& e, const root& r, Visit visit) {
  u32 at = r.doublet;
  u64 choices = r.best.choices;
  for (u32 layer = 0; layer < r.best.layers; ++layer) {
    if (layer > 1) at = e.links[e.nodes[at].first_link + choices % max_links], choices >>= link_bits;
    const doublet d = e.doublets[at];
    visit(layer == 0 ? e.nodes[at].outer : d.inner, d);
  }
}

}  // namespace gainsmith::find
