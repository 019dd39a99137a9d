//! Times the navigator on one core and on a GPU, and compares their results.

use std::convert::Infallible;
use std::hint::black_box;
use std::num::NonZeroUsize;

use cpu_time::ThreadTime;
use gainsmith_device::timing::{Timed, measure};
use gainsmith_kernels::navigate::{self, Agreement, Comparison};
use gainsmith_kernels::{Gpu, Target};
use gainsmith_physics::{Detector, Field, Navigator, Propagator, Simulator, State, Surface};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::progress::Steps;
use crate::{Device, Progress, Result, Setup, device};

/// The most tracks that one core is timed on.
const CORE_TRACKS: usize = 10_000;
/// The number of trajectories that are in memory at once.
const CHUNK: usize = 1 << 15;

/// What [`propagate()`] needs.
#[derive(Clone, Debug)]
pub struct PropagateOptions {
    /// The detector and the field. Its config's gun shoots the tracks.
    pub setup: Setup,
    /// The number of tracks that the GPU follows. One core takes the first 10,000.
    pub tracks: NonZeroUsize,
    /// The GPU that is timed beside the CPU, if any.
    pub device: Device,
}

/// The rates of tracks from the beam line to their ends, with covariance and material.
#[derive(Clone, Debug, Serialize)]
pub struct PropagateSpeed {
    /// The rate of one thread in double precision, by its CPU time.
    pub cpu: PropagationRate,
    /// The rate of the GPU, if there is one.
    pub cuda: Option<GpuPropagation>,
}

/// The rate of one navigator.
#[derive(Clone, Debug, Serialize)]
pub struct PropagationRate {
    /// The number of tracks that were timed.
    pub tracks: usize,
    /// The mean number of modules that a track crosses.
    pub modules_per_track: f64,
    /// The median rate of the runs.
    pub tracks_per_second: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
}

/// The GPU's navigator in single precision, with its seeds and its results in device memory.
#[derive(Clone, Debug, Serialize)]
pub struct GpuPropagation {
    /// The name of the GPU.
    pub device_name: String,
    /// The rate of one launch over all tracks.
    #[serde(flatten)]
    pub rate: PropagationRate,
    /// The number of registers of each thread.
    pub registers: u32,
    /// The local memory of each thread, which holds the search's stack and any spilled registers.
    pub local_bytes: u32,
    /// How well the GPU agrees with the CPU, on all tracks.
    pub agreement: Agreement,
}

/// Times the navigator on one core, and on a GPU if there is to be one.
pub fn propagate(options: &PropagateOptions, progress: &dyn Progress) -> Result<PropagateSpeed> {
    let (setup, recipe) = (options.setup.load(progress)?, options.setup.config().generate);
    let (detector, field) = (setup.geometry.detector(), &setup.field);
    let (gpu, wanted) = (device::gpu(options.device, progress)?, options.tracks.get());
    let simulator = Simulator::new(detector, field, recipe.gun);
    let mut rng = ChaCha8Rng::seed_from_u64(recipe.seed);
    let count = if gpu.is_some() { wanted } else { wanted.min(CORE_TRACKS) };
    let seeds = (0..count).map(|_| simulator.shoot_seed(&mut rng)).collect();
    let sample = Sample { detector, field, mass: recipe.gun.mass, seeds };

    progress.note("timing one core");
    let cpu = sample.on_one_core();
    Ok(PropagateSpeed { cpu, cuda: gpu.map(|gpu| sample.on_gpu(gpu, progress)).transpose()? })
}

/// The tracks that are timed.
struct Sample<'a> {
    detector: &'a Detector,
    field: &'a Field,
    mass: f64,
    /// The state of each track on the perigee.
    seeds: Vec<State>,
}

impl Sample<'_> {
    fn on_one_core(&self) -> PropagationRate {
        let (propagator, from) = (Propagator::new(self.field, self.mass), Surface::perigee());
        let modules_of = |seed: &State| {
            let (navigator, mut count) = (Navigator::new(self.detector, propagator), 0);
            let end = navigator.follow(&from, seed, |module, state| {
                black_box((module, state));
                count += 1;
            });
            black_box((end, count)).1
        };
        let seeds = &self.seeds[..self.seeds.len().min(CORE_TRACKS)];
        let mut modules = 0_u64;
        // A pass is too long to escape other programs, so only this thread's CPU time is counted.
        let Ok(timed) = measure(|| {
            let start = ThreadTime::now();
            modules = seeds.iter().map(modules_of).sum();
            Ok::<_, Infallible>(start.elapsed().as_secs_f64())
        });
        PropagationRate::new(seeds.len(), modules, timed)
    }

    fn on_gpu(&self, gpu: Gpu, progress: &dyn Progress) -> Result<GpuPropagation> {
        let (device_name, from) = (gpu.name().to_owned(), Surface::perigee());
        progress.note(&format!("timing the {device_name}, and comparing it with the CPU"));
        let Self { detector, field, mass, ref seeds } = *self;
        let mut navigator = navigate::Navigator::new(&Target::Gpu(gpu), detector, field, mass)?;
        let mut comparison = Comparison::new(detector, Propagator::new(field, mass));
        let steps = Steps::begin(progress, seeds.len() as u64);
        for (part, done) in seeds.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            comparison.add(&from, part, &navigator.follow(&from, part)?);
            steps.reach(done + part.len() as u64);
        }
        let timing = navigator.time(&from, seeds)?;
        Ok(GpuPropagation {
            device_name,
            rate: PropagationRate::new(seeds.len(), timing.modules, timing.launch),
            registers: timing.footprint.registers,
            local_bytes: timing.footprint.local_bytes,
            agreement: comparison.agreement(),
        })
    }
}

impl PropagationRate {
    fn new(tracks: usize, modules: u64, Timed { seconds, spread, .. }: Timed) -> Self {
        let (modules_per_track, tracks_per_second) =
            (modules as f64 / tracks as f64, tracks as f64 / seconds);
        Self { tracks, modules_per_track, tracks_per_second, spread }
    }
}
