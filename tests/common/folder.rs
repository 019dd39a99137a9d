//! Runs commands in a temporary folder, and checks how they end.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{GAINSMITH, HEADER, MODEL, failed_checks, repository, rows, sample};

/// A temporary folder in which commands run.
pub struct Folder(TempDir);

/// The files of a folder, held in memory. A static `Snapshot` lets tests share slow work, since each gets a copy.
pub struct Snapshot(Vec<(String, Vec<u8>)>);

/// A finished command.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Snapshot {
    /// What `fill` leaves in an empty folder.
    pub fn of(fill: impl FnOnce(&Folder) -> Finished) -> Self {
        Self::after(Folder::new(), fill)
    }

    /// What a folder holds after a command that must succeed.
    pub fn after(folder: Folder, command: impl FnOnce(&Folder) -> Finished) -> Self {
        command(&folder).exits(0);
        let names = folder.run("find", ". -type f").exits(0).stdout;
        Self(names.lines().map(|name| (name.to_owned(), folder.read(name))).collect())
    }

    /// The files that a script of `tests/python` writes.
    pub fn of_python(script: &str) -> Self {
        Self::of(|folder| folder.run("python3", &format!("repo:tests/python/{script}")))
    }

    pub fn copy(&self) -> Folder {
        let folder = Folder::new();
        self.0.iter().for_each(|(name, bytes)| folder.write(name, bytes));
        folder
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path().join(name).exists()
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

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).expect("JSON")
    }

    /// A TOML file as JSON, so that pointers reach its values.
    pub fn toml(&self, name: &str) -> Value {
        serde_json::json!(self.text(name).parse::<toml::Table>().expect("TOML"))
    }

    /// The `metrics.json` of an output folder.
    pub fn metrics(&self, out: &str) -> Value {
        self.json(&format!("{out}/metrics.json"))
    }

    /// The `track_hits.csv` and the `tracks.csv` of an output folder.
    pub fn tracks(&self, out: &str) -> [String; 2] {
        ["track_hits.csv", "tracks.csv"].map(|file| self.text(&format!("{out}/{file}")))
    }

    /// The sorted names in a subfolder, without its manifest.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path().join(folder)).expect("a folder").flatten();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.file_name().to_string_lossy().into_owned()));
        names.retain(|name| name != gainsmith_files::MANIFEST_FILE);
        names.sort();
        names
    }

    /// A command with these words as its arguments. `MODEL` and `HEADER` stand for the shipped
    /// ones, `acts:NAME` for a sample, `formats:NAME` for a file of `tests/formats`, and `repo:PATH`
    /// for any file of the repository.
    pub fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let expand = |word: &str| match (word, word.split_once(':')) {
            ("MODEL", _) => MODEL.to_owned(),
            ("HEADER", _) => HEADER.to_owned(),
            (_, Some(("acts", name))) => sample(name),
            (_, Some(("formats", name))) => repository(&format!("tests/formats/{name}")),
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

    /// Runs gainsmith with no compiler and no GPU, so that it verifies no header.
    pub fn without_tools(&self, words: &str) -> Finished {
        self.gainsmith_with(&[("CXX", "no-such-compiler"), ("CUDA_VISIBLE_DEVICES", "")], words)
    }

    pub fn without_gpu(&self, words: &str) -> Finished {
        self.gainsmith_with(&[("CUDA_VISIBLE_DEVICES", "")], words)
    }

    pub fn on_threads(&self, threads: u32, words: &str) -> Finished {
        self.gainsmith_with(&[("RAYON_NUM_THREADS", &threads.to_string())], words)
    }

    /// Runs gainsmith, and demands status 0.
    #[track_caller]
    pub fn succeeds(&self, words: &str) -> Finished {
        self.gainsmith(words).exits(0)
    }

    /// Runs gainsmith, and demands status 1, which is that of a failed check, with this reason.
    #[track_caller]
    pub fn fails(&self, words: &str, reason: &str) -> Finished {
        self.gainsmith(words).exits(1).says(reason)
    }

    /// Runs gainsmith, and demands status 2, which is that of bad input, with this cause.
    #[track_caller]
    pub fn refuses(&self, words: &str, cause: &str) -> Finished {
        self.gainsmith(words).exits(2).says(cause)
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

    /// Demands this text on standard output or on standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert!(
            stdout.contains(text) || stderr.contains(text),
            "no {text:?} in\n{stdout}\n{stderr}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("JSON on stdout")
    }

    /// The names of the failed checks that `gate --json` printed.
    pub fn failed_checks(&self) -> Vec<String> {
        failed_checks(&self.json())
    }

    /// Demands that `gate --json` failed, and that this check is among the reasons.
    #[track_caller]
    pub fn fails_check(self, name: &str) -> Self {
        assert!(self.failed_checks().iter().any(|failed| failed == name), "{name}: {self:?}");
        self.exits(1)
    }

    /// The cells of each printed row of CSV below its header.
    pub fn rows(&self) -> Vec<Vec<&str>> {
        rows(&self.stdout)
    }
}
