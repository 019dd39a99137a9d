//! An event's tracks, as rows with offsets into one list of hits. The GPU has them in the same form.

use bytemuck::{Pod, Zeroable};
use gainsmith_events::{Event, Hit};
use gainsmith_physics::units::NANOSECOND;
use gainsmith_physics::{Fit, Matrix6, State, Vector6};

/// The χ² for each degree of freedom above which a track is loose, and the scores from which it is
/// tight and pure.
const MAX_CHI2: f32 = 5.0;
const SCORES: [f32; 2] = [0.0, 5.0];

/// A track at its perigee to the z axis. Before its fit it holds the fit's seed.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Track {
    /// The index in [`Tracks::hits`] at which the track's hits begin.
    pub first: u32,
    /// The number of hits.
    pub hits: u32,
    /// The logarithm of the odds that the track is real. It is NaN for the track of another finder.
    pub score: f32,
    /// The χ² of the fit, which is NaN until the track has been fitted.
    pub chi2: f32,
    /// The number of measured coordinates less five.
    pub ndf: u32,
    /// The parameters d0, z0, φ, θ and q/p.
    pub perigee: [f32; 5],
    /// The lower triangle of the parameters' covariance, row by row.
    pub covariance: [f32; 15],
}

/// The tracks of one event.
#[derive(Clone, Debug, Default)]
pub struct Tracks {
    /// One row for each track.
    pub rows: Vec<Track>,
    /// The tracks' hits, as indices among the event's. The hits of each track run from the inside out.
    pub hits: Vec<u32>,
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
    /// The name of the class in `tracks.csv`.
    pub fn name(self) -> &'static str {
        ["bad", "loose", "tight", "pure"][self as usize]
    }
}

impl Tracks {
    /// The indices of a track's hits.
    pub fn hits_of(&self, track: &Track) -> &[u32] {
        track.among(&self.hits)
    }

    /// The hits of each track, copied from the event.
    pub fn hits_in(&self, event: &Event) -> Vec<Vec<Hit>> {
        self.rows.iter().map(|track| gather(event, self.hits_of(track))).collect()
    }

    /// Adds a track that is still to be fitted, from these parameters and variances.
    pub(crate) fn push(&mut self, hits: &[u32], score: f32, seed: [[f32; 5]; 2]) {
        self.rows.push(Track::seeded([self.hits.len() as u32, hits.len() as u32], score, seed));
        self.hits.extend(hits);
    }
}

impl Track {
    /// An unfitted track, from the start and the number of its hits, and the parameters and variances of its seed.
    pub(crate) fn seeded(
        [first, hits]: [u32; 2],
        score: f32,
        [perigee, variances]: [[f32; 5]; 2],
    ) -> Self {
        let mut covariance = [0.0; 15];
        (0..5).for_each(|k| covariance[triangle(k, k)] = variances[k]);
        Self { first, hits, score, chi2: f32::NAN, ndf: 0, perigee, covariance }
    }

    /// Whether the track has been fitted.
    pub fn is_fitted(&self) -> bool {
        !self.chi2.is_nan()
    }

    /// How far the track can be trusted.
    pub fn quality(&self) -> Quality {
        match self.score {
            _ if !self.is_fitted() => Quality::Bad,
            _ if self.chi2 > MAX_CHI2 * self.ndf.max(1) as f32 => Quality::Loose,
            score if score < SCORES[0] => Quality::Loose,
            score if score >= SCORES[1] => Quality::Pure,
            _ => Quality::Tight,
        }
    }

    /// The standard deviation of each parameter.
    pub fn sigmas(&self) -> [f32; 5] {
        std::array::from_fn(|k| self.covariance_of(k, k).sqrt())
    }

    /// An element of the covariance.
    pub fn covariance_of(&self, i: usize, j: usize) -> f32 {
        self.covariance[triangle(i, j)]
    }

    /// The state at the perigee, with a time of 0 ± 1 ns.
    pub fn state(&self) -> State {
        let element = |i: usize, j: usize| match (i, j) {
            (5, 5) => NANOSECOND * NANOSECOND,
            (5, _) | (_, 5) => 0.0,
            _ => self.covariance_of(i, j).into(),
        };
        let parameters = Vector6::from_fn(|k, _| self.perigee.get(k).map_or(0.0, |&x| x.into()));
        State { parameters, covariance: Matrix6::from_fn(element) }
    }

    pub(crate) fn among<'a>(&self, hits: &'a [u32]) -> &'a [u32] {
        &hits[self.first as usize..][..self.hits as usize]
    }

    pub(crate) fn take(&mut self, Fit { smoothed_first: state, chi2, ndf, .. }: &Fit) {
        (self.chi2, self.ndf) = (*chi2 as f32, *ndf as u32);
        for i in 0..5 {
            self.perigee[i] = state.parameters[i] as f32;
            (0..=i).for_each(|j| self.covariance[triangle(i, j)] = state.covariance[(i, j)] as f32);
        }
    }
}

fn triangle(i: usize, j: usize) -> usize {
    i.max(j) * (i.max(j) + 1) / 2 + i.min(j)
}

pub(crate) fn gather(event: &Event, hits: &[u32]) -> Vec<Hit> {
    hits.iter().map(|&hit| event.hits[hit as usize]).collect()
}
