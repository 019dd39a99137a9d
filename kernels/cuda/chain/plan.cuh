// Lets a plan of `generated/device` run on a queue of the layer.
#pragma once

#include "../layer/layer.cuh"
#include "../primitives.cuh"

namespace gainsmith::chain {

// `Job` is the plan's batch, or a type that derives from it and that the stages take in its place.
template <class Job>
struct planned_queue {
  layer::queue& queue;
  const Job& job;

  template <class T>
  void reserve(T*& buffer, layer::u64 count) { queue.reserve(count, buffer); }

  template <class Stage, class Batch>
  void run(formulas::Tag<Stage>, const Batch&, layer::u32 round) { queue.run<Stage>(job, round); }

  void lap(layer::u32) {}
};

}  // namespace gainsmith::chain
