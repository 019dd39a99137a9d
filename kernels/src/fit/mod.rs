//! The Kalman fit in single precision: the C++ of `cuda/fit`, compiled for a GPU or for the host.
//!
//! ```no_run
//! use gainsmith_kernels::fit::{Fitter, Options};
//! use gainsmith_kernels::{Gpu, Target};
//! use gainsmith_physics::{Crossing, Field, State, units};
//! # let (seed, crossings): (State, Vec<Crossing>) = todo!();
//!
//! let field = Field::along_z(2.0);
//! let options = Options::new(&field, units::MUON_MASS);
//! let mut fitter = Fitter::new(&Target::Gpu(Gpu::open(0)?), &options)?;
//! for fit in fitter.fit(&[(&seed, &crossings)])? {
//!     println!("{:?}", fit.map(|fit| fit.chi2));
//! }
//! # Ok::<(), gainsmith_kernels::Error>(())
//! ```

pub(crate) mod arguments;
pub(crate) mod batch;
mod bench;
mod compiled;
mod launcher;
mod options;
pub(crate) mod source;

use std::num::NonZeroUsize;

use bytemuck::Zeroable;
use gainsmith_device::Executable;
use gainsmith_physics::{Crossing, Failure, Fit, State};
use rayon::prelude::*;

pub(crate) use self::arguments::Setup;
pub use self::batch::Batch;
use self::batch::RawResult;
pub(crate) use self::batch::View;
pub use self::bench::{Benchmark, bench};
pub(crate) use self::compiled::Compiled;
use self::launcher::{Launcher, Transfer};
pub use self::options::{BATCH, Kernel, Options};
pub use self::source::compile_for;
pub(crate) use self::source::prelude;
use crate::framing::framed;
use crate::{Error, Target};

/// A compiled fit, for any number of tracks.
pub struct Fitter {
    engine: Engine,
    batch: NonZeroUsize,
    /// The memory that [`Self::fit_parts`] uses again at each call.
    joined: Batch,
    results: Vec<RawResult>,
}

enum Engine {
    Gpu(Box<Launcher>),
    Host(Executable, Setup),
}

impl Fitter {
    /// Compiles the kernel, which takes some seconds.
    pub fn new(target: &Target, options: &Options) -> Result<Self, Error> {
        let engine = match target {
            Target::Gpu(gpu) => Engine::Gpu(Launcher::new(gpu, options)?.into()),
            Target::Host(compiler) => Engine::Host(
                compiler.build(&source::unit(options, "host.cpp"))?,
                Setup::new(options)?,
            ),
        };
        Ok(Self { engine, batch: options.batch, joined: Batch::default(), results: Vec::new() })
    }

    /// Fits each track from its seed, the predicted state on its first crossing. A track's result
    /// depends on no other track.
    pub fn fit(
        &mut self,
        tracks: &[(&State, &[Crossing])],
    ) -> Result<Vec<Result<Fit, Failure>>, Error> {
        let pack = |tracks: &[_]| {
            let mut batch = Batch::default();
            batch.extend(tracks.iter().copied()).map(|()| batch)
        };
        let batches: Vec<_> =
            tracks.par_chunks(self.batch.get()).map(pack).collect::<Result<_, _>>()?;
        let mut results = vec![RawResult::zeroed(); tracks.len()];
        self.engine.fit(batches.iter().zip(results.chunks_mut(self.batch.get())))?;
        results.par_iter().map(RawResult::unpack).collect()
    }

    /// Fits tracks that have been packed already, in parts of any size. It runs on the
    /// calling thread alone, and unpacks each result when that is asked for.
    pub fn fit_parts(
        &mut self,
        parts: &[Batch],
    ) -> Result<impl Iterator<Item = Result<Result<Fit, Failure>, Error>> + use<'_>, Error> {
        let mut tracks = parts.iter().flat_map(|part| (0..part.len()).map(move |k| (part, k)));
        self.results.resize(parts.iter().map(Batch::len).sum(), RawResult::zeroed());
        for results in self.results.chunks_mut(self.batch.get()) {
            self.joined.refill(tracks.by_ref().take(results.len()))?;
            self.engine.fit([(&self.joined, results)].into_iter())?;
        }
        Ok(self.results.iter().map(RawResult::unpack))
    }
}

impl Engine {
    fn fit<'a>(
        &mut self,
        work: impl Iterator<Item = (&'a Batch, &'a mut [RawResult])>,
    ) -> Result<(), Error> {
        match self {
            Self::Gpu(launcher) => {
                let transfers = work.map(|(batch, results)| Transfer {
                    inputs: batch.arrays(),
                    crossings: batch.crossings(),
                    results: bytemuck::cast_slice_mut(results),
                });
                launcher.run(transfers)?;
            }
            Self::Host(program, setup) => {
                for (batch, results) in work {
                    results.copy_from_slice(&fit_on_host(program, setup, batch)?);
                }
            }
        }
        Ok(())
    }
}

/// The input of `launcher/host.cpp` is five arrays, each after its size in bytes.
fn fit_on_host(
    program: &mut Executable,
    setup: &Setup,
    batch: &Batch,
) -> Result<Vec<RawResult>, Error> {
    let input = framed(setup.arrays().into_iter().chain(batch.arrays()));
    let results: Vec<RawResult> = bytemuck::pod_collect_to_vec(&program.call("fit", &input)?);
    if results.len() != batch.len() {
        return Err(Error::Run("the fit left a track without a result".into()));
    }
    Ok(results)
}
