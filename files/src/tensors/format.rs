//! What the reader and the writer of tensor files agree on.

use safetensors::Dtype;

/// A kind of tensor file.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The name stored in each file.
    pub name: &'static str,
    /// The version that is written, and the newest that can be read.
    pub version: u32,
    /// The largest file that is read, after decompression.
    pub max_bytes: u64,
}

/// A number that a tensor can hold.
pub trait Element: bytemuck::Pod {
    /// The number's type in a safetensors file.
    const DTYPE: Dtype;

    /// False for NaN and the infinities, which no file of ours holds.
    fn is_finite(self) -> bool;
}

macro_rules! elements {
    ($($number:ty: $dtype:ident),*) => {$(
        impl Element for $number {
            const DTYPE: Dtype = Dtype::$dtype;

            fn is_finite(self) -> bool {
                (self as f64).is_finite()
            }
        }
    )*};
}

elements!(u8: U8, i8: I8, i32: I32, u64: U64, f32: F32, f64: F64);

/// A tensor's line in the checksum, which is the SHA-256 of the description and then these lines in order of name.
pub(super) fn checksum_line(name: &str, dtype: Dtype, shape: &[usize], sha256: &str) -> String {
    format!("\n{name} {dtype} {shape:?} {sha256}")
}
