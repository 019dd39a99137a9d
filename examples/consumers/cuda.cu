// Computes gains with each thread by itself on dp4a, and then with each warp together on tensor cores.

#include "job.hpp"

__global__ void by_thread(const update* __restrict__ updates, answer* __restrict__ answers, unsigned size) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n < size) answers[n].status = kalman_gain::gain(updates[n].P, updates[n].V, answers[n].K);
}

__global__ void by_warp(const update* __restrict__ updates, answer* __restrict__ answers, unsigned size) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  // A thread past the end may not leave: its warp needs it.
  const update& u = updates[n < size ? n : 0];
  answer a;
  a.status = kalman_gain::warp_gain(u.P, u.V, a.K);
  if (n < size) answers[n] = a;
}

void check(cudaError_t error) {
  if (error != cudaSuccess) job::fail(cudaGetErrorString(error));
}

template <class T>
T* on_device(const std::vector<T>& values) {
  T* copy;
  check(cudaMalloc(&copy, values.size() * sizeof(T)));
  check(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

int run(job work, decltype(by_thread) kernel, const std::string& name) {
  const unsigned size = work.updates.size();
  update* updates = on_device(work.updates);
  answer* answers = on_device(work.answers);
  work.time([&] {
    kernel<<<(size + 127) / 128, 128>>>(updates, answers, size);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  });
  check(cudaMemcpy(work.answers.data(), answers, size * sizeof(answer), cudaMemcpyDeviceToHost));
  check(cudaFree(updates));
  check(cudaFree(answers));
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  return work.report(name + " on " + gpu.name);
}

int main(int count, char** arguments) {
  const job work(count, arguments);
  const int failed = run(work, by_thread, "CUDA's gain");
  return failed | run(work, by_warp, "CUDA's warp_gain");
}
