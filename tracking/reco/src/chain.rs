//! The whole chain on the CPU, from an event's hits to its fitted tracks.

use std::time::Instant;

use gainsmith_events::Event;
use gainsmith_formulas::track::Hit;
use gainsmith_formulas::{ckf::tables as ckf_tables, seeding::tables as seeding_tables};
use gainsmith_physics::Gain;

use crate::ckf::{self, Ckf};
use crate::fit::batches::fit_rows;
use crate::{Counts, Finder, HitFitter, Overflow, STAGES, Tracks, Vertices, seeding};

/// The tracks of an event, with an account of their making.
#[derive(Clone, Debug, Default)]
pub struct Reconstruction {
    /// The tracks, including those that could not be fitted.
    pub tracks: Tracks,
    /// What the stages made or removed, by name. Of the events that a GPU takes together, the first has the sums.
    pub counts: Vec<(&'static str, u64)>,
    /// The seconds that each stage took, by name, and shared out in the same way.
    pub seconds: Vec<(&'static str, f64)>,
}

/// The chain. It works on all of rayon's threads, and keeps its memory for the next event.
pub struct Chain<'a> {
    finder: Finder<'a>,
    tables: &'a ckf::Tables,
    ckf: Ckf,
    fitter: HitFitter<'a>,
    /// Whether the exact gain takes the chain's own fit, and not the fitter's.
    has_own_fit: bool,
}

impl Reconstruction {
    /// The result of the whole chain. The seconds are those of the seeding's stages, the CKF, the ambiguity resolution,
    /// the fit and any search for vertices.
    pub fn whole(
        tracks: Tracks,
        seeding: &seeding_tables::Counts,
        ckf: &ckf_tables::Counts,
        seconds: [f64; 8],
    ) -> Self {
        let seeding = seeding
            .named()
            .into_iter()
            .map(|(name, count)| (if name == "tracks" { "seeds" } else { name }, count));
        let has_vertices = !tracks.vertices.counts.is_empty();
        let stages = STAGES
            .into_iter()
            .chain(["following", "ambiguity", "fit"])
            .chain(has_vertices.then_some("vertices"));
        Self {
            counts: seeding.chain(ckf.named()).chain(tracks.vertices.counts.clone()).collect(),
            tracks,
            seconds: stages.zip(seconds).collect(),
        }
    }
}

impl<'a> Chain<'a> {
    /// A chain of the seeding's tables, the CKF's tables and a fitter, which must all be of one detector.
    pub fn new(
        seeding: &'a seeding::Tables,
        tables: &'a ckf::Tables,
        fitter: HitFitter<'a>,
    ) -> Self {
        Self {
            finder: Finder::new(seeding),
            tables,
            ckf: Ckf::default(),
            fitter,
            has_own_fit: true,
        }
    }

    /// Without its own fit, the chain fits with the exact gain as it does with any other.
    pub fn with_own_fit(self, has_own_fit: bool) -> Self {
        Self { has_own_fit, ..self }
    }

    /// Another chain with the same tables.
    pub fn sibling(&self) -> Self {
        Self { finder: self.finder.sibling(), ckf: Ckf::default(), ..*self }
    }

    /// Finds and fits the tracks of an event, whose [rounded hits](crate::rounded_hits) come with it. With a gain that is
    /// not exact, the fit is the fitter's, in double precision.
    pub fn reconstruct(
        &mut self,
        (event, hits): (&Event, &[Hit]),
        gain: &(impl Gain + Sync),
    ) -> Result<Reconstruction, Overflow> {
        let found = self.finder.find(hits)?;
        let (mut tracks, counts, [ckf, ambiguity]) =
            self.ckf.run(self.tables, hits, &found.ntuplets);
        let (start, [binning, doublets, connection, ntuplets]) = (Instant::now(), found.seconds);
        if self.has_own_fit && gain.is_exact() {
            fit_rows(self.tables, self.fitter.field, hits, &tracks.hits, &mut tracks.rows);
        } else {
            self.fitter.fit(event, &tracks.hits, &mut tracks.rows, gain);
        }
        tracks.sort();
        let (fit, start) = (start.elapsed().as_secs_f64(), Instant::now());
        if self.tables.settings.slabs > 0 {
            tracks.vertices = Vertices::find(&self.tables.settings, &mut tracks.rows);
        }
        let seconds = [
            binning,
            doublets,
            connection,
            ntuplets,
            ckf,
            ambiguity,
            fit,
            start.elapsed().as_secs_f64(),
        ];
        Ok(Reconstruction::whole(tracks, &found.counts, &counts, seconds))
    }
}
