use std::num::{NonZeroUsize, ParseIntError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_files::{FolderLock, Outputs, Validate};
use gainsmith_report::{Sweep as Findings, Trial, figure};
use gainsmith_surrogate::{AnyModel, Loss};
use indicatif::ProgressBar;

use super::Outcome;
use crate::config::{Config, ConfigFlag};
use crate::data::SkipFlag;
use crate::delivery::{METRICS_FILE, REPORT_FILE};
use crate::flags::{GateFlags, GenerateFlags, TrainFlags, named};
use crate::judged::Judged;
use crate::lesson::{self, Lesson, MODEL_FILE, Made, TableFlags};
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith sweep --data states.csv.gz --widths 16,24,32 --losses filter,gain --seeds 1,2
  gainsmith sweep --data table.csv --inputs a,b --targets y --widths 8,16,32-16 --max-rms 0.002

After an interruption, or with a larger grid, the same command keeps what is done.")]
pub struct Sweep {
    #[command(flatten)]
    config: ConfigFlag,
    /// Train on these datasets, `states` files, `updates` logs or tables, and generate nothing
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "GenerateFlags")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    skip: SkipFlag,
    /// The folder for sweep.json, sweep.html and a folder for each model
    #[arg(long, value_name = "DIR", default_value = "sweep")]
    out: PathBuf,
    /// The networks to try: 32 is every hidden layer that wide, and 32-16 is two layers
    #[arg(long, value_name = "W,W", value_delimiter = ',', value_parser = layers, default_value = "16,24,32")]
    widths: Vec<Layers>,
    /// The losses to try on a gain: filter, gain or plain [default: the config's]
    #[arg(long, value_name = "L,L", value_delimiter = ',', value_parser = named::<Loss>)]
    losses: Vec<Loss>,
    /// The seeds of training to try [default: the config's]
    #[arg(long, value_name = "S,S", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// The models that train at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print sweep.json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    generate: GenerateFlags,
    #[command(flatten)]
    train: TrainFlags,
    #[command(flatten)]
    gate: GateFlags,
}

#[derive(Clone)]
struct Layers(Vec<usize>);

fn layers(text: &str) -> Result<Layers, ParseIntError> {
    text.split('-').map(|width| width.trim().parse()).collect::<Result<_, _>>().map(Layers)
}

impl Sweep {
    pub fn run(self) -> Result<Outcome> {
        let config = self.config.load(|config| {
            self.table.apply(config);
            self.generate.apply(config);
            self.train.apply(config);
            self.gate.apply(config);
        })?;
        let of_table = config.table.is_used();
        self.gate.check_kind(of_table)?;
        ensure!(
            !of_table || self.losses.is_empty(),
            "`--losses` are those of the gain: a table has one"
        );
        let grid = grid(&config, &self.widths, &self.losses, &self.seeds)?;
        let lesson = lesson::load(&config, &self.config, &self.data, self.skip)?;
        let (_lock, inputs) =
            (FolderLock::new(&self.out)?, [self.data, self.config.inputs(&config)].concat());
        let outputs =
            Outputs::new(["sweep.json", "sweep.html"].map(|file| self.out.join(file)), &inputs)?;

        terminal::note(format!("{} models, each {}", grid.len(), lesson.describe()));
        let bar = terminal::progress_bar(grid.len() as u64 * config.steps());
        let jobs =
            self.jobs.map_or(rayon::current_num_threads(), NonZeroUsize::get).min(grid.len());
        let trials =
            in_parallel(&grid, jobs, |point| try_out(&*lesson, point, &self.out, &inputs, &bar))?;
        drop(bar);

        let findings = Findings::new(if of_table { "rms" } else { "mse" }, trials);
        outputs.write([findings.json().as_bytes(), findings.html().as_bytes()])?;
        terminal::print(if self.json {
            findings.json().trim_end().to_owned()
        } else {
            summary(&findings, &self.out)
        })?;
        Ok(Outcome::of(findings.cheapest.is_some()))
    }
}

/// Each model's name and config.
fn grid(
    base: &Config,
    widths: &[Layers],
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
    for Layers(layers) in widths {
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
            .flat_map(|worker| worker.join())
            .collect::<Result<Vec<_>>>()?
            .concat())
    })
}

/// A model that its folder holds already is only judged again.
fn try_out(
    lesson: &dyn Lesson,
    (name, config): &(String, Config),
    out: &Path,
    inputs: &[PathBuf],
    bar: &ProgressBar,
) -> Result<Trial> {
    let folder = &out.join(name);
    let paths = [MODEL_FILE, METRICS_FILE, REPORT_FILE].map(|file| folder.join(file));
    let card = lesson.card(config);
    let done = AnyModel::read(&paths[0])
        .ok()
        .filter(|model| model.card().config == card.config && model.card().data == card.data);
    let outputs = Outputs::new(paths, inputs)?;
    let store = |model: &AnyModel, report: &dyn Judged| {
        outputs.write([model.bytes(), report.json().as_bytes(), report.html().as_bytes()])?;
        let dp4a = model.networks().integer.dp4a_count();
        Ok(Trial::new(name.clone(), dp4a, report.error(), report.failed_checks()))
    };
    if let Some((model, report)) =
        done.and_then(|model| lesson.judge(&model, config).map(|report| (model, report)))
    {
        bar.suspend(|| terminal::note(format!("{} is trained already", folder.display())));
        bar.inc(config.steps());
        return store(&model, &*report);
    }
    let mut steps = 0;
    match Made::new(lesson, config, folder, |progress| {
        bar.inc(progress.step - std::mem::replace(&mut steps, progress.step))
    }) {
        Ok(made) => store(&made.model, &*made.report).inspect(|_| made.drop_checkpoint()),
        Err(error) if matches!(error.downcast_ref(), Some(gainsmith_train::Error::Diverged(_))) => {
            Ok(Trial::new(name.clone(), 0, f64::NAN, vec![error.to_string()]))
        }
        Err(error) => Err(error),
    }
}

fn summary(findings: &Findings, folder: &Path) -> String {
    let mut lines =
        vec![format!("{:<28} {:>6} {:>9}  front  gate", "model", "dp4a", findings.error)];
    lines.extend(findings.trials.iter().map(
        |Trial { name, dp4a, error, faults, pareto, .. }| {
            let gate = if faults.is_empty() {
                "passed".to_owned()
            } else {
                format!("FAILED: {}", faults.join(", "))
            };
            format!(
                "{name:<28} {dp4a:>6} {:>9}  {:^5}  {gate}",
                figure(*error),
                if *pareto { "*" } else { "" }
            )
        },
    ));
    lines.push(match &findings.cheapest {
        Some(name) => {
            format!("the cheapest that passes is {}", folder.join(name).join(MODEL_FILE).display())
        }
        None => "no model passes the gate".to_owned(),
    });
    lines.join("\n")
}
