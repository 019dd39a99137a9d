//! The fit's C++ files, and the translation unit that picks one kernel from them.

use super::Options;
use super::arguments::field_type;
use crate::host::Executable;
use crate::{Error, HostCompiler, nvrtc};

macro_rules! embedded {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../../cuda/fit/", $path)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "data.cuh",
    "dense/filter.cuh",
    "dense/matrix.cuh",
    "dense/transport.cuh",
    "fields/axial.cuh",
    "fields/map.cuh",
    "fields/solenoid.cuh",
    "fields/uniform.cuh",
    "fit.cuh",
    "formulas/arithmetic.cuh",
    "formulas/estimate.cuh",
    "formulas/geometry.cuh",
    "formulas/hit.cuh",
    "formulas/material.cuh",
    "formulas/reflection.cuh",
    "formulas/stepper.cuh",
    "formulas/transport.cuh",
    "formulas/vector.cuh",
    "gain.cuh",
    "launcher/arguments.cuh",
    "launcher/device.cu",
    "launcher/host.cpp",
    "tuned/filter.cuh",
    "tuned/innovation.cuh",
    "tuned/order.cuh",
    "tuned/transport.cuh",
];

/// Compiles the fit for a compute capability such as 90, and returns the CUBIN with whatever
/// NVRTC warned of. It needs no GPU.
pub fn compile_for(capability: u32, options: &Options) -> Result<(Vec<u8>, String), Error> {
    nvrtc::compile_with(capability, &unit(options, "launcher/device.cu"), FILES)
}

pub(super) fn build(compiler: &HostCompiler, options: &Options) -> Result<Executable, Error> {
    compiler.build_with(&unit(options, "launcher/host.cpp"), FILES)
}

fn unit(&Options { field, header, kernel, .. }: &Options, entry: &str) -> String {
    let (text, gain) = header.map_or(("", "closed_form".to_owned()), |header| {
        let name = gainsmith_export::Name::in_header(header.text()).unwrap_or_default();
        (header.text(), format!("network<::{name}::projection>"))
    });
    let field = field_type(field);
    format!(
        "{text}\n#define FIT_KERNEL {kernel}\n#define FIT_FIELD {field}\n#define FIT_GAIN {gain}\n#include \"{entry}\"\n"
    )
}
