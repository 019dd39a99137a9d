// Navigation. A track from the beam meets the barrels in the order of r, and the discs in that of z. On a layer it
// looks its modules up in a grid.
//
// Translated from tracking/formulas/src/ckf/route.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "filter.cuh"
#include "tables.cuh"
#include "../math.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// A module is looked at if the track may pass within so many standard deviations of it.
constexpr float kSigmas = 4.0f;
// The most that a track may turn between two layers, in rad.
constexpr float kMaxTurn = 2.5f;
// How far beside a layer a track may be predicted and still meet it, in mm.
constexpr float kLayerMargin = 3.0f;
// The share of the way to the layer by which that margin grows.
constexpr float kMarginShare = 0.01f;

struct Leg;

// The layers that a track may meet next.
struct Route {
  // The position of the next barrel among the layers.
  float barrel;
  // The position of the next disc.
  float disc;
  // 1 if the discs come in the order of z, and else −1.
  float disc_step;

  GAINSMITH_INLINE static Route make(const Tables& tables, const Filter& filter, u32 layer, float sense);
  GAINSMITH_INLINE Leg next(const Tables& tables, const Filter& filter, float sense, bool open);
};

// The next layer of a route.
struct Leg {
  // The layer, or `NONE` at the end of the route.
  u32 layer;
  // The arc to it.
  float arc;
};

GAINSMITH_INLINE bool is_within(const Layer& layer, Vec3 point, float cot, float arc);
GAINSMITH_INLINE float distance(float way, float position, Array<float, 2> range);
GAINSMITH_INLINE u32 list_neighbours(const Tables& tables, const Layer& layer, const Filter& filter, bool mask,
    Column<u32, kMaxModules>& footprints);

// The route of a track on this layer. `sense` is 1 outward and −1 inward.
GAINSMITH_INLINE Route Route::make(const Tables& tables, const Filter& filter, u32 layer, float sense) {
  const auto barrels = tables.settings.barrels;
  const auto r = filter.position.xy().norm();
  auto barrel = min(sense, 0.0f);
  auto disc = float(barrels);
  for (u32 number = 0; number < barrels; ++number) {
    barrel = r > tables.layers[number].depth ? barrel + 1.0f : barrel;
  }
  for (u32 number = barrels; number < tables.settings.layers; ++number) {
    disc = filter.position.z > tables.layers[number].depth ? disc + 1.0f : disc;
  }
  const auto disc_step = filter.cot * sense > 0.0f ? 1.0f : -1.0f;
  return Route{layer < barrels ? float(layer) + sense : barrel, layer < barrels ? disc + min(disc_step, 0.0f) :
      float(layer) + disc_step, disc_step};
}

// Finds the next layer that the track meets, in each lane of the mask.
GAINSMITH_INLINE Leg Route::next(const Tables& tables, const Filter& filter, float sense, bool open) {
  const auto barrels = float(tables.settings.barrels);
  const auto all = float(tables.settings.layers);
  Leg leg = Leg{kNone, 0.0f};
  GAINSMITH_ROLLED
  while (open) {
    const Layer barrel = tables.layers[interval(this->barrel, all)];
    const Layer disc = tables.layers[interval(this->disc, all)];
    const auto to_barrel = distance(filter.arc_to_radius(barrel.depth, 1.0f) * sense, this->barrel,
        array_of(0.0f, barrels));
    const auto to_disc = distance(filter.arc_to_z(disc.depth) * sense, this->disc, array_of(barrels, all));
    const auto is_disc = to_disc < to_barrel;
    const auto layer = is_disc ? disc : barrel;
    const auto arc = min(to_disc, to_barrel) * sense;

    const auto there = filter.after(arc);
    open &= (abs(arc) < kLarge) & (abs(filter.curvature() * arc) < kMaxTurn);
    open &= there.position.xy().dot(there.heading) > 0.0f;
    const auto meets = open & is_within(layer, there.position, filter.cot, arc);
    leg.layer = meets ? u32(max(is_disc ? this->disc : this->barrel, 0.0f)) : leg.layer;
    leg.arc = meets ? arc : leg.arc;

    this->barrel = (open & (!is_disc)) ? this->barrel + sense : this->barrel;
    this->disc = (open & is_disc) ? this->disc + this->disc_step : this->disc;
    open &= !meets;
  }
  return leg;
}

// Whether a track of this cot θ may meet a layer, if an arc takes it to this point at the layer's depth.
GAINSMITH_INLINE bool is_within(const Layer& layer, Vec3 point, float cot, float arc) {
  const auto along = layer.along(point);
  const auto slope = abs(layer.is_barrel > 0 ? cot : recip(cot));
  const auto margin = kLayerMargin + kMarginShare * abs(arc) * (1.0f + slope) + layer.half_depth * slope;
  return (along > layer.extent[0] - margin) & (along < layer.extent[1] + margin);
}

// The way to the layer at this position. It is `LARGE` if it is NaN, or if the position is outside this range.
GAINSMITH_INLINE float distance(float way, float position, Array<float, 2> range) {
  return ((position > range[0] - 0.5f) & (position < range[1] - 0.5f)) ? min(way, kLarge) : kLarge;
}

// Lists the footprints of the modules of a layer that a track on it may meet. Returns their number, which counts those that had no room.
GAINSMITH_INLINE u32 list_neighbours(const Tables& tables, const Layer& layer, const Filter& filter, bool mask,
    Column<u32, kMaxModules>& footprints) {
  const auto place = filter.position.xy();
  const auto cot = max(abs(filter.cot), 0.01f);
  const auto r = place.norm();
  const auto is_barrel = layer.is_barrel > 0;
  const auto out = max(abs(place.dot(filter.heading) * recip(r)), 0.1f);
  const auto round = abs(place.cross(filter.heading) * recip(r));
  const auto parts = filter.spread(0.0f);
  const auto var_left = parts[0];
  const auto var_up = parts[2];
  const auto left = kSigmas * sqrt(abs(var_left));
  const auto up = kSigmas * sqrt(abs(var_up));
  // The arc within the layer, and then how far that and the errors lead along it and around it.
  const auto arc = (layer.half_depth + (is_barrel ? left * round : up)) * recip(is_barrel ? out : cot);
  const auto along = is_barrel ? filter.position.z : r;
  const auto reach = is_barrel ? cot * arc + up : out * arc + left * round;
  const auto phi = rough_azimuth(place.x, place.y);
  const auto turn = (round * arc + left * out) * recip(r);

  const auto rows = u32(layer.cells[0]);
  const auto columns = u32(layer.cells[1]);
  const auto widest = min(turn + layer.reach[0], kPi);
  const auto longest = reach + layer.reach[1];
  const auto low = layer.column(along - longest);
  const auto high = layer.column(along + longest);
  auto row = layer.row(phi - widest);
  auto rows_left = mask ? min(layer.row(phi + widest) + 1 - row, rows) : 0u;
  auto count = 0u;
  GAINSMITH_ROLLED
  while (rows_left > 0) {
    const auto has_row = rows_left > 0;
    row -= u32((float(row) + 0.5f) * recip(layer.cells[0])) * rows;
    const auto cell = layer.first_cell + row * columns;
    u32 at = tables.starts[cell + low];
    const auto end = has_row ? tables.starts[cell + high + 1] : at;
    GAINSMITH_ROLLED
    while (at < end) {
      const Footprint footprint = tables.footprints[at];
      const auto around = kPi - abs(abs(phi - footprint.centre[0]) - kPi);
      const auto is_near = (at < end) & (around < turn + footprint.reach[0]) &
          (abs(along - footprint.centre[1]) < reach + footprint.reach[1]);
      footprints.set(is_near & (count < u32(kMaxModules)), count, at);
      count += u32(is_near);
      at += 1;
    }
    row += 1;
    rows_left -= u32(has_row);
  }
  return count;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
