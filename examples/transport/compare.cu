// Times the transport's header beside Runge-Kutta in a field map, and measures the error of each. It fails if the
// network's rms error is over 12 um.

#include <vector>

#include "../timing.cuh"
#include "fringe.hpp"
#include "transport.cuh"

using track = fringe::track<float>;
using end = fringe::pair<float>;
constexpr int tracks = 1 << 20, block = 128, rounds = 200;

template <bool OnTensorCores>
struct network {
  __device__ end operator()(const track& t) const {
    const float in[5] = {t.x, t.y, t.tx, t.ty, t.qop};
    float out[2];
    // A track just outside the table's range gets the end of one at its edge.
    static_cast<void>(OnTensorCores ? transport::warp_infer(in, out) : transport::infer(in, out));
    return {out[0], out[1]};
  }
};

// The nodes of a map. It is small enough for the first cache, and every step of Runge-Kutta falls on one of its planes.
struct grid {
  static constexpr int side = 13, planes = 5;
  static constexpr float reach = 360, pitch = 2 * reach / (side - 1), gap = fringe::length / (planes - 1);

  static std::vector<float4> nodes() {
    std::vector<float4> all;
    for (int n = 0; n < side * side * planes; ++n) {
      const auto b = fringe::exact_field{}(n % side * pitch - reach, n / side % side * pitch - reach, n / (side * side) * gap);
      all.push_back({static_cast<float>(b.x), static_cast<float>(b.y), static_cast<float>(b.z), 0});
    }
    return all;
  }
};

// A map in global memory, as trackers have it. One that is made `ForThisStep` knows that z lies on a plane, and so
// reads four nodes and not eight.
template <bool ForThisStep>
struct stored_map : grid {
  float4* values;

  stored_map() {
    const auto all = nodes();
    check(cudaMalloc(&values, all.size() * sizeof(float4)));
    check(cudaMemcpy(values, all.data(), all.size() * sizeof(float4), cudaMemcpyHostToDevice));
  }

  __device__ fringe::vector<float> operator()(float x, float y, float z) const {
    const float u = x / pitch + reach / pitch, v = y / pitch + reach / pitch, w = z / gap;
    const int i = u, j = v, k = w;
    const auto mix = [](float4 a, float4 b, float s) {
      return float4{fmaf(s, b.x - a.x, a.x), fmaf(s, b.y - a.y, a.y), fmaf(s, b.z - a.z, a.z), 0};
    };
    const auto on_plane = [&](int plane) {
      const float4* at = values + (plane * side + j) * side + i;
      return mix(mix(__ldg(at), __ldg(at + 1), u - i), mix(__ldg(at + side), __ldg(at + side + 1), u - i), v - j);
    };
    const float4 b = ForThisStep ? on_plane(k) : mix(on_plane(k), on_plane(k + 1), w - k);
    return {b.x, b.y, b.z};
  }
};

// The planes of the map, one below the other in a texture, which the hardware interpolates.
struct texture_map : grid {
  cudaTextureObject_t texture;

  texture_map() {
    cudaResourceDesc resource{cudaResourceTypeArray};
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
    constexpr size_t row = side * sizeof(float4);
    check(cudaMallocArray(&resource.res.array.array, &format, side, side * planes));
    check(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, nodes().data(), row, row, side * planes, cudaMemcpyHostToDevice));
    cudaTextureDesc sampling{{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
    check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  }

  __device__ fringe::vector<float> operator()(float x, float y, float z) const {
    const float4 b = tex2D<float4>(texture, x / pitch + 0.5f * side, y / pitch + (0.5f + z / gap) * side);
    return {b.x, b.y, b.z};
  }
};

template <int Steps, class Map>
struct runge_kutta {
  Map map;

  __device__ end operator()(const track& t) const { return fringe::propagate<Steps>(t, map); }
};

// Each thread has one track. Between rounds the track takes in its end, times a zero that the compiler
// cannot see, so nothing is hoisted or dropped.
template <class Transport>
__global__ void evaluate(Transport propagate, const track* starts, end* ends, int count, float zero) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  track t = starts[n];
  end e{};
#pragma unroll 1
  for (int round = 0; round < count; ++round) {
    e = propagate(t);
    t = {fmaf(e.x, zero, t.x), fmaf(e.y, zero, t.y), fmaf(e.x, zero, t.tx), fmaf(e.y, zero, t.ty), fmaf(e.x, zero, t.qop)};
  }
  ends[n] = e;
}

struct sample {
  std::vector<fringe::pair<double>> truth;
  track* starts;
  end* ends;

  sample() {
    std::mt19937 generator(2);  // Not the table's tracks.
    std::vector<track> drawn(tracks);
    for (track& t : drawn) truth.push_back(fringe::true_end(t = fringe::random_track(generator)));
    check(cudaMalloc(&starts, tracks * sizeof(track)));
    check(cudaMalloc(&ends, tracks * sizeof(end)));
    check(cudaMemcpy(starts, drawn.data(), tracks * sizeof(track), cudaMemcpyHostToDevice));
  }

  // Prints a line, and returns the larger rms error of x and y in um.
  template <class Transport>
  double measure(const char* name, Transport propagate) const {
    const double time = seconds([&] { evaluate<<<tracks / block, block>>>(propagate, starts, ends, rounds, 0.0f); });
    std::vector<end> found(tracks);
    check(cudaMemcpy(found.data(), ends, tracks * sizeof(end), cudaMemcpyDeviceToHost));
    double x = 0, y = 0;
    for (int n = 0; n < tracks; ++n) x += std::pow(found[n].x - truth[n].x, 2), y += std::pow(found[n].y - truth[n].y, 2);
    x = 1e3 * std::sqrt(x / tracks), y = 1e3 * std::sqrt(y / tracks);
    std::printf("%-34s %10.1f %9.1f %9.1f\n", name, double{tracks} * rounds / time / 1e9, x, y);
    return std::max(x, y);
  }
};

int main() {
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  const sample fresh;
  std::printf("%s\n%-34s %10s %9s %9s\n", gpu.name, "transport", "G tracks/s", "x rms, um", "y rms, um");
  const double error = fresh.measure("network, dp4a", network<false>{});
  fresh.measure("network, tensor cores", network<true>{});
  fresh.measure("2 steps, any 3D map", runge_kutta<2, stored_map<false>>{});
  fresh.measure("2 steps, planes in memory", runge_kutta<2, stored_map<true>>{});
  fresh.measure("2 steps, planes in a texture", runge_kutta<2, texture_map>{});
  fresh.measure("1 step, planes in a texture", runge_kutta<1, texture_map>{});
  return error <= 12 ? 0 : 1;
}
