//! Bad input exits 2 with its file, place and cause, and destroys nothing.

use std::process::Stdio;

use crate::common::{Folder, GAINSMITH, MODEL, sample_text};

fn sample_lines(name: &str) -> Vec<String> {
    sample_text(name).lines().map(|line| format!("{line}\n")).collect()
}

#[test]
fn a_failed_run_leaves_earlier_outputs_as_they_were() {
    let folder = Folder::new();
    let brief = "run --data acts:updates.csv.gz --float-steps 5 --qat-steps 5 --max-mse 0";
    folder.without_tools(brief).exits(1);
    let outputs = || {
        let names = folder.names("out").into_iter();
        Vec::from_iter(names.map(|name| (folder.read(&format!("out/{name}")), name)))
    };
    let earlier = outputs();
    assert_eq!(earlier.len(), 4);
    let mut log = sample_lines("updates.csv.gz");
    folder.write("few.csv", log[..5].concat());
    log[6] = log[6].replacen(',', ",x", 1);
    folder.write("bad.csv", log.concat());
    folder.write("empty.csv", "");
    folder.write("key.toml", "[train]\n\nwidth = [8]\n");
    folder.write("value.toml", "[train]\nbatch = 64\n[generate.gun]\npt = [5, 1]\n");
    folder.write("syntax.toml", "[gate]\nmax_mse = \n");
    folder.write("sensor.toml", "[generate.resolutions]\npixels.loc0 = 1\n");
    let cylinder = "[[cylinder]]\nsensor = 'a'\nradius = -3\nhalf_length = 9\n";
    folder.write("detector.toml", format!("sensors.a.x0 = 0\n{cylinder}"));

    for (arguments, message) in [
        ("--data absent.csv", "absent.csv: cannot open"),
        ("--data bad.csv", "bad.csv: line 7, column 2: expected a finite number"),
        ("--data empty.csv", "empty.csv: holds no rows"),
        ("--data few.csv", "few.csv: too few 2D updates"),
        ("--data MODEL", "expected a gainsmith dataset file"),
        ("--config key.toml", "key.toml: line 3: unknown field `width`"),
        ("--config value.toml", "value.toml: line 4: `generate.gun.pt` must lie between 5 and"),
        ("--config syntax.toml", "syntax.toml: line 2"),
        ("--config sensor.toml", "sensor.toml: line 2: `generate.resolutions.pixels` is not among"),
        ("--detector detector.toml", "detector.toml: line 4: `cylinder.0.radius`"),
        ("--widths 8,0", "`train.widths` must lie between 1 and 512"),
        ("--max-mse NaN", "`gate.max_mse` must be finite"),
        ("--name class", "reserved in C++"),
        ("--eta 7,8", "fewer than 7 hits"),
        (
            "--tracks 200 --float-steps 300 --learning-rate 1000 --schedule constant",
            "training diverged",
        ),
        (
            "--tracks 200 --float-steps 300 --qat-steps 99 --qat-learning-rate 1000",
            "training diverged",
        ),
        ("--device cuda", "no GPU"),
    ] {
        folder.without_gpu(&format!("run {arguments}")).exits(2).says(message);
        assert!(outputs() == earlier, "{arguments}");
    }
}

#[test]
fn a_bad_states_file_is_refused_at_its_line() {
    let (folder, lines) = (Folder::new(), sample_lines("states_vacuum.csv.gz"));
    let with_cell = |line: usize, column: usize, cell: &str| {
        let mut cells: Vec<&str> = lines[line].split(',').collect();
        cells[column] = cell;
        [&lines[..line], &[cells.join(",")], &lines[line + 1..]].concat().concat()
    };
    for (text, message) in [
        (with_cell(0, 5, "var"), "line 1: the header has no column `v00`"),
        (with_cell(3, 2, "3"), "line 4, column 3: `dim` must be 1 or 2"),
        (with_cell(3, 5, "-1"), "line 4, column 6: V has a negative variance"),
        (with_cell(3, 20, "inf"), "line 4, column 21: expected a finite number"),
        (with_cell(30, 0, "0"), "line 31, column 1: the rows of track 0 must stand together"),
    ] {
        folder.write("states.csv", text);
        folder.refuses("gate MODEL --data states.csv", &format!("states.csv: {message}"));
    }
}

#[test]
fn a_damaged_model_is_refused() {
    let (folder, mut model) = (Folder::new(), std::fs::read(MODEL).unwrap());
    folder.write("cut", &model[..model.len() - 1]);
    *model.last_mut().unwrap() ^= 1;
    folder.write("altered", model);
    for (file, message) in
        [("cut", "cut short"), ("altered", "was altered"), ("HEADER", "not a gainsmith model")]
    {
        folder.refuses(&format!("export {file} --out gain.cuh"), message);
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let (folder, model) = (Folder::new(), std::fs::read(MODEL).unwrap());
    folder.write("model", &model);
    folder.refuses("export model --out ./model", "is also an input");
    assert_eq!(folder.read("model"), model);
}

#[test]
fn what_a_command_lacks_is_named() {
    for (command, message) in [
        ("verify MODEL --data acts:updates.csv.gz --device cuda", "no GPU"),
        ("verify MODEL --data acts:updates.csv.gz --device cpu", "no C++ compiler"),
        (
            "verify MODEL --data acts:updates.csv.gz --header repo:Cargo.toml",
            "not a header that gainsmith exported",
        ),
        ("bench MODEL", "no GPU"),
        ("fit --data acts:states_vacuum.csv.gz", "--field 2T"),
        ("fit --data acts:updates.csv.gz --field 2T", "holds no hits to fit"),
        ("generate --out data --shard 3/3", "I from 0 to N − 1"),
    ] {
        Folder::new().without_tools(command).exits(2).says(message);
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_no_failure() {
    let folder = Folder::new();
    for (command, code) in [("predict MODEL", 0), ("gate MODEL --max-mse 0", 1)] {
        let mut command =
            folder.command(GAINSMITH, &format!("{command} --data acts:updates.csv.gz"));
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(code), 0));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn what_is_past_a_limit_is_refused_in_little_memory() {
    let folder = Folder::new();
    let json = |length: u64, text: &str| [&length.to_le_bytes(), text.as_bytes()].concat();
    let huge = r#"{"x":{"dtype":"F64","shape":[9000000000],"data_offsets":[0,72000000000]}}"#;
    folder.write("long_json", json(4_000_000_000, "{}"));
    folder.write("huge_tensor", json(huge.len() as u64, huge));
    folder.write("wide", "1,".repeat(20_000));
    folder.write("deep.toml", format!("gate = {}", "[".repeat(100_000)));
    let lines = sample_lines("states_vacuum.csv.gz");
    folder.write("endless_track", lines[0].clone() + &lines[1].repeat(10_001));
    folder.shell("head -c 99000000 /dev/zero | tr '\\0' '\\n' | gzip > bomb").exits(0);
    let limits = "ulimit -d 300000; CUDA_VISIBLE_DEVICES= RAYON_NUM_THREADS=2";
    for (command, message) in [
        ("train --out out --data /dev/zero", "line 1: longer than the limit of 1 MiB"),
        ("train --out out --data bomb", "500 times its size"),
        ("train --out out --data wide", "limit of 16384 columns"),
        ("train --out out --data endless_track", "line 10002: track 0 has more than the limit"),
        ("train --out out --data long_json", "header is longer than the file"),
        ("train --out out --data huge_tensor", "do not fill the file"),
        ("train --out out --data huge_tensor --inputs x --targets y", "cut short or damaged"),
        ("run --config deep.toml", "deep.toml: line 1"),
        ("run --config /dev/zero", "limit of 16 MiB"),
        ("run --tracks 1000000000000", "limit of 10000000"),
        ("run --tracks 1000000", "out of memory"),
    ] {
        let capped = format!("{limits} {GAINSMITH} {command}");
        folder.shell(&capped).exits(2).says(message);
    }
}
