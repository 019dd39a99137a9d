//! The flags that override a config. `docs/configuration.md` lists every key with its default.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Config, EncodingKind, FieldChoice, Loss, ParticleKind, Schedule, Signal};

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
    /// The number of 8-bit codes that carry each input [default: 4, or 2 for a classifier; fewer for over 8 inputs]
    #[arg(long, value_name = "N")]
    ramps: Option<usize>,
    /// Whether a linear part goes past the network in float [default: for each target that it helps]
    #[arg(long, value_name = "true|false")]
    bypass: Option<bool>,
    /// Learn each target's distribution, and give a σ with each value
    #[arg(long)]
    uncertainty: bool,
    /// With --uncertainty: the number of Gaussians for each target [default: 3 where they fit better than 1]
    #[arg(long, value_name = "N")]
    components: Option<usize>,
    /// For a classifier: the classes that should pass [default: the largest]
    #[arg(long, value_name = "N[,N…]", value_delimiter = ',', allow_hyphen_values = true)]
    signal: Option<Vec<i32>>,
    /// For a classifier: your own cuts, as a table of each bin's lower edges and the least score `cut` that passes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["efficiency", "bins"])]
    cuts: Option<PathBuf>,
    /// For a classifier: the share of the signal that should pass [default: 0.99]
    #[arg(long, value_name = "X")]
    efficiency: Option<f64>,
    /// For a classifier: a column in each of whose bins the share --efficiency should pass. It may be given several
    /// times [default edges: four bins of equal signal]
    #[arg(long, value_name = "NAME[=EDGE,…]", value_parser = bins)]
    bins: Vec<(String, Vec<f64>)>,
}

impl TableFlags {
    pub fn apply(self, Config { table, classifier, .. }: &mut Config) {
        set(&mut table.inputs, self.columns.inputs);
        set(&mut table.targets, self.columns.targets);
        set(&mut table.log, self.log);
        set(&mut table.ramps, self.ramps.map(Some));
        set(&mut table.bypass, self.bypass.map(Some));
        table.uncertainty |= self.uncertainty;
        set(&mut table.components, self.components.map(Some));
        set(&mut classifier.label, self.columns.label.map(Some));
        set(&mut classifier.weight, self.columns.weight.map(Some));
        set(&mut classifier.signal, self.signal.map(Signal::new).map(Some));
        set(&mut classifier.cuts, self.cuts.map(Some));
        set(&mut classifier.efficiency, self.efficiency);
        classifier.bins.extend(self.bins);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Generated tracks")]
#[group(args = ["tracks", "detector", "field", "mass", "particle", "pt", "eta", "seed_width", "resolution_scale", "material_scale", "map_units", "mirror"])]
pub struct GenerateFlags {
    /// The number of tracks
    #[arg(long, value_name = "N")]
    tracks: Option<u64>,
    /// silicon, straws, forward, a TOML description, or ACTS's detectors.csv
    #[arg(long, value_name = "NAME|FILE")]
    detector: Option<PathBuf>,
    /// A uniform field such as 2T, solenoid, or an r-z or x-y-z map
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    field: Option<FieldChoice>,
    /// The particle's mass in GeV [default: the muon's]
    #[arg(long, value_name = "GEV")]
    mass: Option<f64>,
    /// pion or electron, in place of a mass. Electrons radiate
    #[arg(long, value_name = "pion|electron", value_parser = named::<ParticleKind>, conflicts_with = "mass")]
    particle: Option<ParticleKind>,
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
        set(&mut generate.gun.mass, self.mass.or(self.particle.map(ParticleKind::mass)));
        set(&mut generate.gun.pt, self.pt);
        set(&mut generate.gun.eta, self.eta);
        set(&mut generate.gun.seed_width, self.seed_width);
        set(&mut generate.gun.resolution_scale, self.resolution_scale);
        set(&mut generate.gun.material_scale, self.material_scale);
    }
}

/// The flags of which `sweep` takes several values.
#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct ShapeFlags {
    /// The loss of a gain: filter, gain or plain
    #[arg(long, value_name = "NAME", value_parser = named::<Loss>)]
    loss: Option<Loss>,
    /// The neurons of each hidden layer, such as 32,32,32
    #[arg(long, value_name = "N,N,N", value_delimiter = ',')]
    widths: Option<Vec<usize>>,
}

impl ShapeFlags {
    pub fn apply(self, config: &mut Config) {
        self.widths.iter().for_each(|_| config.state("train.widths"));
        let Config { surrogate, train, .. } = config;
        set(&mut surrogate.loss, self.loss.map(Some));
        set(&mut train.widths, self.widths);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct TrainFlags {
    /// The encoding of a gain: residual, compact, or raw as published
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
    /// The schedule of the learning rate: linear, cosine or constant
    #[arg(long, value_name = "NAME", value_parser = named::<Schedule>)]
    schedule: Option<Schedule>,
}

impl TrainFlags {
    pub fn apply(self, config: &mut Config) {
        self.float_steps.iter().for_each(|_| config.state("train.float_steps"));
        self.qat_steps.iter().for_each(|_| config.state("train.qat_steps"));
        self.qat_learning_rate.iter().for_each(|_| config.state("train.qat_learning_rate"));
        let Config { surrogate, train, .. } = config;
        set(&mut surrogate.encoding, self.encoding);
        set(&mut train.float_steps, self.float_steps);
        set(&mut train.qat_steps, self.qat_steps);
        set(&mut train.batch, self.batch);
        set(&mut train.learning_rate, self.learning_rate);
        set(&mut train.qat_learning_rate, self.qat_learning_rate);
        set(&mut train.schedule, self.schedule);
    }
}

/// Parses `NAME`, or `NAME=EDGE,EDGE`.
fn bins(text: &str) -> Result<(String, Vec<f64>), std::num::ParseFloatError> {
    let Some((name, edges)) = text.rsplit_once('=') else { return Ok((text.into(), Vec::new())) };
    Ok((name.into(), edges.split(',').map(|edge| edge.trim().parse()).collect::<Result<_, _>>()?))
}

/// Parses `LOW,HIGH`, or one number for both.
fn range(text: &str) -> Result<[f64; 2], std::num::ParseFloatError> {
    let (low, high) = text.split_once(',').unwrap_or((text, text));
    Ok([low.trim().parse()?, high.trim().parse()?])
}
