//! Reads back a table that a reconstruction has written.

use std::path::Path;

use gainsmith_files::columnar::{Cell, Type};
use gainsmith_files::{Row, Source, Table};

use super::{Extras, TrackTable};
use crate::Result;

/// The cells that are given at a time.
const CHUNK: usize = 1 << 14;

/// One of a reconstruction's tables, in CSV or Parquet. A column that no such table has is taken for floats.
pub struct WrittenTable {
    table: Table,
    columns: Vec<(String, Type)>,
}

impl WrittenTable {
    /// Opens a file, which may have no rows.
    pub fn open(path: &Path) -> Result<Self> {
        let table = Table::perhaps_empty(Source::open(path)?, &["event"], &[])?;
        let all = Extras {
            sides: true,
            electrons: true,
            vertices: true,
            passes: true,
            ..Extras::default()
        };
        let known =
            Vec::from_iter(TrackTable::ALL.into_iter().flat_map(|table| table.columns(all)));
        let typed = |name: &String| {
            let found = known.iter().find(|(known, _)| known == name);
            (name.clone(), found.map_or(Type::Single, |&(_, kind)| kind))
        };
        Ok(Self { columns: table.names().iter().map(typed).collect(), table })
    }

    /// The name and the type of each column.
    pub fn columns(&self) -> Vec<(String, Type)> {
        self.columns.clone()
    }

    /// The cells of some more rows, or `None` at the end.
    pub fn next_rows(&mut self) -> Result<Option<Vec<Cell>>> {
        let mut cells = Vec::with_capacity(CHUNK + self.columns.len());
        while cells.len() < CHUNK
            && let Some(row) = self.table.next_row()?
        {
            for (at, &(_, kind)) in self.columns.iter().enumerate() {
                let read = cell(&row, at, kind);
                cells.push(if read.is_err() && row.is_missing(at) { Cell::Null } else { read? });
            }
        }
        Ok(Some(cells).filter(|cells| !cells.is_empty()))
    }
}

fn cell(row: &Row, at: usize, kind: Type) -> gainsmith_files::Result<Cell> {
    match kind {
        Type::Text => Ok(Cell::Text(row.text(at)?.to_owned().into())),
        Type::Integer | Type::Identifier => {
            row.integer(at).map(Cell::from).or_else(|_| Ok(Cell::Whole(row.number(at)? as i128)))
        }
        _ => Ok(Cell::Single(row.number(at)? as f32)),
    }
}
