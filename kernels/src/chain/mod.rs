//! The automaton, the CKF and the fit from hits in C++, on a GPU or through the host's compiler.

mod event;
mod host;
pub(crate) mod layouts;
pub(crate) mod opaque;
mod program;
mod source;
mod stream;
mod tables;

use std::sync::atomic::{AtomicUsize, Ordering};

use gainsmith_device::Result;
use gainsmith_events::Event;
use gainsmith_reco::{Found, Reconstruction, Track};

pub(crate) use self::event::Hit;
pub use self::event::Outcome;
use self::host::Host;
use self::program::Program;
pub use self::source::{compile_for, selector_header};
use self::stream::EventStream;
pub use self::tables::Tables;
use crate::{Target, fit};

/// The chain, compiled for one set of tables.
pub struct Chain(Runner);

enum Runner {
    Gpu(Box<Program>, Vec<EventStream>),
    Host(Host),
}

impl Chain {
    /// Compiles the chain. On a GPU up to `in_flight` events are worked on at once, each with a thread and a stream.
    /// The host always fits with the tuned kernel.
    pub fn new(
        target: &Target,
        tables: &Tables,
        fit: &fit::Options,
        in_flight: usize,
    ) -> Result<Self> {
        match target {
            Target::Gpu(gpu) => Self::on_gpu(Program::new(gpu, tables, Some(fit))?, in_flight),
            Target::Host(compiler) => Ok(Self(Runner::Host(Host::new(compiler, tables, fit)?))),
        }
    }

    /// A chain that can only [find](Self::find), and compiles sooner.
    pub fn without_fit(gpu: &crate::Gpu, tables: &Tables, in_flight: usize) -> Result<Self> {
        Self::on_gpu(Program::new(gpu, tables, None)?, in_flight)
    }

    /// The n-tuplets of each event, in their order.
    pub fn find(&mut self, events: &[&Event]) -> Result<Vec<Outcome<Found>>> {
        self.for_each(events, EventStream::find, |host, event| {
            let (counters, _, words) = host.call("find", event, (&[], &[]))?;
            let found = |counters: event::Counters| {
                Found::new(event::ntuplets(&words.hits), counters.made, [0.0; 4])
            };
            Ok(counters.within_limits().map(found))
        })
    }

    /// The tracks of each event, in their order. On a GPU an event stays there from its hits to its tracks.
    pub fn reconstruct(&mut self, events: &[&Event]) -> Result<Vec<Outcome<Reconstruction>>> {
        self.for_each(events, EventStream::reconstruct, |host, event| {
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
                Runner::Gpu(program, streams) => streams[0].fit(program, event, hits, rows)?,
                Runner::Host(host) => host.call("fit", event, (rows, hits))?.2.rows,
            };
            rows.iter_mut().zip(fitted).for_each(|(row, fitted)| *row = fitted);
        }
        Ok(())
    }

    fn on_gpu(program: Program, in_flight: usize) -> Result<Self> {
        let streams =
            (0..in_flight.max(1)).map(|_| EventStream::new(&program)).collect::<Result<_>>()?;
        Ok(Self(Runner::Gpu(Box::new(program), streams)))
    }

    fn for_each<T: Send>(
        &mut self,
        events: &[&Event],
        on_gpu: fn(&mut EventStream, &Program, &Event) -> Result<T>,
        on_host: fn(&mut Host, &Event) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (program, streams) = match &mut self.0 {
            Runner::Gpu(program, streams) => (&**program, streams),
            Runner::Host(host) => return events.iter().map(|event| on_host(host, event)).collect(),
        };
        let (next, in_flight) = (&AtomicUsize::new(0), streams.len().min(events.len()));
        let work = |stream: &mut EventStream| {
            stream.is_alone = in_flight == 1;
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let claimed = indices.map_while(|index| Some((index, *events.get(index)?)));
            Vec::from_iter(claimed.map(|(index, event)| (index, on_gpu(stream, program, event))))
        };
        let Some((first, others)) = streams[..in_flight].split_first_mut() else {
            return Ok(Vec::new());
        };
        let mut outcomes = std::thread::scope(|scope| {
            let threads =
                Vec::from_iter(others.iter_mut().map(|stream| scope.spawn(|| work(stream))));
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
