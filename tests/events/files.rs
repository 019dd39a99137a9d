//! Events as files: what is read, and what is refused by name.

use std::fmt::Write;

use super::{find, with_found};
use crate::common::events::{
    MEASUREMENTS, SAMPLE_GEOMETRY, event_file, open_events, sample_part, truth, with_sample,
};
use crate::common::{Folder, csv, number, repository, rows};

#[test]
fn a_bad_hit_is_named_and_earlier_tracks_stay() {
    let (folder, text) = (with_found(), sample_part("measurements"));
    let (before, module) = (folder.tracks("clean"), rows(&text)[0][1]);
    for (row, cause) in [
        (format!("77777,{module},6,nan,1,1e-4,1e-4"), "hit 77777"),
        (format!("77777,{module},6,1,1,1e-4,inf"), "hit 77777"),
        (format!("77777,{module},6,1,1,-1e-4,1e-4"), "hit 77777 has a negative variance"),
        (format!("77777,{module},6,1,1,0,0"), "hit 77777 measures neither"),
        ("77777,12345,6,1,1,1e-4,1e-4".into(), "hit 77777 lies on module 12345"),
        ("77777,5.04403295704449e17,6,1,1,1e-4,1e-4".into(), "cannot hold every digit"),
        (format!("77777,{module},6,1"), "line 10359"),
        (format!("77777,{module},6,\"1,234\",1,1e-4,1e-4"), "save it with decimal points"),
        (format!("5,{module},6,1,1,1e-4,1e-4"), "two hits have the id 5"),
    ] {
        folder.write(MEASUREMENTS, format!("{text}{row}\n"));
        find(&folder, "clean").exits(2).says("event000000000-measurements.csv").says(cause);
    }
    assert!(folder.tracks("clean") == before);
}

#[test]
fn other_spellings_of_the_measurements_give_the_same_tracks() {
    let (folder, text) = (with_found(), sample_part("measurements"));
    let backward = |line: &str| Vec::from_iter(line.split(',').rev()).join(",") + "\n";
    for spelling in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\u{6}', "F").replace('\u{2}', "\n"),
        text.replace('\u{6}', "134").replace('\u{2}', "\""),
        text.trim_end().to_owned(),
        text.replace(',', ";"),
        text.replacen("\n7,", "\n,,,,,,\n7,", 1),
        String::from_iter(text.lines().map(backward)),
    ] {
        folder.write(MEASUREMENTS, spelling);
        find(&folder, "found").exits(0);
        assert!(folder.tracks("found") == folder.tracks("clean"));
    }
}

#[test]
fn a_fault_in_the_truth_costs_the_scores_and_not_the_tracks() {
    let folder = with_found();
    folder.write("events/event000000000-particles.csv", "vx,vy\n1,2\n");
    find(&folder, "found").exits(0).says("the tracks are not scored").says("particles.csv");
    assert!(folder.tracks("found") == folder.tracks("clean"));
}

#[test]
fn a_file_of_an_event_that_is_cut_short_is_refused() {
    let score = "score repo:samples/events/acts_tracks.csv.gz --data events";
    assert_eq!(with_sample().succeeds(score).stderr, "");
    for part in ["measurements", "measurement-simhit-map", "hits"] {
        let (folder, text) = (with_sample(), sample_part(part));
        let end = text[..text.len() / 2].rfind('\n').unwrap();
        // After a row, within its last number, and within its first.
        for length in [end + 1, end - 1, end + 2] {
            folder.write(&event_file(part), &text[..length]);
            let cause = if part == "hits" && length <= end + 1 { "hits" } else { "cut short" };
            folder.refuses(score, cause);
        }
    }
}

#[test]
fn a_folder_that_is_wrong_or_ambiguous_is_refused() {
    let folder = Folder::new();
    find(&folder, "found").exits(2).says("cannot read it as a folder of events");
    folder.write("events/notes.txt", "");
    find(&folder, "found").exits(2).says("holds no events");
    folder.write(MEASUREMENTS, sample_part("measurements"));
    folder.refuses("find --data events --field 2T --out found", "--detector");
    let other = "find --data events --detector silicon --field 2T --out found";
    folder.refuses(other, "which the detector has not");
    folder.write(&format!("{MEASUREMENTS}.gz"), "");
    find(&folder, "found").exits(2).says("is of the same event as");
}

#[test]
fn the_sample_in_trackmls_layout_gives_as_good_tracks() {
    let (folder, geometry) = (Folder::new(), &*SAMPLE_GEOMETRY);
    let events = open_events(repository("samples/events"));
    let event = events.event(0, geometry, &mut Vec::new()).unwrap();
    let hits = event.hits.iter().map(|hit| {
        let (at, id) = (geometry.position(hit), geometry.module(hit).surface.id);
        let [volume, layer, module] = [id >> 56, id >> 36 & 0xfff, id >> 8 & 0xfffff];
        format!("{},{},{},{},{volume},{layer},{module}", hit.id + 1, at.x, at.y, at.z)
    });
    let hits = csv("hit_id,x,y,z,volume_id,layer_id,module_id", hits);
    let (truth, mut links) = (truth(&with_sample()), String::from("hit_id,particle_id\n"));
    let mut particles = String::from("particle_id,vx,vy,vz,px,py,pz,q\n");
    // No double holds these ids.
    for ((particle, track), id) in truth.particles().iter().zip(truth.tracks()).zip(1_u64 << 60..) {
        let numbers = particle.vertex.iter().chain(&particle.momentum).chain([&particle.charge]);
        writeln!(particles, "{id},{}", Vec::from_iter(numbers.map(f64::to_string)).join(","))
            .unwrap();
        track.iter().for_each(|hit| writeln!(links, "{},{id}", hit + 1).unwrap());
    }
    for (part, text) in [("hits", hits), ("truth", links), ("particles", particles)] {
        folder.write(&format!("events/event000001000-{part}.csv"), text);
    }
    find(&folder, "found").exits(0);
    let metrics = folder.metrics("found");
    assert!(number(&metrics, "/efficiency") > 0.985 && number(&metrics, "/fake_rate") < 0.02);
    assert_eq!(rows(&folder.tracks("found")[0])[0][0], "1000");
}

#[test]
fn a_seed_gives_the_same_events_on_any_threads_and_never_mixes_with_others() {
    let folder = Folder::new();
    let simulate =
        |threads, flags| folder.on_threads(threads, &format!("simulate --pileup 2 {flags}"));
    simulate(1, "--count 2 --seed 4 --out one").exits(0);
    simulate(3, "--count 3 --seed 4 --out three").exits(0);
    simulate(3, "--count 2 --seed 5 --out other").exits(0);
    for name in folder.names("one").iter().filter(|name| name.ends_with(".csv")) {
        let [one, three, other] =
            ["one", "three", "other"].map(|at| folder.read(&format!("{at}/{name}")));
        assert!(one == three && (one != other || name.contains("map")), "{name}");
    }
    simulate(1, "--count 2 --out three").exits(2).says("it holds other events");
    folder.write("one/event000000000-cells.csv", "");
    simulate(1, "--count 2 --out one").exits(2).says("it holds other events");
}
