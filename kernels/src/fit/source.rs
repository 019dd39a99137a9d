//! The fit's C++ files, and a translation unit that picks one kernel from them.

use gainsmith_device::{Result, Source};

use super::Options;
use super::arguments::{LAYOUT, field_type};
use super::batch::LAYOUTS;

pub(crate) const FILES: &[(&str, &str)] = embed![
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

/// Compiles the fit for a compute capability such as 90, and returns the CUBIN with whatever
/// NVRTC warned of. It needs no GPU.
pub fn compile_for(capability: u32, options: &Options) -> Result<(Vec<u8>, String)> {
    gainsmith_device::compile(capability, &unit(options, "device.cu"))
}

/// `entry` is a file of `fit/launcher`.
pub(super) fn unit(options: &Options, entry: &str) -> Source {
    let source = prelude(options).line(format_args!("#include \"fit/launcher/{entry}\""));
    source.check_layouts(LAYOUTS).check_layouts(&[LAYOUT])
}

/// What `launcher/arguments.cuh` needs before it.
pub(crate) fn prelude(&Options { field, header, kernel, .. }: &Options) -> Source {
    let source = Source::default().offer(FILES);
    let source = match header {
        Some(header) => source
            .include("header.cuh", header.text())
            .define("FIT_GAIN", format_args!("network<::{}::projection>", header.name())),
        None => source.define("FIT_GAIN", "closed_form"),
    };
    source.define("FIT_KERNEL", kernel).define("FIT_FIELD", field_type(field))
}
