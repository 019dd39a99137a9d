//! Some rows of a column in the form that Parquet stores: the values, and levels that tell where nulls and lists lie.

use std::borrow::Cow;

use bytes::Bytes;
use parquet::column::reader::ColumnReader;
use parquet::column::writer::{
    ColumnCloseResult, ColumnWriter, ColumnWriterImpl, get_column_writer,
};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use crate::columnar::{Cell, Type};

/// It has an entry for each value, each null and each empty list. Only the vector of its own type has values.
#[derive(Default)]
pub struct Leaf {
    /// For each entry, how many of the optional and repeated fields above it are there.
    definitions: Vec<i16>,
    /// For each entry, the depth of the list that it goes on with, or 0 if it begins a row. It stays empty without lists.
    repetitions: Vec<i16>,
    integers: Vec<i64>,
    singles: Vec<f32>,
    doubles: Vec<f64>,
    texts: Vec<ByteArray>,
    /// The first cell that its column cannot hold.
    misfit: Option<Cell>,
}

impl Leaf {
    /// Adds a row.
    #[inline]
    pub fn push(&mut self, kind: Type, cell: Cell) {
        match kind {
            Type::List(_) => self.push_nested(kind, cell, [0, 0]),
            _ => self.push_entry(kind, cell, 0),
        }
    }

    fn push_nested(&mut self, kind: Type, cell: Cell, [definition, repetition]: [i16; 2]) {
        match (kind, cell) {
            (Type::List(element), Cell::List(cells)) if !cells.is_empty() => {
                let repetitions =
                    std::iter::once(repetition).chain(std::iter::repeat(definition / 2 + 1));
                for (cell, repetition) in cells.into_iter().zip(repetitions) {
                    self.push_nested(*element, cell, [definition + 2, repetition]);
                }
            }
            (_, cell) => {
                self.repetitions.push(repetition);
                self.push_entry(kind, cell, definition);
            }
        }
    }

    #[inline]
    fn push_entry(&mut self, kind: Type, cell: Cell, definition: i16) {
        self.definitions.push(definition + i16::from(!matches!(cell, Cell::Null)));
        match (kind, cell) {
            (Type::Identifier, Cell::Whole(bits)) => self.integers.push(bits as i64),
            (Type::Integer, Cell::Whole(number)) if i64::try_from(number).is_ok() => {
                self.integers.push(number as i64)
            }
            (Type::Single, Cell::Single(x)) => self.singles.push(x),
            (Type::Double, Cell::Double(x)) => self.doubles.push(x),
            (Type::Text, Cell::Text(Cow::Borrowed(text))) => {
                self.texts.push(Bytes::from_static(text.as_bytes()).into())
            }
            (Type::Text, Cell::Text(text)) => self.texts.push(text.as_ref().into()),
            (_, Cell::Null) | (Type::List(_), Cell::List(_)) => {}
            (_, cell) => _ = self.misfit.get_or_insert(cell),
        }
    }

    /// Reads a whole column of a row group that was written from leaves.
    pub fn read(reader: ColumnReader) -> Result<Self> {
        let mut leaf = Self::default();
        let (definitions, repetitions) = (Some(&mut leaf.definitions), Some(&mut leaf.repetitions));
        match reader {
            ColumnReader::Int64ColumnReader(mut all) => {
                all.read_records(usize::MAX, definitions, repetitions, &mut leaf.integers)
            }
            ColumnReader::FloatColumnReader(mut all) => {
                all.read_records(usize::MAX, definitions, repetitions, &mut leaf.singles)
            }
            ColumnReader::DoubleColumnReader(mut all) => {
                all.read_records(usize::MAX, definitions, repetitions, &mut leaf.doubles)
            }
            ColumnReader::ByteArrayColumnReader(mut all) => {
                all.read_records(usize::MAX, definitions, repetitions, &mut leaf.texts)
            }
            _ => unreachable!("the schema has no other type"),
        }?;
        Ok(leaf)
    }

    /// Fails if `more` was given a cell that its column cannot hold.
    pub fn append(&mut self, mut more: Self) -> Result<()> {
        if let Some(cell) = more.misfit {
            return Err(ParquetError::General(format!("{cell:?} does not fit its column")));
        }
        self.definitions.append(&mut more.definitions);
        self.repetitions.append(&mut more.repetitions);
        self.integers.append(&mut more.integers);
        self.singles.append(&mut more.singles);
        self.doubles.append(&mut more.doubles);
        self.texts.append(&mut more.texts);
        Ok(())
    }

    pub fn entries(&self) -> usize {
        self.definitions.len()
    }

    /// For each row, the number of the entries up to its end.
    pub fn row_ends(&self) -> impl Iterator<Item = usize> {
        (1..=self.entries())
            .filter(|&next| self.repetitions.get(next).is_none_or(|&depth| depth == 0))
    }

    /// Takes out so many entries, which must be whole rows, and makes a column chunk of them.
    pub fn encode_first(
        &mut self,
        entries: usize,
        column: &ColumnDescPtr,
        properties: &WriterPropertiesPtr,
    ) -> Result<(Bytes, ColumnCloseResult)> {
        let mut sink = TrackedWrite::new(Vec::new());
        let pages = Box::new(SerializedPageWriter::new(&mut sink));
        let repeated = entries.min(self.repetitions.len());
        let levels = [&self.definitions[..entries], &self.repetitions[..repeated]];
        let closed = match get_column_writer(column.clone(), properties.clone(), pages) {
            ColumnWriter::Int64ColumnWriter(out) => write(out, &mut self.integers, levels),
            ColumnWriter::FloatColumnWriter(out) => write(out, &mut self.singles, levels),
            ColumnWriter::DoubleColumnWriter(out) => write(out, &mut self.doubles, levels),
            ColumnWriter::ByteArrayColumnWriter(out) => write(out, &mut self.texts, levels),
            _ => unreachable!("the schema has no other type"),
        }?;
        self.definitions.drain(..entries);
        self.repetitions.drain(..repeated);
        Ok((sink.into_inner()?.into(), closed))
    }
}

/// Writes the entries of these levels, and takes out their values.
fn write<T: DataType>(
    mut column: ColumnWriterImpl<T>,
    values: &mut Vec<T::T>,
    [definitions, repetitions]: [&[i16]; 2],
) -> Result<ColumnCloseResult> {
    let written = column.write_batch(
        values,
        Some(definitions),
        Some(repetitions).filter(|all| !all.is_empty()),
    )?;
    values.drain(..written);
    column.close()
}
