// A queue that is made on device 1 is used and destroyed by a thread whose current device is 0.

#include <cstdio>
#include <thread>

#include "two_gpus.hpp"
// The test has put CUDA's back end in the place of the serial one.
#include "layer/layer.cuh"

struct note_device {
  int* device;
  GAINSMITH_FN unsigned size() const { return 1; }
  GAINSMITH_FN void operator()(unsigned) const { *device = current_gpu; }
};

int main() {
  cudaSetDevice(1);
  auto queue = std::make_unique<gainsmith::layer::queue>();
  std::thread([&] {
    note_device work = {nullptr};
    queue->upload(work.device, {-1});
    queue->for_each(work);
    const int device = queue->fetch(work.device, 1)[0];
    queue.reset();
    std::printf("ran on %d, left the thread on %d, with %d wrong calls\n", device, current_gpu, calls_on_the_wrong_gpu);
  }).join();
}
