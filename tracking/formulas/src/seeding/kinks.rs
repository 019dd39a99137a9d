//! How far three hits are from lying on one track.

use crate::lanes::{Lanewise, Real};
use crate::math::square;
use crate::seeding::doublet::Doublet;
use crate::seeding::point::{Place, Point};
use crate::seeding::tables::{Cuts, Layer};
use crate::vector::Vec2;

/// The kink in the bending plane, where the beam is a fourth point.
pub struct Bend<S: Real> {
    /// The angle.
    pub kink: S,
    /// Its variance for a track that comes from the beam.
    pub variance: S,
    /// The kink of a track that misses the beam by 1 mm.
    pub by_d0: S,
}

/// How much a track that made a doublet can turn at the doublet's inner hit, which is the middle one of a triplet.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
pub struct Kinks<S: Real = f32> {
    /// The outer doublet.
    pub first: Doublet<S>,
    /// Its direction in the bending plane.
    heading: Vec2<S>,
    outer_r: S,
    middle_r: S,
    middle: Vec2<S>,
    /// The middle hit's variances around the beam and in z.
    middle_variance: [S; 2],
    /// The variance of the scattering angle.
    deflection: S,
    /// What the doublet and the scattering give to the variance of the change in cot θ.
    outer_variance: S,
    /// The curvature that the field's change along the track may add.
    fringe: S,
}

impl<S: Real> Kinks<S> {
    /// For the doublet of two points. `layer` is that of the middle one.
    #[inline(always)]
    pub fn new(cuts: &Cuts, layer: &Layer, outer: &Point<S>, middle: &Point<S>) -> Self {
        let first = Doublet::new(cuts, &outer.at, &middle.at);
        let Doublet { curvature, cot, inverse_length } = first;
        // A displaced track can be softer than its doublet seems.
        let unseen = square(outer.at.r * middle.at.r).recip() * (4.0 * cuts.d0_variance());
        let deflection =
            middle.deflection(layer, (curvature * curvature + unseen).min(cuts.softest()), cot);
        let heading = (outer.at.xy() - middle.at.xy()) * inverse_length;
        Self {
            first,
            heading,
            outer_r: outer.at.r,
            middle_r: middle.at.r,
            middle: middle.at.xy(),
            middle_variance: [middle.var_across(cuts, heading), middle.var_w(cot)],
            deflection,
            outer_variance: deflection * (1.0 + cot * cot)
                + outer.var_w(cot) * square(inverse_length),
            fringe: curvature * (0.5 * (layer.bend - 1.0)),
        }
    }

    /// The variance of the change in cot θ to an inner doublet of this inverse length.
    #[inline(always)]
    pub fn cot_variance(&self, inverse_length: S) -> S {
        self.outer_variance + self.middle_variance[1] * self.leverage(inverse_length)
    }

    /// The largest change in cot θ that passes the cut on χ², for inner doublets up to this inverse length.
    #[inline(always)]
    pub fn cot_reach(&self, cuts: &Cuts, inverse_length: S) -> S {
        (self.cot_variance(inverse_length) * cuts.max_chi2).sqrt()
    }

    /// The χ² of the kinks to an inner doublet, in r–z and in the bending plane.
    #[inline(always)]
    pub fn chi2(&self, cuts: &Cuts, second: &Doublet<S>, inner: &Place<S>) -> S {
        let Bend { kink, variance, by_d0 } = self.bend(second, inner.r);
        let mut chi2 = square(kink) * (variance + square(by_d0) * cuts.d0_variance()).recip()
            + square(second.cot - self.first.cot)
                * self.cot_variance(second.inverse_length).recip();
        if cuts.is_displaced != 0 {
            // Only all three hits show whether such a track has the least pT.
            let turn = (self.middle - inner.xy()).cross(self.heading) * second.inverse_length;
            let lengths = self.first.inverse_length.recip() + second.inverse_length.recip();
            let excess = (turn.abs() - lengths * (0.5 * cuts.max_curvature)).max(0.0);
            chi2 += square(excess) * variance.recip();
        }
        chi2
    }

    /// The kink to an inner doublet in the bending plane.
    #[inline(always)]
    pub fn bend(&self, second: &Doublet<S>, inner_r: S) -> Bend<S> {
        let levers = square(self.first.inverse_length) + self.leverage(second.inverse_length);
        let span = self.outer_r - inner_r;
        Bend {
            kink: 0.5 * (second.curvature - self.first.curvature) * self.middle_r,
            variance: 2.0 * self.deflection
                + self.middle_variance[0] * levers
                + square(self.fringe * span),
            by_d0: span * (inner_r * self.outer_r).recip(),
        }
    }

    /// What the errors of the middle and the inner hit do to a kink.
    #[inline(always)]
    fn leverage(&self, inverse_length: S) -> S {
        square(self.first.inverse_length + inverse_length) + square(inverse_length)
    }
}
