//! What a command writes, and under which name.

use crate::case;
use crate::common::GAINSMITH;

#[test]
fn one_file_by_two_paths_is_refused_before_anything_is_written() {
    let folder = case("common");
    let (table, gate) =
        (folder.read("table.csv"), format!("{GAINSMITH} gate table.safetensors --data"));
    folder.shell("ln table.csv hard.csv && ln -s table.csv soft.csv").exits(0);
    for arguments in [
        "table.csv --junit gate.txt --markdown ./gate.txt",
        "- --junit table.csv < table.csv",
        "table.csv --junit hard.csv",
        "table.csv --markdown soft.csv",
    ] {
        folder.shell(&format!("{gate} {arguments}")).exits(2).says("choose another output");
    }
    assert!(folder.read("table.csv") == table && !folder.path().join("gate.txt").exists());
}

#[test]
fn export_keeps_the_name_of_a_header_and_refuses_one_that_is_taken() {
    let (folder, export) = (case("common"), "export table.safetensors --out mine.cuh");
    folder.gainsmith(&format!("{export} --name mine")).exits(0);
    folder.gainsmith(&format!("{export} --check")).exits(0);
    folder.gainsmith(export).exits(0);
    assert!(folder.text("mine.cuh").contains("namespace mine {"));
    for name in ["NAN", "INFINITY", "M_PI", "gamma", "float4"] {
        folder.gainsmith(&format!("{export} --name {name}")).exits(2).says("has taken");
    }
}

#[test]
fn a_header_without_an_inline_namespace_still_passes_the_check() {
    let folder = case("common");
    let check = "export repo:tests/formats/residual_v1.safetensors --out header.cuh --check";
    // As the released gainsmith wrote it.
    let released = include_str!("../consumer/unversioned.cuh");
    folder.write("header.cuh", released);
    folder.gainsmith(check).exits(0).says("export it again");
    folder.write("header.cuh", released.replace("max_rho = 0.", "max_rho = 1."));
    folder.gainsmith(check).exits(1);
}
