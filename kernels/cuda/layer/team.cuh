// A team: threads that work on one index together. On an NVIDIA GPU they are neighbours in a warp, under every back end
// that CUDA's compiler builds. Everywhere else a team is one thread, so that the same source runs.
#pragma once

#include "device.cuh"

namespace gainsmith::layer {

class team {
 public:
  // `wanted` is 1, 2, 4, 8, 16 or 32.
  GAINSMITH_FN explicit team([[maybe_unused]] u32 wanted) {
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    threads = wanted;
#endif
  }

  GAINSMITH_FN u32 size() const { return threads; }
  GAINSMITH_FN u32 rank() const { return lane & (threads - 1); }

  // The value that the member of this rank has. Every member must call it.
  template <class T>
  GAINSMITH_FN T share(T value, [[maybe_unused]] u32 from) const {
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
    if (threads == 1) return value;
    const u32 members = ~0u >> (32 - threads) << (lane - rank());
    u32 words[sizeof(T) / sizeof(u32)];
    static_assert(sizeof words == sizeof value);
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (u32& word : words) word = __shfl_sync(members, word, lane - rank() + from);
    memcpy(&value, words, sizeof value);
#endif
    return value;
  }

 private:
  u32 threads = 1, lane = 0;
};

// `atomic_add` to a counter that all threads share. On an NVIDIA GPU, those of a warp that call it together make one
// atomic operation.
template <class T>
GAINSMITH_FN T claim(T& counter, u32 more) {
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
  u32 earlier, before = 0, total = 0;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(earlier));
  const u32 callers = __activemask();
  for (u32 bit = 0; __any_sync(callers, more != 0); ++bit, more >>= 1) {
    const u32 votes = __ballot_sync(callers, more & 1);
    before += __popc(votes & earlier) << bit, total += __popc(votes) << bit;
  }
  const T start = (callers & earlier) == 0 ? atomicAdd(&counter, T(total)) : 0;
  return __shfl_sync(callers, start, __ffs(callers) - 1) + before;
#else
  return atomic_add<T>(counter, more);
#endif
}

// The share of one of a GPU's threads.
template <class Work>
GAINSMITH_FN void run_strided(const Work& work, u32 thread, u32 threads) {
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
  // The threads of a warp that have gone different ways would not meet again by themselves.
  for (u32 index = thread, size = work.size(); index - thread % 32 < size; index += threads) {
    if (index < size) work(index);
    __syncwarp();
  }
#else
  for (u32 index = thread, size = work.size(); index < size; index += threads) work(index);
#endif
}

// A stage of a batch, as work. Each index goes to every member of a team of `Stage::team_size(batch)`.
template <class Stage, class Batch>
struct stage_work {
  Batch batch;
  u32 round;

  GAINSMITH_FN u32 size() const { return Stage::size(batch, round) * members(); }
  GAINSMITH_FN void operator()(u32 index) const { Stage::run(batch, index / members(), round); }
  GAINSMITH_FN u32 members() const { return team(Stage::team_size(batch)).size(); }
};

// The base of a stage whose every index is one thread's.
struct solo_stage {
  template <class Batch>
  GAINSMITH_FN static u32 team_size(const Batch&) { return 1; }
};

}  // namespace gainsmith::layer
