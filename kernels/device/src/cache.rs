//! Keeps compiled code in the user's cache folder. A cache that is damaged or cannot be written only costs time.

use std::path::Path;

use etcetera::{BaseStrategy, choose_base_strategy};
use gainsmith_files::{Sha256, sha256};

use crate::layout::OFFSET_MACRO;
use crate::{Result, Source, nvrtc};

/// The CUBIN for a compute capability. Its file is named after all that NVRTC is given.
pub(crate) fn cubin(capability: u32, source: &Source) -> Result<Vec<u8>> {
    let compile = || nvrtc::compile(capability, source).map(|(cubin, _)| cubin);
    let Ok(folders) = choose_base_strategy() else { return compile() };
    let setup = format!("{:?} {} {OFFSET_MACRO}", nvrtc::version()?, nvrtc::options(capability));
    let headers = source.headers.iter().flat_map(|(name, text)| [name, text]);
    let mut key = Sha256::default();
    [&setup, &source.text].into_iter().chain(headers).for_each(|part| key.update(sha256(part)));
    read_or_make(&folders.cache_dir().join("gainsmith").join(key.finish()), compile)
}

/// A file begins with the digest of its code, since the driver does not check what it loads.
fn read_or_make(path: &Path, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let stored = std::fs::read(path).unwrap_or_default();
    match stored.split_first_chunk::<64>() {
        Some((digest, code)) if digest == sha256(code).as_bytes() => Ok(code.to_vec()),
        _ => make().inspect(|code| {
            _ = gainsmith_files::write(path, [sha256(code).as_bytes(), code].concat())
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_made_again_only_if_its_file_is_damaged_or_cannot_be_written() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/key");
        let get = |path: &Path, made: u8| read_or_make(path, || Ok(vec![made; 9])).unwrap()[0];
        assert_eq!([get(&path, 1), get(&path, 2)], [1, 1]);
        std::fs::write(&path, &std::fs::read(&path).unwrap()[..70]).unwrap();
        assert_eq!([get(&path, 3), get(&path, 4)], [3, 3]);
        let below_a_file = path.join("key");
        assert_eq!([get(&below_a_file, 5), get(&below_a_file, 6)], [5, 6]);
    }
}
