//! The fit's C++ files, and a translation unit that picks one kernel from them.

use gainsmith_device::{Result, Source};

use super::arguments::{LAYOUT, field_type};
use super::batch::LAYOUTS;
use super::options::Options;
use crate::headers::library;

/// Compiles the fit for a compute capability such as 90, and returns the CUBIN with whatever
/// NVRTC warned of. It needs no GPU.
pub fn compile_for(capability: u32, options: &Options) -> Result<(Vec<u8>, String)> {
    gainsmith_device::compile(capability, &unit(options, "device.cu"))
}

/// The translation unit of `entry`, a file of `fit/launcher`.
pub(super) fn unit(options: &Options, entry: &str) -> Source {
    let source = prelude(options).line(format_args!("#include \"fit/launcher/{entry}\""));
    source.check_layouts(LAYOUTS).check_layouts(&[LAYOUT])
}

/// What `launcher/arguments.cuh` needs before it.
pub(crate) fn prelude(&Options { field, header, kernel, .. }: &Options) -> Source {
    let source = Source::default().offer(&library());
    let source = match header {
        Some(header) => source
            .include("header.cuh", header.text())
            .define("FIT_GAIN", format_args!("network<::{}::projection>", header.name())),
        None => source.define("FIT_GAIN", "closed_form"),
    };
    source.define("FIT_KERNEL", kernel).define("FIT_FIELD", field_type(field))
}
