//! No row of a table is dropped or shifted in silence.

use crate::common::NO_TOOLS;
use crate::{FIVE_ROWS, assert_column, case};

const PREDICT: &str = "predict table.safetensors --data";

#[test]
fn what_other_programs_write_gives_the_five_rows() {
    for (name, files) in [
        (
            "ordinary-text-refused",
            "pandas_to_string.txt r_write_table.txt root_readfile.txt root_scan.txt",
        ),
        (
            "ordinary-text-refused",
            "savetxt_columns_prefix.txt savetxt_comma_header.txt savetxt_two_line_header.txt",
        ),
        ("ordinary-text-refused", "trailing_comments.txt"),
        ("hash-rows-dropped", "labels.csv"),
    ] {
        let folder = case(name);
        for file in files.split(' ') {
            assert_column(&folder.gainsmith(&format!("{PREDICT} {file}")), 0, &FIVE_ROWS, 1e-3);
        }
    }
}

#[test]
fn flags_settle_what_a_file_leaves_open() {
    for (name, arguments) in [
        ("npy-records-refused", "sub_shape.npy --inputs x"),
        ("thousands-separators", "english.tsv --decimal point"),
        ("thousands-separators", "quoted.csv --decimal point"),
        ("thousands-separators", "german.csv --decimal comma"),
        ("thousands-separators", "german_decimals.csv --decimal comma"),
    ] {
        assert_column(
            &case(name).gainsmith(&format!("{PREDICT} {arguments}")),
            0,
            &FIVE_ROWS,
            1e-3,
        );
    }
}

#[test]
fn two_quotes_in_a_quoted_name_are_one() {
    for (file, name) in [("inches.csv", "gap \"a\""), ("inch_mark.csv", "gap 2\"")] {
        let line = format!("{} {PREDICT} {file} --inputs '{name},b'", crate::common::GAINSMITH);
        assert_column(&case("doubled-quotes").shell(&line), 0, &FIVE_ROWS, 1e-3);
    }
}

#[test]
fn true_and_false_are_one_and_zero() {
    let folder = case("ordinary-text-refused");
    folder.write(
        "digits.csv",
        folder.text("true_false.csv").replace("True", "1").replace("False", "0"),
    );
    let [words, digits] = ["true_false.csv", "digits.csv"]
        .map(|file| folder.gainsmith(&format!("{PREDICT} {file}")).exits(0));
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
        case(name).gainsmith(&format!("{PREDICT} {file}")).exits(2).says(cause);
    }
    let skipping = format!("{PREDICT} spreadsheet_errors.csv --skip-invalid");
    case("hash-rows-dropped").gainsmith(&skipping).exits(0).says("skipped: 3");
}

#[test]
fn geant4_ntuples_and_arrays_in_two_files_train() {
    for (name, data) in [
        ("geant4-ntuple", "hits.csv --inputs energy,length --targets deposit"),
        ("inputs-and-targets-apart", "X.npy Y.npy --inputs X --targets Y"),
    ] {
        let finished =
            case(name).gainsmith_with(&NO_TOOLS, &format!("run --config tiny.toml --data {data}"));
        finished.exits(0).says("training on 325 rows");
    }
}

#[test]
fn a_first_row_that_counts_from_zero_is_a_header() {
    let folder = case("pandas-integer-header");
    for file in ["pandas.csv", "no_header.csv"] {
        let job = format!(
            "run --data {file} --inputs 0,1 --targets 2 --widths 8 --float-steps 500 --qat-steps 100 --max-rms 0.02"
        );
        folder.gainsmith_with(&NO_TOOLS, &job).exits(1).says("rms error 8.3");
    }
}
