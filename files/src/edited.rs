//! A stream whose bytes are changed on their way, a block at a time.

use std::io::{self, Read, Take};
use std::ops::Range;

/// A block this small stays in a core's own cache.
const BLOCK_BYTES: usize = 1 << 16;

/// See [`Source::edited`](crate::Source::edited).
pub(crate) struct Edited<R, F> {
    reader: Take<R>,
    limit: u64,
    edit: F,
    bytes: Vec<u8>,
    /// The finished bytes that have not been passed on.
    ready: Range<usize>,
}

impl<R: Read, F: FnMut(&mut [u8]) -> usize> Edited<R, F> {
    pub fn new(reader: R, limit: u64, edit: F) -> Self {
        Self { reader: reader.take(limit + 1), limit, edit, bytes: Vec::new(), ready: 0..0 }
    }
}

impl<R: Read, F: FnMut(&mut [u8]) -> usize> Read for Edited<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { reader, limit, edit, bytes, ready } = self;
        while ready.start == ready.end {
            bytes.drain(..std::mem::take(ready).end);
            // An unfinished block doubles, so that the time stays in proportion to the bytes.
            let more = reader.take(BLOCK_BYTES.max(bytes.len()) as u64).read_to_end(bytes)?;
            if reader.limit() == 0 {
                return Err(io::Error::other(crate::source::too_large(*limit)));
            }
            ready.end = if more == 0 { bytes.len() } else { edit(bytes) };
            if more == 0 {
                break;
            }
        }
        (&bytes[ready.clone()]).read(buffer).inspect(|count| ready.start += count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unfinished_bytes_come_again_and_the_limit_holds() {
        let text = "ab\n".repeat(BLOCK_BYTES) + &"c".repeat(3 * BLOCK_BYTES) + "\nlast";
        let capitalise_lines = |bytes: &mut [u8]| {
            let end = memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1);
            bytes[..end].make_ascii_uppercase();
            end
        };
        let read =
            |limit| io::read_to_string(Edited::new(text.as_bytes(), limit, capitalise_lines));
        let length = text.len() as u64;
        assert!(read(length).unwrap() == text.to_uppercase().replace("LAST", "last"));
        assert!(read(length - 1).unwrap_err().to_string().contains("larger than the limit"));
    }
}
