//! The cells of ACTS's CSV writer: what the modules' channels read, before any clustering.

use std::path::{Path, PathBuf};

use gainsmith_files::{Error, Message, Result, Row, Source, Table};

use super::rows::read_rows;
use crate::{Cell, Geometry, MAX_CELLS};

/// The column `measurement_id` holds the result of ACTS's clustering, and is not read.
const COLUMNS: [&str; 3] = ["geometry_id", "channel0", "channel1"];

/// The cells of one event, in the order of their file.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    path: PathBuf,
    all: Vec<Cell>,
    lines: Vec<u32>,
}

impl Cells {
    /// Reads a file of cells. Without a column `value`, each has the value 1. A value below 0 becomes 0.
    pub fn read(source: Source, geometry: &Geometry, warnings: &mut Vec<String>) -> Result<Self> {
        let mut cells = Self { path: source.path().to_owned(), ..Self::default() };
        if source.is_blank() {
            return Ok(cells);
        }
        let mut negative = Vec::new();
        let add = |row: &Row, &[module, first, second]: &[usize; 3], &[value]: &[Option<_>; 1]| {
            if cells.all.len() == MAX_CELLS {
                return Err(row.error(format!("more than the limit of {MAX_CELLS} cells")));
            }
            let module = module_of(row, module, geometry)?;
            let channels = [channel(row, first)?, channel(row, second)?];
            let value = value.map_or(Ok(1.0), |column| charge(row, column))?;
            if value < 0.0 {
                negative.push(cells.all.len());
            }
            cells.all.push(Cell { module, channels, value: value.max(0.0) });
            cells.lines.push(row.line() as u32);
            Ok(())
        };
        warnings.extend(read_rows(source, (COLUMNS, ["value"]), add)?);
        if let Some(&first) = negative.first() {
            let cause =
                format!("cells with a negative value, which get no weight: {}", negative.len());
            warnings.push(cells.error(Some(first), cause).to_string());
        }
        Ok(cells)
    }

    /// Every cell. The same channel may come more than once.
    pub fn all(&self) -> &[Cell] {
        &self.all
    }

    /// An error in the cells' file: on the line of the cell with this index, or else in the file as a whole.
    pub fn error(&self, cell: Option<usize>, cause: impl Into<Message>) -> Error {
        let error = Error::new(&self.path, cause);
        match cell.and_then(|cell| self.lines.get(cell)) {
            Some(&line) => error.at_line(line as usize),
            None => error,
        }
    }
}

/// Whether a file of cells is in ACTS's layout. TrackML has a file of the same name, whose cells name their hit and no
/// module.
pub(super) fn are_of_acts(path: &Path) -> bool {
    let table = Source::open(path).and_then(|source| Table::perhaps_empty(source, &COLUMNS, &[]));
    table.is_ok_and(|table| table.has_column(COLUMNS[0]))
}

fn module_of(row: &Row, column: usize, geometry: &Geometry) -> Result<u32> {
    let id = row.identifier(column)?;
    geometry.ids.module_with(id).ok_or_else(|| {
        row.error_in(column, format!("this cell lies on module {id}, which the detector has not"))
    })
}

fn channel(row: &Row, column: usize) -> Result<u32> {
    let number = row.integer(column)?;
    u32::try_from(number)
        .map_err(|_| row.error_in(column, format!("no module has a channel {number}")))
}

fn charge(row: &Row, column: usize) -> Result<f32> {
    let value = row.number(column)?;
    if value.abs() <= 1e30 {
        return Ok(value as f32);
    }
    let cause = format!("a cell's value must lie between -1e30 and 1e30, but is {value:e}");
    Err(row.error_in(column, cause))
}
