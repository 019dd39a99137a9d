//! The automaton, the following and the fit from hits in C++, on a card or through the host's compiler.

mod event;
mod host;
mod lane;
pub(crate) mod layouts;
mod program;
mod tables;

use std::sync::atomic::{AtomicUsize, Ordering};

use gainsmith_device::{Result, Source};
use gainsmith_events::Event;
use gainsmith_reco::{Found, Overflow, Reconstruction, Selector, Site, Track};

pub(crate) use self::event::Hit;
use self::host::Host;
use self::lane::Lane;
use self::program::Program;
pub use self::tables::Tables;
pub(crate) use self::tables::sized;
use crate::headers::LAYER;
use crate::{Header, Target, fit};

pub(crate) const FILES: &[(&str, &str)] = embed![
    "chain/chain.cuh",
    "chain/launcher/device.cu",
    "chain/launcher/host.cpp",
    "chain/tables_file.cuh",
    "find/auction.cuh",
    "find/connection.cuh",
    "find/doublets.cuh",
    "find/event.cuh",
    "find/filter.cuh",
    "find/find.cuh",
    "find/fishbone.cuh",
    "find/grid.cuh",
    "find/kinks.cuh",
    "find/point.cuh",
    "find/portable.cuh",
    "find/search.cuh",
    "find/selection.cuh",
    "find/tables.cuh",
    "follow/ambiguity.cuh",
    "follow/crossing.cuh",
    "follow/event.cuh",
    "follow/filter.cuh",
    "follow/fitting.cuh",
    "follow/follow.cuh",
    "follow/meeting.cuh",
    "follow/occupancy.cuh",
    "follow/route.cuh",
    "follow/search.cuh",
    "follow/tables.cuh",
];

/// What became of an event, or why it was refused.
pub type Outcome<T> = std::result::Result<T, Overflow>;

/// The chain, compiled for one set of tables.
pub struct Chain(Runner);

enum Runner {
    Card(Box<Program>, Vec<Lane>),
    Host(Host),
}

impl Chain {
    /// On a card up to `in_flight` events are worked on at once, each with a thread and buffers of its own.
    /// The host always fits with the tuned kernel.
    pub fn new(
        target: &Target,
        tables: &Tables,
        fit: &fit::Options,
        in_flight: usize,
    ) -> Result<Self> {
        match target {
            Target::Gpu(gpu) => Self::on_card(Program::new(gpu, tables, Some(fit))?, in_flight),
            Target::Host(compiler) => Ok(Self(Runner::Host(Host::new(compiler, tables, fit)?))),
        }
    }

    /// One that can only [find](Self::find), and compiles sooner.
    pub fn without_fit(gpu: &crate::Gpu, tables: &Tables, in_flight: usize) -> Result<Self> {
        Self::on_card(Program::new(gpu, tables, None)?, in_flight)
    }

    /// The n-tuplets of each event, in their order.
    pub fn find(&mut self, events: &[&Event]) -> Result<Vec<Outcome<Found>>> {
        self.for_each(events, Lane::find, |host, event| {
            let (counters, _, words) = host.call("find", event, (&[], &[]))?;
            let found = |counters: event::Counters| {
                Found::new(event::ntuplets(&words.hits), counters.made, [0.0; 4])
            };
            Ok(counters.within_limits().map(found))
        })
    }

    /// The tracks of each event, in their order. On a card an event stays there from its hits to its tracks.
    pub fn reconstruct(&mut self, events: &[&Event]) -> Result<Vec<Outcome<Reconstruction>>> {
        self.for_each(events, Lane::reconstruct, |host, event| {
            let (found, followed, tracks) = host.call("reconstruct", event, (&[], &[]))?;
            Ok(found
                .within_limits()
                .map(|found| Reconstruction::whole(tracks, (found.made, followed.made), [0.0; 7])))
        })
    }

    /// Does what [`HitFitter::fit`](gainsmith_reco::HitFitter::fit) does. It sends the event's hits, and
    /// for each track its row and the positions of its hits.
    pub fn fit(&mut self, event: &Event, hits: &[u32], rows: &mut [Track]) -> Result<()> {
        let is_known = |hit: &u32| (*hit as usize) < event.hits.len();
        let is_inside =
            |row: &Track| row.hits > 0 && row.first as usize + row.hits as usize <= hits.len();
        let total = rows.iter().map(|row| row.hits as usize).sum::<usize>();
        if !(hits.iter().all(is_known) && rows.iter().all(is_inside) && total <= hits.len()) {
            return Err(crate::Error::Run(
                "each track to fit needs hits of its own among the event's".into(),
            ));
        }
        if !rows.is_empty() {
            let fitted = match &mut self.0 {
                Runner::Card(program, lanes) => lanes[0].fit(program, event, hits, rows)?,
                Runner::Host(host) => host.call("fit", event, (rows, hits))?.2.rows,
            };
            rows.iter_mut().zip(fitted).for_each(|(row, fitted)| *row = fitted);
        }
        Ok(())
    }

    fn on_card(program: Program, in_flight: usize) -> Result<Self> {
        let lanes = (0..in_flight.max(1)).map(|_| Lane::new(&program)).collect::<Result<_>>()?;
        Ok(Self(Runner::Card(Box::new(program), lanes)))
    }

    fn for_each<T: Send>(
        &mut self,
        events: &[&Event],
        on_card: fn(&mut Lane, &Program, &Event) -> Result<T>,
        on_host: fn(&mut Host, &Event) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (program, lanes) = match &mut self.0 {
            Runner::Card(program, lanes) => (&**program, lanes),
            Runner::Host(host) => return events.iter().map(|event| on_host(host, event)).collect(),
        };
        let (next, in_flight) = (&AtomicUsize::new(0), lanes.len().min(events.len()));
        let work = |lane: &mut Lane| {
            lane.is_alone = in_flight == 1;
            let own = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let own = own.map_while(|index| Some((index, *events.get(index)?)));
            Vec::from_iter(own.map(|(index, event)| (index, on_card(lane, program, event))))
        };
        let Some((first, others)) = lanes[..in_flight].split_first_mut() else {
            return Ok(Vec::new());
        };
        let mut outcomes = std::thread::scope(|scope| {
            let threads = Vec::from_iter(others.iter_mut().map(|lane| scope.spawn(|| work(lane))));
            let mut outcomes = work(first);
            for thread in threads {
                outcomes
                    .extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            outcomes
        });
        outcomes.sort_by_key(|&(index, _)| index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }
}

/// Compiles the automaton and the following for a compute capability such as 90, and returns the CUBIN with
/// whatever NVRTC warned of. It needs no GPU.
pub fn compile_for(capability: u32, selector: &Selector) -> Result<(Vec<u8>, String)> {
    gainsmith_device::compile(capability, &device_unit(selector))
}

/// The text of `selector.cuh`. It holds the headers of a selector's classifiers, and names their types.
pub fn selector_header(selector: &Selector) -> String {
    let (mut headers, mut aliases) = (String::new(), String::new());
    for site in Site::ALL {
        let name = format!("gainsmith_{}", site.name());
        let header = selector.at(site).map(|model| Header::new(model, name.parse().ok().as_ref()));
        headers.extend(header.iter().flat_map(|header| [header.text(), "\n"]));
        let own = header.map_or("find::cuts_alone".to_owned(), |_| name + "::model");
        aliases += &format!("using {} = {own};\n", site.name());
    }
    format!(
        "// The selector of a tuning. Written by gainsmith.\n#pragma once\n\n#include \"find/find.cuh\"\n\n{headers}\
         namespace gainsmith::selector {{\n{aliases}}}\n"
    )
}

fn device_unit(selector: &Selector) -> Source {
    checked(Source::default().offer(fit::FILES), selector, "device.cu")
}

/// `entry` is a file of `chain/launcher`.
fn checked(prelude: Source, selector: &Selector, entry: &str) -> Source {
    let source =
        prelude.offer(LAYER).offer(FILES).offer(&[("selector.cuh", &selector_header(selector))]);
    let source = source.define("CHAIN_CHOOSES", u8::from(selector.at(Site::Triplets).is_some()));
    let source = source.line(format_args!("#include \"chain/launcher/{entry}\""));
    let layouts = [layouts::AUTOMATON, layouts::FOLLOWING, layouts::OPAQUE].concat();
    source.check_layouts(&layouts).line(layouts::constants())
}
