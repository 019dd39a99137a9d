//! The rows of any table: text, Parquet, `.npy`, `.npz` or safetensors.

mod arrays;
mod cells;
mod joined;
mod text;

use std::path::Path;

use gainsmith_files::arrays::Arrays;
use gainsmith_files::{Error, Message, Result, Source};
use serde::{Deserialize, Serialize};

use self::arrays::ArrayRows;
use self::cells::{Cells, Next};
pub use self::cells::{Columns, Role, Wanted};
use self::joined::Joined;
use self::text::TextRows;
use crate::notes::Notes;
use crate::{BadRows, Split};

const CHUNK_VALUES: usize = 1 << 16;

/// What a model keeps of a table, to know it again in any order of rows and any format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The number of good rows.
    pub rows: usize,
    /// The sum of the 48-bit hashes of their inputs, which JSON holds exactly.
    pub inputs: u64,
}

/// What is known of a table once it has been read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// The fingerprint of the table's inputs.
    pub fingerprint: Fingerprint,
    /// What the reader let pass, but the user should know.
    pub warnings: Vec<Message>,
    /// The number of bad rows that were skipped.
    pub skipped_rows: usize,
}

impl Columns {
    /// `expected` are the names that will be asked for, which tell a text table's numbers from
    /// its title.
    pub fn new(source: Source, expected: &[&str]) -> Result<Self> {
        let path = source.path().to_owned();
        let cells: Box<dyn Cells> = if Arrays::are_in(&source) {
            Box::new(ArrayRows::new(source)?)
        } else {
            Box::new(TextRows::new(source, expected)?)
        };
        Ok(Self { path, cells })
    }

    /// The name that errors give the table.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name of every column.
    pub fn names(&self) -> Vec<String> {
        self.cells.names()
    }

    /// Whether the table has any of these columns.
    pub fn has_any(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.cells.find(name.trim()).is_ok_and(|found| !found.is_empty()))
    }

    /// One table whose rows are those of this and of the other, side by side.
    pub fn beside(self, other: Self) -> Self {
        let path = format!("{} and {}", self.path.display(), other.path.display()).into();
        Self { path, cells: Box::new(Joined::new([self, other])) }
    }

    /// The columns of these names. A two-dimensional array's name stands for all of its columns.
    pub fn find(&self, names: &[String]) -> Result<Vec<Wanted>> {
        let mut wanted = Vec::new();
        for name in names.iter().map(|name| name.trim()) {
            let found = self.cells.find(name)?;
            if found.is_empty() {
                let mut known: Vec<_> =
                    self.names().iter().map(|name| format!("{name:?}")).collect();
                known.splice(known.len().min(20).., (known.len() > 20).then(|| "…".to_owned()));
                let cause = format!("has no column `{name}`; its columns are {}", known.join(", "));
                return Err(Error::new(&self.path, cause));
            }
            for (index, name) in found {
                wanted.push(Wanted { name, logarithmic: false, role: Role::Number, index });
            }
        }
        Ok(wanted)
    }

    /// Reads rows of `inputs` and then `targets`, which [`Self::find`] gave.
    pub fn rows(
        mut self,
        inputs: &[Wanted],
        targets: &[Wanted],
        bad_rows: BadRows,
    ) -> Result<Rows> {
        let columns = [inputs, targets].concat();
        let mut seen = std::collections::HashSet::new();
        if let Some(twice) = columns.iter().find(|column| !seen.insert(column.index)) {
            let cause =
                format!("the column `{}` is named twice among the inputs and targets", twice.name);
            return Err(Error::new(&self.path, cause));
        }
        if inputs.is_empty() {
            return Err(Error::new(&self.path, "no column is named as an input"));
        }
        self.cells.select(&columns)?;
        let (fingerprint, notes) = (Fingerprint::default(), Notes::new(bad_rows));
        Ok(Rows { table: self, columns, inputs: inputs.len(), fingerprint, notes })
    }
}

/// The rows of a table, a chunk at a time. Only a file of arrays is held in memory.
pub struct Rows {
    table: Columns,
    columns: Vec<Wanted>,
    /// The number of leading columns that are hashed.
    inputs: usize,
    fingerprint: Fingerprint,
    notes: Notes,
}

impl Rows {
    /// Leaves the inputs out of the table's fingerprint, for a reader that has no use for it.
    pub fn unhashed(self) -> Self {
        Self { inputs: 0, ..self }
    }

    /// Whole rows, or `None` at the end.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<f64>>> {
        let is_plain = |column: &Wanted| {
            matches!(column.role, Role::Number | Role::NumberOrMissing) && !column.logarithmic
        };
        let (mut values, takes_any_float) = (Vec::new(), self.columns.iter().all(is_plain));
        while values.len() < CHUNK_VALUES {
            let start = values.len();
            match self.table.cells.append_row(&self.columns, &mut values)? {
                Next::Good => {
                    if takes_any_float {
                        self.table.cells.append_floats(&mut values);
                    }
                    continue;
                }
                Next::Bad(error) => self.notes.bad_row(error)?,
                Next::End => break,
            }
            values.truncate(start);
        }
        self.fingerprint.rows += values.len() / self.columns.len();
        for row in values.chunks(self.columns.len()).filter(|_| self.inputs > 0) {
            self.fingerprint.inputs =
                (self.fingerprint.inputs + hash(&row[..self.inputs])) % (1 << 48);
        }
        Ok(Some(values).filter(|values| !values.is_empty()))
    }

    /// Sums the table up after its last chunk. A file may have had no rows, as a part of a table may that was filtered.
    pub fn finish(mut self) -> Result<Summary> {
        self.notes.close(self.fingerprint.rows > 0)?;
        self.notes.warnings.extend(self.table.cells.warnings());
        let Notes { warnings, skipped_rows, .. } = self.notes;
        Ok(Summary { fingerprint: self.fingerprint, warnings, skipped_rows })
    }
}

/// The part that a row with these inputs belongs to. It goes by their hash and not by the row's
/// position, so that a repeated row is never both trained on and tested, and a regular grid loses
/// no whole line.
pub fn split(inputs: &[f64]) -> Split {
    Split::of(hash(inputs))
}

/// SplitMix64 over the inputs as floats. Stored models depend on it.
fn hash(inputs: &[f64]) -> u64 {
    let mix = |hash: u64, &input: &f64| {
        let mut z =
            (hash ^ u64::from((input as f32 + 0.0).to_bits())).wrapping_add(0x9e37_79b9_7f4a_7c15);
        z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    };
    inputs.iter().fold(0, mix) >> 16
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, names: [&str; 2], bad_rows: BadRows) -> Result<(Vec<f64>, Summary)> {
        let table = Columns::new(Source::from_bytes("t.csv", text), &names)?;
        let mut wanted = table.find(&names.map(String::from))?;
        wanted[1].logarithmic = true;
        let mut rows = table.rows(&wanted[..1], &wanted[1..], bad_rows)?;
        Ok((rows.next_chunk()?.unwrap_or_default(), rows.finish()?))
    }

    #[test]
    fn a_table_is_known_again_in_any_order_and_spelling() {
        let (values, named) = read("y,x\n2,0\n4,0.1\n", ["x", " y"], BadRows::Refuse).unwrap();
        let (_, bare) = read("0.100000001 4\n-0 2\n", ["0", "1"], BadRows::Refuse).unwrap();
        let (_, other) = read("0.11 4\n0 2\n", ["0", "1"], BadRows::Refuse).unwrap();
        assert_eq!(values, [0.0, 2.0, 0.1, 4.0]);
        assert!(named == bare && named != other);
    }

    #[test]
    fn faults_are_named_or_counted() {
        for (row, message) in [
            ("1,abc", "line 3, column 2: expected a finite number, found \"abc\""),
            ("1e39,2", "line 3, column 1: `x` is 1e39, which is too large for a float"),
            ("1,0", "line 3, column 2: `y` is 0.0, which is not positive"),
            ("1", "line 3, column 2: the row ends after 1 cells"),
            ("1,2,3", "line 3: 3 cells under a header of 2 names"),
        ] {
            let text = format!("x,y\n5,6\n{row}\n7,8\n");
            let error = read(&text, ["x", "y"], BadRows::Refuse).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
            let (values, summary) = read(&text, ["x", "y"], BadRows::Skip).unwrap();
            assert_eq!((values, summary.skipped_rows), (vec![5.0, 6.0, 7.0, 8.0], 1));
        }
        let error = |text, names| read(text, names, BadRows::Skip).unwrap_err().to_string();
        assert_eq!(
            error("x,y\n1,2\n", ["x", "z"]),
            "t.csv: has no column `z`; its columns are \"x\", \"y\""
        );
        assert!(error("x,y\n1,2\n", ["x", "X"]).contains("named twice"));
        assert!(error("x,y\n1,-2\n", ["x", "y"]).contains("not positive"));
    }

    #[test]
    fn a_regular_grid_is_split_eight_one_one() {
        let grid = (0..10_000).map(|k| split(&[f64::from(k / 100), f64::from(k % 100)]));
        let tests = grid.filter(|&part| part == Split::Test).count();
        assert!((900..1100).contains(&tests), "{tests}");
    }
}
