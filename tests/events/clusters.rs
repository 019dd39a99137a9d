//! Clusters of cells: beside ACTS's, in odd and bad files, and in a whole reconstruction.

use std::collections::HashMap;

use gainsmith_events::{Cell, Cells, Event, Geometry};
use gainsmith_files::Source;
use gainsmith_physics::Detector;
use gainsmith_reco::{Clustered, Clusterer, Pitches, Survey, Unclustered};

use crate::common::events::{SAMPLE, SAMPLE_GEOMETRY, TUNING, cells_and_hits};
use crate::common::{Folder, assert_above, number, read_text, rows, worst};

const PITCH: [f64; 2] = [0.05, 0.05625];

fn cells_text(folder: &str) -> String {
    read_text(&format!("tests/events/{folder}/event000000000-cells.csv.gz"))
}

fn read(folder: &str) -> (Vec<Cell>, Event) {
    cells_and_hits(&format!("tests/events/{folder}"), &SAMPLE_GEOMETRY)
}

fn with_pitch(pitch: [f64; 2], cells: &[Cell], listed: &Event) -> Result<Clustered, Unclustered> {
    let pitches = Pitches { elsewhere: Some(pitch.into()), ..Pitches::default() };
    Clusterer::new(&Survey::new(&SAMPLE_GEOMETRY), &pitches).cluster(cells, listed)
}

#[test]
fn each_cluster_has_the_cells_and_the_place_of_actss() {
    for folder in ["cells", "cells/crowded"] {
        let ((cells, listed), text) = (read(folder), cells_text(folder));
        let mut counts = HashMap::<u64, u32>::new();
        rows(&text).iter().for_each(|row| *counts.entry(row[1].parse().unwrap()).or_default() += 1);
        let Clustered { event, clusters, left_out, .. } =
            with_pitch(PITCH, &cells, &listed).unwrap();
        assert_eq!(HashMap::from_iter(clusters.iter().map(|one| (one.hit.id, one.cells))), counts);
        assert_eq!((left_out, event.hits.len()), (0, listed.hits.len()));
        let variance = PITCH.map(|pitch| pitch * pitch / 12.0);
        for (hit, acts) in event.hits.iter().zip(&listed.hits) {
            assert!(worst([0, 1].map(|k| hit.local[k] - acts.local[k])) < 3e-6);
            let has_cells = counts.contains_key(&hit.id);
            assert!(if has_cells { hit.variance == variance } else { hit == acts });
        }
    }
}

#[test]
fn the_listed_measurements_show_the_pitch_exactly() {
    for folder in ["cells", "cells/crowded"] {
        let (cells, listed) = read(folder);
        let (mut survey, unstated) = (Survey::new(&SAMPLE_GEOMETRY), Pitches::default());
        let without_pitch = Clusterer::new(&survey, &unstated);
        let unlisted = without_pitch.cluster(&cells, &Event::default());
        assert!(matches!(unlisted, Err(Unclustered::NoPitch { cell: 0, .. })));
        let Clustered { event, unplaced, .. } = without_pitch.cluster(&cells, &listed).unwrap();
        assert!(event == listed && unplaced > 0);
        survey.add(&cells, &listed);
        let learned = Clusterer::new(&survey, &unstated).cluster(&cells, &listed);
        assert!(learned.unwrap() == with_pitch(PITCH, &cells, &listed).unwrap());
    }
}

#[test]
fn no_order_of_the_cells_and_no_number_of_threads_changes_a_bit() {
    let (mut cells, _) = read("cells");
    let weaker = |cell: &Cell| Cell::new(cell.module, cell.channels, 0.3 * cell.value);
    cells.extend(cells.clone().iter().map(weaker));
    let expected = with_pitch(PITCH, &cells, &Event::default()).unwrap();
    assert!(expected.event.hits.iter().map(|hit| hit.id).eq(0..expected.clusters.len() as u64));
    for threads in [1, 5] {
        cells.sort_by_key(|cell| cell.value.to_bits().wrapping_mul(0x9e37_79b9 + threads));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build().unwrap();
        assert!(pool.install(|| with_pitch(PITCH, &cells, &Event::default())).unwrap() == expected);
    }
}

#[test]
fn a_full_module_a_dotted_one_and_a_stuck_channel_are_clustered() {
    let module = read("cells/crowded").0[0].module;
    let sizes = |channels: &dyn Fn(u32, u32) -> Option<[u32; 2]>| {
        let all =
            (0..336).flat_map(|row| (0..1280).filter_map(move |column| channels(row, column)));
        let cells = Vec::from_iter(all.map(|channels| Cell::new(module, channels, 1.0)));
        let clusters = with_pitch(PITCH, &cells, &Event::default()).unwrap().clusters;
        (clusters.len(), clusters[0].cells, clusters[0].size)
    };
    assert_eq!(sizes(&|row, column| Some([row, column])), (1, 336 * 1280, [336, 1280]));
    assert_eq!(sizes(&|row, column| Some([row & !1, column & !1])), (168 * 640, 1, [1, 1]));
    assert_eq!(sizes(&|row, column| Some([row % 2, column % 2])), (1, 4, [2, 2]));
}

#[test]
fn a_cluster_takes_one_listed_id_and_one_that_meets_none_is_numbered_on() {
    let (mut cells, mut listed) = read("cells/crowded");
    let (first, last) = (listed.hits[0], listed.hits[listed.hits.len() - 1].id);
    let mut neighbour = first;
    (neighbour.id, neighbour.local[0]) = (last + 1, first.local[0] + 0.001);
    listed.hits.push(neighbour);
    cells.push(Cell::new(first.module, [0, 0], 1.0));
    let Clustered { event, clusters, left_out, .. } = with_pitch(PITCH, &cells, &listed).unwrap();
    assert_eq!((clusters[0].hit.id, clusters[0].is_listed, left_out), (last + 2, false, 1));
    assert!(event.hit(first.id).is_some() && event.hit(neighbour.id).is_none());
}

#[test]
fn a_pitch_in_the_detectors_file_comes_before_any_other() {
    let text = read_text("samples/events/detectors.csv.gz").replace(",-1,-1\n", ",0.05,0.05625\n");
    let geometry =
        Geometry::new(Detector::from_acts_csv(Source::from_bytes("d", text)).unwrap()).unwrap();
    let ((cells, listed), mut pitches) = (read("cells"), Pitches::default());
    pitches.elsewhere = Some([0.1; 2].into());
    let clustered = Clusterer::new(&Survey::new(&geometry), &pitches).cluster(&cells, &listed);
    assert!(clustered.unwrap() == with_pitch(PITCH, &cells, &listed).unwrap());
}

#[test]
fn a_bad_cell_is_named_with_its_line() {
    let module = SAMPLE_GEOMETRY.id_of(read("cells/crowded").0[0].module);
    for (row, cause) in [
        ("12345,1,1,1".into(), "line 3, column 1: this cell lies on module 12345"),
        ("5.76460889742409e17,1,1,1".into(), "cannot hold every digit"),
        (format!("{module},-1,1,1"), "line 3, column 2: expected a whole number"),
        (format!("{module},1,1.5,1"), "line 3, column 3: expected a whole number"),
        (format!("{module},1,4294967296,1"), "no module has a channel 4294967296"),
        (format!("{module},1,1,nan"), "line 3, column 4: expected a finite number"),
        (format!("{module},1,1,-2e31"), "line 3, column 4: a cell's value must lie between"),
        (format!("{module},1"), "line 3"),
    ] {
        let text = format!("geometry_id,channel0,channel1,value\n{module},1,1,1\n{row}\n");
        let source = Source::from_bytes("cells.csv", text);
        let error = Cells::read(source, &SAMPLE_GEOMETRY, &mut Vec::new()).unwrap_err().to_string();
        assert!(error.starts_with("cells.csv: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn the_chain_begins_with_the_cells_unless_they_are_ignored() {
    let folder = Folder::new();
    let reconstruct =
        |flags: &str| folder.gainsmith(&format!("reconstruct {SAMPLE} {TUNING} {flags}"));
    reconstruct("--data repo:tests/events/cells --out both").exits(0);
    let (metrics, clusters) = (folder.metrics("both"), folder.text("both/clusters.csv"));
    assert_above(&metrics, "/efficiency", 0.95);
    assert_above(&metrics, "/stage_ms/clustering", 0.0);
    assert_eq!(number(&metrics, "/counts/cells"), rows(&cells_text("cells")).len() as f64);
    assert_eq!(number(&metrics, "/counts/clusters"), rows(&clusters).len() as f64);

    reconstruct("--data repo:tests/events/cells --ignore-cells --out both").exits(0);
    assert!(!folder.has("both/clusters.csv"));

    folder.write("only/event000000000-cells.csv", cells_text("cells"));
    reconstruct("--data only --out pixels").exits(2).says("cells.csv: line 2").says("--pitch");
    let pitched = "--data only --pitch 0.05,0.05625 --out pixels";
    reconstruct(&format!("{pitched} --pitch 8:0.1,0.1")).exits(2).says("channels");
    reconstruct(pitched).exits(0);
    assert!(rows(&folder.tracks("pixels")[1]).len() as f64 > 0.7 * number(&metrics, "/tracks"));
    assert_eq!(rows(&folder.text("pixels/clusters.csv")).len(), rows(&clusters).len());
}
