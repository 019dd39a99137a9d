//! The C++ that users embed.

use crate::{chain, fit, navigate, straws};

pub(crate) const LAYER: &[(&str, &str)] = embed![
    "layer/backends/alpaka.cuh",
    "layer/backends/common.cuh",
    "layer/backends/cuda_hip.cuh",
    "layer/backends/kokkos.cuh",
    "layer/backends/openmp.cuh",
    "layer/backends/openmp_target.cuh",
    "layer/backends/serial.cuh",
    "layer/backends/stdpar.cuh",
    "layer/backends/sycl.cuh",
    "layer/device.cuh",
    "layer/layer.cuh",
    "layer/queue.cuh",
    "layer/scan.cuh",
    "layer/sort.cuh",
];

/// What `find_package(gainsmith)` reads: each path beside the include folder, and its text.
pub const CMAKE_PACKAGE: &[(&str, &str)] = &[
    ("cmake/Gainsmith.cmake", include_str!("../cmake/Gainsmith.cmake")),
    ("cmake/gainsmith-config.cmake", include_str!("../cmake/gainsmith-config.cmake")),
    ("cmake/layers.cmake", include_str!("../cmake/layers.cmake")),
];

/// Each header's path below an include folder, and its text. They include each other by relative paths.
pub fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = [LAYER, fit::FILES, chain::FILES, navigate::FILES, straws::FILES]
        .into_iter()
        .flatten()
        .copied();
    all.filter(|(name, _)| !name.contains("/launcher/"))
}

/// A program that reconstructs an event with them.
pub const EXAMPLE: &str = include_str!("../cuda/chain/example/reconstruct.cu");
