// A Kalman filter on a helix, in a field that it takes as constant for each step.
//
// Lengths along the track are arcs in the bending plane. The errors are those of a track where it passes the
// filter's own point: to its left, in φ, in q/p, in z and in cot θ.
//
// Translated from tracking/formulas/src/ckf/filter.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "tables.cuh"
#include "../covariance.cuh"
#include "../field.cuh"
#include "../math.cuh"
#include "../track.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// The position of the error to the left among the five.
constexpr u32 kLeft = 0;
// The position of the error in φ.
constexpr u32 kPhi = 1;
// The position of the error in q/p.
constexpr u32 kQop = 2;
// The position of the error in z.
constexpr u32 kUp = 3;
// The position of the error in cot θ.
constexpr u32 kCot = 4;
// The noise scale is the mean χ² of about so many coordinates.
constexpr float kNoiseMemory = 10.0f;
constexpr float kMaxNoiseScale = 8.0f;
// The errors of a fit's start over the filter's. They are so wide that the hits do not count twice.
constexpr float kStartWidth = 10.0f;
// The radiation lengths that a fit's start allows for inside the first hit.
constexpr float kInnerX0 = 0.01f;

struct Material;
struct Jacobian;
struct Observation;
struct Innovation;
struct Filter;

// A point of a helix.
struct Pose {
  // The point.
  Vec3 position;
  // The direction in the bending plane.
  Vec2 heading;
};

// What a layer does to a track.
struct Material {
  // The variance of the scattering angle.
  float deflection;
  // The share of its momentum that it loses.
  float loss;
  // The variance of that share, for all but the loss's own straggling.
  float drift;
};

// What a step along the helix does to the five errors.
struct Jacobian {
  float curvature;
  float arc;
  float cot;
  // The step's `helix_integrals`.
  Array<float, 3> integrals;
  // The derivatives of the curvature by q/p and by cot θ.
  float by_qop;
  float by_cot;

  GAINSMITH_INLINE Array<float, 5> apply(Array<float, 5> errors) const;
};

// One coordinate of a hit, as the filter sees it.
struct Observation {
  // Its derivatives by the errors to the left and in z.
  Array<float, 2> slopes;
  // How far along the track it lies from the filter's point.
  float arc;
  // The measured value less the predicted.
  float residual;
  // The variance of the measured value, or 0 if there is none.
  float variance;

  GAINSMITH_INLINE float project(Array<float, 5> errors) const;
};

// What an observation tells of the five errors.
struct Innovation {
  // Its covariance with each.
  Array<float, 5> shared;
  // The reciprocal of its variance, or 0 if nothing was measured.
  float weight;
  // Its residual, less what earlier observations of the same hit have explained.
  float residual;
};

// A track with its errors.
struct Filter {
  // Its point.
  Vec3 position;
  // Its direction in the bending plane, of unit length.
  Vec2 heading;
  // cot θ.
  float cot;
  // 1 / sin θ.
  float secant;
  // q/p.
  float qop;
  // The curvature for each unit of q/pT, and the change of cot θ in a mm for each unit of q/(p sin³θ).
  Array<float, 2> bend;
  // The lower triangle of the errors' covariance.
  Array<float, 15> covariance;
  // How much more the track has scattered than it should. A slow proton does.
  float noise_scale;

  GAINSMITH_INLINE static Filter make(Vec3 position, Vec2 heading, float cot, float qop);
  GAINSMITH_INLINE static Filter at_perigee(Array<float, 5> perigee);
  GAINSMITH_INLINE static Filter of_start(const Tables& tables, const Start& start);
  GAINSMITH_INLINE static Filter through(const Tables& tables, Array<Vec3, 3> points, Array<float, 2> variance);
  GAINSMITH_INLINE float curvature() const;
  GAINSMITH_INLINE float arc_to_radius(float radius, float side) const;
  GAINSMITH_INLINE float arc_to_z(float z) const;
  GAINSMITH_INLINE float arc_to(const Layer& layer) const;
  GAINSMITH_INLINE Pose after(float arc) const;
  GAINSMITH_INLINE void set_field(Vec3 field, Vec2 heading);
  GAINSMITH_INLINE Jacobian propagate(float arc);
  GAINSMITH_INLINE bool propagate_to(const Tables& tables, const Layer& layer, float arc);
  GAINSMITH_INLINE Material material(const Tables& tables, const Layer& layer) const;
  GAINSMITH_INLINE void cross(const Material& material, float sense);
  GAINSMITH_INLINE void add_noise(float deflection, float straggling);
  GAINSMITH_INLINE Array<float, 3> spread(float arc) const;
  GAINSMITH_INLINE Innovation observe(const Observation& observation, Array<float, 5>& shift);
  GAINSMITH_INLINE void correct(Array<float, 5> shift);
  GAINSMITH_INLINE void update(const Array<Observation, 2>& observations, float chi2);
  GAINSMITH_INLINE void widen(float factor);
  GAINSMITH_INLINE float approach(Vec2 line);
  GAINSMITH_INLINE Start start_of_fit(const Tables& tables) const;
  GAINSMITH_INLINE Array<float, 5> row(u32 i) const;
  GAINSMITH_INLINE void sample_field(const Tables& tables, Vec3 point, Vec2 heading);
  GAINSMITH_INLINE void tilt(float change);
};

GAINSMITH_INLINE Array<float, 3> helix_integrals(float k, float arc);

GAINSMITH_INLINE Array<float, 5> Jacobian::apply(Array<float, 5> errors) const {
  const auto k = this->curvature;
  const auto ahead = this->integrals[0];
  const auto aside = this->integrals[1];
  const auto behind = this->integrals[2];
  const auto bending = this->by_qop * errors[kQop] + this->by_cot * errors[kCot];
  // So far ahead of the filter's new point does a track with these errors come.
  const auto lead = k * (ahead * errors[kLeft] + aside * errors[kPhi]) + behind * bending;
  return array_of((1.0f - k * k * aside) * errors[kLeft] + ahead * errors[kPhi] + aside * bending, errors[kPhi] +
      this->arc * bending - k * lead, errors[kQop], errors[kUp] + this->arc * errors[kCot] - this->cot * lead,
      errors[kCot]);
}

// How much these errors move the predicted value.
GAINSMITH_INLINE float Observation::project(Array<float, 5> errors) const {
  return this->slopes[0] * (errors[kLeft] + this->arc * errors[kPhi]) +
      this->slopes[1] * (errors[kUp] + this->arc * errors[kCot]);
}

// A track without errors, which has not sampled the field.
GAINSMITH_INLINE Filter Filter::make(Vec3 position, Vec2 heading, float cot, float qop) {
  const auto zero = 0.0f;
  const auto secant = sqrt(1.0f + cot * cot);
  return Filter{position, heading, cot, secant, qop, filled<2>(zero), filled<15>(zero), 1.0f};
}

// A track at its perigee, without errors, which has not sampled the field.
GAINSMITH_INLINE Filter Filter::at_perigee(Array<float, 5> perigee) {
  const auto d0 = perigee[0];
  const auto z0 = perigee[1];
  const auto phi = perigee[2];
  const auto theta = perigee[3];
  const auto qop = perigee[4];
  const auto parts = sin_cos(phi);
  const auto sin = parts[0];
  const auto cos = parts[1];
  const auto parts2 = sin_cos(theta);
  const auto sin_theta = parts2[0];
  const auto cos_theta = parts2[1];
  const auto position = Vec3{-d0 * sin, d0 * cos, z0};
  return Filter::make(position, Vec2{cos, sin}, cos_theta / sin_theta, qop);
}

// The track with which a fit starts.
GAINSMITH_INLINE Filter Filter::of_start(const Tables& tables, const Start& start) {
  auto filter = Filter::at_perigee(start.perigee);
  filter.sample_field(tables, filter.position, filter.heading);
  const auto d0 = start.variances[0];
  const auto z0 = start.variances[1];
  const auto phi = start.variances[2];
  const auto theta = start.variances[3];
  const auto qop = start.variances[4];
  const auto variances = array_of(d0, phi, qop, z0, theta * square(square(filter.secant)));
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 5u; ++k) {
    filter.covariance[triangle(k, k)] = variances[k];
  }
  return filter;
}

// The helix through three points, at the first, with errors that are far too wide. `variance` is the first point's.
GAINSMITH_INLINE Filter Filter::through(const Tables& tables, Array<Vec3, 3> points, Array<float, 2> variance) {
  const auto first = points[0];
  const auto middle = points[1];
  const auto last = points[2];
  const auto inner = (middle - first).xy();
  const auto outer = (last - middle).xy();
  const auto near = inner.norm();
  const auto far = outer.norm();
  const auto whole = (last - first).xy().norm();
  const auto curvature = 2.0f * inner.cross(outer) * recip(near * far * whole);
  const auto sine = min(max(0.5f * curvature * near, -0.9f), 0.9f);
  const auto heading = (inner * recip(near)).turned(sqrt(1.0f - sine * sine), -sine);
  const auto cot = (last.z - first.z) * recip(whole * (1.0f + square(curvature * whole) * (1.0f / 24.0f)));
  auto filter = Filter::make(first, heading, cot, 0.0f);
  filter.sample_field(tables, middle, heading);
  const auto per_curvature = recip(filter.secant * filter.bend[0]);
  filter.qop = curvature * per_curvature;

  const auto g2 = 1.0f + cot * cot;
  const auto offset = 400.0f * min(variance[0], variance[1]);
  const auto along = offset + 4.0f * max(variance[0], variance[1]);
  const auto angle = offset * recip(square(near)) + 1e-3f * square(filter.qop) * g2;
  const auto bending = 0.09f * square(curvature) + 0.25f * offset * recip(square(near * far));
  const auto variances = array_of(offset, angle, bending * square(per_curvature), along * g2,
      (angle + (along - offset) * recip(square(near))) * g2);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 5u; ++k) {
    filter.covariance[triangle(k, k)] = variances[k];
  }
  return filter;
}

// The curvature in 1/mm, which is positive for an anticlockwise turn.
GAINSMITH_INLINE float Filter::curvature() const {
  return this->qop * this->secant * this->bend[0];
}

// The arc to where the track leaves a cylinder about the z axis, or for a `side` of −1 enters it. It is NaN if the
// track never gets there.
GAINSMITH_INLINE float Filter::arc_to_radius(float radius, float side) const {
  // The equation is quadratic in the length of the arc's two tangents.
  const auto place = this->position.xy();
  const auto k = this->curvature();
  const auto along = place.dot(this->heading);
  const auto gap = square(radius) - place.dot(place);
  const auto quadratic = 1.0f + k * this->heading.cross(place) - 0.25f * k * k * gap;
  const auto root = sqrt(along * along + quadratic * gap) * side;
  // Of the two forms of the solution, this takes the one in which nothing cancels.
  const auto is_ahead = along * side > 0.0f;
  const auto tangents = (is_ahead ? gap : root - along) * recip(is_ahead ? along + root : quadratic);
  return tangents * arctangent_ratio(0.5f * k * tangents);
}

// The arc to a plane across the z axis.
GAINSMITH_INLINE float Filter::arc_to_z(float z) const {
  return (z - this->position.z) * recip(this->cot);
}

// The arc to the middle of a layer.
GAINSMITH_INLINE float Filter::arc_to(const Layer& layer) const {
  return layer.is_barrel > 0 ? this->arc_to_radius(layer.depth, 1.0f) : this->arc_to_z(layer.depth);
}

// Where the track is after an arc.
GAINSMITH_INLINE Pose Filter::after(float arc) const {
  const auto k = this->curvature();
  const auto parts = helix_integrals(k, arc);
  const auto ahead = parts[0];
  const auto aside = parts[1];
  return Pose{this->position + this->heading.turned(ahead, k * aside).with_z(this->cot * arc),
      this->heading.turned(1.0f - k * k * aside, k * ahead)};
}

// Takes this field for that of its next arc, along which it heads this way.
GAINSMITH_INLINE void Filter::set_field(Vec3 field, Vec2 heading) {
  this->bend = array_of(this->cot * heading.dot(field.xy()) - field.z, heading.cross(field.xy()));
}

// Goes along an arc, and returns what that does to the errors.
GAINSMITH_INLINE Jacobian Filter::propagate(float arc) {
  const auto curvature = this->curvature();
  const auto cot = this->cot;
  const auto secant = this->secant;
  const auto jacobian = Jacobian{curvature, arc, cot, helix_integrals(curvature, arc), secant * this->bend[0],
      curvature * cot * recip(square(secant))};
  transport(this->covariance, jacobian);

  const auto parts = this->after(arc);
  const auto position = parts.position;
  const auto heading = parts.heading;
  const auto climb = this->qop * secant * square(secant) * this->bend[1] * arc;
  this->position = position;
  this->position.z += 0.5f * climb * arc;
  this->heading = heading * (1.5f - 0.5f * heading.dot(heading));
  this->tilt(climb);
  return jacobian;
}

// Goes to the middle of a layer that lies about so far away, in the field halfway. Returns whether it gets there.
GAINSMITH_INLINE bool Filter::propagate_to(const Tables& tables, const Layer& layer, float arc) {
  if (tables.settings.grid.nodes[0] > 1) {
    const auto halfway = this->after(0.5f * arc);
    this->sample_field(tables, halfway.position, halfway.heading);
    arc = this->arc_to(layer);
  }
  this->propagate(arc);
  return abs(arc) < 1e9f;
}

// What the layer on which it stands does to it.
GAINSMITH_INLINE Material Filter::material(const Tables& tables, const Layer& layer) const {
  const auto& settings = tables.settings;
  const auto outward = this->position.xy().dot(this->heading) * recip(layer.depth);
  const auto incidence = max(abs(layer.is_barrel > 0 ? outward : this->cot), 0.1f);
  const auto x0 = max(tables.x0_at(layer, this->position), settings.min_x0);
  const auto squared = square(this->qop) + this->covariance[triangle(kQop, kQop)];
  const auto depth = x0 * this->secant * recip(incidence) * (1.0f + squared * square(settings.mass));
  return Material{squared * depth * this->noise_scale * settings.scattering,
      min(depth * abs(this->qop) * settings.mean_loss, 0.2f), settings.drift + depth * settings.radiation};
}

// Goes through such material: outward for a `sense` of 1, and inward for −1.
GAINSMITH_INLINE void Filter::cross(const Material& material, float sense) {
  this->qop *= 1.0f + material.loss * sense;
  const auto straggling = square(this->qop) * (square(material.loss) + material.drift);
  this->add_noise(material.deflection, straggling * this->noise_scale);
}

// Adds the variances of a scattering angle and of a change in q/p.
GAINSMITH_INLINE void Filter::add_noise(float deflection, float straggling) {
  const auto g2 = square(this->secant);
  this->covariance[triangle(kPhi, kPhi)] += deflection * g2;
  this->covariance[triangle(kCot, kCot)] += deflection * g2 * g2;
  this->covariance[triangle(kQop, kQop)] += straggling;
}

// The covariance of its errors to the left and in z, so far along the track: 00, 01 and 11.
GAINSMITH_INLINE Array<float, 3> Filter::spread(float arc) const {
  const auto left = this->row(kLeft);
  const auto phi = this->row(kPhi);
  const auto up = this->row(kUp);
  const auto cot = this->row(kCot);
  return array_of(left[kLeft] + arc * (2.0f * left[kPhi] + arc * phi[kPhi]), left[kUp] +
      arc * (left[kCot] + phi[kUp] + arc * phi[kCot]), up[kUp] + arc * (2.0f * up[kCot] + arc * cot[kCot]));
}

// Takes one coordinate of a hit into the covariance, and adds what it says of the errors to `shift`.
GAINSMITH_INLINE Innovation Filter::observe(const Observation& observation, Array<float, 5>& shift) {
  auto shared = shift;
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    shared[i] = observation.project(this->row(i));
  }
  const auto total = observation.project(shared) + observation.variance;
  const auto weight = observation.variance > 0.0f ? recip(total) : 0.0f;
  const auto residual = observation.residual - observation.project(shift);
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    const auto gain = shared[i] * weight;
    shift[i] += gain * residual;
    GAINSMITH_UNROLL
    for (u32 j = 0; j < i + 1; ++j) {
      this->covariance[triangle(i, j)] -= gain * shared[j];
    }
  }
  return Innovation{shared, weight, residual};
}

// Moves the track by so much of each error.
GAINSMITH_INLINE void Filter::correct(Array<float, 5> shift) {
  this->position = this->position + this->heading.turned(0.0f, shift[kLeft]).with_z(shift[kUp]);
  this->heading = this->heading.turned(1.0f, shift[kPhi]) * rsqrt(1.0f + square(shift[kPhi]));
  this->qop += shift[kQop];
  this->tilt(shift[kCot]);
}

// Takes in both coordinates of a hit, whose χ² is known.
GAINSMITH_INLINE void Filter::update(const Array<Observation, 2>& observations, float chi2) {
  // After a hard scatter the hit is to be believed, and not the track so far.
  if (chi2 > kMaxNoiseScale) {
    this->widen(max(chi2 * (1.0f / kMaxNoiseScale), 1.0f));
  }
  auto shift = filled<5>(0.0f);
  auto memory = kNoiseMemory;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    this->observe(observations[k], shift);
    memory = observations[k].variance > 0.0f ? memory + 1.0f : memory;
  }
  this->noise_scale = min(max(this->noise_scale * (kNoiseMemory + chi2) * recip(memory), 1.0f), kMaxNoiseScale);
  this->correct(shift);
}

// Multiplies its covariance.
GAINSMITH_INLINE void Filter::widen(float factor) {
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 15u; ++k) {
    this->covariance[k] *= factor;
  }
}

// Goes to where it comes nearest to a line along z, and returns its signed distance from that.
GAINSMITH_INLINE float Filter::approach(Vec2 line) {
  const auto place = this->position.xy() - line;
  const auto k = this->curvature();
  const auto straight = -place.dot(this->heading) * recip(1.0f + k * this->heading.cross(place));
  this->propagate(straight * arctangent_ratio(k * straight));
  return this->heading.cross(this->position.xy() - line);
}

// The start of a fit, for a filter on a track's first hit.
GAINSMITH_INLINE Start Filter::start_of_fit(const Tables& tables) const {
  auto there = *this;
  there.sample_field(tables, this->position * 0.5f, this->heading);
  const auto d0 = there.approach(Vec2{0.0f, 0.0f});
  const auto g2 = square(there.secant);
  const auto angle = square(there.qop) * g2 * there.secant * (kInnerX0 * tables.settings.scattering);
  const auto offset = angle * this->position.xy().dot(this->position.xy());
  auto variances = array_of(there.row(kLeft)[kLeft] + offset, there.row(kUp)[kUp] + offset * g2, there.row(kPhi)[kPhi] +
      angle, (there.row(kCot)[kCot] * recip(g2) + angle) * recip(g2), there.row(kQop)[kQop]);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 5u; ++k) {
    variances[k] *= kStartWidth * kStartWidth;
  }
  const auto phi = azimuth(there.heading.x, there.heading.y);
  const auto theta = azimuth(there.cot, 1.0f);
  return Start{array_of(d0, there.position.z, phi, theta, there.qop), variances};
}

// A row of the covariance.
GAINSMITH_INLINE Array<float, 5> Filter::row(u32 i) const {
  return row_of(this->covariance, i);
}

// Takes the grid's field at a point for that of its next arc.
GAINSMITH_INLINE void Filter::sample_field(const Tables& tables, Vec3 point, Vec2 heading) {
  const auto& grid = tables.settings.grid;
  const auto field = grid.nodes[0] > 1 ? interpolate(grid, tables.field, point) : tables.field[0].value;
  this->set_field(field, heading);
}

GAINSMITH_INLINE void Filter::tilt(float change) {
  this->cot += change;
  this->secant = sqrt(1.0f + square(this->cot));
}

// With α = k · arc: sin α / k, (1 − cos α) / k² and (α − sin α) / k². They are exact in a float up to 1 rad, and good
// to 1e-3 at 2.5 rad.
GAINSMITH_INLINE Array<float, 3> helix_integrals(float k, float arc) {
  const auto turn = k * arc;
  const auto a = square(k * arc);
  const auto odd = 0.16666667f - a * (8.333334e-3f - a * (1.984127e-4f - a * 2.755732e-6f));
  const auto even = 0.5f - a * (0.041666668f - a * (1.388889e-3f - a * (2.4801588e-5f - a * 2.755732e-7f)));
  return array_of(arc * (1.0f - a * odd), arc * arc * even, arc * arc * turn * odd);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
