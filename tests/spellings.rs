//! Each sample file, saved as people save it, gives the clean file's result.

use std::io::Write;

use crate::common::{
    Folder, GAINSMITH, MODEL, number, repository, sample, sample_text, smooth_table,
};

/// The spellings of comma-separated `text`, whose first line is a header if it is `named`.
fn spellings(text: &str, named: bool) -> Vec<(&'static str, Vec<u8>)> {
    let (header, rows) =
        text.split_at(if named { text.find('\n').expect("a header") + 1 } else { 0 });
    let each_line = |edit: &dyn Fn(&str) -> String| {
        text.lines().map(|line| edit(line) + "\n").collect::<String>()
    };
    let mut all = vec![
        ("CRLF", text.replace('\n', "\r\n")),
        ("byte order mark", format!("\u{feff}{text}")),
        ("tabs", text.replace(',', "\t")),
        ("spaces", text.replace(',', "  ")),
        ("decimal commas", text.replace(',', ";").replace('.', ",")),
        ("quotes", each_line(&|line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ("Fortran", header.to_owned() + &rows.replace(['e', 'E'], "D")),
        ("trailing separators", text.replace('\n', ",\n")),
        ("blank and comment lines", text.replace('\n', "\n\n# 1,2\n")),
        ("title", format!("Run of 3 May, second try\n\n{text}")),
        ("no last line break", text.trim_end().to_owned()),
    ];
    if named {
        all.push(("upper case", header.to_uppercase() + rows));
        all.push(("another order", each_line(&|line| Vec::from_iter(line.rsplit(',')).join(","))));
        all.push(("extra columns", each_line(&|line| format!("note,{line},remark"))));
    }
    let gzip = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).expect("memory")
    };
    let (first, second) = rows.split_at(rows[..rows.len() / 2].rfind('\n').expect("two rows") + 1);
    let binary = [
        ("UTF-16", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        (
            "joined and gzipped",
            [first, second].map(|part| gzip(&(header.to_owned() + part))).concat(),
        ),
    ];
    all.into_iter().map(|(name, text)| (name, text.into_bytes())).chain(binary).collect()
}

/// `command` reads `file`, and its result is what it prints or, if it writes one, the file `out`.
fn assert_all_alike(text: &str, named: bool, command: &str) {
    let folder = Folder::new();
    folder.write("few_hits.toml", "generate.gun.min_hits = 4");
    let result = |bytes: &[u8]| {
        folder.write("file", bytes);
        let printed = folder.succeeds(command).stdout;
        (printed, std::fs::read(folder.path().join("out")).ok())
    };
    let clean = result(text.as_bytes());
    for (name, bytes) in spellings(text, named) {
        assert!(result(&bytes) == clean, "{name}");
    }
}

#[test]
fn an_update_log() {
    assert_all_alike(&sample_text("updates.csv.gz"), false, "gate MODEL --data file --json");
}

#[test]
fn a_states_file() {
    assert_all_alike(&sample_text("states_material.csv.gz"), true, "gate MODEL --data file --json");
}

#[test]
fn a_table() {
    assert_all_alike(
        &smooth_table(0..200),
        true,
        "predict formats:table_v1.safetensors --data file",
    );
}

#[test]
fn a_field_map() {
    let with_commas = |line: &str| Vec::from_iter(line.split_whitespace()).join(",") + "\n";
    let rows = String::from_iter(sample_text("solenoid_rz.txt").lines().skip(1).map(with_commas));
    let command = "fit --data acts:states_vacuum_solenoid.csv.gz --field file";
    assert_all_alike(&rows, false, command);
    assert_all_alike(&format!("r,z,Br,Bz\n{rows}"), true, command);
}

#[test]
fn an_acts_detector() {
    let command = "generate --tracks 5 --config few_hits.toml --detector file --out out";
    assert_all_alike(&sample_text("detectors.csv.gz"), true, command);
}

#[test]
fn standard_input_serves_for_every_layout() {
    let folder = Folder::new();
    let predict = format!("{GAINSMITH} predict {MODEL} --data");
    for file in
        [sample("states_material.csv.gz"), repository("tests/formats/dataset_v1.safetensors")]
    {
        let [piped, read] = [format!("cat {file} | {predict} -"), format!("{predict} {file}")]
            .map(|line| folder.shell(&line).exits(0).stdout);
        assert!(piped == read && read.lines().count() > 10);
    }
}

#[test]
fn skipped_rows_are_counted_and_leave_the_result_of_the_others() {
    let folder = Folder::new();
    let gate = |lines: &[String]| {
        folder.write("file", lines.concat());
        folder.succeeds("gate MODEL --data file --skip-invalid --json")
    };
    for (name, per_track) in [("updates.csv.gz", false), ("states_material.csv.gz", true)] {
        let mut lines = Vec::from_iter(sample_text(name).lines().map(|line| format!("{line}\n")));
        let track = |line: &String| line.split(',').next().unwrap().to_owned();
        // One bad row is in mid-track, and its number is lost too. The other begins a track.
        let bad = [5, (30..).find(|&row| track(&lines[row]) != track(&lines[row - 1])).unwrap()];
        let lost = |row: usize| {
            bad.iter()
                .any(|&bad| row == bad || (per_track && track(&lines[row]) == track(&lines[bad])))
        };
        let kept = (0..lines.len()).filter(|&row| !lost(row));
        let good = Vec::from_iter(kept.map(|row| lines[row].clone()));
        lines[bad[0]] = "nan,1\n".into();
        lines[bad[1]] = lines[bad[1]].replacen(',', ",x", 9);
        let (skipped, clean) = (gate(&lines).says("line 6").json(), gate(&good).json());
        assert_eq!(
            ["/skipped_rows", "/updates", "/mse"].map(|key| number(&skipped, key)),
            [2.0, number(&clean, "/updates"), number(&clean, "/mse")]
        );
        folder.write("file", lines.concat());
        folder
            .gainsmith("gate MODEL --data file --skip-invalid")
            .says("bad rows skipped: 2\n  mse");
        folder.refuses("gate MODEL --data file", "file: line 6");
    }
}
