//! Writes Parquet in row groups of one size, so that the bytes depend on the rows alone.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Schema;

use crate::columnar::Type;
use crate::columnar::cell::Cell;

/// The most rows of a row group, and the most cells of all its columns.
pub const GROUP_ROWS: usize = 1 << 16;
const GROUP_CELLS: usize = 1 << 21;

pub struct Writer {
    file: SerializedFileWriter<Vec<u8>>,
    types: Vec<Type>,
    /// The rows of the next group.
    waiting: Vec<Cell>,
}

impl Writer {
    pub fn new(columns: &[(String, Type)]) -> Result<Self> {
        let field = |(name, kind): &(String, Type)| {
            let (physical, logical) = match kind {
                Type::Integer => (Physical::INT64, None),
                Type::Identifier => (Physical::INT64, Some(LogicalType::integer(64, false))),
                Type::Single => (Physical::FLOAT, None),
                Type::Double => (Physical::DOUBLE, None),
                Type::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            };
            let field = Schema::primitive_type_builder(name, physical).with_logical_type(logical);
            field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
        };
        let fields = columns.iter().map(field).collect::<Result<_>>()?;
        let schema = Schema::group_type_builder("schema").with_fields(fields).build()?;
        // Real numbers seldom repeat, so a dictionary of them only costs time.
        let reals = columns.iter().filter(|(_, kind)| matches!(kind, Type::Single | Type::Double));
        let properties = reals
            .fold(WriterProperties::builder(), |all, (name, _)| {
                all.set_column_dictionary_enabled(name.as_str().into(), false)
            })
            .set_compression(Compression::SNAPPY)
            .build();
        Ok(Self {
            file: SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())?,
            types: columns.iter().map(|column| column.1).collect(),
            waiting: Vec::new(),
        })
    }

    /// Takes whole rows, and gives the next bytes of the file.
    pub fn append(&mut self, rows: Vec<Cell>) -> Result<Vec<u8>> {
        self.waiting.extend(rows);
        let cells =
            GROUP_CELLS.next_multiple_of(self.types.len()).min(GROUP_ROWS * self.types.len());
        while self.waiting.len() >= cells {
            self.write_group(cells)?;
        }
        Ok(std::mem::take(self.file.inner_mut()))
    }

    /// Writes the waiting rows and the footer, and gives the last bytes of the file.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        if !self.waiting.is_empty() {
            self.write_group(self.waiting.len())?;
        }
        self.file.into_inner()
    }

    fn write_group(&mut self, cells: usize) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (at, &kind) in self.types.iter().enumerate() {
            let Some(mut column) = group.next_column()? else { break };
            let cells = self.waiting[at..cells].iter().step_by(self.types.len());
            match column.untyped() {
                ColumnWriter::Int64ColumnWriter(out) => write(out, cells, |cell| match *cell {
                    Cell::Whole(bits) if kind == Type::Identifier => Some(bits as i64),
                    Cell::Whole(number) => number.try_into().ok(),
                    _ => None,
                }),
                ColumnWriter::FloatColumnWriter(out) => {
                    write(
                        out,
                        cells,
                        |cell| if let Cell::Single(x) = *cell { Some(x) } else { None },
                    )
                }
                ColumnWriter::DoubleColumnWriter(out) => {
                    write(
                        out,
                        cells,
                        |cell| if let Cell::Double(x) = *cell { Some(x) } else { None },
                    )
                }
                ColumnWriter::ByteArrayColumnWriter(out) => write(out, cells, |cell| match cell {
                    Cell::Text(Cow::Borrowed(text)) => {
                        Some(Bytes::from_static(text.as_bytes()).into())
                    }
                    Cell::Text(text) => Some(text.as_ref().into()),
                    _ => None,
                }),
                _ => unreachable!("the schema has no other type"),
            }?;
            column.close()?;
        }
        self.waiting.drain(..cells);
        group.close().map(drop)
    }
}

fn write<'a, T: DataType>(
    column: &mut ColumnWriterImpl<T>,
    cells: impl Iterator<Item = &'a Cell> + Clone,
    value: impl Fn(&Cell) -> Option<T::T>,
) -> Result<()> {
    let levels = Vec::from_iter(cells.clone().map(|cell| i16::from(*cell != Cell::Null)));
    let misfit = |cell| ParquetError::General(format!("{cell:?} does not fit its column"));
    let present = cells.filter(|cell| **cell != Cell::Null);
    let values = present.map(|cell| value(cell).ok_or_else(|| misfit(cell)));
    column.write_batch(&values.collect::<Result<Vec<_>>>()?, Some(&levels), None).map(drop)
}
