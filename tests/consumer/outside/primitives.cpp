// Each of the layer's operations against the standard library.

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <tuple>

#include "layer/layer.cuh"

using namespace gainsmith::layer;

struct item {
  u32 key, position;

  bool operator==(const item& other) const { return key == other.key && position == other.position; }
};

struct by_key {
  GAINSMITH_FN bool operator()(const item& a, const item& b) const { return a.key < b.key; }
};

struct numbers {
  u32 *all, *odd, *odd_count;
  u64 *sum, *most;
  u32 count;
};

struct keep_odd : solo_stage {
  GAINSMITH_FN static u32 size(const numbers& n, u32) { return n.count; }

  GAINSMITH_FN static void run(const numbers& n, u32 index, u32) {
    if (n.all[index] % 2) n.odd[claim(*n.odd_count, 1u)] = n.all[index];
  }
};

// The host never learns this stage's size.
struct sum_odd : solo_stage {
  GAINSMITH_FN static u32 size(const numbers& n, u32) { return *n.odd_count; }

  GAINSMITH_FN static void run(const numbers& n, u32 index, u32 round) {
    atomic_add<u64>(*n.sum, n.odd[index]);
    atomic_max(*n.most, u64{n.odd[index]} << round);
  }
};

static bool stages_count_and_follow_each_other(queue& q, const std::vector<u32>& values) {
  static numbers n;
  n.count = static_cast<u32>(values.size());
  q.upload(n.all, values), q.reserve(n.count, n.odd);
  q.upload(n.odd_count, {0}), q.upload(n.sum, {0}), q.upload(n.most, {0});
  q.run<keep_odd>(n), q.run<sum_odd>(n), q.run<sum_odd>(n, 20);
  u64 sum = 0, most = 0;
  for (const u64 value : values) sum += value % 2 * value, most = std::max(most, value % 2 * value);
  return q.fetch(n.sum, 1)[0] == 2 * sum && q.fetch(n.most, 1)[0] == most << 20;
}

static bool it_scans(queue& q, std::vector<u32> values) {
  static u32* on_device;
  q.upload(on_device, values);
  exclusive_scan(q, on_device, static_cast<u32>(values.size()));
  std::exclusive_scan(values.begin(), values.end(), values.begin(), 0u);
  return q.fetch(on_device, values.size()) == values;
}

static bool it_sorts_and_keeps_ties_in_order(queue& q, const std::vector<u32>& values) {
  std::vector<item> items;
  for (const u32 value : values) items.push_back({value % 500, static_cast<u32>(items.size())});
  static item* on_device;
  q.upload(on_device, items);
  stable_sort(q, on_device, static_cast<u32>(items.size()), by_key{});
  std::sort(items.begin(), items.end(), [](item a, item b) { return std::tie(a.key, a.position) < std::tie(b.key, b.position); });
  return q.fetch(on_device, items.size()) == items;
}

int main() {
  queue q;
  std::mt19937 random;
  int failures = 0;
  // Around the edges of tiles and past a GPU's grid. The arrays grow, and are then used again.
  for (const size_t count : {0, 1, 2, 31, 32, 33, 1023, 1025, 32769, 300007, 17}) {
    std::vector<u32> values(count);
    for (u32& value : values) value = static_cast<u32>(random());
    const auto check = [&](const char* name, bool holds) {
      if (!holds) ++failures, std::printf("the %s failed on %zu values\n", name, count);
    };
    check("stages", stages_count_and_follow_each_other(q, values));
    check("scan", it_scans(q, values));
    check("sort", it_sorts_and_keeps_ties_in_order(q, values));
  }
  std::printf("%s on %s: %d failures\n", queue::name, q.device().c_str(), failures);
  return failures != 0;
}
