// Where a track meets the modules of a layer, and what their hits are worth to it.
// `tracking/reco/src/ckf/meeting.rs` explains the constants.
#pragma once

#include "event.cuh"
#include "filter.cuh"

namespace gainsmith::follow {

constexpr float sigmas = 4, tails = 6, max_chi2 = 80;

// The modules of a layer that a track on it may meet. The threads of a warp each look for their next one, and
// then meet them together.
class neighbours {
 public:
  GAINSMITH_FN neighbours(const tables& all, const layer& own, const filter& f) : t(all), on(own) {
    const float cot = fmaxf(fabsf(f.cot), 0.01f), r = length_across_z(f.position), by_r = reciprocal(r);
    const float out = fmaxf(along(f.position, f.heading) * by_r, 0.1f), round = fabsf(perp(f.position, f.heading) * by_r);
    const spread errors = f.spread_at(0);
    const float u = sigmas * root(fabsf(errors.aa)), w = sigmas * root(fabsf(errors.bb));
    const float arc = on.is_barrel ? (on.half_depth + u * round) * reciprocal(out) : (on.half_depth + w) * reciprocal(cot);
    place = on.is_barrel ? f.position.z : r, reach = on.is_barrel ? cot * arc + w : out * arc + u * round;
    phi = azimuth(f.position.x, f.position.y), turn = (round * arc + u * out) * by_r;
    const float wide = fminf(turn + on.reach[0], pi);
    row = on.row(phi - wide), end_row = on.row(phi + wide) + 1;
    if (end_row > row + on.cells[0]) end_row = row + on.cells[0];
    low = on.part(place - (reach + on.reach[1]), on.cells[1]), high = on.part(place + (reach + on.reach[1]), on.cells[1]);
  }

  // False after the last.
  GAINSMITH_FN bool next(u32& module) {
    while (at < end || row < end_row) {
      if (at >= end) {
        const u32* starts = t.starts + on.first_cell + row++ % on.cells[0] * on.cells[1];
        at = starts[low], end = starts[high + 1];
        continue;
      }
      const member own = t.members[at++];
      const float around = pi - fabsf(fabsf(phi - own.centre[0]) - pi);
      module = own.module;
      if (around < turn + own.reach[0] && fabsf(place - own.centre[1]) < reach + own.reach[1]) return true;
    }
    return false;
  }

 private:
  const tables& t;
  const layer& on;
  float phi, turn, place, reach;
  u32 row, end_row, low, high, at = 0, end = 0;
};

// A track on one module.
class meeting {
 public:
  float arc;  // From the filter's own point.

  // False if the track passes far from the module. `deflection` is the layer's.
  GAINSMITH_FN bool find(const tables& t, const filter& f, u32 number, float deflection) {
    on = t.surfaces[number];
    const module own = t.modules[number];
    const vec3 offset = f.position - on.origin, ahead = f.heading, left = turned(ahead, 0, 1), up = {0, 0, f.cot};
    const float first = fit::detail::path_to(on, offset, ahead + up), turn = f.curvature() * first;
    const vec3 near = offset + (ahead * (1 - turn * turn * (1 / 6.f)) + left * (0.5f * turn) + up) * first;
    const vec3 direction = ahead * (1 - 0.5f * turn * turn) + left * turn + up;
    const float rest = fit::detail::path_to(on, near, direction);
    if (first == largest || rest == largest || !(fabsf(turn) < 0.5f)) return false;
    const fit::detail::location at = fit::detail::locate(on, near + direction * rest, direction);
    arc = first + rest;

    // An error moves the track, which then slides along itself back into the surface.
    const vec3 slide = at.level_by_position * reciprocal(dot(at.level_by_position, direction));
    const float g2 = 1 + f.cot * f.cot;
    for (int k = 0; k < 2; ++k) {
      const vec3 sloped = at.gradients[k] - slide * dot(at.gradients[k], direction);
      by_u[k] = dot(sloped, left - ahead * turn), by_w[k] = sloped.z, local[k] = at.local[k], span[k] = own.span[k];
      noise[k] = 0.5f * deflection * arc * arc * g2 * (square(by_u[k]) + square(by_w[k]) * g2);
    }
    const spread s = f.spread_at(arc);
    const auto product = [&](int i, int j) {
      return by_u[i] * (by_u[j] * s.aa + by_w[j] * s.ab) + by_w[i] * (by_u[j] * s.ab + by_w[j] * s.bb);
    };
    errors = {product(0, 0) + noise[0], product(0, 1), product(1, 1) + noise[1]};
    const auto from_middle = [&](int k) { return fit::detail::wrap_difference(on, k, local[k] - own.centre[k]); };
    const float offsets[2] = {from_middle(0), from_middle(1)};
    const float depths[2] = {own.margin(0, offsets) * inverse_root(errors.aa), own.margin(1, offsets) * inverse_root(errors.bb)};
    for (int k = 0; k < 2; ++k) inside[k] = clamp(0.5f + 0.2f * depths[k], 0.02f, 1);
    return depths[0] > -sigmas && depths[1] > -sigmas;
  }

  // That the track crosses the module.
  GAINSMITH_FN float chance() const { return inside[0] * inside[1]; }

  // Those of its module's entries among which are all within `max_chi2`.
  GAINSMITH_FN void find_near(const module& own, const shelf& all, u32& first, u32& end) const {
    const float reach = root(max_chi2 * (errors.aa + float_of(all.variance)));
    first = all.starts[own.stripe(local[0] - reach)], end = all.starts[own.stripe(local[0] + reach) + 1];
  }

  GAINSMITH_FN float chi2(const entry& own) const {
    const auto [a, b, s] = innovation_of(own);
    return (a * a * s.bb - 2 * a * b * s.ab + b * b * s.aa) * reciprocal(s.aa * s.bb - s.ab * s.ab);
  }

  // That a hit of this χ² is the track's, against its lying there by chance among so many on the module.
  GAINSMITH_FN float odds(const entry& own, float chi2, u32 hits) const {
    const spread s = innovation_of(own).errors;
    const auto room = [&](int k) { return own.variance[k] > 0 ? span[k] * inverse_root(tau) : inside[k]; };
    const float tail = square(square(1 + chi2 * (1 / tails))) * root(s.aa * s.bb - s.ab * s.ab);
    return room(0) * room(1) * reciprocal(tail * (hits - 0.5f));
  }

  GAINSMITH_FN void update(filter& f, const entry& own) const {
    const innovation news = innovation_of(own);
    const auto observe = [&](int k, float residual) {
      return observation{by_u[k], by_w[k], arc, residual, own.variance[k] > 0 ? own.variance[k] + noise[k] : 0};
    };
    f.update({observe(0, news.a), observe(1, news.b)}, chi2(own));
  }

 private:
  // The residuals and their covariance. A coordinate that is not measured has 0 ± 1.
  struct innovation {
    float a, b;
    spread errors;
  };

  GAINSMITH_FN innovation innovation_of(const entry& own) const {
    const auto residual = [&](int k) { return fit::detail::wrap_difference(on, k, own.local[k] - local[k]); };
    const bool first = own.variance[0] > 0, second = own.variance[1] > 0;
    return {first ? residual(0) : 0, second ? residual(1) : 0,
            {first ? errors.aa + own.variance[0] : 1, first && second ? errors.ab : 0,
             second ? errors.bb + own.variance[1] : 1}};
  }

  fit::surface on;
  // For each coordinate: the track's, its derivatives by the errors to the left and in z, the variance that
  // scattering within the layer adds, the chance that it lies within the module's edges, and the module's length.
  float local[2], by_u[2], by_w[2], noise[2], inside[2], span[2];
  spread errors;
};

}  // namespace gainsmith::follow
