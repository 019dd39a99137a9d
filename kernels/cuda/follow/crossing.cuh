// A track's way through one layer: it takes a hit, and then one on each other module that it crosses.
#pragma once

#include "meeting.cuh"

namespace gainsmith::follow {

// The hit of an offer that has none.
constexpr u32 hole = ~0u;

// A hit, with the factor by which it would raise the odds of a track.
struct offer {
  float odds = 0;
  u32 hit = hole, entry = 0;

  GAINSMITH_FN bool beats(const offer& other) const { return odds > other.odds || (odds == other.odds && hit < other.hit); }

  GAINSMITH_FN offer or_else(const offer& other) const { return other.beats(*this) ? other : *this; }
};

class crossing {
 public:
  material layer_material;
  float chance;  // That it crosses any module.

  // For a filter on this layer, which goes in this sense. False if it meets no module there.
  GAINSMITH_FN bool enter(const event& e, const filter& f, u32 number, float sense) {
    const layer& on = e.detector.layers[number];
    layer_material = f.material_of(e.detector, on), count = 0, chance = 0;
    neighbours around(e.detector, on, f);
    for (u32 module; around.next(module);) {
      meeting m;
      if (!m.find(e.detector, f, module, layer_material.deflection)) continue;
      chance = fminf(chance + m.chance(), 1);
      insert(stop_of(e, m, module, sense));
    }
    return count > 0;
  }

  // The best of a hole and of the hits that are not among these.
  GAINSMITH_FN offer best_but(const event& e, const u32* taken, const u32* end) const {
    offer best = no_hit(e, chance);
    for (u32 k = 0; k < 2 * count; ++k) {
      const offer own = stops[k / 2].offers[k % 2];
      bool is_free = true;
      for (const u32* other = taken; other < end; ++other) is_free &= *other != own.hit;
      if (is_free) best = best.or_else(own);
    }
    return best;
  }

  // Takes a hit that was offered, and then its twins. It hands each to `keep`, in the order of the track, and
  // returns the odds of all.
  template <class Keep>
  GAINSMITH_FN float take(const event& e, filter& f, offer first, Keep keep) const {
    u32 own = 0;
    while (own + 1 < count && stops[own].offers[0].hit != first.hit && stops[own].offers[1].hit != first.hit) ++own;
    meeting m;
    if (m.find(e.detector, f, stops[own].module, layer_material.deflection)) m.update(f, e.entries[first.entry]);
    float odds = first.odds;
    for (u32 at = 0; at < count; ++at) {
      const stop& s = stops[at];
      if (at == own) keep(first.hit);
      if (at == own || !(s.offers[0].hit != hole || s.chance > unlikely)) continue;
      if (!m.find(e.detector, f, s.module, layer_material.deflection)) continue;
      const offer best = stop_of(e, m, s.module, 1).offers[0].or_else(no_hit(e, m.chance()));
      odds *= best.odds;
      if (best.hit != hole) m.update(f, e.entries[best.entry]), keep(best.hit);
    }
    return fminf(odds, largest);
  }

 private:
  // `tracking/reco/src/ckf/crossing.rs` explains these.
  static constexpr u32 max_modules = 6;
  static constexpr float unlikely = 0.2f;

  // A module that the track may cross, with its best two hits.
  struct stop {
    u32 module;
    float arc, chance;
    offer offers[2];

    GAINSMITH_FN float worth() const { return fmaxf(offers[0].odds, 1e-9f * chance); }
  };

  GAINSMITH_FN static offer no_hit(const event& e, float chance) { return {1 - chance * (1 - e.detector.common.hole_rate)}; }

  GAINSMITH_FN static stop stop_of(const event& e, const meeting& m, u32 module, float sense) {
    const shelf& all = e.shelves[module];
    u32 at, end;
    offer best, second;
    for (m.find_near(e.detector.modules[module], all, at, end); at < end; ++at) {
      const entry own = e.entries[at];
      const float chi2 = m.chi2(own);
      if (!(chi2 < max_chi2)) continue;
      const offer made = {m.odds(own, chi2, all.starts[stripes] - all.starts[0]), own.hit, at};
      second = made.beats(best) ? best : second.or_else(made), best = best.or_else(made);
    }
    return {module, sense * m.arc, m.chance(), {best, second}};
  }

  // When there is no room, the stop with the worst hit makes way.
  GAINSMITH_FN void insert(const stop& s) {
    if (count == max_modules) {
      u32 worst = 0;
      for (u32 at = 1; at < count; ++at) worst = stops[at].worth() < stops[worst].worth() ? at : worst;
      if (stops[worst].worth() >= s.worth()) return;
      for (--count; worst < count; ++worst) stops[worst] = stops[worst + 1];
    }
    u32 at = count++;
    for (; at > 0 && stops[at - 1].arc > s.arc; --at) stops[at] = stops[at - 1];
    stops[at] = s;
  }

  stop stops[max_modules];  // In the order of the track.
  u32 count;
};

}  // namespace gainsmith::follow
