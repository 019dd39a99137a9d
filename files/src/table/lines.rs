//! The lines of a text, whatever ends them.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::PathBuf;

use crate::error::unreadable;
use crate::{Error, Message, Result, Source, limits};

/// A line that is not empty.
#[derive(Clone, Default)]
pub(super) struct Line {
    /// The line's number, counted from 1.
    pub number: usize,
    pub text: String,
    /// The spaces that stood before the text.
    pub indent: usize,
    /// False if the file ends in this line without a line break.
    pub terminated: bool,
}

/// A cursor on the current line.
pub(super) struct Lines {
    pub path: PathBuf,
    pub line: Line,
    ahead: Option<Line>,
    reader: BufReader<Box<dyn Read>>,
    bytes: Vec<u8>,
    /// The line breaks so far, and the last byte of the latest.
    breaks: usize,
    last_break: u8,
    /// Whether a gzip stream that is cut short ends the text, and leaves its error in `cut`.
    pub ends_at_a_cut: bool,
    pub cut: Option<Error>,
}

impl Lines {
    pub fn new(source: Source) -> Self {
        let (line, ahead, bytes, breaks, last_break, ends_at_a_cut, cut) = Default::default();
        let path = source.path().to_owned();
        let reader = BufReader::with_capacity(1 << 16, Box::new(source.into_utf8()) as _);
        Self { path, line, ahead, reader, bytes, breaks, last_break, ends_at_a_cut, cut }
    }

    /// Moves to the next line. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        self.peek()?;
        Ok(self.ahead.take().map(|next| self.line = next).is_some())
    }

    /// Moves to the next line if it is in the buffer, and `take` returns all of it from the bytes that begin with it.
    /// That is quicker than [`Self::advance`], but trims nothing.
    pub fn advance_by(&mut self, take: impl FnOnce(&[u8]) -> Option<&str>) -> Option<()> {
        let buffer = self.reader.buffer();
        let start = usize::from(self.last_break == b'\r' && buffer.starts_with(b"\n"));
        let is_next = self.ahead.is_none() && self.breaks < limits::LINES;
        let rest = Some(&buffer[start..]).filter(|rest| is_next && rest.first() > Some(&b' '))?;
        let text = take(rest)?;
        self.last_break = *rest.get(text.len()).filter(|byte| b"\n\r".contains(byte))?;
        self.breaks += 1;
        text.clone_into(&mut self.line.text);
        (self.line.number, self.line.indent, self.line.terminated) = (self.breaks, 0, true);
        self.reader.consume(start + self.line.text.len() + 1);
        Some(())
    }

    /// The text of the next line, which is empty at the end.
    pub fn peek(&mut self) -> Result<&str> {
        while self.ahead.is_none() {
            let number = self.breaks + 1;
            let Some(terminated) = self.read()? else { return Ok("") };
            let indent = self.bytes.iter().take_while(|&&byte| byte == b' ').count();
            let text = String::from_utf8_lossy(&self.bytes);
            // Joined files keep their byte order marks, and DOS ends a file with Ctrl-Z.
            let text = text.trim_matches(['\u{feff}', '\u{1a}', ' ']);
            self.ahead =
                (!text.is_empty()).then(|| Line { number, text: text.into(), indent, terminated });
        }
        Ok(self.ahead.as_ref().map_or("", |line| &line.text))
    }

    pub fn error(&self, cause: impl Into<Message>) -> Error {
        Error::new(&self.path, cause).at_line(self.line.number)
    }

    /// Fills `bytes` up to the next LF or CR, and tells whether there was one. `None` at the end.
    fn read(&mut self) -> Result<Option<bool>> {
        let number = self.breaks + 1;
        let refuse = |cause: String| Err(Error::new(&self.path, cause).at_line(number));
        if number > limits::LINES {
            return refuse(format!("more than the limit of {} lines", limits::LINES));
        }
        self.bytes.clear();
        loop {
            let buffer = match self.reader.fill_buf() {
                Err(error) if self.ends_at_a_cut && error.kind() == ErrorKind::UnexpectedEof => {
                    self.cut = Some(unreadable(&self.path, &error).at_line(number));
                    self.reader = BufReader::new(Box::new(std::io::empty()));
                    return Ok(None);
                }
                Ok([]) => return Ok((!self.bytes.is_empty()).then_some(false)),
                filled => filled.map_err(|error| unreadable(&self.path, &error))?,
            };
            let end = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
            self.bytes.extend_from_slice(&buffer[..end]);
            let line_break = buffer.get(end).copied();
            self.reader.consume(end + usize::from(line_break.is_some()));
            if self.bytes.len() > limits::LINE_BYTES {
                return refuse("longer than the limit of 1 MiB: is this a text table?".into());
            }
            if let Some(byte) = line_break {
                let ends_crlf = self.bytes.is_empty() && [self.last_break, byte] == *b"\r\n";
                (self.breaks, self.last_break) = (self.breaks + usize::from(!ends_crlf), byte);
                return Ok(Some(true));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_line_is_refused() {
        let source = Source::from_bytes("t", vec![b'1'; 2 * limits::LINE_BYTES]);
        let error = Lines::new(source).advance().unwrap_err();
        assert!(error.to_string().contains("line 1: longer than the limit"), "{error}");
    }
}
