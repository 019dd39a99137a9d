//! What the values of each of Parquet's types mean.

use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::schema::types::ColumnDescriptor;

use crate::columnar::cell::{Cell, Values};

/// The number of a date or a time depends on a unit and an epoch that the user never chose.
const MOMENT: Cell = Cell::Other("a date or a time");

/// What is read of a column.
struct Span<'a> {
    /// The level of a value that is there.
    present: i16,
    rows: usize,
    lists: Option<&'a mut Vec<u32>>,
}

/// Reads `rows` values of a column, and interprets them by its logical type. A column of lists needs `lists`, which gets
/// for each value the position in the outermost list of the element that it is, or is in.
pub(super) fn cells(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
    lists: Option<&mut Vec<u32>>,
) -> Result<Values, ParquetError> {
    use ColumnReader::*;
    use ConvertedType::{DECIMAL, UINT_32, UINT_64};

    let (meaning, size) =
        (column.converted_type(), Span { present: column.max_def_level(), rows, lists });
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
        BoolColumnReader(typed) => read(typed, size, |x| Cell::Whole(x.into())),
        Int32ColumnReader(typed) => read(typed, size, |x| whole(x.into())),
        Int64ColumnReader(typed) => read(typed, size, |x| whole(x.into())),
        Int96ColumnReader(typed) => read(typed, size, |_| MOMENT),
        FloatColumnReader(typed) => read_as(typed, size, Values::Singles, Cell::Single),
        DoubleColumnReader(typed) => read_as(typed, size, Values::Doubles, Cell::Double),
        ByteArrayColumnReader(typed) => read(typed, size, |x| bytes(x.data())),
        FixedLenByteArrayColumnReader(typed) => read(typed, size, |x| bytes(x.data())),
    }
}

fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    size: Span,
    cell: impl Fn(T::T) -> Cell,
) -> Result<Values, ParquetError> {
    read_as(reader, size, |all| Values::Cells(all.into_iter().map(&cell).collect()), &cell)
}

/// A row has a value if its level is `present`. `whole` takes the values if all rows have one.
fn read_as<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    Span { present, rows, lists }: Span,
    whole: impl FnOnce(Vec<T::T>) -> Values,
    cell: impl Fn(T::T) -> Cell,
) -> Result<Values, ParquetError> {
    let (mut levels, mut values) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
    let mut repeats = Vec::new();
    if reader.read_records(rows, Some(&mut levels), Some(&mut repeats), &mut values)?.0 != rows {
        return Err(ParquetError::General("it has fewer rows than the footer says".into()));
    }
    if let Some(lists) = lists {
        let mut begun = 0_u32;
        for (level, repeat) in levels.into_iter().zip(repeats) {
            begun += u32::from(repeat <= 1);
            lists.extend((level == present).then(|| begun.saturating_sub(1)));
        }
        return Ok(whole(values));
    }
    if values.len() == rows {
        return Ok(whole(values));
    }
    levels.resize(rows, present);
    let mut values = values.into_iter().map(cell);
    let row = |level: i16| (level == present).then(|| values.next()).flatten();
    Ok(Values::Cells(levels.into_iter().map(row).map(|cell| cell.unwrap_or(Cell::Null)).collect()))
}
