//! Scores anybody's tracks against the truth of their events.

use std::iter::zip;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};

use gainsmith_events::{
    Acceptance, Candidates, Folder, FoundVertices, Matching, Score, Spectrometer, UnknownHit,
};
use gainsmith_files::{Hint, Invalid, Source, Validate};
pub use gainsmith_report::tracks::Comparison;

use crate::chain::in_order;
use crate::outputs::{self, SCORE_FILES};
use crate::progress::{Steps, warn_of};
use crate::{Error, FieldChoice, Progress, Result, Setup};

/// The events whose tracks may wait for their truth.
const AHEAD: usize = 2;

/// What [`score`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The tracks of each reconstruction: a file of `event,track,measurement_id`, or ColliderML's `tracks`.
    pub tracks: Vec<PathBuf>,
    /// A folder for `score.json` and `score.html`.
    pub out: Option<PathBuf>,
    /// The folder of events. Each counts, with or without tracks.
    pub data: PathBuf,
    /// The rule by which a track is matched to a particle.
    pub matching: Matching,
    /// The events' detector. A forward spectrometer is scored by other figures, and any other detector tells which hits
    /// are pixels.
    pub detector: Option<PathBuf>,
    /// A table of primary vertices with `event` and `z`, in which the hardest of each event comes first.
    pub vertices: Option<PathBuf>,
    /// The cuts that define the efficiencies.
    pub acceptance: Acceptance,
}

impl Options {
    /// Options that score whole tracks.
    pub fn new(tracks: Vec<PathBuf>, data: impl Into<PathBuf>) -> Self {
        Self {
            tracks,
            out: None,
            data: data.into(),
            matching: Matching::Tracks,
            detector: None,
            vertices: None,
            acceptance: Acceptance::default(),
        }
    }
}

/// Measures the efficiency, the fakes and the duplicates, and those of any vertices.
pub fn score(options: &Options, progress: &dyn Progress) -> Result<Comparison> {
    let Options { tracks, data, vertices, acceptance, out, .. } = options;
    acceptance.validate()?;
    Invalid::unless_in("the number of files of tracks", tracks.len(), 1..=Comparison::MOST)?;
    if tracks.len() > 1 && vertices.is_some() {
        return Err(Error::options("vertices are scored with the tracks of one reconstruction"));
    }
    let folder = Folder::open(data)?;
    let inputs = tracks.iter().chain(vertices).chain(folder.files());
    let out = out.as_ref().map(|path| outputs::score_folder(path, inputs)).transpose()?;
    out.iter().try_for_each(|out| out.reserve(SCORE_FILES))?;
    let names = tracks.iter().map(|file| file.display().to_string());
    let comparison = Comparison(names.zip(score_files(&folder, options, progress)?).collect());
    if let Some(out) = out {
        outputs::write_each(
            &out,
            SCORE_FILES,
            [format!("{:#}\n", comparison.json()), comparison.html()],
        )?;
        outputs::commit(out, progress)?;
    }
    Ok(comparison)
}

/// Reads each file of tracks on a thread of its own, and the truth of several events at a time.
fn score_files(
    folder: &Folder,
    Options { tracks, matching, detector, vertices, acceptance, .. }: &Options,
    progress: &dyn Progress,
) -> Result<Vec<Score>> {
    let vertices = vertices.as_ref().map(|path| FoundVertices::read(Source::open(path)?, folder));
    let (vertices, warnings) = vertices.transpose()?.unzip();
    warn_of(progress, &warnings.unwrap_or_default());
    let setup = detector.as_ref().map(|name| Setup::new(name, FieldChoice::Solenoid));
    let geometry = setup.as_ref().map(Setup::geometry).transpose()?;
    let forward =
        geometry.as_ref().and_then(|geometry| Some((geometry, Spectrometer::of(geometry)?)));
    let empty = match &forward {
        None => Score::new(*matching).within(*acceptance),
        Some(_) if vertices.is_some() || *acceptance != Acceptance::default() => {
            return Err(Error::options(
                "a forward spectrometer is scored by its stations, without cuts or vertices",
            ));
        }
        Some((_, spectrometer)) if *matching == Matching::Tracks => {
            Score::of_spectrometer(spectrometer)
        }
        Some(_) => {
            return Err(Error::options("a forward spectrometer has no pixels, and so no seeds"));
        }
    };
    let read_truth = |_, &number: &u64| {
        let mut warnings = Vec::new();
        let mut truth = folder.truth(number, geometry.as_ref(), &mut warnings)?;
        if let Some((geometry, _)) = forward {
            folder.read_sides(number, geometry, &mut truth)?;
        }
        Ok((number, truth, warnings))
    };
    let (numbers, mut scores) = (Vec::from_iter(folder.numbers()), vec![empty; tracks.len()]);
    let (steps, mut done) = (Steps::begin(progress, numbers.len() as u64), 0);
    std::thread::scope(|scope| {
        let readers = Vec::from_iter(tracks.iter().map(|file| {
            let (sender, receiver) = sync_channel(AHEAD);
            scope.spawn(move || send_tracks(file, folder, sender, progress));
            (file, receiver)
        }));
        in_order(&numbers, read_truth, |(number, truth, warnings)| {
            for ((file, reader), score) in zip(&readers, &mut scores) {
                let candidates = reader.recv().expect("a reader gives each event or an error")?;
                let sided = candidates.sided(number);
                if detector.is_none() && sided.iter().flatten().any(|(_, side)| side.is_some()) {
                    let cause = "it has sides of wires, and a forward spectrometer's tracks are scored by their stations";
                    return Err(
                        gainsmith_files::Error::new(file, Hint::NameDetector.after(cause)).into()
                    );
                }
                score
                    .add_sided(&truth, &sided)
                    .map_err(|UnknownHit(hit)| candidates.unknown(number, hit))?;
                vertices
                    .iter()
                    .for_each(|vertices| score.add_vertices(&truth, vertices.of(number)));
            }
            warn_of(progress, &warnings);
            done += 1;
            steps.reach(done);
            Ok(())
        })
    })?;
    Ok(scores)
}

/// Sends the tracks of each event in turn, or else an error, until nobody waits for them.
fn send_tracks(
    file: &Path,
    folder: &Folder,
    sender: SyncSender<gainsmith_files::Result<Candidates>>,
    progress: &dyn Progress,
) {
    let send =
        |tracks| sender.send(Ok(tracks)).map_err(|why| gainsmith_files::Error::new(file, why));
    match Candidates::for_each_event(file, folder, send) {
        Ok(warnings) => warn_of(progress, &warnings),
        Err(error) => _ = sender.send(Err(error)),
    }
}
