// A prefix sum, made of `for_each` alone.
#pragma once

#include "queue.cuh"

namespace gainsmith::layer {
namespace detail {

// One index takes so many values.
constexpr u32 scan_tile = 32;

GAINSMITH_FN u32 tiles_of(u32 count, u32 tile) { return count / tile + (count % tile > 0); }

template <class T>
struct sum_tiles {
  const T* values;
  T* sums;
  u32 count;

  GAINSMITH_FN u32 size() const { return tiles_of(count, scan_tile); }

  GAINSMITH_FN void operator()(u32 tile) const {
    T sum = 0;
    for (u32 k = tile * scan_tile; k < count && k < (tile + 1) * scan_tile; ++k) sum += values[k];
    sums[tile] = sum;
  }
};

template <class T>
struct scan_tiles {
  T* values;
  const T* starts;  // Of each tile. A lone tile has none.
  u32 count;

  GAINSMITH_FN u32 size() const { return tiles_of(count, scan_tile); }

  GAINSMITH_FN void operator()(u32 tile) const {
    T sum = starts ? starts[tile] : 0;
    for (u32 k = tile * scan_tile; k < count && k < (tile + 1) * scan_tile; ++k) {
      const T value = values[k];
      values[k] = sum, sum += value;
    }
  }
};

template <class T>
void scan(queue& q, T* values, u32 count, T* sums) {
  const u32 tiles = tiles_of(count, scan_tile);
  if (tiles > 1) {
    q.for_each(sum_tiles<T>{values, sums, count});
    scan(q, sums, tiles, sums + tiles);
  }
  q.for_each(scan_tiles<T>{values, tiles > 1 ? sums : nullptr, count});
}

}  // namespace detail

// Replaces each value on the device by the sum of those before it. For the total, scan one more.
template <class T>
void exclusive_scan(queue& q, T* values, u32 count) {
  // The sums of every level together.
  detail::scan(q, values, count, q.scratch<T>(count / (detail::scan_tile - 1) + 8));
}

}  // namespace gainsmith::layer
