//! The column `local_key`, in which each measured track parameter i sets bit i + 1.
//!
//! ACTS and traccc write it as one raw byte, and other programs as a number. A single digit means the same either way,
//! since its byte has the same lowest bits as its value.

use std::path::Path;

use gainsmith_files::{Result, Row, Source};

pub(super) const NAME: &str = "local_key";
/// The largest file that is read, in bytes. It has room for the most hits that an event may have.
const MAX_BYTES: u64 = 512 << 20;
/// The bits that stand for loc0 and loc1.
const BITS: [u64; 2] = [2, 4];

/// Whether loc0 and loc1 may be measured. A key that is missing, 0 or odd is not ACTS's, and rules out neither.
pub(super) fn read(row: &Row, column: usize) -> Result<[bool; 2]> {
    let key = match row.text(column).map(str::as_bytes) {
        Ok(&[byte]) if !byte.is_ascii_digit() => byte.into(),
        Ok([]) | Err(_) => row.integer(column).unwrap_or(0),
        Ok(_) => row.integer(column)?,
    };
    Ok(BITS.map(|bit| key == 0 || key % 2 == 1 || key & bit > 0))
}

/// Opens a file of measurements, with a digit for each raw key.
pub(super) fn open(path: &Path) -> Result<Source> {
    let source = Source::open(path)?;
    if source.foreign().is_some() {
        return Ok(source);
    }
    let mut bytes = source.read_bytes(MAX_BYTES)?;
    spell_out(&mut bytes);
    Ok(Source::from_bytes(path, bytes))
}

/// Replaces each raw key by its digit, since a raw key can be a line feed, a comma or a quote. A row of empty cells, as
/// spreadsheets write one, has no key.
fn spell_out(bytes: &mut [u8]) {
    let after = |bytes: &[u8], start: usize, mark: u8| {
        memchr::memchr(mark, &bytes[start..]).map(|at| start + at + 1)
    };
    let Some(mut at) = after(bytes, 0, b'\n') else { return };
    let mut names = bytes[..at].split(|&byte| byte == b',');
    let Some(column) = names.position(|name| name == NAME.as_bytes()) else { return };
    while let Some(key) = (0..column).try_fold(at, |at, _| after(bytes, at, b',')) {
        if let [raw, b',', next, ..] = bytes[key..]
            && next != b'"'
            && bytes[at] != b','
            && !raw.is_ascii_alphanumeric()
        {
            bytes[key] = b'0' + (raw & 7);
        }
        let Some(next) = after(bytes, key, b'\n') else { return };
        at = next;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_raw_key_becomes_its_digit_and_a_quoted_one_stays() {
        let mut bytes = *b"a,local_key,b\n1,\n,2\n3,,,4\n5,\",6\n7,\",\",8\n9,,1\n,,,\n2,\x86,3\n";
        super::spell_out(&mut bytes);
        assert_eq!(&bytes, b"a,local_key,b\n1,2,2\n3,4,4\n5,2,6\n7,\",\",8\n9,,1\n,,,\n2,6,3\n");
    }
}
