//! What a gate is asked to evaluate, and where it writes its verdict.

use std::path::PathBuf;

use crate::chain::tuning_file;
use crate::{Config, Data, Device, Setup, Site};

/// What [`gate`](super::gate) needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// A `model.safetensors`.
    pub model: PathBuf,
    /// The data to evaluate the model on. Whatever it was trained on is left out.
    pub data: Data,
    /// An earlier model, which this one may not be much worse than.
    pub baseline: Option<PathBuf>,
    /// The user's own file of the model that this one was made from. With it, the gate asks only whether the two agree.
    pub against: Option<PathBuf>,
    /// The chain in which a selector or a gain is evaluated by its tracks. With one, the data are folders of events
    /// with truth.
    pub chain: Option<InChain>,
    /// The config that holds the thresholds.
    pub config: Config,
    /// Where to write the checks as JUnit XML.
    pub junit: Option<PathBuf>,
    /// Where to write the checks as Markdown.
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
            against: None,
            chain: None,
            config: Config::default(),
            junit: None,
            markdown: None,
            report: None,
        }
    }
}

/// The chain in which a model is evaluated. A selector is compared with the cuts alone and a gain with the closed form,
/// unless there is a baseline.
#[derive(Clone, Debug)]
pub struct InChain {
    /// The detector and the field that the events were recorded in.
    pub setup: Setup,
    /// A `tuning.toml` or its folder. Without one, a tuning is derived from the setup and the first events.
    pub tuning: Option<PathBuf>,
    /// The place of a selector and of its baseline, unless their inputs show it.
    pub place: Option<Site>,
    /// Where the chain runs.
    pub device: Device,
}

impl InChain {
    /// With every other option at its default.
    pub fn new(setup: Setup) -> Self {
        Self { setup, tuning: None, place: None, device: Device::Cpu }
    }

    /// The files that the chain reads, which no output may replace.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.setup.files().into_iter().chain(self.tuning.as_deref().map(tuning_file)).collect()
    }
}
