//! Joins the shards of a `find`, a `reconstruct` or a `sweep` into what one machine would have written.

use std::path::{Path, PathBuf};

use gainsmith_files::{FolderLock, Outputs, Source};

use crate::chain::Recorder;
use crate::config::Subject;
use crate::progress::Steps;
use crate::shard::{Record, SHARD_FILE, Work};
use crate::sweep::{FILES, Sweep, TRIAL_FILES};
use crate::{Error, Progress, Result, TrackReport};

/// What [`merge`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder of each shard, in any order.
    pub shards: Vec<PathBuf>,
    /// The folder to write.
    pub out: PathBuf,
}

impl Options {
    /// With every other option at its default.
    pub fn new(shards: Vec<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self { shards, out: out.into() }
    }
}

/// What the whole job gives.
pub enum Merged {
    /// That of `find` or `reconstruct`.
    Tracks(Box<TrackReport>),
    /// That of `sweep`.
    Sweep(Sweep),
}

/// Fails unless these are all the shards of one job, each once.
pub fn merge(Options { shards, out }: &Options, progress: &dyn Progress) -> Result<Merged> {
    let (folders, records) =
        (in_order(shards)?, Vec::from_iter(shards.iter().map(|own| own.join(SHARD_FILE))));
    let _lock = FolderLock::new(out)?;
    if let Some(own) = shards.iter().find(|own| own.canonicalize().ok() == out.canonicalize().ok())
    {
        return Err(Error::unsuitable(
            own.display(),
            "is a shard, and cannot take the merged files too",
        ));
    }
    let (mut tracks, mut sweep) = (None::<(Recorder, Box<TrackReport>)>, None::<(Subject, Vec<_>)>);
    let steps = Steps::begin(progress, folders.len() as u64);
    for (folder, done) in folders.into_iter().zip(1..) {
        match Record::read(folder)?.work {
            Work::Tracks { tables, rows, report } => {
                let (recorder, _) = match &mut tracks {
                    Some(begun) => {
                        begun.1.absorb(*report);
                        begun
                    }
                    none => none.insert((Recorder::new(out, (tables, false), &records)?, report)),
                };
                recorder.copy(folder, &rows)?;
            }
            Work::Trials { error, trials } => {
                let subject = Subject::ALL.into_iter().find(|own| own.error() == error);
                let unknown = || Error::unsuitable(folder.display(), format!("ranks by `{error}`"));
                for trial in trials.iter().filter(|trial| trial.dp4a > 0) {
                    copy_trial(&trial.name, folder, out)?;
                }
                sweep.get_or_insert((subject.ok_or_else(unknown)?, Vec::new())).1.extend(trials);
            }
        }
        steps.reach(done);
    }
    match (tracks, sweep) {
        (Some((recorder, report)), None) => {
            recorder.finish(*report, None).map(|all| Merged::Tracks(all.into()))
        }
        (None, Some((subject, trials))) => {
            let findings = Sweep::new(subject.error(), trials);
            let outputs = Outputs::new(FILES.map(|file| out.join(file)), &records)?;
            outputs.write([findings.json().as_bytes(), findings.html().as_bytes()])?;
            Ok(Merged::Sweep(findings))
        }
        _ => Err(Error::Options("give the shards of one job to merge".into())),
    }
}

/// From the first shard to the last.
fn in_order(folders: &[PathBuf]) -> Result<Vec<&Path>> {
    let read = |folder| Ok(Record::read(folder).map(|own| (own.shard, own.job, folder))?);
    let mut all = folders.iter().map(PathBuf::as_path).map(read).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|(shard, ..)| shard.index());
    for [(one, job, first), (other, others_job, second)] in all.array_windows() {
        let cause = if job != others_job || one.count() != other.count() {
            "is a shard of another job, or of other data, settings or files, than"
        } else if one == other {
            "is the same shard as"
        } else {
            continue;
        };
        return Err(Error::unsuitable(second.display(), format!("{cause} {}", first.display())));
    }
    let count = all.first().map_or(0, |(shard, ..)| shard.count());
    match (0..count).find(|&k| all.get(k as usize).is_none_or(|(own, ..)| own.index() != k)) {
        Some(missing) => Err(Error::Options(format!(
            "shard {missing}/{count} is missing: {} of the {count} are given",
            all.len()
        ))),
        None => Ok(all.into_iter().map(|(.., folder)| folder).collect()),
    }
}

fn copy_trial(name: &str, from: &Path, to: &Path) -> Result<()> {
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(Error::unsuitable(from.display(), format!("{name:?} is no name of a trial")));
    }
    let [sources, copies] = [from, to].map(|all| TRIAL_FILES.map(|file| all.join(name).join(file)));
    let model = gainsmith_surrogate::read(&sources[0])?;
    let [metrics, report] = [1, 2].map(|k| Source::open(&sources[k])?.read_text());
    Ok(Outputs::new(copies, &sources)?.write([
        model.bytes(),
        metrics?.as_bytes(),
        report?.as_bytes(),
    ])?)
}
