//! The exported header under real compilers and on a GPU. A test whose tool is missing is ignored.

mod common;

use common::{Folder, HEADER, number};
use gainsmith_kernels::compile_for;

const STRICT: &str =
    "-std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Werror";
const CONSUMER: &str =
    "-I. repo:tests/consumer/main.cpp repo:tests/consumer/column_major.cpp -o consumer";
const VERIFY: &str = "verify MODEL --data acts:updates.csv.gz";

fn main() {
    common::tools::trials! {
        cxx: a_consumer_builds_without_warnings_and_gets_right_gains,
        cxx: contraction_and_unsigned_char_change_no_bit,
        cxx: the_shipped_header_equals_its_model("cpu"),
        cxx: any_changed_number_is_caught("cpu"),
        cxx: odd_shapes_and_the_raw_encoding_verify("cpu"),
        cxx: auto_says_when_it_used_the_cpu,
        nvcc: nvcc_builds_the_consumer_without_warnings_or_memory_traffic("sm_75"),
        nvcc: nvcc_builds_the_consumer_without_warnings_or_memory_traffic("sm_90"),
        nvrtc: nvrtc_compiles_without_warnings,
        gpu: the_shipped_header_equals_its_model("cuda"),
        gpu: any_changed_number_is_caught("cuda"),
        gpu: odd_shapes_and_the_raw_encoding_verify("cuda"),
        gpu: no_benchmark_kernel_uses_local_memory,
    }
}

fn folder_with_two_headers() -> Folder {
    let folder = Folder::new();
    folder.gainsmith("export MODEL --out kalman_gain.cuh").exits(0);
    folder.gainsmith("export repo:tests/formats/residual_v1.safetensors --name second_gain --out second_gain.cuh").exits(0);
    folder
}

fn a_consumer_builds_without_warnings_and_gets_right_gains() {
    let folder = folder_with_two_headers();
    for options in ["-O0 -fsanitize=undefined -fno-sanitize-recover=all", "-O3"] {
        folder.run("g++", &format!("{STRICT} {options} {CONSUMER}")).exits(0);
        folder.run(folder.path().join("consumer"), "").exits(0).says("0 failures");
    }
}

fn contraction_and_unsigned_char_change_no_bit() {
    let compiler = ("CXX", "g++ -march=native -ffp-contract=fast -funsigned-char");
    Folder::new().gainsmith_with(&[compiler], &format!("{VERIFY} --device cpu")).exits(0);
}

fn the_shipped_header_equals_its_model(device: &str) {
    let folder = Folder::new();
    let result = folder
        .gainsmith(&format!("{VERIFY} --header HEADER --device {device} --json"))
        .exits(0)
        .json();
    assert_eq!(result["device"], device);
    assert_eq!(
        ["/mismatches", "/gain_mismatches", "/random_inputs"].map(|key| number(&result, key)),
        [0.0, 0.0, 1e6]
    );
    let gated = folder.gainsmith("gate MODEL --data acts:updates.csv.gz --json").exits(0).json();
    assert!((number(&result, "/mse") / number(&gated, "/mse") - 1.0).abs() < 1e-9);
}

fn any_changed_number_is_caught(device: &str) {
    let (folder, header) =
        (Folder::new(), std::fs::read_to_string(HEADER).expect("the shipped header"));
    // Each marker, and what must differ once the whole number after it is changed by one.
    for (marker, symptom) in [
        ("weights[neurons][4 * words] =", "/mismatches"),
        ("biases[neurons] =", "/mismatches"),
        ("shifts[neurons] =", "/mismatches"),
        ("scales[outputs] =", "/gain_mismatches"),
        ("fused(feature[1],", "/gain_mismatches"),
        ("max_rho = 0.", "/gain_mismatches"),
    ] {
        let start = header.find(marker).expect(marker) + marker.len();
        let first = start + header[start..].find(|c: char| c.is_ascii_digit()).expect("a number");
        let last = first + header[first..].bytes().take_while(u8::is_ascii_digit).count() - 1;
        let mut changed = header.clone().into_bytes();
        changed[last] ^= 1;
        folder.write("changed.cuh", changed);
        let result = folder
            .gainsmith(&format!("{VERIFY} --header changed.cuh --device {device} --json"))
            .exits(1)
            .json();
        assert!(number(&result, symptom) > 0.0, "{marker}: {result}");
    }
    let other = "verify repo:tests/formats/residual_v1.safetensors --data acts:updates.csv.gz --header HEADER";
    folder
        .gainsmith(&format!("{other} --device {device}"))
        .exits(1)
        .says("exported from another model");
}

fn odd_shapes_and_the_raw_encoding_verify(device: &str) {
    for model in ["residual_v1", "raw_v1"] {
        let data = "--data acts:updates.csv.gz repo:tests/formats/dataset_v1.safetensors";
        let result = Folder::new().gainsmith(&format!(
            "verify repo:tests/formats/{model}.safetensors {data} --device {device} --json"
        ));
        assert!(number(&result.exits(0).json(), "/data_inputs") > 1000.0);
    }
}

fn auto_says_when_it_used_the_cpu() {
    let finished = Folder::new().gainsmith_with(&[("CUDA_VISIBLE_DEVICES", "")], VERIFY);
    finished.exits(0).says("falling back to the CPU").says("on the CPU, not on a GPU");
}

fn nvcc_builds_the_consumer_without_warnings_or_memory_traffic(architecture: &str) {
    let folder = folder_with_two_headers();
    let options = format!(
        "-std=c++17 -x cu -arch={architecture} -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror"
    );
    folder.run("nvcc", &format!("{options} {CONSUMER}")).exits(0);
    folder.run(folder.path().join("consumer"), "").exits(0).says("0 failures");

    let code = folder.run("cuobjdump", "--dump-sass consumer").exits(0).stdout;
    assert!((700..=736).contains(&code.matches("IDP.4A.U8.S8").count()));
    assert!(!code.contains("LDL") && !code.contains("STL"), "local memory");
    // P, V and H are 45 words. Weights from global or constant memory would be hundreds more.
    assert!(
        code.matches("LDG").count() <= 45 && !code.contains("c[0x3]"),
        "the weights are not immediates"
    );
}

fn nvrtc_compiles_without_warnings() {
    let folder = Folder::new();
    let kernel = "template <class T> __device__ int use(T* K) { T P[6][6] = {{K[0]}, {K[1], K[2]}}, V[2][2] = {{K[3]}, {K[4], K[5]}};\n\
        return int(kalman_gain::gain(P, V, *reinterpret_cast<T(*)[6][2]>(K))); }\n\
        __global__ void kernel(float* f, double* d, int* out) { *out = use(f) + use(d); }";
    for model in ["MODEL", "repo:tests/formats/raw_v1.safetensors"] {
        folder.gainsmith(&format!("export {model} --out gain.cuh")).exits(0);
        for capability in [75, 90] {
            let (cubin, log) = compile_for(capability, &(folder.text("gain.cuh") + kernel))
                .expect("a compiled header");
            assert!(cubin.starts_with(b"\x7fELF") && log.is_empty(), "{log}");
        }
    }
}

fn no_benchmark_kernel_uses_local_memory() {
    let result =
        Folder::new().gainsmith("bench MODEL --data acts:updates.csv.gz --json").exits(0).json();
    assert_eq!(
        [&result["kernels"][0]["name"], &result["kernels"][1]["name"]],
        ["gain", "closed_form"]
    );
    assert!((0..4).all(|kernel| number(&result, &format!("/kernels/{kernel}/local_bytes")) == 0.0));
}
