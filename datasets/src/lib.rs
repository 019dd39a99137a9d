//! Kalman updates to train and evaluate on: generated, stored, or read from the logs of a real fit.
//! [`table`] reads the rows of any other regression.
//!
//! ```
//! use gainsmith_datasets::{Generator, Recipe, Shard, Split};
//!
//! let mut recipe = Recipe::default();
//! recipe.tracks = 20;
//! let dataset = Generator::new(&recipe, Shard::WHOLE)?.collect(|_done| {})?;
//! let test = dataset.tracks.iter().filter(|track| track.split() == Split::Test);
//! assert_eq!(test.count(), 2);
//! # Ok::<(), gainsmith_datasets::Error>(())
//! ```

mod dataset;
mod fault;
mod generator;
mod layout;
mod notes;
mod parts;
mod reader;
mod recipe;
mod shard;
mod states;
mod store;
pub mod table;
mod track;
mod triangle;
mod updates;

pub use dataset::{Dataset, Layout, Origin};
pub use generator::Generator;
pub use notes::BadRows;
pub use parts::{Part, Parts};
pub use reader::Reader;
pub use recipe::{FieldChoice, Recipe};
pub use shard::Shard;
pub use track::{Physics, Split, Track, Update};

/// Why there is no dataset.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] gainsmith_files::Error),
    /// A setting is out of range.
    #[error(transparent)]
    Settings(#[from] gainsmith_files::Invalid),
    /// The gun's particles do not leave this many hits in the detector.
    #[error(
        "a thousand particles in a row left fewer than {0} hits: check `pt`, `eta`, `min_hits`, the field and the detector"
    )]
    NoTracks(usize),
}
