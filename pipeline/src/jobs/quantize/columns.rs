//! Which of a table's columns a network reads, where the user has not said.

use std::path::Path;

use gainsmith_files::Hint;

use super::teacher::Teacher;
use crate::{Config, Data, Error, Progress, Result};

/// The columns that the network's file names, or else all in their order, if there are just as many as it needs.
pub(super) fn choose(
    config: &mut Config,
    teacher: &Teacher,
    data: &Data,
    progress: &dyn Progress,
) -> Result<()> {
    let Config { table: columns, classifier, .. } = config;
    let graph_inputs = teacher.reading().map_or(&[][..], |reading| &reading.inputs);
    if !columns.inputs.is_empty() {
        return check_order(
            teacher,
            graph_inputs,
            &columns.inputs,
            "the inputs that are named are",
        );
    }
    let is_rereadable = data.files.first().is_some_and(|path| path != Path::new("-"));
    let table = data.tables(Default::default()).take(usize::from(is_rereadable)).next();
    let table = table.ok_or_else(|| {
        Error::options(Hint::NameColumns.after("the table comes from standard input"))
    })??;
    let mut names = table.names();
    let others = Vec::from_iter(
        columns.targets.iter().chain(&classifier.label).chain(&classifier.weight).cloned(),
    );
    let taken = table.find(&others)?;
    names.retain(|name| !name.is_empty() && taken.iter().all(|column| column.name != *name));

    let found = graph_inputs.iter().map(|name| Some(names[position(name, &names)?].clone()));
    if let Some(found) = found.collect::<Option<Vec<_>>>().filter(|_| !graph_inputs.is_empty()) {
        names = found;
    } else if let Some([inputs, outputs]) = teacher.shape() {
        let targets = [outputs, if teacher.is_classifier() { 1 } else { outputs }];
        if others.is_empty() && targets.iter().any(|targets| names.len() == inputs + targets) {
            columns.targets = names.split_off(inputs);
            progress.note(&format!("reading {} as its targets", columns.targets.join(", ")));
        }
        if names.len() != inputs && teacher.reading().is_some() {
            let cause = format!(
                "has {} columns, and the network {inputs} inputs and {outputs} outputs",
                names.len()
            );
            return Err(Error::unsuitable(table.path().display(), Hint::NameColumns.after(cause)));
        }
        check_order(teacher, graph_inputs, &names, "the table has")?;
        if teacher.reading().is_some_and(|reading| reading.reorders_inputs) {
            return Err(teacher.unsuitable(Hint::NameInputsInOrder.after(format!("it reads {} in that order, which is not that of its inputs, and the table has other names", graph_inputs.join(",")))));
        }
    }
    progress.note(&format!("reading {} as its inputs", names.join(", ")));
    columns.inputs = names;
    Ok(())
}

/// Fails if a column that is taken by its position has the name of another of the graph's inputs.
fn check_order(
    teacher: &Teacher,
    graph_inputs: &[String],
    columns: &[String],
    whose: &str,
) -> Result<()> {
    let is_misplaced = |(at, column): (usize, &String)| {
        position(column, graph_inputs).is_some_and(|place| place != at)
    };
    if !columns.iter().enumerate().any(is_misplaced) {
        return Ok(());
    }
    let (graph_inputs, columns) = (graph_inputs.join(","), columns.join(","));
    Err(teacher.unsuitable(format!("it reads {graph_inputs} in that order, but {whose} {columns}")))
}

/// That of exactly this name or, failing that, of the only one that differs just in its case, in what separates its
/// words, or by the `:0` that TensorFlow appends.
fn position(name: &str, names: &[String]) -> Option<usize> {
    let folded = |name: &str| {
        name.trim().trim_end_matches(":0").to_lowercase().replace([' ', '_', '.', '/'], "")
    };
    let alike = Vec::from_iter((0..names.len()).filter(|&at| folded(&names[at]) == folded(name)));
    names
        .iter()
        .position(|other| other == name)
        .or(alike.first().copied().filter(|_| alike.len() == 1))
}
