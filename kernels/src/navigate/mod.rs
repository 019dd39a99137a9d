//! The navigator in single precision: the C++ of `cuda/navigate`, compiled for a GPU or for the host.
//! It takes tracks and their covariances through a detector, from module to module.
//!
//! ```no_run
//! use gainsmith_kernels::navigate::Navigator;
//! use gainsmith_kernels::{Gpu, Target};
//! use gainsmith_physics::{Detector, Field, State, Surface, units};
//! # let seeds: Vec<State> = todo!();
//!
//! let (detector, field) = (Detector::silicon(), Field::along_z(2.0));
//! let target = Target::Gpu(Gpu::open(0)?);
//! let mut navigator = Navigator::new(&target, &detector, &field, units::MUON_MASS)?;
//! for trajectory in navigator.follow(&Surface::perigee(), &seeds)? {
//!     println!("{} modules, then {:?}", trajectory.states.len(), trajectory.end);
//! }
//! # Ok::<(), gainsmith_kernels::Error>(())
//! ```

mod data;
mod launcher;
mod trajectory;

use bytemuck::{bytes_of, cast_slice, pod_collect_to_vec};
use gainsmith_device::timing::{Timed, measure};
use gainsmith_device::{Error, Executable, Footprint, Result, Source};
use gainsmith_physics::{Detector, Field, State, Surface};
use rayon::prelude::*;

pub use self::data::FlatDetector;
use self::data::{Batch, LAYOUTS, Output, RawResult, incomplete};
use self::launcher::Launcher;
pub use self::trajectory::{Agreement, Comparison, Quantiles, Trajectory};
use crate::fit::Options;
use crate::fit::arguments::{Setup, field_type};
use crate::fit::batch::{RawState, RawSurface};
use crate::framing::framed;
use crate::headers::library;
use crate::{Target, fit};

/// The modules that a track has room for at first. If one meets more, its batch is repeated with twice
/// the room.
const FIRST_ROOM: usize = 32;
/// A batch has room for so many states, of 108 bytes each.
const BATCH_STATES: usize = 1 << 21;

/// A compiled navigator, for one detector in one field.
pub struct Navigator {
    engine: Engine,
    room: usize,
}

enum Engine {
    Gpu(Box<Launcher>),
    Host(Executable, FlatDetector, Setup),
}

/// One launch over seeds that lie on the GPU.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The time of the launch.
    pub launch: Timed,
    /// The number of modules that all the tracks met.
    pub modules: u64,
    /// What the kernel takes of a multiprocessor.
    pub footprint: Footprint,
}

impl Navigator {
    /// Compiles the navigator for a particle of unit charge and this mass in GeV, which takes some seconds.
    pub fn new(target: &Target, detector: &Detector, field: &Field, mass: f64) -> Result<Self> {
        let (flat, setup) = (FlatDetector::new(detector), Setup::new(&Options::new(field, mass))?);
        let engine = match target {
            Target::Gpu(gpu) => {
                Engine::Gpu(Launcher::new(gpu, &unit(field, "device.cu"), &flat, setup)?.into())
            }
            Target::Host(compiler) => {
                Engine::Host(compiler.build(&unit(field, "host.cpp"))?, flat, setup)
            }
        };
        Ok(Self { engine, room: FIRST_ROOM })
    }

    /// Follows each seed from the surface `from` to its end. A trajectory depends on no other.
    pub fn follow(&mut self, from: &Surface, seeds: &[State]) -> Result<Vec<Trajectory>> {
        let (start, seeds) =
            (&RawSurface::new(from), Vec::from_iter(seeds.iter().map(RawState::new)));
        let mut trajectories = Vec::with_capacity(seeds.len());
        while let rest @ [_, ..] = &seeds[trajectories.len()..] {
            let size = rest.len().min(BATCH_STATES.div_ceil(self.room));
            let batch = Batch { start, seeds: &rest[..size], room: self.room };
            let output = match &mut self.engine {
                Engine::Gpu(launcher) => launcher.follow(batch),
                Engine::Host(program, detector, setup) => on_host(program, detector, setup, batch),
            }?;
            if batch.holds(&output.results)? {
                trajectories.extend(unpack(&output, self.room)?);
            } else {
                self.room *= 2;
            }
        }
        Ok(trajectories)
    }

    /// Times a launch over all seeds, on a GPU only. It computes the state on every module, and stores
    /// each track's modules and its last state.
    pub fn time(&mut self, from: &Surface, seeds: &[State]) -> Result<Timing> {
        let Engine::Gpu(launcher) = &self.engine else {
            return Err(Error::Unavailable("timing the navigator needs a GPU".into()));
        };
        if i32::try_from(seeds.len()).is_err() {
            return Err(Error::Run("a launch holds 2³¹ tracks at most: give it fewer".into()));
        }
        let (start, seeds) =
            (&RawSurface::new(from), Vec::from_iter(seeds.iter().map(RawState::new)));
        loop {
            let batch = Batch { start, seeds: &seeds, room: self.room };
            let resident = launcher.send(batch, false)?;
            let launch = measure(|| launcher.launch(&resident))?;
            let results = launcher.results(&resident)?;
            if batch.holds(&results)? {
                let modules = results.iter().map(|result| u64::from(result.count)).sum();
                return Ok(Timing { launch, modules, footprint: launcher.footprint() });
            }
            self.room *= 2;
        }
    }
}

/// Compiles the navigator for a compute capability such as 90 and for this kind of field, and returns
/// the CUBIN with whatever NVRTC warned of. It needs no GPU.
pub fn compile_for(capability: u32, field: &Field) -> Result<(Vec<u8>, String)> {
    gainsmith_device::compile(capability, &unit(field, "device.cu"))
}

/// The translation unit of `entry`, a file of `navigate/launcher`.
fn unit(field: &Field, entry: &str) -> Source {
    let source = Source::default().offer(&library());
    let source = source.define("FIT_FIELD", field_type(field));
    let source = source.line(format_args!("#include \"navigate/launcher/{entry}\""));
    let layouts = [LAYOUTS, fit::batch::LAYOUTS, &[fit::arguments::LAYOUT]];
    layouts.into_iter().fold(source, Source::check_layouts)
}

/// The trajectories of a batch in which every track had room.
fn unpack(Output { results, modules, states }: &Output, room: usize) -> Result<Vec<Trajectory>> {
    let trajectory = |(index, result): (usize, &RawResult)| {
        let places = (index * room..).take(result.count as usize);
        let states = places.map(|at| (modules[at] as usize, states[at].unpack())).collect();
        Ok(Trajectory { states, end: result.end()? })
    };
    results.par_iter().enumerate().map(trajectory).collect()
}

/// Runs a batch on the host. `launcher/host.cpp` says what goes in and what comes out.
fn on_host(
    program: &mut Executable,
    detector: &FlatDetector,
    setup: &Setup,
    batch: Batch,
) -> Result<Output> {
    let (geometry, tracks) = (detector.view([0; 2]), batch.view([0; 5]));
    let views = [bytes_of(&setup.arguments), bytes_of(&geometry), bytes_of(&tracks)];
    let tables = [cast_slice(&setup.table), &detector.modules[..], &detector.nodes[..]];
    let seeds = [bytes_of(batch.start), cast_slice(batch.seeds)];
    let input = framed(views.into_iter().chain(tables).chain(seeds));
    let (output, sizes) = (program.call("follow", &input)?, batch.output_sizes());
    if output.len() != sizes.iter().sum::<usize>() {
        return Err(incomplete());
    }
    let (results, rest) = output.split_at(sizes[0]);
    let (modules, states) = rest.split_at(sizes[1]);
    Ok(Output {
        results: pod_collect_to_vec(results),
        modules: pod_collect_to_vec(modules),
        states: pod_collect_to_vec(states),
    })
}
