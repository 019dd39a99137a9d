// A light Kalman filter that steps from node to node. Its state is x, y, dx/dz, dy/dz and q/p.
#pragma once

#include "tables.cuh"

namespace gainsmith::straws {

struct vector5 {
  float x, y, tx, ty, qop;
};

// What a step does to a small change of the state.
struct jacobian {
  float length, focus, twist, by_qop[2];

  GAINSMITH_FN vector5 operator()(vector5 v) const {
    const float more_x = 3 * focus * v.tx + twist * v.ty + by_qop[0] * v.qop;
    const float more_y = -twist * v.tx + focus * v.ty + by_qop[1] * v.qop;
    return {v.x + length * (v.tx + 0.5f * more_x), v.y + length * (v.ty + 0.5f * more_y), v.tx + more_x, v.ty + more_y, v.qop};
  }
};

// A place across a plane, its variance, and its covariance with the state.
struct crossing {
  float place, variance;
  vector5 shared;
};

// a + k b.
GAINSMITH_FN vector5 plus(vector5 a, float k, vector5 b) {
  return {a.x + k * b.x, a.y + k * b.y, a.tx + k * b.tx, a.ty + k * b.ty, a.qop + k * b.qop};
}

struct filter {
  // The share of each step's bend that the table of the field and the lost energy leave uncertain.
  static constexpr float bend_error = 0.004f;

  vector5 state;
  vector5 x, y, tx, ty, qop;  // The rows of its covariance.

  // Scatters in one node, and goes to its neighbour.
  GAINSMITH_FN jacobian step(const tables& t, u32 from, u32 to) {
    const vector5 s = state;
    const float length = t.nodes[to].z - t.nodes[from].z, turn = length * s.qop;
    const field_point b = field_in(t, t.nodes[from > to ? from : to], s.x + 0.5f * length * s.tx, s.y + 0.5f * length * s.ty);
    const bend first = bend_of(b, s.tx, s.ty);
    const float halfway = s.tx + 0.5f * length * s.qop * first.x;
    const bend middle = bend_of(b, halfway, s.ty + 0.5f * length * s.qop * first.y);
    state = {s.x + length * (s.tx + turn * (first.x + 2 * middle.x) / 6), s.y + length * (s.ty + turn * (first.y + 2 * middle.y) / 6),
             s.tx + turn * middle.x, s.ty + turn * middle.y, s.qop};

    const float scattered = t.nodes[from].scattering * square(s.qop * middle.norm) * middle.norm;
    tx.tx += scattered * (1 + square(s.tx)) + square(bend_error * turn * middle.x);
    ty.ty += scattered * (1 + square(s.ty)) + square(bend_error * turn * middle.x);
    const jacobian f = {length, -turn * middle.norm * halfway * b.y, turn * middle.norm * b.z, {length * middle.x, length * middle.y}};
    const vector5 half[5] = {f(x), f(y), f(tx), f(ty), f(qop)};
    const auto column = [&](float vector5::*k) { return f({half[0].*k, half[1].*k, half[2].*k, half[3].*k, half[4].*k}); };
    x = column(&vector5::x), y = column(&vector5::y), tx = column(&vector5::tx), ty = column(&vector5::ty);
    qop = column(&vector5::qop);
    return f;
  }

  GAINSMITH_FN crossing across(const plane& on) const {
    const vector5 shared = plus(plus({}, on.cos, x), on.sin, y);
    return {on.cos * state.x + on.sin * state.y, on.cos * shared.x + on.sin * shared.y, shared};
  }

  // Moves the state by `pull` times `shared`, and takes `shrink` times its square off the covariance.
  GAINSMITH_FN void update(vector5 shared, float pull, float shrink) {
    state = plus(state, pull, shared);
    const auto less = [&](vector5& own, float by) { own = plus(own, -shrink, plus({}, by, shared)); };
    less(x, shared.x), less(y, shared.y), less(tx, shared.tx), less(ty, shared.ty), less(qop, shared.qop);
  }

  GAINSMITH_FN void widen(float by) {
    x = plus({}, by, x), y = plus({}, by, y), tx = plus({}, by, tx), ty = plus({}, by, ty), qop = plus({}, by, qop);
  }

  // The change of the slopes along z over q/p, and the path for each mm of z.
  struct bend {
    float x, y, norm;
  };

  GAINSMITH_FN static bend bend_of(field_point b, float sx, float sy) {
    const float norm = sqrtf(1 + sx * sx + sy * sy);
    return {norm * (sy * (sx * b.x + b.z) - (1 + sx * sx) * b.y), norm * ((1 + sy * sy) * b.x - sx * (sy * b.y + b.z)), norm};
  }

  // Past the edge of its grid it is as on the edge.
  GAINSMITH_FN static field_point field_in(const tables& t, const node& own, float at_x, float at_y) {
    if (own.field == none) return {};
    const auto cell = [](float at) {
      at += grid / 2;
      return at > 0 ? at < grid - 1.001f ? at : grid - 1.001f : 0;
    };
    const float column = cell(at_x * own.density[0]), line = cell(at_y * own.density[1]);
    const int left = static_cast<int>(column), below = static_cast<int>(line);
    const field_point* corner = t.field + own.field + below * grid + left;
    const auto between = [](field_point a, field_point b, float share) {
      return field_point{a.x + share * (b.x - a.x), a.y + share * (b.y - a.y), a.z + share * (b.z - a.z), 0};
    };
    const float right = column - static_cast<float>(left), up = line - static_cast<float>(below);
    return between(between(corner[0], corner[1], right), between(corner[grid], corner[grid + 1], right), up);
  }
};

}  // namespace gainsmith::straws
