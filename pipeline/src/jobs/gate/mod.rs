//! Evaluates a model on data that stream through, and checks it against its thresholds.

mod chain;
mod options;
mod source;
mod work;

use gainsmith_files::{Hint, Validate};
use gainsmith_report::{Agreement, Evaluator, Part};

pub use self::options::{InChain, Options};
use crate::data::{Needs, SourceModel};
use crate::outputs::GateFiles;
use crate::progress::warn_of;
use crate::{Error, Evaluation, Kind, Progress, Result};

/// Writes the files that are asked for, whether the model passes or not.
pub fn gate(options: &Options, progress: &dyn Progress) -> Result<Evaluation> {
    let Options { data, config, .. } = options;
    config.validate()?;
    let model = gainsmith_surrogate::read(&options.model)?;
    let baseline = options.baseline.as_ref().map(gainsmith_surrogate::read).transpose()?;
    let mut inputs = [data.files.clone(), config.files()].concat();
    inputs.extend(options.chain.iter().flat_map(InChain::files));
    inputs.extend(options.baseline.iter().chain(&options.against).chain([&options.model]).cloned());
    let files = GateFiles::reserve(options, &inputs)?;
    let evaluation = match (&options.against, &options.chain) {
        (Some(source), _) => source::evaluate(source, options, &*model, progress)?,
        (_, Some(chain)) => chain.evaluate(options, &*model, progress)?,
        _ => evaluate(options, &*model, baseline.as_deref(), progress)?,
    };
    if let (count @ 1.., things) = evaluation.left_out {
        progress.warn(&format!(
            "{count} of these {things} trained the model or its baseline, as far as their digits tell, and are left out"
        ));
    }
    warn_of(progress, &evaluation.warnings);

    files.write(&evaluation, progress)?;
    Ok(evaluation)
}

fn evaluate(
    Options { data, config, .. }: &Options,
    model: &dyn Kind,
    baseline: Option<&dyn Kind>,
    progress: &dyn Progress,
) -> Result<Evaluation> {
    if let Some(folder) = data.files.iter().find(|path| path.is_dir()) {
        let cause = Hint::GiveSetup.after("is a folder, and may hold events to judge the model on");
        return Err(Error::unsuitable(folder.display(), cause));
    }
    let limits = config.limits();
    let mut evaluator =
        Evaluator::new(model, baseline, &limits).map_err(|invalid| config.locate(invalid))?;
    let source = SourceModel::standing_in(model)?.filter(|_| model.classification().is_some());
    let mut scores = source.map(|source| (source, Agreement::of(model)));
    for part in data.parts(model, Needs::InputsAndTargets, progress)? {
        let part = part?;
        evaluator.add(&part);
        if let (Some((source, scores)), Part::Rows(rows)) = (&mut scores, &part) {
            let (inputs, outputs) = source.evaluate(rows, model.inputs().len() + 1);
            scores.add(model, &inputs, &outputs);
        }
    }
    let mut evaluation =
        evaluator.finish(data.names()).map_err(|invalid| config.locate(invalid))?;
    scores.iter().for_each(|(_, scores)| evaluation.check_score(scores.rms(), &limits));
    Ok(evaluation)
}
