use super::*;
use crate::FirstRow;

fn read(text: &str) -> Result<Vec<[f64; 2]>> {
    let mut table = Table::new(Source::from_bytes("t.csv", text), &["a", "b"])?;
    let columns = table.columns(["a", "b"])?;
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        row.check_against_header()?;
        rows.push(row.numbers_at(&columns)?);
    }
    Ok(rows)
}

#[test]
fn plain_rows_of_any_length_keep_their_cells_and_lines_across_buffers() {
    for (mark, ending) in [(",", "\n"), (";", "\r\n"), ("\t", "\r")] {
        let cells = |k: usize| [k.to_string(), "x".repeat(k % 150), "-1.5".into()];
        let remark = |k: usize| if k % 7 == 6 { " # a remark" } else { "" };
        let rows = (1..3000).map(|k| cells(k).join(mark) + remark(k) + ending);
        let text = ["k", "word", "y"].join(mark) + ending + &String::from_iter(rows);
        let mut table = Table::new(Source::from_bytes("t", text), &["k"]).unwrap();
        for k in 1..3000 {
            let row = table.next_row().unwrap().unwrap();
            assert_eq!([0, 1, 2].map(|column| row.text(column).unwrap()), cells(k));
            assert_eq!((row.line(), row.width()), (k + 1, 3));
        }
        assert!(table.next_row().unwrap().is_none());
    }
}

#[test]
fn ordinary_spellings_give_the_same_numbers() {
    for text in [
        "a,b\n1.5,-2\n3,0.004\n",
        "\u{feff}A, B\r\n1.5, -2\r\n3, 4e-3",
        "a,b\r1.5,-2\r3,0.004\r",
        "b;a\n-2;1,5\n0,004;3\n",
        "a\tb\n1,5\t-2\n3\t4.0D-3\n",
        "  a   b\n  1.5 \t \u{2212}2\n  3 0.004\n",
        "\"a\",\"b\",\"note\"\n\"1.5\",\"-2\",\"x, y; z\"\n\"3\",\"0.004\",\"\"\n",
        "Run 2026\n\n# comment\na,b,\n1.5,-2,\n,,\n3,0.004,\n",
        "a,b\nmm,T\n1.5,-2\n3,0.004\n",
        "a,b,|B|,note\n1.5,-2,7,x;y\n3,0.004,7,z\n",
        "# b a\n-2 1.5\n0.004 3\n",
        "a,b\n1.5,-2\n\u{feff}a,b\n3,0.004\n",
    ] {
        assert_eq!(read(text).unwrap(), [[1.5, -2.0], [3.0, 0.004]], "{text:?}");
    }
}

#[test]
fn errors_name_file_line_column_and_cause() {
    for (text, message) in [
        ("", "t.csv: holds no rows of numbers"),
        ("a,b\n1,2\n#N/A,3\n", "t.csv: line 3, column 1: expected a finite number, found \"#N/A\""),
        ("a,c\n1,2\n", "t.csv: line 1: the header has no column `b`"),
        ("a,b,a\n1,2,3\n", "t.csv: line 1: the header has two columns `a`"),
        ("a,b\r\n1,2\r\n\r\n3\r\n", "t.csv: line 4, column 2: the row ends after 1 cells"),
        ("a,b\n1,2\n1,5,2\n", "t.csv: line 3: 3 cells under a header of 2 names"),
        ("a,b\n1,nan\n", "t.csv: line 2, column 2: expected a finite number, found \"nan\""),
        ("a,b,c\nx,1,2\n", "t.csv: line 2, column 1: expected a finite number, found \"x\""),
    ] {
        assert_eq!(read(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn wanted_columns_are_found_among_text_and_by_their_case() {
    let text = "run,kind,note,T,t,Field strength\nr1,mu,ok,290,0.5,2\n";
    let mut table = Table::new(Source::from_bytes("t", text), &["t"]).unwrap();
    let columns = table.columns(["t", "T", "field_strength"]).unwrap();
    assert_eq!(table.next_row().unwrap().unwrap().numbers_at(&columns).unwrap(), [0.5, 290.0, 2.0]);
}

#[test]
fn identifiers_keep_all_their_bits() {
    let mut table = Table::new(Source::from_bytes("t", "576460889742399489,3.0,0.5"), &[]).unwrap();
    let row = table.next_row().unwrap().unwrap();
    assert_eq!(row.integer(0).unwrap(), 576_460_889_742_399_489);
    assert_eq!(row.integer(1).unwrap(), 3);
    assert!(row.integer(2).is_err());
    assert!(row.is_unterminated());
}

#[test]
fn what_r_pandas_numpy_root_and_geant4_write_is_read() {
    for text in [
        "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 3 0.004\n",
        "a b\n1 1.5 -2\n2 3 0.004\n",
        "a\tb\n31\t1.5\t-2\n4\t3\t0.004\n",
        "a\tb\n1\t1.5\t-2\n1.1\t3\t0.004\n",
        "a b\n1 1.5 -2\n5 3 0.004\n",
        "a,b\n7,1.5,-2\n9,3,0.004\n",
        "\"\",\"a\",\"b\"\n\"1\",1.5,-2\n\"2\",3,0.004\n",
        "       a      b\n17   1.5 -2.000\n4    3.0  0.004\n",
        "# a, b\n1.5 -2\n3 0.004\n",
        "# columns: a b\n# units: mm, T\n1.5 -2\n3 0.004\n",
        "% Nodes: 2\n% a b\n1.5 -2\n3 0.004\n",
        "a/D:b/F\n1.5 -2\n3 0.004\n",
        "*****\n* Row * a * b *\n*****\n* 0 * 1.5 * -2 *\nType <CR> to go on ==> * 1 * 3 * 0.004 *\n*****\n==> 2 entries\n",
        "#class tools::wcsv::ntuple\n#title a b\n#column double b\n#column float a\n-2,1.5\n0.004,3\n",
        "a b\n1.5 -2  # run 7\n3 0.004\t# checked, twice\n",
        "a,b\n1.5,-2 # run 7\n3,0.004\n",
        "a b\n1,5 -2\n3 0,004\n",
        "a,note,b\n1.5,\"two\nlines, \"\"quoted\"\"\",-2\n3, \"x, y\",0.004\n",
        "a,note,b\n1.5,a 2\" gap,-2\n3,run # 3,0.004\n",
        "label,a,b\nref,1.5,-2\n#12,3,0.004\n",
        "Scan of a against b and more\na b\n1.5 -2\n3 0.004\n",
    ] {
        assert_eq!(
            read(text).unwrap_or_else(|e| panic!("{text:?}: {e}")),
            [[1.5, -2.0], [3.0, 0.004]],
            "{text:?}"
        );
    }
    assert_eq!(read("a,b\nTrue,FALSE\n").unwrap(), [[1.0, 0.0]]);
}

#[test]
fn no_row_is_dropped_or_shifted_in_silence() {
    for (text, message) in [
        ("a;b\n1;2\n#NV;3\n", "line 3, column 1: expected a finite number"),
        ("a,b\n#DIV/0!,#DIV/0!\n1,2\n", "line 2, column 1: expected a finite number"),
        ("a,b\nNA,NA\n1,2\n", "line 2, column 1: expected a finite number"),
        ("run,a,b,y\n7,1,2,3\n1,2,3\n", "line 3, column 4: the row ends after 3 cells"),
        ("event id a b\n1 2 3\n", "the header has 4 names and the rows 3 cells"),
        ("a b\n1 2 3\n7 4 5\n", "line 3, column 1: the header has no name for this column"),
        ("a\tb\n3\t1\t2\n4\t1\t2\n3\t1\t2\n", "line 4, column 1: the header has no name"),
        ("a\tb\n3\t1\t2\n4.5\t1\t2\n", "line 3, column 1: the header has no name"),
        ("a\tb\n3\t1\t2\n4\t1\n", "line 2: 3 cells under a header of 2 names"),
        ("event_id\ta\tb\n3\t1\t2\t5\n4\t1\t2\t5\n", "line 2: 4 cells under a header of 3 names"),
        ("a,b\n1,2,3\n", "3 cells under a header of 2 names"),
        ("a\tb\n0.25\t800\n0.5\t1,234\n", "line 3: \"0.25\" on line 2 has a point and \"1,234\""),
        ("a;b\n1.234;7\n2;0,5\n", "one has a thousands separator"),
        ("a,b\n1,\"1,234\"\n", "which has a thousands separator"),
        ("a,b,c\n1,2,\"x\n3,4,y\n5,6,\"z\n", "line 2: a quote is never closed"),
    ] {
        let error = read(text).expect_err(text).to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn every_cut_of_a_row_in_a_fixed_format_is_told_from_a_missing_line_break() {
    for row in ["0.25,-1.250e-03", "0.25;-1,500", "\"0.25\",\"1.500\""] {
        let header = if row.contains(';') { "a;b" } else { "a,b" };
        let row = if row.contains(';') { row.replace('.', ",") } else { row.to_owned() };
        let above = format!("{header}\n{}", format!("{row}\n").repeat(100));
        assert_eq!(read(&format!("{above}{row}")).unwrap().len(), 101);
        for end in 1..row.len() {
            let error = read(&format!("{above}{}", &row[..end]))
                .map(drop)
                .expect_err(&row[..end])
                .to_string();
            assert!(error.contains("line 102"), "{row}, {end}: {error}");
            assert!(error.contains("cut short") || row[..end].ends_with([',', ';']), "{error}");
        }
    }
    for whole in ["a,b,c\n1,2,3\n4,5,", "a,b,c\n1,2,x\n4,5,-", "a,b\n1,2.125\n4,5"] {
        assert_eq!(read(whole).unwrap(), read(&format!("{whole}\n")).unwrap());
    }
}

/// The first cell of each row, and the warnings.
fn first_cells(text: &str, dialect: crate::Dialect) -> Result<(Vec<f64>, String)> {
    let (mut table, mut cells) =
        (Table::new(Source::from_bytes("t", text).with_dialect(dialect), &[])?, Vec::new());
    while let Some(row) = table.next_row()? {
        cells.push(row.number(0)?);
    }
    Ok((cells, table.warnings().iter().map(Message::plain).collect()))
}

#[test]
fn what_could_be_meant_otherwise_draws_a_warning() {
    for (text, cells, warning) in [
        (
            "a,b\n1,2\n#3,4\n5,6\n",
            &[1.0, 5.0][..],
            "line 3: rows that begin like a comment were passed over",
        ),
        ("a\tb\n1,234\t5\n", &[1.234], "could be a thousands separator"),
        (
            "0,1,2\n0.5,1,2\n",
            &[0.5],
            "line 1: this row counts 0, 1, … as pandas names columns, and was read as names",
        ),
        ("0,1,2\n3,4,5\n", &[0.0, 3.0], "but was read as numbers"),
    ] {
        let (found, warnings) = first_cells(text, Default::default()).unwrap();
        assert!(found == cells && warnings.contains(warning), "{text:?}: {found:?} {warnings}");
    }
    assert!(first_cells("0,1\n0.1,0.99\n", Default::default()).is_err());
}

#[test]
fn a_dialect_settles_each_doubt() {
    use crate::DecimalMark::{Comma, Point};
    for (text, decimal_mark, first_row, cells) in [
        ("a\tb\n1,234\t0.5\n1,234,567.5\t1\n", Some(Point), None, &[1234.0, 1_234_567.5][..]),
        ("a;b\n1.234;0,5\n1.234,5;1\n", Some(Comma), None, &[1234.0, 1234.5]),
        ("a,b\n\"0,5\",1\n", Some(Comma), None, &[0.5]),
        ("0,1\n0.1,0.99\n", None, Some(FirstRow::Names), &[0.1]),
        ("0,1\n0.1,0.99\n", None, Some(FirstRow::Numbers), &[0.0, 0.1]),
    ] {
        let found = first_cells(text, crate::Dialect { decimal_mark, first_row }).unwrap();
        assert_eq!(found, (cells.to_vec(), String::new()), "{text:?}");
    }
    assert!(
        first_cells("a;b\n0.25;1\n", crate::Dialect { decimal_mark: Some(Comma), first_row: None })
            .is_err()
    );
}
