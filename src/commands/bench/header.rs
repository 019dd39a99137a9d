use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::bench::{Benchmark, Timing};
use gainsmith_pipeline::{Data, Device, bench};

use crate::commands::outcome::Outcome;
use crate::terminal::{self, Terminal};

#[derive(Args)]
pub struct BenchHeader {
    /// A model.safetensors
    model: PathBuf,
    /// The updates to time a gain on [default: those of 5,000 generated tracks]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    data: Vec<PathBuf>,
    /// cuda or cuda:N times the header, and cpu times gainsmith's inference and an import's header on one core
    #[arg(long, default_value = "cuda")]
    device: Device,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl BenchHeader {
    pub fn run(self) -> Result<Outcome> {
        let benchmark = bench::header(self.model, &Data::new(self.data), self.device, &Terminal)?;
        terminal::print_either(&benchmark, self.json, table)?;
        Ok(Outcome::Passed)
    }
}

fn table(benchmark: &Benchmark) -> String {
    let Benchmark { device, device_name, updates, fallback, dp4a, kernels, .. } = benchmark;
    let rate = |name| Some(kernels.iter().find(|kernel| kernel.name == name)?.gains_per_second);
    let ratio = |name, other| Some(rate(name)? / rate(other)?);
    let data = match rate("gain") {
        Some(_) => format!("{updates} updates, {:.3}% fallback", 100.0 * fallback),
        None => format!("{updates} rows"),
    };
    let (heading, row): (_, fn(&Timing) -> String) = match *device {
        "cuda" => {
            ("kernel             inputs in  G rows/s  spread  registers  local bytes", gpu_row)
        }
        _ => ("kernel       M rows/s  spread", cpu_row),
    };
    let cost = if *dp4a > 0 { format!(", {dp4a} dp4a") } else { String::new() };
    let mut lines = vec![format!("{device_name}: {data}{cost}"), heading.to_owned()];
    lines.extend(kernels.iter().map(row));
    let findings = [
        ratio("closed_form", "gain").map(|x| {
            format!("The closed form is exact, and runs at {x:.1} times the rate of gain().")
        }),
        rate("infer").filter(|_| rate("fp32").is_none()).map(|_| {
            "A table has no closed form here: time your exact function beside infer.".into()
        }),
        ratio("network", "dp4a")
            .map(|x| format!("The network runs at {:.0}% of the rate of bare dp4a.", 100.0 * x)),
        ratio("gain", "weights_in_memory")
            .map(|x| format!("gain() runs at {x:.2} times its rate with weights in memory.")),
        ratio("batch_mma", "batch_dp4a")
            .map(|x| format!("From memory, tensor cores run at {x:.2} times the rate of dp4a.")),
    ];
    for (name, baseline, what) in [
        ("header", "fp32", "The header"),
        ("classify", "fp32", "classify()"),
        ("infer", "fp32", "infer()"),
        ("warp_classify", "fp32", "warp_classify()"),
        ("warp_infer", "fp32", "warp_infer()"),
        ("sparse_queue", "sparse_fp32", "With a quarter of the lanes calling, a queue"),
    ] {
        let times = ratio(name, baseline).filter(|_| *device == "cuda" || name == "header");
        lines.extend(times.map(|x| {
            format!("{what} runs at {x:.2} times the rate of the model as plain fp32 code.")
        }));
    }
    lines.extend(findings.into_iter().flatten());
    lines.join("\n")
}

fn gpu_row(
    &Timing { name, gains_per_second, spread, registers, local_bytes, .. }: &Timing,
) -> String {
    let place = if name.starts_with("batch") { "memory" } else { "registers" };
    let (rate, spread) = (gains_per_second / 1e9, 100.0 * spread);
    format!("{name:<18} {place:<9} {rate:>9.2} {spread:>6.1}% {registers:>10} {local_bytes:>12}")
}

fn cpu_row(&Timing { name, gains_per_second, spread, .. }: &Timing) -> String {
    format!("{name:<12} {:>8.2} {:>6.1}%", gains_per_second / 1e6, 100.0 * spread)
}
