// What the back ends share. Each is a class `backend` with these members, of which only `wait` must wait:
//
//   name, device()            Its own name, and in words what it runs on.
//   is_gpu()
//   allocate(bytes)           Memory where it runs.
//   allocate_pinned(bytes)    Host memory that it copies from and to fastest, or null if any will do.
//   upload(to, from, bytes), download(to, from, bytes)
//   for_each(work)            Calls `work(index)` for each index below `work.size()`. It reads that size where it runs.
//   wait()
#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>

#include "../team.cuh"

namespace gainsmith::layer {

using memory = std::shared_ptr<void>;

// The host does not know how many indices a stage will have, so a GPU always gets this grid.
constexpr u32 block_threads = 64, blocks_per_multiprocessor = 24;
// On a CPU the indices are cut into so many slices for each thread, since some take far longer than others.
constexpr u32 slices_per_thread = 16;

template <class Work>
GAINSMITH_FN void run_slice(const Work& work, u32 slice, u32 slices) {
  const u64 size = work.size();
  const u32 end = static_cast<u32>(size * (slice + 1) / slices);
  for (u32 index = static_cast<u32>(size * slice / slices); index < end; ++index) work(index);
}

inline std::string cpu_threads(size_t count) { return std::to_string(count) + (count == 1 ? " CPU thread" : " CPU threads"); }

// The base of a back end that runs in the host's memory, and has ended its work when `for_each` returns.
struct host_backend {
  bool is_gpu() const { return false; }
  memory allocate(size_t bytes) { return {::operator new(bytes), [](void* own) { ::operator delete(own); }}; }
  memory allocate_pinned(size_t) { return nullptr; }
  void upload(void* to, const void* from, size_t bytes) { memcpy(to, from, bytes); }
  void download(void* to, const void* from, size_t bytes) { memcpy(to, from, bytes); }
  void wait() {}
};

}  // namespace gainsmith::layer
