//! The end of a Parquet file, which says what its columns are and where their values lie.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use serde_json::Value;

use super::guarded;
use crate::limits;

const MAGIC: &[u8] = b"PAR1";
/// The most that a writer is taken to put between the last values and the footer, such as indexes of the pages.
const TRAILER_BYTES: u64 = 16 << 20;
/// How pyarrow and Dask begin what they call an index that has no name. Such an index holds no data.
const UNNAMED_INDEXES: [&str; 2] = ["__index_level_", "__null_dask_index__"];

/// Where the values of a column are.
pub(super) enum Place {
    /// The values are at this position among the file's columns.
    Stored(usize),
    /// Of an index that counts, pandas saves only where it starts and its step.
    Counted { start: i64, step: i64 },
}

/// Reads the footer, and refuses one that does not account for the file.
pub(super) fn open(file: File) -> Result<SerializedFileReader<File>, String> {
    let unreadable = |why| format!("cannot read: {why}");
    let damaged = |why| format!("its footer is damaged: {why}");
    let length = file.metadata().map_err(unreadable)?.len();
    let tail = read(&file, length.saturating_sub(8)..length).map_err(unreadable)?;
    let Some(&[a, b, c, d]) = tail.strip_suffix(MAGIC) else {
        return Err(
            "this Parquet file is cut short, or still being written: it has no footer".into()
        );
    };
    let size = u64::from(u32::from_le_bytes([a, b, c, d]));
    let Some(start) = length.checked_sub(size + 8) else {
        return Err(damaged("it is longer than the file".into()));
    };
    if size > limits::PARQUET_FOOTER_BYTES {
        let limit = limits::PARQUET_FOOTER_BYTES >> 20;
        return Err(format!(
            "its footer is past the limit of {limit} MiB: write larger row groups"
        ));
    }
    let handle = file.try_clone().map_err(unreadable)?;
    let reader = guarded(|| SerializedFileReader::new(handle)).map_err(damaged)?;
    let (groups, rows) =
        (reader.metadata().row_groups(), reader.metadata().file_metadata().num_rows());
    let counts = groups.iter().map(|group| u64::try_from(group.num_rows()).ok().map(i128::from));
    if counts.sum::<Option<i128>>() != Some(rows.into()) {
        return Err(damaged(format!("its row groups do not add up to its {rows} rows")));
    }
    if rows > limits::LINES as i64 {
        return Err(format!("more than the limit of {} rows", limits::LINES));
    }
    let end = guarded(|| Ok(end_of_values(groups))).map_err(damaged)?;
    let Some(spare) = start.checked_sub(end) else {
        return Err("it is shorter than its footer says: a part of it is missing".into());
    };
    // The last footer of joined files would be read against the first file's values. What it leaves spare is as long
    // as the earlier files and the last file's trailer together.
    let seam = read(&file, spare.saturating_sub(TRAILER_BYTES)..spare + 8).map_err(unreadable)?;
    if memchr::memmem::find(&seam, &MAGIC.repeat(2)).is_some() {
        return Err("is several Parquet files joined end to end: give each by itself".into());
    }
    Ok(reader)
}

/// The name and the place of each column. A field of a struct is named `struct.field`.
pub(super) fn columns(footer: &ParquetMetaData) -> Vec<(String, Place)> {
    let name = |column: &ColumnDescriptor| match column.max_rep_level() {
        0 => column.path().string(),
        _ => column.path().string().replace(".list.element", "").replace(".list.item", ""),
    };
    let stored = footer.file_metadata().schema_descr().columns().iter().zip(0..);
    let stored = stored.map(|(column, at)| (name(column), Place::Stored(at)));
    let note = pandas_note(footer).unwrap_or_default();
    let mut all = Vec::from_iter(stored.filter(|(name, _)| !is_unnamed_index(name, &note)));
    let counted = counted_index(&note, footer.file_metadata().num_rows());
    all.extend(counted.filter(|(name, _)| all.iter().all(|(known, _)| known != name)));
    all
}

/// What pandas records of the frame that was saved.
fn pandas_note(footer: &ParquetMetaData) -> Option<Value> {
    let notes = footer.file_metadata().key_value_metadata()?;
    serde_json::from_str(notes.iter().find(|note| note.key == "pandas")?.value.as_ref()?).ok()
}

fn is_unnamed_index(name: &str, note: &Value) -> bool {
    let list = |key: &str| note[key].as_array().into_iter().flatten();
    let is_unnamed = || {
        // fastparquet records the names that `reset_index` makes up as if they were the user's.
        let is_made_up = name == "index"
            || name.strip_prefix("level_").is_some_and(|level| level.parse::<u8>().is_ok());
        (is_made_up && note["creator"]["library"] == "fastparquet")
            || list("columns")
                .any(|column| column["field_name"] == name && column["name"].is_null())
    };
    UNNAMED_INDEXES.iter().any(|start| name.starts_with(start))
        || (list("index_columns").any(|index| index == name) && is_unnamed())
}

/// The named index that counts the rows, if there is one. A program that filters rows may pass pandas's note on
/// unchanged, and it then counts other rows than these.
fn counted_index(note: &Value, rows: i64) -> Option<(String, Place)> {
    let index = &note["index_columns"][0];
    let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_i64());
    let (name, start, step) = (index["name"].as_str()?, start?, step?);
    let counted = (stop?.abs_diff(start), step.unsigned_abs().max(1));
    (counted.0.div_ceil(counted.1) == rows as u64)
        .then(|| (name.into(), Place::Counted { start, step }))
}

fn end_of_values(groups: &[RowGroupMetaData]) -> u64 {
    let chunks = groups.iter().flat_map(RowGroupMetaData::columns).map(|chunk| chunk.byte_range());
    chunks.map(|(start, length)| start + length).max().unwrap_or(0)
}

fn read(mut file: &File, place: Range<u64>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(place.start))?;
    file.take(place.end - place.start).read_to_end(&mut bytes).map(|_| bytes)
}
