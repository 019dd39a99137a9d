//! The headers of graphs. The models were trained on made-up track candidates, which `models/rows.csv.gz` holds.

use gainsmith_kernels::Benchmark;

use crate::common::Folder;
use crate::common::tools::{STRICT, STRICT_NVCC, assert_clean_cubin};

const ROWS: &str = "--data repo:tests/graphs/models/rows.csv.gz";
const MODELS: [&str; 10] = [
    "conv.onnx",
    "emb_l2.onnx",
    "emb_ln.onnx",
    "gsort.onnx",
    "heads.onnx",
    "logp.onnx",
    "mdn.onnx",
    "qdq.onnx",
    "res.onnx",
    "xgboost.json",
];
/// Between them they have every precision, a classifier, a regression and a forest.
const MIXED: [&str; 4] = [
    "res.onnx --precision int8",
    "emb_ln.onnx --precision fp16",
    "conv.onnx --precision fp32",
    "xgboost.json",
];

/// A folder with `out/net.cuh` and its model.
fn imported(model: &str) -> Folder {
    let folder = Folder::new();
    let done = folder
        .without_tools(&format!("quantize repo:tests/graphs/models/{model} {ROWS} --name net"));
    // A precision that is forced may miss the limit, and its header must still equal its model.
    if !model.contains("--precision") {
        done.exits(0);
    }
    folder
}

fn verify(device: &str) -> String {
    format!("verify out/model.safetensors {ROWS} --header out/net.cuh --device {device}")
}

pub fn each_architecture_verifies(device: &str) {
    for model in MODELS {
        imported(model).succeeds(&verify(device));
    }
}

pub fn each_precision_verifies_and_a_changed_weight_is_caught(device: &str) {
    for precision in ["int8", "fp16", "fp32"] {
        let folder = imported(&format!("res.onnx --precision {precision}"));
        folder.succeeds(&verify(device));
        let header = folder.text("out/net.cuh");
        let (before, biases) = header.split_once("float biases[stride]").expect("a layer");
        folder.write(
            "out/net.cuh",
            format!("{before}float biases[stride]{}", biases.replacen(" -", " ", 1)),
        );
        folder.gainsmith(&verify(device)).exits(1);
    }
}

pub fn headers_build_without_warnings(compiler: &str) {
    for model in MIXED {
        let folder = imported(model);
        let is_classifier = folder.text("out/net.cuh").contains("decision classify(");
        let flags = if compiler == "g++" {
            STRICT.into()
        } else {
            format!("{STRICT_NVCC} -x cu -arch=sm_90")
        };
        let words = format!(
            "{flags} -DCLASSIFIES={} -Iout -c repo:tests/consumer/graph.cpp",
            u8::from(is_classifier)
        );
        folder.run(compiler, &words).exits(0);
    }
}

pub fn benchmarks_compile_without_warnings() {
    for model in MIXED {
        let folder = imported(model);
        let model = gainsmith_surrogate::read(folder.path().join("out/model.safetensors"))
            .expect("a model");
        assert_clean_cubin(Benchmark::compile(90, &*model));
    }
}

fn queue_example(architecture: &str) -> Folder {
    let folder = imported("res.onnx --precision fp16");
    let words = format!(
        "{STRICT_NVCC} -arch={architecture} -Iout repo:examples/queue/candidates.cu -o candidates"
    );
    folder.run("nvcc", &words).exits(0);
    folder
}

pub fn the_queue_example_builds_without_warnings() {
    assert!(queue_example("sm_90").run("cuobjdump", "-sass candidates").stdout.contains("HMMA"));
}

pub fn the_queue_example_gives_each_cuda_caller_its_answer() {
    let checked = "--tool racecheck --error-exitcode 1 ./candidates";
    queue_example("native")
        .run("compute-sanitizer", checked)
        .exits(0)
        .says("0 of 4096 seeds differ");
}
