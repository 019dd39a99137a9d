//! What the jobs on whole events share: the setup, its tuning, the reading of events, the engine, and the files that
//! tracks go to.

mod calibration;
mod electron;
mod engine;
mod events;
mod modules;
mod recorder;
mod rows;
mod run;
mod selector;
mod setup;
mod straws;
mod tuning;
mod wanted;
mod workers;
mod written;

pub(crate) use self::calibration::MATERIAL_HITS;
pub(crate) use self::electron::{ElectronTrainer, read_network};
pub(crate) use self::engine::{Engine, Seeder, too_dense};
pub(crate) use self::events::{BATCH, EventData, Events};
pub(crate) use self::recorder::{Recorder, TrackFiles, summaries};
pub(crate) use self::rows::{Extras, TrackTable, all_tables};
pub use self::run::{LastFit, Options};
pub(crate) use self::run::{Run, warn_of_unused};
pub(crate) use self::selector::{SelectorTrainer, fingerprint, is_training_data};
pub(crate) use self::setup::LoadedSetup;
pub use self::setup::Setup;
pub(crate) use self::straws::{StrawGpu, Straws};
pub(crate) use self::tuning::{ChainTables, Derivation, FitTables};
pub(crate) use self::wanted::tuning_file;
pub use self::wanted::{FinderOptions, Selection, Wanted};
pub(crate) use self::workers::{in_order, one_thread};
pub use self::written::WrittenTable;
