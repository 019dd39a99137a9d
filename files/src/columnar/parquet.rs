//! Reads Parquet a row group at a time, and each of those a page at a time.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::{Compression, ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::{Batch, Cell, Columnar};
use crate::source::unreadable;
use crate::{Error, Source, limits};

/// The cells of all columns in one batch.
const BATCH_CELLS: usize = 1 << 16;
/// What pandas calls the rows' names, which are no data.
const PANDAS_INDEX: &str = "__index_level_";

pub(super) struct Reader {
    file: SerializedFileReader<File>,
    /// The name of each column, and its position in the file.
    columns: Vec<(String, usize)>,
    /// The row groups that have been begun, and the rows that are left of the last.
    groups: usize,
    rows_left: usize,
    /// `None` for a column of lists.
    readers: Vec<Option<ColumnReader>>,
}

impl Reader {
    pub fn new(source: Source) -> crate::Result<Self> {
        let path = source.path().to_owned();
        let (mut file, mut tail) = (source.into_file(limits::PARQUET_BYTES)?, [0; 4]);
        let read = file.seek(SeekFrom::End(-4)).and_then(|_| file.read_exact(&mut tail));
        read.map_err(|e| unreadable(&path, &e))?;
        if &tail != b"PAR1" {
            let cause = "this Parquet file is cut short, or still being written: it has no footer";
            return Err(Error::new(&path, cause));
        }
        let file = guarded(|| SerializedFileReader::new(file));
        let file =
            file.map_err(|why| Error::new(&path, format!("its footer is damaged: {why}")))?;
        let name = |column: &ColumnDescriptor| match column.max_rep_level() {
            0 => column.path().string(),
            _ => column.path().string().replace(".list.element", "").replace(".list.item", ""),
        };
        let all = file.metadata().file_metadata().schema_descr().columns();
        let named = all.iter().map(|column| name(column)).zip(0..);
        let columns = named.filter(|(name, _)| !name.starts_with(PANDAS_INDEX)).collect();
        Ok(Self { file, columns, groups: 0, rows_left: 0, readers: Vec::new() })
    }

    fn begin_group(&mut self, columns: &[usize]) -> Result<(), String> {
        let (index, file) = (self.groups, &self.file);
        let damaged = |why| format!("row group {index} is damaged: {why}");
        let group = guarded(|| file.get_row_group(index)).map_err(damaged)?;
        let open = |&column: &usize| {
            let (name, at) = &self.columns[column];
            let chunk = group.metadata().columns().get(*at);
            let chunk = chunk.ok_or_else(|| damaged(format!("it lacks `{name}`")))?;
            if let Compression::BROTLI(_) | Compression::LZO = chunk.compression() {
                return Err(format!(
                    "`{name}` is compressed with Brotli or LZO: write it with snappy, zstd, gzip or lz4"
                ));
            }
            let is_flat = chunk.column_descr().max_rep_level() == 0;
            let reader = is_flat.then(|| guarded(|| group.get_column_reader(*at)));
            reader.transpose().map_err(damaged)
        };
        self.readers = columns.iter().map(open).collect::<Result<_, _>>()?;
        self.rows_left = usize::try_from(group.metadata().num_rows())
            .map_err(|_| damaged("its number of rows is negative".into()))?;
        self.groups += 1;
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
        self.rows_left -= rows;
        let schema = self.file.metadata().file_metadata().schema_descr();
        let column = |(reader, &column): (&mut Option<ColumnReader>, &usize)| {
            let (name, at) = &self.columns[column];
            let Some(reader) = reader else { return Ok(vec![Cell::Other("a list"); rows]) };
            guarded(|| cells(reader, &schema.column(*at), rows)).map_err(|why| {
                format!("`{name}` is damaged in row group {}: {why}", self.groups - 1)
            })
        };
        self.readers.iter_mut().zip(columns).map(column).collect::<Result<_, _>>().map(Some)
    }
}

/// The library panics on some kinds of damage.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, String> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).map_err(|_| "it contradicts itself")?;
    outcome.map_err(|error| error.to_string().replace("Parquet error: ", ""))
}

/// So many rows of a column, as what its type says that they mean.
fn cells(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
) -> Result<Vec<Cell>, ParquetError> {
    use ConvertedType::{DECIMAL, UINT_32, UINT_64};

    let (meaning, size) = (column.converted_type(), (column.max_def_level(), rows));
    let whole = |number: i128| match meaning {
        DECIMAL => Cell::Double(number as f64 / 10_f64.powi(column.type_scale())),
        UINT_32 => Cell::Whole((number as u32).into()),
        UINT_64 => Cell::Whole((number as u64).into()),
        _ => Cell::Whole(number),
    };
    let bytes = |bytes: &[u8]| match (bytes, column.logical_type_ref()) {
        (&[low, high], Some(LogicalType::Float16)) => {
            Cell::Single(half::f16::from_le_bytes([low, high]).into())
        }
        ([first, rest @ ..], _) if meaning == DECIMAL && rest.len() < 16 => {
            whole(rest.iter().fold((*first as i8).into(), |sum, &byte| sum << 8 | i128::from(byte)))
        }
        _ if meaning == DECIMAL => Cell::Other("a decimal of over 38 digits"),
        _ => Cell::Text(String::from_utf8_lossy(bytes).into_owned().into()),
    };
    match reader {
        ColumnReader::BoolColumnReader(own) => read(own, size, |x| Cell::Whole(x.into())),
        ColumnReader::Int32ColumnReader(own) => read(own, size, |x| whole(x.into())),
        ColumnReader::Int64ColumnReader(own) => read(own, size, |x| whole(x.into())),
        ColumnReader::Int96ColumnReader(own) => read(own, size, |_| Cell::Other("a date")),
        ColumnReader::FloatColumnReader(own) => read(own, size, Cell::Single),
        ColumnReader::DoubleColumnReader(own) => read(own, size, Cell::Double),
        ColumnReader::ByteArrayColumnReader(own) => read(own, size, |x| bytes(x.data())),
        ColumnReader::FixedLenByteArrayColumnReader(own) => read(own, size, |x| bytes(x.data())),
    }
}

/// A row has a value if its level is `present`.
fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    (present, rows): (i16, usize),
    cell: impl Fn(T::T) -> Cell,
) -> Result<Vec<Cell>, ParquetError> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    if reader.read_records(rows, Some(&mut levels), None, &mut values)?.0 != rows {
        return Err(ParquetError::General("it has fewer rows than the footer says".into()));
    }
    levels.resize(rows, present);
    let mut values = values.into_iter().map(cell);
    let row = |level: i16| (level == present).then(|| values.next()).flatten();
    Ok(levels.into_iter().map(row).map(|own| own.unwrap_or(Cell::Null)).collect())
}
