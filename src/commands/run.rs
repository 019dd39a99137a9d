use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_datasets::{Shard, Split};
use gainsmith_export::Name;
use gainsmith_files::Outputs;
use gainsmith_kernels::{Error, Header, verify};
use gainsmith_report::Report;
use serde_json::json;

use super::report::{METRICS_FILE, REPORT_FILE};
use super::{Outcome, gate};
use crate::config::ConfigFlag;
use crate::data::{Data, updates};
use crate::device::Device;
use crate::flags::{GateFlags, GenerateFlags, TrainFlags, set};
use crate::terminal;
use crate::training::{MODEL_FILE, make_model};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    config: ConfigFlag,
    /// Train on these datasets, `states` files or `updates` logs, and generate nothing
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "GenerateFlags")]
    data: Vec<PathBuf>,
    /// The folder for model.safetensors, the header, metrics.json and report.html
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// The header's namespace and file name
    #[arg(long, default_value_t)]
    name: Name,
    /// Where to verify the header
    #[arg(long, value_enum, default_value_t = Device::Auto)]
    device: Device,
    /// Seeds both the tracks and the training
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    generate: GenerateFlags,
    #[command(flatten)]
    train: TrainFlags,
    #[command(flatten)]
    gate: GateFlags,
}

impl Run {
    pub fn run(self) -> Result<Outcome> {
        let config = self.config.load(|config| {
            self.generate.apply(config);
            self.train.apply(config);
            self.gate.apply(config);
            set(&mut config.generate.seed, self.seed);
            set(&mut config.train.seed, self.seed);
        })?;
        // Whatever can fail is tried before the minutes of training.
        let target = match self.device.open() {
            Err(missing) if self.device == Device::Cuda => return Err(missing.into()),
            target => target,
        };
        let generated = self.data.is_empty();
        let data = if generated {
            Data::generate(&self.config.generator(&config, Shard::WHOLE)?)?
        } else {
            Data::read(&self.data)?
        };
        let paths = [MODEL_FILE, &format!("{}.cuh", self.name), METRICS_FILE, REPORT_FILE]
            .map(|file| self.out.join(file));
        let outputs =
            Outputs::new(paths, [self.data.clone(), self.config.inputs(&config)].concat())?;

        let (file, metrics) = make_model(&config, &data, generated)?;
        let header = Header::export(&file, &self.name);
        terminal::note("verifying the header");
        let test = updates(data.tracks().filter(|track| track.split() == Split::Test));
        let (sound, summary, verification) = match target
            .and_then(|target| verify(&target, &file, &header, &test))
        {
            Ok(verification) => {
                (verification.passed, super::verify::summary(&verification), json!(verification))
            }
            // Having no compiler is no fault of the header's. Being refused by one is.
            Err(why) => (
                matches!(why, Error::Unavailable(_)),
                format!("header not verified: {why}"),
                json!({ "passed": false, "device": null, "reason": why.to_string() }),
            ),
        };

        let mut report = Report::new(&file, data.names.clone(), metrics, &config.gate);
        report.verification = verification;
        outputs.write([
            file.bytes(),
            header.text().as_bytes(),
            report.json().as_bytes(),
            report.html().as_bytes(),
        ])?;
        terminal::print(format!(
            "{summary}\n\n{}\n\nwrote the model, header, metrics and report to {}",
            gate::summary(&report),
            self.out.display()
        ))?;
        Ok(Outcome::of(sound && report.verdict.passed))
    }
}
