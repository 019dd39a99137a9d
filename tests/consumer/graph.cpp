// Uses each function of a graph's header. CLASSIFIES tells whether it is a classifier's.
#include "net.cuh"

using row = float[net::input_count];

#if CLASSIFIES
#define ANSWER(prefix, in, out) (out[0] = net::prefix##classify(in).score)
using answer = float[1];
#else
#define ANSWER(prefix, in, out) static_cast<void>(net::prefix##infer(in, out))
using answer = float[net::output_count];
#endif

void on_the_host(const row& in, answer& out) { ANSWER(, in, out); }

#ifdef __CUDACC__
__global__ void in_threads(const row* in, answer* out) { ANSWER(, in[threadIdx.x], out[threadIdx.x]); }
__global__ void in_warps(const row* in, answer* out) { ANSWER(warp_, in[threadIdx.x], out[threadIdx.x]); }
#endif
