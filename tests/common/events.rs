//! The bundled event, and simulated ones.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::LazyLock;

use gainsmith_events::{Cell, Event, Geometry, Truth};
use gainsmith_files::Source;
use gainsmith_physics::Detector;
use gainsmith_reco::{Track, Tracks};

use super::{Folder, csv, read_text, repository};

/// The flags that give the detector and the field of the bundled event.
pub const SAMPLE: &str = "--detector repo:samples/events/detectors.csv.gz --field 2T";
/// The flag of a tuning on other events in the bundled event's detector.
pub const TUNING: &str = "--tuning formats:tuning_v1.toml";
/// The flag of a tuning with a selector, for the bundled event's detector.
pub const SELECTING: &str = "--tuning formats:selector_v1";
/// The flags of electrons in the built-in tracker, with a tuning that has their network.
pub const ELECTRONS: &str =
    "--particle electron --detector silicon --field 2T --tuning formats:electron_v2";
/// The flag of a tuning of all passes in the built-in tracker, with bad modules, misalignment and all four networks.
pub const PASSES: &str = "--tuning formats:passes_v3";
/// The flags of the built-in silicon tracker in a uniform field.
pub const SILICON: &str = "--detector silicon --field 2T";
/// The measurements of the first event in a test's folder.
pub const MEASUREMENTS: &str = "events/event000000000-measurements.csv";

pub static SAMPLE_GEOMETRY: LazyLock<Geometry> =
    LazyLock::new(|| geometry("samples/events/detectors.csv.gz"));

/// A command on the folder `events`, in the bundled event's detector and with the stored tuning.
pub fn on_sample(command: &str) -> String {
    format!("{command} --data events {SAMPLE} {TUNING}")
}

/// The detector in one of the repository's files of ACTS.
pub fn acts_detector(path: &str) -> Detector {
    Source::open(repository(path)).and_then(Detector::from_acts_csv).expect("a detector")
}

pub fn geometry(path: &str) -> Geometry {
    Geometry::new(acts_detector(path)).expect("layers")
}

/// The detector of a description in TOML.
pub fn described(text: &str) -> Detector {
    Detector::from_toml(Source::from_bytes("detector", text)).expect("a description")
}

/// A detector with parts of cylinders, rectangles off their origin, stereo annuli, sectors and turned trapezoids.
pub fn every_shape() -> Detector {
    acts_detector("tests/faults/inputs/every-shape/detectors.csv")
}

/// One of the bundled event's files, such as `measurements`.
pub fn sample_part(part: &str) -> String {
    read_text(&format!("samples/events/event000000000-{part}.csv.gz"))
}

/// The path of a file of the first event in a test's folder.
pub fn event_file(part: &str) -> String {
    format!("events/event000000000-{part}.csv")
}

/// A folder whose `events` holds the bundled event, unpacked.
pub fn with_sample() -> Folder {
    let folder = Folder::new();
    for part in ["measurements", "measurement-simhit-map", "hits", "particles"] {
        folder.write(&event_file(part), sample_part(part));
    }
    folder
}

pub fn open_events(path: impl AsRef<Path>) -> gainsmith_events::Folder {
    gainsmith_events::Folder::open(path.as_ref()).expect("events")
}

/// The truth of the first event in the folder's `events`.
pub fn truth(folder: &Folder) -> Truth {
    open_events(folder.path().join("events")).truth(0, None, &mut Vec::new()).expect("their truth")
}

/// The cells and the listed measurements of the first event in a folder of the repository.
pub fn cells_and_hits(path: &str, geometry: &Geometry) -> (Vec<Cell>, Event) {
    let (events, warnings) = (open_events(repository(path)), &mut Vec::new());
    let cells = events.cells(0, geometry, warnings).expect("cells").all().to_vec();
    (cells, events.listed(0, geometry, warnings).expect("measurements"))
}

/// Each track of `made`, with the track of `expected` that has the same hits, if there is one.
pub fn with_same_hits<'a>(made: &'a Tracks, expected: &'a Tracks) -> Vec<(&'a Track, &'a Track)> {
    let by_hits: HashMap<_, _> =
        expected.rows.iter().map(|track| (expected.hits_of(track), track)).collect();
    made.rows.iter().filter_map(|track| Some((track, *by_hits.get(made.hits_of(track))?))).collect()
}

/// A `track_hits.csv` of event 0, in which each track has its position for a number.
pub fn track_hits<'a>(tracks: impl IntoIterator<Item = &'a Vec<u64>>) -> String {
    let rows =
        (0..).zip(tracks).flat_map(|(k, hits)| hits.iter().map(move |id| format!("0,{k},{id}")));
    csv("event,track,measurement_id", rows)
}

/// The description of barrels of pixels at these radii, whose half lengths are `elongation` times the radii.
pub fn barrels(radii: &[u32], elongation: u32, x0: f64) -> String {
    let mut text =
        format!("sensors.pixel = {{ x0 = {x0}, resolution = {{ loc0 = 0.01, loc1 = 0.01 }} }}\n");
    for radius in radii {
        let half_length = elongation * radius;
        _ = writeln!(
            text,
            "[[cylinder]]\nsensor = \"pixel\"\nradius = {radius}\nhalf_length = {half_length}"
        );
    }
    text
}
