// Corrects one Kalman fit of an electron. It needs only the `electron.cuh` of a tuning, and any filter can feed it.

#include "electron.cuh"

// A filter's state after a hit.
struct state {
  unsigned layer;
  float radius, qop, qop_variance;
};

// `perigee` is d0, z0, phi, theta and q/p, and `covariance` their lower triangle, row by row. Both are corrected in
// place. Returns the share of the energy that was radiated, or NaN if the fit stays as it was.
extern "C" float correct_electron(const state* states, int count, float chi2, unsigned ndf, float* perigee, float* covariance) {
  electron_fit::history history;
  for (int k = 0; k < count; ++k) history.add(states[k].layer, states[k].radius, states[k].qop, states[k].qop_variance);

  electron_fit::track track = {};
  track.chi2 = chi2, track.ndf = ndf;
  for (int k = 0; k < 5; ++k) track.perigee[k] = perigee[k];
  for (int k = 0; k < 15; ++k) track.covariance[k] = covariance[k];
  history.correct(track);
  for (int k = 0; k < 5; ++k) perigee[k] = track.perigee[k];
  for (int k = 0; k < 15; ++k) covariance[k] = track.covariance[k];
  return track.radiated;
}
