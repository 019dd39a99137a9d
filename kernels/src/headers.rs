//! The C++ that users embed.

/// Files of the folder `cuda`, each with its name there.
macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/cuda/", $name)))),*]
    };
}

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
/// A program that reconstructs an event with the headers.
pub const EXAMPLE: &str = include_str!("../cuda/chain/example/reconstruct.cu");
pub(crate) const FIT: &[(&str, &str)] = embed![
    "fit/arguments.cuh",
    "fit/covariance/filter.cuh",
    "fit/covariance/smoother.cuh",
    "fit/data.cuh",
    "fit/dense/filter.cuh",
    "fit/dense/matrix.cuh",
    "fit/dense/transport.cuh",
    "fit/fields/axial.cuh",
    "fit/fields/map.cuh",
    "fit/fields/solenoid.cuh",
    "fit/fields/uniform.cuh",
    "fit/fit.cuh",
    "fit/formulas/arithmetic.cuh",
    "fit/formulas/estimate.cuh",
    "fit/formulas/geometry.cuh",
    "fit/formulas/hit.cuh",
    "fit/formulas/material.cuh",
    "fit/formulas/progress.cuh",
    "fit/formulas/reflection.cuh",
    "fit/formulas/stepper.cuh",
    "fit/formulas/transport.cuh",
    "fit/formulas/vector.cuh",
    "fit/gain.cuh",
    "fit/launcher/arguments.cuh",
    "fit/launcher/device.cu",
    "fit/launcher/host.cpp",
    "fit/tuned/filter.cuh",
    "fit/tuned/innovation.cuh",
    "fit/tuned/order.cuh",
    "fit/tuned/transport.cuh",
    "fit/walk.cuh",
    "fit/work.cuh",
];
pub(crate) const CHAIN: &[(&str, &str)] = embed![
    "chain/chain.cuh",
    "chain/launcher/device.cu",
    "chain/launcher/host.cpp",
    "chain/tables_file.cuh",
    "find/auction.cuh",
    "find/connection.cuh",
    "find/doublets.cuh",
    "find/event.cuh",
    "find/filter.cuh",
    "find/find.cuh",
    "find/fishbone.cuh",
    "find/grid.cuh",
    "find/kinks.cuh",
    "find/point.cuh",
    "find/portable.cuh",
    "find/search.cuh",
    "find/selection.cuh",
    "find/tables.cuh",
    "follow/ambiguity.cuh",
    "follow/crossing.cuh",
    "follow/event.cuh",
    "follow/filter.cuh",
    "follow/fitting.cuh",
    "follow/follow.cuh",
    "follow/meeting.cuh",
    "follow/occupancy.cuh",
    "follow/route.cuh",
    "follow/search.cuh",
    "follow/tables.cuh",
];
pub(crate) const STRAWS: &[(&str, &str)] = embed![
    "straws/batch.cuh",
    "straws/filter.cuh",
    "straws/fit.cuh",
    "straws/launcher/device.cu",
    "straws/launcher/host.cpp",
    "straws/lines.cuh",
    "straws/link.cuh",
    "straws/stages.cuh",
    "straws/straws.cuh",
    "straws/sweep.cuh",
    "straws/tables.cuh",
];
/// The navigator's headers include those of the fit.
pub(crate) const NAVIGATE: &[(&str, &str)] = embed![
    "navigate/detector.cuh",
    "navigate/launcher/arguments.cuh",
    "navigate/launcher/device.cu",
    "navigate/launcher/host.cpp",
    "navigate/navigate.cuh",
    "navigate/navigator.cuh",
    "navigate/stretch.cuh",
];
pub(crate) const STANDALONE: &[(&str, &str)] = embed![
    "standalone/CMakeLists.txt",
    "standalone/agreement.hpp",
    "standalone/main.cpp",
    "standalone/networks.hpp",
    "standalone/sample.hpp",
    "standalone/silicon.hpp",
    "standalone/spectrometer.hpp",
    "standalone/throughput.hpp",
];

/// Each header's path below an include folder, and its text. They include each other by relative paths.
pub fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = [LAYER, FIT, CHAIN, NAVIGATE, STRAWS].into_iter().flatten().copied();
    all.filter(|(name, _)| !name.contains("/launcher/"))
}
