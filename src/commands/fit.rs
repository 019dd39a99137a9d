use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use gainsmith_datasets::{Dataset, FieldChoice, Layout, Physics, Track};
use gainsmith_files::Invalid;
use gainsmith_surrogate::{ModelFile, Surrogate};
use gainsmith_tracking::units::{MASS_RANGE, MUON_MASS};
use gainsmith_tracking::{ExactGain, Failure, Field, Fitter, Solenoid};
use rayon::prelude::*;

use super::Outcome;
use crate::data::{Data, DataFlag};
use crate::terminal;

/// Each stands for six columns: the smoothed first state, the last filtered one, and their errors.
const VECTORS: [&str; 4] = ["x", "last_x", "sigma", "last_sigma"];

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    data: DataFlag,
    /// A uniform field such as 2T, or a map. Generated tracks bring their own
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    field: Option<FieldChoice>,
    /// exact, or a model.safetensors
    #[arg(long, value_name = "exact|MODEL", default_value = "exact")]
    gain: PathBuf,
    /// The particle's mass in GeV [default: that of generated tracks, or else the muon's]
    #[arg(long, value_name = "GEV")]
    mass: Option<f64>,
    /// Leave out each hit whose predicted χ² is above this [default: keep all]
    #[arg(long, value_name = "X")]
    outlier_chi2: Option<f64>,
}

impl Fit {
    pub fn run(self) -> Result<Outcome> {
        self.mass.map_or(Ok(()), |mass| Invalid::unless_in("--mass", mass, MASS_RANGE))?;
        let outlier_chi2 = self.outlier_chi2.unwrap_or(f64::INFINITY);
        ensure!(outlier_chi2 > 0.0, "`--outlier-chi2` must be positive");
        let file =
            (self.gain != Path::new("exact")).then(|| ModelFile::read(&self.gain)).transpose()?;
        let surrogate = file.as_ref().map(|file| &file.model().surrogate);
        let field = self.field.as_ref().map(|field| field.load(Solenoid::default())).transpose()?;

        let data = Data::read(&self.data.data)?;
        let fitter = |(set, name): (_, &String)| self.fitter(set, name, field.as_ref());
        let fitters = data.sets.iter().zip(&data.names).map(fitter).collect::<Result<Vec<_>>>()?;
        let columns =
            VECTORS.iter().flat_map(|name| (0..6).map(move |index| format!(",{name}{index}")));
        terminal::print(format!("track,status,chi2,ndf{},outliers", columns.collect::<String>()))?;
        for (set, fitter) in data.sets.iter().zip(fitters) {
            let fitter = fitter.with_outlier_chi2(outlier_chi2);
            terminal::print_lines(
                set.tracks
                    .par_iter()
                    .map(|track| row(track, &fitter, surrogate))
                    .collect::<Vec<_>>(),
            )?;
        }
        Ok(Outcome::Passed)
    }

    fn fitter<'a>(
        &self,
        set: &'a Dataset,
        name: &str,
        field: Option<&'a Field>,
    ) -> Result<Fitter<'a>> {
        ensure!(
            set.origin.layout != Layout::Updates,
            "{name}: an update log holds no hits to fit: give a `states` file or generated tracks"
        );
        let own = set.tracks.first().and_then(Track::physics);
        let field = field.or(own.map(|Physics { field, .. }| field));
        let field = field.with_context(|| {
            format!(
                "{name}: the file does not say its magnetic field: give one, such as `--field 2T`"
            )
        })?;
        if set.origin.layout == Layout::States {
            terminal::warn(format!(
                "{name}: a `states` file holds no material, so its tracks are fitted without any"
            ));
        }
        Ok(Fitter::new(field, self.mass.or(own.map(|physics| physics.mass)).unwrap_or(MUON_MASS)))
    }
}

/// A lost track has its status, and empty cells.
fn row(track: &Track, fitter: &Fitter, surrogate: Option<&Surrogate>) -> String {
    let fit =
        track.path().ok_or(Failure::NoMeasurements).and_then(|(seed, crossings)| match surrogate {
            Some(surrogate) => fitter.fit(seed, crossings, surrogate),
            None => fitter.fit(seed, crossings, &ExactGain),
        });
    match fit {
        Ok(fit) => {
            let (first, last) = (fit.smoothed_first, fit.last);
            let vectors = [first.parameters, last.parameters, first.sigmas(), last.sigmas()];
            let cells: String =
                vectors.iter().flatten().map(|value| format!(",{value:e}")).collect();
            format!("{},ok,{},{}{cells},{}", track.number, fit.chi2, fit.ndf, fit.outliers)
        }
        Err(why) => format!("{},{why}{}", track.number, ",".repeat(3 + 6 * VECTORS.len())),
    }
}
