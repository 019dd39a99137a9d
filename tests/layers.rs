//! The layer, the CMake package and the standalone program, on each back end whose tools are there.

use std::sync::LazyLock;

use crate::common::events::{SAMPLE, SELECTING};
use crate::common::tools::trials;
use crate::common::{COMPACT, Finished, Folder, Snapshot, number};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        cmake: it_agrees_with_gainsmith("serial", "openmp"),
        clang: it_agrees_with_gainsmith("openmp_target"),
        tbb: it_agrees_with_gainsmith("stdpar"),
        kokkos: it_agrees_with_gainsmith("kokkos"),
        alpaka: it_agrees_with_gainsmith("alpaka"),
        icpx: it_agrees_with_gainsmith("sycl"),
        sanitizer: it_agrees_with_gainsmith("cuda"),
        clang: openmp_target_compiles_for_a_gpu_with_its_arrays_on_the_stack,
        hipcc: hip_compiles_with_amds_dot_product,
        cxx: atomics_are_atomic_under_a_sycl_compiler_with_one_pass,
        cxx: a_queue_keeps_its_gpu_in_another_thread,
        clang: a_queue_of_openmp_keeps_its_device_when_the_default_changes,
        cmake: a_back_end_that_is_missing_says_what_it_needs,
        anywhere: events_need_a_detector_and_a_gain_needs_its_model,
    }
}

/// A folder whose `chain` has the headers for the bundled event, with a selector and a gain.
fn with_program() -> Folder {
    static HEADERS: LazyLock<Snapshot> = LazyLock::new(|| {
        let flags = format!("{SAMPLE} {SELECTING} --events repo:samples/events --gain {COMPACT}");
        Snapshot::of(|folder| folder.gainsmith(&format!("headers {flags} --out chain")))
    });
    HEADERS.copy()
}

fn options_of(layer: &str) -> &'static str {
    match layer {
        "sycl" => "-DCMAKE_CXX_COMPILER=icpx",
        "hip" => "-DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_FLAGS=--offload-arch=gfx90a",
        "cuda" => "-DCMAKE_CUDA_ARCHITECTURES=native",
        // OpenMP's device is the host's CPU.
        "openmp_target" => {
            "-DCMAKE_CXX_COMPILER=clang++-19 -DGAINSMITH_OFFLOAD_FLAGS=-fopenmp-targets=x86_64-pc-linux-gnu"
        }
        _ => "",
    }
}

/// Builds `outside/primitives` and `build/standalone_<layer>`.
fn build(folder: &Folder, layer: &str) {
    let (options, chain) = (options_of(layer), folder.path().join("chain"));
    let outside = format!("-DLAYER={layer} -DCMAKE_PREFIX_PATH={}", chain.display());
    for words in [
        format!("-S repo:tests/consumer/outside -B outside {outside} {options}"),
        "--build outside".into(),
        format!("-S chain/standalone -B build -DLAYERS={layer} {options}"),
        "--build build".into(),
    ] {
        let built = folder.run_with(&[("HIP_PLATFORM", "amd")], "cmake", &words).exits(0);
        assert!(!built.stderr.contains("warning: "), "{}", built.stderr);
    }
}

fn it_agrees_with_gainsmith(layer: &str) {
    let folder = with_program();
    build(&folder, layer);
    folder.shell("outside/primitives").exits(0).says(layer).says(": 0 failures");

    let words = "chain --in-flight 2 --seconds 0.01 --json";
    // With `MALLOC_PERTURB_`, glibc fills new memory with junk, which no stage may read.
    let made = folder.shell(&format!("MALLOC_PERTURB_=165 build/standalone_{layer} {words}"));
    let made = made.exits(0).json();
    assert_eq!(made["layer"], layer);
    // Kokkos, Alpaka and SYCL run on whatever they were installed for.
    assert!(made["gpu"] == (layer == "cuda") || ["kokkos", "alpaka", "sycl"].contains(&layer));
    assert!(number(&made, "/tracks") > 300.0 && number(&made, "/same_fit") >= 0.99, "{made}");
    assert_eq!([&made["networks"], &made["network_mismatches"]], [3, 0]);
    assert!(number(&made, "/network_rows") > 40_000.0 && number(&made, "/events_per_second") > 0.0);
    // These would be as good as separate tests, but each would compile the program again.
    if layer == "serial" {
        a_wrong_answer_or_track_fails_and_is_not_timed(&folder);
        bad_files_and_flags_are_refused(&folder);
    }
}

/// Runs the serial program with one of the sample's arrays changed, which is counted from the last.
fn with_changed(folder: &Folder, back: usize, change: impl Fn(&mut [u8])) -> Finished {
    let (mut sample, mut arrays, mut at) = (folder.read("chain/sample.bin"), Vec::new(), 0);
    while let Some(size) = sample[at..].first_chunk() {
        let end = at + 8 + u64::from_ne_bytes(*size) as usize;
        arrays.push(at + 8..end);
        at = end;
    }
    change(&mut sample[arrays[arrays.len() - 1 - back].clone()]);
    folder.write("changed/sample.bin", sample);
    folder.write("changed/tables.bin", folder.read("chain/tables.bin"));
    folder.shell("build/standalone_serial changed --json")
}

fn a_wrong_answer_or_track_fails_and_is_not_timed(folder: &Folder) {
    let [track_hits, tracks, answers_of_the_gain] = [0, 1, 4];
    let made = with_changed(folder, answers_of_the_gain, |words| words[4] ^= 1).exits(1).json();
    assert!(made["network_mismatches"] == 1 && made["events_per_second"].is_null(), "{made}");

    let made = with_changed(folder, track_hits, |hits| hits[..400].fill(0)).exits(1).json();
    assert!((0.9..0.99).contains(&number(&made, "/same_hits")), "{made}");

    let flip_charges = |rows: &mut [u8]| {
        let rows = rows.chunks_mut(size_of::<gainsmith_reco::Track>());
        rows.for_each(|row| row[std::mem::offset_of!(gainsmith_reco::Track, perigee) + 19] ^= 0x80);
    };
    let made = with_changed(folder, tracks, flip_charges).exits(1).json();
    assert!(number(&made, "/same_hits") > 0.99 && number(&made, "/same_fit") < 0.01, "{made}");
}

fn bad_files_and_flags_are_refused(folder: &Folder) {
    let run = |words| folder.shell(&format!("build/standalone_serial {words}")).exits(2);
    run("nowhere").says("nowhere/sample.bin cannot be read");
    run("chain --in-flight 0").says("--in-flight takes a whole number from 1 to 1024, not `0`");
    run("chain --seconds").says("--seconds takes a number");

    let sample = folder.read("chain/sample.bin");
    folder.write("cut/sample.bin", &sample[..sample.len() - 1]);
    run("cut").says("cut/sample.bin: it is damaged, or ends early");
    folder.write("cut/sample.bin", &sample);
    folder.write("cut/tables.bin", &folder.read("chain/tables.bin")[..200_000]);
    run("cut").says("cut/tables.bin: the tables end early");

    let events = "--events repo:samples/events --out other";
    folder.succeeds(&format!("headers {SAMPLE} {SELECTING} {events}"));
    run("other").says("other/sample.bin: it was written for another field, network or finder");
}

/// Only the GPU's assembly is made, which needs no CUDA.
fn openmp_target_compiles_for_a_gpu_with_its_arrays_on_the_stack() {
    let folder = with_program();
    let options = "-DLAYERS=openmp_target -DCMAKE_CXX_COMPILER=clang++-19 \
        -DGAINSMITH_OFFLOAD_FLAGS=--offload-arch=sm_90;-nogpulib;--offload-device-only";
    folder.run("cmake", &format!("-S chain/standalone -B build {options}")).exits(0);
    folder.run("cmake", "--build build --target main.s").exits(0);
    let code = folder.text("build/CMakeFiles/standalone_openmp_target.dir/main.cpp.s");
    assert!(code.contains("dp4a"));
    assert!(!code.contains("__kmpc_alloc_shared"), "a thread takes memory from the GPU's heap");
}

fn hip_compiles_with_amds_dot_product() {
    let folder = with_program();
    build(&folder, "hip");
    let kernel = "__global__ void run(const float* in, unsigned* out) {\n\
        gainsmith::standalone::classifier<gainsmith::selector::triplets, 12>::ask(in, out); }";
    folder.write("one.cpp", format!("#include \"chain/standalone/setup.hpp\"\n{kernel}\n"));
    let words =
        "-std=c++17 --offload-arch=gfx90a --cuda-device-only -S -I chain/include one.cpp -o -";
    let code = folder.run_with(&[("HIP_PLATFORM", "amd")], "hipcc", words).exits(0).stdout;
    assert!((100..=116).contains(&code.matches("v_dot4").count()));
}

fn atomics_are_atomic_under_a_sycl_compiler_with_one_pass() {
    let folder = Folder::new();
    let words = "-std=c++17 -w -pthread -DGAINSMITH_LAYER_SYCL -I repo:kernels/cuda \
        -I repo:tests/consumer/stand_ins repo:tests/consumer/stand_ins/count.cpp";
    folder.run("g++", words).exits(0);
    folder.shell("./a.out").exits(0).says("sycl counted 4000000 of 4000000");
    // A race need not show on a busy machine.
    assert!(folder.run("g++", &format!("{words} -S -o -")).stdout.contains("fetch_add"));
}

fn a_queue_keeps_its_gpu_in_another_thread() {
    let folder = Folder::new();
    folder.run("cp", "-r repo:kernels/cuda/layer layer").exits(0);
    let cuda = folder.text("layer/backends/cuda_hip.cuh");
    let plain = cuda.replace("kernel<<<", "launch(").replace(">>>(work)", "), kernel(work)");
    folder.write("layer/backends/serial.cuh", plain);
    let words = "-std=c++17 -pthread -I . repo:tests/consumer/stand_ins/other_thread.cpp";
    folder.run("g++", words).exits(0);
    folder.shell("./a.out").exits(0).says("ran on 1, left the thread on 0, with 0 wrong calls");
}

/// Clang's offloading to the host's CPU has four devices.
fn a_queue_of_openmp_keeps_its_device_when_the_default_changes() {
    let folder = Folder::new();
    let words = "-std=c++17 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -DGAINSMITH_LAYER_OPENMP_TARGET \
        -Wl,-rpath,/usr/lib/llvm-19/lib -I repo:kernels/cuda repo:tests/consumer/other_default.cpp";
    folder.run("clang++-19", words).exits(0);
    let ran = folder.shell("LIBOMPTARGET_INFO=16 ./a.out").exits(0).says("OpenMP's device 1");
    assert!(ran.stderr.contains("device 1 info: Launching"), "{}", ran.stderr);
    assert!(!ran.stderr.contains("device 0 info: Launching"), "{}", ran.stderr);
}

fn a_back_end_that_is_missing_says_what_it_needs() {
    let folder = with_program();
    let configure = |words| folder.run("cmake", &format!("-S chain/standalone -B build {words}"));
    configure("-DLAYERS=sycl").exits(1).says("The back end sycl needs a compiler");
    configure("-DLAYERS=fpga").exits(1).says("gainsmith has no back end `fpga`");
    configure("-DLAYERS=").exits(0).says("Back end serial: found").says("Back end hip: left out");
}

fn events_need_a_detector_and_a_gain_needs_its_model() {
    let folder = Folder::new();
    let events = "headers --events repo:samples/events --out chain";
    folder.refuses(events, "--detector");
    folder.refuses("headers --gain MODEL --out chain", "--events");
    folder.refuses(&format!("{events} {SAMPLE} --gain HEADER"), "header's model");
    assert!(folder.names(".").is_empty());
}
