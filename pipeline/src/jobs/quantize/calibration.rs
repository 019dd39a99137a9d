//! Holds a network against the targets or the label of its table, or gives the table the network's own.

use std::collections::BTreeSet;

use gainsmith_files::Hint;
use gainsmith_surrogate::classifier::Settings;

use super::confirmation::{Evidence, confirm};
use super::fits::mean;
use super::teacher::Teacher;
use crate::data::likeliest;
use crate::training::{Calibration, ClassData, TableData};
use crate::{Config, Error, Result};

/// What a table says of a network.
pub(super) struct Finding {
    /// The label of each of a classifier's classes, in the order of its outputs.
    pub classes: Vec<i32>,
    pub is_labelled: bool,
    pub warnings: Vec<String>,
}

/// Takes the network's `outputs` for each row, and refuses a network that was misread.
pub(super) fn check(
    table: &TableData,
    outputs: &[f64],
    teacher: &Teacher,
    Config { classifier, .. }: &Config,
) -> Result<Finding> {
    let (width, named) = (outputs.len() / table.rows().len(), table.targets.len());
    let is_whole = |row: &[f64]| f64::from(row[row.len() - 1] as i32) == row[row.len() - 1];
    let is_labelled = classifier.label.is_some()
        || teacher.is_classifier() && named == 1 && table.rows().all(is_whole);
    let mut usable = Settings::default();
    usable.signal = classifier.signal.clone().filter(|_| teacher.is_classifier());
    usable.efficiency = if is_labelled { classifier.efficiency } else { usable.efficiency };
    usable.compress_tails = classifier.compress_tails;
    let has_cuts = classifier.cuts.is_some() && teacher.is_classifier();
    if has_cuts {
        usable = Settings { weight: None, ..classifier.clone() };
    }
    if classifier.label.is_none() && *classifier != usable {
        return Err(Error::options(
            Hint::NameLabel.after("a working point, its bins and its weights need a label"),
        ));
    }

    let recorded =
        teacher.reading().map(|reading| reading.classes.clone()).filter(|own| !own.is_empty());
    let mut classes = recorded.unwrap_or_else(|| Vec::from_iter(0..width.max(2) as i32));
    let evidence = match named {
        0 => Evidence::None,
        _ if is_labelled => {
            classes = classes_of(table, outputs, classes)?;
            Evidence::Labels(&classes)
        }
        _ if named == width || (teacher.is_classifier() && [width, named] == [1, 2]) => {
            Evidence::Targets
        }
        _ => {
            let cause = Hint::CheckTargets
                .after(format!("it has {width} outputs, but {named} columns are named"));
            return Err(teacher.unsuitable(cause));
        }
    };
    let mut warnings =
        confirm(table, outputs, teacher, evidence).map_err(|cause| teacher.unsuitable(cause))?;
    warnings.extend(teacher.reading().into_iter().flat_map(|reading| reading.doubts.clone()));
    if teacher.is_classifier() && !is_labelled {
        let cut = if has_cuts { "" } else { "its cut is at a score of 0.5, and " };
        warnings.push(format!(
            "it was made without a label, so {cut}the figures of its making take your network's own decisions for the truth"
        ));
    }
    Ok(Finding { classes, is_labelled, warnings })
}

/// Gives the table the network's own answers in place of any that it lacks. The `outputs` of a classifier are in the
/// rising order of its classes. Tells too whether they were needed.
pub(super) fn complete(
    mut data: ClassData,
    outputs: &[f64],
    teacher: &Teacher,
    finding: &Finding,
) -> (Calibration, bool) {
    let (table, is_labelled) = (&mut data.table, finding.is_labelled);
    let width = outputs.len() / table.rows().len();
    if !teacher.is_classifier() {
        let lacks_targets = table.targets.is_empty();
        if lacks_targets {
            table.replace_targets((0..width).map(|k| format!("y{k}")), outputs);
        }
        return (Calibration::Regression(data.table), lacks_targets);
    }
    let mut classes = finding.classes.clone();
    classes.sort_unstable();
    if !is_labelled {
        let decisions = outputs.chunks(width).map(|row| f64::from(classes[likeliest(row)]));
        table.replace_targets(["label".to_owned()], &Vec::from_iter(decisions));
    }
    (Calibration::Classes { data, classes, is_labelled }, !is_labelled)
}

/// The network's own classes, unless the label has just as many others, such as −1 and 1. Those stand for its outputs
/// in rising order, if the outputs bear that out.
fn classes_of(table: &TableData, outputs: &[f64], own: Vec<i32>) -> Result<Vec<i32>> {
    let label = |row: &[f64]| row[table.inputs.len()] as i32;
    let (labels, name) =
        (Vec::from_iter(BTreeSet::from_iter(table.rows().map(label))), &table.targets[0].name);
    if labels.iter().all(|label| own.contains(label)) {
        return Ok(own);
    }
    if labels.len() != own.len() || !own.is_sorted() {
        return Err(table.unsuitable(format!(
            "`{name}` has {} different values, from {} to {}, and the network the classes {own:?}",
            labels.len(),
            labels[0],
            labels[labels.len() - 1]
        )));
    }
    // By how much the network prefers the class `high` to `low`, on the rows of one label.
    let preference = |[low, high]: [usize; 2], class: usize| {
        let rows = table.rows().zip(outputs.chunks(outputs.len() / table.rows().len()));
        let rows = rows.filter(|(row, _)| label(row) == labels[class]);
        mean(&Vec::from_iter(
            rows.map(|(_, own)| if let [only] = own { *only } else { own[high] - own[low] }),
        ))
    };
    let mut pairs = (0..labels.len()).flat_map(|high| (0..high).map(move |low| [low, high]));
    match pairs.find(|&pair| preference(pair, pair[1]) < preference(pair, pair[0])) {
        None => Ok(labels),
        Some([low, high]) => Err(table.unsuitable(format!(
            "the network's outputs are not in the rising order of `{name}`: they take {} for {}. Give each row the \
             number of its class's output, from 0, as its label",
            labels[low], labels[high]
        ))),
    }
}
