//! The lines of a text, whatever ends them.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::source::unreadable;
use crate::{Error, Result, Source, limits};

/// A cursor on the current line.
pub(super) struct Lines {
    path: PathBuf,
    reader: BufReader<Box<dyn Read>>,
    after_carriage_return: bool,
    /// Counted from 1.
    pub number: usize,
    pub text: String,
    /// The spaces that stood before it.
    pub indent: usize,
    /// False if the file ends in this line without a line break.
    pub terminated: bool,
    /// Whether a gzip stream that is cut short ends the text, and leaves its error in `cut`.
    pub ends_at_a_cut: bool,
    pub cut: Option<Error>,
}

impl Lines {
    pub fn new(source: Source) -> Self {
        Self {
            path: source.path().to_owned(),
            reader: BufReader::with_capacity(1 << 16, Box::new(source.into_utf8())),
            after_carriage_return: false,
            number: 0,
            text: String::new(),
            indent: 0,
            terminated: true,
            ends_at_a_cut: false,
            cut: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Moves past the next LF, CRLF or lone CR. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        let mut bytes = Vec::new();
        (self.number, self.terminated) = (self.number + 1, false);
        if self.number > limits::LINES {
            return Err(self.error(format!("more than the limit of {} lines", limits::LINES)));
        }
        while !self.terminated {
            let buffer = match self.reader.fill_buf() {
                Err(error) if self.ends_at_a_cut && error.kind() == ErrorKind::UnexpectedEof => {
                    self.cut = Some(unreadable(&self.path, &error).at_line(self.number));
                    self.reader = BufReader::new(Box::new(std::io::empty()));
                    return Ok(false);
                }
                filled => filled.map_err(|e| unreadable(&self.path, &e))?,
            };
            if std::mem::take(&mut self.after_carriage_return) && buffer.starts_with(b"\n") {
                self.reader.consume(1);
                continue;
            }
            if buffer.is_empty() {
                break;
            }
            // A run of empty lines counts as one.
            let empty = buffer.iter().take_while(|&&byte| byte == b'\n').count();
            if bytes.is_empty() && empty > 1 {
                self.number += empty - 1;
                self.reader.consume(empty - 1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            bytes.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            if bytes.len() > limits::LINE_BYTES {
                return Err(self.error("longer than the limit of 1 MiB: is this a text table?"));
            }
            (self.terminated, self.after_carriage_return) =
                (end.is_some(), end.is_some_and(|end| buffer[end] == b'\r'));
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.reader.consume(used);
        }
        self.indent = bytes.iter().take_while(|&&byte| byte == b' ').count();
        // Joined files keep their byte order marks, and DOS ends a file with Ctrl-Z.
        String::from_utf8_lossy(&bytes)
            .trim_matches(['\u{feff}', '\u{1a}', ' '])
            .clone_into(&mut self.text);
        Ok(self.terminated || !bytes.is_empty())
    }

    /// The start of the next line, as far as it has arrived.
    pub fn peek(&mut self) -> Result<String> {
        let buffer = self.reader.fill_buf().map_err(|e| unreadable(&self.path, &e))?;
        let mut lines = buffer.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        Ok(String::from_utf8_lossy(lines.next().unwrap_or_default()).into_owned())
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(&self.path, cause).at_line(self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_line_is_refused() {
        let error = Lines::new(Source::from_bytes("t", vec![b'1'; 2 * limits::LINE_BYTES]))
            .advance()
            .unwrap_err();
        assert!(error.to_string().contains("line 1: longer than the limit"), "{error}");
    }
}
