//! The tests that need a compiler, a Python or a GPU. Each shows as ignored where its tool is missing, and each that
//! needs a GPU has `cuda` in its name.

mod common;
mod gpu_chain;
mod gpu_fit;
mod gpu_navigate;
mod graphs;
mod importing;
mod interchange;
mod layers;
mod parquet;
mod straws;
mod toolchains;

fn main() {
    let modules = [
        toolchains::trials,
        gpu_chain::trials,
        gpu_chain::electrons::trials,
        gpu_chain::headers::trials,
        gpu_fit::trials,
        gpu_navigate::trials,
        graphs::trials,
        importing::trials,
        interchange::trials,
        layers::trials,
        parquet::trials,
        straws::trials,
    ];
    let trials = modules.into_iter().flat_map(|trials| trials()).collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit()
}
