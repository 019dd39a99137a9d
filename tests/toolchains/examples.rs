//! The CMake function and the examples that build with it.

use std::fs::File;
use std::time::{Duration, SystemTime};

use gainsmith_files::sha256;
use gainsmith_physics::Solenoid;

use crate::common::{Folder, GAINSMITH, MODEL, repository, sample, sample_text};

const EXECUTABLE: &str = concat!("-DGAINSMITH_EXECUTABLE=", env!("CARGO_BIN_EXE_gainsmith"));

pub fn cmake_exports_the_header_again_when_the_model_changes() {
    let folder = Folder::new();
    let model = folder.path().join("model.safetensors");
    let build = || folder.run("cmake", "--build build").exits(0).stdout;
    let compiled_hash = || folder.shell("./build/print_hash").exits(0).stdout;
    std::fs::copy(MODEL, &model).expect("a copy");
    let configure = format!("-S repo:tests/consumer/project -B build {EXECUTABLE}");
    folder.run("cmake", &format!("{configure} -DMODEL={}", model.display())).exits(0);
    assert!(build().contains("Exporting my_gain.cuh"));
    assert_eq!(compiled_hash().trim(), sha256(folder.read("model.safetensors")));
    assert!(!build().contains("Exporting"), "nothing has changed");

    std::fs::copy(repository("tests/formats/residual_v1.safetensors"), &model).expect("a copy");
    // Some file systems keep whole seconds only.
    let later = SystemTime::now() + Duration::from_secs(2);
    File::open(&model).and_then(|file| file.set_modified(later)).expect("a newer model");
    build();
    assert_eq!(compiled_hash().trim(), sha256(folder.read("model.safetensors")));
}

pub fn the_example_consumer_equals_predict(consumer: &str) {
    let folder = Folder::new();
    folder.write("log.csv", sample_text("updates.csv.gz"));
    let gains = folder.succeeds("predict MODEL --data log.csv").stdout;
    let configure = format!("-S repo:examples/consumers -B . -DCONSUMER={consumer} {EXECUTABLE}");
    folder.run("cmake", &configure).exits(0);
    folder.run("cmake", "--build .").exits(0);
    let run = |gains: &str| {
        folder.write("gains.csv", gains);
        folder.run(folder.path().join("consumer"), "log.csv gains.csv")
    };
    run(&gains).exits(0).says(": 0 mismatches in 1347 gains");
    run(&gains.replacen("e-1", "e-2", 1)).exits(1).says(": 1 mismatches");
}

pub fn the_solenoid_table_is_the_field_that_tracks_see() {
    let folder = Folder::new();
    folder.run("g++", "-std=c++17 -O2 repo:examples/solenoid/table.cpp -o table").exits(0);
    let table = folder.shell("./table").exits(0);
    assert_eq!(table.rows().len(), 100_000);
    for row in table.rows() {
        let [r, z, br, bz] = [0, 1, 2, 3].map(|k| row[k].parse::<f64>().expect("a number"));
        let field = Solenoid::default().at(r, z);
        assert!((field[0] - br).hypot(field[1] - bz) < 1e-5, "{row:?}: {field}");
    }
}

pub fn the_transport_example_reaches_twelve_microns() {
    let folder = Folder::new();
    folder.run("g++", "-std=c++17 -O2 repo:examples/transport/table.cpp -o table").exits(0);
    folder.write("table.csv", folder.shell("./table").exits(0).stdout);
    folder.succeeds("run --data table.csv --inputs x,y,tx,ty,qop --targets x1,y1 --max-absolute-rms 0.012 --device cpu");
}

pub fn the_ci_script_fails_on_a_baseline_that_it_cannot_find() {
    let folder = Folder::new();
    let programs = std::path::Path::new(GAINSMITH).parent().expect("a folder").display();
    let shell = |line: &str| folder.shell(&format!("PATH={programs}:$PATH; {line}"));
    let commit = "git add -A && git -c user.name=test -c user.email=test@example.org commit -qm";
    let (examples, states) = (repository("examples/ci"), sample("states_material.csv.gz"));
    shell(&format!(
        "git init -q && mkdir surrogate && cp {examples}/check.sh {examples}/gate.toml surrogate \
         && cp {states} surrogate/states.csv.gz && {commit} empty \
         && cp {MODEL} surrogate/old.safetensors && {commit} old \
         && git mv surrogate/old.safetensors surrogate/model.safetensors && {commit} new \
         && gainsmith export {MODEL} --out include/kalman_gain.cuh"
    ))
    .exits(0);
    shell("surrogate/check.sh HEAD").exits(0).says("mse_growth").says("(baseline");
    shell("surrogate/check.sh HEAD~2").exits(0).says("no baseline");
    shell("surrogate/check.sh HEAD~1").exits(2).says("surrogate/old.safetensors");
    shell("surrogate/check.sh 1234567").exits(2).says("not in this clone");
}
