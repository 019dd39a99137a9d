//! What the end-to-end tests share.
#![allow(dead_code, reason = "each test program uses its own part")]

pub mod events;
pub mod tools;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use gainsmith_files::Source;
use tempfile::TempDir;

pub const MODEL: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/models/kalman_gain/model.safetensors");
pub const COMPACT: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/models/kalman_gain_compact/model.safetensors");
pub const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/models/kalman_gain/kalman_gain.cuh");
pub const GAINSMITH: &str = env!("CARGO_BIN_EXE_gainsmith");
/// An environment with no compiler and no GPU, in which no header is verified.
pub const NO_TOOLS: [(&str, &str); 2] = [("CXX", "no-such-compiler"), ("CUDA_VISIBLE_DEVICES", "")];

/// A file of the repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// One of the ACTS samples.
pub fn sample(name: &str) -> String {
    repository(&format!("samples/acts/{name}"))
}

pub fn sample_text(name: &str) -> String {
    Source::open(sample(name)).and_then(Source::read_text).expect("a sample")
}

/// These rows of a table of two smooth functions, y and z, at evenly scattered points (a, b, c).
/// c and z span decades.
pub fn smooth_table(rows: std::ops::Range<u32>) -> String {
    let row = |index: u32| {
        let [u, v, w] = [0.819_172_513, 0.671_043_607, 0.549_700_478]
            .map(|step| (f64::from(index) * step).fract());
        let (a, b, c) = (4.0 * u - 2.0, 3.0 * v, 100_f64.powf(w));
        format!(
            "{a},{b},{c:e},{},{}\n",
            a.sin() * (-0.5 * b).exp() + 0.1 * c.ln(),
            c * (3.0 + b.cos())
        )
    };
    "a,b,c,y,z\n".to_owned() + &rows.map(row).collect::<String>()
}

/// An empty folder in which commands run.
pub struct Folder(TempDir);

/// A finished command.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    /// The files that a script of `tests/python` writes. Python takes seconds to start, so tests share them.
    pub fn written_by(script: &str) -> Vec<(String, Vec<u8>)> {
        let folder = Self::new();
        folder.run("python3", &format!("repo:tests/python/{script}")).exits(0);
        folder.names("").into_iter().map(|name| (name.clone(), folder.read(&name))).collect()
    }

    pub fn holding(files: &[(String, Vec<u8>)]) -> Self {
        let folder = Self::new();
        files.iter().for_each(|(name, bytes)| folder.write(name, bytes));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        gainsmith_files::write(self.path().join(name), contents).expect("a writable folder");
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).expect("UTF-8")
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).expect("JSON")
    }

    /// What a folder within it holds beside its manifest, in order.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path().join(folder)).expect("a folder").flatten();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.file_name().to_string_lossy().into_owned()));
        names.retain(|name| name != gainsmith_files::MANIFEST_FILE);
        names.sort();
        names
    }

    /// A command with these words as its arguments. `MODEL` and `HEADER` stand for the shipped
    /// ones, `acts:NAME` for a sample and `repo:PATH` for any file of the repository.
    pub fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let expand = |word: &str| match (word, word.split_once(':')) {
            ("MODEL", _) => MODEL.to_owned(),
            ("HEADER", _) => HEADER.to_owned(),
            (_, Some(("acts", name))) => sample(name),
            (_, Some(("repo", path))) => repository(path),
            _ => word.to_owned(),
        };
        let mut command = Command::new(program);
        command.current_dir(self.path()).args(words.split_whitespace().map(expand));
        command
    }

    pub fn gainsmith(&self, words: &str) -> Finished {
        self.gainsmith_with(&[], words)
    }

    pub fn gainsmith_with(&self, environment: &[(&str, &str)], words: &str) -> Finished {
        self.run_with(environment, GAINSMITH, words)
    }

    pub fn shell(&self, line: &str) -> Finished {
        finish(self.command("sh", "-c").arg(line))
    }

    pub fn run(&self, program: impl AsRef<OsStr>, words: &str) -> Finished {
        finish(&mut self.command(program, words))
    }

    pub fn run_with(&self, environment: &[(&str, &str)], program: &str, words: &str) -> Finished {
        finish(self.command(program, words).envs(environment.iter().copied()))
    }
}

fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Finished {
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Either stream holds this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).expect("JSON on stdout")
    }

    /// The names of those that `gate --json` printed.
    pub fn failed_checks(&self) -> Vec<String> {
        let checks = self.json()["checks"].as_array().cloned().expect("checks");
        let failed = checks.iter().filter(|check| check["passed"] == false);
        failed.map(|check| check["name"].as_str().expect("a name").to_owned()).collect()
    }

    /// The cells of each row of CSV below its header.
    pub fn rows(&self) -> Vec<Vec<&str>> {
        self.stdout.lines().skip(1).map(|line| line.split(',').collect()).collect()
    }
}

/// The number at a JSON pointer.
#[track_caller]
pub fn number(json: &serde_json::Value, pointer: &str) -> f64 {
    json.pointer(pointer)
        .and_then(serde_json::Value::as_f64)
        .unwrap_or_else(|| panic!("no number at {pointer}"))
}

/// The largest magnitude. Unlike `f64::max` and nalgebra's `amax`, it keeps a NaN.
pub fn worst<T: std::borrow::Borrow<f64>>(values: impl IntoIterator<Item = T>) -> f64 {
    values.into_iter().map(|value| value.borrow().abs()).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}
