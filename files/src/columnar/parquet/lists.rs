//! Parquet files in which each row has a key and lists of equal length, so that each row is a table of its own.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt::{self, Debug};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use super::footer::{self, Place};
use super::reader::{damaged_column, open_column};
use super::{guarded, values};
use crate::columnar::cell::{Batch, Cell, Columnar, Values};
use crate::{Error, Foreign, Result, Source, Table, limits};

/// The most values that a column's rows may have on average, in any row group.
const MAX_LIST: i64 = 10_000_000;

/// The rows of some such files, by their keys. Reading them in about their order is quickest.
pub struct ListTable {
    files: Vec<PathBuf>,
    /// The names of the first file's columns.
    names: Vec<String>,
    /// The file and the row of each key.
    rows: BTreeMap<u64, (usize, usize)>,
    /// Each has its own lock, so that threads can decode different columns at once.
    cursors: Mutex<HashMap<String, Arc<Mutex<Cursor>>>>,
}

/// A row's values in one column, and for each its place in the row's outermost list.
type List = (Values, Vec<u32>);

/// Where the reading of a column stands.
#[derive(Default)]
struct Cursor {
    group: Option<OpenGroup>,
    /// The latest rows, since threads ask for them a little out of order.
    recent: VecDeque<((usize, usize), List)>,
}

struct OpenGroup {
    file: usize,
    index: usize,
    /// The file's rows that are left in it.
    rows: std::ops::Range<usize>,
    reader: ColumnReader,
    column: ColumnDescPtr,
}

impl ListTable {
    /// The name of a further column, which has each value's place in the row's outermost list.
    pub const PLACE: &str = "place in the list";

    /// Opens a Parquet file, or all those in a folder and in the folders below it. No two rows may have the same key.
    pub fn open(path: &Path, key: &str) -> Result<Self> {
        let (files, mut rows, mut names) = (parquet_files(path, 0)?, BTreeMap::new(), Vec::new());
        if files.is_empty() {
            return Err(Error::new(path, "holds no file that ends in `.parquet`"));
        }
        for (number, file) in files.iter().enumerate() {
            let mut table = Table::new(parquet(file)?, &[key])?;
            let (column, mut position) = (table.column(key)?, 0);
            if number == 0 {
                names = table.names().to_vec();
            }
            table.select([column]);
            while let Some(row) = table.next_row()? {
                let value = row.integer(column)?;
                if let Some((first, _)) = rows.insert(value, (number, position)) {
                    let cause = format!(
                        "{value} stands in an earlier row too, of {}",
                        files[first].display()
                    );
                    return Err(row.error_in(column, cause));
                }
                position += 1;
            }
        }
        Ok(Self { files, names, rows, cursors: Mutex::default() })
    }

    /// The files that it reads.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The keys, in rising order.
    pub fn keys(&self) -> impl Iterator<Item = u64> + '_ {
        self.rows.keys().copied()
    }

    /// Whether a row has this key.
    pub fn has_key(&self, key: u64) -> bool {
        self.rows.contains_key(&key)
    }

    /// Whether it has a column of this name.
    pub fn has_column(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    /// The lists of a key's row in these columns, as a table with a row for each value, or `None` if no row has the key.
    pub fn table(&self, key: u64, names: &[&str]) -> Result<Option<Table>> {
        let Some(&place) = self.rows.get(&key) else { return Ok(None) };
        let path = &self.files[place.0];
        let refuse = |cause: String| Error::new(path, format!("row {}: {cause}", place.1));
        let (mut batch, mut places) = (Batch::new(), None::<Vec<u32>>);
        for &name in names {
            let cursor = Arc::clone(
                self.cursors
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .entry(name.to_owned())
                    .or_default(),
            );
            let (values, own) =
                cursor.lock().unwrap_or_else(PoisonError::into_inner).list(path, place, name)?;
            if places.as_ref().is_some_and(|first| *first != own) {
                let first = names[0];
                return Err(refuse(format!(
                    "`{first}` and `{name}` differ in length, or one has a null"
                )));
            }
            places = Some(own);
            batch.push(values);
        }
        batch.push(Values::Cells(
            places.into_iter().flatten().map(|at| Cell::Whole(at.into())).collect(),
        ));
        let names = names.iter().chain([&Self::PLACE]).map(|&name| name.to_owned()).collect();
        let name = format!("{}, in the lists of row {}", path.display(), place.1);
        Ok(Some(Table::of_columns(name.into(), Box::new(OneBatch { names, batch: Some(batch) }))))
    }
}

impl Debug for ListTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.fmt(f)
    }
}

impl Cursor {
    fn list(
        &mut self,
        path: &Path,
        place @ (file, row): (usize, usize),
        name: &str,
    ) -> Result<List> {
        loop {
            if let Some((_, list)) = self.recent.iter().find(|(known, _)| *known == place) {
                return Ok(list.clone());
            }
            let group =
                self.group.take().filter(|group| group.file == file && group.rows.contains(&row));
            let mut group = group.map_or_else(|| OpenGroup::with(path, place, name), Ok)?;
            let (mut places, next) = (Vec::new(), group.rows.start);
            let read =
                guarded(|| values::cells(&mut group.reader, &group.column, 1, Some(&mut places)));
            let values =
                read.map_err(|why| Error::new(path, damaged_column(name, group.index)(why)))?;
            group.rows.start += 1;
            if self.recent.len() > 2 * rayon::current_num_threads() {
                self.recent.pop_front();
            }
            self.recent.push_back(((file, next), (values, places)));
            self.group = Some(group);
        }
    }
}

impl OpenGroup {
    /// A column at the start of the row group that has this row.
    fn with(path: &Path, (file, row): (usize, usize), name: &str) -> Result<Self> {
        let refuse = |cause: String| Error::new(path, cause);
        let reader: SerializedFileReader<File> =
            footer::open(parquet(path)?.into_file(limits::PARQUET_BYTES)?).map_err(refuse)?;
        let Some((_, Place::Stored(at))) =
            footer::columns(reader.metadata()).into_iter().find(|(known, _)| known == name)
        else {
            return Err(refuse(format!("has no column `{name}`")));
        };
        let mut start = 0;
        for (index, group) in reader.metadata().row_groups().iter().enumerate() {
            let rows = start..start + group.num_rows() as usize;
            start = rows.end;
            let Some(chunk) = group.columns().get(at).filter(|_| rows.contains(&row)) else {
                continue;
            };
            if chunk.column_descr().max_rep_level() == 0 {
                return Err(refuse(format!(
                    "`{name}` has a number in each row, where a list is needed"
                )));
            }
            if chunk.num_values() / group.num_rows() > MAX_LIST {
                return Err(refuse(format!(
                    "the lists of `{name}` are past the limit of {MAX_LIST} values"
                )));
            }
            let group =
                guarded(|| reader.get_row_group(index)).map_err(damaged_column(name, index));
            let reader =
                group.and_then(|group| open_column((&*group, index), at, name)).map_err(refuse)?;
            return Ok(Self { file, index, rows, reader, column: chunk.column_descr_ptr() });
        }
        Err(refuse(format!("has lost row {row} of `{name}` since it was opened")))
    }
}

struct OneBatch {
    names: Vec<String>,
    batch: Option<Batch>,
}

impl Columnar for OneBatch {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn next_batch(&mut self, columns: &[usize]) -> std::result::Result<Option<Batch>, String> {
        let take = |values: &mut Values| std::mem::replace(values, Values::Cells(Vec::new()));
        Ok(self.batch.take().map(|mut all| columns.iter().map(|&at| take(&mut all[at])).collect()))
    }
}

fn parquet(path: &Path) -> Result<Source> {
    let source = Source::open(path)?;
    match source.foreign() {
        Some(Foreign::Parquet) => Ok(source),
        Some(other) => Err(Error::new(path, format!("is {other}, where Parquet is needed"))),
        None => Err(Error::new(
            path,
            "is no Parquet file: it may have lost its start, or be a pointer of Git LFS",
        )),
    }
}

/// The path itself, or the Parquet files in it and in two levels of folders below it, in the order of their names.
fn parquet_files(path: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        let is_wanted = depth == 0 || path.extension().is_some_and(|end| end == "parquet");
        return Ok(Vec::from_iter(is_wanted.then(|| path.to_owned())));
    }
    let entries = path.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> =
        entries.map_err(|why| Error::new(path, format!("cannot read: {why}")))?;
    entries.retain(|entry| {
        depth < 3 && !entry.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'))
    });
    entries.sort();
    Ok(entries
        .iter()
        .map(|entry| parquet_files(entry, depth + 1))
        .collect::<Result<Vec<_>>>()?
        .concat())
}
