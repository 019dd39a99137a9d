// The thin layer between the reconstruction and an accelerator. Include this file. `docs/reference/layers.md` describes it.
//
//   struct twice {
//     float* values;
//     unsigned count;
//     GAINSMITH_FN unsigned size() const { return count; }
//     GAINSMITH_FN void operator()(unsigned index) const { values[index] *= 2; }
//   } work = {nullptr, 3};
//
//   layer::queue queue;
//   queue.upload(work.values, {1, 2, 3});
//   queue.for_each(work);
//   const std::vector<float> doubled = queue.fetch(work.values, 3);
#pragma once

#include "queue.cuh"
#include "scan.cuh"
#include "sort.cuh"
