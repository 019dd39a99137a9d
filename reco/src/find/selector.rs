//! What decides whether three hits may be one track's.

use super::doublets::Doublet;
use super::point::Point;
use super::tables::Tables;

/// Two doublets that share a hit. All run from the outside in.
pub(crate) struct Triplet<'a> {
    pub points: [&'a Point; 3],
    pub doublets: [&'a Doublet; 2],
}

/// Judges the triplets whose kink in r–z is small enough.
pub(crate) trait Selector: Sync {
    /// `None` refuses it. Of several, the lowest is tried first.
    fn rank(&self, tables: &Tables, kinks: &Kinks, triplet: &Triplet) -> Option<f32>;
}

/// A cut on the χ² of both kinks.
pub(crate) struct Chi2;

impl Selector for Chi2 {
    fn rank(&self, tables: &Tables, kinks: &Kinks, triplet: &Triplet) -> Option<f32> {
        Some(kinks.chi2(tables, triplet)).filter(|&chi2| chi2 < tables.cuts.max_chi2)
    }
}

/// How much a track that made a doublet can turn at its inner hit.
pub(crate) struct Kinks {
    deflection: f32,
    /// What the doublet and the scattering give to the variance of the change in cot θ.
    outer_variance: f32,
    var_w: f32,
    inverse_length: f32,
}

impl Kinks {
    pub fn new(tables: &Tables, outer: &Point, middle: &Point, doublet: &Doublet) -> Self {
        let &Doublet { curvature, cot, inverse_length, .. } = doublet;
        // A displaced track can be softer than its doublet seems.
        let unseen = 4.0 * tables.cuts.d0_variance() / (outer.r * middle.r).powi(2);
        let layer = &tables.layers[middle.layer as usize];
        let deflection = middle.deflection(layer, curvature * curvature + unseen, cot);
        let outer_variance =
            deflection * (1.0 + cot * cot) + outer.var_w(cot) * inverse_length.powi(2);
        Self { deflection, outer_variance, var_w: middle.var_w(cot), inverse_length }
    }

    /// That of the change in cot θ to a doublet of this inverse length.
    pub fn cot_variance(&self, inverse_length: f32) -> f32 {
        self.outer_variance + self.var_w * self.leverage(inverse_length)
    }

    /// Of the kinks in r–z and in the bending plane, where the beam is a fourth point.
    pub fn chi2(&self, tables: &Tables, triplet: &Triplet) -> f32 {
        let Triplet { points: [outer, middle, inner], doublets: [first, second] } = triplet;
        let kink = 0.5 * (second.curvature - first.curvature) * middle.r;
        let fringe = 0.5 * (tables.layers[middle.layer as usize].bend - 1.0) * first.curvature;
        let variance = 2.0 * self.deflection
            + tables.cuts.d0_variance() * (inner.r.recip() - outer.r.recip()).powi(2)
            + middle.var_u * (self.inverse_length.powi(2) + self.leverage(second.inverse_length))
            + (fringe * (outer.r - inner.r)).powi(2);
        kink * kink / variance
            + (second.cot - first.cot).powi(2) / self.cot_variance(second.inverse_length)
    }

    /// What the errors of the middle and the inner hit do to a kink.
    fn leverage(&self, inverse_length: f32) -> f32 {
        (self.inverse_length + inverse_length).powi(2) + inverse_length.powi(2)
    }
}
