// Sorts a lone event's cells by module and channel, and makes hits of their clusters.
#pragma once

#include "views.cuh"

namespace gainsmith::stages {

struct module_stage : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.detector.settings.modules; }
};

struct cell_stage : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.clustering.cell_count; }
};

struct clear_runs : module_stage {
  GAINSMITH_FN static void run(const Batch& b, u32 module, u32) {
    b.clustering.runs[module] = {};
    if (module == 0) *b.clustering.count = {};
  }
};

struct count_cells : cell_stage {
  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const device::Clustering& c = b.clustering;
    c.labels[index] = atomic_add(c.runs[c.cells[index].module].cells, 1u);
    b.hits[c.given_hits + index].module = kNone;
  }
};

struct place_runs : module_stage {
  GAINSMITH_FN static void run(const Batch& b, u32 module, u32) {
    device::Run& run = b.clustering.runs[module];
    run.first = claim(b.clustering.count->cells, run.cells);
  }
};

struct fill_runs : cell_stage {
  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const device::Clustering& c = b.clustering;
    c.sources[0][c.runs[c.cells[index].module].first + c.labels[index]] = index;
  }
};

// Each cell counts those of its module that come before it.
struct sort_cells : cell_stage {
  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const device::Clustering& c = b.clustering;
    const auto tie_key = [&](u32 source) { return u64{to_bits(c.cells[source].value)} << 32 | source; };
    const u32 source = c.sources[0][index];
    const Cell cell = c.cells[source];
    const device::Run run = c.runs[cell.module];
    u32 position = run.first;
    for (u32 k = 0; k < run.cells; ++k) {
      const u32 other = c.sources[0][run.first + k];
      const u64 key = c.cells[other].key();
      position += key != cell.key() ? key < cell.key() : tie_key(other) < tie_key(source);
    }
    c.sorted[position] = cell, c.sources[1][position] = source;
  }
};

struct make_clusters : module_stage {
  GAINSMITH_FN static void run(const Batch& b, u32 module, u32) {
    const device::Clustering& c = b.clustering;
    const device::Run run = c.runs[module];
    const u32 found = find_components(c.sorted + run.first, run.cells, c.labels + run.first, c.components + run.first);
    const u32 first = claim(c.count->clusters, found);
    for (u32 k = 0; k < found; ++k) {
      const Component component = c.components[run.first + k];
      const u32 hit = c.given_hits + c.sources[1][run.first + component.first];
      b.hits[hit] = c.readouts[module].hit(module, component);
      c.clusters[first + k] = {component, module, hit};
    }
  }
};

}  // namespace gainsmith::stages
