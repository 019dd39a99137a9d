//! The whole chain on the CPU, from an event's hits to its fitted tracks.

use std::time::Instant;

use gainsmith_events::Event;
use gainsmith_physics::Gain;

use crate::ckf::{self, Follower};
use crate::{Counts, Finder, HitFitter, Overflow, STAGES, Tracks, tables};

/// The tracks of an event, with an account of their making.
#[derive(Clone, Debug, Default)]
pub struct Reconstruction {
    /// The tracks, including those that could not be fitted.
    pub tracks: Tracks,
    /// What the stages made or removed, by name.
    pub counts: Vec<(&'static str, u64)>,
    /// The seconds that each stage took, by name.
    pub seconds: Vec<(&'static str, f64)>,
}

/// The chain. It works on all of rayon's threads, and keeps its memory for the next event.
pub struct Chain<'a> {
    finder: Finder<'a>,
    follower: Follower<'a>,
    fitter: HitFitter<'a>,
}

impl Reconstruction {
    /// The result of the whole chain. The seconds are those of the seeding's stages, the CKF, the ambiguity resolution
    /// and the fit.
    pub fn whole(
        mut tracks: Tracks,
        (found, followed): (Counts, ckf::Counts),
        seconds: [f64; 7],
    ) -> Self {
        tracks.rows.sort_by_cached_key(|track| tracks.hits[track.first as usize]);
        let found = found
            .named()
            .map(|(name, count)| (if name == "tracks" { "seeds" } else { name }, count));
        let stages = STAGES.into_iter().chain(["following", "ambiguity", "fit"]);
        Self {
            tracks,
            counts: found.chain(followed.named()).collect(),
            seconds: stages.zip(seconds).collect(),
        }
    }
}

impl<'a> Chain<'a> {
    /// A chain of the seeding's tables, the CKF's tables and a fitter, which must all be of one detector.
    pub fn new(seeding: &'a tables::Tables, ckf: &'a ckf::Tables, fitter: HitFitter<'a>) -> Self {
        Self { finder: Finder::new(seeding), follower: Follower::new(ckf), fitter }
    }

    /// Finds and fits the tracks of an event. Only the last fit uses the gain.
    pub fn reconstruct(
        &mut self,
        event: &Event,
        gain: &(impl Gain + Sync),
    ) -> Result<Reconstruction, Overflow> {
        let found = self.finder.find(event)?;
        let (mut tracks, counts, [ckf, ambiguity]) = self.follower.follow(event, &found.ntuplets);
        let (start, [binning, doublets, connection, ntuplets]) = (Instant::now(), found.seconds);
        self.fitter.fit(event, &tracks.hits, &mut tracks.rows, gain);
        let fit = start.elapsed().as_secs_f64();
        let seconds = [binning, doublets, connection, ntuplets, ckf, ambiguity, fit];
        Ok(Reconstruction::whole(tracks, (found.counts, counts), seconds))
    }
}
