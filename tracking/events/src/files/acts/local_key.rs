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
    let key = match row.text_if_any(column).map(str::as_bytes) {
        Some(&[byte]) if !byte.is_ascii_digit() => byte.into(),
        Some([]) | None => row.integer(column).unwrap_or(0),
        Some(_) => row.integer(column)?,
    };
    Ok(BITS.map(|bit| key == 0 || key % 2 == 1 || key & bit > 0))
}

/// Opens a file of measurements, with a digit for each raw key.
pub(super) fn open(path: &Path) -> Result<Source> {
    let source = Source::open(path)?;
    if source.foreign().is_some() {
        return Ok(source);
    }
    source.edited(MAX_BYTES, spell_out())
}

/// An edit that replaces each raw key by its digit, since a raw key can be a line feed, a comma or a quote. A row of
/// empty cells, as spreadsheets write one, has no key.
fn spell_out() -> impl FnMut(&mut [u8]) -> usize {
    // It is `None` until the header has come, and then the key's column if there is one.
    let mut header = None;
    move |bytes| {
        let mut at = 0;
        if header.is_none()
            && let Some(end) = after_line(bytes, 0)
        {
            let mut names = bytes[..end].split(|&byte| byte == b',');
            (header, at) = (Some(names.position(|name| name == NAME.as_bytes())), end);
        }
        let Some(Some(column)) = header else { return header.map_or(0, |_| bytes.len()) };
        while let Some(next) = spell_out_row(bytes, at, column) {
            at = next;
        }
        at
    }
}

/// Returns where the next row begins, or `None` if the bytes end within this one.
fn spell_out_row(bytes: &mut [u8], start: usize, column: usize) -> Option<usize> {
    let after_comma =
        |at: usize, _| Some(at + bytes[at..].iter().position(|&byte| byte == b',')? + 1);
    let key = (0..column).try_fold(start, after_comma)?;
    let &[raw, mark, next] = bytes[key..].first_chunk()?;
    if mark == b',' && next != b'"' && bytes[start] != b',' && !raw.is_ascii_alphanumeric() {
        bytes[key] = b'0' + (raw & 7);
    }
    after_line(bytes, key)
}

fn after_line(bytes: &[u8], start: usize) -> Option<usize> {
    memchr::memchr(b'\n', &bytes[start..]).map(|at| start + at + 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_raw_key_becomes_its_digit_and_a_quoted_one_stays() {
        let raw = *b"a,local_key,b\n1,\n,2\n3,,,4\n5,\",6\n7,\",\",8\n9,,1\n,,,\n2,\x86,3\n";
        for end_of_block in 0..=raw.len() {
            let (mut bytes, mut edit) = (raw, super::spell_out());
            let finished = edit(&mut bytes[..end_of_block]);
            edit(&mut bytes[finished..]);
            assert_eq!(
                &bytes,
                b"a,local_key,b\n1,2,2\n3,4,4\n5,2,6\n7,\",\",8\n9,,1\n,,,\n2,6,3\n"
            );
        }
    }
}
