use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Destination, HeaderCheck, Precision, RunResult, run};

use super::outcome::Outcome;
use crate::flags::{
    ConfigFlag, DestinationFlags, GateFlags, GenerateFlags, ReadFlags, ShapeFlags, TableFlags,
    TrainFlags, named, set,
};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith run --detector mine.toml --field 3T
  gainsmith run --data states.csv.gz --out mine
  gainsmith run --data table.csv --inputs a,b,c --targets y,z --log a --name response
  gainsmith run --data rows.csv --inputs a,b,eta --label is_true --efficiency 0.99 --bins eta=-1,0,1")]
pub struct Run {
    #[command(flatten)]
    config: ConfigFlag,
    /// Train on these datasets, `states` files, `updates` logs or tables, and generate nothing
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "GenerateFlags")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    destination: DestinationFlags,
    /// The precision of a table's model. auto leaves INT8 only if that fails the gate
    #[arg(long, value_name = "auto|int8|fp16|fp32", value_parser = named::<Precision>, default_value = "int8")]
    precision: Precision,
    /// Seeds both the tracks and the training
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    generate: GenerateFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    train: TrainFlags,
    #[command(flatten)]
    gate: GateFlags,
}

impl Run {
    pub fn run(self) -> Result<Outcome> {
        let mut options = run::Options::new(&self.destination.out);
        self.destination.apply(&mut options.destination);
        (options.config, options.data) = (self.config.read()?, self.read.data(self.data));
        options.precision = self.precision;
        let config = &mut options.config;
        self.table.apply(config);
        self.generate.apply(config);
        self.shape.apply(config);
        self.train.apply(config);
        self.gate.apply(config, false);
        set(&mut config.generate.seed, self.seed);
        set(&mut config.train.seed, self.seed);

        let result = run::run(&options, &Terminal)?;
        let notes = result.evaluation.warnings.iter().map(|warning| format!("\nnote: {warning}"));
        let figures = result.evaluation.summary() + &String::from_iter(notes);
        print(&result, &figures, &options.destination)?;
        Ok(Outcome::of(result.passed()))
    }
}

/// Prints what became of the header, these figures, and where the files are.
pub(super) fn print(result: &RunResult, figures: &str, destination: &Destination) -> Result<()> {
    let header = match &result.header {
        HeaderCheck::Ran(verification) => super::verify::summary(verification),
        HeaderCheck::NotRun(why) => format!("header not verified: {why}"),
    };
    let folder = destination.folder.display();
    terminal::print(format!(
        "{header}\n\n{figures}\n\nwrote the model, header, metrics and report to {folder}"
    ))
}
