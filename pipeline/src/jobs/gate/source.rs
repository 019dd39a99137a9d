//! Holds a model against the user's own file of the model that it was made from.

use std::path::Path;

use gainsmith_files::Source;
use gainsmith_report::{Agreement, CLASSIFIER_GATE, Part, TABLE_GATE};

use super::Options;
use crate::data::{Needs, SourceModel};
use crate::{Error, Evaluation, Kind, Progress, Result};

/// Reads the file as the model's import did, and compares the two on every row.
pub(super) fn evaluate(
    against: &Path,
    options: &Options,
    model: &dyn Kind,
    progress: &dyn Progress,
) -> Result<Evaluation> {
    let (Options { data, config, .. }, record) = (options, &model.card().config["imported"]);
    if options.baseline.is_some() || options.chain.is_some() {
        return Err(Error::options("a gate against a source takes neither a baseline nor a chain"));
    }
    let (limits, is_classifier) = (config.limits(), model.classification().is_some());
    limits
        .check_table(if is_classifier { CLASSIFIER_GATE } else { TABLE_GATE })
        .map_err(|invalid| config.locate(invalid))?;
    let activations = record["activations"].as_str().and_then(|stated| stated.parse().ok());
    let mut reading = gainsmith_import::read(
        Source::open(against)?,
        record["key"].as_str(),
        activations.as_ref(),
    )?;
    if is_classifier {
        reading.classify();
    }
    reading.sort_classes();
    let unsuitable = |cause| Error::unsuitable(against.display(), cause);
    if record["columns"]
        .as_array()
        .is_some_and(|names| names.len().min(reading.inputs.len()) > 1 && *names != reading.inputs)
    {
        return Err(unsuitable(format!(
            "it reads {}, which the model's source did not",
            reading.inputs.join(",")
        )));
    }
    let source = SourceModel::new(&reading.graph, model).map_err(unsuitable)?;

    let (mut agreement, mut skipped_rows) = (Agreement::of(model), 0);
    for part in data.parts(model, Needs::Inputs, progress)? {
        match part? {
            Part::Rows(rows) => {
                let (inputs, outputs) = source.evaluate(&rows, model.inputs().len());
                agreement.add(model, &inputs, &outputs);
            }
            Part::EndOfRows(summary) => skipped_rows += summary.skipped_rows,
            _ => {}
        }
    }
    Ok(agreement.finish(
        model,
        &limits,
        against.display().to_string(),
        (data.names(), skipped_rows),
    ))
}
