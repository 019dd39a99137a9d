//! The cellular automaton in C++, on a card or through the host's compiler.

mod event;
mod lane;

use std::sync::atomic::{AtomicUsize, Ordering};

use gainsmith_device::{Error, Executable, Result, Source};
use gainsmith_events::Event;
use gainsmith_reco::tables::Tables;
use gainsmith_reco::{Found, Overflow};

use self::event::{Counters, LAYOUTS, RawEvent, constants, ntuplets};
use self::lane::{Lane, Program};
use crate::Target;

const FILES: &[(&str, &str)] = embed![
    "find/auction.cuh",
    "find/connection.cuh",
    "find/doublets.cuh",
    "find/event.cuh",
    "find/filter.cuh",
    "find/find.cuh",
    "find/fishbone.cuh",
    "find/grid.cuh",
    "find/launcher/device.cu",
    "find/launcher/host.cpp",
    "find/point.cuh",
    "find/portable.cuh",
    "find/search.cuh",
    "find/selector.cuh",
    "find/tables.cuh",
];

/// An event's n-tuplets, or why it was refused.
pub type Outcome = std::result::Result<Found, Overflow>;

/// The automaton, compiled for one set of tables.
pub struct Finder<'a> {
    tables: &'a Tables,
    runner: Runner,
}

enum Runner {
    Card(Box<Program>, Vec<Lane>),
    Host(Executable, Box<RawEvent>),
}

impl<'a> Finder<'a> {
    /// On a card up to `in_flight` events are worked on at once, each with a thread and buffers of its own.
    pub fn new(target: &Target, tables: &'a Tables, in_flight: usize) -> Result<Self> {
        let runner = match target {
            Target::Gpu(gpu) => {
                let program = Program::new(gpu, tables)?;
                let lanes = (0..in_flight.max(1))
                    .map(|_| Lane::new(&program, tables))
                    .collect::<Result<_>>()?;
                Runner::Card(Box::new(program), lanes)
            }
            Target::Host(compiler) => {
                Runner::Host(compiler.build(&unit("host.cpp"))?, Box::new(RawEvent::new(tables)))
            }
        };
        Ok(Self { tables, runner })
    }

    /// The outcome of each event, in their order.
    pub fn find(&mut self, events: &[&Event]) -> Result<Vec<Outcome>> {
        let (tables, next) = (self.tables, &AtomicUsize::new(0));
        let (program, lanes) = match &mut self.runner {
            Runner::Card(program, lanes) => (&**program, lanes),
            Runner::Host(program, raw) => {
                return events.iter().map(|event| on_host(program, raw, tables, event)).collect();
            }
        };
        let work = |lane: &mut Lane| {
            let own = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let own = own.map_while(|index| Some((index, *events.get(index)?)));
            Vec::from_iter(own.map(|(index, event)| (index, lane.find(program, tables, event))))
        };
        let mut outcomes = std::thread::scope(|scope| {
            let threads = Vec::from_iter(
                lanes.iter_mut().take(events.len()).map(|lane| scope.spawn(|| work(lane))),
            );
            let join = |thread: std::thread::ScopedJoinHandle<_>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            Vec::from_iter(threads.into_iter().flat_map::<Vec<_>, _>(join))
        });
        outcomes.sort_by_key(|&(index, _)| index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }
}

/// Compiles the automaton for a compute capability such as 90, and returns the CUBIN with whatever NVRTC
/// warned of. It needs no GPU.
pub fn compile_for(capability: u32) -> Result<(Vec<u8>, String)> {
    gainsmith_device::compile(capability, &unit("device.cu"))
}

/// `entry` is a file of `find/launcher`.
fn unit(entry: &str) -> Source {
    let source =
        Source::default().offer(FILES).line(format_args!("#include \"find/launcher/{entry}\""));
    source.check_layouts(LAYOUTS).line(constants())
}

fn bytes_of(tables: &Tables) -> [&[u8]; 3] {
    [
        bytemuck::cast_slice(&tables.modules),
        bytemuck::cast_slice(&tables.layers),
        bytemuck::cast_slice(&tables.pairs),
    ]
}

/// It is not timed.
fn on_host(
    program: &mut Executable,
    raw: &mut RawEvent,
    tables: &Tables,
    event: &Event,
) -> Result<Outcome> {
    let pixels = Vec::from_iter(tables.pixels(event));
    raw.pixel_count = pixels.len() as u32;
    loop {
        let arrays = [bytemuck::bytes_of(raw)]
            .into_iter()
            .chain(bytes_of(tables))
            .chain([bytemuck::cast_slice(&pixels)]);
        let input = Vec::from_iter(
            arrays.map(|array| [&(array.len() as u64).to_ne_bytes(), array].concat()),
        )
        .concat();
        let output = program.call("find", &input)?;
        let (counters, words) = output
            .split_at_checked(size_of::<Counters>())
            .ok_or_else(|| Error::Run("the compiled automaton wrote too little".into()))?;
        let counters: Counters = bytemuck::pod_read_unaligned(counters);
        match counters.fit_into(&mut raw.room) {
            Ok(true) => {
                return Ok(Ok(Found::new(
                    ntuplets(&bytemuck::pod_collect_to_vec(words)),
                    counters.made,
                    [0.0; 4],
                )));
            }
            Ok(false) => {}
            Err(overflow) => return Ok(Err(overflow)),
        }
    }
}
