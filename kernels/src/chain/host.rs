//! The chain through the host's compiler, by way of the class that users embed. It is not timed.

use bytemuck::{bytes_of, cast_slice, pod_collect_to_vec, pod_read_unaligned};
use gainsmith_device::{Error, Executable, HostCompiler, Result};
use gainsmith_events::Event;
use gainsmith_reco::{Track, Tracks};

use super::event::{Counters, FollowCounters, Hit};
use super::source::checked;
use super::tables::Tables;
use crate::fit;
use crate::fit::Setup;
use crate::framing::framed;

pub(super) struct Host {
    program: Executable,
    /// The part of its input that every event shares.
    setup: Vec<u8>,
}

impl Host {
    pub fn new(compiler: &HostCompiler, tables: &Tables, fit: &fit::Options) -> Result<Self> {
        let unit = checked(fit::prelude(fit), &tables.selector(), "host.cpp");
        let Setup { arguments, table } = Setup::new(fit)?;
        let setup = [framed([bytes_of(&arguments), cast_slice(&table)]), tables.file()].concat();
        Ok(Self { program: compiler.build(&unit)?, setup })
    }

    /// Runs a job of `chain/launcher/host.cpp`. N-tuplets come as the hits of no tracks.
    pub fn call(
        &mut self,
        job: &str,
        event: &Event,
        (rows, hits): (&[Track], &[u32]),
    ) -> Result<(Counters, FollowCounters, Tracks)> {
        let raw = Vec::from_iter(event.hits.iter().map(Hit::new));
        let input =
            [&self.setup[..], &framed([cast_slice(&raw), cast_slice(rows), cast_slice(hits)])]
                .concat();
        let output = self.program.call(job, &input)?;
        let mut rest = &output[..];
        let mut take = |bytes| {
            rest.split_off(..bytes)
                .ok_or_else(|| Error::Run("the compiled chain wrote too little".into()))
        };
        let found = pod_read_unaligned(take(size_of::<Counters>())?);
        let followed: FollowCounters = pod_read_unaligned(take(size_of::<FollowCounters>())?);
        let rows = pod_collect_to_vec(take(followed.made.tracks as usize * size_of::<Track>())?);
        Ok((found, followed, Tracks { rows, hits: pod_collect_to_vec(rest) }))
    }
}
