//! Zip archives, in which NumPy and PyTorch keep their arrays.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

use crate::{Error, Result, Source, limits};

/// The files of a zip archive, unpacked in memory.
#[derive(Debug)]
pub struct Archive {
    /// The name and the bytes of each file.
    pub entries: Vec<(String, Vec<u8>)>,
}

impl Archive {
    /// Whether the input begins like a zip archive.
    pub fn is(source: &Source) -> bool {
        source.starts_with(b"PK\x03\x04")
    }

    /// Unpacks the archive, unless it would outgrow the limits.
    pub fn read(source: Source) -> Result<Self> {
        let path = source.path().to_owned();
        let entries = unpack(&source.read_bytes(limits::ARRAY_BYTES)?);
        Ok(Self { entries: entries.map_err(|e| Error::new(path, format!("cannot unzip: {e}")))? })
    }
}

fn unpack(bytes: &[u8]) -> io::Result<Vec<(String, Vec<u8>)>> {
    let (mut archive, mut total) = (ZipArchive::new(Cursor::new(bytes))?, 0_u64);
    let count = archive.len();
    let entry = |index| {
        let file = archive.by_index(index)?;
        let (name, size) = (file.name()?.into_owned(), file.size());
        total = total.saturating_add(size);
        limits::check_inflation(bytes.len() as u64, total)?;
        if total > limits::ARRAY_BYTES {
            let limit = limits::ARRAY_BYTES >> 20;
            return Err(io::Error::other(format!("it holds more than the limit of {limit} MiB")));
        }
        // One byte past its size reaches the end, where the checksum is compared.
        let mut contents = Vec::new();
        file.take(size + 1).read_to_end(&mut contents)?;
        Ok((name, contents))
    };
    (0..count).map(entry).collect()
}
