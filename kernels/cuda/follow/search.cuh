// The combinatorial Kalman filter. It follows an n-tuplet outward, and then comes back inward to choose the pixel
// hits again. `tracking/reco/src/ckf/search.rs` explains the search and its constants.
#pragma once

#include "crossing.cuh"
#include "occupancy.cuh"
#include "route.cuh"

namespace gainsmith::follow {

struct search {
  GAINSMITH_FN static u32 size(const event& e) { return e.candidate_count(); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    candidate& c = e.candidates[index];
    if (follow(e, e.pixels.found + e.pixels.ntuplets[index], c)) {
      atomic_add<u64>(e.count->made.candidates, 1);
    } else {
      c.count = 0;
    }
  }

 private:
  static constexpr u32 max_branches = 4, max_steps = 64, max_layers = 32;
  static constexpr float displaced = 0.03f, rival = 0.02f, behind = 1, max_gap = 2.9f, early_end = 4;
  static constexpr float forgetting = 30, min_score = 5;

  // A track on its way from the layer at which a search began.
  struct way {
    filter f;
    route ahead;
    u32 layer;
    float score, gap;
    u32 depth, layers, hits;
  };

  // `ntuplet` is laid out as in `find::event::found`. Both senses share one copy of the code.
  GAINSMITH_FN static bool follow(const event& e, const u32* ntuplet, candidate& c) {
    const u32 *seed = ntuplet + 2, size = ntuplet[0];
    c.score = find::float_of(ntuplet[1]);
    c.count = 0;
    for (u32 k = 0; k < size; ++k) {
      if (k + 1 == size || layer_of(e, seed[k + 1]) != layer_of(e, seed[k])) c.hits[c.count++] = seed[k];
    }
    filter f = start(e, seed, size);
    float outward = 0;
    u32 layers = 0;
    GAINSMITH_FIT_ROLLED
    for (float sense = 1; sense > -2; sense -= 2) {
      reverse(c);
      u32 on;
      if (!replay(e, f, c, sense, on)) return false;
      if (sense > 0) c.count = 0;
      const way best = extend(e, {f, route::from(e.detector, f, on, sense), on, 0, 0, 0, 0, 0}, sense, c);
      f = best.f, layers += best.layers;
      if (sense < 0) {
        c.score = outward + fminf(c.score, best.score);
        break;
      }
      outward = best.score, f.widen(forgetting);
      if (c.count > 0) continue;
      // The way back begins with the n-tuplet's outermost hits.
      for (; c.count < size && layer_of(e, seed[c.count]) == on; ++c.count) c.hits[c.count] = seed[c.count];
      reverse(c), ++layers;
    }
    reverse(c), c.key = seed[0];
    f.seed(e.detector, c.seed, c.variances);
    return layers >= 3 && c.score > min_score;
  }

  GAINSMITH_FN static void reverse(candidate& c) {
    for (u32 k = 0; k < c.count / 2; ++k) {
      const u32 kept = c.hits[k];
      c.hits[k] = c.hits[c.count - 1 - k], c.hits[c.count - 1 - k] = kept;
    }
  }

  GAINSMITH_FN static u32 layer_of(const event& e, u32 index) { return e.detector.modules[e.pixels.hits[index].module].layer; }

  // On the helix through an n-tuplet's innermost hit, its outermost, and the one most nearly between them.
  GAINSMITH_FN static filter start(const event& e, const u32* seed, u32 size) {
    const hit* hits = e.pixels.hits;
    const vec3 first = e.detector.place(hits[seed[size - 1]]), last = e.detector.place(hits[seed[0]]);
    vec3 middle = first;
    float room = -1;
    for (u32 k = 0; k < size; ++k) {
      const vec3 point = e.detector.place(hits[seed[k]]);
      const float own = fminf(along(point - first, point - first), along(point - last, point - last));
      if (own > room) middle = point, room = own;
    }
    return filter::through(e.detector, first, middle, last, hits[seed[size - 1]].variance[0]);
  }

  // Takes a filter through the first of a candidate's hits on each layer, and gives the layer of the last.
  GAINSMITH_FN static bool replay(const event& e, filter& f, const candidate& c, float sense, u32& on) {
    for (u32 k = 0; k < c.count;) {
      const entry own = entry_of(e, c.hits[k]);
      const layer& to = e.detector.layers[on = layer_of(e, own.hit)];
      while (++k < c.count && layer_of(e, c.hits[k]) == on) continue;
      if (!f.reach(e.detector, to, f.arc_to(to))) return false;
      const material crossed = f.material_of(e.detector, to);
      meeting m;
      if (m.find(e.detector, f, e.pixels.hits[own.hit].module, crossed.deflection) && m.chi2(own) < max_chi2) {
        m.update(f, own);
      }
      f.scatter(crossed, sense);
    }
    return c.count > 0;
  }

  // The best way on, in a sense. It adds that way's hits to the candidate.
  GAINSMITH_FN static way extend(const event& e, way w, float sense, candidate& c) {
    const u32 before = c.count, room = sense > 0 ? max_hits / 2 : max_hits - before;
    u32 hits[max_hits], branch_count = 0, saved = 0;  // So many of the hits are the candidate's already.
    float records[max_layers];
    for (float& record : records) record = -largest;
    way best = w, branches[max_branches];
    offer rivals[max_branches], taken;
    best.score = -early_end;
    const auto consider = [&](float bonus) {
      if (!(w.score + bonus > best.score)) return;
      best = w, best.score += bonus, c.count = before + w.hits;
      for (; saved < w.hits; ++saved) c.hits[before + saved] = hits[saved];
    };

    crossing through;
    bool is_branch = false;
    for (u32 step = 0; step < max_steps; ++step) {
      bool goes_on = is_branch || w.ahead.next(e.detector, w.f, w.layer);
      if (!goes_on) {
        consider(sense < 0 ? ending(e.detector, w.f) : 0);
      } else if (through.enter(e, w.f, w.layer, sense)) {
        if (!is_branch) taken = through.best_but(e, hits, hits);
        if (taken.hit == hole) {
          w.score += logarithm(taken.odds), w.gap += through.chance;
        } else {
          const bool may_branch = !is_branch && branch_count < max_branches;
          if (may_branch) branches[branch_count] = w;
          const u32 first = w.hits;
          const auto keep = [&](u32 index) {
            if (w.hits < room) hits[w.hits++] = index;
          };
          w.score += logarithm(through.take(e, w.f, taken, keep)), ++w.layers, w.gap = 0;
          consider(-early_end);
          const offer other = through.best_but(e, hits + first, hits + w.hits);
          if (may_branch && other.odds > rival * taken.odds) rivals[branch_count++] = other;
        }
        w.f.scatter(through.layer_material, sense);
        float& record = records[w.depth++];
        record = fmaxf(record, w.score);
        goes_on = (is_branch || w.score > record - behind) && w.gap < max_gap && w.depth < max_layers;
      }
      if (!goes_on && branch_count == 0) break;
      is_branch = !goes_on;
      if (is_branch) w = branches[--branch_count], taken = rivals[branch_count], saved = w.hits < saved ? w.hits : saved;
    }
    return best;
  }

  // What a way gains or loses by where it passes the beam.
  GAINSMITH_FN static float ending(const tables& t, filter f) {
    const float d0 = f.approach({t.common.beam[0], t.common.beam[1], 0});
    const float variance = f.p[filter::U][filter::U] + t.common.beam_variance;
    const float prompt = root(1 + t.common.d0_variance / variance) / square(square(1 + d0 * d0 / (6 * variance)));
    return logarithm(displaced + (1 - displaced) * prompt);
  }
};

}  // namespace gainsmith::follow
