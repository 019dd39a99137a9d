// Volatile, or a caller's loop would try to keep all of the tables in registers.
__device__ __forceinline__ unsigned lane() {
  unsigned number;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(number));
  return number;
}
