//! Which of a table's columns a network reads, where the user has not said.

use std::path::Path;

use gainsmith_files::advice;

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
    let own = teacher.reading().map_or(&[][..], |reading| &reading.inputs);
    if !columns.inputs.is_empty() {
        let misplaced = columns
            .inputs
            .iter()
            .zip(own)
            .any(|(given, name)| given != name && own.contains(given));
        if misplaced {
            let (own, named) = (own.join(","), advice::INPUTS_NAMED);
            return Err(teacher.unsuitable(format!(
                "it reads {own} in that order, but {named} {}",
                columns.inputs.join(",")
            )));
        }
        return Ok(());
    }
    let is_rereadable = data.files.first().is_some_and(|path| path != Path::new("-"));
    let table = data.tables(Default::default()).take(usize::from(is_rereadable)).next();
    let table = table.ok_or_else(|| {
        Error::Options(format!("for a table on standard input, {}", advice::NAME_COLUMNS))
    })??;
    let mut names = table.names();
    let others = Vec::from_iter(
        columns.targets.iter().chain(&classifier.label).chain(&classifier.weight).cloned(),
    );
    let taken = table.find(&others)?;
    names.retain(|name| !name.is_empty() && taken.iter().all(|column| column.name != *name));

    if !own.is_empty() && own.iter().all(|name| names.contains(name)) {
        names = own.to_vec();
    } else if let Some([inputs, outputs]) = teacher.shape() {
        let targets = [outputs, if teacher.is_classifier() { 1 } else { outputs }];
        if others.is_empty() && targets.iter().any(|targets| names.len() == inputs + targets) {
            columns.targets = names.split_off(inputs);
            progress.note(&format!("reading {} as its targets", columns.targets.join(", ")));
        }
        if names.len() != inputs && teacher.reading().is_some() {
            let (count, advice) = (names.len(), advice::NAME_COLUMNS);
            let cause = format!(
                "has {count} columns, and the network {inputs} inputs and {outputs} outputs: {advice}"
            );
            return Err(Error::unsuitable(table.path().display(), cause));
        }
    }
    progress.note(&format!("reading {} as its inputs", names.join(", ")));
    columns.inputs = names;
    Ok(())
}
