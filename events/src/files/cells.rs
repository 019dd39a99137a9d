//! The cells of ACTS's CSV writer: what the modules' channels read, before any clustering.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use gainsmith_files::{Error, Result, Row, Source, Table};
use gainsmith_tracking::Shape;

use super::read_rows;
use crate::{Cell, Geometry, MAX_CELLS};

/// The column `measurement_id` is ACTS's own answer, and is not read.
const COLUMNS: [&str; 3] = ["geometry_id", "channel0", "channel1"];

/// The cells of one event, in the order of their file.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    path: PathBuf,
    all: Vec<Cell>,
    lines: Vec<u32>,
}

impl Cells {
    /// Reads a file of cells. Without a column `value`, each has the value 1.
    pub fn read(source: Source, geometry: &Geometry, warnings: &mut Vec<String>) -> Result<Self> {
        let mut cells = Self { path: source.path().to_owned(), ..Self::default() };
        if source.is_blank() {
            return Ok(cells);
        }
        let add = |row: &Row, &[module, first, second]: &[usize; 3], &[value]: &[Option<_>; 1]| {
            if cells.all.len() == MAX_CELLS {
                return Err(row.error(format!("more than the limit of {MAX_CELLS} cells")));
            }
            cells.all.push(Cell {
                module: plane(row, module, geometry)?,
                channels: [channel(row, first)?, channel(row, second)?],
                value: value.map_or(Ok(1.0), |column| charge(row, column))?,
            });
            cells.lines.push(row.line() as u32);
            Ok(())
        };
        warnings.extend(read_rows(source, (COLUMNS, ["value"]), add)?);
        Ok(cells)
    }

    /// Every cell. The same channel may come more than once.
    pub fn all(&self) -> &[Cell] {
        &self.all
    }

    /// An error in their file: on the line of the cell at this position, or else of the whole.
    pub fn error(&self, cell: Option<usize>, cause: impl Display) -> Error {
        let error = Error::new(&self.path, cause);
        match cell.and_then(|cell| self.lines.get(cell)) {
            Some(&line) => error.at_line(line as usize),
            None => error,
        }
    }
}

/// TrackML has a file of this name too. Its cells name their hit and no module.
pub(super) fn are_of_acts(path: &Path) -> bool {
    let table = Source::open(path).and_then(|source| Table::unless_empty(source, &COLUMNS));
    table.is_ok_and(|table| table.is_none_or(|table| table.has_column(COLUMNS[0])))
}

fn plane(row: &Row, column: usize, geometry: &Geometry) -> Result<u32> {
    let id = row.identifier(column)?;
    let refuse = |why| row.error_in(column, format!("this cell lies on module {id}, which {why}"));
    let module = geometry.module_with(id).ok_or_else(|| refuse("the detector has not"))?;
    match geometry.detector().modules()[module as usize].surface.shape {
        Shape::Trapezoid { .. } => Ok(module),
        _ => Err(refuse("is no rectangle or trapezoid")),
    }
}

fn channel(row: &Row, column: usize) -> Result<u32> {
    let number = row.integer(column)?;
    u32::try_from(number)
        .map_err(|_| row.error_in(column, format!("no module has a channel {number}")))
}

fn charge(row: &Row, column: usize) -> Result<f32> {
    match row.number(column)? {
        value if (0.0..=1e30).contains(&value) => Ok(value as f32),
        value => Err(row.error_in(
            column,
            format!("a cell's value must lie between 0 and 1e30, but is {value:e}"),
        )),
    }
}
