//! An event's tracks, as rows with offsets into one list of hits. The GPU has them in the same form.

use gainsmith_events::{Event, Hit};
use gainsmith_formulas::math::triangle;
use gainsmith_formulas::track::{Start, Track};
use gainsmith_physics::units::NANOSECOND;
use gainsmith_physics::{Fit, Matrix6, State, Vector6};

use crate::Vertices;

/// The χ² for each degree of freedom above which a track is loose, and the scores from which it is
/// tight and pure.
const MAX_CHI2: f32 = 5.0;
const SCORES: [f32; 2] = [0.0, 5.0];

/// The tracks of one event.
#[derive(Clone, Debug, Default)]
pub struct Tracks {
    /// One row for each track.
    pub rows: Vec<Track>,
    /// The tracks' hits, as indices among the event's. The hits of each track run from the inside out.
    pub hits: Vec<u32>,
    /// Their primary vertices, if those were sought.
    pub vertices: Vertices,
}

/// The classes of tracks, from the worst up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    /// The track could not be fitted.
    Bad,
    /// The χ² is high, or the score is low.
    Loose,
    /// The χ² is not high, and the score is not low.
    Tight,
    /// The track is tight, and its score is high.
    Pure,
}

impl Quality {
    /// How far a track can be trusted.
    pub fn of(track: &Track) -> Self {
        match track.score {
            _ if !track.is_fitted() => Self::Bad,
            // The χ² of a corrected electron is that of its plain fit, which knows no bremsstrahlung.
            _ if !track.is_corrected() && track.chi2 > MAX_CHI2 * track.ndf.max(1) as f32 => {
                Self::Loose
            }
            score if score < SCORES[0] => Self::Loose,
            score if score >= SCORES[1] => Self::Pure,
            _ => Self::Tight,
        }
    }

    /// The name of the class in `tracks.csv`.
    pub fn name(self) -> &'static str {
        ["bad", "loose", "tight", "pure"][self as usize]
    }
}

impl Tracks {
    /// The indices of a track's hits.
    pub fn hits_of(&self, track: &Track) -> &[u32] {
        among(track, &self.hits)
    }

    /// The hits of each track, copied from the event.
    pub fn hits_in(&self, event: &Event) -> Vec<Vec<Hit>> {
        self.rows.iter().map(|track| gather(event, self.hits_of(track))).collect()
    }

    /// Sorts the tracks by their innermost hits, which makes the order the same wherever they were found.
    pub fn sort(&mut self) {
        self.rows.sort_by_cached_key(|track| self.hits[track.first as usize]);
    }

    /// Adds other tracks of the same event.
    pub(crate) fn append(&mut self, other: Self) {
        let before = self.hits.len() as u32;
        self.rows.extend(other.rows.iter().map(|&row| Track { first: row.first + before, ..row }));
        self.hits.extend(other.hits);
    }

    /// Gives the track in a row the hits of its later turns.
    pub(crate) fn add_looped(&mut self, row: usize, looped: &[u32]) {
        let (track, first) = (&mut self.rows[row], self.hits.len() as u32);
        self.hits.extend_from_within(track.first as usize..(track.first + track.hits) as usize);
        self.hits.extend(looped);
        (track.first, track.looped) = (first, looped.len() as u32);
        track.hits += track.looped;
    }

    /// Adds a track that is still to be fitted.
    pub(crate) fn push(&mut self, hits: &[u32], score: f32, start: &Start) {
        self.rows.push(Track::unfitted(self.hits.len() as u32, hits.len() as u32, score, start));
        self.hits.extend(hits);
    }
}

/// A track's state at the perigee, with a time of 0 ± 1 ns.
pub fn perigee_state(track: &Track) -> State {
    let element = |i: usize, j: usize| match (i, j) {
        (5, 5) => NANOSECOND * NANOSECOND,
        (5, _) | (_, 5) => 0.0,
        _ => track.covariance_of(i, j).into(),
    };
    let parameters = Vector6::from_fn(|k, _| track.perigee.get(k).map_or(0.0, |&x| x.into()));
    State { parameters, covariance: Matrix6::from_fn(element) }
}

pub(crate) fn take_fit(track: &mut Track, Fit { smoothed_first: state, chi2, ndf, .. }: &Fit) {
    (track.chi2, track.ndf) = (chi2.max(0.0) as f32, *ndf as u32);
    for i in 0..5 {
        track.perigee[i] = state.parameters[i] as f32;
        (0..=i).for_each(|j| track.covariance[triangle(i, j)] = state.covariance[(i, j)] as f32);
    }
}

/// The hits of a track that its fit takes.
pub(crate) fn outgoing<'a>(track: &Track, hits: &'a [u32]) -> &'a [u32] {
    &among(track, hits)[..track.outgoing() as usize]
}

pub(crate) fn among<'a>(track: &Track, hits: &'a [u32]) -> &'a [u32] {
    &hits[track.first as usize..][..track.hits as usize]
}

pub(crate) fn gather(event: &Event, hits: &[u32]) -> Vec<Hit> {
    hits.iter().map(|&hit| event.hits[hit as usize]).collect()
}
