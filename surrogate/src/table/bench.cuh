// The throughput of a table's model, with inputs in registers. It follows the harness's bench.cuh.

namespace gainsmith_harness {

// Between rounds every input takes in an output, times a zero that the compiler cannot see.
template <class Engine>
__device__ __forceinline__ float repeat_infer(const void* cases, unsigned count, int rounds, float zero) {
  constexpr int inputs = model::input_count, results = model::output_count;
  float in[inputs], out[results], sum = 0;
#pragma unroll
  for (int k = 0; k < inputs; ++k) in[k] = static_cast<const infer_in*>(cases)[thread() % count][k];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    sum += model::detail::infer_on<Engine>(in, out) == model::status::inside;
#pragma unroll
    for (int k = 0; k < (results > inputs ? results : inputs); ++k) in[k % inputs] = fmaf(out[k % results], zero, in[k % inputs]);
  }
#pragma unroll
  for (int k = 0; k < inputs; ++k) sum += in[k];
  return sum;
}

BENCH_KERNEL(infer) { sink[thread()] = repeat_infer<per_thread>(cases, count, rounds, zero); }
BENCH_KERNEL(warp_infer) { sink[thread()] = repeat_infer<per_warp>(cases, count, rounds, zero); }

}  // namespace gainsmith_harness
