//! Runs code on the CPU, through the host's C++ compiler.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::layout::OFFSET_MACRO;
use crate::{Error, Result, Source};

const PROGRAM: &str = "program";

/// A C++17 compiler that takes GCC's options.
#[derive(Clone, Debug)]
pub struct HostCompiler {
    /// The program, then any arguments that came with it.
    words: Vec<String>,
    version: String,
}

impl HostCompiler {
    /// The command in `CXX`, or else the first of `c++`, `g++` and `clang++` that runs.
    pub fn find() -> Result<Self> {
        let chosen = std::env::var("CXX").ok().filter(|command| !command.trim().is_empty());
        let (found, missing) = match &chosen {
            Some(command) => {
                (Self::probe(command), format!("CXX names `{command}`, which does not run"))
            }
            None => (
                ["c++", "g++", "clang++"].into_iter().find_map(Self::probe),
                "none of c++, g++ and clang++ is on PATH".into(),
            ),
        };
        found.ok_or_else(|| {
            Error::Unavailable(format!(
                "no C++ compiler: {missing}. Install one, or name it in CXX"
            ))
        })
    }

    /// The first line that the compiler prints for `--version`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Compiles a program.
    pub fn build(&self, source: &Source) -> Result<Executable> {
        self.build_with(source, &["-O2"])
    }

    /// Compiles a program with these options of optimisation.
    pub fn build_with(&self, source: &Source, options: &[&str]) -> Result<Executable> {
        let folder = tempfile::tempdir().map_err(failed)?;
        let unit = ("unit.cpp".to_owned(), [OFFSET_MACRO, &source.text].concat());
        for (name, text) in source.headers.iter().chain([&unit]) {
            let file = folder.path().join(name);
            file.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
            fs::write(file, text).map_err(failed)?;
        }
        let [file, program] = [&unit.0, PROGRAM].map(|name| folder.path().join(name));
        let mut command = self.command();
        command.arg("-std=c++17").args(options).arg("-I").arg(folder.path()).arg(file);
        let output = command.arg("-o").arg(program).output().map_err(failed)?;
        if !output.status.success() {
            return Err(Error::Compile {
                compiler: self.words.join(" "),
                log: String::from_utf8_lossy(&output.stderr).into(),
            });
        }
        Ok(Executable(folder))
    }

    fn probe(command: &str) -> Option<Self> {
        let words = command.split_whitespace().map(String::from).collect();
        let mut compiler = Self { words, version: String::new() };
        let output = compiler.command().arg("--version").output().ok()?;
        compiler.version = String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned();
        output.status.success().then_some(compiler)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }
}

/// A compiled program, in a temporary folder that is removed with it.
pub struct Executable(TempDir);

impl Executable {
    /// Runs `program FUNCTION INPUT OUTPUT` on a file of these bytes, and returns the bytes of the output.
    pub fn call(&mut self, function: &str, input: &[u8]) -> Result<Vec<u8>> {
        let [program, from, to] = [PROGRAM, "input", "output"].map(|name| self.0.path().join(name));
        fs::write(&from, input).map_err(failed)?;
        let status =
            Command::new(program).arg(function).arg(from).arg(&to).status().map_err(failed)?;
        if !status.success() {
            let cause = format!("the compiled program failed in `{function}`: {status}");
            return Err(Error::Run(cause));
        }
        fs::read(to).map_err(failed)
    }
}

fn failed(error: std::io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::Run(format!("cannot build or run a program in {}: {error}", folder.display()))
}
