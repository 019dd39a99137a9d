//! What the values of each of Parquet's types mean.

use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::schema::types::ColumnDescriptor;

use crate::columnar::cell::Cell;

/// Its number depends on a unit and an epoch that the user never chose.
const MOMENT: Cell = Cell::Other("a date or a time");

/// So many rows of a column, as what its type says that they mean.
pub(super) fn cells(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
) -> Result<Vec<Cell>, ParquetError> {
    use ConvertedType::{DECIMAL, UINT_32, UINT_64};

    let (meaning, size) = (column.converted_type(), (column.max_def_level(), rows));
    let is_moment = matches!(
        column.logical_type_ref(),
        Some(LogicalType::Date | LogicalType::Time { .. } | LogicalType::Timestamp { .. })
    );
    let whole = |number: i128| match meaning {
        _ if is_moment => MOMENT,
        DECIMAL if column.type_scale() != 0 => {
            Cell::Double(number as f64 / 10_f64.powi(column.type_scale()))
        }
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
        ColumnReader::Int96ColumnReader(own) => read(own, size, |_| MOMENT),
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
