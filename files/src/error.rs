//! The error of every reader and writer.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use crate::{Hint, Message};

/// The result of reading or writing a file.
pub type Result<T> = std::result::Result<T, Error>;

/// A fault in a file, displayed as `path: line 7, column 3: cause`.
#[derive(Debug)]
pub struct Error {
    path: PathBuf,
    line: Option<usize>,
    column: Option<usize>,
    cause: Message,
}

impl Error {
    /// A fault of the file as a whole.
    pub fn new(path: impl AsRef<Path>, cause: impl Into<Message>) -> Self {
        Self { path: path.as_ref().to_owned(), line: None, column: None, cause: cause.into() }
    }

    /// Places the fault on a line, counted from 1.
    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Places the fault in a column of its line, counted from 1.
    pub(crate) fn in_column(self, column: usize) -> Self {
        Self { column: Some(column), ..self }
    }

    /// Replaces a hint that cannot be followed for this file.
    pub fn swap_hint(self, offered: Hint, possible: Hint) -> Self {
        Self { cause: self.cause.swap_hint(offered, possible), ..self }
    }

    /// Adds what the place holds, such as the name of its column.
    pub fn about(self, subject: impl Display) -> Self {
        let is_named = |cause: &str| cause.contains(&format!("column {subject}: "));
        let about = |cause: String| {
            if is_named(&cause) { cause } else { format!("{cause} (for {subject})") }
        };
        Self { cause: self.cause.map_text(about), ..self }
    }

    /// The file, the place and the cause, with any hints.
    pub fn message(&self) -> Message {
        let line = self.line.map(|line| format!(": line {line}")).unwrap_or_default();
        let column = self.column.map(|column| format!(", column {column}")).unwrap_or_default();
        let path = self.path.display();
        self.cause.clone().map_text(|cause| format!("{path}{line}{column}: {cause}"))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message().plain())
    }
}

impl std::error::Error for Error {}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::new(path, "the gzip stream is cut short"),
        _ => Error::new(path, format!("cannot read: {error}")),
    }
}

pub(crate) fn unwritable(path: &Path, error: &impl Display) -> Error {
    Error::new(path, format!("cannot write: {error}"))
}
