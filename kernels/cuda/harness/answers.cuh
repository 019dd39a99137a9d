// A header and the plain code of its source, each as a function from a row to one number that needs all of its work.
// The launcher defines HARNESS_CLASSIFIES as whether the header is a classifier's.

#ifdef __CUDACC__
#define HARNESS_INLINE __device__ __forceinline__
#else
#define HARNESS_INLINE inline
#endif

namespace gainsmith_harness {

using row = float[model::input_count];

template <int Count>
HARNESS_INLINE float total(const float (&numbers)[Count]) {
  float sum = numbers[0];
  for (int k = 1; k < Count; ++k) sum += numbers[k];
  return sum;
}

// It is spared the check for NaN, and a classifier's cuts.
HARNESS_INLINE float by_source(const row& in) {
  float out[source::outputs];
  source::run(in, out);
  return total(out);
}

#if HARNESS_CLASSIFIES
template <class Decision>
HARNESS_INLINE float number_of(const Decision& made) { return made.pass ? made.score : -made.score; }

HARNESS_INLINE float by_thread(const row& in) { return number_of(model::classify(in)); }
#ifdef __CUDACC__
HARNESS_INLINE float by_warp(const row& in) { return number_of(model::warp_classify(in)); }
#endif
#else
using outputs_row = float[model::output_count];

HARNESS_INLINE float number_of(model::status status, const outputs_row& out) { return status == model::status::invalid ? -1 : total(out); }

HARNESS_INLINE float by_thread(const row& in) {
  outputs_row out;
  return number_of(model::infer(in, out), out);
}
#ifdef __CUDACC__
HARNESS_INLINE float by_warp(const row& in) {
  outputs_row out;
  return number_of(model::warp_infer(in, out), out);
}
#endif
#endif

}  // namespace gainsmith_harness
