use std::fmt::{Display, LowerExp};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gainsmith_datasets::{FieldChoice, Layout, Track};
use gainsmith_export::Name;
use gainsmith_files::Invalid;
use gainsmith_kernels::fit::{self, Kernel};
use gainsmith_kernels::{Header, Target};
use gainsmith_surrogate::ModelFile;
use gainsmith_tracking::units::{MASS_RANGE, MUON_MASS};
use gainsmith_tracking::{ExactGain, Failure, Field, Fitter, Solenoid};
use rayon::prelude::*;

use super::Outcome;
use crate::csv::Csv;
use crate::data::{DataFlag, for_each_chunk};
use crate::device::Device;
use crate::terminal;

/// Each stands for six columns: the smoothed first state, the last filtered one, and their errors.
const VECTORS: [&str; 4] = ["x", "last_x", "sigma", "last_sigma"];
const HEADER_EXTENSIONS: [&str; 6] = ["cuh", "h", "hh", "hpp", "hxx", "inc"];

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith fit --data states.csv.gz --field 2T > fitted.csv
  gainsmith fit --data tracks.safetensors --device cuda --gain model.safetensors")]
pub struct Fit {
    #[command(flatten)]
    data: DataFlag,
    /// A uniform field such as 2T, or a map. Generated tracks bring their own
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    field: Option<FieldChoice>,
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
    /// On a GPU: baseline, phased or tuned [default: tuned]
    #[arg(long, value_name = "NAME")]
    kernel: Option<Kernel>,
    /// On a GPU: the most tracks in one batch [default: as many as are read at a time]
    #[arg(long, value_name = "N")]
    batch: Option<NonZeroUsize>,
}

impl Fit {
    pub fn run(self) -> Result<Outcome> {
        self.mass.map_or(Ok(()), |mass| Invalid::unless_in("--mass", mass, MASS_RANGE))?;
        ensure!(self.outlier_chi2() > 0.0, "`--outlier-chi2` must be positive");
        ensure!(
            self.device != Device::Cpu || (self.kernel.is_none() && self.batch.is_none()),
            "`--kernel` and `--batch` are for a GPU: add `--device cuda`"
        );
        let gain = Gain::read(&self.gain)?;
        let field = self.field.as_ref().map(|field| field.load(Solenoid::default())).transpose()?;
        let gpu = self.device.gpu()?.map(Target::Gpu);

        let vectors = VECTORS.iter().flat_map(|name| (0..6).map(move |i| format!("{name}{i}")));
        let leading = ["track", "status", "chi2", "ndf"].map(String::from);
        let mut csv = Csv::new(leading.into_iter().chain(vectors).chain(["outliers".into()]));
        let mut kept: Option<Session> = None;
        for (reader, path) in self.data.readers().zip(&self.data.data) {
            let mut reader = reader?;
            let first = reader.next_chunk()?.unwrap_or_default();
            let physics = Physics::of(path, reader.layout(), &first, field.as_ref(), self.mass)?;
            // Files in a row that share their physics, as shards do, share one compiled kernel.
            let session = match kept.take().filter(|session| session.physics == physics) {
                Some(session) => kept.insert(session),
                None => kept.insert(self.open(physics, &gain, gpu.as_ref())?),
            };
            csv.print(session.rows(&first)?)?;
            for_each_chunk(reader, |tracks| csv.print(session.rows(tracks)?))?;
        }
        Ok(Outcome::Passed)
    }

    fn outlier_chi2(&self) -> f64 {
        self.outlier_chi2.unwrap_or(f64::INFINITY)
    }

    fn open<'a>(
        &self,
        physics: Physics,
        gain: &'a Gain,
        gpu: Option<&Target>,
    ) -> Result<Session<'a>> {
        let engine = match (gpu, gain) {
            (Some(gpu), _) => {
                let (header, mut options) =
                    (gain.header(), fit::Options::new(&physics.field, physics.mass));
                options.header = header.as_ref();
                options.outlier_chi2 = self.outlier_chi2();
                options.kernel = self.kernel.unwrap_or(options.kernel);
                options.batch = self.batch.unwrap_or(options.batch);
                let (kernel, card) = (options.kernel, gpu.description());
                terminal::note(format!("compiling the {kernel} kernel for the {card}"));
                Engine::Gpu(Box::new(fit::Fitter::new(gpu, &options)?))
            }
            (None, Gain::Exact) => Engine::Cpu(None),
            (None, Gain::Model(file)) => Engine::Cpu(Some(file)),
            (None, Gain::Header(_)) => bail!(
                "{}: a header runs on a GPU only: use `--device cuda`, or give its model",
                self.gain.display()
            ),
        };
        Ok(Session { physics, outlier_chi2: self.outlier_chi2(), engine })
    }
}

/// Where the Kalman gain comes from.
pub(super) enum Gain {
    Exact,
    Model(Box<ModelFile>),
    Header(Header),
}

impl Gain {
    pub fn read(path: &Path) -> Result<Self> {
        if path == Path::new("exact") {
            return Ok(Self::Exact);
        }
        let extension = path.extension().unwrap_or_default();
        if !HEADER_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Ok(Self::Model(Box::new(ModelFile::read(path)?)));
        }
        let header = Header::read(path)?;
        ensure!(
            header.text().contains("struct projection"),
            "{}: this header is not one of a Kalman gain",
            path.display()
        );
        Ok(Self::Header(header))
    }

    /// `None` for the closed form.
    pub fn header(&self) -> Option<Header> {
        match self {
            Self::Exact => None,
            Self::Model(file) => Some(Header::export(file, &Name::default())),
            Self::Header(header) => Some(header.clone()),
        }
    }
}

/// What tracks are fitted in.
#[derive(PartialEq)]
pub(super) struct Physics {
    pub field: Field,
    pub mass: f64,
}

impl Physics {
    /// That of a file that starts with these tracks, unless the flags give another field or mass.
    pub fn of(
        path: &Path,
        layout: Layout,
        tracks: &[Track],
        field: Option<&Field>,
        mass: Option<f64>,
    ) -> Result<Self> {
        let name = path.display();
        ensure!(
            layout != Layout::Updates,
            "{name}: an update log holds no hits to fit: give a `states` file or generated tracks"
        );
        let own = tracks.first().and_then(Track::physics);
        let field = field.or(own.map(|own| &own.field)).with_context(|| {
            format!(
                "{name}: the file does not say its magnetic field: give one, such as `--field 2T`"
            )
        })?;
        if layout == Layout::States {
            terminal::warn(format!(
                "{name}: a `states` file holds no material, so its tracks are fitted without any"
            ));
        }
        Ok(Self {
            field: field.clone(),
            mass: mass.or(own.map(|own| own.mass)).unwrap_or(MUON_MASS),
        })
    }
}

/// A fitter that is ready for any number of tracks.
struct Session<'a> {
    physics: Physics,
    outlier_chi2: f64,
    engine: Engine<'a>,
}

enum Engine<'a> {
    Cpu(Option<&'a ModelFile>),
    Gpu(Box<fit::Fitter>),
}

impl Session<'_> {
    fn rows(&mut self, tracks: &[Track]) -> Result<Vec<String>> {
        let paths: Option<Vec<_>> = tracks.iter().map(Track::path).collect();
        let paths = paths.context("an update log holds no hits to fit")?;
        Ok(match &mut self.engine {
            &mut Engine::Cpu(file) => {
                let fitter = Fitter::new(&self.physics.field, self.physics.mass)
                    .with_outlier_chi2(self.outlier_chi2);
                let fits = paths.into_par_iter().map(|(seed, crossings)| match file {
                    Some(file) => fitter.fit(seed, crossings, &file.model().surrogate),
                    None => fitter.fit(seed, crossings, &ExactGain),
                });
                fits.zip(tracks).map(|(fit, track)| row(track, fit, |x| x)).collect()
            }
            Engine::Gpu(fitter) => {
                let fits = fitter.fit(&paths)?.into_par_iter();
                fits.zip(tracks).map(|(fit, track)| row(track, fit, |x| x as f32)).collect()
            }
        })
    }
}

/// With the digits of the `precision` that it was fitted in. A lost track has its status, and empty cells.
fn row<T: Display + LowerExp>(
    track: &Track,
    fit: Result<gainsmith_tracking::Fit, Failure>,
    precision: fn(f64) -> T,
) -> String {
    match fit {
        Ok(fit) => {
            let (first, last, chi2) = (fit.smoothed_first, fit.last, precision(fit.chi2));
            let vectors = [first.parameters, last.parameters, first.sigmas(), last.sigmas()];
            let cells: String =
                vectors.iter().flatten().map(|&value| format!(",{:e}", precision(value))).collect();
            format!("{},ok,{chi2},{}{cells},{}", track.number, fit.ndf, fit.outliers)
        }
        Err(why) => format!("{},{why}{}", track.number, ",".repeat(3 + 6 * VECTORS.len())),
    }
}
