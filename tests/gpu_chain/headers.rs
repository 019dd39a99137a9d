//! What `headers` writes, in a user's program and under each compiler.

use super::{AGREEMENT, agreement};
use crate::common::events::{MEASUREMENTS, PASSES, SAMPLE, SELECTING, SILICON, with_sample};
use crate::common::tools::{STRICT_NVCC, trials};
use crate::common::{Folder, csv, read_text, repository};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        cxx: the_example_reconstructs_with_the_written_headers("g++ -x c++ -Wall -Wextra -Werror"),
        clang: clang_compiles_it_without_warnings,
        cxx: another_field_and_bad_indices_are_refused,
        cxx: the_example_takes_a_map_from_its_tables,
        cxx: hits_and_tracks_stay_on_the_device("g++ -Wall -Wextra -Werror"),
        sanitizer: hits_and_tracks_stay_on_cuda,
        nvcc: nvcc_compiles_it_without_warnings,
        sanitizer: the_example_reconstructs_on_cuda,
    }
}

fn nvcc_compiles_it_without_warnings() {
    let folder = Folder::new();
    folder.succeeds(&format!("headers {SAMPLE} {SELECTING} --out chain"));
    let source = "-I chain/include -c chain/reconstruct.cu";
    folder.run("nvcc", &format!("{STRICT_NVCC} -arch=sm_75 {source}")).exits(0);
}

fn clang_compiles_it_without_warnings() {
    let folder = Folder::new();
    folder.succeeds(&format!("headers {SAMPLE} {SELECTING} --out chain"));
    let flags = "-std=c++17 -Wall -Wextra -Werror -fsyntax-only -I chain/include";
    folder.run("clang++-19", &format!("{flags} -x c++ chain/reconstruct.cu")).exits(0);
}

fn the_example_reconstructs_with_the_written_headers(compiler: &str) {
    let folder = with_sample();
    folder.succeeds(&format!("headers {SAMPLE} {SELECTING} --out chain"));
    let source = "-std=c++17 -O2 -I chain/include chain/reconstruct.cu -o example";
    folder.shell(&format!("{compiler} {source}")).exits(0);
    let example = |arguments| folder.shell(&format!("./example {arguments} {MEASUREMENTS}"));
    folder.succeeds(&format!("reconstruct --data events {SAMPLE} {SELECTING} --out cpu"));
    let printed = example("chain/tables.bin 2").exits(0).stdout;
    assert!(agreement([printed, folder.text("cpu/track_hits.csv")]) >= AGREEMENT);
    example("chain/tables.bin 3.8")
        .exits(2)
        .says("is (0, 0, 3.8) T")
        .says("written for (0, 0, 2) T");

    let older = "tests/faults/inputs/ids-before-extra-byte";
    let flags = format!("--detector repo:{older}/detectors.csv.gz --field 2T");
    folder.succeeds(&format!("headers {flags} --out older"));
    let hits = read_text(&format!("{older}/events/event000000000-measurements.csv.gz"));
    folder.write("older.csv", &hits);
    let on_tracks = folder.shell("./example older/tables.bin 2 older.csv").exits(0).rows().len();
    assert!(on_tracks as f64 > 0.98 * hits.lines().count() as f64, "{on_tracks}");

    folder.write("cut.bin", &folder.read("chain/tables.bin")[..200_000]);
    example("cut.bin 2").exits(2).says("the tables end early");

    let measurements = folder.text(MEASUREMENTS);
    let module = measurements.lines().nth(1).and_then(|row| row.split(',').nth(1)).expect("an id");
    for bad in ["nan,0,1e-4,1e-4", "0,0,-1e-4,1e-3", "0,0,0,0"] {
        let rows =
            ["0,0,1e-4,1e-4", bad, bad].map(|cells| format!("7,{module},{cells}\n")).concat();
        let names = "measurement_id,geometry_id,local0,local1,var_local0,var_local1";
        folder.write("bad.csv", format!("{names}\n{rows}"));
        folder.shell("./example chain/tables.bin 2 bad.csv").exits(2).says("hit 1 has");
    }
}

fn another_field_and_bad_indices_are_refused() {
    let folder = Folder::new();
    for flags in [
        "silicon --field 2T --out chain",
        "silicon --field solenoid --out coil",
        "forward --field dipole --out straws",
    ] {
        folder.succeeds(&format!("headers --detector {flags}"));
    }
    let flags = "-std=c++17 -Wall -Wextra -Werror -fsanitize=address -I chain/include";
    folder.run("g++", &format!("{flags} repo:tests/consumer/misuse.cpp -o misuse")).exits(0);
    let mut finished =
        folder.shell("./misuse chain/tables.bin coil/tables.bin straws/tables.bin").exits(0);
    for outcome in [
        "stronger: the field is (0, 0, 2.02) T",
        "reversed: the field is (0, 0, -2) T",
        "coil for uniform: the field is",
        "uniform for coil: the field is (0, 0, 2) T",
        "\ncoil: accepted",
        "no dipole: the field is (0, 0, 2) T",
        "shared range: accepted",
        "empty: track 0 has no hits",
        "long: track 0 reaches past the 4 hits",
        "wrapped: track 0 reaches past the 4 hits",
        "unknown hit: track 0 has hit 2, and the event has only 2",
    ] {
        finished = finished.says(outcome);
    }
}

fn the_example_takes_a_map_from_its_tables() {
    let folder = Folder::new();
    let nodes = (-8..=8).flat_map(|k| {
        [0, 600, 1300].map(|r| format!("{r},{},0,{}", 400 * k, 2.0 - 0.01 * f64::from(k * k)))
    });
    folder.write("map.csv", csv("r,z,Br,Bz", nodes));
    let setup = "--detector silicon --field map.csv";
    folder.succeeds(&format!("simulate {setup} --count 1 --pileup 20 --out events"));
    folder.succeeds(&format!("tune --data events {setup} --no-selector --out tuning"));
    folder.succeeds(&format!("headers {setup} --tuning tuning --out chain"));
    folder.succeeds(&format!("headers {SILICON} --out uniform"));
    folder.succeeds(&format!("reconstruct --data events {setup} --tuning tuning --out cpu"));
    folder
        .shell("g++ -std=c++17 -O1 -x c++ -I chain/include chain/reconstruct.cu -o example")
        .exits(0);
    let example = |tables| folder.shell(&format!("./example {tables}/tables.bin {MEASUREMENTS}"));
    assert!(
        agreement([example("chain").exits(0).stdout, folder.text("cpu/track_hits.csv")])
            >= AGREEMENT
    );
    example("uniform").exits(2).says("is a `fit::field_along_z`");
}

/// A looper has more hits than the room that the chain begins with.
fn hits_and_tracks_stay_on_the_device(compiler: &str) {
    let folder = Folder::new();
    folder
        .succeeds(&format!("simulate {SILICON} --secondaries --count 3 --pileup 20 --out events"));
    folder.succeeds(&format!("headers {SILICON} {PASSES} --vertices --events events --out chain"));
    let source = repository("tests/consumer/resident.cpp");
    folder
        .shell(&format!("{compiler} -std=c++17 -O1 -I chain -I chain/include {source} -o resident"))
        .exits(0);
    let mut finished = folder.shell("./resident chain").exits(0);
    for outcome in [
        "unreserved: this batch has no event, or is larger",
        "first: needs_room, 0 tracks",
        "first: none, all ",
        "swapped: bad_starts, 0 tracks",
        "stray: bad_hit, 0 tracks",
        "again: none, all ",
    ] {
        finished = finished.says(outcome);
    }
}

fn hits_and_tracks_stay_on_cuda() {
    hits_and_tracks_stay_on_the_device("nvcc -arch=native -x cu");
}

fn the_example_reconstructs_on_cuda() {
    the_example_reconstructs_with_the_written_headers("nvcc -arch=native");
}
