//! The straw finder's C++ as one unit for a compiler, and the tables that it reads.

use bytemuck::{Zeroable, bytes_of, cast_slice};
use gainsmith_device::{Result, Source};
use gainsmith_formulas::device::straws::StrawBatch;
use gainsmith_reco::straws::Tables;

use crate::framing::framed;
use crate::headers::library;
use crate::plan::{Names, with_kernels};

/// The file that `straws::finder` reads.
pub fn tables_file(tables: &Tables) -> Vec<u8> {
    let head = [
        b"gainsmith straws 3",
        cast_slice(&tables.ids),
        cast_slice(&tables.probes),
        cast_slice(&tables.straw_of_module),
    ];
    framed(head.into_iter().chain(arrays(tables)))
}

/// Compiles the finder for a compute capability such as 90, and returns the CUBIN with whatever NVRTC warned of.
/// It needs no GPU.
pub fn compile_for(capability: u32) -> Result<(Vec<u8>, String)> {
    gainsmith_device::compile(capability, &with_kernels(device_unit(), &stages()))
}

/// The tables, in the order of their pointers in a `Spectrometer`.
pub(super) fn arrays(
    Tables { settings, straws, planes, nodes, field, walls, surfaces, .. }: &Tables,
) -> [&[u8]; 7] {
    [
        bytes_of(settings),
        cast_slice(straws),
        cast_slice(planes),
        cast_slice(nodes),
        cast_slice(field),
        cast_slice(walls),
        cast_slice(surfaces),
    ]
}

/// The names of all stages.
pub(super) fn stages() -> Vec<&'static str> {
    let (mut batch, counters) = (StrawBatch::zeroed(), Zeroable::zeroed());
    Names::of(|names| {
        batch.list(names, 0, 0);
        batch.find(names, &counters);
        batch.prepare_generic_fit(names, &counters, 0);
        batch.collect_generic_fit(names);
    })
}

pub(super) fn device_unit() -> Source {
    unit(Source::default().offer(&library()), "device.cu")
}

/// The translation unit of `entry`, a file of `straws/launcher`.
pub(super) fn unit(prelude: Source, entry: &str) -> Source {
    let source = prelude.line(format_args!("#include \"straws/launcher/{entry}\""));
    source.line(format_args!(
        "static_assert(sizeof(stages::StrawBatch) == {});",
        size_of::<StrawBatch>()
    ))
}
