//! Tests that need a tool, and show as ignored where it is missing.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Mutex;

use gainsmith_kernels::{Gpu, HostCompiler, Target, compile_for};

/// Lists the tests of a module. Each entry names what it needs by a function of this file.
#[allow(unused_macros, reason = "only one of the two test programs has such tests")]
macro_rules! trials {
    ($($tool:ident: $test:ident $(($argument:literal))?,)*) => {
        vec![$({
            let name = concat!(module_path!(), "::", stringify!($test) $(, "::", $argument)?);
            let trial = libtest_mimic::Trial::test(name.trim_start_matches("with_tools::"), || {
                $test($($argument)?);
                Ok(())
            });
            let is_there = $crate::common::tools::has(stringify!($tool), $crate::common::tools::$tool);
            trial.with_kind(stringify!($tool)).with_ignored_flag(!is_there)
        }),*]
    };
}
#[allow(unused_imports, reason = "only one of the two test programs has such tests")]
pub(crate) use trials;

/// Looks for each tool once.
pub fn has(tool: &'static str, look: fn() -> bool) -> bool {
    static FOUND: Mutex<BTreeMap<&str, bool>> = Mutex::new(BTreeMap::new());
    *FOUND.lock().expect("no search has failed").entry(tool).or_insert_with(look)
}

/// For a test that needs no tool.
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

/// With `GAINSMITH_REQUIRE_GPU` set, the tests that need a card run, and so fail where it is missing.
fn gpu_is_required() -> bool {
    std::env::var_os("GAINSMITH_REQUIRE_GPU").is_some_and(|value| !value.is_empty())
}

pub fn gpu() -> bool {
    gpu_is_required() || Gpu::open(0).is_ok()
}

/// A GPU, with the toolkit's compiler and sanitizer.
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

/// With OpenMP's offloading.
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

/// A Python with PyTorch and ONNX Runtime.
pub fn python() -> bool {
    succeeds("python3", &["-c", "import numpy, onnx, onnxruntime, safetensors, torch"])
}

/// A Python that reads and writes Parquet.
pub fn pandas() -> bool {
    succeeds("python3", &["-c", "import pandas, pyarrow"])
}

/// That Python with the exporters of PyTorch and scikit-learn.
pub fn exporters() -> bool {
    succeeds("python3", &["-c", "import numpy, torch, onnxruntime, onnxscript, skl2onnx"])
}

/// `cuda`, or else the host's compiler.
pub fn target(name: &str) -> Target {
    let target = match name {
        "cuda" => Gpu::open(0).map(Target::Gpu),
        _ => HostCompiler::find().map(Target::Host),
    };
    target.unwrap_or_else(|error| panic!("{error}"))
}

/// Runs another trial of this program under a tool of NVIDIA's sanitizer.
pub fn sanitize(tool: &str, trial: &str) {
    let this = std::env::current_exe().expect("this program");
    let mut command = Command::new("compute-sanitizer");
    command.args(["--error-exitcode", "1", "--tool", tool]).arg(this).arg(trial);
    let output = command.output().expect("compute-sanitizer");
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && log.contains("1 passed") && log.contains("0 errors"),
        "{log}"
    );
}

fn succeeds(program: &str, arguments: &[&str]) -> bool {
    Command::new(program).args(arguments).output().is_ok_and(|output| output.status.success())
}
