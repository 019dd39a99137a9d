// Times the solenoid's header beside the exact field and an interpolated map, and measures the
// error of each. It fails if the network's rms error is over 0.5% of the central field.

#include <algorithm>
#include <cstdio>
#include <vector>

#include "../timing.cuh"
#include "exact.hpp"
#include "solenoid.cuh"

using pair = coil::vector<float>;
constexpr float radius = coil::radius, half_length = coil::half_length;
constexpr int points = 1 << 22, block = 128, rounds = 500;

struct network {
  __device__ pair operator()(float r, float z) const {
    float b[2];
    // A point just outside the table's range gets the field at its edge, which is good enough.
    static_cast<void>(solenoid::infer({r, fabsf(z)}, b));
    return {z < 0 ? -b[0] : b[0], b[1]};
  }
};

template <class T>
struct exact {
  __device__ pair operator()(float r, float z) const {
    const auto b = coil::field<T>(r, z);
    return {static_cast<float>(b.r), static_cast<float>(b.z)};
  }
};

// Values at the centres of cells, which the texture unit interpolates. At 16 KB they stay in cache.
struct map {
  static constexpr int columns = 32, rows = 64;
  cudaTextureObject_t texture;

  map() {
    std::vector<float2> cells;
    for (int n = 0; n < rows * columns; ++n) {
      const auto b = coil::field((n % columns + 0.5) / columns * radius, (n / columns + 0.5) / rows * half_length);
      cells.push_back({static_cast<float>(b.r), static_cast<float>(b.z)});
    }
    cudaResourceDesc resource{cudaResourceTypeArray};
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float2>();
    constexpr size_t pitch = columns * sizeof(float2);
    check(cudaMallocArray(&resource.res.array.array, &format, columns, rows));
    check(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, cells.data(), pitch, pitch, rows, cudaMemcpyHostToDevice));
    cudaTextureDesc sampling{{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
    check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  }

  __device__ pair operator()(float r, float z) const {
    const float2 b = tex2D<float2>(texture, r * (columns / radius), fabsf(z) * (rows / half_length));
    return {z < 0 ? -b.x : b.x, b.y};
  }
};

// Each thread has one point. Between rounds the point takes in the field, times a zero
// that the compiler cannot see, so nothing is hoisted or dropped.
template <class Field>
__global__ void evaluate(Field field, const pair* at, pair* result, int count, float zero) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  pair point = at[n], b{};
#pragma unroll 1
  for (int round = 0; round < count; ++round) {
    b = field(point.r, point.z);
    point = {fmaf(b.r, zero, point.r), fmaf(b.z, zero, point.z)};
  }
  result[n] = b;
}

struct sample {
  std::vector<coil::vector<double>> truth;
  pair *at, *result;

  sample() {
    std::mt19937 generator(2);  // Not the table's points.
    std::vector<pair> drawn;
    while (drawn.size() < points) {
      const auto [r, z] = coil::random_point(generator);
      const pair point{static_cast<float>(r), static_cast<float>(z)};
      if (point.r >= radius) continue;
      drawn.push_back(point);
      truth.push_back(coil::field<double>(point.r, point.z));
    }
    check(cudaMalloc(&at, points * sizeof(pair)));
    check(cudaMalloc(&result, points * sizeof(pair)));
    check(cudaMemcpy(at, drawn.data(), points * sizeof(pair), cudaMemcpyHostToDevice));
  }

  // Prints a line, and returns the rms length of the error as a share of the central field.
  template <class Field>
  double measure(const char* name, Field field) const {
    const double rate = double{points} * rounds / seconds([&] { evaluate<<<points / block, block>>>(field, at, result, rounds, 0.0f); });
    std::vector<pair> fields(points);
    check(cudaMemcpy(fields.data(), result, points * sizeof(pair), cudaMemcpyDeviceToHost));
    double squares = 0, worst = 0;
    for (int n = 0; n < points; ++n) {
      const double error = std::hypot(fields[n].r - truth[n].r, fields[n].z - truth[n].z) / coil::tesla;
      squares += error * error;
      worst = std::max(worst, error);
    }
    const double rms = std::sqrt(squares / points);
    std::printf("%-16s %10.1f %9.2g%% %9.2g%%\n", name, rate / 1e9, 100 * rms, 100 * worst);
    return rms;
  }
};

int main() {
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  const sample inside;
  std::printf("%s\n%-16s %10s %10s %10s\n", gpu.name, "field", "G points/s", "rms error", "worst");
  const double error = inside.measure("network", network{});
  inside.measure("exact in float", exact<float>{});
  inside.measure("exact in double", exact<double>{});
  inside.measure("map", map{});
  return error <= 0.005 ? 0 : 1;
}
