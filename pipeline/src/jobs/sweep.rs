//! Trains a grid of models, and names the cheapest that passes the gate.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use gainsmith_files::{OutputFolder, Validate};
pub use gainsmith_report::{Sweep, Trial};

use crate::config::Subject;
use crate::outputs::{MODEL_FILE, SWEEP_FILES, trial_files};
use crate::progress::{Steps, warn_of};
use crate::shard::{Job, Record, Work};
use crate::training::{TrainedModel, TrainingData};
use crate::{
    Config, Data, Error, Evaluation, Kind, Loss, Progress, Result, Shard, outputs, training,
};

/// What [`sweep`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The settings that all the models share.
    pub config: Config,
    /// The data to train on. Without files, the config's tracks are generated.
    pub data: Data,
    /// The hidden layers of each network. A width alone is that of each of the config's layers.
    pub widths: Vec<Vec<usize>>,
    /// The losses to try on a gain. With none, it is the config's.
    pub losses: Vec<Loss>,
    /// The seeds of training. With none, it is the config's.
    pub seeds: Vec<u64>,
    /// The number of models that train at once. By default it is one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// The folder for `sweep.json`, `sweep.html` and a folder for each model.
    pub folder: PathBuf,
    /// The part of the models to train. With one, the folder is an input of [`merge`](crate::merge::merge).
    pub shard: Option<Shard>,
}

/// Trains and evaluates each model. After an interruption, or with a larger grid, the same call keeps what is done.
pub fn sweep(options: &Options, progress: &dyn Progress) -> Result<Sweep> {
    let Options { config, data, folder, .. } = options;
    let config = &config.completed()?;
    if config.subject() != Subject::Gain && !options.losses.is_empty() {
        return Err(Error::options("the losses are those of the gain: a table has one"));
    }
    let all = grid(config, options)?;
    let shard = options.shard.unwrap_or(Shard::WHOLE);
    if shard.count() as usize > all.len() {
        let cause = format!("the grid has {} models, which is fewer than the shards", all.len());
        return Err(Error::options(cause));
    }
    // The shards take turns, so that each gets slow models and quick ones.
    let grid =
        Vec::from_iter(all.iter().skip(shard.index() as usize).step_by(shard.count() as usize));
    let examples = &*training::load_to_gate(config, data, progress)?;
    let out = outputs::sweep_folder(folder, [data.files.clone(), config.files()].concat())?;
    Record::reserve(&out, options.shard)?;
    out.reserve(SWEEP_FILES)?;
    out.reserve(grid.iter().flat_map(|(name, _)| trial_files(name)))?;

    progress.note(&format!("{} models, each {}", grid.len(), examples.describe()));
    let steps = Steps::begin(progress, grid.len() as u64 * config.steps());
    let (out, done) = (Mutex::new(out), AtomicU64::new(0));
    let shared = Shared { data: examples, folder, out, progress, steps, done };
    let jobs = options.jobs.map_or(rayon::current_num_threads(), NonZeroUsize::get).min(grid.len());
    let trials = in_parallel(&grid, jobs, |(name, config)| shared.run_trial(name, config))?;

    let findings = Sweep::new(config.subject().error(), trials);
    let out = shared.out.into_inner().unwrap_or_else(PoisonError::into_inner);
    if let Some(shard) = options.shard {
        let names = Vec::from_iter(all.iter().map(|(name, _)| name));
        let card = examples.card(config);
        let job = Job::new("sweep")
            .with("grid", names)
            .with("data", card.data)
            .with("settings", card.config)
            .with("thresholds", config.limits());
        let (mut files, trained) = (out.recorded().clone(), trained_files(&findings));
        files.retain(|name, _| trained.contains(name));
        let work = Work::Trials { error: findings.error.into(), trials: findings.trials.clone() };
        Record::write(&out, shard, job, files, work)?;
    }
    finish(out, &findings, progress)?;
    Ok(findings)
}

/// Writes the summary. The models of an earlier grid stay, since a later sweep need not train them again.
pub(crate) fn finish(
    mut out: OutputFolder,
    findings: &Sweep,
    progress: &dyn Progress,
) -> Result<()> {
    let trials = out.recorded().keys().filter_map(|name| Some(name.split_once('/')?.0.to_owned()));
    let is_other = |name: &String| {
        findings.trials.iter().all(|trial| trial.name != *name) && out.path().join(name).exists()
    };
    let others = BTreeSet::from_iter(trials.filter(is_other));
    let trained = trained_files(findings);
    let keep = |name: &str| {
        trained.contains(name)
            || name.split_once('/').is_some_and(|(trial, _)| others.contains(trial))
    };
    outputs::write_each(&out, SWEEP_FILES, [findings.json(), findings.html()])?;
    outputs::commit_keeping(&mut out, keep, progress)?;
    if !others.is_empty() {
        progress.warn(&format!(
            "{} also holds models of an earlier sweep, which are not part of this one: {}",
            out.path().display(),
            Vec::from_iter(others).join(", ")
        ));
    }
    Ok(())
}

/// The files of the trials. A training that diverged has left none.
fn trained_files(findings: &Sweep) -> BTreeSet<String> {
    let trained = findings.trials.iter().filter(|trial| trial.dp4a > 0);
    trained.flat_map(|trial| trial_files(&trial.name)).collect()
}

/// The name and the config of each model.
fn grid(base: &Config, options: &Options) -> Result<Vec<(String, Config)>> {
    let Options { widths, losses, seeds, .. } = options;
    let losses = if losses.is_empty() {
        vec![base.surrogate.loss]
    } else {
        losses.iter().copied().map(Some).collect()
    };
    let seeds = if seeds.is_empty() { &[base.train.seed] } else { &seeds[..] };
    let mut grid = Vec::<(String, Config)>::new();
    for layers in widths {
        for (&loss, &seed) in
            losses.iter().flat_map(|loss| seeds.iter().map(move |seed| (loss, seed)))
        {
            let mut config = base.clone();
            config.train.widths =
                layers.repeat(if layers.len() == 1 { base.train.widths.len() } else { 1 });
            (config.surrogate.loss, config.train.seed) = (loss, seed);
            config.validate()?;
            let shape = Vec::from_iter(config.train.widths.iter().map(usize::to_string)).join("-");
            let loss = loss.map(|loss| format!("_{loss:?}").to_lowercase()).unwrap_or_default();
            let name = format!("{shape}{loss}_seed{seed}");
            if grid.iter().all(|(other, _)| *other != name) {
                grid.push((name, config));
            }
        }
    }
    // The slowest come first, so that no core is left with one at the end.
    grid.sort_by_key(|(_, config)| std::cmp::Reverse(config.train.widths.iter().sum::<usize>()));
    Ok(grid)
}

/// Runs the trials on plain threads: inside rayon's, a job that waits for a helper could take up a second training. The
/// first error stops the jobs that have not begun.
fn in_parallel<T: Sync>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> Result<Trial> + Sync,
) -> Result<Vec<Trial>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let results = std::iter::from_fn(|| items.get(next.fetch_add(1, Relaxed))).map(&work);
        results.collect::<Result<Vec<_>>>().inspect_err(|_| next.store(items.len(), Relaxed))
    };
    std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..jobs).map(|_| scope.spawn(worker)));
        let joined = workers.into_iter().map(|worker| worker.join());
        let results = joined.map(|result| result.unwrap_or_else(|panic| resume_unwind(panic)));
        Ok(results.collect::<Result<Vec<_>>>()?.concat())
    })
}

/// What all trials work with.
struct Shared<'a> {
    data: &'a dyn TrainingData,
    folder: &'a PathBuf,
    out: Mutex<OutputFolder>,
    progress: &'a dyn Progress,
    steps: Steps<'a>,
    done: AtomicU64,
}

impl Shared<'_> {
    /// Trains and evaluates one model. A model that its folder holds already is only evaluated again.
    fn run_trial(&self, name: &str, config: &Config) -> Result<Trial> {
        let (folder, limits, card) =
            (self.folder.join(name), config.limits(), self.data.card(config));
        let stored = gainsmith_surrogate::read(folder.join(MODEL_FILE)).ok();
        let store = |model: &dyn Kind, evaluation: &Evaluation| {
            let (json, html) = (evaluation.json(), evaluation.html());
            self.store(name, [model.bytes(), json.as_bytes(), html.as_bytes()])?;
            let dp4a = gainsmith_report::Structure::of(model).dp4a;
            Ok(Trial::new(name.to_owned(), dp4a, evaluation.error, evaluation.failed_checks()))
        };
        if let Some(model) = stored
            .filter(|model| model.card().config == card.config && model.card().data == card.data)
        {
            self.progress.note(&format!("{} is trained already", folder.display()));
            self.advance(config.steps());
            return store(&*model, &self.data.evaluate(&*model, &limits)?);
        }
        let mut reached = 0;
        let report = |now: gainsmith_train::Progress| {
            self.advance(now.step - std::mem::replace(&mut reached, now.step))
        };
        match TrainedModel::new(self.data, config, &limits, &folder, report) {
            Ok(trained) => {
                store(&*trained.model, &trained.evaluation).inspect(|_| trained.checkpoint.remove())
            }
            Err(Error::Training(why @ gainsmith_train::Error::Diverged(_))) => {
                Ok(Trial::new(name.to_owned(), 0, f64::NAN, vec![why.to_string()]))
            }
            Err(error) => Err(error),
        }
    }

    /// Puts a trial's files in place at once, so that they outlive an interruption. The summary of an earlier sweep
    /// goes, since it would no longer describe the folder.
    fn store(&self, trial: &str, contents: [&[u8]; 3]) -> Result<()> {
        let mut out = self.out.lock().unwrap_or_else(PoisonError::into_inner);
        for (name, bytes) in trial_files(trial).iter().zip(contents) {
            out.write(name, bytes)?;
        }
        warn_of(self.progress, &out.commit(|name| name.contains('/'))?.warnings);
        Ok(())
    }

    fn advance(&self, steps: u64) {
        self.steps.reach(self.done.fetch_add(steps, Relaxed) + steps);
    }
}
