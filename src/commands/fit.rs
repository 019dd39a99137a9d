use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use gainsmith_pipeline::fit::{Kernel, LastFit, table};
use gainsmith_pipeline::{Device, FieldChoice, MapOptions, Setup, TableFormat, fit, write_table};

use super::outcome::Outcome;
use crate::flags::{CellFlags, DataFlag, MapFlags, ParticleFlag, named, unless_exact};
use crate::terminal::Terminal;
use crate::{csv, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith fit --data states.csv.gz --field 2T > fitted.csv
  gainsmith fit --data tracks.safetensors --device cuda --gain model.safetensors
  gainsmith fit --data events --detector detectors.csv --field 2T --candidates track_hits.csv --out fitted")]
#[command(mut_group("CellFlags", |group| group.requires("candidates")))]
#[command(mut_group("ParticleFlag", |group| group.requires("candidates")))]
pub struct Fit {
    #[command(flatten)]
    data: DataFlag,
    /// A uniform field such as 2T, or a map. Generated tracks record their field
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    field: Option<FieldChoice>,
    #[command(flatten)]
    map: MapFlags,
    /// exact, a model.safetensors, or on a GPU an exported header
    #[arg(long, value_name = "exact|MODEL|HEADER", default_value = "exact")]
    gain: PathBuf,
    /// The particle's mass in GeV [default: that of generated tracks, or else the muon's]
    #[arg(long, value_name = "GEV")]
    mass: Option<f64>,
    /// Leave out each hit whose predicted χ² is above this [default: keep all]
    #[arg(long, value_name = "X")]
    outlier_chi2: Option<f64>,
    /// cpu, in double precision; cuda or cuda:N, in single; or auto
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// On a GPU: covariance, baseline, phased or tuned [default: tuned]
    #[arg(long, value_name = "NAME")]
    kernel: Option<Kernel>,
    /// On a GPU: the most tracks in one batch [default: 65536]
    #[arg(long, value_name = "N")]
    batch: Option<NonZeroUsize>,
    /// A file for the rows, as Parquet if it ends in .parquet [default: print them as CSV]. With --candidates, the
    /// folder for track_hits.csv, tracks.csv, metrics.json and report.html
    #[arg(long, value_name = "FILE|DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    hits: HitFlags,
}

#[derive(Args)]
#[command(next_help_heading = "The fit from hits, where `--data` is a folder of events")]
struct HitFlags {
    /// Anybody's tracks, as rows of event,track,measurement_id
    #[arg(long, value_name = "FILE", requires_all = ["detector", "field", "out"])]
    #[arg(conflicts_with_all = ["outlier_chi2", "batch", "skip_invalid", "decimal", "first_row"])]
    candidates: Option<PathBuf>,
    /// silicon, straws, a TOML description, or the detectors.csv of ACTS or TrackML
    #[arg(long, value_name = "NAME|FILE", requires = "candidates")]
    detector: Option<PathBuf>,
    /// What `gainsmith tune` wrote, or a file that states the material [default: measure it from the first tracks]
    #[arg(long, value_name = "DIR|FILE", requires = "candidates")]
    tuning: Option<PathBuf>,
    /// The format of the tables of tracks and hits [default: csv]
    #[arg(long, value_name = "csv|parquet", value_parser = named::<TableFormat>, requires = "candidates")]
    format: Option<TableFormat>,
    /// Also write track_states.csv, with each hit's smoothed state and unbiased residual
    #[arg(long, requires = "candidates")]
    states: bool,
    #[command(flatten)]
    particle: ParticleFlag,
    #[command(flatten)]
    cells: CellFlags,
}

impl Fit {
    pub fn run(self) -> Result<Outcome> {
        ensure!(
            self.device != Device::Cpu || (self.kernel.is_none() && self.batch.is_none()),
            "`--kernel` and `--batch` are for a GPU: add `--device cuda`"
        );
        if self.hits.candidates.is_some() { self.fit_candidates() } else { self.fit_recorded() }
    }

    fn fit_candidates(self) -> Result<Outcome> {
        let (hits, data) = (self.hits, self.data.data());
        let (Some(candidates), Some(detector), Some(field), [data], Some(out)) =
            (hits.candidates, hits.detector, self.field, &data.files[..], self.out)
        else {
            bail!("`--candidates` takes one folder of events as `--data`");
        };
        let mut setup = hits.cells.apply(Setup::new(detector, field))?;
        self.map.apply(&mut setup.map);
        let (gain, kernel) = (unless_exact(self.gain), self.kernel.unwrap_or_default());
        let options = fit::CandidateOptions {
            candidates,
            data: data.clone(),
            setup,
            tuning: hits.tuning,
            particle: hits.particle.read(),
            mass: self.mass,
            fit: LastFit { gain, kernel, states: hits.states },
            device: self.device,
            out,
            format: hits.format.unwrap_or_default(),
        };
        super::find::conclude(&fit::fit_candidates(&options, &Terminal)?, None)
    }

    fn fit_recorded(self) -> Result<Outcome> {
        let mut options = fit::Options {
            data: self.data.data(),
            field: self.field,
            map: MapOptions::default(),
            gain: unless_exact(self.gain),
            mass: self.mass,
            outlier_chi2: self.outlier_chi2.unwrap_or(f64::INFINITY),
            device: self.device,
            kernel: self.kernel.unwrap_or_default(),
            batch: self.batch,
        };
        self.map.apply(&mut options.map);

        let fits = fit::fit(&options, &Terminal)?;
        let single = fits.is_single();
        let rows = fits.map(|tracks| Ok(table::cells(&tracks?, single)));
        if let Some(out) = self.out {
            let map =
                if let Some(FieldChoice::Map(path)) = &options.field { Some(path) } else { None };
            let inputs = options.data.files.iter().chain(&options.gain).chain(map);
            let tracks = write_table(&out, &table::columns(single), rows, inputs)?;
            terminal::print(format!("wrote {tracks} tracks to {}", out.display()))?;
        } else {
            csv::print(&table::columns(single), &[table::CHI2], rows)?;
        }
        Ok(Outcome::Passed)
    }
}
