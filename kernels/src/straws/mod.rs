//! The straw finder in C++, on a card or through the host's compiler.

mod lane;
mod layouts;
mod source;

use bytemuck::{bytes_of, cast_slice, pod_collect_to_vec, pod_read_unaligned};
use gainsmith_device::{Error, Executable, Result};
use gainsmith_physics::Field;
use gainsmith_reco::straws::{Batch, Counts, Found, Row, Tables};

use self::lane::{Lane, Program};
use self::source::unit;
pub use self::source::{compile_for, tables_file};
use crate::chain::sized;
use crate::fit::Setup;
use crate::{Target, fit};

/// The finder, compiled for one set of tables.
pub struct Finder(Runner);

enum Runner {
    Gpu(Box<Program>, Vec<Lane>),
    /// With its job, and the part of its input that every batch shares.
    Host(Executable, &'static str, Vec<u8>),
}

impl Finder {
    /// With the options of a fit it fits the tracks too, and always with the closed form, since a straw measures
    /// one coordinate. On a card up to `in_flight` batches are worked on at once.
    pub fn new(
        target: &Target,
        tables: &Tables,
        fit: Option<&fit::Options>,
        in_flight: usize,
    ) -> Result<Self> {
        let fit = fit.map(|&options| fit::Options { header: None, ..options });
        Ok(Self(match target {
            Target::Gpu(gpu) => {
                let program = Program::new(gpu, tables, fit.as_ref())?;
                let lanes =
                    (0..in_flight.max(1)).map(|_| Lane::new(&program)).collect::<Result<_>>()?;
                Runner::Gpu(Box::new(program), lanes)
            }
            Target::Host(compiler) => {
                let (job, none) =
                    (if fit.is_some() { "reconstruct" } else { "find" }, Field::along_z(0.0));
                let fit = fit.unwrap_or(fit::Options::new(&none, 1.0));
                let Setup { arguments, table } = Setup::new(&fit)?;
                let setup =
                    [sized([bytes_of(&arguments), cast_slice(&table)]), tables_file(tables)]
                        .concat();
                Runner::Host(compiler.build(&unit(fit::prelude(&fit), "host.cpp"))?, job, setup)
            }
        }))
    }

    /// The tracks of each batch, in their order.
    pub fn find(&mut self, batches: &[&Batch]) -> Result<Vec<Found>> {
        let (program, lanes) = match &mut self.0 {
            Runner::Gpu(program, lanes) => (&**program, lanes),
            Runner::Host(program, job, setup) => {
                return batches.iter().map(|batch| on_host(program, job, setup, batch)).collect();
            }
        };
        let parts = batches.chunks(batches.len().div_ceil(lanes.len()).max(1));
        std::thread::scope(|scope| {
            let threads = Vec::from_iter(lanes.iter_mut().zip(parts).map(|(lane, own)| {
                scope.spawn(move || {
                    Vec::from_iter(own.iter().map(|batch| lane.find(program, batch)))
                })
            }));
            let ended = threads.into_iter().map(|thread| thread.join());
            ended
                .flat_map(|own| own.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }
}

/// See `straws/launcher/host.cpp`.
fn on_host(program: &mut Executable, job: &str, setup: &[u8], batch: &Batch) -> Result<Found> {
    let input = [setup, &sized([cast_slice(batch.starts()), cast_slice(batch.hits())])].concat();
    let output = program.call(job, &input)?;
    let parse = || {
        let (counts, rest) = output.split_at_checked(size_of::<Counts>())?;
        let (&count, rest) = rest.split_first_chunk()?;
        let (rows, hits) =
            rest.split_at_checked(u32::from_ne_bytes(count) as usize * size_of::<Row>())?;
        Some(Found::new(
            pod_collect_to_vec(rows),
            pod_collect_to_vec(hits),
            pod_read_unaligned(counts),
        ))
    };
    parse().ok_or_else(|| Error::Run("the compiled straw finder wrote too little".into()))
}
