// Each thread owns a seed, and looks for the best of its candidates. Seeds have different numbers of them, and a plain cut
// drops most, so only a few lanes of a warp want the classifier at a time. A queue gathers their calls for tensor cores.
//
//   gainsmith quantize your_classifier.onnx --data rows.csv --name net
//   nvcc -std=c++17 -arch=native -Iout examples/queue/candidates.cu -o candidates && ./candidates
#include <cmath>
#include <cstdio>

#include "net.cuh"

constexpr int seeds = 4096, block = 64;

// These three stand for your own code.
__device__ int candidates_of(int seed) { return seed * 37 % 50; }
__device__ bool passes_plain_cut(int seed, int candidate) { return (seed + candidate) % 4 == 0; }
__device__ void features(int seed, int candidate, float (&in)[net::input_count]) {
  for (int k = 0; k < net::input_count; ++k) in[k] = 0.5f + 0.4f * __sinf(static_cast<float>(seed + 7 * candidate + 3 * k));
}

__global__ void one_by_one(float* best) {
  const int seed = blockIdx.x * block + threadIdx.x;
  float score = 0;
  for (int candidate = 0; candidate < candidates_of(seed); ++candidate) {
    if (!passes_plain_cut(seed, candidate)) continue;
    float in[net::input_count];
    features(seed, candidate, in);
    score = fmaxf(score, net::classify(in).score);
  }
  best[seed] = score;
}

__global__ void gathered(float* best) {
  const int seed = blockIdx.x * block + threadIdx.x, count = candidates_of(seed);
  best[seed] = 0;

  // Any lane may get the answer, so the tag says whose it is. Floats that are not negative sort as their bits do.
  __shared__ net::queue<int> queues[block / 32];
  auto calls = queues[threadIdx.x / 32].gather([best](int owner, const net::decision& made) {
    atomicMax(reinterpret_cast<int*>(best + owner), __float_as_int(made.score));
  });

  // The lanes stay in the loop together, until the last has no candidate left.
  for (int candidate = 0; __any_sync(~0u, candidate < count); ++candidate) {
    const bool is_wanted = candidate < count && passes_plain_cut(seed, candidate);
    float in[net::input_count] = {};
    if (is_wanted) features(seed, candidate, in);
    calls.push(is_wanted, in, seed);
  }
  calls.flush();
}

int main() {
  float* best = nullptr;
  if (cudaMallocManaged(&best, 2 * seeds * sizeof(float)) == cudaSuccess) {
    one_by_one<<<seeds / block, block>>>(best);
    gathered<<<seeds / block, block>>>(best + seeds);
    cudaDeviceSynchronize();
  }
  if (const cudaError_t error = cudaGetLastError()) return std::fprintf(stderr, "error: %s\n", cudaGetErrorString(error)), 2;

  // Layers of fp16 round on tensor cores, and not in one thread.
  int different = 0;
  for (int seed = 0; seed < seeds; ++seed) different += !(std::fabs(best[seed] - best[seeds + seed]) < 0.02f);
  std::printf("%d of %d seeds differ\n", different, seeds);
  return different > 0;
}
