//! How far three hits are from lying on one track.

use super::doublets::Doublet;
use super::point::Point;
use super::tables::Tables;

/// Two doublets that share a hit. All run from the outside in.
pub(crate) struct Triplet<'a> {
    pub points: [&'a Point; 3],
    pub doublets: [&'a Doublet; 2],
}

/// The kink in the bending plane, where the beam is a fourth point.
pub(crate) struct Bend {
    pub kink: f32,
    /// For a track that comes from the beam.
    pub variance: f32,
    /// The kink of one that misses it by 1 mm.
    pub by_d0: f32,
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

    /// Of the kinks in r–z and in the bending plane.
    pub fn chi2(&self, tables: &Tables, triplet: &Triplet) -> f32 {
        let (Triplet { doublets: [first, second], .. }, bend) =
            (triplet, self.bend(tables, triplet));
        let displaced = tables.cuts.d0_variance() * bend.by_d0 * bend.by_d0;
        bend.kink * bend.kink / (bend.variance + displaced)
            + (second.cot - first.cot).powi(2) / self.cot_variance(second.inverse_length)
    }

    pub fn bend(&self, tables: &Tables, triplet: &Triplet) -> Bend {
        let Triplet { points: [outer, middle, inner], doublets: [first, second] } = triplet;
        let fringe = 0.5 * (tables.layers[middle.layer as usize].bend - 1.0) * first.curvature;
        Bend {
            kink: 0.5 * (second.curvature - first.curvature) * middle.r,
            variance: 2.0 * self.deflection
                + middle.var_u
                    * (self.inverse_length.powi(2) + self.leverage(second.inverse_length))
                + (fringe * (outer.r - inner.r)).powi(2),
            by_d0: inner.r.recip() - outer.r.recip(),
        }
    }

    /// What the errors of the middle and the inner hit do to a kink.
    fn leverage(&self, inverse_length: f32) -> f32 {
        (self.inverse_length + inverse_length).powi(2) + inverse_length.powi(2)
    }
}
