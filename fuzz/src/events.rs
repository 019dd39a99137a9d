//! The readers of events, and what goes with them. A form feed parts the input into the files of an event.

use std::sync::LazyLock;

use gainsmith_events::{
    BadModules, Candidates, Event, Folder, FoundVertices, Geometry, Matching, Score,
};
use gainsmith_files::{Result, Source};
use gainsmith_physics::{Detector, Field};
use gainsmith_reco::{
    Clusterer, Finder, Found, HitFitter, Ntuplet, Pitches, Survey, Tuning, rounded_hits,
};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const TRACKS: &str = "tracks";
const VERTICES: &str = "vertices";
pub const ACTS: [&str; 6] =
    ["measurements", "measurement-simhit-map", "hits", "particles", TRACKS, VERTICES];
pub const TRACKML: [&str; 4] = ["hits", "truth", "particles", TRACKS];

static FIELD: LazyLock<Field> = LazyLock::new(|| Field::along_z(2.0));
static GEOMETRY: LazyLock<Geometry> = LazyLock::new(|| {
    let source = Source::open(format!("{ROOT}/samples/events/detectors.csv.gz"));
    Geometry::new(source.and_then(Detector::from_acts_csv).expect("the sample")).expect("layers")
});
static TUNING: LazyLock<Tuning> = LazyLock::new(|| {
    let source = Source::open(format!("{ROOT}/tests/formats/tuning_v1.toml"));
    source.and_then(|source| Tuning::read(source, &GEOMETRY, &FIELD)).expect("the tests' tuning")
});

/// Reads an event and its truth, and fits and scores its candidates, and scores its vertices.
pub fn event(bytes: &[u8], parts: &[&str]) -> Result<()> {
    let place = unpack(bytes, parts);
    let (folder, warnings) = (Folder::open(place.path())?, &mut Vec::new());
    let (event, truth) = (folder.event(0, &GEOMETRY, warnings), folder.truth(0, None, warnings));
    let (candidates, _) = Candidates::read(&place.path().join(name(TRACKS)), &folder)?;
    let tracks = || candidates.of(0).map(|(_, hits)| hits);
    if let Ok(event) = event {
        let material = TUNING.material(&GEOMETRY);
        let fitter = HitFitter::new(&GEOMETRY, &FIELD, &material, HitFitter::PION_MASS);
        let ntuplet = |ids: &[u64]| {
            let position = |id| event.hits.binary_search_by_key(id, |hit| hit.id).ok();
            let hits = ids.iter().filter_map(position).map(|hit| hit as u32).collect();
            Ntuplet { hits, score: 0.0 }
        };
        let found = Found::new(tracks().map(ntuplet).collect(), Default::default(), [0.0; 4]);
        fitter.fit_ntuplets(&event, &found);
    }
    let truth = truth?;
    for mut score in [Matching::Tracks, Matching::Seeds].map(Score::new) {
        drop((score.add(&truth, tracks()), score.json()));
    }
    let (vertices, _) =
        FoundVertices::read(Source::open(place.path().join(name(VERTICES)))?, &folder)?;
    Score::new(Matching::Tracks).add_vertices(&truth, vertices.of(0));
    Ok(())
}

/// Reads one file as the hits, the particles and the tracks. The reader turns its library's panics into errors.
pub fn colliderml(bytes: &[u8]) -> Result<()> {
    let place = tempfile::tempdir().expect("a temporary folder");
    for name in ["tracker_hits", "particles"] {
        let folder = place.path().join(name);
        std::fs::create_dir(&folder)
            .and_then(|()| std::fs::write(folder.join("a.parquet"), bytes))
            .expect("a writable folder");
    }
    let aborting = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = Folder::open(place.path()).map(|folder| {
        for number in folder.numbers().take(3) {
            drop((
                folder.event(number, &GEOMETRY, &mut Vec::new()),
                folder.truth(number, Some(&GEOMETRY), &mut Vec::new()),
            ));
        }
        drop(Candidates::read(&place.path().join("particles"), &folder));
    });
    std::panic::set_hook(aborting);
    outcome
}

/// Clusters cells. The input's length chooses whether the pitch is stated.
pub fn cells(bytes: &[u8]) -> Result<()> {
    let place = unpack(bytes, &["cells", "measurements"]);
    let (folder, warnings) = (Folder::open(place.path())?, &mut Vec::new());
    let (cells, listed) =
        (folder.cells(0, &GEOMETRY, warnings)?, folder.listed(0, &GEOMETRY, warnings)?);
    let elsewhere = bytes.len().is_multiple_of(2).then_some([0.05, 0.05625].into());
    let pitches = Pitches { elsewhere, ..Pitches::default() };
    let mut survey = Survey::new(&GEOMETRY);
    survey.add(cells.all(), &listed);
    drop(Clusterer::new(&survey, &pitches).cluster(cells.all(), &listed));
    Ok(())
}

pub fn bad_modules(source: Source) -> Result<()> {
    BadModules::read(source, &GEOMETRY).map(drop)
}

/// Finds and fits a small event with a tuning.
pub fn tuning(source: Source) -> Result<()> {
    static EVENT: LazyLock<Event> = LazyLock::new(|| {
        let folder = Folder::open(format!("{ROOT}/tests/events/cells").as_ref());
        folder.and_then(|folder| folder.event(0, &GEOMETRY, &mut Vec::new())).expect("an event")
    });
    let tuning = Tuning::read(source, &GEOMETRY, &FIELD)?;
    let (tables, material) = (tuning.tables(&GEOMETRY), tuning.material(&GEOMETRY));
    if let Some(Ok(found)) = tables.map(|tables| Finder::new(&tables).find(&rounded_hits(&EVENT))) {
        HitFitter::new(&GEOMETRY, &FIELD, &material, HitFitter::PION_MASS)
            .fit_ntuplets(&EVENT, &found);
    }
    Ok(())
}

fn name(part: &str) -> String {
    format!("event000000000-{part}.csv")
}

fn unpack(bytes: &[u8], parts: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (part, contents) in parts.iter().zip(bytes.split(|&byte| byte == b'\x0c')) {
        std::fs::write(folder.path().join(name(part)), contents).expect("a writable folder");
    }
    folder
}
