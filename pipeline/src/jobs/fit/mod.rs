//! Fits recorded or generated tracks, with the exact gain or a model's, as they stream through.

mod candidates;
pub(crate) mod physics;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use gainsmith_datasets::{Reader, Track};
use gainsmith_files::{Invalid, advice};
pub use gainsmith_kernels::fit::Kernel;
use gainsmith_kernels::{Target, fit as single};
use gainsmith_tracking::units::MASS_RANGE;
use gainsmith_tracking::{ExactGain, Field, Fitter};
pub use gainsmith_tracking::{Failure, Fit};
use rayon::prelude::*;

pub use self::candidates::{CandidateOptions, fit_candidates};
use self::physics::{Gain, Physics, load_field};
use crate::progress::warn_of;
use crate::{Data, Device, Error, FieldChoice, MapOptions, Progress, Result, device};

/// What [`fit`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Generated tracks or `states` files.
    pub data: Data,
    /// By default that of generated tracks.
    pub field: Option<FieldChoice>,
    /// What the file of a map does not say.
    pub map: MapOptions,
    /// A model or, on a GPU, an exported header. By default the gain is exact.
    pub gain: Option<PathBuf>,
    /// In GeV. By default that of generated tracks, or else the muon's.
    pub mass: Option<f64>,
    /// A hit whose predicted χ² is above this is left out.
    pub outlier_chi2: f64,
    /// The CPU fits in double precision, and a GPU in single.
    pub device: Device,
    /// On a GPU: which code runs.
    pub kernel: Kernel,
    /// On a GPU: the most tracks in one batch.
    pub batch: Option<NonZeroUsize>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: Data) -> Self {
        Self {
            data,
            field: None,
            map: MapOptions::default(),
            gain: None,
            mass: None,
            outlier_chi2: f64::INFINITY,
            device: Device::Cpu,
            kernel: Kernel::Tuned,
            batch: None,
        }
    }
}

/// What became of one track.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// Its number in its file.
    pub track: u64,
    /// Its fit, or why it was lost.
    pub fit: std::result::Result<Fit, Failure>,
}

/// The fitted tracks, some hundreds at a time. Stop at the first error.
pub struct Fits<'a> {
    options: &'a Options,
    progress: &'a dyn Progress,
    gain: Gain,
    field: Option<Field>,
    gpu: Option<Target>,
    files: std::slice::Iter<'a, PathBuf>,
    reader: Option<Reader>,
    /// Files in a row that share their physics, as shards do, share one compiled kernel.
    ready: Option<(Physics, Option<single::Fitter>)>,
    left_map: usize,
}

/// Opens the gain, the field and the device. Each file is opened when its turn comes.
pub fn fit<'a>(options: &'a Options, progress: &'a dyn Progress) -> Result<Fits<'a>> {
    options.mass.map_or(Ok(()), |mass| Invalid::unless_in("mass", mass, MASS_RANGE))?;
    if options.outlier_chi2 <= 0.0 || options.outlier_chi2.is_nan() {
        return Err(Invalid::new("outlier_chi2", "must be positive").into());
    }
    let (gain, field) = (
        Gain::read(options.gain.as_deref())?,
        load_field(options.field.as_ref(), &options.map, progress)?,
    );
    let gpu = device::gpu(options.device, progress)?.map(Target::Gpu);
    if let (Gain::Header(_, path), None) = (&gain, &gpu) {
        return Err(Error::unsuitable(
            path.display(),
            format!("a header runs on a GPU only: {}, or give its model", advice::USE_GPU),
        ));
    }
    Ok(Fits {
        options,
        progress,
        gain,
        field,
        gpu,
        files: options.data.files.iter(),
        reader: None,
        ready: None,
        left_map: 0,
    })
}

impl Iterator for Fits<'_> {
    type Item = Result<Vec<Fitted>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_tracks().transpose().map(|tracks| self.fit(&tracks?))
    }
}

impl Fits<'_> {
    /// Whether they are fitted in single precision, and have no more digits.
    pub fn is_single(&self) -> bool {
        self.gpu.is_some()
    }

    fn next_tracks(&mut self) -> Result<Option<Vec<Track>>> {
        if let Some(mut reader) = self.reader.take() {
            if let Some(tracks) = reader.next_chunk()? {
                self.reader = Some(reader);
                return Ok(Some(tracks));
            }
            warn_of(self.progress, &reader.finish()?.warnings);
        }
        let Some(path) = self.files.next() else {
            if let count @ 1.. = std::mem::take(&mut self.left_map) {
                self.progress.warn(&format!(
                    "tracks that went past the edge of the field map, and are lost: {count}"
                ));
            }
            return Ok(None);
        };
        let reader = self.reader.insert(self.options.data.reader(path)?);
        let first = reader.next_chunk()?.unwrap_or_default();
        let physics = Physics::of(
            (path, reader.layout(), &first),
            self.field.as_ref(),
            self.options.mass,
            self.progress,
        )?;
        if self.ready.as_ref().is_none_or(|(kept, _)| *kept != physics) {
            let compiled = self.gpu.as_ref().map(|gpu| self.compile(gpu, &physics)).transpose()?;
            self.ready = Some((physics, compiled));
        }
        Ok(Some(first))
    }

    fn compile(&self, gpu: &Target, physics: &Physics) -> Result<single::Fitter> {
        let (header, mut options) =
            (self.gain.header(), single::Options::new(&physics.field, physics.mass));
        (options.header, options.kernel) = (header.as_ref(), self.options.kernel);
        (options.outlier_chi2, options.batch) =
            (self.options.outlier_chi2, self.options.batch.unwrap_or(options.batch));
        self.progress.note(&format!(
            "compiling the {} kernel for the {}",
            options.kernel,
            gpu.description()
        ));
        Ok(single::Fitter::new(gpu, &options)?)
    }

    fn fit(&mut self, tracks: &[Track]) -> Result<Vec<Fitted>> {
        let paths = Vec::from_iter(tracks.iter().filter_map(Track::path));
        let fits = match &mut self.ready {
            Some((_, Some(compiled))) => compiled.fit(&paths)?,
            Some((Physics { field, mass }, None)) => {
                let (fitter, gain) = (
                    Fitter::new(field, *mass).with_outlier_chi2(self.options.outlier_chi2),
                    &self.gain,
                );
                let fits = paths.into_par_iter().map(|(seed, crossings)| match gain {
                    Gain::Model(file) => fitter.fit(seed, crossings, &file.model().surrogate),
                    _ => fitter.fit(seed, crossings, &ExactGain),
                });
                fits.collect()
            }
            None => Vec::new(),
        };
        self.left_map +=
            fits.iter().filter(|fit| fit.is_err_and(|why| why == Failure::LeftFieldMap)).count();
        Ok(tracks
            .iter()
            .zip(fits)
            .map(|(track, fit)| Fitted { track: track.number, fit })
            .collect())
    }
}
