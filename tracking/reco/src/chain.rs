//! The whole chain on the CPU, from an event's hits to its fitted tracks.

use std::iter::zip;
use std::time::Instant;

use gainsmith_events::Event;
use gainsmith_formulas::ckf::features::fitted;
use gainsmith_formulas::device::chain::{FIT, FOLLOWING, VERTICES};
use gainsmith_formulas::pass::Pass;
use gainsmith_formulas::track::Hit;
use gainsmith_formulas::{ckf::tables as ckf_tables, seeding::tables as seeding_tables};
use gainsmith_physics::{ExactGain, Gain};
use rayon::prelude::*;

use crate::ckf::{self, Ckf};
use crate::fit::batches::fit_widened;
use crate::selector::{Candidate, Site};
use crate::{Counts, Finder, HitFitter, Overflow, STAGES, Tracks, Vertices, rounded_hits, seeding};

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

/// An event after some of its passes.
#[derive(Default)]
struct Progress {
    tracks: Tracks,
    /// For each hit, whether a track has it.
    is_used: Vec<bool>,
    /// The first track that has not been followed on as a looper.
    first_looper: usize,
    seeded: seeding_tables::Counts,
    followed: ckf_tables::Counts,
    seconds: [f64; VERTICES + 1],
}

impl Progress {
    fn new(hits: &[Hit]) -> Self {
        Self { is_used: vec![false; hits.len()], ..Self::default() }
    }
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
        self.with_seeding(self.seeding())
    }

    /// The tables of its seeding.
    pub(crate) fn seeding(&self) -> &'a seeding::Tables {
        self.finder.tables
    }

    /// Another chain, with these tables for its seeding.
    pub(crate) fn with_seeding(&self, seeding: &'a seeding::Tables) -> Self {
        Self { finder: Finder::new(seeding), ckf: Ckf::default(), ..*self }
    }

    /// Finds and fits the tracks of an event, whose [rounded hits](crate::rounded_hits) come with it. With a gain that is
    /// not exact, the fit is the fitter's, in double precision.
    pub fn reconstruct(
        &mut self,
        (event, hits): (&Event, &[Hit]),
        gain: &(impl Gain + Sync),
    ) -> Result<Reconstruction, Overflow> {
        let hits = &self.tables.conditions.widen(hits)[..];
        let mut progress = Progress::new(hits);
        self.find_tracks(hits, &self.finder.tables.passes, &mut progress)?;
        let (Progress { tracks, followed, seconds, .. }, start) = (&mut progress, Instant::now());
        if self.has_own_fit && gain.is_exact() {
            fit_widened(self.tables, self.fitter.field, hits, &tracks.hits, &mut tracks.rows);
        } else {
            self.fitter.fit(event, &tracks.hits, &mut tracks.rows, gain);
        }
        if let Some(classifier) = self.finder.tables.selector.at(Site::Tracks) {
            let mut verdicts =
                classifier.passes(&self.features(hits, tracks, classifier.positions()));
            tracks.rows.retain(|_| verdicts.next() == Some(true));
            followed.rejected_tracks = followed.tracks - tracks.rows.len() as u64;
        }
        tracks.sort();
        seconds[FIT] = start.elapsed().as_secs_f64();
        if self.tables.settings.slabs > 0 {
            tracks.vertices = Vertices::find(&self.tables.settings, &mut tracks.rows);
            seconds[VERTICES] = start.elapsed().as_secs_f64() - seconds[FIT];
        }
        Ok(Reconstruction::whole(
            progress.tracks,
            &progress.seeded,
            &progress.followed,
            progress.seconds,
        ))
    }

    /// All that comes before the classifier at a site where the tables have none, with the features at these positions.
    /// They come in the order of their hits.
    pub(crate) fn candidates(
        &mut self,
        event: &Event,
        site: Site,
        positions: &[usize],
    ) -> Result<Vec<Candidate>, Overflow> {
        let (given, passes, mut all) =
            (rounded_hits(event), &self.finder.tables.passes, Vec::new());
        let hits = &self.tables.conditions.widen(&given)[..];
        if site == Site::Tracks {
            let tracks = self.reconstruct((event, &given), &ExactGain)?.tracks;
            let features = self.features(hits, &tracks, positions);
            let rows = zip(&tracks.rows, features.chunks(positions.len()));
            all.extend(
                rows.map(|(track, features)| (tracks.hits_of(track).to_vec(), features.to_vec())),
            );
        } else {
            let mut progress = Progress::new(hits);
            for number in if site == Site::LaterNtuplets { 1..passes.len() } else { 0..1 } {
                self.find_tracks(hits, &passes[number.saturating_sub(1)..number], &mut progress)?;
                let pass = (&passes[number], site);
                all.extend(self.finder.candidates(pass, (hits, &progress.is_used), positions)?);
            }
        }
        all.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(all)
    }

    /// Goes on with these passes.
    fn find_tracks(
        &mut self,
        hits: &[Hit],
        passes: &[Pass],
        progress: &mut Progress,
    ) -> Result<(), Overflow> {
        let Progress { tracks, is_used, first_looper, seeded, followed, seconds } = progress;
        let mut tables = self.tables.view();
        for pass in passes {
            let mut found = self.finder.find_in_pass(pass, hits, is_used)?;
            tables.settings.pass = pass.ckf;
            let (new, counts, laps) = self.ckf.run(&tables, (hits, is_used), &found.ntuplets);
            new.hits.iter().for_each(|&hit| is_used[hit as usize] = true);
            tracks.append(new);
            found.counts.pixel_hits *= u64::from(pass.is_first());
            (*seeded, *followed) = (seeded.plus(found.counts), followed.plus(counts));
            zip(&mut *seconds, found.seconds.into_iter().chain(laps))
                .for_each(|(sum, lap)| *sum += lap);
            if pass.ends_with_loopers != 0 {
                let start = Instant::now();
                *followed = followed.plus(self.ckf.follow_loopers(
                    &tables,
                    (hits, is_used),
                    tracks,
                    *first_looper,
                ));
                *first_looper = tracks.rows.len();
                seconds[FOLLOWING] += start.elapsed().as_secs_f64();
            }
        }
        Ok(())
    }

    /// For each fitted track in turn, its features at these positions.
    fn features(&self, hits: &[Hit], tracks: &Tracks, positions: &[usize]) -> Vec<f32> {
        let (tables, mut rows) =
            (&self.tables.view(), vec![0.0; tracks.rows.len() * positions.len()]);
        rows.par_chunks_mut(positions.len()).zip(&tracks.rows).for_each(|(row, track)| {
            let candidate = fitted(tables, hits, &tracks.hits, track);
            zip(row, positions).for_each(|(feature, &at)| *feature = candidate.feature(at));
        });
        rows
    }
}
