// Every stage of the chain.
#pragma once

#include "../../fit/arguments.cuh"
#include "binning.cuh"
#include "clustering.cuh"
#include "fits.cuh"
#include "generic_fit.cuh"
#include "graph.cuh"
#include "loopers.cuh"
#include "ntuplets.cuh"
#include "tracks.cuh"
#include "vertices.cuh"

namespace gainsmith::chain {
// It is defined in `chain/chain.cuh`, and named in `selector.cuh`, which kernels include without that file.
template <class Field, class Gain, class Triplets, class Ntuplets, class Electrons, class LaterNtuplets, class Tracks>
class reconstruction;
}  // namespace gainsmith::chain
