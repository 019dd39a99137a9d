//! What a gate is asked to judge, and where it writes its verdict.

use std::path::PathBuf;

use crate::chain::tuning_file;
use crate::{Config, Data, Device, Setup, Wanted};

/// What [`gate`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// A `model.safetensors`.
    pub model: PathBuf,
    /// What to judge it on. Whatever taught it is left out.
    pub data: Data,
    /// An earlier model, which this one may not be much worse than.
    pub baseline: Option<PathBuf>,
    /// With this, the data are folders of events with truth, and a selector or a gain is judged by their tracks.
    pub chain: Option<InChain>,
    /// It holds the thresholds.
    pub config: Config,
    /// Where to write the checks as JUnit XML.
    pub junit: Option<PathBuf>,
    /// Where to write them as Markdown.
    pub markdown: Option<PathBuf>,
    /// The folder to write `metrics.json` and `report.html` to.
    pub report: Option<PathBuf>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(model: impl Into<PathBuf>, data: Data) -> Self {
        Self {
            model: model.into(),
            data,
            baseline: None,
            chain: None,
            config: Config::default(),
            junit: None,
            markdown: None,
            report: None,
        }
    }
}

/// The chain in which a model is judged. A selector is held against the cuts alone and a gain against the closed
/// form, unless there is a baseline.
#[derive(Clone, Debug)]
pub struct InChain {
    /// What the events were recorded in.
    pub setup: Setup,
    /// A `tuning.toml` or its folder. Without one, it is derived from the apparatus and the first events.
    pub tuning: Option<PathBuf>,
    /// The tracks to find.
    pub wanted: Wanted,
    /// Where the chain runs.
    pub device: Device,
}

impl InChain {
    /// With every other option at its default.
    pub fn new(setup: Setup) -> Self {
        Self { setup, tuning: None, wanted: Wanted::default(), device: Device::Cpu }
    }

    /// No output may replace one.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.setup.files().into_iter().chain(self.tuning.as_deref().map(tuning_file)).collect()
    }
}
