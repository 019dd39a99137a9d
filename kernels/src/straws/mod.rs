//! The straw finder in C++, on a GPU or through the host's compiler.

mod source;
mod stream;

use bytemuck::{cast_slice, pod_collect_to_vec, pod_read_unaligned};
use gainsmith_device::{Error, Executable, Result};
use gainsmith_formulas::straws::tables::Counts;
use gainsmith_formulas::track::Row;
use gainsmith_physics::Field;
use gainsmith_reco::straws::{Batch, Found, Tables};

use self::source::unit;
pub use self::source::{compile_for, tables_file};
use self::stream::{BatchStream, Program};
use crate::fit::Setup;
use crate::framing::framed;
use crate::plan::on_streams;
use crate::{Target, fit};

/// The finder, compiled for one set of tables.
pub struct Finder(Runner);

enum Runner {
    Gpu(Box<Program>, Vec<BatchStream>),
    /// The program, its job, and the part of its input that every batch shares.
    Host(Executable, &'static str, Vec<u8>),
}

impl Finder {
    /// Compiles the finder. With the options of a fit it fits the tracks too, always with the closed form, since a
    /// straw measures one coordinate. On a GPU up to `in_flight` batches are worked on at once.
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
                let streams = (0..in_flight.max(1))
                    .map(|_| BatchStream::new(&program))
                    .collect::<Result<_>>()?;
                Runner::Gpu(Box::new(program), streams)
            }
            Target::Host(compiler) => {
                let job = if fit.is_some() { "reconstruct" } else { "find" };
                let no_field = Field::along_z(0.0);
                let fit = fit.unwrap_or(fit::Options::new(&no_field, 1.0));
                let setup = [framed(Setup::new(&fit)?.arrays()), tables_file(tables)].concat();
                Runner::Host(compiler.build(&unit(fit::prelude(&fit), "host.cpp"))?, job, setup)
            }
        }))
    }

    /// The tracks of each batch, in their order.
    pub fn find(&mut self, batches: &[&Batch]) -> Result<Vec<Found>> {
        let (program, streams) = match &mut self.0 {
            Runner::Gpu(program, streams) => (&**program, streams),
            Runner::Host(program, job, setup) => {
                return batches.iter().map(|batch| on_host(program, job, setup, batch)).collect();
            }
        };
        on_streams(streams, batches, |stream, batch| stream.find(program, batch))
            .into_iter()
            .collect()
    }
}

/// Runs a batch on the host. `straws/launcher/host.cpp` says what goes in and what comes out.
fn on_host(program: &mut Executable, job: &str, setup: &[u8], batch: &Batch) -> Result<Found> {
    let input = [setup, &framed([cast_slice(batch.starts()), cast_slice(batch.hits())])].concat();
    let output = program.call(job, &input)?;
    let parse = || {
        let (counts, rest) = output.split_at_checked(size_of::<Counts>())?;
        let (&count, rest) = rest.split_first_chunk()?;
        let (rows, hits) =
            rest.split_at_checked(u32::from_ne_bytes(count) as usize * size_of::<Row>())?;
        let (rows, hits) = (pod_collect_to_vec(rows), pod_collect_to_vec(hits));
        Some(Found::new(rows, hits, pod_read_unaligned(counts)))
    };
    parse().ok_or_else(|| Error::Run("the compiled straw finder wrote too little".into()))
}
