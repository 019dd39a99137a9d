//! Everything that touches a user's file: tables, arrays, TOML, tensor files and atomic writes.
//!
//! Every failure is an [`Error`] that names the file, the place in it and the cause.
//!
//! ```
//! use gainsmith_files::{Source, Table};
//!
//! let text = "r;B\n0,5;2\n";
//! let mut table = Table::new(Source::from_bytes("field.csv", text), &[])?;
//! let r = table.column("r")?;
//! assert_eq!(table.next_row()?.expect("one row").number(r)?, 0.5);
//! # Ok::<(), gainsmith_files::Error>(())
//! ```

pub mod arrays;
mod atomic;
pub mod columnar;
mod digest;
mod edited;
mod error;
mod folder;
mod foreign;
mod hint;
mod limits;
mod lock;
pub mod onnx;
mod outputs;
mod settings;
mod source;
mod table;
pub mod tensors;

pub(crate) use atomic::Draft;
pub use atomic::{Staged, remove, write};
pub use digest::{Sha256, sha256, sha256_of};
pub use error::{Error, Result};
pub use folder::{
    Changes, FolderState, Likeness, MANIFEST_FILE, OutputFolder, OutputKind, check_names,
};
pub use foreign::Foreign;
pub use hint::{Hint, Message};
pub use lock::FolderLock;
pub use outputs::check_output;
pub use settings::{Invalid, Validate, read_toml};
pub use source::{DecimalMark, Dialect, FirstRow, Source};
pub use table::{Row, Table};
