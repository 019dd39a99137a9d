//! Modules of every shape that ACTS describes, their identifiers and their pixels.

use super::case;
use crate::common::{Folder, assert_above, assert_below, number, read_text, worst};

/// The column of `tracks.csv` with the number of hits.
const HITS: usize = 3;
/// The columns of `tracks.csv` with the perigee parameters.
const PERIGEE: std::ops::Range<usize> = 6..11;

/// One of the inputs, as the word of a command.
fn input(path: &str) -> String {
    format!("repo:tests/faults/inputs/{path}")
}

fn input_text(path: &str) -> String {
    read_text(&format!("tests/faults/inputs/{path}"))
}

/// The rows of `tracks.csv`, of events in which every particle is found and no track is a fake.
#[track_caller]
fn tracks(folder: &Folder, events: &str, detector: &str) -> Vec<Vec<f64>> {
    let setup = format!("--detector {detector} --field 2T");
    folder.succeeds(&format!("reconstruct --data {events} {setup} --out out"));
    let metrics = folder.metrics("out");
    assert_eq!([number(&metrics, "/efficiency"), number(&metrics, "/fake_rate")], [1.0, 0.0]);
    let numbers = |row: &str| row.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
    folder.text("out/tracks.csv").lines().skip(1).map(numbers).collect()
}

/// The tracks of an input that has its detector beside its events.
#[track_caller]
fn tracks_in(path: &str) -> Vec<Vec<f64>> {
    tracks(&Folder::new(), &input(path), &input(&format!("{path}/detectors.csv.gz")))
}

#[track_caller]
fn assert_same(mut found: Vec<Vec<f64>>, mut right: Vec<Vec<f64>>) {
    assert!(found.len() == right.len() && right.len() >= 20);
    for tracks in [&mut found, &mut right] {
        tracks.sort_by(|a, b| a[PERIGEE][2].total_cmp(&b[PERIGEE][2]));
    }
    for (found, right) in found.iter().zip(&right) {
        let error = worst(PERIGEE.map(|k| found[k] - right[k]));
        assert!(found[HITS] == right[HITS] && error < 1e-3, "{found:?}\n{right:?}");
    }
}

#[test]
fn a_rectangle_off_its_origin_gives_the_same_tracks() {
    let centred = tracks_in("rectangle-off-centre/centred");
    assert_same(tracks_in("rectangle-off-centre/shifted"), centred);
}

#[test]
fn annuli_and_sectors_give_the_tracks_of_whole_discs() {
    let (annuli, whole) =
        ("annulus-polar-measurements/annuli", tracks_in("annulus-polar-measurements/whole"));
    assert_same(tracks_in(annuli), whole.clone());

    let (folder, detector) = (Folder::new(), input_text(&format!("{annuli}/detectors.csv.gz")));
    let sectors = detector.replace(
        ",11,200,750,-0.196349541,0.196349541,0,0,0,",
        ",3,200,750,0.196349541,0,-1,-1,-1,",
    );
    assert_ne!(sectors, detector);
    folder.write("sectors.csv", sectors);
    assert_same(tracks(&folder, &input(annuli), "sectors.csv"), whole);
}

#[test]
fn strips_on_an_annulus_measure_phi_alone() {
    let (folder, annuli) = (Folder::new(), "annulus-polar-measurements/annuli");
    for part in ["measurements", "measurement-simhit-map", "hits", "particles"] {
        let name = format!("event000000000-{part}.csv");
        let text = input_text(&format!("{annuli}/{name}.gz"));
        let strips = text.replace(",1,1e-08,", ",0,1e-08,");
        assert_eq!(strips != text, part == "measurements");
        folder.write(&format!("events/{name}"), strips);
    }
    let found = tracks(&folder, "events", &input(&format!("{annuli}/detectors.csv.gz")));
    assert!(found.len() == 40 && found.iter().all(|track| track[HITS] == 10.0), "{found:?}");
}

#[test]
fn half_cylinders_older_ids_and_long_pixels_give_every_track_with_all_its_hits() {
    for (name, count) in
        [("half-cylinders", 60), ("ids-before-extra-byte", 80), ("long-pixels", 80)]
    {
        let [events, detector] =
            ["events", "detectors.csv.gz"].map(|part| input(&format!("{name}/{part}")));
        let found = tracks(&Folder::new(), &events, &detector);
        let rows = input_text(&format!("{name}/events/event000000000-measurements.csv.gz"));
        let hits = found.iter().map(|track| track[HITS] as usize).sum();
        assert_eq!((found.len(), hits), (count, rows.lines().count() - 1), "{name}");
    }
}

#[test]
fn simulated_tracks_are_found_on_every_shape() {
    let (folder, flags) = (case("every-shape"), "--detector detectors.csv --field 2T");
    folder.succeeds(&format!("simulate {flags} --count 1 --pileup 20 --out events"));
    folder.succeeds(&format!("reconstruct {flags} --data events --out out"));
    let metrics = folder.metrics("out");
    assert_above(&metrics, "/efficiency", 0.97);
    assert_below(&metrics, "/fake_rate", 0.01);
}

#[test]
fn a_shape_that_is_not_taken_is_refused_by_name() {
    let folder = case("every-shape");
    folder.write("diamonds.csv", folder.text("detectors.csv").replace(",7,11,109,", ",2,11,109,"));
    let finished = folder.gainsmith("generate --tracks 5 --detector diamonds.csv --out tracks");
    finished.exits(2).says("diamonds.csv").says("line 173").says("a diamond");
}
