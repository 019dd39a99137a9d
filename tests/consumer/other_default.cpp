// A queue is made while OpenMP's default device is 1, and used while it is 0.

#include <cstdio>

#include "layer/layer.cuh"

struct store_seven {
  int* value;
  GAINSMITH_FN unsigned size() const { return 1; }
  GAINSMITH_FN void operator()(unsigned) const { *value = 7; }
};

int main() {
  omp_set_default_device(1);
  gainsmith::layer::queue queue;
  omp_set_default_device(0);
  store_seven work = {nullptr};
  queue.upload(work.value, {0});
  queue.for_each(work);
  std::puts(queue.device().c_str());
  return queue.fetch(work.value, 1)[0] != 7;
}
