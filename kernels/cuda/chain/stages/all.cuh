// Every stage of the chain.
#pragma once

#include "binning.cuh"
#include "clustering.cuh"
#include "fits.cuh"
#include "generic_fit.cuh"
#include "graph.cuh"
#include "loopers.cuh"
#include "ntuplets.cuh"
#include "tracks.cuh"
#include "vertices.cuh"
