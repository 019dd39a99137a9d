// The throughput of an INT8 network alone. It follows verify.cuh and kernel.cuh, whose definitions it uses.

namespace gainsmith_harness {

using model::detail::four;
using model::detail::input_words;
using model::detail::outputs;
using model::detail::per_thread;
using model::detail::per_warp;

// With codes in registers. Each round's outputs enter the next one's codes.
template <class Engine>
__device__ __forceinline__ float repeat_network(int rounds) {
  unsigned codes[input_words], result = 0;
#pragma unroll
  for (int k = 0; k < input_words; ++k) codes[k] = (thread() + 77 * k) * 2654435761u;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    int sums[outputs];
    Engine::run(codes, sums);
#pragma unroll
    for (int k = 0; k < (outputs > input_words ? outputs : input_words); ++k) codes[k % input_words] ^= sums[k % outputs];
  }
#pragma unroll
  for (int k = 0; k < input_words; ++k) result ^= codes[k];
  return __uint_as_float(result);
}

BENCH_KERNEL(network) { sink[thread()] = repeat_network<per_thread>(rounds); }
BENCH_KERNEL(warp_network) { sink[thread()] = repeat_network<per_warp>(rounds); }

// The limit: as many bare dp4a as the network has, HARNESS_DP4A, in eight independent chains.
BENCH_KERNEL(dp4a) {
  const unsigned codes = thread();
  unsigned sums[8];
#pragma unroll
  for (int k = 0; k < 8; ++k) sums[k] = (codes + k) * 2654435761u;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < HARNESS_DP4A; ++k) {
      asm volatile("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sums[k % 8]) : "r"(codes), "r"(count));
    }
  }
  sink[thread()] = __uint_as_float(sums[0] ^ sums[1] ^ sums[2] ^ sums[3] ^ sums[4] ^ sums[5] ^ sums[6] ^ sums[7]);
}

// From memory to memory: `cases` holds `count` rows of codes, and `sink` takes their outputs.
BENCH_KERNEL(batch_mma) { model::detail::batch<per_warp>(static_cast<const unsigned char*>(cases), sink, count); }

// The same by dp4a, with the widest loads and stores that the shape allows.
BENCH_KERNEL(batch_dp4a) {
  constexpr int width = model::detail::input_codes;
  struct alignas(width % 16 == 0 ? 16 : 4) words { unsigned at[input_words]; };
  struct alignas(outputs % 4 == 0 ? 16 : outputs % 2 == 0 ? 8 : 4) floats { float at[outputs]; };
  for (size_t row = thread(); row < count; row += gridDim.x * blockDim.x) {
    const unsigned char* start = static_cast<const unsigned char*>(cases) + row * width;
    words codes;
    if constexpr (width % 4 == 0) {
      codes = *reinterpret_cast<const words*>(start);
    } else {
#pragma unroll
      for (int word = 0; word < input_words; ++word) codes.at[word] = model::detail::load_word(start, word);
    }
    floats y;
    model::detail::infer(codes.at, y.at);
    reinterpret_cast<floats*>(sink)[row] = y;
  }
}

}  // namespace gainsmith_harness
