//! SHA-256 as hexadecimal text, the form in which files and headers carry it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::Digest;

use crate::{Error, Result};

/// A running SHA-256.
#[derive(Clone, Default)]
pub struct Sha256(sha2::Sha256);

impl Sha256 {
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

/// That of a file, which is read a block at a time.
pub fn sha256_of(path: impl AsRef<Path>) -> Result<String> {
    let read = || {
        let (mut file, mut hash) = (File::open(&path)?, Sha256::default());
        let mut block = vec![0; 1 << 16];
        while let count @ 1.. = file.read(&mut block)? {
            hash.update(&block[..count]);
        }
        std::io::Result::Ok(hash.finish())
    };
    read().map_err(|why| Error::new(&path, format!("cannot read: {why}")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_the_standard_test_vector() {
        let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(super::sha256("abc"), expected);
    }
}
