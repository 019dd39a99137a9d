// The tables that steer the straw finder.
//
// Lengths are in mm. Their frame is turned about z so that the upright wires run along y, and the magnet bends in x.
//
// Translated from tracking/formulas/src/straws/tables.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../field.cuh"
#include "../math.cuh"

namespace gainsmith::formulas::straws {
GAINSMITH_FORMULAS_BEGIN

// The number of points of a node's field grid along x, and along y.
constexpr u32 kGrid = 17;

struct Plane;
struct Node;
struct View;
struct Settings;
struct Tables;
struct Counts;

// A straw. Straws are sorted by plane, and within a plane by place.
struct Straw {
  // The place of the wire across its plane.
  float place;
  // The straw's two ends, as coordinates along the wire.
  Array<float, 2> ends;
};

// Parallel straws at one z. A point's place across them is x·`cos` + y·`sin`.
struct Plane {
  // The z of the plane.
  float z;
  // The cosine of the wires' angle to the y axis, which is not negative.
  float cos;
  // The sine of the wires' angle to the y axis, which is 0 in an upright plane.
  float sin;
  // The radius of the tubes.
  float radius;
  // How far the tubes reach from the axis in y.
  float height;
  // The sign of the distance to a wire, as ACTS defines it, of a track that passes at a larger place.
  float sign;
  // The radiation lengths of a tube.
  float x0;
  // The index of the plane's first straw.
  u32 first_straw;
};

// A z at which the filter stops. The first is the target's, and the last that of the last plane.
struct Node {
  // The z of the node.
  float z;
  // The variance of the scattering angle in the node's material, over (q/p)².
  float scattering;
  // The index of the plane at this z, or `NONE`.
  u32 plane;
  // The index at which the grid of the mean field since the previous node begins, or `NONE` without a field.
  u32 field;
  // The points of the field grid for each mm of x and of y. The grid's middle is on the axis.
  Array<float, 2> density;
};

// The upright or the skewed planes on one side of the magnet, in which a track is nearly a line.
struct View {
  // The indices of the view's planes, in the order of z.
  Array<u32, kMaxView> planes;
  // For each plane, the variance by which scattering and the fringe field take a track off its line, over (q/p)².
  Array<float, kMaxView> wander;
  // The variance that scattering and the fringe field add to a track's slope within the view, over (q/p)².
  float slope_wander;
  // The number of planes.
  u32 count;
  // The number of planes in the view's first part. A line is drawn from a hit in that part to a hit in the rest.
  u32 split;
  // The fewest hits of a line.
  u32 fewest;
  // The z at which a line must pass within `window` of the axis.
  float pivot;
  // The largest distance of a line from the axis at the z of `pivot`.
  float window;
};

// What is common to all of a spectrometer.
struct Settings {
  // The upright planes before the magnet.
  View front;
  // The upright planes behind the magnet. Their pivot is the magnet's middle.
  View rear;
  // The skewed planes behind the magnet.
  View skewed;
  // The cosine and the sine of the angle by which the frame is turned.
  Array<float, 2> roll;
  // The x and the y of the beam spot.
  Array<float, 2> target;
  // The variances of the beam spot across the beam and along it.
  Array<float, 2> target_variance;
  // By how much the magnet changes the sine of a track's angle in x, over q/p.
  float kick;
  // The |q/p| that a line before the magnet allows for, since it cannot know the true one.
  float soft_qop;
  // The fewest hits of a track.
  u32 fewest;
  // The number of planes.
  u32 planes;
  // The number of nodes.
  u32 nodes;
  // The number of straws.
  u32 straws;
  // The number of walls.
  u32 walls;

  GAINSMITH_INLINE float spot_variance(float slope) const;
};

// A spectrometer in its field.
struct Tables {
  // What is common to all of it.
  const Settings& settings;
  // The straws, sorted by plane and then by place.
  const Straw* straws;
  // The planes in the order of z.
  const Plane* planes;
  // The nodes in the order of z.
  const Node* nodes;
  // The nodes' grids of the field, row by row of equal y.
  const FieldNode* field;
};

// The numbers of objects that the stages made.
struct Counts {
  // The lines before the magnet that won their hits.
  u64 front_lines;
  // The lines behind the magnet that won their hits.
  u64 rear_lines;
  // The lines behind the magnet that got hits in the skewed planes.
  u64 segments;
  // The segments that were linked to a line before the magnet.
  u64 links;
  // The tracks that bid for their hits.
  u64 candidates;
};

// The variance of the place at which a track with this slope passes the middle of the beam spot.
GAINSMITH_INLINE float Settings::spot_variance(float slope) const {
  return this->target_variance[0] + this->target_variance[1] * square(slope);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::straws
