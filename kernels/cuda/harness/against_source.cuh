// The throughput of a header beside that of its source, with inputs in registers. It follows answers.cuh.

namespace gainsmith_harness {

// A thread's row. Between calls every input takes in a number, times a zero that the compiler cannot see.
struct moving_row {
  row in;

  __device__ __forceinline__ moving_row(const void* cases, unsigned count) {
#pragma unroll
    for (int k = 0; k < model::input_count; ++k) in[k] = static_cast<const row*>(cases)[thread() % count][k];
  }

  __device__ __forceinline__ void take_in(float number, float zero) {
#pragma unroll
    for (float& input : in) input = fmaf(number, zero, input);
  }
};

template <float (*Answer)(const row&)>
__device__ __forceinline__ float repeat_row(const void* cases, unsigned count, int rounds, float zero) {
  moving_row own(cases, count);
  float answer = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) own.take_in(answer = Answer(own.in), zero);
  return answer;
}

BENCH_KERNEL(source) { sink[thread()] = repeat_row<by_source>(cases, count, rounds, zero); }
BENCH_KERNEL(thread) { sink[thread()] = repeat_row<by_thread>(cases, count, rounds, zero); }
BENCH_KERNEL(warp) { sink[thread()] = repeat_row<by_warp>(cases, count, rounds, zero); }

// Divergent callers: a lane calls in every fourth turn of a loop that is a half to one and a half times as long as
// the average. On average it makes `rounds` calls.
__device__ __forceinline__ int turns(int rounds) { return 4 * (rounds / 2 + static_cast<int>(threadIdx.x * 13 % 32) * rounds / 31); }
__device__ __forceinline__ bool is_calling(int turn) { return (turn + threadIdx.x) % 4 == 0; }

BENCH_KERNEL(sparse_source) {
  moving_row own(cases, count);
  float sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < turns(rounds); ++turn) {
    own.take_in(static_cast<float>(turn), zero);
    if (is_calling(turn)) sum += by_source(own.in);
  }
  sink[thread()] = sum;
}

#if HARNESS_QUEUES
struct add_for_caller {
  float* sums;

  template <class... Answer>
  __device__ __forceinline__ void operator()(unsigned caller, const Answer&... answer) const { atomicAdd(&sums[caller], number_of(answer...)); }
};

BENCH_KERNEL(sparse_queue) {
  __shared__ model::queue<unsigned> queues[HARNESS_BLOCK / 32];
  __shared__ float sums[HARNESS_BLOCK];
  moving_row own(cases, count);
  sums[threadIdx.x] = 0;
  auto calls = queues[threadIdx.x / 32].gather(add_for_caller{sums});
#pragma unroll 1
  for (int turn = 0; __any_sync(~0u, turn < turns(rounds)); ++turn) {
    own.take_in(static_cast<float>(turn), zero);
    calls.push(turn < turns(rounds) && is_calling(turn), own.in, threadIdx.x);
  }
  calls.flush();
  sink[thread()] = sums[threadIdx.x];
}
#endif

}  // namespace gainsmith_harness
