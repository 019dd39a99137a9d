//! Parquet wherever a table is read or written. `polars.parquet` is `formats/table_v1_rows.csv` as polars 2.2 saves it,
//! with a column of categories and one of lists. Without a Python that has pandas and pyarrow, their tests are ignored.

use std::sync::LazyLock;

use crate::common::events::{SAMPLE, TUNING};
use crate::common::tools::trials;
use crate::common::{Finished, Folder, GAINSMITH, Snapshot, repository};

const TABLE_MODEL: &str = "formats:table_v1.safetensors";
const ROWS: &str = "formats:table_v1_rows.csv";
const CELLS: &str = "repo:tests/events/cells";

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        anywhere: a_file_of_polars_gives_the_result_of_its_text_by_any_way_in,
        anywhere: a_cut_joined_or_foreign_file_is_refused_as_what_it_is,
        anywhere: no_damaged_byte_is_taken_for_a_fault_of_gainsmith,
        anywhere: tracks_that_were_written_as_parquet_are_scored_and_fitted_as_their_text_is,
        anywhere: a_bad_row_leaves_no_file_of_predictions,
        pandas: every_way_of_saving_a_table_gives_the_result_of_its_text,
        pandas: a_cell_that_is_no_number_is_a_bad_row,
        pandas: states_updates_detectors_fields_and_events_give_the_results_of_their_text,
        pandas: pandas_finds_in_each_written_file_the_rows_of_its_text,
    }
}

/// A folder with the file of polars, and its bytes.
fn with_polars() -> (Folder, Vec<u8>) {
    let bytes = std::fs::read(repository("tests/parquet/polars.parquet")).expect("the file");
    let folder = Folder::new();
    folder.write("polars.parquet", &bytes);
    (folder, bytes)
}

/// A folder with the files that pandas and pyarrow write.
fn with_pandas() -> Folder {
    static FILES: LazyLock<Snapshot> = LazyLock::new(|| Snapshot::of_python("write_parquet.py"));
    FILES.copy()
}

fn predict(folder: &Folder, data: &str) -> Finished {
    folder.gainsmith(&format!("predict {TABLE_MODEL} --data {data}"))
}

/// Demands that a command prints the same with either set of flags, which is more than a header.
#[track_caller]
fn assert_alike(folder: &Folder, command: &str, [flags, others]: [&str; 2]) {
    let [first, second] =
        [flags, others].map(|flags| folder.succeeds(&format!("{command} {flags}")).stdout);
    assert!(first == second && first.lines().count() > 1, "{command} {flags}");
}

fn a_file_of_polars_gives_the_result_of_its_text_by_any_way_in() {
    let (folder, _) = with_polars();
    let expected = predict(&folder, ROWS).exits(0).stdout;
    folder.shell("gzip < polars.parquet > packed && cp polars.parquet misnamed.csv").exits(0);
    for file in ["polars.parquet", "packed", "misnamed.csv"] {
        assert_eq!(predict(&folder, file).exits(0).stdout, expected, "{file}");
    }
    let model = repository("tests/formats/table_v1.safetensors");
    let piped = format!("cat polars.parquet | '{GAINSMITH}' predict '{model}' --data -");
    assert_eq!(folder.shell(&piped).exits(0).stdout, expected);

    let steps = "--float-steps 50 --qat-steps 10 --inputs a,b,c --targets y";
    for (data, out) in [(ROWS, "text"), ("polars.parquet", "columns")] {
        folder.succeeds(&format!("train --data {data} {steps} --out {out}"));
    }
    assert!(folder.read("text/model.safetensors") == folder.read("columns/model.safetensors"));
}

fn a_cut_joined_or_foreign_file_is_refused_as_what_it_is() {
    let (folder, bytes) = with_polars();
    let root = b"root\0\0\xf8\x0d\0\0\0\x64";
    for (contents, message) in [
        (&bytes[..bytes.len() - 1], "is cut short"),
        (&bytes[..100], "is cut short"),
        (&[&bytes[..100], &bytes[1100..]].concat(), "a part of it is missing"),
        (&bytes.repeat(2), "several Parquet files joined"),
        (&bytes[..4], "is cut short"),
        (b"", "is cut short"),
        (&bytes[1000..], "it has lost its start"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a pointer of Git LFS"),
        (b"PARE\x15\0\0\0\0\0", "is encrypted Parquet"),
        (b"\x89HDF\r\n\x1a\n\0\0", "is an HDF5 file"),
        (root, "is a ROOT file"),
    ] {
        folder.write("file.pq", contents);
        predict(&folder, "file.pq").exits(2).says("file.pq: ").says(message);
    }
    for name in ["file.pq:tree", "file.pq:folder/tree;1"] {
        predict(&folder, name).exits(2).says("is a ROOT file").says("Python package");
    }
    predict(&folder, "polars.parquet:tree").exits(2).says("cannot open");
    predict(&folder, "polars.parquet --inputs a,b,hits").exits(2).says("found a list");
    folder.refuses("inspect polars.parquet", "a Parquet table");
}

fn no_damaged_byte_is_taken_for_a_fault_of_gainsmith() {
    let (folder, bytes) = with_polars();
    let mut refused = 0;
    for at in (5..bytes.len()).step_by(37) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x55;
        folder.write("file", damaged);
        let Finished { code, stdout, stderr } = predict(&folder, "file");
        let is_refused = code == Some(2) && stderr.starts_with("error: file: ");
        assert!(is_refused || (code, stdout.lines().count()) == (Some(0), 121), "{at}: {stderr}");
        refused += usize::from(is_refused);
    }
    assert!(refused > 10, "{refused}");
}

/// A folder with one event's reconstruction in `csv`, and again in `parquet`.
fn with_both_formats() -> Folder {
    static TRACKS: LazyLock<Snapshot> = LazyLock::new(|| {
        let reconstruct = format!("reconstruct --data {CELLS} {SAMPLE} {TUNING} --states");
        Snapshot::of(|folder| {
            folder.succeeds(&format!("{reconstruct} --format csv --out csv"));
            folder.succeeds(&format!("{reconstruct} --format parquet --out parquet"))
        })
    });
    TRACKS.copy()
}

fn tracks_that_were_written_as_parquet_are_scored_and_fitted_as_their_text_is() {
    let folder = with_both_formats();
    let files = ["parquet/track_hits.parquet", "csv/track_hits.csv"];
    assert_alike(&folder, &format!("score --data {CELLS} --json"), files);
    let [first, second] = files.map(|file| {
        let flags = format!("{SAMPLE} --candidates {file} --format parquet --out fitted");
        folder.succeeds(&format!("fit --data {CELLS} {flags}"));
        folder.read("fitted/tracks.parquet")
    });
    assert!(first == second && first.starts_with(b"PAR1"));
}

fn a_bad_row_leaves_no_file_of_predictions() {
    let (folder, bytes) = with_polars();
    folder.write("bad.csv", "a,b,c\n1,1,1\n1,x,1\n");
    predict(&folder, "polars.parquet bad.csv --out rows.parquet").exits(2).says("bad.csv: line 3");
    predict(&folder, "polars.parquet --out polars.parquet").exits(2).says("is also an input");
    predict(&folder, "polars.parquet --out rows.root").exits(2).says("as CSV or Parquet");
    assert!(folder.names("") == ["bad.csv", "polars.parquet"]);
    assert!(folder.read("polars.parquet") == bytes);
}

fn every_way_of_saving_a_table_gives_the_result_of_its_text() {
    let folder = with_pandas();
    for (kind, text, count) in [("same", "table.csv", 15), ("whole", "whole.csv", 9)] {
        assert_eq!(folder.names(kind).len(), count);
        for name in folder.names(kind) {
            let command = format!("predict {TABLE_MODEL} --data");
            assert_alike(&folder, &command, [&format!("{kind}/{name}"), text]);
        }
    }
    let gated = folder.gainsmith(&format!("gate {TABLE_MODEL} --data same/zstd.parquet --json"));
    assert_eq!([&gated.json()["rows"], &gated.json()["seen_rows"]], [20, 100]);
}

fn a_cell_that_is_no_number_is_a_bad_row() {
    let folder = with_pandas();
    let null = "nulls.parquet: row 7, column `b`: expected a finite number, found a null";
    predict(&folder, "nulls.parquet").exits(2).says(null);
    let skipping = predict(&folder, "nulls.parquet --skip-invalid").exits(0).says(null);
    assert_eq!(skipping.says("bad rows skipped: 2").rows().len(), 118);
    for (file, message) in [
        ("list.parquet", "row 0, column `b`: expected a finite number, found a list"),
        ("date.parquet", "found a date or a time"),
        ("words.parquet", "found \"high\""),
        ("empty.parquet", "holds no rows"),
        ("brotli.parquet", "is compressed with Brotli"),
        ("feather.parquet", "is an Arrow or Feather file"),
        ("pickle.parquet", "is a bare pickle"),
        ("table.csv.xz", "is packed with xz"),
        ("flipped.parquet", "`a` is damaged in row group 0: Page CRC checksum mismatch"),
        ("swollen.parquet", "its dictionary has fewer bytes than values"),
    ] {
        predict(&folder, &format!("{file} --skip-invalid")).exits(2).says(message);
    }
}

fn states_updates_detectors_fields_and_events_give_the_results_of_their_text() {
    let folder = with_pandas();
    assert_alike(&folder, "predict MODEL --data", ["updates.parquet", "acts:updates.csv.gz"]);
    let files = [
        "--data states.parquet --field field.parquet",
        "--data acts:states_material.csv.gz --field acts:solenoid_rz.txt",
    ];
    assert_alike(&folder, "fit", files);

    let columns = "--data events --detector detectors.parquet --field 2T --out columns";
    for flags in [columns, &format!("--data {CELLS} {SAMPLE} --out text")] {
        folder.succeeds(&format!("reconstruct {TUNING} {flags}"));
    }
    assert!(folder.read("columns/tracks.csv") == folder.read("text/tracks.csv"));
    let [columns, text] = ["columns", "text"].map(|out| folder.metrics(out));
    assert!(columns["efficiency"].is_f64() && columns["parameters"] == text["parameters"]);
}

fn pandas_finds_in_each_written_file_the_rows_of_its_text() {
    let folder = with_both_formats();
    let classifier = "formats:classifier_v1";
    let commands = [
        ("gains", "predict MODEL --data acts:updates.csv.gz"),
        ("codes", "predict MODEL --data acts:updates.csv.gz --network"),
        ("values", &format!("predict {TABLE_MODEL} --data {ROWS}")),
        ("scores", &format!("predict {classifier}.safetensors --data {classifier}_rows.csv")),
        ("fits", "fit --data acts:states_vacuum.csv.gz --field 2T"),
    ];
    for (name, command) in commands {
        folder.write(&format!("csv/{name}.csv"), folder.succeeds(command).stdout);
        folder.succeeds(&format!("{command} --out parquet/{name}.parquet"));
    }
    let names = ["tracks", "track_hits", "track_states", "clusters"];
    let names = names.into_iter().chain(commands.map(|(name, _)| name));
    let pairs =
        String::from_iter(names.map(|name| format!(" parquet/{name}.parquet csv/{name}.csv")));
    folder.run("python3", &format!("repo:tests/python/compare_tables.py{pairs}")).exits(0);
}
