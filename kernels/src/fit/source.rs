//! The fit's C++ files, joined into a translation unit that picks one kernel from them.

use gainsmith_export::Name;

use super::Options;
use super::arguments::field_type;
use crate::host::Executable;
use crate::{Error, HostCompiler, nvrtc};

/// A file's text, under a line that gives the compiler's messages its name.
macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        concat!($("#line 1 \"", $path, "\"\n", include_str!(concat!("../../cuda/fit/", $path))),*)
    };
}

/// Each stands after those that it includes.
const SHARED: &str = embedded![
    "formulas/arithmetic.cuh",
    "formulas/vector.cuh",
    "data.cuh",
    "fields/uniform.cuh",
    "fields/axial.cuh",
    "fields/solenoid.cuh",
    "fields/map.cuh",
    "formulas/geometry.cuh",
    "formulas/material.cuh",
    "formulas/stepper.cuh",
    "formulas/estimate.cuh",
    "formulas/transport.cuh",
    "formulas/reflection.cuh",
    "formulas/hit.cuh",
    "gain.cuh",
    "dense/matrix.cuh",
    "dense/transport.cuh",
    "dense/filter.cuh",
    "tuned/transport.cuh",
    "tuned/innovation.cuh",
    "tuned/filter.cuh",
    "tuned/order.cuh",
    "walk.cuh",
    "fit.cuh",
    "launcher/arguments.cuh",
];

/// Compiles the fit for a compute capability such as 90, and returns the CUBIN with whatever
/// NVRTC warned of. It needs no GPU.
pub fn compile_for(capability: u32, options: &Options) -> Result<(Vec<u8>, String), Error> {
    nvrtc::compile_for(capability, &unit(options, embedded!["launcher/device.cu"]))
}

pub(super) fn build(compiler: &HostCompiler, options: &Options) -> Result<Executable, Error> {
    compiler.build(&unit(options, embedded!["launcher/host.cpp"]))
}

fn unit(&Options { field, header, kernel, .. }: &Options, entry: &str) -> String {
    let (header, gain) = header.map_or(("", "closed_form".to_owned()), |header| {
        let name = Name::in_header(header.text()).unwrap_or_default();
        (header.text(), format!("network<::{name}::projection>"))
    });
    let choices =
        [("KERNEL", &kernel.to_string()[..]), ("FIELD", field_type(field)), ("GAIN", &gain)];
    let choices = choices.map(|(key, value)| format!("#define FIT_{key} {value}\n")).concat();
    // The files are all here, so the lines that join them on a disk are left blank.
    let joins = |line: &str| line == "#pragma once" || line.starts_with("#include \"");
    let lines = SHARED.lines().chain(entry.lines()).map(|line| if joins(line) { "" } else { line });
    [header, &choices].into_iter().chain(lines).flat_map(|line| [line, "\n"]).collect()
}
