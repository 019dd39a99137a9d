use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Device, Verification, figure, verify};

use super::outcome::Outcome;
use crate::flags::{ColumnFlags, DataFlag};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith verify model.safetensors --data states.csv.gz --header kalman_gain.cuh --device cuda")]
pub struct Verify {
    /// A model.safetensors
    model: PathBuf,
    #[command(flatten)]
    data: DataFlag,
    /// Where to run the header: cpu, cuda, cuda:N, or auto for a GPU if there is one
    #[arg(long, default_value = "auto")]
    device: Device,
    /// Check this header, and not the one that `export` would write
    #[arg(long, value_name = "FILE")]
    header: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: ColumnFlags,
}

impl Verify {
    pub fn run(self) -> Result<Outcome> {
        let mut options = verify::Options::new(self.model, self.columns.of(self.data.data()));
        (options.header, options.device) = (self.header, self.device);
        let verification = verify::verify(&options, &Terminal)?;
        terminal::print_either(&verification, self.json, summary)?;
        Ok(Outcome::of(verification.passed))
    }
}

pub fn summary(v: &Verification) -> String {
    if !v.same_model {
        return "header FAILED: it was exported from another model".to_owned();
    }
    let outcome = if v.passed { "verified" } else { "FAILED" };
    let place = if v.device == "cuda" { "the GPU" } else { "the CPU, not on a GPU" };
    let tables =
        if v.same_tables { "the model's" } else { "a weight or bias differs from the model's" };
    let mut lines = vec![
        format!("header {outcome} on {place}: {}", v.device_name),
        format!("  tables:  {tables}"),
    ];
    if v.random_inputs > 0 {
        lines.push(format!(
            "  network: {} mismatches on {} inputs from the data and {} random ones",
            v.mismatches, v.data_inputs, v.random_inputs
        ));
    }
    if v.rows > 0 {
        lines.push(format!(
            "  {}(): {} mismatches on {} rows",
            v.function, v.infer_mismatches, v.rows
        ));
    } else {
        lines.push(format!(
            "  gain():  {} mismatches on {} updates, in float and double",
            v.gain_mismatches, v.updates
        ));
        lines.push(format!("  MSE of its gains against the analytic ones: {}", figure(v.mse)));
    }
    if let Some(d) = v.deviation {
        let [rms, rms_bound, largest, bound] =
            [d.rms, d.rms_bound, d.largest, d.largest_bound].map(figure);
        lines.push(format!("  warp_{}(), in fp16: {rms} rms from that (bound {rms_bound}), at worst {largest} (bound {bound})", v.function));
    } else if v.tensor_cores {
        lines.push(
            "  The mismatches are those of one thread and of tensor cores together.".to_owned(),
        );
    }
    lines.join("\n")
}
