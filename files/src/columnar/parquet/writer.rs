//! Writes Parquet in row groups of one size, so that the bytes depend on the rows alone.

use std::iter::zip;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::errors::Result;
use parquet::file::properties::{WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{SchemaDescriptor, Type as Schema};
use rayon::prelude::*;

use super::leaf::Leaf;
use crate::columnar::Type;

/// A row group ends with the row that fills it: with so many rows, or so many entries in all its columns.
pub const GROUP_ROWS: usize = 1 << 16;
const GROUP_ENTRIES: usize = 1 << 21;

pub struct Writer {
    file: SerializedFileWriter<Vec<u8>>,
    schema: SchemaDescriptor,
    properties: WriterPropertiesPtr,
    /// The rows of the next group.
    waiting: Vec<Leaf>,
}

impl Writer {
    pub fn new(columns: &[(String, Type)]) -> Result<Self> {
        let fields =
            columns.iter().map(|(name, kind)| field(name, *kind)).collect::<Result<_>>()?;
        let root = Arc::new(Schema::group_type_builder("schema").with_fields(fields).build()?);
        let schema = SchemaDescriptor::new(root.clone());
        // Real numbers seldom repeat, so a dictionary of them only costs time.
        let reals = schema
            .columns()
            .iter()
            .filter(|column| matches!(column.physical_type(), Physical::FLOAT | Physical::DOUBLE));
        let properties = reals.fold(WriterProperties::builder(), |all, column| {
            all.set_column_dictionary_enabled(column.path().clone(), false)
        });
        let properties = Arc::new(properties.set_compression(Compression::SNAPPY).build());
        Ok(Self {
            file: SerializedFileWriter::new(Vec::new(), root, properties.clone())?,
            schema,
            properties,
            waiting: columns.iter().map(|_| Leaf::default()).collect(),
        })
    }

    /// Takes the columns of whole rows, and gives the next bytes of the file.
    pub fn append(&mut self, columns: Vec<Leaf>) -> Result<Vec<u8>> {
        self.waiting
            .iter_mut()
            .zip(columns)
            .try_for_each(|(waiting, more)| waiting.append(more))?;
        while let Some(entries) = self.full_group() {
            self.write_group(entries)?;
        }
        Ok(std::mem::take(self.file.inner_mut()))
    }

    /// Whether a file has the same columns.
    pub fn is_like(&self, other: &SchemaDescriptor) -> bool {
        self.schema.columns() == other.columns()
    }

    /// Writes the waiting rows and the footer, and gives the last bytes of the file.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        if self.waiting[0].entries() > 0 {
            self.write_group(self.waiting.iter().map(Leaf::entries).collect())?;
        }
        self.file.into_inner()
    }

    /// For each column, the number of the waiting entries that fill a group, if there are enough. The first column has
    /// no lists.
    fn full_group(&self) -> Option<Vec<usize>> {
        let is_full = |rows: usize, entries: usize| rows >= GROUP_ROWS || entries >= GROUP_ENTRIES;
        if !is_full(self.waiting[0].entries(), self.waiting.iter().map(Leaf::entries).sum()) {
            return None;
        }
        let mut ends = Vec::from_iter(self.waiting.iter().map(Leaf::row_ends));
        let mut entries = vec![0; ends.len()];
        while !is_full(entries[0], entries.iter().sum()) {
            zip(&mut entries, &mut ends)
                .try_for_each(|(entries, ends)| ends.next().map(|end| *entries = end))?;
        }
        Some(entries)
    }

    /// Encodes the columns side by side.
    fn write_group(&mut self, entries: Vec<usize>) -> Result<()> {
        let columns = (&mut self.waiting, entries, self.schema.columns()).into_par_iter();
        let chunks = columns
            .map(|(leaf, entries, column)| leaf.encode_first(entries, column, &self.properties));
        let mut group = self.file.next_row_group()?;
        for (bytes, closed) in chunks.collect::<Result<Vec<_>>>()? {
            group.append_column(&bytes, closed)?;
        }
        group.close().map(drop)
    }
}

fn field(name: &str, kind: Type) -> Result<Arc<Schema>> {
    let (physical, logical) = match kind {
        Type::Integer => (Physical::INT64, None),
        Type::Identifier => (Physical::INT64, Some(LogicalType::integer(64, false))),
        Type::Single => (Physical::FLOAT, None),
        Type::Double => (Physical::DOUBLE, None),
        Type::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Type::List(element) => {
            let group = |name, field| Schema::group_type_builder(name).with_fields(vec![field]);
            let elements = group("list", field("element", *element)?)
                .with_repetition(Repetition::REPEATED)
                .build()?;
            let list = group(name, elements.into()).with_logical_type(Some(LogicalType::List));
            return list.with_repetition(Repetition::OPTIONAL).build().map(Arc::new);
        }
    };
    let field = Schema::primitive_type_builder(name, physical).with_logical_type(logical);
    field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}
