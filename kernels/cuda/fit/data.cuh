// What the fit reads and writes. Every kernel takes these same arrays, and `batch.rs` mirrors them.
//
// Parameters are (loc0, loc1, phi, theta, q/p, t) in mm, rad, e/GeV and mm, as in ACTS.
#pragma once

#include "formulas/vector.cuh"

namespace gainsmith::fit {

// Where each parameter stands.
enum : int { loc0, loc1, phi, theta, qop, time };

enum class shape : unsigned {
  plane,     // (loc0, loc1) along (u, v).
  disc,      // (r, phi).
  cylinder,  // (radius * phi, z). A track meets it on its way out.
  line,      // The signed distance to the axis, positive on the side of axis x direction; and z.
};

// The fit looks at no bounds: a hit can lie just outside its module.
struct alignas(16) surface {
  vec3 origin;
  vec3 u, v;  // Orthonormal. u x v is the normal of a plane or disc, and the axis of a cylinder or line.
  shape kind;
  float radius;  // Of a cylinder.
};

// H. Row r holds sign[r] in column index[r]. A sign of 0 ends the rows: a strip has one, a hole none.
struct projection {
  unsigned char index[2];
  signed char sign[2];

  GAINSMITH_INLINE int dim() const { return sign[0] == 0 ? 0 : sign[1] == 0 ? 1 : 2; }
};

// A surface on a track, with its hit if it has one.
struct alignas(16) crossing {
  unsigned surface;  // Its position among the surfaces.
  float x0;          // The thickness in radiation lengths, which acts after the hit.
  projection h;
  float value[2];
  float covariance[3];  // V00, V10, V11. A one-dimensional hit reads value[0] and V00 alone.
};

struct state {
  float parameters[6];
  float covariance[21];  // The lower triangle, row by row: see `triangle`.
};

// The position of element (row, column) in a lower triangle, for column <= row.
GAINSMITH_INLINE constexpr int triangle(int row, int column) { return row * (row + 1) / 2 + column; }

struct alignas(16) track {
  unsigned first, count;  // Its crossings.
  state seed;             // The predicted state on the first of them.
};

enum class status : unsigned {
  ok,
  looping,             // It turned half a circle without reaching its next surface.
  missed_surface,      // It runs parallel to that surface, or past it.
  left_field_map,      // It went past the edge of the map.
  at_pole,             // It runs along z, where phi has no meaning.
  stopped,             // It lost all its energy.
  invalid_covariance,  // A covariance is not positive definite, or a number is not finite.
  no_measurements,     // It has no hit, or only outliers.
};

// Of a lost track, all but the status is zero.
struct alignas(16) result {
  status outcome;
  unsigned ndf;       // The measured coordinates less five, and at least 0.
  unsigned outliers;  // The hits that were left out.
  float chi2;         // The sum of r^T S^-1 r over the predicted residuals.
  state first;        // Smoothed: the state on the first surface, given every hit.
  state last;         // The filtered state on the last surface.
};

// What `fit_covariance` keeps of a crossing. Theta is counted from the seed's.
// Each member is aligned, for loads and stores of 16 bytes.
struct stored_step {
  alignas(16) state predicted;
  alignas(16) state filtered;        // The smoother overwrites it.
  alignas(16) float jacobian[6][6];  // From the crossing before.
  float noise[3];                    // The variances that the material there added to phi, theta and q/p.
};

// A view of arrays that lie where the fit runs.
struct batch {
  const surface* surfaces;
  const crossing* crossings;
  const track* tracks;
  result* results;  // One for each track, in the same order.
  unsigned size;    // The number of tracks.
};

template <class Field>
struct settings {
  Field field;
  float mass = 0.1056583755f;                  // GeV. The charge is one.
  float outlier_chi2 = detail::largest_float;  // A hit whose predicted chi2 is above this is left out.
  float energy_loss = 1;                       // In each radiation length, as a multiple of that in silicon.
};

}  // namespace gainsmith::fit
