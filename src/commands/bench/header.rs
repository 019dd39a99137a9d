use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_datasets::{Generator, Recipe, Shard};
use gainsmith_kernels::{Benchmark, Gpu, bench};
use gainsmith_surrogate::ModelFile;

use crate::commands::Outcome;
use crate::data::{Data, updates};
use crate::terminal;

const GENERATED_TRACKS: u64 = 5000;

#[derive(Args)]
pub struct BenchHeader {
    /// A model.safetensors
    model: PathBuf,
    /// The updates to time it on [default: those of 5,000 generated tracks]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    data: Vec<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl BenchHeader {
    pub fn run(self) -> Result<Outcome> {
        let (file, gpu) = (ModelFile::read(&self.model)?, Gpu::open(0)?);
        let mut recipe = Recipe::default();
        recipe.tracks = GENERATED_TRACKS;
        let data = if self.data.is_empty() {
            Data::generate(&Generator::new(&recipe, Shard::WHOLE)?)?
        } else {
            Data::read(&self.data)?
        };
        let benchmark = bench(&gpu, &file, &updates(data.tracks()))?;
        terminal::print(if self.json {
            serde_json::to_string_pretty(&benchmark)?
        } else {
            table(&benchmark)
        })?;
        Ok(Outcome::Passed)
    }
}

fn table(benchmark: &Benchmark) -> String {
    let Benchmark { device_name, updates, fallback, dp4a, kernels, .. } = benchmark;
    let mut lines = vec![
        format!(
            "{device_name}: inputs in registers, {updates} updates, {:.3}% fallback, {dp4a} dp4a",
            100.0 * fallback
        ),
        "kernel       G gains/s  spread  registers  local bytes".to_owned(),
    ];
    lines.extend(kernels.iter().map(|k| {
        format!(
            "{:<12} {:>9.2} {:>6.1}% {:>10} {:>12}",
            k.name,
            k.gains_per_second / 1e9,
            100.0 * k.spread,
            k.registers,
            k.local_bytes
        )
    }));
    let rate = |name| {
        kernels
            .iter()
            .find(|kernel| kernel.name == name)
            .map_or(f64::NAN, |kernel| kernel.gains_per_second)
    };
    lines.push(format!(
        "The closed form is exact, and runs at {:.1} times the rate of gain().",
        rate("closed_form") / rate("gain")
    ));
    lines.push(format!(
        "The network runs at {:.0}% of the rate of bare dp4a.",
        100.0 * rate("network") / rate("dp4a")
    ));
    lines.join("\n")
}
