//! The columns of a user's tables, and their rows for a model that exists.

use std::borrow::Cow;

use gainsmith_datasets::table::{Columns, Role, Rows};
use gainsmith_files::Hint;
use gainsmith_report::Part;
use gainsmith_surrogate::table::Column;

use super::SourceModel;
use super::files::{Parts, in_turn};
use crate::{Data, Error, Kind, Result};

/// What a job needs of a table.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Needs {
    /// The inputs alone. Any value will do, since the status marks those outside the trained range.
    Inputs,
    InputsAndTargets,
}

impl Data {
    /// Opens each table in which these inputs and targets will be looked for. A file that has only the inputs or only
    /// the targets is read beside the next file, if that has the other side.
    pub(crate) fn tables(&self, names: [Vec<String>; 2]) -> impl Iterator<Item = Result<Columns>> {
        let all = names.concat();
        let open = move |path: &std::path::PathBuf| {
            Ok(Columns::new(self.open(path)?, &Vec::from_iter(all.iter().map(String::as_str)))?)
        };
        let mut files = self.files.iter().map(open).peekable();
        std::iter::from_fn(move || {
            Some(files.next()?.map(|table: Columns| {
                let lacks = |side: usize| !names[side].is_empty() && !table.has_any(&names[side]);
                let completes = |next: &Result<Columns>| {
                    next.as_ref().is_ok_and(|next| {
                        (0..2).any(|side| {
                            lacks(side) && !lacks(1 - side) && next.has_any(&names[side])
                        })
                    })
                };
                let other = (lacks(0) || lacks(1)).then(|| files.next_if(completes)).flatten();
                match other {
                    Some(Ok(other)) => table.beside(other),
                    _ => table,
                }
            }))
        })
    }

    /// Reads the columns that the model was trained on, or those that the user names in their place. The answers of
    /// `source` stand for the targets of a table that has none.
    pub(super) fn rows<'a>(
        &'a self,
        model: &'a dyn Kind,
        [inputs, targets]: [&'a [Column]; 2],
        needs: Needs,
        source: Option<SourceModel<'a>>,
    ) -> Parts<'a> {
        let trained = [inputs, if needs == Needs::Inputs { &[] } else { targets }];
        let sides = [(&self.inputs, trained[0]), (&self.targets, trained[1])];
        let mut names: [Vec<String>; 2] = sides.map(|(given, columns)| match given {
            Some(names) if !columns.is_empty() => names.clone(),
            _ => columns.iter().map(|column| column.name.clone()).collect(),
        });
        for (name, given) in names[1].iter_mut().zip([&self.label, &self.weight]) {
            given.iter().for_each(|given| name.clone_from(given));
        }
        let parts = in_turn(self.tables(names.clone()).map(move |table| {
            let table = table?;
            let source = source.filter(|_| !table.has_any(&names[1]));
            let (targets, trained) = if source.is_some() {
                (&[][..], [trained[0], &[]])
            } else {
                (&names[1][..], trained)
            };
            let mut found = [table.find(&names[0])?, table.find(targets)?];
            let sides = [("inputs", Hint::CheckInputs), ("targets", Hint::CheckTargets)];
            for (side, (word, hint)) in sides.into_iter().enumerate() {
                let (found, count) = (found[side].len(), trained[side].len());
                if found != count {
                    let cause =
                        format!("the model has {count} {word}, but {found} columns are named");
                    return Err(Error::unsuitable(table.path().display(), hint.after(cause)));
                }
            }
            for (column, trained) in found[1].iter_mut().zip(trained[1]) {
                column.logarithmic = trained.logarithmic;
            }
            found[0]
                .iter_mut()
                .filter(|_| model.takes_missing())
                .for_each(|column| column.role = Role::NumberOrMissing);
            if !model.classes().is_empty() {
                let roles = [Role::Label(model.classes().to_vec()), Role::Weight];
                found[1].iter_mut().zip(roles).for_each(|(column, role)| column.role = role);
            }
            let rows = table.rows(&found[0], &found[1], self.bad_rows)?;
            let parts = chunks(if needs == Needs::Inputs { rows.unhashed() } else { rows });
            Ok(parts.map(move |part| match (part, &source) {
                (Ok(Part::Rows(rows)), Some(source)) => Ok(Part::Rows(source.answer(&rows).into())),
                (part, _) => part,
            }))
        }));
        self.with_some_rows(parts)
    }

    /// Ends in an error if the files together have no row. Each by itself may be empty.
    fn with_some_rows<'a>(&'a self, mut parts: Parts<'a>) -> Parts<'a> {
        let mut is_empty = !self.files.is_empty();
        Box::new(std::iter::from_fn(move || match parts.next() {
            None => std::mem::take(&mut is_empty).then(|| Err(self.no_rows())),
            part => {
                is_empty &= matches!(part, Some(Ok(Part::EndOfRows(_))));
                part
            }
        }))
    }

    pub(crate) fn no_rows(&self) -> Error {
        gainsmith_files::Error::new(self.names().join(", "), "holds no rows of numbers").into()
    }
}

/// Gives a table's rows in chunks, and then its summary.
pub(crate) fn chunks(rows: Rows) -> impl Iterator<Item = Result<Part<'static>>> {
    let mut open = Some(rows);
    std::iter::from_fn(move || {
        let mut rows = open.take()?;
        let part = rows.next_chunk().and_then(|chunk| match chunk {
            Some(values) => {
                open = Some(rows);
                Ok(Part::Rows(values.into()))
            }
            None => rows.finish().map(|summary| Part::EndOfRows(Cow::Owned(summary))),
        });
        Some(part.map_err(Into::into))
    })
}
