//! The columns of a user's table, and its rows for a model that exists.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_datasets::BadRows;
use gainsmith_datasets::table::{Columns, Rows, Summary};
use gainsmith_files::Source;
use gainsmith_surrogate::AnyModel;
use gainsmith_surrogate::table::{Column, TableFile};

use crate::terminal;

#[derive(Args)]
#[command(next_help_heading = "A table of your own")]
pub struct ColumnFlags {
    /// The columns to read: names, positions from 0, or arrays [default: a model's own]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub inputs: Option<Vec<String>>,
    /// The columns to give [default: a model's own]
    #[arg(long, value_name = "Y,Z", value_delimiter = ',')]
    pub targets: Option<Vec<String>>,
}

/// What a command needs of a table.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    /// Any value will do: the status tells of those outside the trained range.
    Inputs,
    InputsAndTargets,
}

impl ColumnFlags {
    pub fn refuse_unless_table(&self, model: &AnyModel) -> Result<()> {
        let given = self.inputs.is_some() || self.targets.is_some();
        ensure!(
            !given || matches!(model, AnyModel::Table(_)),
            "`--inputs` and `--targets` are for the model of a table, and this is one of the gain"
        );
        Ok(())
    }

    /// Opens a table at the columns that the model was made from, or at those of the flags.
    pub fn open(
        &self,
        file: &TableFile,
        path: &Path,
        needs: Needs,
        bad_rows: BadRows,
    ) -> Result<Rows> {
        let scaling = file.function().scaling();
        let targets = if needs == Needs::Inputs { &[] } else { scaling.targets() };
        let names = |flag: &Option<Vec<String>>, own: &[Column]| match flag {
            Some(names) if !own.is_empty() => names.clone(),
            _ => own.iter().map(|column| column.name.clone()).collect(),
        };
        let names = [names(&self.inputs, scaling.inputs()), names(&self.targets, targets)];
        let table = open(path, &names)?;
        let (inputs, mut wanted) = (table.find(&names[0])?, table.find(&names[1])?);
        for (flag, found, own) in
            [("inputs", &inputs, scaling.inputs()), ("targets", &wanted, targets)]
        {
            let (path, found, own) = (path.display(), found.len(), own.len());
            ensure!(
                found == own,
                "{path}: `--{flag}` names {found} columns, but the model has {own} {flag}"
            );
        }
        wanted
            .iter_mut()
            .zip(targets)
            .for_each(|(column, own)| column.logarithmic = own.logarithmic);
        Ok(table.rows(&inputs, &wanted, bad_rows)?)
    }

    /// The inputs of all these tables, row after row.
    pub fn read_inputs(
        &self,
        file: &TableFile,
        paths: &[PathBuf],
        bad_rows: BadRows,
    ) -> Result<Vec<f32>> {
        let mut inputs = Vec::new();
        for path in paths {
            for_each_chunk(self.open(file, path, Needs::Inputs, bad_rows)?, |chunk| {
                inputs.extend(chunk.iter().map(|&value| value as f32));
                Ok(())
            })?;
        }
        Ok(inputs)
    }
}

/// A table in which these inputs and targets will be looked for.
pub fn open(path: &Path, names: &[Vec<String>; 2]) -> Result<Columns> {
    Ok(Columns::new(
        Source::open(path)?,
        &Vec::from_iter(names.iter().flatten().map(String::as_str)),
    )?)
}

/// Hands over a table's rows a chunk at a time, for as long as anyone reads the results.
pub fn for_each_chunk(
    mut rows: Rows,
    mut take: impl FnMut(&[f64]) -> Result<()>,
) -> Result<Summary> {
    while let Some(chunk) = rows.next_chunk()? {
        take(&chunk)?;
        if terminal::is_stdout_closed() {
            break;
        }
    }
    let summary = rows.finish()?;
    summary.warnings.iter().for_each(terminal::warn);
    Ok(summary)
}
