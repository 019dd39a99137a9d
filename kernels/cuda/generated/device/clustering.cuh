// An event's cells on their way to hits.
//
// The event has a place for a hit for each cell, after those of the hits that were given. A cluster takes the place of its
// first cell and the others stay blank, so that no position depends on the order in which threads run.
//
// Translated from tracking/formulas/src/device/clustering.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../clusters.cuh"

namespace gainsmith::formulas::device {
GAINSMITH_FORMULAS_BEGIN

struct Cluster;
struct ClusterCounters;
struct Clustering;

// Where a module's cells stand once they are sorted.
struct Run {
  u32 first;
  u32 cells;
};

// A component with the hit that it has become.
struct Cluster {
  Component component;
  u32 module;
  // Its position among the event's hits.
  u32 hit;
};

struct ClusterCounters {
  u32 cells;
  u32 clusters;
};

struct Clustering {
  ClusterCounters* count;
  // For each module.
  Readout* readouts;
  Cell* cells;
  Run* runs;
  // For each cell: first its place in its run, and then the label of a sorted cell.
  u32* labels;
  // The position among `cells` of each cell of the runs, before they are sorted and after.
  Array<u32*, 2> sources;
  Cell* sorted;
  Component* components;
  Cluster* clusters;
  u32 cell_count;
  // The hits that were given beside the cells.
  u32 given_hits;

  template <class Device> GAINSMITH_PLAN void reserve(Device& device, u32 modules, u32 given_hits, u32 cell_count);
};

// Sizes every buffer that is not uploaded.
template <class Device> GAINSMITH_PLAN void Clustering::reserve(Device& device, u32 modules, u32 given_hits,
    u32 cell_count) {
  this->given_hits = given_hits;
  this->cell_count = cell_count;
  device.reserve(this->count, 1u);
  device.reserve(this->runs, u64(modules));
  device.reserve(this->labels, u64(cell_count));
  device.reserve(this->sources[0], u64(cell_count));
  device.reserve(this->sources[1], u64(cell_count));
  device.reserve(this->sorted, u64(cell_count));
  device.reserve(this->components, u64(cell_count));
  device.reserve(this->clusters, u64(cell_count));
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::device
