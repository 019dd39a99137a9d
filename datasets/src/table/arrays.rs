//! Columns of arrays: a vector `x` is the column `x`, and a matrix `X` the columns `X[0]`, `X[1]`….

use std::path::PathBuf;

use gainsmith_files::arrays::{Array, Arrays};
use gainsmith_files::{Error, Result, Source};

use super::cells::{Cells, Next, Wanted};

/// The most columns of a matrix, which is more than a model can have. A wider one was saved the other way round.
const MAX_COLUMNS: usize = 1024;

pub(super) struct ArrayRows {
    path: PathBuf,
    arrays: Vec<Array>,
    /// Each column's array, and its place in a row of that array.
    columns: Vec<(usize, usize)>,
    rows: std::ops::Range<usize>,
}

impl ArrayRows {
    pub fn new(source: Source) -> Result<Self> {
        let (path, arrays) = (source.path().to_owned(), Arrays::read(source)?.arrays);
        let columns = arrays.iter().enumerate().flat_map(|(index, array)| {
            (0..width(array).unwrap_or(0)).map(move |place| (index, place))
        });
        let columns: Vec<_> = columns.take(MAX_COLUMNS * MAX_COLUMNS).collect();
        match arrays.first() {
            None => Err(Error::new(path, "holds no array of real numbers")),
            Some(array) if columns.is_empty() => Err(Error::new(path, misshapen(array))),
            _ => Ok(Self { path, arrays, columns, rows: 0..0 }),
        }
    }

    fn name(&self, column: usize) -> String {
        let (array, place) = self.columns[column];
        match &self.arrays[array] {
            Array { name, .. } if name.is_empty() => place.to_string(),
            Array { name, shape, .. } if shape.len() == 1 => name.clone(),
            Array { name, .. } => format!("{name}[{place}]"),
        }
    }

    /// The one array of `X.npy` also answers to `X`, and its columns to `X[0]`, `X[1]` and so on.
    fn by_file_name(&self, name: &str) -> Vec<(usize, String)> {
        let ([array], Some(file)) = (&self.arrays[..], self.path.file_prefix()) else {
            return Vec::new();
        };
        let file = file.to_string_lossy();
        let column = |place| match array.shape[..] {
            [_] => (place, file.to_string()),
            _ => (place, format!("{file}[{place}]")),
        };
        let all = (0..self.columns.len()).map(column);
        all.filter(|(_, full)| array.name.is_empty() && (name == file || name == full)).collect()
    }

    fn array(&self, column: &Wanted) -> &Array {
        &self.arrays[self.columns[column.index].0]
    }
}

impl Cells for ArrayRows {
    fn names(&self) -> Vec<String> {
        (0..self.columns.len()).map(|column| self.name(column)).collect()
    }

    fn find(&self, name: &str) -> Result<Vec<(usize, String)>> {
        let is_misshapen = |array: &&Array| array.name == name && width(array).is_none();
        if let Some(array) = self.arrays.iter().find(is_misshapen) {
            return Err(Error::new(&self.path, misshapen(array)));
        }
        let matching = |same: fn(&str, &str) -> bool| -> Vec<_> {
            let is_meant = |(column, full): &(usize, String)| {
                let (array, place) = self.columns[*column];
                same(&self.arrays[array].name, name)
                    || same(full, name)
                    || (self.arrays.len() == 1 && name.parse() == Ok(place))
            };
            (0..self.columns.len()).map(|at| (at, self.name(at))).filter(is_meant).collect()
        };
        let exact = matching(|a, b| a == b);
        let found = if exact.is_empty() { matching(str::eq_ignore_ascii_case) } else { exact };
        Ok(if found.is_empty() { self.by_file_name(name) } else { found })
    }

    fn select(&mut self, columns: &[Wanted]) -> Result<()> {
        let first = self.array(&columns[0]);
        let mut arrays = columns.iter().map(|column| self.array(column));
        if let Some(other) = arrays.find(|array| array.shape[0] != first.shape[0]) {
            let cause = format!(
                "`{}` has the shape {:?} and `{}` has {:?}: they differ in their number of rows",
                first.name, first.shape, other.name, other.shape
            );
            return Err(Error::new(&self.path, cause));
        }
        self.rows = 0..first.shape[0];
        Ok(())
    }

    fn append_row(&mut self, columns: &[Wanted], values: &mut Vec<f64>) -> Result<Next> {
        let Some(row) = self.rows.next() else { return Ok(Next::End) };
        let value = |column: &Wanted| {
            let array = self.array(column);
            array.values[row * width(array).unwrap_or(1) + self.columns[column.index].1]
        };
        values.extend(columns.iter().map(value));
        let fault = columns.iter().find_map(|column| column.fault(value(column)));
        Ok(fault.map_or(Next::Good, |cause| {
            Next::Bad(Error::new(&self.path, format!("row {row}: {cause}")))
        }))
    }
}

fn width(array: &Array) -> Option<usize> {
    match array.shape[..] {
        [_] => Some(1),
        [_, columns @ 1..=MAX_COLUMNS] => Some(columns),
        _ => None,
    }
}

fn misshapen(Array { name, shape, .. }: &Array) -> String {
    let array = if name.is_empty() { "the array".to_owned() } else { format!("`{name}`") };
    format!(
        "{array} has the shape {shape:?}, where [rows] or [rows, up to {MAX_COLUMNS} columns] is needed"
    )
}
