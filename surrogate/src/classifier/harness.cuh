// The part of the harness for a classifier's header. It follows verify.cuh.

namespace gainsmith_harness {

using classify_in = float[model::input_count];

constexpr int score_count = model::class_count > 2 ? 1 + model::class_count : 1;

// classify() on a row.
struct classify_out {
  int status, pass, margin, label;
  float scores[score_count];  // The signal's, and then each class's.
};

static_assert(sizeof(classify_out) == 4 * (4 + score_count));

template <class Decision>
HARNESS_FUNCTION void reply(const Decision& made, classify_out& out) {
  out = {static_cast<int>(made.inputs), made.pass, made.margin, made.label, {made.score}};
  if constexpr (model::class_count > 2 && sizeof(Decision) > 0) {
    for (int k = 0; k < model::class_count; ++k) out.scores[k + 1] = made.probabilities[k];
  }
}

HARNESS_FUNCTION inline void classify(const classify_in& in, classify_out& out) { reply(model::classify(in), out); }
HARNESS_KERNEL(classify)

#ifdef __CUDACC__
__device__ inline void warp_classify(const classify_in& in, classify_out& out) { reply(model::warp_classify(in), out); }
HARNESS_WARP_KERNEL(classify, warp_classify)
#endif

}  // namespace gainsmith_harness
