//! The straw finder's C++ as one unit for a compiler, and the tables that it reads.

use bytemuck::{bytes_of, cast_slice};
use gainsmith_device::{Result, Source};
use gainsmith_reco::straws::Tables;

use super::layouts;
use crate::framing::framed;
use crate::headers::{CHAIN, FIT, LAYER, STRAWS};

/// The file that `straws::finder` reads.
pub fn tables_file(tables: &Tables) -> Vec<u8> {
    let head = [
        b"gainsmith straws 2",
        cast_slice(&tables.ids),
        cast_slice(&tables.probes),
        cast_slice(&tables.straw_of_module),
    ];
    framed(head.into_iter().chain(arrays(tables)))
}

/// Compiles the finder for a compute capability such as 90, and returns the CUBIN with whatever NVRTC warned of.
/// It needs no GPU.
pub fn compile_for(capability: u32) -> Result<(Vec<u8>, String)> {
    gainsmith_device::compile(capability, &device_unit())
}

/// The tables, in the order of their pointers in `straws::tables`.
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

pub(super) fn device_unit() -> Source {
    unit(Source::default().offer(FIT), "device.cu")
}

/// The translation unit of `entry`, a file of `straws/launcher`.
pub(super) fn unit(prelude: Source, entry: &str) -> Source {
    let source = prelude.offer(LAYER).offer(CHAIN).offer(STRAWS);
    let source = source.line(format_args!("#include \"straws/launcher/{entry}\""));
    source.check_layouts(layouts::SHARED).check_layouts(layouts::OPAQUE).line(layouts::constants())
}
