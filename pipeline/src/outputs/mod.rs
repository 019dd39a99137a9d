//! The folders that jobs write. Each function opens one for a kind of output, and names the files that an earlier
//! release may have left there.

mod likeness;
mod names;
mod verdict;

use std::path::{Path, PathBuf};

use gainsmith_files::{Changes, Likeness, OutputFolder, OutputKind, Result};

pub(crate) use self::likeness::{has_columns, is_dataset, is_header, is_onnx};
pub(crate) use self::names::{
    ELECTRON_FILES, EXAMPLE_FILE, METRICS_FILE, MODEL_FILE, REPORT_FILE, SCORE_FILES,
    SELECTOR_FILES, SPEED_FILES, SWEEP_FILES, TRIAL_FILES, TUNING_FILE,
};
pub(crate) use self::verdict::GateFiles;
use crate::Progress;
use crate::chain::all_tables;
use crate::progress::warn_of;
use crate::shard::SHARD_FILE;

pub(crate) const NO_INPUTS: [&PathBuf; 0] = [];

/// The files that a job reads.
pub(crate) trait Inputs: IntoIterator<Item: AsRef<Path>> {}

impl<T: IntoIterator<Item: AsRef<Path>>> Inputs for T {}

pub(crate) fn model_folder(path: &Path, inputs: impl Inputs) -> Result<OutputFolder> {
    let kind = OutputKind { name: "model", likeness: likeness::in_model };
    let names = TRIAL_FILES.map(String::from).into_iter().chain(likeness::header_named_in(path));
    OutputFolder::open(path, kind, names, inputs)
}

pub(crate) fn sweep_folder(path: &Path, inputs: impl Inputs) -> Result<OutputFolder> {
    let kind = OutputKind { name: "sweep", likeness: likeness::in_sweep };
    let trials = entries(path).filter(|name| name.contains("_seed"));
    let names = trials.flat_map(|trial| trial_files(&trial));
    let names = names.chain(SWEEP_FILES.into_iter().chain([SHARD_FILE]).map(String::from));
    OutputFolder::open(path, kind, names, inputs)
}

pub(crate) fn trial_files(trial: &str) -> [String; 3] {
    TRIAL_FILES.map(|file| format!("{trial}/{file}"))
}

pub(crate) fn events_folder(path: &Path, inputs: impl Inputs) -> Result<OutputFolder> {
    let kind = OutputKind { name: "events", likeness: likeness::in_events };
    OutputFolder::open(path, kind, [SHARD_FILE], inputs)
}

pub(crate) fn tracks_folder(path: &Path, inputs: impl Inputs) -> Result<OutputFolder> {
    let kind = OutputKind { name: "tracks", likeness: likeness::in_tracks };
    let tables = all_tables().map(|(table, format)| table.file_name(format));
    let names = tables.chain([METRICS_FILE, REPORT_FILE, SHARD_FILE].map(String::from));
    OutputFolder::open(path, kind, names, inputs)
}

pub(crate) fn tuning_folder(path: &Path, inputs: impl Inputs) -> Result<OutputFolder> {
    let kind = OutputKind { name: "tuning", likeness: likeness::in_tuning };
    OutputFolder::open(
        path,
        kind,
        SELECTOR_FILES.into_iter().chain(ELECTRON_FILES).chain([TUNING_FILE]),
        inputs,
    )
}

/// `sources` names the C++ and CMake files that every run of `headers` writes.
pub(crate) fn sources_folder<'a>(
    path: &Path,
    sources: impl IntoIterator<Item = &'a str>,
    inputs: impl Inputs,
) -> Result<OutputFolder> {
    let kind = OutputKind { name: "sources", likeness: likeness::in_sources };
    let standalone = "CMakeLists.txt agreement.hpp main.cpp networks.hpp sample.hpp setup.hpp \
                      silicon.hpp spectrometer.hpp throughput.hpp";
    let standalone = standalone.split(' ').map(|file| format!("standalone/{file}"));
    let names = sources.into_iter().chain([EXAMPLE_FILE, "tables.bin", "sample.bin"]);
    OutputFolder::open(path, kind, names.map(String::from).chain(standalone), inputs)
}

pub(crate) fn speed_folder(path: &Path, inputs: impl Inputs) -> Result<OutputFolder> {
    let kind = OutputKind { name: "benchmark", likeness: likeness::in_speed };
    OutputFolder::open(path, kind, SPEED_FILES, inputs)
}

/// No release wrote these files without a manifest.
pub(crate) fn score_folder(path: &Path, inputs: impl Inputs) -> Result<OutputFolder> {
    let kind = OutputKind { name: "score", likeness: |_, _| Likeness::Foreign };
    OutputFolder::open(path, kind, SCORE_FILES, inputs)
}

/// Stages a text under each of these names.
pub(crate) fn write_each<const N: usize>(
    folder: &OutputFolder,
    names: [&str; N],
    texts: [String; N],
) -> Result<()> {
    names.into_iter().zip(texts).try_for_each(|(name, text)| folder.write(name, text))
}

/// Puts the staged files in the place of all those of the earlier run, and unlocks the folder.
pub(crate) fn commit(mut folder: OutputFolder, progress: &dyn Progress) -> Result<()> {
    commit_keeping(&mut folder, |_| false, progress)
}

/// Commits a new model. A header that the user has exported into its folder stays, and is named if it is now stale.
pub(crate) fn commit_model(mut folder: OutputFolder, progress: &dyn Progress) -> Result<()> {
    commit_keeping(&mut folder, |_| false, progress)?;
    let unrecorded = entries(folder.path()).filter(|name| !folder.recorded().contains_key(name));
    for name in unrecorded.filter(|name| name.ends_with(".cuh")) {
        if likeness::in_model(folder.path(), &name) == Likeness::Editable {
            let path = folder.path().join(name);
            progress
                .warn(&format!("{} is not the header of the new model beside it", path.display()));
        }
    }
    Ok(())
}

/// Puts the staged files in place, and removes those of the earlier run for whose names `keep` is false.
pub(crate) fn commit_keeping(
    folder: &mut OutputFolder,
    keep: impl Fn(&str) -> bool,
    progress: &dyn Progress,
) -> Result<()> {
    let Changes { removed, warnings } = folder.commit(keep)?;
    if !removed.is_empty() {
        let (path, names) = (folder.path().display(), removed.join(", "));
        progress.note(&format!("removed from {path} what an earlier run wrote: {names}"));
    }
    warn_of(progress, &warnings);
    Ok(())
}

/// The names in a folder, if it can be read.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}
