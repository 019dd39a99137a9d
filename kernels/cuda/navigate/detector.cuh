// A detector as two flat arrays, and the search of its index. `data.rs` mirrors the structs, and the
// f64 twin of the search is `hierarchy.rs`.
#pragma once

#include "../fit/formulas/geometry.cuh"

namespace gainsmith::navigate {

using fit::status;
using fit::vec3;

// A bounded surface with material. Its extent is in mm:
//
//   a plane     the half widths in loc0 at either end of loc1, the lower first; the half length in loc1
//   a disc      the inner and the outer radius
//   a cylinder  the radius and the half length
//   a line      the straw's radius and the half length
struct alignas(16) module {
  fit::surface surface;
  float extent[3];
  float x0;  // The thickness in radiation lengths.
  // The middle of a plane, or the point from which a disc's radii count, along u and v.
  float centre[2] = {0, 0};
  // How far a plane is turned from u towards v, or the azimuth of the middle of a disc or a cylinder.
  float angle = 0;
  // How far a disc or a cylinder reaches from that azimuth.
  float half_angle = fit::detail::pi;
};

// One coordinate of four boxes.
struct alignas(16) quad {
  float at[4];
};

// A node of the bounding volume hierarchy, with the boxes of its four children. An unused one is empty.
struct node {
  quad corners[2][3];    // The low corners by axis, then the high ones.
  unsigned children[4];  // A node's position, or a module's with `module_bit` set.
};

constexpr unsigned module_bit = 1u << 31;

// A view of arrays that lie where the navigator runs.
struct detector {
  const module* modules;
  const node* nodes;  // The root comes first.
  vec3 reach;         // How far the modules reach from the origin along each axis.
};

namespace detail {

using namespace fit::detail;

// Each of a node's two cuts leaves 15/16 of its modules at most, so two million lie 113 levels deep at worst.
constexpr int max_depth = 128;
// Covers the rounding of coordinates of some metres, mm.
constexpr float rounding = 0.01f;

// Whether a point of the surface lies within its bounds. It is counted from the surface's origin.
GAINSMITH_INLINE bool contains(const module& m, vec3 position, vec3 direction) {
  const float u = dot(m.surface.u, position), v = dot(m.surface.v, position);
  float x = u - m.centre[0], y = v - m.centre[1];
  if (m.surface.kind == fit::shape::plane) {
    if (m.angle != 0) {
      const sine_cosine turn = sin_cos(m.angle);
      const float across = x * turn.cos + y * turn.sin;
      y = y * turn.cos - x * turn.sin, x = across;
    }
    const float half_width = 0.5f * (m.extent[0] + m.extent[1] + (m.extent[1] - m.extent[0]) * y * reciprocal(m.extent[2]));
    return fabsf(y) <= m.extent[2] && fabsf(x) <= half_width;
  }
  if (m.half_angle < pi && !(fabsf(wrap_angle(atan2f(v, u) - m.angle)) <= m.half_angle)) return false;
  const float r2 = x * x + y * y;
  if (m.surface.kind == fit::shape::disc) return r2 >= square(m.extent[0]) && r2 <= square(m.extent[1]);
  const vec3 w = cross(m.surface.u, m.surface.v);
  if (!(fabsf(dot(w, position)) <= m.extent[1])) return false;
  return m.surface.kind == fit::shape::cylinder || fabsf(dot(unit(cross(w, direction)), position)) <= m.extent[0];
}

// Whether a track is outside the box around all modules, and heading away from it.
GAINSMITH_INLINE bool has_left(const detector& d, vec3 position, vec3 direction) {
  const auto beyond = [](float x, float slope, float reach) { return fabsf(x) > reach + 1 && x * slope >= 0; };
  return beyond(position.x, direction.x, d.reach.x) || beyond(position.y, direction.y, d.reach.y) ||
         beyond(position.z, direction.z, d.reach.z);
}

// A thick segment along one axis.
struct slab {
  float lead, tail;  // Where it starts, as seen from the corner of a box that it meets first and from the other.
  float inverse;     // Of its extent.

  GAINSMITH_INLINE slab(float from, float extent, float margin)
      : inverse(fminf(fmaxf(reciprocal(extent), -1e20f), 1e20f)) {
    const float ahead = copysignf(margin + rounding, inverse);
    lead = from + ahead, tail = from - ahead;
  }
};

// A bit for each child whose box the segment meets.
GAINSMITH_INLINE unsigned children_on(const slab (&segment)[3], const node& n) {
  float enter[4] = {0, 0, 0, 0}, leave[4] = {1, 1, 1, 1};
  GAINSMITH_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const slab& s = segment[axis];
    const quad first = n.corners[s.inverse < 0][axis], second = n.corners[!(s.inverse < 0)][axis];
    GAINSMITH_UNROLL
    for (int k = 0; k < 4; ++k) {
      enter[k] = fmaxf(enter[k], (first.at[k] - s.lead) * s.inverse);
      leave[k] = fminf(leave[k], (second.at[k] - s.tail) * s.inverse);
    }
  }
  unsigned met = 0;
  GAINSMITH_UNROLL
  for (int k = 0; k < 4; ++k) met |= enter[k] <= leave[k] ? 1u << k : 0;
  return met;
}

// Gives, one at a time, the modules whose boxes, grown by a margin, meet a segment. So the threads of a
// warp each go down the index to a module, and then look at their modules together.
class search {
 public:
  // It needs room for `max_depth` words.
  GAINSMITH_INLINE search(const node* index, vec3 from, vec3 extent, float margin, unsigned* room)
      : nodes(index),
        segment{{from.x, extent.x, margin}, {from.y, extent.y, margin}, {from.z, extent.z, margin}},
        stack(room),
        open(children_on(segment, nodes[0])) {}

  // False if there is none left.
  GAINSMITH_INLINE bool next(unsigned& found) {
    for (;;) {
      if (open % 16 == 0) {
        if (depth == 0) return false;
        open = stack[--depth];
      }
      const unsigned child = nodes[open / 16].children[open & 1 ? 0 : open & 2 ? 1 : open & 4 ? 2 : 3];
      open &= open - 1;
      if (child & module_bit) return found = child & ~module_bit, true;
      if (open % 16 != 0) stack[depth++] = open;
      open = 16 * child + children_on(segment, nodes[child]);
    }
  }

 private:
  const node* nodes;
  slab segment[3];
  unsigned* stack;
  unsigned open;  // 16 times a node's position, and a bit for each child that is still to be visited.
  int depth = 0;
};

}  // namespace detail
}  // namespace gainsmith::navigate
