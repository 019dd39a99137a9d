//! The chain's kernels and tables on a GPU, which all streams share, and the order of their launches.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use std::collections::HashMap;

use gainsmith_device::{Buffer, Gpu, Kernel, Result, Stream};
use gainsmith_reco::{ROUNDS, Site};

use super::event::RawEvent;
use super::layouts::AMBIGUITY_ROUNDS;
use super::source::device_unit;
use super::tables;
use super::tables::Tables;
use crate::fit;
use crate::fit::Compiled;

/// A kernel gets so many blocks for each multiprocessor, whose threads stride over its indices.
const BLOCKS: u32 = 8;
/// Of so many threads one follows a track of a lone event, since tracks that share a warp wait for each other.
const LONE_SPACING: u32 = 8;

/// Kernels that are launched in turn, for so many rounds.
pub(super) type Stage = (&'static [&'static str], u32);

/// The stages, in the order of `for_stages` in `find.cuh` and in `follow.cuh`, and timed as the CPU's stages are.
pub(super) const AUTOMATON: [Stage; 4] = [
    (&["clear_bins", "count_bins", "place_rows", "fill_bins"], 1),
    (&["make_doublets"], 1),
    (&["connect", "choose"], 1),
    (&["propose", "settle"], ROUNDS),
];
pub(super) const FOLLOWING: [Stage; 2] = [
    (&["clear_modules", "count_hits", "place_modules", "fill_modules", "search"], 1),
    (&["bid", "judge"], AMBIGUITY_ROUNDS),
];
/// The stages before the fit's kernel, and after it.
pub(super) const FITTING: [Stage; 2] = [(&["prepare"], 1), (&["collect"], 1)];

pub(super) struct Program {
    pub gpu: Gpu,
    /// An event without hits, which points to the tables.
    pub empty_event: RawEvent,
    pub fit: Option<Compiled>,
    kernels: HashMap<&'static str, Kernel>,
    _tables: Vec<Buffer>,
}

impl Program {
    /// Compiles the kernels. Without a fit, the program can only find.
    pub fn new(gpu: &Gpu, tables: &Tables, fit: Option<&fit::Options>) -> Result<Self> {
        let energy_loss = tables.following.settings.energy_loss.into();
        let selector = tables.selector();
        let (module, fit) = rayon::join(
            || gpu.compile(&device_unit(&selector)),
            || {
                fit.map(|&options| Compiled::new(gpu, &fit::Options { energy_loss, ..options }))
                    .transpose()
            },
        );
        let (module, stream) = (module?, gpu.stream()?);
        let names =
            AUTOMATON.iter().chain(&FOLLOWING).chain(&FITTING).flat_map(|&(names, _)| names);
        let names =
            names.filter(|&&name| name != "choose" || selector.at(Site::Triplets).is_some());
        let kernels = names.map(|&name| Ok((name, module.kernel(&format!("{name}_kernel"))?)));
        let buffers =
            tables.arrays().map(|bytes| stream.copy_of(bytes)).collect::<Result<Vec<_>>>()?;
        let (mut automaton, mut following) = tables.without_addresses();
        automaton.modules = std::array::from_fn(|k| buffers[k].address());
        following.surfaces = std::array::from_fn(|k| buffers[tables::ARRAYS[0] + k].address());
        Ok(Self {
            gpu: gpu.clone(),
            empty_event: RawEvent::new((automaton, following)),
            fit: fit?,
            kernels: kernels.collect::<Result<_>>()?,
            _tables: buffers,
        })
    }

    /// Queues a stage. `is_alone` says that no other event is in flight. Then the searches spread over more warps.
    pub fn launch(
        &self,
        stream: &Stream,
        event: &RawEvent,
        (names, rounds): Stage,
        is_alone: bool,
    ) -> Result<()> {
        let blocks = BLOCKS * self.gpu.multiprocessors();
        for round in 0..rounds {
            for &name in names {
                // Without a classifier of triplets there is nothing to choose.
                let Some(kernel) = self.kernels.get(name) else { continue };
                let spacing = if is_alone && name == "search" { LONE_SPACING } else { 1 };
                let launch = stream.launch(kernel).arg(event).arg(&round).arg(&spacing);
                // SAFETY: these are its parameters, and it writes no array past the room that the event states.
                unsafe { launch.run(blocks, kernel.footprint().largest_block) }?;
            }
        }
        Ok(())
    }
}
