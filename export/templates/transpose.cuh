// Element j of the lane at place p trades with element p of the lane at place j.
template <class T>
__device__ __forceinline__ void transpose(T (&values)[4]) {
  GAINSMITH_UNROLL
  for (int k = 0; k < 4; ++k) {
    const int distance = 1 + k / 2, low = k % 2 * (3 - distance), high = low + distance;
    const bool is_high = lane() & distance;
    const T taken = __shfl_xor_sync(~0u, is_high ? values[low] : values[high], distance);
    values[low] = is_high ? taken : values[low];
    values[high] = is_high ? values[high] : taken;
  }
}
