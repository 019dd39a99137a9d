//! The whole chain on the CPU, from an event's hits to its fitted tracks.

use std::time::Instant;

use gainsmith_events::Event;
use gainsmith_physics::Gain;

use crate::ckf::{self, Follower};
use crate::{Counts, Finder, HitFitter, Overflow, STAGES, Tracks, tables};

/// The tracks of an event, with an account of their making.
#[derive(Clone, Debug, Default)]
pub struct Reconstruction {
    /// Those that could not be fitted too.
    pub tracks: Tracks,
    /// What the stages made or removed, by name.
    pub counts: Vec<(&'static str, u64)>,
    /// What each stage took.
    pub seconds: Vec<(&'static str, f64)>,
}

/// The chain. It works on all of rayon's threads, and keeps its memory for the next event.
pub struct Chain<'a> {
    finder: Finder<'a>,
    follower: Follower<'a>,
    fitter: HitFitter<'a>,
}

impl Reconstruction {
    /// Of the whole chain. The seconds are those of the automaton's stages, the following, the
    /// resolution of ambiguities and the fit.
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
    /// All three must be of one detector.
    pub fn new(
        automaton: &'a tables::Tables,
        following: &'a ckf::Tables,
        fitter: HitFitter<'a>,
    ) -> Self {
        Self { finder: Finder::new(automaton), follower: Follower::new(following), fitter }
    }

    /// Only the last fit uses the gain.
    pub fn reconstruct(
        &mut self,
        event: &Event,
        gain: &(impl Gain + Sync),
    ) -> Result<Reconstruction, Overflow> {
        let found = self.finder.find(event)?;
        let (mut tracks, counts, [following, ambiguity]) =
            self.follower.follow(event, &found.ntuplets);
        let (start, [binning, doublets, connection, ntuplets]) = (Instant::now(), found.seconds);
        self.fitter.fit(event, &tracks.hits, &mut tracks.rows, gain);
        let seconds = [
            binning,
            doublets,
            connection,
            ntuplets,
            following,
            ambiguity,
            start.elapsed().as_secs_f64(),
        ];
        Ok(Reconstruction::whole(tracks, (found.counts, counts), seconds))
    }
}
