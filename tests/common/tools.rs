//! Tests that need a tool, and show as ignored where it is missing.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::process::Command;
use std::sync::Mutex;

use gainsmith_kernels::{Gpu, HostCompiler, Target, compile_for};
use libtest_mimic::Trial;

/// The flags under which g++ must have nothing to warn of.
pub const STRICT: &str =
    "-std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Werror";
/// The flags under which nvcc must have nothing to warn of.
pub const STRICT_NVCC: &str = "-std=c++17 -Werror all-warnings";

/// Lists the tests of a module. Each entry names what it needs by a function of this file, and is one
/// trial for each of its arguments. `cxx_and_gpu` gives one trial for `"cpu"` and one for `"cuda"`.
macro_rules! trials {
    (@ $all:ident cxx_and_gpu $test:ident) => {
        trials!(@ $all cxx $test "cpu");
        trials!(@ $all gpu $test "cuda");
    };
    (@ $all:ident $tool:ident $test:ident $($argument:literal)?) => {
        let name = concat!(module_path!(), "::", stringify!($test) $(, "::", $argument)?);
        let tool = (stringify!($tool), $crate::common::tools::$tool as fn() -> bool);
        $all.push($crate::common::tools::trial(name, tool, || $test($($argument)?)));
    };
    (@ $all:ident $tool:ident $test:ident $($argument:literal)+) => {
        $(trials!(@ $all $tool $test $argument);)+
    };
    ($($tool:ident: $test:ident $(($($argument:literal),+))?,)*) => {{
        let mut all = Vec::new();
        $(trials!(@ all $tool $test $($($argument)+)?);)*
        all
    }};
}
pub(crate) use trials;

/// A trial that is ignored unless its tool is there. Each tool is looked for once.
pub fn trial(path: &str, (tool, look): (&'static str, fn() -> bool), test: fn()) -> Trial {
    static FOUND: Mutex<BTreeMap<&str, bool>> = Mutex::new(BTreeMap::new());
    let is_there = *FOUND.lock().expect("no search has failed").entry(tool).or_insert_with(look);
    let trial = Trial::test(path.trim_start_matches("with_tools::"), move || {
        test();
        Ok(())
    });
    trial.with_kind(tool).with_ignored_flag(!is_there)
}

/// Lets a test that needs no tool run on every machine.
pub fn anywhere() -> bool {
    true
}

pub fn cxx() -> bool {
    succeeds("g++", &["--version"])
}

pub fn nvcc() -> bool {
    succeeds("nvcc", &["--version"]) && succeeds("cuobjdump", &["--version"])
}

pub fn nvrtc() -> bool {
    compile_for(90, "").is_ok()
}

/// With `GAINSMITH_REQUIRE_GPU` set, the tests that need a GPU run, and so fail where it is missing.
fn gpu_is_required() -> bool {
    std::env::var_os("GAINSMITH_REQUIRE_GPU").is_some_and(|value| !value.is_empty())
}

pub fn gpu() -> bool {
    gpu_is_required() || Gpu::open(0).is_ok()
}

/// Whether there is a GPU, with the toolkit's compiler and sanitizer.
pub fn sanitizer() -> bool {
    gpu_is_required() || (gpu() && nvcc() && succeeds("compute-sanitizer", &["--version"]))
}

pub fn cmake() -> bool {
    cxx() && succeeds("cmake", &["--version"])
}

pub fn tbb() -> bool {
    is_installed("tbb/tbb.h")
}

pub fn kokkos() -> bool {
    is_installed("Kokkos_Core.hpp") || is_installed("trilinos/Kokkos_Core.hpp")
}

pub fn alpaka() -> bool {
    is_installed("alpaka/alpaka.hpp")
}

pub fn icpx() -> bool {
    cmake() && succeeds("icpx", &["--version"])
}

pub fn hipcc() -> bool {
    is_installed("hip/hip_runtime.h") && succeeds("hipconfig", &["--version"])
}

/// Whether there is a Clang with OpenMP's offloading.
pub fn clang() -> bool {
    cmake()
        && succeeds("clang-offload-packager-19", &["--version"])
        && succeeds("clang++-19", &["-fopenmp", "-include", "omp.h", "-E", "-xc++", "/dev/null"])
}

/// Whether CMake is there, and would find this header.
fn is_installed(header: &str) -> bool {
    let prefixes = std::env::var_os("CMAKE_PREFIX_PATH").unwrap_or_default();
    let mut prefixes = std::env::split_paths(&prefixes).chain(["/usr".into(), "/usr/local".into()]);
    cmake() && prefixes.any(|prefix| prefix.join("include").join(header).exists())
}

/// Whether there is a Python with PyTorch and ONNX Runtime.
pub fn python() -> bool {
    succeeds("python3", &["-c", "import numpy, onnx, onnxruntime, safetensors, torch"])
}

/// Whether there is a Python that reads and writes Parquet.
pub fn pandas() -> bool {
    succeeds("python3", &["-c", "import pandas, pyarrow"])
}

/// Whether there is a Python with the exporters of PyTorch and scikit-learn.
pub fn exporters() -> bool {
    succeeds("python3", &["-c", "import numpy, torch, onnxruntime, onnxscript, skl2onnx"])
}

/// Whether there is a Python with XGBoost and LightGBM.
pub fn boosters() -> bool {
    succeeds("python3", &["-c", "import lightgbm, pandas, skl2onnx, xgboost"])
}

/// The first GPU for `cuda`, and the host's compiler for any other name.
pub fn target(device: &str) -> Target {
    built(match device {
        "cuda" => Gpu::open(0).map(Target::Gpu),
        _ => HostCompiler::find().map(Target::Host),
    })
}

/// Unwraps the result of a compilation. Unlike `expect`, it prints the compiler's log line by line.
#[track_caller]
pub fn built<T>(result: Result<T, impl Display>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

/// Demands that NVRTC made a cubin, and warned of nothing.
#[track_caller]
pub fn assert_clean_cubin(compiled: Result<(Vec<u8>, String), impl Display>) {
    let (cubin, log) = built(compiled);
    assert!(cubin.starts_with(b"\x7fELF") && log.is_empty(), "{log}");
}

/// Demands that a counter of the C++ code is Rust's, but for what rounding moves across a cut.
#[track_caller]
pub fn assert_same_count(name: &str, cxx: u64, rust: u64) {
    assert!(cxx.abs_diff(rust) <= 3 + rust / 500, "{name}: {cxx}, and {rust} in Rust");
}

/// Runs another trial of this program under a tool of NVIDIA's sanitizer.
pub fn sanitize(tool: &str, trial: &str) {
    let this = std::env::current_exe().expect("this program");
    let mut command = Command::new("compute-sanitizer");
    command.args(["--error-exitcode", "1", "--tool", tool]).arg(this).arg(trial);
    let output = command.output().expect("compute-sanitizer");
    let log = String::from_utf8_lossy(&output.stdout);
    let is_clean = log.contains("1 passed") && log.contains("0 errors");
    assert!(output.status.success() && is_clean, "{log}");
}

fn succeeds(program: &str, arguments: &[&str]) -> bool {
    Command::new(program).args(arguments).output().is_ok_and(|output| output.status.success())
}
