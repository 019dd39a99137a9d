//! Graphs and forests: the importer against the libraries, and the headers under compilers and on a GPU.

mod headers;
mod libraries;

use self::{headers::*, libraries::*};
use crate::common::tools::trials;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        python: onnxs_node_tests_pass_for_each_operator_that_is_taken,
        python: random_graphs_give_what_onnx_runtime_gives,
        boosters: forests_give_what_their_libraries_give,
        cxx_and_gpu: each_architecture_verifies,
        cxx_and_gpu: each_precision_verifies_and_a_changed_weight_is_caught,
        cxx: headers_build_without_warnings("g++"),
        nvcc: headers_build_without_warnings("nvcc"),
        nvrtc: benchmarks_compile_without_warnings,
        nvcc: the_queue_example_builds_without_warnings,
        sanitizer: the_queue_example_gives_each_cuda_caller_its_answer,
    }
}
