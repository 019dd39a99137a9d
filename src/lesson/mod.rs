//! What a model is made from, tracks or a table, and the way from there to its file.

mod table;
mod tracks;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_datasets::Shard;
use gainsmith_kernels::{Header, Target, Verification};
use gainsmith_quantize::{Examples, FloatNetwork};
use gainsmith_surrogate::{AnyModel, Card, FLOAT_PREFIX};
use gainsmith_train::{Progress, Trained, Training, cross_check};
pub use table::TableLesson;

use crate::config::{Config, ConfigFlag};
use crate::data::{Data, SkipFlag};
use crate::flags::set;
use crate::judged::Judged;
use crate::table::ColumnFlags;
use crate::terminal;

pub const MODEL_FILE: &str = "model.safetensors";
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);

/// Data that are in memory, to train on.
pub trait Lesson: Sync {
    /// How it is split.
    fn describe(&self) -> String;

    /// What a model of this config records of its making.
    fn card(&self, config: &Config) -> Card;

    /// Makes a model with `train`, and judges it on the test data.
    fn learn(&self, config: &Config, train: &mut Train) -> Result<(AnyModel, Box<dyn Judged>)>;

    /// `None` for a model of the other kind.
    fn judge(&self, model: &AnyModel, config: &Config) -> Option<Box<dyn Judged>>;

    /// Proves a header on the test data. `None` for a model of the other kind.
    fn verify(
        &self,
        target: &Target,
        model: &AnyModel,
        header: &Header,
    ) -> Option<Result<Verification, gainsmith_kernels::Error>>;
}

/// Trains on some examples, perhaps from a given float network, and notes the losses on the card.
type Train<'a> = dyn FnMut(&dyn Examples, Option<&FloatNetwork>, &mut Card) -> Result<Trained> + 'a;

#[derive(Args)]
#[command(next_help_heading = "A table of your own")]
pub struct TableFlags {
    #[command(flatten)]
    columns: ColumnFlags,
    /// The inputs and targets whose logarithm the network should work with
    #[arg(long, value_name = "A,Y", value_delimiter = ',')]
    log: Option<Vec<String>>,
    /// The 8-bit codes that carry each input [default: 4, or fewer for over 8 inputs]
    #[arg(long, value_name = "N")]
    ramps: Option<usize>,
}

impl TableFlags {
    pub fn apply(self, Config { table, .. }: &mut Config) {
        set(&mut table.inputs, self.columns.inputs);
        set(&mut table.targets, self.columns.targets);
        set(&mut table.log, self.log);
        set(&mut table.ramps, self.ramps.map(Some));
    }
}

/// The table that the config's columns speak of, or else the tracks of `paths`, or else generated ones.
pub fn load(
    config: &Config,
    flag: &ConfigFlag,
    paths: &[PathBuf],
    skip: SkipFlag,
) -> Result<Box<dyn Lesson>> {
    if config.table.is_used() {
        ensure!(
            !paths.is_empty(),
            "a table's columns are named, but no table: give one with `--data`"
        );
        ensure!(
            !config.table.inputs.is_empty() && !config.table.targets.is_empty(),
            "a table needs both `--inputs` and `--targets`"
        );
        return Ok(Box::new(TableLesson::read(config, paths, skip.bad_rows())?));
    }
    let data = if paths.is_empty() {
        Data::generate(&flag.generator(config, Shard::WHOLE)?)?
    } else {
        Data::read(paths, skip.bad_rows())?
    };
    Ok(Box::new(tracks::TrackLesson::new(data, paths.is_empty())?))
}

/// A model that has not been stored yet.
pub struct Made {
    pub model: AnyModel,
    pub report: Box<dyn Judged>,
    checkpoint: Option<PathBuf>,
}

impl Made {
    /// Trains with checkpoints in `folder`, and has candle confirm the saved float network.
    pub fn new(
        lesson: &dyn Lesson,
        config: &Config,
        folder: &Path,
        mut report: impl FnMut(Progress),
    ) -> Result<Self> {
        let (mut checkpoint, mut codes) = (None, Vec::new());
        let (model, judged) = lesson.learn(config, &mut |examples, start, card| {
            let data = card.data.to_string();
            let mut training = Training::new(examples, &config.train).with_checkpoints(
                folder,
                &data,
                CHECKPOINT_INTERVAL,
            );
            if let Some(network) = start {
                training = training.starting_from(network);
            }
            let trained = training.run(&mut report)?;
            (checkpoint, codes) = (trained.checkpoint.clone(), examples.validation().codes.clone());
            card.history.clone_from(&trained.history);
            Ok(trained)
        })?;
        cross_check(model.bytes(), FLOAT_PREFIX, model.networks().float, &codes)?;
        Ok(Self { model, report: judged, checkpoint })
    }

    /// The same with a progress bar of so many steps.
    pub fn with_bar(
        lesson: &dyn Lesson,
        config: &Config,
        folder: &Path,
        steps: u64,
    ) -> Result<Self> {
        terminal::note(lesson.describe());
        let (bar, mut begun) = (terminal::progress_bar(steps), false);
        Self::new(lesson, config, folder, |Progress { step, quantized, loss, .. }| {
            if !std::mem::replace(&mut begun, true) && step > 1 {
                bar.suspend(|| {
                    terminal::note(format!("resuming from the checkpoint at step {}", step - 1))
                });
                bar.set_position(step);
                bar.reset_eta();
            }
            if step % 100 == 1 {
                bar.set_message(format!(
                    "{} loss {loss:.2e}",
                    if quantized { "QAT" } else { "float" }
                ));
                bar.set_position(step);
            }
        })
    }

    /// To be called once the model is stored.
    pub fn drop_checkpoint(&self) {
        self.checkpoint.iter().for_each(|path| gainsmith_files::remove(path));
    }
}
