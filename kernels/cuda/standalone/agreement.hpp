// How far two sets of tracks are the same.
#pragma once

#include <cmath>
#include <map>

#include "sample.hpp"

namespace gainsmith::standalone {

struct agreement {
  // A parameter, and its error, may differ by so much of that error.
  static constexpr float tolerance = 0.1f;
  static constexpr double required = 0.99;

  size_t tracks = 0;     // Each list of hits that either side has.
  size_t same_hits = 0;  // Those that both have,
  size_t same_fit = 0;   // and of these the ones whose fits agree.

  void add(const chain::tracks& found, const chain::tracks& expected) {
    std::map<std::vector<u32>, const chain::track*> unmatched;
    for (const chain::track& track : expected.rows) unmatched[hits_of(expected, track)] = &track;
    tracks += expected.rows.size();
    for (const chain::track& track : found.rows) {
      const auto twin = unmatched.extract(hits_of(found, track));
      if (twin) ++same_hits, same_fit += fits_alike(track, *twin.mapped());
      else ++tracks;
    }
  }

  double share(size_t count) const { return tracks > 0 ? static_cast<double>(count) / tracks : 0; }
  bool passes() const { return share(same_fit) >= required; }

 private:
  static std::vector<u32> hits_of(const chain::tracks& all, const chain::track& track) {
    return {all.hits.begin() + track.first, all.hits.begin() + track.first + track.hits};
  }

  static bool fits_alike(const chain::track& a, const chain::track& b) {
    bool alike = a.ndf == b.ndf;
    for (int k = 0; k < 5; ++k) {
      const float sigma = std::sqrt(b.covariance[fit::triangle(k, k)]), shift = a.perigee[k] - b.perigee[k];
      alike &= std::fabs(k == fit::phi ? fit::detail::wrap_angle(shift) : shift) <= tolerance * sigma;
      alike &= std::fabs(std::sqrt(a.covariance[fit::triangle(k, k)]) - sigma) <= tolerance * sigma;
    }
    return alike;
  }
};

}  // namespace gainsmith::standalone
