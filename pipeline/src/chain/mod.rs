//! What the jobs on whole events share: the apparatus, its tuning, the reading of events, the engine, and the
//! files that tracks go to.

mod calibration;
mod engine;
mod events;
mod recorder;
mod rows;
mod run;
mod selector;
mod setup;
mod straws;
mod tuning;
mod wanted;

pub(crate) use self::calibration::MATERIAL_HITS;
pub(crate) use self::engine::{Automaton, Engine};
pub(crate) use self::events::{BATCH, Events, Read};
pub(crate) use self::recorder::{Recorder, summaries};
pub(crate) use self::rows::{Extras, Listing, all_tables, name_of, table_names};
pub use self::run::{LastFit, Options};
pub(crate) use self::run::{Run, warn_of_unused};
pub(crate) use self::selector::{Teacher, fingerprint, is_training_data};
pub(crate) use self::setup::LoadedSetup;
pub use self::setup::Setup;
pub(crate) use self::straws::{StrawGpu, Straws};
pub(crate) use self::tuning::{Derivation, Finding, Fitting, insert_classifier, tuning_file};
pub use self::wanted::{Selection, Wanted};
