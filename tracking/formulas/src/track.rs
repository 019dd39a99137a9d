//! What goes into the chain, and what comes out.

use crate::lanes::{Lanewise, Real};
use crate::math::{NONE, triangle};

/// The bits of a NaN.
pub const NOT_A_NUMBER: u32 = 0x7fc0_0000;

/// A measurement.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Hit<S: Real = f32> {
    /// The position of its module among the detector's.
    pub module: S::Index,
    /// The local coordinates loc0 and loc1.
    pub local: [S; 2],
    /// The variance of each coordinate, or 0 if it was not measured.
    pub variance: [S; 2],
}

/// Parameters at the perigee from which a fit can start.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Start<S: Real = f32> {
    /// d0, z0, φ, θ and q/p.
    pub perigee: [S; 5],
    /// Their variances, which are so wide that they add nothing to the hits.
    pub variances: [S; 5],
}

/// A track at its perigee to the z axis. Until it is fitted, it holds the start of its fit.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Track<S: Real = f32> {
    /// Where its hits begin in the list of all tracks' hits.
    pub first: S::Index,
    /// The number of its hits.
    pub hits: S::Index,
    /// How many of the last of them a looper left after it had turned back toward the beam. The fit leaves those out.
    pub looped: S::Index,
    /// The kind of pass that found it. The first, for prompt tracks, is 0.
    pub pass: S::Index,
    /// The logarithm of the odds that it is real. It is NaN for the track of another finder.
    pub score: S,
    /// The scores of its n-tuplet and of the CKF's way back, which a selector reads.
    pub part_scores: [S; 2],
    /// The χ² of the fit, which is NaN until the track has been fitted.
    pub chi2: S,
    /// The number of measured coordinates less five.
    pub ndf: S::Index,
    /// d0, z0, φ, θ and q/p.
    pub perigee: [S; 5],
    /// The lower triangle of their covariance, row by row.
    pub covariance: [S; 15],
    /// The share of its energy that an electron has radiated. It is NaN unless a network has corrected the fit.
    pub radiated: S,
    /// The position of its primary vertex among its event's, or `NONE`.
    pub vertex: S::Index,
}

/// A track among those of several events.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Row<S: Real = f32> {
    /// The position of its event in the batch.
    pub event: S::Index,
    /// The track.
    pub track: Track<S>,
}

impl<S: Real> Track<S> {
    /// The start that a track holds until it is fitted.
    #[inline(always)]
    pub fn start(&self) -> Start<S> {
        let mut variances = self.perigee;
        for k in 0..5 {
            variances[k] = self.covariance[triangle(k, k)];
        }
        Start { perigee: self.perigee, variances }
    }
}

impl Track {
    /// A track that is still to be fitted.
    pub fn unfitted(first: u32, hits: u32, score: f32, start: &Start) -> Self {
        let mut covariance = [0.0; 15];
        for k in 0..5 {
            covariance[triangle(k, k)] = start.variances[k];
        }
        let none = f32::from_bits(NOT_A_NUMBER);
        Self {
            first,
            hits,
            looped: 0,
            pass: 0,
            score,
            part_scores: [0.0; 2],
            chi2: none,
            ndf: 0,
            perigee: start.perigee,
            covariance,
            radiated: none,
            vertex: NONE,
        }
    }

    /// The number of its first hits that the fit takes.
    pub fn outgoing(&self) -> u32 {
        self.hits - self.looped
    }

    /// Whether the track has been fitted.
    pub fn is_fitted(&self) -> bool {
        self.chi2 >= 0.0
    }

    /// Whether a network has corrected the fit for bremsstrahlung.
    pub fn is_corrected(&self) -> bool {
        self.radiated >= 0.0
    }

    /// Whether it belongs to a primary vertex.
    pub fn has_vertex(&self) -> bool {
        self.vertex != NONE
    }

    /// An element of the covariance.
    pub fn covariance_of(&self, i: usize, j: usize) -> f32 {
        self.covariance[triangle(i, j)]
    }

    /// The standard deviation of each parameter.
    pub fn sigmas(&self) -> [f32; 5] {
        let mut sigmas = [0.0; 5];
        for k in 0..5 {
            sigmas[k] = self.covariance_of(k, k).sqrt();
        }
        sigmas
    }
}
