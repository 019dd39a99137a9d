// One track's way from module to module, with its covariance.
#pragma once

#include "../baselines/covariance/smoother.cuh"
#include "../fit/formulas/transport.cuh"
#include "stretch.cuh"

namespace gainsmith::navigate {

template <class Field>
struct settings {
  detector geometry;
  Field field;
  float mass = 0.1056583755f;  // GeV. The charge is one.
};

// It meets each module once at most, and ends outside the detector or after half a turn in the field.
template <class Field>
class navigator {
 public:
  // The settings must outlive it.
  GAINSMITH_INLINE explicit navigator(const settings<Field>& all) : setup(all) {}

  // Begins a track on any surface, which must stay where it is until the first module. The positions of the
  // modules that it meets go into `modules`, which has room for `capacity` of them.
  GAINSMITH_INLINE void begin(const fit::surface& from, const fit::state& seed, unsigned* modules,
                                  unsigned capacity) {
    on = &from, x0 = 0, met = modules, room = capacity, met_count = 0;
    turned = 0, stretches = 0, ended = false, failure = status::ok;
    set_state(seed);
  }

  // Moves onto the next module. False if the track ends first.
  GAINSMITH_INLINE bool next() {
    while (goes_on()) {
      if (step()) return true;
    }
    return false;
  }

  // Moves by one stretch, and tells whether that ends on a module. In a loop over this, no thread of a warp
  // waits for another to cross a wider gap.
  GAINSMITH_INLINE bool step() {
    using namespace detail;
    if (ended || (on && !holds(leave()))) return false;
    const vec3 start = anchor + position;
    if (has_left(setup.geometry, start, direction)) return ended = true, false;
    if (turned > pi || ++stretches > max_stretches) return holds(status::looping);

    stretch ahead;
    if (!holds(ahead.look_ahead(setup.field, start, direction, behind.effect.qop))) return false;
    unsigned found = 0;
    const float to_module = first_module_on(ahead, found);
    const bool meets = to_module < largest_float;
    turned += (meets ? to_module : ahead.path) * ahead.turning_rate;
    if (meets && met_count == room) return ++met_count, ended = true, false;

    // The stepper aims at a plane across the track, which it cannot miss however flat the module lies.
    const waypoint goal = meets ? ahead.at(to_module) : ahead.end;
    const fit::surface plane = plane_across(start + goal.position, goal.direction);
    stepper<Field> particle = {setup.field, plane, anchor - plane.origin + position, direction, behind.effect.qop};
    if (!holds(travel(particle))) return false;
    return meets && holds(land(found, particle.here));
  }

  GAINSMITH_INLINE bool goes_on() const { return !ended; }
  // Why the track ended. It is `ok` if it has not, if it left the detector, or if it `is_out_of_room`.
  GAINSMITH_INLINE status outcome() const { return failure; }
  // Whether it stopped short of a module for which there was no room.
  GAINSMITH_INLINE bool is_out_of_room() const { return met_count > room; }
  // The modules that it has met, and one more if it `is_out_of_room`.
  GAINSMITH_INLINE unsigned count() const { return met_count; }
  // The position of the last among the detector's, once it has met one.
  GAINSMITH_INLINE unsigned last_module() const { return last; }
  // On that module, before its material. It is the seed until there is one.
  GAINSMITH_INLINE const fit::state& state() const { return bound; }

  // Replaces the state, as a Kalman update does. The track must have just begun, or just met a module.
  GAINSMITH_INLINE void set_state(const fit::state& updated) {
    using namespace detail;
    bound = updated;
    auto& x = bound.parameters;
    if (progress().fold_theta(x)) {
      GAINSMITH_UNROLL
      for (int j = 0; j < 6; ++j) {
        if (j != fit::theta) bound.covariance[j < fit::theta ? fit::triangle(fit::theta, j) : fit::triangle(j, fit::theta)] *= -1;
      }
    }
    const sine_cosine azimuth = sin_cos(x[fit::phi]), polar = sin_cos(x[fit::theta]);
    direction = {azimuth.cos * polar.sin, azimuth.sin * polar.sin, polar.cos};
    anchor = on->origin, position = place(*on, x[fit::loc0], x[fit::loc1], direction).position;
    holds(soundness(bound));
  }

 private:
  // Bounds the search for a particle that the field holds on the spot.
  static constexpr unsigned max_stretches = 100000;

  // Ends the track unless all is well.
  GAINSMITH_INLINE bool holds(status checked) {
    if (checked != status::ok) failure = checked, ended = true;
    return checked == status::ok;
  }

  GAINSMITH_INLINE static status soundness(const fit::state& s) {
    float sum = 0;
    bool positive = true;
    GAINSMITH_UNROLL
    for (int k = 0; k < 21; ++k) sum += s.covariance[k];
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) sum += s.parameters[i], positive &= s.covariance[fit::triangle(i, i)] >= 0;
    return positive && detail::is_finite(sum) ? status::ok : status::invalid_covariance;
  }

  // Goes through the material of the surface that it is on. The position and the direction stay as they
  // arrived, since the parameters hold them less well.
  GAINSMITH_INLINE status leave() {
    detail::progress track;
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) track.current[i] = bound.parameters[i];
    const status left = behind.leave(*on, x0, track, setup.mass, 1);
    GAINSMITH_UNROLL
    for (int j = 0; j < 5; ++j) tangents[j] = behind.by(j);
    on = nullptr, path = 0, stretches = 0;
    return left;
  }

  // The path to the nearest module that it has not met, or `largest_float`.
  GAINSMITH_INLINE float first_module_on(const detail::stretch& ahead, unsigned& first) const {
    unsigned stack[detail::max_depth], candidate;
    detail::search near(setup.geometry.nodes, anchor + position, ahead.end.position, ahead.bow(), stack);
    float nearest = detail::largest_float;
    while (near.next(candidate)) {
      // The module just left is always a candidate, so it is turned away before any geometry.
      if (met_count > 0 && candidate == last) continue;
      const module m = setup.geometry.modules[candidate];
      const float to_module = ahead.path_into(m, anchor - m.surface.origin + position);
      if (to_module < nearest && !has_met(candidate)) nearest = to_module, first = candidate;
    }
    return nearest;
  }

  GAINSMITH_INLINE bool has_met(unsigned candidate) const {
    bool found = false;
    for (unsigned k = 0; k < met_count; ++k) found |= met[k] == candidate;
    return found;
  }

  // Takes the track and its tangents to the stepper's surface.
  GAINSMITH_INLINE status travel(detail::stepper<Field>& particle) {
    const status reached = particle.arrive([&](const detail::stages<Field>& taken) {
      // A uniform field carries a shift of position along unchanged.
      GAINSMITH_UNROLL
      for (int j = Field::uniform ? fit::phi : fit::loc0; j < 5; ++j) tangents[j] = taken.carry(tangents[j]);
    });
    GAINSMITH_UNROLL
    for (int j = Field::uniform ? fit::phi : fit::loc0; j < 5; ++j) tangents[j] = particle.finish(tangents[j]);
    anchor = particle.to.origin, position = particle.position, direction = particle.direction, path += particle.path;
    return reached;
  }

  // Covers the last microns to a module, and gives the state there: P <- J (P + Q) J^T.
  GAINSMITH_INLINE status land(unsigned index, const typename Field::sample& here) {
    using namespace detail;
    const module m = setup.geometry.modules[index];
    position = anchor - m.surface.origin + position, anchor = m.surface.origin;
    const float rest = path_to(m.surface, position, direction);
    if (!(fabsf(rest) < sagitta)) return status::missed_surface;
    stepper<Field> particle = {setup.field, m.surface, position + direction * rest, direction, behind.effect.qop};
    particle.here = here;
    particle.direction = direction = direction + particle.curvature() * rest;
    position = particle.position, path += rest;
    const arrival end(particle);
    if (!(end.sin_theta > min_sin_theta)) return status::at_pole;

    fit::state reached = {{end.point.local[0], end.point.local[1], atan2f(direction.y, direction.x),
                           atan2f(end.sin_theta, direction.z), behind.effect.qop,
                           bound.parameters[fit::time] + path * behind.slowness},
                          {}};
    const float noise[3] = {square(behind.noise(fit::phi)), square(behind.noise(fit::theta)),
                            square(behind.noise(fit::qop))};
    add_sandwich(reached.covariance, jacobian(end), with_noise(unpack(bound.covariance), noise));
    if (soundness(reached) != status::ok) return status::invalid_covariance;
    bound = reached, on = &setup.geometry.modules[index].surface, x0 = m.x0, met[met_count++] = last = index;
    return status::ok;
  }

  // By the parameters on the last surface, before its material.
  GAINSMITH_INLINE detail::matrix<6, 6> jacobian(const detail::arrival& end) const {
    using namespace detail;
    auto J = matrix<6, 6>::identity();
    GAINSMITH_UNROLL
    for (int j = 0; j < 5; ++j) {
      const float slide = end.slide(tangents[j]);
      const tangent t = end.slid(tangents[j], slide);
      J.at[fit::loc0][j] = dot(end.point.gradients[0], t.position);
      J.at[fit::loc1][j] = dot(end.point.gradients[1], t.position);
      J.at[fit::phi][j] = dot(end.phi_gradient(), t.direction);
      J.at[fit::theta][j] = dot(end.theta_gradient(), t.direction);
      J.at[fit::time][j] = slide * behind.slowness;
    }
    J.at[fit::time][fit::qop] += path * behind.slowness_by_qop;
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) J.at[i][fit::qop] *= behind.effect.qop_derivative;
    return J;
  }

  const settings<Field>& setup;
  fit::state bound = {};
  const fit::surface* on = nullptr;  // The surface of `bound`, until the track leaves it.
  float x0 = 0;                      // Its thickness.
  detail::departure behind = {};     // The track as it left.
  detail::tangent tangents[5] = {};  // By its parameters then.
  float path = 0;                    // Since then.
  // The position is counted from an anchor nearby, so that no step rounds it to a float of some metres.
  vec3 anchor = {}, position = {}, direction = {};
  float turned = 0;
  unsigned* met = nullptr;
  unsigned room = 0, met_count = 0, last = 0, stretches = 0;
  bool ended = true;
  status failure = status::ok;
};

}  // namespace gainsmith::navigate
