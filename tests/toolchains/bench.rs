//! What `bench` reports. No test here judges a speed.

use serde_json::Value;

use super::models;
use crate::common::{Folder, number};

/// The names of the kernels that `bench` times for the shipped model and for a table's.
fn kernels_on(device: &str) -> [Vec<String>; 2] {
    let folder = Folder::new();
    folder.write("table.safetensors", models::random(2, &[6, 20, 3]).bytes());
    ["MODEL --data acts:updates.csv.gz", "table.safetensors"].map(|model| {
        let result = folder.gainsmith(&format!("bench {model} --device {device} --json"));
        let result = result.exits(0).json();
        assert_eq!(result["device"], device);
        let name = |kernel: &Value| {
            assert!(number(kernel, "/gains_per_second") > 0.0, "{kernel}");
            assert_eq!(number(kernel, "/local_bytes"), 0.0, "{kernel}");
            kernel["name"].as_str().expect("a name").to_owned()
        };
        result["kernels"].as_array().expect("kernels").iter().map(name).collect()
    })
}

pub fn no_cuda_benchmark_uses_local_memory() {
    let [gain, table] = kernels_on("cuda");
    assert_eq!(gain[..4], ["gain", "closed_form", "network", "dp4a"]);
    assert_eq!(table[..4], ["infer", "network", "dp4a", "warp_infer"]);
}

pub fn the_cpu_is_timed_beside_the_closed_form() {
    let [gain, table] = kernels_on("cpu");
    assert_eq!(gain[..3], ["gain", "closed_form", "network"]);
    assert_eq!([&table[0], &table[table.len() - 1]], ["infer", "portable"]);
}
