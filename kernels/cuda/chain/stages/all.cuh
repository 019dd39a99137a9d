// Every stage of the chain.
#pragma once

#include "binning.cuh"
#include "clustering.cuh"
#include "generic_fit.cuh"
#include "graph.cuh"
#include "ntuplets.cuh"
#include "tracks.cuh"
#include "vertices.cuh"
