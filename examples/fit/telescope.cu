// Fits muons in a telescope of pixel planes with gainsmith's fit, in your program.
//
//   nvcc -std=c++17 -O2 -arch=native -Ikernels/cuda -Imodels/kalman_gain examples/fit/telescope.cu
//   g++  -std=c++17 -O2 -x c++       -Ikernels/cuda -Imodels/kalman_gain examples/fit/telescope.cu

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "fit/fit.cuh"
#include "kalman_gain.cuh"

namespace fit = gainsmith::fit;

constexpr unsigned planes = 8, muons = 10000;
constexpr float spacing = 50, resolution = 0.015f, tesla = 2;
constexpr fit::settings<fit::field_along_z> setup = {{tesla}};

struct event {
  std::vector<fit::surface> surfaces;
  std::vector<fit::crossing> crossings;
  std::vector<fit::track> tracks;
  std::vector<float> true_qop;
};

// Muons start along x, and bend in the x-y plane. The planes measure (y, z) and hold no material.
static event simulate() {
  event e;
  for (unsigned plane = 0; plane < planes; ++plane) {
    e.surfaces.push_back({{spacing * float(plane), 0, 0}, {0, 1, 0}, {0, 0, 1}, fit::shape::plane, 0});
  }
  std::mt19937 engine(1);
  std::normal_distribution<float> normal;
  constexpr fit::projection both_axes = {{fit::loc0, fit::loc1}, {1, 1}};
  constexpr float variance = resolution * resolution;
  for (unsigned muon = 0; muon < muons; ++muon) {
    const float qop = 0.2f * normal(engine), curvature = qop * tesla * fit::tesla_unit;
    e.true_qop.push_back(qop);

    // The seed knows nothing of the momentum.
    fit::track track = {muon * planes, planes, {{0, 0, 0, 1.5707963f, 0, 0}, {}}};
    const float seed_sigmas[6] = {1, 1, 0.02f, 0.02f, 0.2f, 3000};
    for (int i = 0; i < 6; ++i) track.seed.covariance[fit::triangle(i, i)] = seed_sigmas[i] * seed_sigmas[i];
    e.tracks.push_back(track);

    for (unsigned plane = 0; plane < planes; ++plane) {
      const float x = spacing * float(plane), sine = x * curvature;
      const float y = -x * sine / (1 + std::sqrt(1 - sine * sine));
      const float loc0 = y + resolution * normal(engine), loc1 = resolution * normal(engine);
      e.crossings.push_back({plane, 0, both_axes, {loc0, loc1}, {variance, 0, variance}});
    }
  }
  return e;
}

#ifdef __CUDACC__
static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  std::exit(2);
}

// A copy of an array on the GPU.
template <class T>
struct on_gpu {
  T* data = nullptr;

  explicit on_gpu(const std::vector<T>& from) {
    check(cudaMalloc(&data, from.size() * sizeof(T)));
    check(cudaMemcpy(data, from.data(), from.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
  on_gpu(const on_gpu&) = delete;
  ~on_gpu() { cudaFree(data); }
};

template <class Gain>
__global__ void fit_kernel(fit::batch tracks, fit::settings<fit::field_along_z> physics) {
  fit::fit_tuned<Gain>(tracks, physics, blockIdx.x * blockDim.x + threadIdx.x);
}

template <class Gain>
static void fit_all(const event& e, std::vector<fit::result>& results) {
  const on_gpu surfaces(e.surfaces);
  const on_gpu crossings(e.crossings);
  const on_gpu tracks(e.tracks);
  const on_gpu fitted(results);
  constexpr unsigned block = fit::tuned_bounds<Gain, fit::field_along_z>::threads;
  fit_kernel<Gain><<<(muons + block - 1) / block, block>>>(
      {surfaces.data, crossings.data, tracks.data, fitted.data, muons}, setup);
  check(cudaGetLastError());
  check(cudaMemcpy(results.data(), fitted.data, muons * sizeof(fit::result), cudaMemcpyDeviceToHost));
}
#else
template <class Gain>
static void fit_all(const event& e, std::vector<fit::result>& results) {
  const fit::batch tracks = {e.surfaces.data(), e.crossings.data(), e.tracks.data(), results.data(), muons};
  for (unsigned index = 0; index < muons; ++index) fit::fit_tuned<Gain>(tracks, setup, index);
}
#endif

// True if no track is lost, and the errors of q/p are as large as the fit says.
template <class Gain>
static bool fits_well(const char* name, const event& e) {
  std::vector<fit::result> results(muons);
  fit_all<Gain>(e, results);
  unsigned lost = 0;
  float squares = 0;
  for (unsigned muon = 0; muon < muons; ++muon) {
    const fit::state& first = results[muon].first;
    if (results[muon].outcome != fit::status::ok) {
      ++lost;
      continue;
    }
    const float error = first.parameters[fit::qop] - e.true_qop[muon];
    squares += error * error / first.covariance[fit::triangle(fit::qop, fit::qop)];
  }
  const float width = std::sqrt(squares / float(muons - lost));
  std::printf("%s: %u tracks lost, q/p pulls of width %.3f\n", name, lost, double(width));
  return lost == 0 && std::fabs(width - 1) < 0.03f;
}

int main() {
  const event e = simulate();
  const bool exact = fits_well<fit::closed_form>("closed form", e);
  const bool network = fits_well<fit::network<kalman_gain::projection>>("network", e);
  return exact && network ? 0 : 1;
}
