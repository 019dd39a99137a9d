use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use gainsmith_pipeline::fit::{self, Fitted, Kernel};
use gainsmith_pipeline::{Apparatus, Device, FieldChoice};
use rayon::prelude::*;

use super::Outcome;
use crate::csv;
use crate::flags::{CellFlags, DataFlag, MapFlags, set, unless_exact};
use crate::terminal::{self, Terminal};

/// Each stands for six columns: the smoothed first state, the last filtered one, and their errors.
const VECTORS: [&str; 4] = ["x", "last_x", "sigma", "last_sigma"];

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith fit --data states.csv.gz --field 2T > fitted.csv
  gainsmith fit --data tracks.safetensors --device cuda --gain model.safetensors
  gainsmith fit --data events --detector detectors.csv --field 2T --candidates track_hits.csv --out fitted")]
#[command(mut_group("CellFlags", |group| group.requires("candidates")))]
pub struct Fit {
    #[command(flatten)]
    data: DataFlag,
    /// A uniform field such as 2T, or a map. Generated tracks bring their own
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
    #[command(flatten)]
    hits: HitFlags,
}

#[derive(Args)]
#[command(next_help_heading = "The fit from hits, where `--data` is a folder of events")]
struct HitFlags {
    /// Anybody's tracks, as rows of event,track,measurement_id. They are taken to be pions
    #[arg(long, value_name = "FILE", requires_all = ["detector", "field", "out"])]
    #[arg(conflicts_with_all = ["outlier_chi2", "batch", "skip_invalid", "decimal", "first_row"])]
    candidates: Option<PathBuf>,
    /// silicon, straws, a TOML description, or the detectors.csv of ACTS or TrackML
    #[arg(long, value_name = "NAME|FILE", requires = "candidates")]
    detector: Option<PathBuf>,
    /// What `gainsmith tune` wrote, or a file that states the material [default: the detector's own]
    #[arg(long, value_name = "DIR|FILE", requires = "candidates")]
    tuning: Option<PathBuf>,
    /// The folder for track_hits.csv, tracks.csv, metrics.json and report.html
    #[arg(long, value_name = "DIR", requires = "candidates")]
    out: Option<PathBuf>,
    /// Also write track_states.csv, with each hit's smoothed state and unbiased residual
    #[arg(long, requires = "candidates")]
    states: bool,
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
        let (
            HitFlags {
                candidates: Some(candidates),
                detector: Some(detector),
                tuning,
                out: Some(out),
                states,
                cells,
            },
            Some(field),
            [data],
        ) = (self.hits, self.field, &self.data.data().files[..])
        else {
            bail!("`--candidates` takes one folder of events as `--data`");
        };
        let mut options = fit::CandidateOptions::new(
            candidates,
            data,
            cells.apply(Apparatus::new(detector, field))?,
            out,
        );
        (options.tuning, options.states) = (tuning, states);
        (options.gain, options.device) = (unless_exact(self.gain), self.device);
        set(&mut options.kernel, self.kernel);
        self.map.apply(&mut options.apparatus.map);
        set(&mut options.mass, self.mass);
        terminal::print(fit::fit_candidates(&options, &Terminal)?.summary())?;
        Ok(Outcome::Passed)
    }

    fn fit_recorded(self) -> Result<Outcome> {
        let mut options = fit::Options::new(self.data.data());
        (options.field, options.mass, options.gain) =
            (self.field, self.mass, unless_exact(self.gain));
        (options.device, options.batch) = (self.device, self.batch);
        self.map.apply(&mut options.map);
        set(&mut options.outlier_chi2, self.outlier_chi2);
        set(&mut options.kernel, self.kernel);

        let vectors = VECTORS.iter().flat_map(|name| (0..6).map(move |i| format!("{name}{i}")));
        let leading = ["track", "status", "chi2", "ndf"].map(String::from);
        let names = Vec::from_iter(leading.into_iter().chain(vectors).chain(["outliers".into()]));
        let fits = fit::fit(&options, &Terminal)?;
        let single = fits.is_single();
        csv::print(
            &names,
            fits.map(|tracks| Ok(tracks?.par_iter().map(|track| row(track, single)).collect())),
        )?;
        Ok(Outcome::Passed)
    }
}

/// With the digits of the precision that it was fitted in. A lost track has its status, and empty cells.
fn row(Fitted { track, fit, .. }: &Fitted, single: bool) -> String {
    let fit = match fit {
        Ok(fit) => fit,
        Err(why) => return format!("{track},{why}{}", ",".repeat(3 + 6 * VECTORS.len())),
    };
    let chi2 = if single { (fit.chi2 as f32).to_string() } else { fit.chi2.to_string() };
    let (mut row, first, last) =
        (format!("{track},ok,{chi2},{}", fit.ndf), fit.smoothed_first, fit.last);
    let vectors = [first.parameters, last.parameters, first.sigmas(), last.sigmas()];
    vectors.iter().flatten().for_each(|&value| csv::push_number(&mut row, value, single));
    format!("{row},{}", fit.outliers)
}
