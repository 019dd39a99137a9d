// The chain's last fit: a Kalman filter from the perigee outward, which holds the perigee as a parameter (de Jong, 1991).
//
// The filter starts as if the perigee were known, so its covariance holds only what material adds. Beside it go the
// derivatives of its state by the perigee, and each hit adds to the normal equations of that. Nothing is stored for a
// smoother, and no wide variance is taken from another, so single precision is enough.
//
// Translated from tracking/formulas/src/ckf/fit.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "filter.cuh"
#include "intersection.cuh"
#include "tables.cuh"
#include "../covariance.cuh"
#include "../electron/history.cuh"
#include "../field.cuh"
#include "../material.cuh"
#include "../math.cuh"
#include "../surface.cuh"
#include "../track.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

using electron::Filtered;
using electron::History;
using electron::kInputs;

// The longest step in a field that is not uniform, in mm.
constexpr float kMaxStep = 250.0f;
// The most that a track turns in one step, in rad.
constexpr float kMaxStepTurn = 1.0f;
// A track that needs more steps to its next surface is lost.
constexpr u32 kMaxSteps = 64;

struct Equations;
struct Solution;

// A track on its way out.
struct Walk {
  Filter filter;
  // For each parameter of the perigee, the derivatives of the filter's five errors.
  Array<Array<float, 5>, 5> derivatives;

  template <class Field> GAINSMITH_INLINE static Walk make(const Field& field, Array<float, 5> perigee, bool mask);
  template <class Field> GAINSMITH_INLINE bool propagate_to(const Field& field, const Surface& surface, Vec3 near,
      bool open);
  GAINSMITH_INLINE void update(const Array<Observation, 2>& observations, bool mask, Equations& equations);
  GAINSMITH_INLINE void shift(Array<float, 5> change);
  GAINSMITH_INLINE bool cross(const Tables& tables, float x0);
};

// The normal equations for the change of the perigee.
struct Equations {
  // The lower triangle of their matrix.
  Array<float, 15> information;
  Array<float, 5> gradient;
  // The χ² without any change.
  float chi2;
  u32 measured;

  GAINSMITH_INLINE static Equations make(const Track& track);
  GAINSMITH_INLINE void add(Array<float, 5> slopes, float residual, float weight, bool mask);
  GAINSMITH_INLINE Solution solve() const;
  GAINSMITH_INLINE void take(const Solution& solution, bool mask, Track& track);
};

// The solution of those equations.
struct Solution {
  Array<float, 5> change;
  Array<float, 15> covariance;
  float chi2;
  bool is_sound;
};

GAINSMITH_INLINE bool crosses_beam_pipe(const Tables& tables, float d0, Vec3 first_hit);
GAINSMITH_INLINE float x0_after(const Tables& tables, const Hit& hit, const Surface& surface, u32 next_layer);
template <class Field> GAINSMITH_INLINE void fit_track(const Tables& tables, const Field& field, const Hit* hits,
    const u32* track_hits, Track& track, bool mask);
template <class Field> GAINSMITH_INLINE Array<float, kInputs> fit_electron(const Tables& tables, const Field& field,
    const Hit* hits, const u32* track_hits, Track& track, bool mask);
template <class Field> GAINSMITH_INLINE void fit(const Tables& tables, const Field& field, const Hit* hits,
    const u32* track_hits, Track& track, bool mask, History& history, bool follows_hits);
GAINSMITH_INLINE float arc_to_surface(const Filter& filter, const Surface& surface, Vec3 near);

// Whether a track with this d0 crosses the beam pipe on its way to a first hit at this position.
GAINSMITH_INLINE bool crosses_beam_pipe(const Tables& tables, float d0, Vec3 first_hit) {
  const auto radius = tables.settings.beam_pipe[0];
  const auto x0 = tables.settings.beam_pipe[1];
  return (x0 > 0.0f) & (!(1.25f * abs(d0) > radius)) & (first_hit.xy().norm() > radius);
}

// The radiation lengths that act after a hit. A track's last hit on a layer has the layer's, if the tuning states
// them, and any other hit has its module's.
GAINSMITH_INLINE float x0_after(const Tables& tables, const Hit& hit, const Surface& surface, u32 next_layer) {
  const Layer layer = tables.layers[surface.layer];
  const Edges edges = tables.edges[hit.module];
  const auto of_layer = tables.x0_at(layer, tables.position(surface, hit));
  return ((layer.parts > 0.0f) & (!(surface.layer == next_layer))) ? of_layer : edges.x0;
}

// Fits the track in each lane of the mask from the start that it holds. One that is lost stays as it is.
template <class Field> GAINSMITH_INLINE void fit_track(const Tables& tables, const Field& field, const Hit* hits,
    const u32* track_hits, Track& track, bool mask) {
  History unused = History::empty();
  fit(tables, field, hits, track_hits, track, mask, unused, false);
}

// The plain fit of an electron. Returns the inputs of the network that corrects it.
template <class Field> GAINSMITH_INLINE Array<float, kInputs> fit_electron(const Tables& tables, const Field& field,
    const Hit* hits, const u32* track_hits, Track& track, bool mask) {
  History history = History::empty();
  fit(tables, field, hits, track_hits, track, mask, history, true);
  return history.inputs(track);
}

// An electron can stray far from its start. So if `follows_hits`, the filter moves to the solution after each hit, as an
// extended Kalman filter does, and the history gets its states.
template <class Field> GAINSMITH_INLINE void fit(const Tables& tables, const Field& field, const Hit* hits,
    const u32* track_hits, Track& track, bool mask, History& history, bool follows_hits) {
  auto fitted = track;
  const auto count = track.hits - track.looped;
  auto walk = Walk::make(field, track.perigee, mask);
  auto equations = Equations::make(track);
  Hit next = hits[track_hits[track.first]];
  Surface next_surface = tables.surfaces[next.module];

  // The beam pipe comes first, as a hit that measures nothing.
  const auto radius = tables.settings.beam_pipe[0];
  const auto pipe_x0 = tables.settings.beam_pipe[1];
  Hit hit = Hit{next.module, filled<2>(0.0f), filled<2>(0.0f)};
  Surface surface = tables.surfaces[tables.settings.modules + 1];
  auto target = walk.filter.after(radius).position;
  auto x0 = pipe_x0;
  auto open = mask & crosses_beam_pipe(tables, track.perigee[0], tables.position(next_surface, next));
  auto k = 0u;
  for (;;) {
    if (open) {
      auto moved = walk;
      const auto arrives = moved.propagate_to(field, surface, target, open);
      const auto projection = Projection::make(moved.filter, surface);
      moved.update(projection.observations(hit.local, hit.variance, filled<2>(0.0f)), open, equations);
      if (follows_hits && k > 0) {
        const auto solution = equations.solve();
        const auto is_wanted = history.enter(open, surface.layer);
        const auto moves = is_wanted & solution.is_sound;
        moved.shift(moves ? solution.change : filled<5>(0.0f));
        equations.take(solution, moves, fitted);
        const auto radius2 = moved.filter.position.xy().norm();
        const auto variance = solution.covariance[triangle(4u, 4u)];
        history.note(is_wanted, Filtered{radius2, moved.filter.qop, variance});
      }
      const auto path = surface.kind == kLine ? x0 : x0 * projection.obliquity;
      const auto stops = moved.cross(tables, path) & (count > k);
      walk = open ? moved : walk;
      mask &= (!open) | (arrives & projection.is_valid & (!stops));
    }
    open = mask & (count > k);
    if (!open) {
      break;
    }
    k += 1;
    hit = next;
    surface = next_surface;
    next = hits[track_hits[track.first + min(count - 1, k)]];
    next_surface = tables.surfaces[next.module];
    target = tables.position(surface, hit);
    x0 = x0_after(tables, hit, surface, count > k ? next_surface.layer : kNone);
  }
  const auto solution = equations.solve();
  equations.take(solution, mask, fitted);
  fitted.perigee[2] = wrapped(fitted.perigee[2], kTau);
  fitted.covariance = solution.covariance;
  fitted.chi2 = max(solution.chi2, 0.0f);
  fitted.ndf = max(equations.measured, 5u) - 5;
  track = (mask & solution.is_sound) ? fitted : track;
}

template <class Field> GAINSMITH_INLINE Walk Walk::make(const Field& field, Array<float, 5> perigee, bool mask) {
  auto filter = Filter::at_perigee(perigee);
  const auto d0 = perigee[0];
  filter.set_field(field.at(mask, filter.position), filter.heading);

  auto derivatives = filled<5>(filled<5>(0.0f));
  derivatives[0][kLeft] = 1.0f;
  derivatives[1][kUp] = 1.0f;
  // A change of φ also moves the perigee along the track.
  derivatives[2][kPhi] = 1.0f + filter.curvature() * d0;
  derivatives[2][kUp] = filter.cot * d0;
  derivatives[3][kCot] = -square(filter.secant);
  derivatives[4][kQop] = 1.0f;
  return Walk{filter, derivatives};
}

// Goes to a surface, which it meets near this point. Returns whether it gets there.
template <class Field> GAINSMITH_INLINE bool Walk::propagate_to(const Field& field, const Surface& surface, Vec3 near,
    bool open) {
  // Two half steps, in the field at one sixth of the step and at five sixths, are good to fourth order.
  const auto halves = field.is_along_z() ? 1u : 2u;
  const auto longest = field.is_along_z() ? kLarge : recip(this->filter.secant) * kMaxStep;
  auto steps = 0u;
  GAINSMITH_ROLLED
  while (open && steps < kMaxSteps) {
    const auto whole = arc_to_surface(this->filter, surface, near);
    const auto limit = min(recip(abs(this->filter.curvature())) * kMaxStepTurn, longest);
    const auto arc = min(max(whole, -limit), limit) * (1.0f / float(halves));
    auto moved = *this;
    for (u32 half = 0; half < halves; ++half) {
      if (!field.is_along_z()) {
        const auto there = moved.filter.after(arc * (float(half + 1) * (1.0f / 3.0f)));
        moved.filter.set_field(field.at(open, there.position), there.heading);
      }
      const auto jacobian = moved.filter.propagate(arc);
      GAINSMITH_UNROLL
      for (u32 i = 0; i < 5u; ++i) {
        moved.derivatives[i] = jacobian.apply(moved.derivatives[i]);
      }
    }
    *this = open ? moved : *this;
    open &= abs(whole) > limit;
    steps += 1;
  }
  return !open;
}

// Takes in a hit, and adds it to the equations of the lanes of the mask.
GAINSMITH_INLINE void Walk::update(const Array<Observation, 2>& observations, bool mask, Equations& equations) {
  auto shift = filled<5>(0.0f);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    const auto innovation = this->filter.observe(observations[k], shift);
    auto slopes = shift;
    GAINSMITH_UNROLL
    for (u32 i = 0; i < 5u; ++i) {
      slopes[i] = observations[k].project(this->derivatives[i]);
      GAINSMITH_UNROLL
      for (u32 j = 0; j < 5u; ++j) {
        this->derivatives[i][j] -= slopes[i] * innovation.weight * innovation.shared[j];
      }
    }
    equations.add(slopes, innovation.residual, innovation.weight, mask & (observations[k].variance > 0.0f));
  }
  this->filter.correct(shift);
}

// Moves the filter as this change of the perigee does.
GAINSMITH_INLINE void Walk::shift(Array<float, 5> change) {
  auto errors = filled<5>(0.0f);
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    GAINSMITH_UNROLL
    for (u32 j = 0; j < 5u; ++j) {
      errors[j] += this->derivatives[i][j] * change[i];
    }
  }
  this->filter.correct(errors);
}

// Goes through so many radiation lengths. Returns whether that stops it.
GAINSMITH_INLINE bool Walk::cross(const Tables& tables, float x0) {
  const auto effect = interact(x0, this->filter.qop, tables.settings.mass, tables.settings.energy_loss);
  this->filter.add_noise(square(effect.angle_sigma), square(effect.qop_sigma));
  this->filter.qop = effect.qop;
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    this->filter.covariance[triangle(i, kQop)] *= effect.qop_derivative;
    this->derivatives[i][kQop] *= effect.qop_derivative;
  }
  this->filter.covariance[triangle(kQop, kQop)] *= effect.qop_derivative;
  return effect.stops;
}

// The equations of a track's start alone.
GAINSMITH_INLINE Equations Equations::make(const Track& track) {
  auto information = filled<15>(0.0f);
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    information[triangle(i, i)] = recip(track.covariance[triangle(i, i)]);
  }
  return Equations{information, filled<5>(0.0f), 0.0f, 0u};
}

// Adds a residual with these derivatives by the perigee, in the lanes of the mask.
GAINSMITH_INLINE void Equations::add(Array<float, 5> slopes, float residual, float weight, bool mask) {
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    const auto weighted = slopes[i] * weight;
    this->gradient[i] = mask ? this->gradient[i] + weighted * residual : this->gradient[i];
    GAINSMITH_UNROLL
    for (u32 j = 0; j < i + 1; ++j) {
      const auto known = this->information[triangle(i, j)];
      this->information[triangle(i, j)] = mask ? known + weighted * slopes[j] : known;
    }
  }
  this->chi2 = mask ? this->chi2 + square(residual) * weight : this->chi2;
  this->measured += u32(mask);
}

// Solves by Gaussian elimination. The change and the variance of q/p cost little if nothing else is read.
GAINSMITH_INLINE Solution Equations::solve() const {
  // The matrix becomes L of L D Lᵀ, with the reciprocals of D on its diagonal.
  auto factor = this->information;
  auto change = this->gradient;
  auto chi2 = this->chi2;
  auto is_sound = this->measured > 0;
  GAINSMITH_UNROLL
  for (u32 pivot = 0; pivot < 5u; ++pivot) {
    const auto inverse = recip(factor[triangle(pivot, pivot)]);
    const auto before = factor;
    is_sound &= inverse > 0.0f;
    factor[triangle(pivot, pivot)] = inverse;
    GAINSMITH_UNROLL
    for (u32 i = pivot + 1; i < 5u; ++i) {
      const auto multiple = before[triangle(i, pivot)] * inverse;
      GAINSMITH_UNROLL
      for (u32 j = pivot + 1; j < i + 1; ++j) {
        factor[triangle(i, j)] -= multiple * before[triangle(j, pivot)];
      }
      factor[triangle(i, pivot)] = multiple;
      change[i] -= multiple * change[pivot];
    }
    chi2 -= square(change[pivot]) * inverse;
  }

  auto covariance = factor;
  GAINSMITH_UNROLL
  for (u32 step = 0; step < 5u; ++step) {
    const auto i = 4 - step;
    change[i] *= factor[triangle(i, i)];
    GAINSMITH_UNROLL
    for (u32 j = i + 1; j < 5u; ++j) {
      change[i] -= factor[triangle(j, i)] * change[j];
      covariance[triangle(j, i)] = 0.0f;
      GAINSMITH_UNROLL
      for (u32 k = i + 1; k < 5u; ++k) {
        covariance[triangle(j, i)] -= factor[triangle(k, i)] * covariance[triangle(j, k)];
      }
      covariance[triangle(i, i)] -= factor[triangle(j, i)] * covariance[triangle(j, i)];
    }
  }
  return Solution{change, covariance, chi2, bool(is_sound & (abs(chi2) < kLarge))};
}

// Moves a track's perigee to the solution in the lanes of the mask, where the equations then count from there.
GAINSMITH_INLINE void Equations::take(const Solution& solution, bool mask, Track& track) {
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    track.perigee[i] += mask ? solution.change[i] : 0.0f;
    this->gradient[i] = mask ? 0.0f : this->gradient[i];
  }
  this->chi2 = mask ? solution.chi2 : this->chi2;
}

// The arc to a surface that the track meets near this point, by Newton's method.
GAINSMITH_INLINE float arc_to_surface(const Filter& filter, const Surface& surface, Vec3 near) {
  const auto chord = (near - filter.position).xy();
  const auto length = copysign(chord.norm(), chord.dot(filter.heading));
  auto arc = length * arc_over_chord(min(abs(0.5f * filter.curvature() * length), 1.0f));
  GAINSMITH_UNROLL
  for (u32 turn = 0; turn < 2u; ++turn) {
    const auto there = filter.after(arc);
    arc += surface.path_from(there.position - surface.origin, there.heading.with_z(filter.cot));
  }
  return arc;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
