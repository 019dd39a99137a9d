//! Event files as ACTS and traccc write them.

use std::fmt::Write;

use gainsmith_events::{Cell, Event, Geometry};

use gainsmith_physics::Shape;
use gainsmith_reco::{Clustered, Clusterer, Pitch, Pitches, Survey, Unclustered};

use super::case;
use crate::common::events::{
    MEASUREMENTS, SAMPLE_GEOMETRY, SILICON, TUNING, cells_and_hits, event_file, every_shape,
    geometry, on_sample, open_events, sample_part, track_hits, truth, with_sample,
};
use crate::common::{Folder, csv, number, worst};

const SCORE: &str = "score repo:samples/events/acts_tracks.csv.gz --data events --json";

/// The first event of `events`, in the sample's detector.
fn event(folder: &Folder) -> Event {
    let events = open_events(folder.path().join("events"));
    events.event(0, &SAMPLE_GEOMETRY, &mut Vec::new()).expect("an event")
}

/// A case's detector, cells and listed measurements.
fn with_cells(name: &str) -> (Geometry, Vec<Cell>, Event) {
    let inputs = format!("tests/faults/inputs/{name}");
    let geometry = geometry(&format!("{inputs}/detectors.csv.gz"));
    let (cells, listed) = cells_and_hits(&inputs, &geometry);
    (geometry, cells, listed)
}

/// One pitch for every module, or none if there are no numbers.
fn everywhere(numbers: &[f64]) -> Pitches {
    Pitches { elsewhere: Pitch::try_from(numbers.to_vec()).ok(), ..Pitches::default() }
}

#[test]
fn clusters_lie_on_their_measurements_wherever_the_grids_begin() {
    for name in ["cell-grid-wider-than-module", "cells-grid-not-the-module"] {
        let (geometry, cells, listed) = with_cells(name);
        let mut survey = Survey::new(&geometry);
        survey.add(&cells, &listed);
        for pitch in [&[][..], &[0.05, 0.05]] {
            let Clustered { event, clusters, left_out, unplaced, .. } =
                Clusterer::new(&survey, &everywhere(pitch)).cluster(&cells, &listed).unwrap();
            assert_eq!((left_out, unplaced, event.hits.len()), (0, 0, listed.hits.len()), "{name}");
            assert!(clusters.len() >= 240 && clusters.iter().all(|cluster| cluster.is_listed));
            let pairs = event.hits.iter().zip(&listed.hits);
            assert!(worst(pairs.flat_map(|(a, b)| [0, 1].map(|k| a.local[k] - b.local[k]))) < 1e-4);
        }
        let wrong = Clusterer::new(&survey, &everywhere(&[0.05, 0.055])).cluster(&cells, &listed);
        assert!(matches!(wrong, Err(Unclustered::OtherPitch { axis: 1, shown: 0.05, .. })));
    }
}

#[test]
fn cells_alone_are_not_placed_in_one_of_several_grids() {
    let (geometry, cells, listed) = with_cells("cells-grid-not-the-module");
    let mut survey = Survey::new(&geometry);
    survey.add(&cells, &listed);
    let alone = Clusterer::new(&survey, &everywhere(&[0.05; 2])).cluster(&cells, &Event::default());
    assert!(matches!(alone, Err(Unclustered::SeveralGrids { volume: 8, .. })));
}

#[test]
fn a_stated_grid_places_cells_alone() {
    let (geometry, cells, listed) = with_cells("cell-grid-wider-than-module");
    let (survey, unlisted) = (Survey::new(&geometry), Event::default());
    let alone =
        |pitch: &[f64]| Clusterer::new(&survey, &everywhere(pitch)).cluster(&cells, &unlisted);
    assert!(alone(&[0.05; 2]).unwrap_err().to_string().contains("give its numbers of channels"));
    let clusters = alone(&[0.05, 0.05, 1080.0, 16000.0]).unwrap().event.hits;
    assert!(clusters.len() >= 240);
    for cluster in clusters {
        let mut nearby = listed.hits.iter().filter(|hit| hit.module == cluster.module);
        assert!(nearby.any(|hit| worst([0, 1].map(|k| hit.local[k] - cluster.local[k])) < 1e-4));
    }
}

#[test]
fn a_grid_lies_about_the_middle_of_a_rectangle_that_is_off_its_origin() {
    let geometry = Geometry::new(every_shape()).unwrap();
    let mut modules = geometry.detector().modules().iter().zip(0..);
    let off_origin = modules.find(|(module, _)| {
        let is_trapezoid = matches!(module.surface.shape, Shape::Trapezoid { .. });
        is_trapezoid && module.local_middle()[1].abs() > 1.0
    });
    let (module, index) = off_origin.unwrap();
    let clusterer = Clusterer::new(&Survey::new(&geometry), &everywhere(&[0.1, 0.1, 11.0, 21.0]));
    let made = clusterer.cluster(&[Cell::new(index, [5, 10], 1.0)], &Event::default()).unwrap();
    assert!(worst([0, 1].map(|k| made.event.hits[0].local[k] - module.local_middle()[k])) < 1e-9);
}

#[test]
fn a_negative_cell_gets_no_weight() {
    let folder = Folder::new();
    let module = sample_part("measurements").split(['\n', ',']).nth(8).unwrap().to_owned();
    let cells =
        format!("geometry_id,channel0,channel1,value\n{module},9,5,1\n{module},10,5,-0.02\n");
    folder.write(&event_file("cells"), cells);
    let (events, mut warnings) = (open_events(folder.path().join("events")), Vec::new());
    let cells = events.cells(0, &SAMPLE_GEOMETRY, &mut warnings).unwrap();
    assert!(warnings[0].ends_with("line 3: cells with a negative value, which get no weight: 1"));
    let clusterer = Clusterer::new(&Survey::new(&SAMPLE_GEOMETRY), &everywhere(&[0.05; 2]));
    let hits = clusterer.cluster(cells.all(), &Event::default()).unwrap().event.hits;
    assert!(hits.len() == 1 && (hits[0].local[0] - (9.5 * 0.05 - 8.4)).abs() < 1e-9);
}

#[test]
fn the_key_says_what_is_measured_and_a_global_position_may_be_missing() {
    let (folder, text) = (with_sample(), sample_part("measurements"));
    let right = event(&folder);
    assert!(right.hits.iter().any(|hit| !hit.is_2d()));
    for (keys, other, global) in [
        (["\u{2}", "\u{6}"], "0", "nan,nan,nan"),
        (["2", "6"], "7.5", "-nan,-nan,-nan"),
        (["\n", "F"], "nan", ",,"),
        (["66", "70.0"], "0", "NaN,NaN,NaN"),
    ] {
        let mut spelled = format!("{},global_x,global_y,global_z\n", text.lines().next().unwrap());
        for line in text.lines().skip(1) {
            let mut cells = Vec::from_iter(line.split(','));
            if cells[2] == "\u{2}" {
                (cells[2], cells[4], cells[6]) = (keys[0], other, "0.0025");
            } else {
                cells[2] = keys[1];
            }
            writeln!(spelled, "{},{global}", cells.join(",")).unwrap();
        }
        folder.write(MEASUREMENTS, spelled);
        assert!(event(&folder) == right, "{keys:?}");
    }
}

#[test]
fn strips_that_measure_loc1_are_no_pixels() {
    let folder = case("loc1-strips-count-as-pixels");
    folder.write("none.csv", "event,track,measurement_id\n");
    let score = folder.succeeds("score none.csv --data . --seeds --json").json();
    assert_eq!(score["particles"], 20);
}

#[test]
fn the_simulations_particles_come_before_the_generators() {
    let right = with_sample().succeeds(SCORE).json();
    let particles = sample_part("particles");
    for name in ["particles_simulated", "particles_initial"] {
        let folder = with_sample();
        folder.write(&event_file("particles"), particles.lines().next().unwrap());
        folder.write(&event_file(name), &particles);
        assert_eq!(folder.succeeds(SCORE).json(), right);
    }
}

#[test]
fn the_tracks_of_particles_that_are_not_listed_are_no_fakes() {
    let folder = with_sample();
    let right = folder.succeeds(SCORE).json();
    let particles = sample_part("particles");
    let every_other = String::from_iter(particles.split_inclusive('\n').step_by(2));
    folder.write(&event_file("particles"), every_other);
    let score = folder.succeeds(SCORE).says("particles that are not listed").json();
    assert_eq!(score["fake_rate"], right["fake_rate"]);
    assert!(number(&score, "/particles") < 0.6 * number(&right, "/particles"));
}

#[test]
fn true_hits_that_were_sorted_are_refused() {
    let folder = Folder::new();
    folder.succeeds(&format!("simulate --count 1 --pileup 10 {SILICON} --out events"));
    folder.write("true.csv", track_hits(&truth(&folder).tracks()));
    let (score, hits) = ("score true.csv --data events", folder.text(&event_file("hits")));
    folder.succeeds(score);
    let module = |line: &str| line.split(',').nth(5).unwrap().to_owned();
    let mut by_particle = Vec::from_iter(hits.lines().skip(1));
    let mut within_modules = by_particle.clone();
    by_particle.sort_unstable();
    within_modules.chunk_by_mut(|a, b| module(a) == module(b)).for_each(<[_]>::reverse);
    for (rows, cause) in [(by_particle, "lies on module"), (within_modules, "from their true hits")]
    {
        folder.write(&event_file("hits"), csv(hits.lines().next().unwrap(), rows));
        folder.refuses(score, "do not go together").says(cause);
    }
}

#[test]
fn an_event_that_cannot_be_read_is_not_passed_over() {
    for (name, cause) in [
        ("event000000001-measurements.csv.bz2", "is packed with bzip2"),
        ("event000000001.tar.bz2", "is of event 1, which has no file"),
    ] {
        let folder = with_sample();
        folder.write(&format!("events/{name}"), "BZh91AY&SY");
        folder.refuses(&on_sample("find --out found"), name).says(cause);
    }
    let folder = with_sample();
    for other in ["measurements.csv.bak", "tracks_ckf.csv"] {
        folder.write(&format!("events/event000000000-{other}"), "");
    }
    folder.succeeds(SCORE);
    folder.write(&(event_file("particles_simulated") + ".part"), "");
    folder.refuses(SCORE, "particles_simulated.csv.part: has an ending");
}

#[test]
fn tracks_in_the_order_of_events_are_held_an_event_at_a_time() {
    let folder = Folder::new();
    (0..4).for_each(|number| folder.write(&format!("event00000000{number}-measurements.csv"), ""));
    let events = open_events(folder.path());
    // The hits of each event that is given before the reading ends, at a row that repeats a hit or at the end.
    let seen = |rows: &str| {
        folder.write("tracks.csv", format!("event,track,measurement_id\n{rows}"));
        let (path, mut seen) = (folder.path().join("tracks.csv"), Vec::new());
        _ = gainsmith_events::Candidates::for_each_event(&path, &events, |held| {
            seen.push(held.of(seen.len() as u64).map(|(_, hits)| hits.len()).sum::<usize>());
            Ok(())
        });
        seen
    };
    assert_eq!(seen("0,0,1\n0,0,2\n3,0,1\n3,0,1\n"), [2, 0, 0]);
    assert_eq!(seen("0,0,1\n2,0,1\n0,0,2\n"), [2, 0, 1, 0]);
}

#[test]
fn a_config_stands_in_only_for_what_it_states() {
    let folder = with_sample();
    let find =
        |flags: &str| folder.gainsmith(&format!("find --data events {TUNING} --out found {flags}"));
    let detector = "--detector repo:samples/events/detectors.csv.gz";
    folder.write("gate.toml", "[chain_gate]\nmax_efficiency_loss = 0.002\n");
    folder.write("field.toml", "[generate]\nfield = \"2T\"\n");
    for flags in [format!("{detector} --config gate.toml"), "--config field.toml".into()] {
        find(&flags).exits(2).says("give both `--detector` and `--field`");
    }
    find(&format!("{detector} --config field.toml")).exits(0);
}

#[test]
fn events_that_are_replaced_while_they_are_read_are_not_mixed() {
    let folder = Folder::new();
    let simulate = "simulate --count 1 --pileup 0 --out events --seed";
    folder.succeeds(&format!("{simulate} 1"));
    let events = open_events(folder.path().join("events"));
    events.truth(0, None, &mut Vec::new()).unwrap();
    folder.succeeds(&format!("{simulate} 2"));
    let error = events.truth(0, None, &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("has replaced its files"), "{error}");
}
