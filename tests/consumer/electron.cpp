// Feeds the header for electrons with three made-up filters of a 5 GeV track, and prints what becomes of each.

#include <cstdio>

#include "electron.cuh"

constexpr float radii[] = {32, 72, 116, 172, 260, 360, 500, 660, 820, 1020};
// The errors of q/p after each of those layers, over q/p.
constexpr float errors[] = {1, 1, 0.13f, 0.055f, 0.032f, 0.02f, 0.013f, 0.0105f, 0.009f, 0.008f};

// From the eighth layer on, each layer raises the filter's q/p by the factor `drift`.
#ifdef __CUDACC__
__host__ __device__
#endif
electron_fit::track fitted(const float* radius, const float* error, unsigned layers, float drift, float chi2) {
  electron_fit::history history;
  electron_fit::track track = {};
  float qop = 0.2f;
  for (unsigned k = 0; k < layers; ++k) {
    qop *= k >= 7 ? drift : 1;
    track.covariance[14] = 0.04f * error[k] * error[k];
    history.add(k, radius[k], qop, track.covariance[14]);
  }
  track.perigee[3] = 1.5f, track.perigee[4] = qop, track.chi2 = chi2, track.ndf = 13;
  track.covariance[0] = track.covariance[2] = 4e-4f, track.covariance[5] = track.covariance[9] = 2e-7f;
  history.correct(track);
  return track;
}

int main() {
  std::puts("corrected,p,radiated");
  const electron_fit::track tracks[] = {fitted(radii, errors, 10, 1, 13), fitted(radii, errors, 10, 1.1f, 2000), fitted(radii, errors, 2, 1, 0)};
  for (const auto& track : tracks) std::printf("%d,%g,%g\n", track.is_corrected(), 1 / track.perigee[4], track.radiated);
}
