//! Recognises gainsmith's files by their content, where no manifest records them: files that stand alone, and the
//! folders of releases that wrote no manifest.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use gainsmith_export::Header;
use gainsmith_files::Likeness::{Editable, Foreign, Intact, Similar};
use gainsmith_files::columnar::{TableDraft, TableFormat, Type};
use gainsmith_files::{Likeness, Source, Table};
use gainsmith_kernels::EXAMPLE;
use serde_json::Value;

use super::names::{EXAMPLE_FILE, METRICS_FILE, MODEL_FILE, REPORT_FILE, TUNING_FILE};
use crate::chain::{Extras, TrackTable, all_tables};
use crate::shard::{Record, SHARD_FILE};

/// The number of bytes at a file's start or end within which every sign of authorship lies.
const SIGN_BYTES: u64 = 1 << 20;

pub(super) fn in_model(folder: &Path, name: &str) -> Likeness {
    let path = folder.join(name);
    match name {
        MODEL_FILE => intact_if(gainsmith_surrogate::read(&path).is_ok()),
        METRICS_FILE => similar_if(has_keys(&path, &["model_sha256", "dp4a", "checks"])),
        REPORT_FILE => similar_if(is_page(&path) && !is_of_tracks(folder)),
        _ if is_header_of(&folder.join(MODEL_FILE), &path) => Intact,
        _ => editable_if(is_header(&path)),
    }
}

pub(super) fn in_sweep(folder: &Path, name: &str) -> Likeness {
    match name.split_once('/') {
        Some((trial, name)) => in_model(&folder.join(trial), name),
        None => document(folder, name, &["cheapest", "trials"]),
    }
}

pub(super) fn in_speed(folder: &Path, name: &str) -> Likeness {
    document(folder, name, &["distinct_tracks", "kernels"])
}

pub(super) fn in_tracks(folder: &Path, name: &str) -> Likeness {
    match name {
        METRICS_FILE => similar_if(is_of_tracks(folder)),
        REPORT_FILE => similar_if(is_page(&folder.join(name)) && !folder.join(MODEL_FILE).exists()),
        SHARD_FILE => shard(folder),
        _ => similar_if(is_table_of_tracks(folder, name)),
    }
}

/// Simulated events are written just as ACTS writes events, so nothing in them shows who did.
pub(super) fn in_events(folder: &Path, name: &str) -> Likeness {
    if name == SHARD_FILE { shard(folder) } else { Foreign }
}

pub(super) fn in_tuning(folder: &Path, name: &str) -> Likeness {
    let tuning = head(&folder.join(TUNING_FILE));
    let is_ours = tuning.starts_with("# A gainsmith tuning");
    match name {
        TUNING_FILE => editable_if(is_ours),
        _ if name.ends_with(".cuh") => similar_if(is_ours && is_header(&folder.join(name))),
        // A user may have trained another selector, and put it here.
        _ => editable_if(is_ours && gainsmith_surrogate::read(folder.join(name)).is_ok()),
    }
}

pub(super) fn in_sources(folder: &Path, name: &str) -> Likeness {
    let is_marked = |file, mark| editable_if(head(&folder.join(file)).starts_with(mark));
    match name {
        EXAMPLE_FILE => intact_if(head(&folder.join(name)) == EXAMPLE),
        // The title of a binary file follows a length of eight bytes.
        _ if name.ends_with(".bin") => {
            similar_if(head(&folder.join(name)).starts_with("\u{12}\0\0\0\0\0\0\0gainsmith "))
        }
        _ if name.starts_with("standalone/") => {
            is_marked("standalone/setup.hpp", "// What this program runs. Written by gainsmith.")
        }
        _ => {
            is_marked("include/selector.cuh", "// The selector of a tuning. Written by gainsmith.")
        }
    }
}

pub(crate) fn is_header(path: &Path) -> bool {
    let says_so = |line: &str| line.starts_with("// Written by gainsmith.");
    head(path).lines().take(2).any(says_so) && Header::read(path).is_ok()
}

/// The name of an ONNX model's producer follows its one byte of version.
pub(crate) fn is_onnx(path: &Path) -> bool {
    head(path).get(2..).is_some_and(|rest| rest.starts_with("\x12\x09gainsmith"))
}

pub(crate) fn is_dataset(path: &Path) -> bool {
    head(path).contains(r#""format":"gainsmith dataset""#)
}

pub(super) fn is_junit(path: &Path) -> bool {
    head(path).lines().take(2).any(|line| line.starts_with(r#"<testsuites name="gainsmith gate""#))
}

pub(super) fn is_markdown(path: &Path) -> bool {
    head(path).starts_with("### gainsmith gate: ")
}

/// Whether a file is a table of exactly these columns, which no other program has saved again.
pub(crate) fn has_columns(path: &Path, columns: &[(String, Type)]) -> bool {
    let names = Vec::from_iter(columns.iter().map(|(name, _)| name.clone()));
    if TableFormat::of(path) == TableFormat::Parquet {
        let table = || Source::open(path).and_then(|source| Table::new(source, &[]));
        return tail(path).contains("parquet-rs")
            && table().is_ok_and(|table| table.names() == names);
    }
    let head = head(path);
    let rows = head.strip_prefix(&(TableDraft::csv_header(&names) + "\n"));
    rows.is_some_and(|rows| {
        let whole_rows = rows.rsplit_once('\n').map_or("", |(whole, _)| whole);
        whole_rows.lines().all(|row| row.split(',').zip(columns).all(is_spelled_as_ours))
    })
}

/// gainsmith writes a real number with no zero or point that it does not need, and pads no exponent.
fn is_spelled_as_ours((cell, (_, kind)): (&str, &(String, Type))) -> bool {
    let is_shortest = |x: f64| cell == x.to_string() || cell == format!("{x:e}");
    !matches!(kind, Type::Single | Type::Double)
        || cell.is_empty()
        || cell.parse().is_ok_and(is_shortest)
}

/// The file of the header that the model's metrics in this folder name.
pub(super) fn header_named_in(folder: &Path) -> Option<String> {
    let name: crate::Name = json(&folder.join(METRICS_FILE))?["header"].as_str()?.parse().ok()?;
    Some(format!("{name}.cuh"))
}

fn is_header_of(model: &Path, header: &Path) -> bool {
    let both = gainsmith_surrogate::read(model).ok().zip(Header::read(header).ok());
    both.is_some_and(|(model, header)| {
        Header::new(&*model, Some(header.name())).first_difference(header.text()).is_none()
    })
}

/// Recognises a page, a shard's record, or JSON with these keys.
fn document(folder: &Path, name: &str, keys: &[&str]) -> Likeness {
    let path = folder.join(name);
    match name {
        SHARD_FILE => shard(folder),
        _ => similar_if(is_page(&path) || has_keys(&path, keys)),
    }
}

fn shard(folder: &Path) -> Likeness {
    similar_if(Record::read(folder).is_ok())
}

fn is_of_tracks(folder: &Path) -> bool {
    has_keys(&folder.join(METRICS_FILE), &["tracks", "ms_per_event", "stage_ms"])
}

fn is_page(path: &Path) -> bool {
    head(path).lines().take(8).any(|line| line.starts_with("<title>gainsmith "))
}

fn has_keys(path: &Path, keys: &[&str]) -> bool {
    json(path).is_some_and(|json| keys.iter().all(|key| json.get(key).is_some()))
}

fn json(path: &Path) -> Option<Value> {
    let text = Source::open(path.is_file().then_some(path)?).ok()?.read_text().ok()?;
    serde_json::from_str(&text).ok()
}

fn head(path: &Path) -> String {
    text_from(path, 0)
}

fn tail(path: &Path) -> String {
    text_from(path, path.metadata().map_or(0, |file| file.len().saturating_sub(SIGN_BYTES)))
}

/// The text is empty if the file cannot be read.
fn text_from(path: &Path, start: u64) -> String {
    let mut bytes = Vec::new();
    if let Some(Ok(mut file)) = path.is_file().then(|| File::open(path)) {
        let _ = file
            .seek(SeekFrom::Start(start))
            .and_then(|_| file.take(SIGN_BYTES).read_to_end(&mut bytes));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn intact_if(holds: bool) -> Likeness {
    if holds { Intact } else { Foreign }
}

fn similar_if(holds: bool) -> Likeness {
    if holds { Similar } else { Foreign }
}

fn editable_if(holds: bool) -> Likeness {
    if holds { Editable } else { Foreign }
}

/// Whether the columns of this file show it to be a reconstruction's. Users write tables like `track_hits.csv`
/// themselves, so a table counts only beside a table of the tracks.
fn is_table_of_tracks(folder: &Path, name: &str) -> bool {
    let looks_like = |table: TrackTable, format| {
        // No table depends on both the sides and the electrons, so these eight give each table every layout.
        let mut all = (0..8).map(|bits| [1, 2, 4].map(|bit| bits & bit != 0)).map(
            |[more, vertices, passes]| Extras {
                states: false,
                sides: more,
                electrons: more,
                vertices,
                passes,
                colliderml: true,
            },
        );
        all.any(|extras| has_columns(&folder.join(table.file_name(format)), &table.columns(extras)))
    };
    let named = all_tables().find(|&(table, format)| name == table.file_name(format));
    named.is_some_and(|(table, format)| {
        looks_like(table, format) && looks_like(TrackTable::Tracks, format)
    })
}
