//! SHA-256 as hexadecimal text, the form in which files and headers carry it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::Digest;

use crate::Result;
use crate::error::unreadable;

/// A running SHA-256.
#[derive(Clone, Default)]
pub struct Sha256(sha2::Sha256);

impl Sha256 {
    /// Hashes all that a reader gives, a block at a time.
    pub(crate) fn of_reader(mut reader: impl Read) -> io::Result<Self> {
        let (mut hash, mut block) = (Self::default(), vec![0; 1 << 16]);
        while let count @ 1.. = reader.read(&mut block)? {
            hash.update(&block[..count]);
        }
        Ok(hash)
    }

    /// Appends bytes.
    pub fn update(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(bytes);
    }

    /// The digest as 64 lower-case hexadecimal digits.
    pub fn finish(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// What `sha256sum` prints for these bytes.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    let mut hash = Sha256::default();
    hash.update(bytes);
    hash.finish()
}

/// What `sha256sum` prints for a file.
pub fn sha256_of(path: impl AsRef<Path>) -> Result<String> {
    let hash = File::open(&path).and_then(Sha256::of_reader);
    hash.map(Sha256::finish).map_err(|why| unreadable(path.as_ref(), &why))
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_the_standard_test_vector() {
        let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(super::sha256("abc"), expected);
    }
}
