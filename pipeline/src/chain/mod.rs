//! What the jobs on whole events share: the apparatus, its tuning, the reading of events, the engine, and the
//! files that tracks go to.

mod apparatus;
mod calibration;
mod engine;
mod events;
mod recorder;
mod rows;
mod selector;
mod straws;
mod tuning;

pub use apparatus::Apparatus;
pub(crate) use apparatus::Setup;
pub(crate) use calibration::MATERIAL_HITS;
pub(crate) use engine::{Automaton, Engine};
pub(crate) use events::{BATCH, Events, Read};
pub(crate) use recorder::{Recorder, is_table_of_tracks, summaries, table_names};
pub(crate) use rows::Extras;
pub(crate) use selector::{SELECTOR_FILES, Teacher, fingerprint, was_taught};
pub(crate) use straws::{STRAW_BATCH, StrawCard, Straws};
pub(crate) use tuning::{
    Derivation, Finding, Fitting, TUNING_FILE, insert_classifier, tuning_file,
};
pub use tuning::{Selection, Wanted};
