//! Trains a grid of models, and names the cheapest that passes the gate.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use gainsmith_files::{FolderLock, Outputs, Validate};
pub use gainsmith_report::{Sweep, Trial};

use crate::config::Subject;
use crate::delivery::{METRICS_FILE, REPORT_FILE};
use crate::progress::Steps;
use crate::shard::{Job, Record, Work};
use crate::training::{self, MODEL_FILE, TrainedModel, TrainingData};
use crate::{Config, Data, Error, Evaluation, Kind, Loss, Progress, Result, Shard};

pub(crate) const FILES: [&str; 2] = ["sweep.json", "sweep.html"];
const TRIAL_FILES: [&str; 3] = [MODEL_FILE, METRICS_FILE, REPORT_FILE];

/// What [`sweep`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What all the models share.
    pub config: Config,
    /// What to train on. Without files, the config's tracks are generated.
    pub data: Data,
    /// The hidden layers of each network. A width alone is that of each of the config's layers.
    pub widths: Vec<Vec<usize>>,
    /// The losses to try on a gain. With none, it is the config's.
    pub losses: Vec<Loss>,
    /// The seeds of training. With none, it is the config's.
    pub seeds: Vec<u64>,
    /// The models that train at once. By default one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Gets `sweep.json`, `sweep.html` and a folder for each model.
    pub folder: PathBuf,
    /// With this, only its models are trained, and the folder is a part for [`merge`](crate::merge::merge).
    pub shard: Option<Shard>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            config: Config::default(),
            data: Data::default(),
            widths: vec![vec![16], vec![24], vec![32]],
            losses: Vec::new(),
            seeds: Vec::new(),
            jobs: None,
            folder: folder.into(),
            shard: None,
        }
    }
}

/// After an interruption, or with a larger grid, the same call keeps what is done.
pub fn sweep(options: &Options, progress: &dyn Progress) -> Result<Sweep> {
    let Options { config, data, folder, .. } = options;
    let config = &config.completed()?;
    if config.subject() != Subject::Gain && !options.losses.is_empty() {
        return Err(Error::Options("the losses are those of the gain: a table has one".into()));
    }
    let all = grid(config, &options.widths, &options.losses, &options.seeds)?;
    let shard = options.shard.unwrap_or(Shard::WHOLE);
    if shard.count() as usize > all.len() {
        return Err(Error::Options(format!(
            "the grid has {} models, which is fewer than the shards",
            all.len()
        )));
    }
    // In turns, so that each shard gets slow models and quick ones.
    let grid =
        Vec::from_iter(all.iter().skip(shard.index() as usize).step_by(shard.count() as usize));
    let loaded = training::load_to_gate(config, data, progress)?;
    let (_lock, inputs) = (FolderLock::new(folder)?, [data.files.clone(), config.files()].concat());
    let outputs = Outputs::new(FILES.map(|file| folder.join(file)), &inputs)?;

    progress.note(&format!("{} models, each {}", grid.len(), loaded.describe()));
    let steps = Steps::begin(progress, grid.len() as u64 * config.steps());
    let shared =
        Shared { data: &*loaded, folder, inputs, progress, steps, done: AtomicU64::new(0) };
    let jobs = options.jobs.map_or(rayon::current_num_threads(), NonZeroUsize::get).min(grid.len());
    let trials = in_parallel(&grid, jobs, |(name, config)| shared.try_out(name, config))?;

    let findings = Sweep::new(config.subject().error(), trials);
    outputs.write([findings.json().as_bytes(), findings.html().as_bytes()])?;
    if let Some(shard) = options.shard {
        let (names, card) = (Vec::from_iter(all.iter().map(|(name, _)| name)), loaded.card(config));
        let job = Job::new("sweep")
            .with("grid", names)
            .with("data", card.data)
            .with("settings", card.config)
            .with("thresholds", config.limits());
        let trained = findings.trials.iter().filter(|trial| trial.dp4a > 0);
        let files = trained.flat_map(|own| TRIAL_FILES.map(|file| format!("{}/{file}", own.name)));
        let work = Work::Trials { error: findings.error.into(), trials: findings.trials.clone() };
        Record::write(folder, (shard, job), files, work)?;
    }
    Ok(findings)
}

/// Each model's name and config.
fn grid(
    base: &Config,
    widths: &[Vec<usize>],
    losses: &[Loss],
    seeds: &[u64],
) -> Result<Vec<(String, Config)>> {
    let losses = if losses.is_empty() {
        vec![base.surrogate.loss]
    } else {
        losses.iter().copied().map(Some).collect()
    };
    let seeds = if seeds.is_empty() { &[base.train.seed] } else { seeds };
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
    // The slowest first, so that no core is left with one at the end.
    grid.sort_by_key(|(_, config)| std::cmp::Reverse(config.train.widths.iter().sum::<usize>()));
    Ok(grid)
}

/// On threads of its own: inside rayon's, a job that waits for a helper could take up a second
/// training. The first error stops the jobs that have not begun.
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
        Ok(workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect::<Result<Vec<_>>>()?
            .concat())
    })
}

/// What all trials work with.
struct Shared<'a> {
    data: &'a dyn TrainingData,
    folder: &'a PathBuf,
    inputs: Vec<PathBuf>,
    progress: &'a dyn Progress,
    steps: Steps<'a>,
    done: AtomicU64,
}

impl Shared<'_> {
    /// A model that its folder holds already is only judged again.
    fn try_out(&self, name: &str, config: &Config) -> Result<Trial> {
        let (folder, limits, card) =
            (self.folder.join(name), config.limits(), self.data.card(config));
        let paths = TRIAL_FILES.map(|file| folder.join(file));
        let stored = gainsmith_surrogate::read(&paths[0]).ok();
        let outputs = Outputs::new(paths, &self.inputs)?;
        let store = |model: &dyn Kind, evaluation: &Evaluation| {
            outputs.write([
                model.bytes(),
                evaluation.json().as_bytes(),
                evaluation.html().as_bytes(),
            ])?;
            let dp4a = model.networks().integer.dp4a_count();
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

    fn advance(&self, steps: u64) {
        self.steps.reach(self.done.fetch_add(steps, Relaxed) + steps);
    }
}
