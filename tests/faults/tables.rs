//! No row of a table is dropped or shifted in silence.

use super::{assert_column, case};
use crate::common::{GAINSMITH, csv, sample_text};

/// What `table.safetensors` gives for `five_rows.csv`.
const FIVE_ROWS: [f64; 5] = [0.407, 0.725, 1.340, 1.744, 1.852];
const PREDICT: &str = "predict table.safetensors --data";

#[test]
fn what_other_programs_write_gives_the_five_rows() {
    for (name, arguments) in [
        ("ordinary-text-refused", "pandas_to_string.txt"),
        ("ordinary-text-refused", "r_write_table.txt"),
        ("ordinary-text-refused", "root_readfile.txt"),
        ("ordinary-text-refused", "root_scan.txt"),
        ("ordinary-text-refused", "savetxt_columns_prefix.txt"),
        ("ordinary-text-refused", "savetxt_comma_header.txt"),
        ("ordinary-text-refused", "savetxt_two_line_header.txt"),
        ("ordinary-text-refused", "trailing_comments.txt"),
        ("hash-rows-dropped", "labels.csv"),
        // Flags settle what these files leave open.
        ("npy-records-refused", "sub_shape.npy --inputs x"),
        ("thousands-separators", "english.tsv --decimal point"),
        ("thousands-separators", "quoted.csv --decimal point"),
        ("thousands-separators", "german.csv --decimal comma"),
        ("thousands-separators", "german_decimals.csv --decimal comma"),
    ] {
        let predicted = case(name).gainsmith(&format!("{PREDICT} {arguments}"));
        assert_column(&predicted, 0, &FIVE_ROWS, 1e-3);
    }
}

#[test]
fn two_quotes_in_a_quoted_name_are_one() {
    for (file, name) in [("inches.csv", "gap \"a\""), ("inch_mark.csv", "gap 2\"")] {
        let line = format!("{GAINSMITH} {PREDICT} {file} --inputs '{name},b'");
        assert_column(&case("doubled-quotes").shell(&line), 0, &FIVE_ROWS, 1e-3);
    }
}

#[test]
fn true_and_false_are_one_and_zero() {
    let folder = case("ordinary-text-refused");
    let text = folder.text("true_false.csv");
    folder.write("digits.csv", text.replace("True", "1").replace("False", "0"));
    let [words, digits] =
        ["true_false.csv", "digits.csv"].map(|file| folder.succeeds(&format!("{PREDICT} {file}")));
    assert!(words.rows().len() == 5 && words.stdout == digits.stdout);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    for (name, file, cause) in [
        ("hash-rows-dropped", "spreadsheet_errors.csv", "line 3, column 1"),
        ("header-wider-than-rows", "spaces.txt", "5 names and the rows 4 cells"),
        ("header-wider-than-rows", "commas.csv", "5 names and the rows 4 cells"),
        ("short-row-shifts-columns", "gap.txt", "line 4"),
        ("short-row-shifts-columns", "lost_cell.csv", "line 4"),
        ("npy-records-refused", "text_column.npy", "NumPy pickled all of it"),
        ("thousands-separators", "english.tsv", "thousands separator"),
        ("thousands-separators", "quoted.csv", "thousands separator"),
        ("thousands-separators", "german.csv", "thousands separator"),
        ("thousands-separators", "german_decimals.csv", "thousands separator"),
    ] {
        case(name).refuses(&format!("{PREDICT} {file}"), cause);
    }
    let skipping = format!("{PREDICT} spreadsheet_errors.csv --skip-invalid");
    case("hash-rows-dropped").succeeds(&skipping).says("skipped: 3");
}

#[test]
fn geant4_ntuples_and_arrays_in_two_files_train() {
    for (name, data) in [
        ("geant4-ntuple", "hits.csv --inputs energy,length --targets deposit"),
        ("inputs-and-targets-apart", "X.npy Y.npy --inputs X --targets Y"),
    ] {
        let job = format!("run --config tiny.toml --data {data}");
        case(name).without_tools(&job).exits(0).says("training on 325 rows");
    }
}

#[test]
fn a_first_row_that_counts_from_zero_is_a_header() {
    let folder = case("pandas-integer-header");
    let job =
        "run --inputs 0,1 --targets 2 --widths 8 --float-steps 500 --qat-steps 100 --max-rms 0.02";
    for file in ["pandas.csv", "no_header.csv"] {
        folder.without_tools(&format!("{job} --data {file}")).exits(1).says("rms error 8.3");
    }
}

#[test]
fn the_row_names_of_a_subset_from_r_are_left_out() {
    let folder = case("r-table-with-tabs");
    let text = folder.text("table.tsv");
    let rows = text.lines().skip(1).filter_map(|row| Some(row.split_once('\t')?.1));
    folder.write("plain.tsv", csv("a\ty", rows));
    let [named, plain] = ["table.tsv", "plain.tsv"]
        .map(|file| folder.succeeds(&format!("{PREDICT} {file} --inputs a,y")));
    assert!(named.stdout == plain.stdout && named.rows().len() == text.lines().count() - 1);
}

#[test]
fn an_index_without_a_name_is_no_column_whoever_wrote_it() {
    let folder = case("parquet-dask-index");
    for file in ["dask.parquet", "fastparquet.parquet"] {
        let job = format!("quantize net.onnx --qat-steps 0 --data {file}");
        folder.without_tools(&job).exits(0).says("reading a, b, c as its inputs");
    }
}

#[test]
fn a_part_of_a_table_may_be_empty_but_not_all_of_it() {
    let folder = case("parquet-empty-part");
    folder.write("header.csv", "a,b,y\n");
    let (empty, others) = ("part.0.parquet header.csv", "part.1.parquet part.2.parquet");
    let predicted = folder.succeeds(&format!("{PREDICT} {empty} {others}"));
    assert_eq!(predicted.rows().len(), 1300);
    let train = "train --inputs a,b --targets y --float-steps 10 --qat-steps 10 --out out --data";
    folder.succeeds(&format!("{train} {empty} {others}"));
    for job in [PREDICT, train] {
        folder.refuses(&format!("{job} {empty}"), "holds no rows");
    }
}

#[test]
fn a_file_that_is_cut_short_is_an_error_unless_bad_rows_are_skipped() {
    let folder = case("r-table-with-tabs");
    let gain = "predict MODEL --data";
    for (job, text) in [
        (PREDICT, folder.text("table.csv")),
        (gain, sample_text("updates.csv.gz")),
        (gain, sample_text("states_material.csv.gz")),
    ] {
        let predict = |flags: &str| folder.gainsmith(&format!("{job} {flags}"));
        let last = text.trim_end().rfind('\n').expect("several lines");
        folder.write("whole", &text);
        folder.write("unterminated", text.trim_end());
        folder.write("cut", &text[..last + 6]);
        folder.shell("gzip < whole | head -c -2000 > cut.gz").exits(0);
        let whole = predict("whole").exits(0).stdout;
        assert_eq!(predict("unterminated").exits(0).stdout, whole);
        for file in ["cut", "cut.gz"] {
            predict(file).exits(2).says("cut short");
            let part =
                predict(&format!("{file} --skip-invalid")).exits(0).says("skipped: 1").stdout;
            assert!(whole.starts_with(&part) && part.len() >= whole.len() / 2);
        }
    }
}
