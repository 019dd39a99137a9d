//! Joins the shards of a `simulate`, a `find`, a `reconstruct` or a `sweep` into what one machine would have written.

use std::path::{Path, PathBuf};

use gainsmith_files::OutputFolder;
use rayon::prelude::*;

use crate::chain::{Extras, TrackFiles, warn_of_unused};
use crate::config::Subject;
use crate::outputs::{self, NO_INPUTS, SWEEP_FILES};
use crate::progress::Steps;
use crate::shard::{Record, Work};
use crate::sweep::{self, Sweep};
use crate::{Error, Progress, Result, TrackReport, simulate};

/// What the whole job gives.
pub enum Merged {
    /// The events of `simulate`.
    Events {
        /// The number of events.
        count: u64,
        /// The number of hits in all events.
        hits: u64,
    },
    /// The report of `find` or `reconstruct`.
    Tracks(Box<TrackReport>),
    /// The results of `sweep`.
    Sweep(Sweep),
}

/// The shards that have been taken in.
enum Sum {
    Events { out: OutputFolder, count: u64, hits: u64 },
    Tracks { out: TrackFiles, report: Box<TrackReport>, unused_pixels: u64 },
    Trials { out: OutputFolder, findings: Sweep },
}

/// Merges the folders of shards, in any order, into the folder `out`. It writes nothing unless they are all the shards
/// of one job, each once and each as it was written.
pub fn merge(shards: &[PathBuf], out: &Path, progress: &dyn Progress) -> Result<Merged> {
    let folders = in_order(shards)?;
    let is_out = |shard: &&PathBuf| shard.canonicalize().ok() == out.canonicalize().ok();
    if let Some(shard) = shards.iter().find(is_out) {
        let cause = "is a shard, and cannot take the merged files too";
        return Err(Error::unsuitable(shard.display(), cause));
    }
    let steps = Steps::begin(progress, folders.len() as u64);
    let mut sum = None;
    for (folder, done) in folders.into_iter().zip(1..) {
        // The record is read again, so that only one is in memory.
        let Record { files, work, .. } = Record::read(folder)?;
        let earlier = sum.take();
        match sum.insert(Sum::of(earlier, work, folder, out)?) {
            Sum::Tracks { out, .. } => out.copy(folder, |name| files.contains_key(name))?,
            // Files are linked, so that events take their room once.
            Sum::Events { out, .. } | Sum::Trials { out, .. } => {
                for (name, digest) in &files {
                    out.link(name, &folder.join(name), digest)?;
                }
            }
        }
        steps.reach(done);
    }
    match sum.ok_or_else(|| Error::options("give the shards of one job to merge"))? {
        Sum::Events { out, count, hits } => {
            outputs::commit(out, progress)?;
            Ok(Merged::Events { count, hits })
        }
        Sum::Tracks { out, mut report, unused_pixels } => {
            warn_of_unused(unused_pixels, &mut report, progress);
            Ok(Merged::Tracks(out.finish(*report, None, progress)?.into()))
        }
        Sum::Trials { out, findings } => {
            sweep::finish(out, &findings, progress)?;
            Ok(Merged::Sweep(findings))
        }
    }
}

impl Sum {
    /// Adds the work of the shard in `folder` to that of the `earlier` ones.
    fn of(earlier: Option<Self>, work: Work, folder: &Path, out: &Path) -> Result<Self> {
        Ok(match (earlier, work) {
            (None, Work::Events { of_all_shards: count, hits }) => {
                Self::Events { out: simulate::reserve(out, 0..count, NO_INPUTS)?, count, hits }
            }
            (Some(Self::Events { out, count, hits }), Work::Events { hits: more, .. }) => {
                Self::Events { out, count, hits: hits + more }
            }
            (None, Work::Tracks { tables, report, unused_pixels }) => {
                let electrons = report.conditions.electron_network.is_some();
                let extras = Extras {
                    sides: report.is_forward(),
                    electrons,
                    vertices: report.conditions.has_vertices,
                    passes: !report.conditions.passes.is_empty(),
                    ..Extras::default()
                };
                let out = TrackFiles::new(out, tables, extras, NO_INPUTS)?;
                Self::Tracks { out, report, unused_pixels }
            }
            (
                Some(Self::Tracks { out, mut report, unused_pixels }),
                Work::Tracks { report: later, unused_pixels: more, .. },
            ) => {
                report.absorb(*later);
                Self::Tracks { out, report, unused_pixels: unused_pixels + more }
            }
            (None, Work::Trials { error, trials }) => {
                let known =
                    Subject::ALL.map(Subject::error).into_iter().find(|name| *name == error);
                let unknown = || Error::unsuitable(folder.display(), format!("ranks by `{error}`"));
                let findings = Sweep::new(known.ok_or_else(unknown)?, trials);
                let out = outputs::sweep_folder(out, NO_INPUTS)?;
                out.reserve(SWEEP_FILES)?;
                Self::Trials { out, findings }
            }
            (Some(Self::Trials { out, findings }), Work::Trials { trials, .. }) => {
                let findings = Sweep::new(findings.error, [findings.trials, trials].concat());
                Self::Trials { out, findings }
            }
            _ => return Err(Error::unsuitable(folder.display(), "is a shard of another command")),
        })
    }
}

/// Sorts the shards, and checks that they are whole and belong together.
fn in_order(folders: &[PathBuf]) -> Result<Vec<&Path>> {
    let checked = folders.par_iter().map(|folder| {
        let record = Record::read(folder)?;
        record.check_files(folder).map(|()| (record.shard, record.job, folder.as_path()))
    });
    // Collected whole, so that the error is that of the first bad shard.
    let mut all =
        checked.collect::<Vec<_>>().into_iter().collect::<gainsmith_files::Result<Vec<_>>>()?;
    all.sort_by_key(|(shard, ..)| shard.index());
    for [(one, job, first), (other, others_job, second)] in all.array_windows() {
        let (first, differences) = (first.display(), job.differences(others_job).join("; "));
        let cause = if !differences.is_empty() {
            format!("is a shard of another job than {first}. They differ in: {differences}")
        } else if one.count() != other.count() {
            format!("is shard {other} and {first} is shard {one}: the job was cut in two ways")
        } else if one == other {
            format!("is shard {one}, and so is {first}")
        } else {
            continue;
        };
        return Err(Error::unsuitable(second.display(), cause));
    }
    let count = all.first().map_or(0, |(shard, ..)| shard.count());
    match (0..count).find(|&k| all.get(k as usize).is_none_or(|(shard, ..)| shard.index() != k)) {
        Some(missing) => Err(Error::options(format!(
            "shard {missing}/{count} is missing: only {} of the {count} are given",
            all.len()
        ))),
        None => Ok(all.into_iter().map(|(.., folder)| folder).collect()),
    }
}
