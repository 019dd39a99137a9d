//! Kills, rivals and faults of the disk lose nothing.
#![cfg(unix)]

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::common::{Folder, GAINSMITH, MODEL, csv};

fn is_running(child: &mut Child) -> bool {
    child.try_wait().is_ok_and(|status| status.is_none())
}

fn has_checkpoint(folder: &Folder, out: &str) -> bool {
    folder.names(out).iter().any(|name| name.starts_with("checkpoint-"))
}

/// Starts a command, and returns once `ready` holds.
fn start(folder: &Folder, words: &str, ready: impl Fn() -> bool) -> Child {
    let mut command = folder.command(GAINSMITH, words);
    let mut child =
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("the binary");
    let begun = Instant::now();
    while !ready() {
        assert!(is_running(&mut child), "it ended before it could be interrupted");
        assert!(begun.elapsed() < Duration::from_secs(600), "it never became ready");
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

/// Stops a command for longer than any interval between checkpoints, so that one is due however fast the
/// machine is, and kills it once that is `saved`.
fn kill_after_a_checkpoint(folder: &Folder, mut child: Child, saved: impl Fn() -> bool) {
    while !saved() {
        assert!(is_running(&mut child), "it ended without a checkpoint");
        for (signal, milliseconds) in [("STOP", 1100), ("CONT", 100)] {
            folder.shell(&format!("kill -{signal} {}", child.id())).exits(0);
            std::thread::sleep(Duration::from_millis(milliseconds));
        }
    }
    assert!(child.kill().is_ok() && child.wait().is_ok_and(|status| status.code().is_none()));
}

#[test]
fn killed_training_keeps_a_rival_out_and_resumes_to_the_same_bytes() {
    let folder = Folder::new();
    let train = |out| {
        format!("train --data acts:updates.csv.gz --out {out} --float-steps 2000 --qat-steps 4000")
    };
    folder.succeeds(&train("whole"));

    let child = start(&folder, &train("broken"), || folder.has("broken"));
    kill_after_a_checkpoint(&folder, child, || has_checkpoint(&folder, "broken"));
    let rival = gainsmith_files::FolderLock::new(&folder.path().join("broken")).unwrap();
    folder.refuses(&train("broken"), "broken: another gainsmith is writing here");
    drop(rival);

    // Another training in the same folder leaves the checkpoint alone.
    folder.succeeds("train --data acts:updates.csv.gz --out broken --float-steps 5 --qat-steps 5");
    folder.succeeds(&train("broken")).says("resuming from the checkpoint at step");
    assert!(folder.read("broken/model.safetensors") == folder.read("whole/model.safetensors"));
    assert_eq!(folder.names("broken"), ["model.safetensors"]);
}

/// Release 0.1 trained as `--bypass false` does.
#[test]
fn a_training_that_began_without_a_bypass_goes_on_without() {
    let folder = Folder::new();
    folder.write("table.csv", csv("a,y", (0..999).map(|k| format!("{k},{}", k + k * k / 9999))));
    let train =
        "train --data table.csv --inputs a --targets y --float-steps 3000 --qat-steps 3000 --out m";
    let child = start(&folder, &format!("{train} --bypass false"), || folder.has("m"));
    kill_after_a_checkpoint(&folder, child, || has_checkpoint(&folder, "m"));
    let inspect = || folder.gainsmith("inspect m/model.safetensors --json").json();
    let has_bypass = || !inspect()["encoding_parameters"]["bypass"].is_null();
    folder.succeeds(train).says("resuming from the checkpoint");
    assert!(!has_bypass());
    folder.succeeds(train);
    assert!(has_bypass());
}

#[test]
fn killed_generation_resumes_to_the_same_bytes() {
    let folder = Folder::new();
    let generate = |out| format!("generate --tracks 30000 --out {out}");
    folder.succeeds(&generate("whole"));
    let mut command = folder.command(GAINSMITH, &generate("broken"));
    let child = command.env("RAYON_NUM_THREADS", "1").stdout(Stdio::null()).spawn().unwrap();
    kill_after_a_checkpoint(&folder, child, || folder.has("broken.partial/state.safetensors"));
    assert!(!folder.has("broken"));
    folder.succeeds(&generate("broken")).says("resuming after");
    assert!(folder.read("broken") == folder.read("whole"));
    assert_eq!(folder.names(""), ["broken", "whole"]);
}

#[test]
fn a_write_that_fails_midway_keeps_the_earlier_file() {
    let folder = Folder::new();
    // A limit on the size of files stands in for a full disk.
    for command in ["generate --tracks 200", &format!("export {MODEL}")] {
        folder.succeeds(&format!("{command} --out file"));
        let earlier = folder.read("file");
        let limited = format!("trap '' XFSZ; ulimit -f 16; {GAINSMITH} {command} --out file");
        folder.shell(&limited).exits(2).says("file: cannot write");
        assert!(folder.read("file") == earlier && folder.names("") == ["file"]);
        folder.write("file", "");
    }
    folder.refuses("train --data acts:updates.csv.gz --out file/below", "file/below: cannot write");
}

const SIMULATE: &str = "simulate --detector silicon --field 2T --pileup 1";

/// Each file of a subfolder, with its bytes.
fn contents(folder: &Folder, name: &str) -> Vec<(String, Vec<u8>)> {
    let files = folder.names(name).into_iter().filter(|file| !file.starts_with('.'));
    files.map(|file| (file.clone(), folder.read(&format!("{name}/{file}")))).collect()
}

#[test]
fn a_killed_simulation_keeps_a_rival_out_and_leaves_the_old_events() {
    let folder = Folder::new();
    let small = format!("{SIMULATE} --count 3 --out events");
    folder.succeeds(&small);
    let old = contents(&folder, "events");
    let second = folder.path().join("events/.gainsmith.new/event000000001-measurements.csv");
    let large = format!("{SIMULATE} --count 100000 --seed 2 --out events");
    let mut child = start(&folder, &large, || second.exists());
    let rival = folder.gainsmith(&small);
    assert!(child.kill().is_ok() && child.wait().is_ok());
    rival.exits(2).says("events: another gainsmith is writing here");
    assert!(contents(&folder, "events") == old);
    folder.succeeds(&small);
    assert!(contents(&folder, "events") == old && folder.names("events").len() == old.len());
}

#[test]
fn a_merge_that_fails_at_its_last_file_leaves_the_old_events() {
    let folder = Folder::new();
    for flags in ["--seed 1 --out events", "--shard 0/2 --out a", "--shard 1/2 --out b"] {
        folder.succeeds(&format!("{SIMULATE} --count 4 {flags}"));
    }
    let old = contents(&folder, "events");
    // Links take no room, so it is the manifest that finds the disk full.
    let merge = format!("trap '' XFSZ; ulimit -f 1; {GAINSMITH} merge a b --out events");
    folder.shell(&merge).exits(2).says("cannot write");
    assert!(contents(&folder, "events") == old && folder.names("events").len() == old.len());
    folder.succeeds("merge a b --out events");
    assert!(contents(&folder, "events").iter().zip(&old).all(|(new, old)| new != old));
}
