//! The limits that the readers of this crate share. `docs/formats.md` lists them.

/// The size of a config, a detector description or a header.
pub const TEXT_BYTES: u64 = 16 << 20;
pub const LINE_BYTES: usize = 1 << 20;
/// Lines of title and header above the numbers of a table.
pub const PREAMBLE_LINES: usize = 50;
pub const COLUMNS: usize = 16_384;
pub const LINES: usize = 2_000_000_000;
pub const PARQUET_BYTES: u64 = 1 << 40;
/// A footer describes each column of each row group in some 100 bytes, and is held in memory.
pub const PARQUET_FOOTER_BYTES: u64 = 256 << 20;
/// The largest network takes 19 MB in double precision.
pub const ONNX_BYTES: u64 = 64 << 20;
pub const ONNX_PARTS: usize = 100_000;
/// The size of a file of arrays, and of what a zip archive holds.
pub const ARRAY_BYTES: u64 = 2 << 30;
/// The numbers in a file of arrays, each of which takes eight bytes once it is read.
pub const ARRAY_VALUES: usize = 1 << 28;

/// Refuses what unpacks to more than 64 MiB and to over 500 times its size. Deflate ends at 1,032,
/// and tables of numbers reach some tens.
pub fn check_inflation(packed: u64, unpacked: u64) -> std::io::Result<()> {
    if unpacked > (64 << 20).max(packed.saturating_mul(500)) {
        return Err(std::io::Error::other(
            "it unpacks to more than the limit of 500 times its size",
        ));
    }
    Ok(())
}

pub(crate) fn check_columns(count: usize) -> Result<(), String> {
    if count > COLUMNS { Err(format!("more than the limit of {COLUMNS} columns")) } else { Ok(()) }
}
