#include <hip/hip_runtime.h>

#include "job.hpp"

__global__ void gains(const update* updates, answer* answers, std::size_t size) {
  const std::size_t n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n < size) answers[n].status = kalman_gain::gain(updates[n].P, updates[n].V, answers[n].K);
}

void check(hipError_t error) {
  if (error != hipSuccess) job::fail(hipGetErrorString(error));
}

int main(int count, char** arguments) {
  job work(count, arguments);
  const std::size_t size = work.updates.size();
  update* updates;
  answer* answers;
  check(hipMalloc(&updates, size * sizeof(update)));
  check(hipMalloc(&answers, size * sizeof(answer)));
  check(hipMemcpy(updates, work.updates.data(), size * sizeof(update), hipMemcpyHostToDevice));
  work.time([&] {
    gains<<<(size + 255) / 256, 256>>>(updates, answers, size);
    check(hipGetLastError());
    check(hipDeviceSynchronize());
  });
  check(hipMemcpy(work.answers.data(), answers, size * sizeof(answer), hipMemcpyDeviceToHost));
  check(hipFree(updates));
  check(hipFree(answers));
  hipDeviceProp_t gpu;
  check(hipGetDeviceProperties(&gpu, 0));
  return work.report(std::string("HIP on ") + gpu.name);
}
