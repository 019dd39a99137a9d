//! The chain through the host's compiler, by way of the class that users embed. It is not timed.

use bytemuck::cast_slice;
use gainsmith_device::{Executable, HostCompiler, Result};
use gainsmith_formulas::track::{Hit, Track};
use gainsmith_reco::{Tracks, Vertices};

use super::source::unit;
use super::{Cells, Job, Made, Tables, starts_of};
use crate::fit;
use crate::framing::{framed, unframe};

pub(super) struct Host {
    program: Executable,
    /// The part of its input that every batch shares.
    setup: Vec<u8>,
}

impl Host {
    pub fn new(compiler: &HostCompiler, tables: &Tables, fit: &fit::Options) -> Result<Self> {
        let setup = tables.file(fit)?;
        Ok(Self {
            program: compiler.build(&unit(fit, &tables.networks_header(), "host.cpp"))?,
            setup,
        })
    }

    /// Runs a job of `chain/launcher/host.cpp`. Only a fit has rows and their hits, and only a lone event cells.
    pub fn run(
        &mut self,
        job: Job,
        events: &[&[Hit]],
        (rows, hits): (&[Track], &[u32]),
        cells: Option<Cells>,
    ) -> Result<Made> {
        let input = framed([
            cast_slice(&starts_of(events)),
            cast_slice(&events.concat()),
            cast_slice(rows),
            cast_slice(hits),
            cells.map_or(&[], |cells| cast_slice(cells.cells)),
            cells.map_or(&[], |cells| cast_slice(cells.readouts)),
        ]);
        let name = cells.map_or(["find", "reconstruct", "fit"][job as usize], |_| "cells");
        let output = self.program.call(name, &[&self.setup[..], &input].concat())?;
        let (mut rest, mut events) = (&output[..], Vec::new());
        let (counters, clusters) = (unframe(&mut rest)?[0], unframe(&mut rest)?);
        while !rest.is_empty() {
            let (rows, hits) = (unframe(&mut rest)?, unframe(&mut rest)?);
            let (mut tracks, slabs) =
                (Tracks { rows, hits, ..Tracks::default() }, unframe(&mut rest)?);
            if !slabs.is_empty() {
                tracks.vertices = Vertices::of_slabs(&slabs, &mut tracks.rows);
            }
            events.push(tracks);
        }
        Ok(Made { counters, events, clusters, seconds: Vec::new() })
    }
}
