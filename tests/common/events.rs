//! The bundled event, and simulated ones.

use std::fmt::Write;
use std::path::Path;

use gainsmith_events::Truth;
use gainsmith_files::Source;
use gainsmith_physics::Detector;

use super::{Folder, repository};

/// The flags that the bundled event needs, and those of a tuning on other events in its detector.
pub const SAMPLE: &str = "--detector repo:samples/events/detectors.csv.gz --field 2T";
pub const TUNING: &str = "--tuning repo:tests/formats/tuning_v1.toml";
/// Another, with a selector.
pub const SELECTING: &str = "--tuning repo:tests/formats/selector_v1";

/// Parts of cylinders, rectangles off their origin, stereo annuli, sectors and turned trapezoids.
pub fn every_shape() -> Detector {
    let source = Source::open(repository("tests/faults/inputs/every-shape/detectors.csv"));
    source.and_then(Detector::from_acts_csv).expect("a detector")
}

/// One of the bundled event's files, such as `measurements`.
pub fn sample_part(part: &str) -> String {
    let path = repository(&format!("samples/events/event000000000-{part}.csv.gz"));
    Source::open(path).and_then(Source::read_text).expect("the sample")
}

/// A folder whose `events` holds the bundled event, unpacked.
pub fn with_sample() -> Folder {
    let folder = Folder::new();
    for part in ["measurements", "measurement-simhit-map", "hits", "particles"] {
        folder.write(&format!("events/event000000000-{part}.csv"), sample_part(part));
    }
    folder
}

/// The truth of the first event in `events`.
pub fn truth(events: &Path) -> Truth {
    let events = gainsmith_events::Folder::open(events).expect("events");
    events.truth(0, None, &mut Vec::new()).expect("their truth")
}

/// A `track_hits.csv` of event 0, in which each track has its position for a number.
pub fn track_hits<'a>(tracks: impl IntoIterator<Item = &'a Vec<u64>>) -> String {
    let mut text = String::from("event,track,measurement_id\n");
    for (track, hits) in tracks.into_iter().enumerate() {
        hits.iter().for_each(|hit| _ = writeln!(text, "0,{track},{hit}"));
    }
    text
}

/// The description of barrels of pixels at these radii, whose half lengths are `elongation` times those.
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
