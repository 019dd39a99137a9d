//! The error of every reader and writer.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// The result of reading or writing a file.
pub type Result<T> = std::result::Result<T, Error>;

/// A fault in a file, displayed as `path: line 7, column 3: cause`.
#[derive(Debug)]
pub struct Error {
    path: PathBuf,
    line: Option<usize>,
    column: Option<usize>,
    cause: String,
}

impl Error {
    /// A fault of the file as a whole.
    pub fn new(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self { path: path.as_ref().to_owned(), line: None, column: None, cause: cause.to_string() }
    }

    /// Places the fault on a line, counted from 1.
    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Places the fault in a column of its line, counted from 1.
    pub fn in_column(self, column: usize) -> Self {
        Self { column: Some(column), ..self }
    }

    /// Replaces a piece of [advice](crate::advice) that cannot be followed for this file.
    pub fn advising(self, offered: &str, possible: &str) -> Self {
        Self { cause: self.cause.replace(offered, possible), ..self }
    }

    /// Adds what the place holds, such as the name of its column.
    pub fn about(self, subject: impl Display) -> Self {
        if self.cause.contains(&format!("column {subject}: ")) {
            return self;
        }
        Self { cause: format!("{} (for {subject})", self.cause), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ": line {line}")?;
        }
        if let Some(column) = self.column {
            write!(f, ", column {column}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for Error {}

pub(crate) fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::new(path, format!("cannot write: {error}"))
}
