//! The flags that override a config. `docs/configuration.md` lists every key with its default.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Config, EncodingKind, FieldChoice, Loss, Schedule};

use super::{ColumnFlags, MapFlags, named, set};

#[derive(Args)]
pub struct ConfigFlag {
    /// A TOML config. Flags override it, and the files that it names lie relative to it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn is_given(&self) -> bool {
        self.config.is_some()
    }

    /// The file's settings, or the defaults.
    pub fn read(&self) -> Result<Config> {
        Ok(self.config.as_ref().map(Config::read).transpose()?.unwrap_or_default())
    }
}

#[derive(Args)]
#[command(next_help_heading = "A table of your own")]
pub struct TableFlags {
    #[command(flatten)]
    columns: ColumnFlags,
    /// The inputs and targets whose logarithm the network should work with
    #[arg(long, value_name = "A,Y", value_delimiter = ',')]
    log: Option<Vec<String>>,
    /// The 8-bit codes that carry each input [default: 4, or fewer for over 8 inputs]
    #[arg(long, value_name = "N")]
    ramps: Option<usize>,
}

impl TableFlags {
    pub fn apply(self, Config { table, .. }: &mut Config) {
        set(&mut table.inputs, self.columns.inputs);
        set(&mut table.targets, self.columns.targets);
        set(&mut table.log, self.log);
        set(&mut table.ramps, self.ramps.map(Some));
    }
}

#[derive(Args)]
#[command(next_help_heading = "Generated tracks")]
#[group(args = ["tracks", "detector", "field", "mass", "pt", "eta", "seed_width", "resolution_scale", "material_scale", "map_units", "mirror"])]
pub struct GenerateFlags {
    /// The number of tracks
    #[arg(long, value_name = "N")]
    tracks: Option<u64>,
    /// silicon, straws, a TOML description, or ACTS's detectors.csv
    #[arg(long, value_name = "NAME|FILE")]
    detector: Option<PathBuf>,
    /// A uniform field such as 2T, solenoid, or an r-z or x-y-z map
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    field: Option<FieldChoice>,
    /// The particle's mass in GeV [default: the muon's]
    #[arg(long, value_name = "GEV")]
    mass: Option<f64>,
    /// The range of transverse momentum in GeV
    #[arg(long, value_name = "LOW,HIGH", value_parser = range)]
    pt: Option<[f64; 2]>,
    /// The range of pseudorapidity
    #[arg(long, value_name = "LOW,HIGH", value_parser = range, allow_hyphen_values = true)]
    eta: Option<[f64; 2]>,
    /// A factor on the seed's standard deviations
    #[arg(long, value_name = "LOW[,HIGH]", value_parser = range)]
    seed_width: Option<[f64; 2]>,
    /// A factor on every resolution
    #[arg(long, value_name = "LOW[,HIGH]", value_parser = range)]
    resolution_scale: Option<[f64; 2]>,
    /// A factor on all material; 0 is vacuum
    #[arg(long, value_name = "LOW[,HIGH]", value_parser = range)]
    material_scale: Option<[f64; 2]>,
    #[command(flatten)]
    map: MapFlags,
}

impl GenerateFlags {
    pub fn apply(self, Config { generate, .. }: &mut Config) {
        set(&mut generate.tracks, self.tracks);
        set(&mut generate.detector, self.detector);
        set(&mut generate.field, self.field);
        self.map.apply(&mut generate.map);
        set(&mut generate.gun.mass, self.mass);
        set(&mut generate.gun.pt, self.pt);
        set(&mut generate.gun.eta, self.eta);
        set(&mut generate.gun.seed_width, self.seed_width);
        set(&mut generate.gun.resolution_scale, self.resolution_scale);
        set(&mut generate.gun.material_scale, self.material_scale);
    }
}

/// What `sweep` takes several of.
#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct ShapeFlags {
    /// filter, gain or plain
    #[arg(long, value_name = "NAME", value_parser = named::<Loss>)]
    loss: Option<Loss>,
    /// The neurons of each hidden layer, such as 32,32,32
    #[arg(long, value_name = "N,N,N", value_delimiter = ',')]
    widths: Option<Vec<usize>>,
}

impl ShapeFlags {
    pub fn apply(self, Config { surrogate, train, .. }: &mut Config) {
        set(&mut surrogate.loss, self.loss.map(Some));
        set(&mut train.widths, self.widths);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct TrainFlags {
    /// residual, or raw as published
    #[arg(long, value_name = "NAME", value_parser = named::<EncodingKind>)]
    encoding: Option<EncodingKind>,
    /// Steps in float
    #[arg(long, value_name = "N")]
    float_steps: Option<u64>,
    /// Steps of quantisation-aware training
    #[arg(long, value_name = "N")]
    qat_steps: Option<u64>,
    /// Rows in each step
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// The peak learning rate in float
    #[arg(long, value_name = "X")]
    learning_rate: Option<f64>,
    /// The peak learning rate in quantisation-aware training
    #[arg(long, value_name = "X")]
    qat_learning_rate: Option<f64>,
    /// linear, cosine or constant
    #[arg(long, value_name = "NAME", value_parser = named::<Schedule>)]
    schedule: Option<Schedule>,
}

impl TrainFlags {
    pub fn apply(self, Config { surrogate, train, .. }: &mut Config) {
        set(&mut surrogate.encoding, self.encoding);
        set(&mut train.float_steps, self.float_steps);
        set(&mut train.qat_steps, self.qat_steps);
        set(&mut train.batch, self.batch);
        set(&mut train.learning_rate, self.learning_rate);
        set(&mut train.qat_learning_rate, self.qat_learning_rate);
        set(&mut train.schedule, self.schedule);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Gate")]
pub struct GateFlags {
    /// The largest MSE that passes [default: 8e-5 for a gain]
    #[arg(long, value_name = "X")]
    max_mse: Option<f64>,
    /// The largest share of updates that may take the closed form [default: 0.005]
    #[arg(long, value_name = "X")]
    max_fallback: Option<f64>,
    /// The largest 99th percentile of the σ ratio that passes [default: 1.1]
    #[arg(long, value_name = "X")]
    max_sigma_ratio: Option<f64>,
    /// For a table: the largest rms error over the range, of all outputs or of one [default: 0.005]
    #[arg(long, value_name = "[NAME=]X", value_delimiter = ',', value_parser = output_limit)]
    max_rms: Vec<(Option<String>, f64)>,
}

impl GateFlags {
    pub fn apply(&self, config: &mut Config) {
        let given = [
            ("gate.max_fallback", self.max_fallback.is_some()),
            ("gate.max_sigma_ratio", self.max_sigma_ratio.is_some()),
            ("table_gate.max_rms", !self.max_rms.is_empty()),
        ];
        given.into_iter().filter(|(_, is_given)| *is_given).for_each(|(key, _)| config.demand(key));
        let Config { gate, table_gate, .. } = config;
        set(&mut gate.max_mse, self.max_mse);
        set(&mut table_gate.max_mse, self.max_mse.map(Some));
        set(&mut gate.max_fallback, self.max_fallback);
        set(&mut gate.max_sigma_ratio, self.max_sigma_ratio);
        for (output, limit) in self.max_rms.iter().cloned() {
            match output {
                Some(name) => table_gate.outputs.entry(name).or_default().max_rms = Some(limit),
                None => table_gate.max_rms = limit,
            }
        }
    }
}

/// `X`, or `NAME=X`.
fn output_limit(text: &str) -> Result<(Option<String>, f64), std::num::ParseFloatError> {
    let (name, limit) =
        text.rsplit_once('=').map_or((None, text), |(name, limit)| (Some(name.into()), limit));
    Ok((name, limit.trim().parse()?))
}

/// `LOW,HIGH`, or one number for both.
fn range(text: &str) -> Result<[f64; 2], std::num::ParseFloatError> {
    let (low, high) = text.split_once(',').unwrap_or((text, text));
    Ok([low.trim().parse()?, high.trim().parse()?])
}
