//! The exported header under real compilers and on a GPU. A test whose tool is missing is ignored,
//! and each that needs a GPU has `cuda` in its name.

mod bench;
mod compilers;
mod edges;
mod examples;
mod models;
mod mutants;
mod names;
mod verification;

use self::{bench::*, compilers::*, edges::*, examples::*, mutants::*, names::*, verification::*};
use crate::common::tools::trials;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        cxx: a_consumer_builds_without_warnings_and_gets_right_gains,
        cxx_and_gpu: the_shipped_header_equals_its_model,
        cxx_and_gpu: any_changed_number_is_caught,
        cxx_and_gpu: odd_shapes_and_the_raw_encoding_verify,
        cxx_and_gpu: a_compact_gain_a_bypass_and_classifiers_verify,
        cxx: every_kind_builds_without_warnings("g++"),
        cxx: a_multiply_add_rounds_once_and_calls_no_library,
        cxx: the_code_for_amds_dot_products_gives_the_models_bits("__gfx90a__", "__GFX11__"),
        cxx: the_transport_example_reaches_twelve_microns,
        cxx: no_mutant_survives("residual_v1", "raw_v1", "compact_v2", "table_v1", "classifier_v1"),
        cxx: two_models_of_one_name_keep_their_weights("g++"),
        cxx: the_ci_script_fails_on_a_baseline_that_it_cannot_find,
        cxx: auto_says_when_it_used_the_cpu,
        cxx_and_gpu: ties_zero_rows_and_constant_columns_agree,
        cxx_and_gpu: tiny_weights_keep_their_bias,
        cxx_and_gpu: denormal_covariances_agree,
        cxx_and_gpu: values_sigmas_and_mixtures_agree,
        cxx_and_gpu: random_networks_agree,
        cxx: the_cpu_is_timed_beside_the_closed_form,
        cxx: the_solenoid_table_is_the_field_that_tracks_see,
        cmake: cmake_exports_the_header_again_when_the_model_changes,
        cmake: the_example_consumer_equals_predict("serial", "openmp"),
        nvcc: nvcc_builds_the_consumer_without_warnings_or_memory_traffic("sm_75", "sm_90"),
        nvcc: nvcc_puts_the_warp_functions_on_tensor_cores("sm_75", "sm_90"),
        nvcc: two_models_of_one_name_keep_their_weights("nvcc"),
        nvcc: every_kind_builds_without_warnings("nvcc"),
        nvrtc: nvrtc_compiles_without_warnings,
        gpu: a_fault_in_the_cuda_tensor_core_code_is_caught,
        gpu: no_cuda_benchmark_uses_local_memory,
        sanitizer: cuda_tensor_cores_equal_the_host_and_stay_in_bounds("compute_75", "compute_80", "native"),
        sanitizer: two_models_of_one_name_keep_their_weights_in_cuda_kernels,
        sanitizer: cuda_rounds_every_root_and_reciprocal_correctly,
    }
}
