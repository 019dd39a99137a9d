// Launches the batch kernels of two models as a user would, on awkward numbers of rows and grids,
// and warp_gain in a block of two dimensions. The host's code is the reference.

#include <cstdio>
#include <cstring>
#include <random>

#include "kalman_gain.cuh"
#include "odd.cuh"

namespace {

std::mt19937 generator(1);

template <class T>
T* allocate(size_t count) {
  T* values = nullptr;
  return cudaMallocHost(&values, count * sizeof(T)) == cudaSuccess ? values : nullptr;
}

template <int Words, int Outputs, class Kernel>
int batch_failures(Kernel kernel, void (*infer)(const unsigned (&)[Words], float (&)[Outputs]), int inputs) {
  int failures = 0;
  for (const size_t rows : {1, 31, 33, 1000}) {
    auto* codes = allocate<unsigned char>(rows * inputs);
    auto* outputs = allocate<float>(rows * Outputs);
    for (size_t k = 0; k < rows * inputs; ++k) codes[k] = generator();
    kernel<<<3, 96>>>(codes, outputs, rows);
    failures += cudaDeviceSynchronize() != cudaSuccess;
    for (size_t row = 0; row < rows; ++row) {
      unsigned words[Words] = {};
      float expected[Outputs];
      std::memcpy(words, codes + row * inputs, inputs);
      infer(words, expected);
      failures += std::memcmp(expected, outputs + row * Outputs, sizeof expected) != 0;
    }
  }
  return failures;
}

struct update {
  float P[6][6], V[2][2], K[6][2];
  kalman_gain::status status;
};

__global__ void gains(update* updates) {
  update& u = updates[threadIdx.y * blockDim.x + threadIdx.x];
  u.status = kalman_gain::warp_gain(u.P, u.V, u.K);
}

// Every third thread, and the whole last warp, passes zeros.
int gain_failures() {
  update* updates = allocate<update>(96);
  std::uniform_real_distribution<float> covariance(-0.15f, 0.15f);
  for (int n = 0; n < 96; ++n) {
    update& u = updates[n] = {};
    if (n % 3 == 0 || n >= 64) continue;
    for (int i = 0; i < 6; ++i) {
      for (int j = 0; j <= i; ++j) u.P[i][j] = u.P[j][i] = i == j ? 1 : covariance(generator);
    }
    u.V[0][0] = u.V[1][1] = 0.5f;
  }
  gains<<<1, dim3(12, 8)>>>(updates);
  int failures = cudaDeviceSynchronize() != cudaSuccess || updates[1].status != kalman_gain::status::network;
  for (int n = 0; n < 96; ++n) {
    float K[6][2];
    failures += kalman_gain::gain(updates[n].P, updates[n].V, K) != updates[n].status || std::memcmp(K, updates[n].K, sizeof K);
  }
  return failures;
}

}  // namespace

int main() {
  const int failures = batch_failures(kalman_gain::network_batch<>, kalman_gain::detail::infer<>, kalman_gain::detail::input_codes) +
                       batch_failures(odd::network_batch<>, odd::detail::infer<>, odd::detail::input_codes) + gain_failures();
  std::printf("%d failures\n", failures);
  return failures != 0;
}
