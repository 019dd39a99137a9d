// The arrays of the generic fit kernels, whose elements `kernels/cuda/fit/data.cuh` declares.
//
// Translated from tracking/formulas/src/device/generic_fit.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"

namespace gainsmith::formulas::device {
GAINSMITH_FORMULAS_BEGIN

// What a generic kernel reads and writes.
struct GenericFit {
  // The `fit::crossing`s of all tracks.
  Array<u32, 8>* crossings;
  // A `fit::track` for each track.
  Array<u32, 32>* seeds;
  // A `fit::result` for each track.
  Array<u32, 60>* results;
  // The number of tracks.
  u32 track_count;
  // The most crossings that they have.
  u32 crossing_count;

  template <class Device> GAINSMITH_PLAN void reserve(Device& device, u32 track_count, u32 crossing_count);
};

// Makes room for so many tracks and crossings.
template <class Device> GAINSMITH_PLAN void GenericFit::reserve(Device& device, u32 track_count, u32 crossing_count) {
  this->track_count = track_count;
  this->crossing_count = crossing_count;
  device.reserve(this->crossings, u64(crossing_count));
  device.reserve(this->seeds, u64(track_count));
  device.reserve(this->results, u64(track_count));
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::device
