use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::bench::{PropagateSpeed, PropagationRate};
use gainsmith_pipeline::{Device, bench};

use super::{Count, up_to};
use crate::commands::outcome::Outcome;
use crate::flags::SetupFlags;
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Without --detector and --field it takes those that `generate` takes.

Example:
  gainsmith bench propagate --detector detectors.csv --field solenoid_rz.txt")]
pub struct BenchPropagate {
    #[command(flatten)]
    setup: SetupFlags,
    /// The number of tracks that the GPU follows. One core takes the first 10,000
    #[arg(long, value_name = "N", default_value_t = Count::PROPAGATED.usual, value_parser = up_to(Count::PROPAGATED))]
    tracks: usize,
    /// The GPU to time beside one core: cuda, cuda:N, auto for one if there is one, or cpu for none
    #[arg(long, default_value = "auto")]
    device: Device,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl BenchPropagate {
    pub fn run(self) -> Result<Outcome> {
        let setup = self.setup.or_defaults()?;
        let options =
            bench::PropagateOptions { setup, tracks: self.tracks.try_into()?, device: self.device };
        terminal::print_either(&bench::propagate(&options, &Terminal)?, self.json, text)?;
        Ok(Outcome::Passed)
    }
}

fn text(PropagateSpeed { cpu, cuda, .. }: &PropagateSpeed) -> String {
    let line = |name: &str, rate: &PropagationRate| {
        format!(
            "{name}: {:.0} tracks/s with a spread of {:.1}%, for {} tracks of {:.1} modules",
            rate.tracks_per_second,
            100.0 * rate.spread,
            rate.tracks,
            rate.modules_per_track
        )
    };
    let mut lines = vec![line("one core, in f64", cpu)];
    if let Some(gpu) = cuda {
        let agreement = &gpu.agreement;
        lines.push(line(&format!("{}, in fp32, without transfers", gpu.device_name), &gpu.rate));
        lines.push(format!(
            "The GPU and the CPU meet the same modules on {:.3}% of the tracks, and end alike on {:.3}%.",
            100.0 * agreement.same_modules,
            100.0 * agreement.same_end
        ));
        if let (Some(distance), Some(covariance)) = (agreement.distance_um, agreement.covariance) {
            lines.push(format!(
                "On a track's worst module they differ by {:.2} µm at the median and {:.2} µm at 99%,\n\
                 and their covariances by {:.1e} and {:.1e} of the product of two standard deviations.",
                distance.median, distance.p99, covariance.median, covariance.p99
            ));
        }
    }
    lines.join("\n")
}
