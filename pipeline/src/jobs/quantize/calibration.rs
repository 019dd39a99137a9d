//! Holds a network against the targets or the label of its table, or gives the table the network's own.

use std::collections::BTreeSet;

use gainsmith_files::advice;
use gainsmith_import::{Activation, Reading};
use gainsmith_surrogate::classifier::Settings;

use super::teacher::Teacher;
use crate::training::{Calibration, ClassData, TableData};
use crate::{Config, Data, Error, Progress, Result};

/// A network that leaves more than this share of its targets' variance unexplained was misread.
const MOST_UNEXPLAINED: f64 = 0.25;
/// An activation that leaves so much less of it than the ReLU that was assumed is the true one.
const CLEARLY_BETTER: f64 = 0.25;
/// The rows on which the activations are compared.
const TRIAL_ROWS: usize = 4096;

/// The columns that the config names. Without a label they are a regression's, whatever the network.
pub(super) fn read(config: &Config, data: &Data, progress: &dyn Progress) -> Result<ClassData> {
    match config.classifier.label {
        Some(_) => ClassData::read(config, data, progress),
        None => TableData::read(config, data, progress).map(ClassData::of_table),
    }
}

/// Takes the network's `outputs` for each row, and gives the warnings too.
pub(super) fn check(
    mut data: ClassData,
    outputs: &[f64],
    teacher: &Teacher,
    Config { classifier, .. }: &Config,
) -> Result<(Calibration, Vec<String>)> {
    let table = &mut data.table;
    let (width, has_targets) = (outputs.len() / table.rows().len(), !table.targets.is_empty());
    let is_whole = |row: &[f64]| f64::from(row[row.len() - 1] as i32) == row[row.len() - 1];
    let is_labelled = classifier.label.is_some()
        || teacher.is_classifier() && table.targets.len() == 1 && table.rows().all(is_whole);
    let mut usable = Settings::default();
    usable.signal = classifier.signal.filter(|_| teacher.is_classifier());
    usable.efficiency = if is_labelled { classifier.efficiency } else { usable.efficiency };
    usable.compress_tails = classifier.compress_tails;
    if classifier.label.is_none() && *classifier != usable {
        return Err(Error::Options(format!(
            "a working point, its bins and its weights need a label: {}",
            advice::NAME_A_LABEL
        )));
    }

    let is_compared = has_targets && !is_labelled;
    if is_compared {
        compare(table, outputs, teacher).map_err(|cause| teacher.unsuitable(cause))?;
    }
    let mut warnings = teacher.reading().map_or(Vec::new(), |reading| doubts(reading, is_compared));
    if !teacher.is_classifier() {
        if !has_targets {
            table.replace_targets((0..width).map(|k| format!("y{k}")), outputs);
        }
        return Ok((
            Calibration::Regression { table: data.table, learns_targets: has_targets },
            warnings,
        ));
    }

    let recorded =
        teacher.reading().map(|reading| reading.classes.clone()).filter(|own| !own.is_empty());
    let mut classes = recorded.unwrap_or_else(|| Vec::from_iter(0..width.max(2) as i32));
    if is_labelled {
        classes = classes_of(table, classes)?;
    } else {
        let likeliest = |row: &[f64]| match row {
            [only] => usize::from(*only > 0.5),
            all => (0..width).max_by(|&a, &b| all[a].total_cmp(&all[b])).unwrap_or(0),
        };
        let decisions = outputs.chunks(width).map(|row| f64::from(classes[likeliest(row)]));
        table.replace_targets(["label".to_owned()], &Vec::from_iter(decisions));
        warnings.push(
            "it was made without a label, so its cut is at a score of 0.5, and the figures of its making take your \
             network's own decisions for the truth"
                .into(),
        );
    }
    Ok((Calibration::Classes { data, classes, is_labelled }, warnings))
}

/// What was passed over, and what was assumed unless targets have confirmed it.
fn doubts(Reading { assumptions, unused, .. }: &Reading, is_compared: bool) -> Vec<String> {
    let unchecked = assumptions.iter().filter(|_| !is_compared).map(|assumption| {
        format!("{assumption}. That is unchecked: without targets, the errors are against the network as it was read")
    });
    let unused = unused.iter().map(|name| {
        format!("`{name}` was not used: a normalisation goes by names such as x_mean, x_std, y_mean and y_std")
    });
    unchecked.chain(unused).collect()
}

/// The network's own classes, unless the label has just as many others, such as −1 and 1.
fn classes_of(table: &TableData, own: Vec<i32>) -> Result<Vec<i32>> {
    let labels =
        Vec::from_iter(BTreeSet::from_iter(table.rows().map(|row| row[table.inputs.len()] as i32)));
    match labels.iter().all(|label| own.contains(label)) {
        true => Ok(own),
        false if labels.len() == own.len() => Ok(labels),
        false => Err(table.unsuitable(format!(
            "`{}` has {} different values, from {} to {}, and the network the classes {own:?}",
            table.targets[0].name,
            labels.len(),
            labels[0],
            labels[labels.len() - 1]
        ))),
    }
}

/// Fails, with the cause, if the network as it was read is not the function that the targets show.
fn compare(
    table: &TableData,
    outputs: &[f64],
    teacher: &Teacher,
) -> std::result::Result<(), String> {
    let (width, named) = (outputs.len() / table.rows().len(), table.targets.len());
    if named != width && !(teacher.is_classifier() && [width, named] == [1, 2]) {
        return Err(format!(
            "it has {width} outputs, but {} {named} columns",
            advice::TARGETS_NAMED
        ));
    }
    let rows = Vec::from_iter(table.rows());
    if let Some(Reading { network, assumes_relu: true, .. }) = teacher.reading() {
        let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(TRIAL_ROWS)));
        let inputs = Vec::from_iter(rows.iter().flat_map(|row| &row[..network.inputs()]).copied());
        let left = |activation| {
            (activation, unexplained(&rows, &network.with_activation(activation).infer(&inputs)))
        };
        let (assumed, all) = (left(Activation::Relu).1, Activation::USUAL.map(left));
        let better = all
            .into_iter()
            .filter(|&(_, own)| own < CLEARLY_BETTER * assumed && own < MOST_UNEXPLAINED);
        if let Some((activation, own)) = better.min_by(|a, b| a.1.total_cmp(&b.1)) {
            let [assumed, own] =
                [assumed, own].map(|share| gainsmith_report::percent(share.sqrt()));
            return Err(format!(
                "with a ReLU it misses the targets by {assumed} of their standard deviation, and with `{activation}` by {own}. \
                 Its activation may not be ReLU, which a state dict does not record: {}",
                advice::STATE_ACTIVATIONS
            ));
        }
    }
    let share = unexplained(&rows, outputs);
    if share <= MOST_UNEXPLAINED {
        return Ok(());
    }
    let cause = match teacher.reading() {
        Some(Reading { assumes_relu: true, .. }) => format!(
            "Its activation may not be ReLU, which a state dict does not record, or it may end in a sigmoid: {}. Or its",
            advice::STATE_ACTIVATIONS
        ),
        _ => "Its".to_owned(),
    };
    Err(format!(
        "as it was read, it misses the targets ({}) by {:.0}% of their standard deviation. {cause} normalisation or the order \
         of the columns may differ",
        Vec::from_iter(table.targets.iter().map(|column| &column.name[..])).join(", "),
        100.0 * share.sqrt()
    ))
}

/// The squared error of these outputs over the variance of the rows' last columns, averaged over those that vary.
fn unexplained(rows: &[&[f64]], outputs: &[f64]) -> f64 {
    let width = outputs.len() / rows.len();
    let share = |k: usize| {
        let targets = rows.iter().map(|row| row[row.len() - width + k]);
        let (mean, [low, high]) = (
            targets.clone().sum::<f64>() / rows.len() as f64,
            super::lessons::ends(targets.clone()),
        );
        let errors =
            targets.clone().zip(outputs.chunks(width)).map(|(y, own)| (y - own[k]).powi(2));
        (low < high).then(|| errors.sum::<f64>() / targets.map(|y| (y - mean).powi(2)).sum::<f64>())
    };
    let shares = Vec::from_iter((0..width).filter_map(share));
    shares.iter().sum::<f64>() / shares.len().max(1) as f64
}
