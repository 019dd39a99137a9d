// A merge sort, made of `for_each` alone.
#pragma once

#include <utility>

#include "scan.cuh"

namespace gainsmith::layer {

struct ascending {
  template <class T>
  GAINSMITH_FN bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

namespace detail {

// Merges each two sorted runs of `width` items. An index writes one tile of the result, and finds by bisection how
// many of the items before that tile come from the left run.
template <class T, class Less>
struct merge_runs {
  const T* from;
  T* to;
  u32 count, width;
  Less less;

  GAINSMITH_FN static u32 least(u32 a, u32 b) { return a < b ? a : b; }
  GAINSMITH_FN u32 tile() const { return 2 * least(width, 8); }
  GAINSMITH_FN u32 size() const { return tiles_of(count, tile()); }

  GAINSMITH_FN void operator()(u32 index) const {
    const u32 first = index * tile(), start = first / width / 2 * 2 * width, before = first - start;
    const u32 lefts = least(width, count - start), rights = least(width, count - start - lefts);
    const T *left = from + start, *right = left + lefts;
    u32 l = before - least(before, rights);
    for (u32 high = least(before, lefts); l < high;) {
      const u32 middle = (l + high) / 2;
      if (less(right[before - middle - 1], left[middle])) high = middle;
      else l = middle + 1;
    }
    for (u32 k = first, r = before - l; k < least(first + tile(), count); ++k) {
      to[k] = l == lefts || (r < rights && less(right[r], left[l])) ? right[r++] : left[l++];
    }
  }
};

}  // namespace detail

// Sorts items on the device, and keeps the order of equal ones. `less` is GAINSMITH_FN.
template <class T, class Less = ascending>
void stable_sort(queue& q, T* items, u32 count, Less less = {}) {
  T *from = items, *to = q.scratch<T>(count);
  // A last pass over one whole run only brings it home.
  for (u64 width = 1; width < count || from != items; width *= 2) {
    q.for_each(detail::merge_runs<T, Less>{from, to, count, static_cast<u32>(width), less});
    std::swap(from, to);
  }
}

}  // namespace gainsmith::layer
