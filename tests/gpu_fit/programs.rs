//! The fit as its users meet it: the commands, the example, and the compilers.

use std::ops::Range;

use gainsmith_device::{HostCompiler, Source};
use gainsmith_kernels::fit::{Kernel, compile_for};
use gainsmith_physics::{Field, Solenoid, Vector3};

use super::{RAW_MODEL, evenly_mapped_coil, mapped_coil, model_and_header, with_kernel};
use crate::common::tools::{STRICT, STRICT_NVCC, assert_clean_cubin, sanitize};
use crate::common::{
    COMPACT, Finished, Folder, GAINSMITH, HEADER, MODEL, number, read_text, sample,
};

const EXAMPLE: &str = "-I repo:kernels/cuda -I repo:models/kalman_gain \
    repo:examples/fit/telescope.cu -o example";
const FIT: &str = "fit --data acts:states_vacuum.csv.gz --field 2T";

pub fn the_example_builds_without_warnings_and_fits() {
    let folder = Folder::new();
    let checked = "-O1 -fsanitize=undefined -fno-sanitize-recover=all";
    folder.run("g++", &format!("{STRICT} {checked} -x c++ {EXAMPLE}")).exits(0);
    run_example(&folder);
}

pub fn nvcc_builds_the_example_without_warnings() {
    Folder::new().run("nvcc", &format!("{STRICT_NVCC} -arch=sm_75 -c {EXAMPLE}")).exits(0);
}

pub fn the_example_fits_on_cuda() {
    let folder = Folder::new();
    folder.run("nvcc", &format!("-std=c++17 -arch=native {EXAMPLE}")).exits(0);
    run_example(&folder);
}

fn run_example(folder: &Folder) {
    folder.shell("./example").exits(0).says("network: 0 tracks lost");
}

pub fn nvrtc_compiles_each_kernel_and_field_without_warnings() {
    let [shipped, raw, compact] = [MODEL, RAW_MODEL, COMPACT].map(|path| model_and_header(path).1);
    for (capability, kernel, field, header) in [
        (90, Kernel::Tuned, Field::along_z(2.0), Some(&compact)),
        (90, Kernel::Tuned, Field::along_z(2.0), Some(&shipped)),
        (75, Kernel::Tuned, Field::Solenoid(Solenoid::default()), Some(&raw)),
        (90, Kernel::Tuned, mapped_coil(3), None),
        (75, Kernel::Tuned, evenly_mapped_coil(2), None),
        (90, Kernel::Phased, mapped_coil(2), None),
        (90, Kernel::Covariance, Field::along_z(2.0), Some(&shipped)),
        (75, Kernel::Baseline, Field::Uniform(Vector3::x()), None),
    ] {
        let mut options = with_kernel(&field, kernel);
        options.header = header;
        assert_clean_cubin(compile_for(capability, &options));
    }
}

pub fn a_layout_that_differs_from_rusts_does_not_compile(compiler: &str) {
    #[repr(C)]
    struct Pair {
        id: u32,
        value: f32,
    }
    let layout = gainsmith_device::shared!(Pair = "pair", 8, { id: 0, value: 4 });
    let compile = |members: &str| {
        let text =
            format!("struct pair {{ {members} }};\n#ifndef __CUDACC__\nint main() {{}}\n#endif");
        let source = Source::default().include("pair.cuh", &text).check_layouts(&[layout]);
        match compiler {
            "host" => HostCompiler::find().and_then(|host| host.build(&source)).map(drop),
            _ => gainsmith_device::compile(90, &source).map(drop),
        }
    };
    compile("unsigned id; float value;").expect("the same layout");
    for members in ["float value; unsigned id;", "unsigned id; float value, more;"] {
        let refusal = compile(members).expect_err(members).to_string();
        assert!(refusal.contains("Rust lays pair out differently"), "{refusal}");
    }
}

pub fn bad_usage_and_a_missing_gpu_are_refused() {
    let folder = Folder::new();
    folder.write("other.cuh", "int main() {}");
    for (words, message) in [
        (format!("{FIT} --device cuda"), "no GPU"),
        (format!("{FIT} --device cuda:1"), "no GPU"),
        (format!("{FIT} --device cuda:x"), "expected auto, cpu, cuda or cuda:N"),
        (format!("{FIT} --kernel tuned"), "add `--device cuda`"),
        (format!("{FIT} --device cuda --kernel fast"), "baseline, phased or tuned"),
        (format!("{FIT} --device cuda --batch 0"), "--batch"),
        (format!("{FIT} --gain HEADER"), "a header runs on a GPU only"),
        (format!("{FIT} --device cuda --gain other.cuh"), "not a header that gainsmith exported"),
        ("bench fit MODEL".to_owned(), "no GPU"),
        ("bench fit --device cpu".to_owned(), "needs a GPU"),
        ("bench".to_owned(), "<MODEL>"),
    ] {
        assert_eq!(folder.without_gpu(&words).exits(2).says(message).stdout, "");
    }
    let auto = folder
        .without_gpu(&format!("{FIT} --device auto"))
        .exits(0)
        .says("falling back to the CPU");
    assert_eq!(auto.stdout, folder.gainsmith(FIT).stdout);
}

/// Demands the same tracks, statuses and counts, with the parameters of these columns within 0.2σ and σ within 2%.
#[track_caller]
fn assert_same_rows(found: &Finished, expected: &Finished, columns: Range<usize>) {
    assert_eq!(found.stdout.lines().next(), expected.stdout.lines().next());
    assert_eq!(found.rows().len(), expected.rows().len());
    for (found, expected) in found.rows().iter().zip(expected.rows()) {
        assert_eq!([0, 1, 3, 28].map(|i| found[i]), [0, 1, 3, 28].map(|i| expected[i]));
        let cell = |row: &[&str], index: usize| row[index].parse::<f64>().expect("a number");
        for index in columns.clone() {
            let sigma = cell(&expected, index + 12);
            assert!((cell(found, index) - cell(&expected, index)).abs() < 0.2 * sigma);
            assert!((cell(found, index + 12) / sigma - 1.0).abs() < 0.02, "{found:?} {expected:?}");
        }
    }
}

pub fn the_command_prints_the_same_rows_on_cuda() {
    let folder = Folder::new();
    folder.succeeds("generate --tracks 100 --out tracks");
    let mapped = "fit --data acts:states_vacuum_solenoid.csv.gz --field acts:solenoid_rz.txt";
    // With a network the first state's q/p feels each rounding of an input, so only the last is compared.
    let (both_states, last_state) = (4..16, 10..16);
    for (words, on_cpu, on_gpu, columns) in [
        (
            "fit --data tracks tracks --mass 0.14 --outlier-chi2 6",
            "",
            "--batch 7",
            both_states.clone(),
        ),
        ("fit --data tracks", "--gain MODEL", "--gain HEADER --kernel phased", last_state),
        (mapped, "", "", both_states),
    ] {
        let found = folder.succeeds(&format!("{words} {on_gpu} --device cuda:0"));
        assert_same_rows(&found, &folder.succeeds(&format!("{words} {on_cpu}")), columns);
    }
    folder.refuses(&format!("{FIT} --device cuda:99"), "no GPU has the number 99");
    let header = read_text(HEADER);
    folder.write("broken.cuh", header + "not C++;");
    folder.refuses(&format!("{FIT} --device cuda --gain broken.cuh"), "not C++");
}

/// The files are read and fitted ahead by many threads, in parts, and a GPU's batches span files.
pub fn rows_warnings_and_errors_keep_their_order(device: &str) {
    let folder = Folder::new();
    folder.succeeds("generate --tracks 6000 --field 2T --out long");
    let mut altered = folder.read("long");
    *altered.last_mut().expect("a byte") ^= 1;
    folder.write("altered", altered);
    let (states, batch) = (sample("states_vacuum.csv.gz"), "--batch 2500");
    let flags =
        format!("--field 2T --device {device} {}", if device == "cpu" { "" } else { batch });
    let files = format!("long '{states}' long altered long");
    let printed = folder.shell(&format!("'{GAINSMITH}' fit --data {files} {flags} 2>&1")).exits(2);

    let alone = |file| folder.succeeds(&format!("fit --data {file} {flags}")).stdout;
    let (long, short) = (alone("long"), alone("acts:states_vacuum.csv.gz"));
    let numbers = long.lines().skip(1).map(|row| row.split(',').next()?.parse().ok());
    assert!(numbers.eq((0..6000).map(Some)));
    let mut lines = printed.stdout.lines().filter(|line| !line.contains("compiling"));
    for row in long.lines().chain(short.lines().skip(1)).chain(long.lines().skip(1)) {
        assert_eq!(lines.next(), Some(row));
    }
    assert!(lines.next().is_some_and(|line| line.contains("altered: was altered")));
    assert_eq!(lines.next(), None);
}

pub fn the_benchmark_times_six_kernels_on_cuda() {
    let folder = Folder::new();
    let result = folder.succeeds("bench fit MODEL --tracks 70000 --json --out out").json();
    assert_eq!(result["kernels"].as_array().map(Vec::len), Some(6));
    let rate = |kernel, key| number(&result, &format!("/kernels/{kernel}/rates/0/{key}"));
    for kernel in 0..6 {
        assert_eq!([rate(kernel, "tracks"), rate(kernel, "lost")], [70_000.0, 0.0]);
        assert!((rate(kernel, "chi2_per_ndf") - 1.0).abs() < 0.02);
    }
    assert!((number(&result, "/covariance_form/1/rates/0/chi2_per_ndf") - 1.0).abs() < 0.02);
    let ratio = |top, bottom| rate(top, "on_card") / rate(bottom, "on_card");
    assert!((number(&result, "/speedup/with_network") / ratio(5, 3) - 1.0).abs() < 1e-12);
    assert_eq!(folder.text("out/speed.html").matches("<svg").count(), 4);
}

/// Runs the trial of 0, 1 and 33 tracks, of NaN and of the sort under the sanitizer.
pub fn the_sanitizer_finds_nothing_on_cuda(tool: &str) {
    sanitize(tool, "gpu_fit::a_track_depends_on_no_other::cuda");
}
