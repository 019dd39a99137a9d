//! The formats of other programs, known by their first bytes, so that a file in the wrong place is refused as what it is.

use std::fmt::{self, Display};

/// What a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    /// A Parquet table.
    Parquet,
    /// A ROOT file, which may hold trees.
    Root,
    /// An ONNX model.
    Onnx,
    /// A format that gainsmith never reads, described in words.
    Other(&'static str),
}

impl Foreign {
    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [b'P', b'A', b'R', b'1', ..=0x1f, ..] => Self::Parquet,
            [b'r', b'o', b'o', b't', 0, ..] => Self::Root,
            // Protobuf: a small `ir_version`, and then a later field of the model.
            [0x08, 1..=0x20, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a, ..] => Self::Onnx,
            [b'P', b'A', b'R', b'E', ..=0x1f, ..] => Self::Other("encrypted Parquet"),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => Self::Other("an Arrow or Feather file"),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Other("packed with zstd"),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Other("packed with xz"),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => Self::Other("packed with bzip2"),
            [b'O', b'R', b'C', 0x0a | 0x11, ..=0x08, ..] => Self::Other("an ORC file"),
            [0xff, 0xff, 0xff, 0xff, _, _, 0, 0, ..] => Self::Other("an Arrow stream"),
            [0x89, b'H', b'D', b'F', ..] => Self::Other("an HDF5 file"),
            [0x80, 2..=5, 0x8a | 0x95 | b'c' | b'}' | b']', ..] => Self::Other("a bare pickle"),
            [_, _, _, _, b'T', b'F', b'L', b'3', ..] => Self::Other("a TensorFlow Lite model"),
            _ => return None,
        })
    }
}

impl Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Parquet => "a Parquet table",
            Self::Root => "a ROOT file",
            Self::Onnx => "an ONNX model",
            Self::Other(what) => what,
        })
    }
}
