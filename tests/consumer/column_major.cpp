// A caller whose matrices are stored column by column, as traccc's and Eigen's are.

#include "kalman_gain.cuh"

#ifdef __CUDACC__
__host__ __device__
#endif
kalman_gain::status column_major_gain(const float* P, kalman_gain::projection h, const float* V, float* K) {
  float p[6][6], v[2][2], k[6][2];
  for (int n = 0; n < 36; ++n) p[n % 6][n / 6] = P[n];
  for (int n = 0; n < 4; ++n) v[n % 2][n / 2] = V[n];
  const kalman_gain::status status = kalman_gain::gain(p, h, v, k);
  for (int n = 0; n < 12; ++n) K[n] = k[n % 6][n / 6];
  return status;
}

#ifdef __CUDACC__
// H is known at run time only, which must not push the matrices into local memory.
__global__ void gains(const float* P, const kalman_gain::projection* h, const float* V, float* K, kalman_gain::status* status) {
  const unsigned n = threadIdx.x;
  status[n] = column_major_gain(P + 36 * n, h[n], V + 4 * n, K + 12 * n);
}
#endif
