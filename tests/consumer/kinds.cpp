// Calls a header of each kind but the residual gain, and exits 1 unless each refuses an input that is NaN.

#include "compact.cuh"
#include "noisy.cuh"
#include "several.cuh"
#include "table.cuh"
#include "two.cuh"

#ifdef __CUDACC__
__host__ __device__
#endif
static bool all_refuse(float x) {
  float P[6][6] = {{x}}, V[2][2] = {{1, 0}, {0, 1}}, K[6][2], W[2][2], out[table::output_count];
  float values[noisy::output_count];
  noisy::component mixtures[noisy::target_count][noisy::component_count];
  return compact::gain(P, V, K) == compact::status::invalid && !compact::weight({2, {0, 1}, {1, 1}}, {{x, 0}, {0, 1}}, V, W) &&
         table::infer({x}, out) == table::status::invalid && several::classify({x}).probabilities[0] <= 0 &&
         !two::classify({x}).pass && noisy::infer({x}, values) == noisy::status::invalid &&
         noisy::mixture({x}, mixtures) == noisy::status::invalid;
}

#ifdef __CUDACC__
__global__ void kernel(float* x) { *x = all_refuse(*x) + several::warp_classify({*x}).score; }
#endif

int main() { return !all_refuse(NAN) || all_refuse(1); }
