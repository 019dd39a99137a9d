use std::num::{NonZeroUsize, ParseIntError};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::sweep::Trial;
use gainsmith_pipeline::{Loss, Shard, figure, sweep};

use super::outcome::Outcome;
use crate::flags::{
    ConfigFlag, GateFlags, GenerateFlags, ReadFlags, TableFlags, TrainFlags, named,
};
use crate::terminal::{self, Terminal};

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
    read: ReadFlags,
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
    /// The number of models that train at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Train only part I of N of the models, counted from 0. `merge` joins the parts, and gives the verdict
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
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
        let (mut config, data) = (self.config.read()?, self.read.data(self.data));
        self.table.apply(&mut config);
        self.generate.apply(&mut config);
        self.train.apply(&mut config);
        self.gate.apply(&mut config, false);
        let widths = self.widths.into_iter().map(|Layers(widths)| widths).collect();
        let Self { losses, seeds, jobs, out: folder, shard, .. } = self;
        let options = sweep::Options { config, data, widths, losses, seeds, jobs, folder, shard };

        let findings = sweep::sweep(&options, &Terminal)?;
        terminal::print_either(&findings, self.json, |findings| {
            let summary = summary(findings, &options.folder);
            match self.shard {
                Some(shard) => {
                    format!("{summary}, in shard {shard} alone: `merge` gives the verdict")
                }
                None => summary,
            }
        })?;
        Ok(Outcome::of(findings.cheapest.is_some() || self.shard.is_some()))
    }
}

pub(super) fn summary(findings: &sweep::Sweep, folder: &Path) -> String {
    let mut lines =
        vec![format!("{:<28} {:>6} {:>9}  front  gate", "model", "dp4a", findings.error)];
    for Trial { name, dp4a, error, faults, pareto, .. } in &findings.trials {
        let gate = if faults.is_empty() {
            "passed".into()
        } else {
            format!("FAILED: {}", faults.join(", "))
        };
        let (error, front) = (figure(*error), if *pareto { "*" } else { "" });
        lines.push(format!("{name:<28} {dp4a:>6} {error:>9}  {front:^5}  {gate}"));
    }
    let cheapest =
        findings.cheapest.as_ref().map(|name| folder.join(name).join("model.safetensors"));
    lines.push(match cheapest {
        Some(file) => format!("the cheapest that passes is {}", file.display()),
        None => "no model passes the gate".to_owned(),
    });
    lines.join("\n")
}
