//! Judges a model on some data, which stream through, and holds it against its thresholds.

mod chain;
mod source;
mod work;

use std::path::PathBuf;

use gainsmith_files::{Hint, Validate};
use gainsmith_report::Evaluator;

pub use self::chain::InChain;
use crate::data::Needs;
use crate::outputs::GateFiles;
use crate::progress::warn_of;
use crate::{Config, Data, Error, Evaluation, Kind, Progress, Result};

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

/// Writes the files that are asked for, whether the model passes or not.
pub fn gate(options: &Options, progress: &dyn Progress) -> Result<Evaluation> {
    let Options { data, config, .. } = options;
    config.validate()?;
    let model = gainsmith_surrogate::read(&options.model)?;
    let baseline = options.baseline.as_ref().map(gainsmith_surrogate::read).transpose()?;
    let inputs = [
        data.files.clone(),
        config.files(),
        options.chain.iter().flat_map(InChain::files).collect(),
        options.baseline.iter().chain([&options.model]).cloned().collect(),
    ]
    .concat();
    let files = GateFiles::reserve(options, &inputs)?;
    let evaluation = match &options.chain {
        Some(chain) => chain.evaluate(options, &*model, progress)?,
        None => evaluate(options, (&*model, baseline.as_deref()), progress)?,
    };
    if let (count @ 1.., things) = evaluation.left_out {
        progress.warn(&format!(
            "{count} of these {things} taught the model or its baseline, as far as their digits tell, and are left out"
        ));
    }
    warn_of(progress, &evaluation.warnings);

    files.write(&evaluation, progress)?;
    Ok(evaluation)
}

fn evaluate(
    Options { data, config, .. }: &Options,
    (model, baseline): (&dyn Kind, Option<&dyn Kind>),
    progress: &dyn Progress,
) -> Result<Evaluation> {
    if let Some(folder) = data.files.iter().find(|path| path.is_dir()) {
        let cause =
            Hint::GiveApparatus.after("is a folder, and may hold events to judge the model on");
        return Err(Error::unsuitable(folder.display(), cause));
    }
    let limits = config.limits();
    let mut evaluator =
        Evaluator::new(model, baseline, &limits).map_err(|invalid| config.locate(invalid))?;
    let mut scores = source::ScoreErrors::new(model)?;
    for part in data.parts(model, Needs::InputsAndTargets, progress)? {
        let part = part?;
        evaluator.add(&part);
        scores.iter_mut().for_each(|scores| scores.add(&part));
    }
    let mut evaluation =
        evaluator.finish(data.names()).map_err(|invalid| config.locate(invalid))?;
    scores.iter().for_each(|scores| evaluation.check_score(scores.rms(), &limits));
    Ok(evaluation)
}
