//! Programs that include the header, under each compiler.

use gainsmith_kernels::compile_for;

use super::models;
use crate::common::tools::{STRICT, STRICT_NVCC, assert_clean_cubin};
use crate::common::{COMPACT, Folder, read_text};

const CONSUMER: &str =
    "-I. repo:tests/consumer/main.cpp repo:tests/consumer/column_major.cpp -o consumer";

fn folder_with_two_headers() -> Folder {
    let folder = Folder::new();
    folder.succeeds("export MODEL --out kalman_gain.cuh");
    folder.succeeds(
        "export formats:residual_v1.safetensors --name second_gain --out second_gain.cuh",
    );
    folder
}

pub fn a_consumer_builds_without_warnings_and_gets_right_gains() {
    let folder = folder_with_two_headers();
    for options in ["-O0 -fsanitize=undefined -fno-sanitize-recover=all", "-O3"] {
        folder.run("g++", &format!("{STRICT} {options} {CONSUMER}")).exits(0);
        folder.shell("./consumer").exits(0).says("0 failures");
    }
}

pub fn nvcc_builds_the_consumer_without_warnings_or_memory_traffic(architecture: &str) {
    let folder = folder_with_two_headers();
    let options =
        format!("{STRICT_NVCC} -x cu -arch={architecture} -Xcompiler -Wall,-Wextra,-Werror");
    folder.run("nvcc", &format!("{options} {CONSUMER}")).exits(0);
    folder.shell("./consumer").exits(0).says("0 failures");

    let code = folder.run("cuobjdump", "--dump-sass consumer").exits(0).stdout;
    assert!((700..=736).contains(&code.matches("IDP.4A.U8.S8").count()));
    assert!(!code.contains("LDL") && !code.contains("STL"), "local memory");
    // P, V and H are 45 words. Weights from global or constant memory would be hundreds more.
    let loads = code.matches("LDG").count();
    assert!(loads <= 45 && !code.contains("c[0x3]"), "the weights are not immediates");
}

pub fn every_kind_builds_without_warnings(compiler: &str) {
    let folder = Folder::new();
    let models = [
        "compact_v2",
        "table_bypass_v2",
        "classifier_v1",
        "selector_v1/selector",
        "table_uncertainty_v3",
    ];
    for (model, name) in models.into_iter().zip(["compact", "table", "several", "two", "noisy"]) {
        folder.succeeds(&format!(
            "export formats:{model}.safetensors --name {name} --out {name}.cuh"
        ));
    }
    let cuda = format!("{STRICT_NVCC} -x cu -arch=sm_75");
    let flags = if compiler == "g++" { STRICT } else { &cuda };
    folder.run(compiler, &format!("{flags} -I. repo:tests/consumer/kinds.cpp -o kinds")).exits(0);
    folder.shell("./kinds").exits(0);
}

pub fn a_multiply_add_rounds_once_and_calls_no_library() {
    let folder = folder_with_two_headers();
    // With OpenMP the header does not ask whether the CPU has the instruction.
    for flags in ["-std=c++17 -O2 -I.", "-std=c++17 -O2 -I. -fopenmp"] {
        folder.run("g++", &format!("{flags} repo:tests/consumer/fused.cpp -o fused")).exits(0);
        folder.shell("./fused").exits(0);
        folder.run("g++", &format!("{flags} -S repo:tests/consumer/column_major.cpp")).exits(0);
        assert!(!folder.text("column_major.s").contains("fmaf"));
    }
}

/// The code runs on the host, with functions in the place of this GPU's instructions.
pub fn the_code_for_amds_dot_products_gives_the_models_bits(gpu: &str) {
    let folder = Folder::new();
    let instructions = read_text("tests/consumer/amd_dot.hpp");
    let wrong = instructions.replace("k < 4", "k < 3");
    let compiler = format!("g++ -D{gpu} -include {}", folder.path().join("dot.hpp").display());
    for (text, code) in [(instructions, 0), (wrong, 1)] {
        folder.write("dot.hpp", text);
        let words = format!("verify {COMPACT} --data acts:updates.csv.gz --device cpu");
        folder.gainsmith_with(&[("CXX", &compiler)], &words).exits(code);
    }
}

pub fn nvrtc_compiles_without_warnings() {
    let folder = Folder::new();
    let kernel = "template <class T> __device__ int use(T* K) { T P[6][6] = {{K[0]}, {K[1], K[2]}}, V[2][2] = {{K[3]}, {K[4], K[5]}};\n\
        return int(kalman_gain::gain(P, V, *reinterpret_cast<T(*)[6][2]>(K))); }\n\
        __global__ void kernel(float* f, double* d, int* out) { *out = use(f) + use(d); }";
    for model in ["MODEL", "formats:raw_v1.safetensors"] {
        folder.succeeds(&format!("export {model} --out gain.cuh"));
        for capability in [75, 90] {
            assert_clean_cubin(compile_for(capability, &(folder.text("gain.cuh") + kernel)));
        }
    }
}

/// Builds `tensor_cores.cu` with a network whose widths are multiples of nothing.
fn build_tensor_core_consumer(architecture: &str) -> Folder {
    let folder = Folder::new();
    folder.succeeds("export MODEL --out kalman_gain.cuh");
    folder.write("odd.safetensors", models::random(1, &[21, 37, 9, 50, 19]).bytes());
    folder.succeeds("export odd.safetensors --name odd --out odd.cuh");
    let source = "-I. repo:tests/consumer/tensor_cores.cu -o consumer";
    folder.run("nvcc", &format!("{STRICT_NVCC} -arch={architecture} {source}")).exits(0);
    folder
}

pub fn nvcc_puts_the_warp_functions_on_tensor_cores(architecture: &str) {
    let folder = build_tensor_core_consumer(architecture);
    let code = folder.run("cuobjdump", "--dump-sass consumer").exits(0).stdout;
    assert!(code.contains("IMMA") && !code.contains("IDP"));
    assert!(!code.contains("LDL") && !code.contains("STL"), "local memory");
}

/// The driver compiles an older architecture's code for the GPU at hand, so one GPU tries all.
pub fn cuda_tensor_cores_equal_the_host_and_stay_in_bounds(architecture: &str) {
    let folder = build_tensor_core_consumer(architecture);
    folder.run("compute-sanitizer", "--error-exitcode 3 ./consumer").exits(0).says("0 failures");
}

pub fn cuda_rounds_every_root_and_reciprocal_correctly() {
    let folder = Folder::new();
    let options = "-std=c++17 -arch=native -I repo:models/kalman_gain";
    folder.run("nvcc", &format!("{options} repo:tests/consumer/rounding.cu -o consumer")).exits(0);
    folder.shell("./consumer").exits(0).says("0 failures");
}
