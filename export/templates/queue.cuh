#ifdef __CUDACC__
// Gathers the calls of divergent code into whole warps. Each warp needs a queue of its own, in shared memory:
//
//   __shared__ {{ name }}::queue<int> queues[warps_of_a_block];
//   auto calls = queues[threadIdx.x / 32].gather([&](int tag, {{ "const auto& decision" if "classify" in offers else "auto status, const auto& out" }}) { /* on any lane */ });
//   for (int k = 0; __any_sync(~0u, k < count); ++k) calls.push(k < count && is_wanted, in, tag);
//   calls.flush();
//
// All 32 lanes must come to each push() and to flush() together. The model runs once 32 calls wait.
template <class Tag>
struct queue {
  // An odd number of 16 bytes keeps the rows in different banks.
  static constexpr int groups = (input_count + 3) / 4;
  detail::four<float> rows[32][groups | 1];
  Tag tags[32];

  template <class Handler>
  struct calls {
    queue& waiting;
    Handler handle;
    unsigned count;

    static __device__ __forceinline__ unsigned lane() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32; }

    // Adds this lane's call if it is wanted. The tag tells the handler whose answer it gets.
    __device__ __forceinline__ void push(bool is_wanted, const float (&in)[input_count], const Tag& tag) {
      const unsigned wanted = __ballot_sync(~0u, is_wanted), place = count + __popc(wanted & ((1u << lane()) - 1));
      if (is_wanted && place < 32) put(place, in, tag);
      count += __popc(wanted);
      if (count >= 32) {
        answer(32);
        count -= 32;
        if (is_wanted && place >= 32) put(place - 32, in, tag);
      }
    }

    // Answers the calls that still wait.
    __device__ __forceinline__ void flush() {
      if (count > 0) answer(count);
      count = 0;
    }

    __device__ __forceinline__ void put(unsigned place, const float (&in)[input_count], const Tag& tag) {
      GAINSMITH_UNROLL
      for (int group = 0; group < groups; ++group) {
        detail::four<float> part = {};
        GAINSMITH_UNROLL
        for (int k = 0; k < 4 && 4 * group + k < input_count; ++k) part.at[k] = in[4 * group + k];
        waiting.rows[place][group] = part;
      }
      waiting.tags[place] = tag;
    }

    __device__ __forceinline__ void answer(unsigned rows) {
      const unsigned row = lane() < rows ? lane() : 0;
      float in[input_count];
      __syncwarp();
      GAINSMITH_UNROLL
      for (int group = 0; group < groups; ++group) {
        const detail::four<float> part = waiting.rows[row][group];
        GAINSMITH_UNROLL
        for (int k = 0; k < 4 && 4 * group + k < input_count; ++k) in[4 * group + k] = part.at[k];
      }
      const Tag tag = waiting.tags[row];
      __syncwarp();
{% if "classify" in offers %}
      const decision made = warp_classify(in);
      if (lane() < rows) handle(tag, made);
{% else %}
      float out[output_count];
      const status inputs = warp_infer(in, out);
      if (lane() < rows) handle(tag, inputs, out);
{% endif %}
      __syncwarp();
    }
  };

  template <class Handler>
  __device__ __forceinline__ calls<Handler> gather(Handler handle) { return {*this, handle, 0}; }
};
#endif
