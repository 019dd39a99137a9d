//! Reads Parquet a row group at a time, and each of those a page at a time.

use std::fs::File;

use parquet::basic::Compression;
use parquet::column::page::PageReader;
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use super::footer::Place;
use super::{Leaf, footer, guarded, values};
use crate::columnar::cell::{Batch, Cell, Columnar, Values};
use crate::{Error, Source, limits};

/// The cells of all columns in one batch.
const BATCH_CELLS: usize = 1 << 16;
const LIST: Cell = Cell::Other("a list: give each of its elements a row or a column of its own");

pub struct Reader {
    file: SerializedFileReader<File>,
    columns: Vec<(String, Place)>,
    /// The row groups that have been begun, and the rows that are left of the last.
    groups: usize,
    rows_left: usize,
    rows_given: usize,
    /// A cursor for each column that is asked for.
    cursors: Vec<Cursor>,
}

/// Gives the cells of one column in the current row group.
enum Cursor {
    Values(Box<ColumnReader>, ColumnDescPtr),
    Lists,
    Count { start: i128, step: i128 },
}

impl Reader {
    pub fn new(source: Source) -> crate::Result<Self> {
        let path = source.path().to_owned();
        let file = footer::open(source.into_file(limits::PARQUET_BYTES)?);
        let file = file.map_err(|cause| Error::new(path, cause))?;
        let columns = footer::columns(file.metadata());
        Ok(Self { file, columns, groups: 0, rows_left: 0, rows_given: 0, cursors: Vec::new() })
    }

    pub fn schema(&self) -> &SchemaDescriptor {
        self.file.metadata().file_metadata().schema_descr()
    }

    /// The number of rows and the columns of each row group, in a file that was written from leaves.
    pub fn leaves(&self) -> impl Iterator<Item = Result<(u64, Vec<Leaf>), String>> {
        (0..self.file.num_row_groups()).map(|index| {
            let read = || {
                let group = self.file.get_row_group(index)?;
                let leaves =
                    (0..group.num_columns()).map(|at| Leaf::read(group.get_column_reader(at)?));
                Ok((group.metadata().num_rows() as u64, leaves.collect::<Result<_, _>>()?))
            };
            guarded(read).map_err(|why| format!("row group {index} is damaged: {why}"))
        })
    }

    fn begin_group(&mut self, columns: &[usize]) -> Result<(), String> {
        let (index, file) = (self.groups, &self.file);
        let damaged = |why| format!("row group {index} is damaged: {why}");
        let group = guarded(|| file.get_row_group(index)).map_err(damaged)?;
        let open = |&column: &usize| -> Result<Cursor, String> {
            let (name, at) = match self.columns[column] {
                (ref name, Place::Stored(at)) => (name, at),
                (_, Place::Counted { start, step }) => {
                    return Ok(Cursor::Count { start: start.into(), step: step.into() });
                }
            };
            let chunk = group.metadata().columns().get(at);
            let chunk = chunk.ok_or_else(|| damaged(format!("it lacks `{name}`")))?;
            if chunk.column_descr().max_rep_level() > 0 {
                return Ok(Cursor::Lists);
            }
            let reader = open_column((&*group, index), at, name)?;
            Ok(Cursor::Values(reader.into(), chunk.column_descr_ptr()))
        };
        self.cursors = columns.iter().map(open).collect::<Result<_, _>>()?;
        (self.groups, self.rows_left) = (index + 1, group.metadata().num_rows() as usize);
        Ok(())
    }
}

impl Columnar for Reader {
    fn names(&self) -> Vec<String> {
        self.columns.iter().map(|(name, _)| name.clone()).collect()
    }

    fn next_batch(&mut self, columns: &[usize]) -> Result<Option<Batch>, String> {
        while self.rows_left == 0 {
            if self.groups == self.file.num_row_groups() {
                return Ok(None);
            }
            self.begin_group(columns)?;
        }
        let rows = self.rows_left.min(BATCH_CELLS.div_ceil(columns.len().max(1)));
        let positions = self.rows_given..self.rows_given + rows;
        (self.rows_left, self.rows_given) = (self.rows_left - rows, positions.end);
        let cells = |(cursor, &column): (&mut Cursor, &usize)| match cursor {
            Cursor::Values(reader, meaning) => {
                guarded(|| values::cells(reader, meaning, rows, None))
                    .map_err(damaged_column(&self.columns[column].0, self.groups - 1))
            }
            Cursor::Lists => Ok(Values::Cells(vec![LIST; rows])),
            Cursor::Count { start, step } => Ok(Values::Cells(
                positions.clone().map(|row| Cell::Whole(*start + *step * row as i128)).collect(),
            )),
        };
        self.cursors.iter_mut().zip(columns).map(cells).collect::<Result<_, _>>().map(Some)
    }
}

/// The reader of the column at a position that this row group has.
pub(super) fn open_column(
    (group, index): (&dyn RowGroupReader, usize),
    at: usize,
    name: &str,
) -> Result<ColumnReader, String> {
    if let Compression::BROTLI(_) | Compression::LZO = group.metadata().column(at).compression() {
        return Err(format!(
            "`{name}` is compressed with Brotli or LZO: write it with snappy, zstd, gzip or lz4"
        ));
    }
    let reader = guarded(|| {
        check_dictionary(&mut *group.get_column_page_reader(at)?)?;
        group.get_column_reader(at)
    });
    reader.map_err(damaged_column(name, index))
}

/// The library fills room for as many values as a dictionary claims, which may be gigabytes, before it reads one.
fn check_dictionary(pages: &mut dyn PageReader) -> Result<(), ParquetError> {
    if pages.peek_next_page()?.is_some_and(|first| first.is_dict)
        && let Some(page) = pages.get_next_page()?
        && page.num_values() as usize > page.buffer().len()
    {
        return Err(ParquetError::General("its dictionary has fewer bytes than values".into()));
    }
    Ok(())
}

pub(super) fn damaged_column(name: &str, group: usize) -> impl Fn(String) -> String {
    move |why| format!("`{name}` is damaged in row group {group}: {why}")
}
