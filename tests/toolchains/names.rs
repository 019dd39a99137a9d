//! Two models under one name in one program.

use super::models;
use crate::common::Folder;

/// A folder with `first.cuh` and `second.cuh`, and what `predict` gives with each at one point.
fn two_headers() -> (Folder, [f32; 2]) {
    let folder = Folder::new();
    folder.write("point.csv", "0.25,0.5,0.75\n");
    let outputs = [("first", 1), ("second", 2)].map(|(name, seed)| {
        folder.write(name, models::random(seed, &[3, 8, 2]).bytes());
        folder.succeeds(&format!("export {name} --out {name}.cuh"));
        let predicted =
            folder.gainsmith(&format!("predict {name} --data point.csv --inputs 0,1,2"));
        predicted.exits(0).rows()[0][0].parse().expect("a number")
    });
    assert_ne!(outputs[0], outputs[1]);
    (folder, outputs)
}

fn build_and_run(compiler: &str, options: &str) {
    let (folder, outputs) = two_headers();
    let source = "repo:tests/consumer/one_name.cpp";
    let shared = if compiler == "nvcc" { "-Xcompiler -fPIC -shared" } else { "-fPIC -shared" };
    folder.run(compiler, &format!("-c {source} -o main.o")).exits(0);
    for (level, kind) in [("-O0", "-c"), ("-O2", "-c"), ("-O0", shared), ("-O2", shared)] {
        for name in ["first", "second"] {
            folder.run(compiler, &format!("-std=c++17 {options} {level} {kind} -include {name}.cuh -DMODEL={name} {source} -I. -o {name}.o")).exits(0);
        }
        folder.run(compiler, "main.o ./first.o ./second.o -o both").exits(0);
        let printed = folder.shell("./both").exits(0).stdout;
        let printed =
            Vec::from_iter(printed.lines().map(|line| line.parse::<f32>().expect("a number")));
        assert_eq!(printed, outputs, "{level} {kind}");
    }
}

pub fn two_models_of_one_name_keep_their_weights(compiler: &str) {
    build_and_run(compiler, if compiler == "nvcc" { "-x cu" } else { "" });
}

pub fn two_models_of_one_name_keep_their_weights_in_cuda_kernels() {
    build_and_run("nvcc", "-x cu -arch=native -DON_DEVICE");
}
