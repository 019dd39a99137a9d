//! The automaton's fit: a light Kalman filter that follows an n-tuplet inward, and keeps its score.
//!
//! The score is the logarithm of the odds that one track from the beam spot left the hits, against
//! their lying so by chance. Offsets are counted from the last hit and directions from the last
//! chord, so that single precision is enough and no sine is needed.

use std::f32::consts::TAU;

use super::doublets::Doublet;
use super::point::{Point, arc_over_chord, arcsine};
use super::tables::Tables;

/// Residuals follow Student's t with so many degrees of freedom, for the tails of scattering.
const TAILS: f32 = 6.0;
/// The share of hits that belong to a track which could be found.
const FINDABLE: f32 = 0.3;
/// The share of tracks that do not come straight from a collision.
const DISPLACED: f32 = 0.03;
/// The relative variance that the loss of energy adds to the curvature at each layer.
const DRIFT: f32 = 2e-4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Filter {
    /// Of unit length.
    chord: [f32; 2],
    /// In the bending plane: the offset, the direction, and the curvature in the central field.
    bending: [f32; 3],
    /// Their covariance: 00, 01, 02, 11, 12, 22.
    bending_covariance: [f32; 6],
    /// The offset in z, and its slope along the way.
    rising: [f32; 2],
    rising_covariance: [f32; 3],
    /// The variance of d0 that the first doublet assumed.
    assumed_d0: f32,
    pub score: f32,
}

impl Filter {
    /// At the inner point of a doublet, whose curvature is a first guess.
    pub fn new(tables: &Tables, outer: &Point, inner: &Point, doublet: &Doublet) -> Self {
        let &Doublet { curvature, cot, inverse_length, .. } = doublet;
        let (layer, length) = (&tables.layers[inner.layer as usize], inverse_length.recip());
        let bend = 0.5 * (layer.bend + tables.layers[outer.layer as usize].bend);
        // Seen from the beam, the field is half that at the beam and half that here.
        let k = -2.0 * curvature / (1.0 + bend.max(0.0));
        let lever = 0.5 * inner.r * outer.r;
        let assumed_d0 = tables.cuts.d0_variance()
            + inner.deflection(layer, k * k, cot) * inner.r * inner.r
            + (inner.var_u + outer.var_u) * (outer.r * inverse_length).powi(2)
            + (0.5 * (1.0 - bend) * k * lever).powi(2);
        let (var_k, g) = (assumed_d0 / (lever * lever), 0.5 * bend * length);
        let (var_u, var_w) = (inner.var_u, inner.var_w(cot));
        let var_aim = (var_u + outer.var_u) * inverse_length.powi(2) + g * g * var_k;
        let var_slope = (var_w + outer.var_w(cot)) * inverse_length.powi(2);
        // The inner hit's density among tracks, per unit of their density in z0, which `ending` has.
        let expected =
            FINDABLE * outer.r * inverse_length.powi(2) / (tables.cuts.max_curvature * inner.r);
        Self {
            chord: [(inner.x - outer.x) * inverse_length, (inner.y - outer.y) * inverse_length],
            bending: [0.0, arcsine(k * g), k],
            bending_covariance: [var_u, var_u * inverse_length, 0.0, var_aim, g * var_k, var_k],
            rising: [0.0, -cot],
            rising_covariance: [var_w, var_w * inverse_length, var_slope],
            assumed_d0,
            score: (expected * layer.incidence(cot) / inner.density).ln(),
        }
    }

    /// The filter after the next point inward. The score gains what that hit adds to the odds.
    pub fn step(&self, tables: &Tables, from: &Point, to: &Point) -> Self {
        let layer = &tables.layers[to.layer as usize];
        let next = self.predict(tables, from, [to.x, to.y, to.z], layer.bend);
        let ([u, aim, k], [uu, ua, uk, aa, ak, kk]) = (next.bending, next.bending_covariance);
        let ([w, slope], [ww, ws, ss]) = (next.rising, next.rising_covariance);
        let (var_u, var_w) = (to.var_u, to.var_w(slope));
        let (by_u, by_w) = ((uu + var_u).recip(), (ww + var_w).recip());
        let (left_u, left_w) = (var_u * by_u, var_w * by_w);
        let likelihood = (by_u * by_w).sqrt() * student(u * u * by_u + w * w * by_w) / TAU;
        Self {
            bending: [u * left_u, aim - ua * by_u * u, k - uk * by_u * u],
            bending_covariance: [
                uu * left_u,
                ua * left_u,
                uk * left_u,
                aa - ua * ua * by_u,
                ak - ua * uk * by_u,
                kk - uk * uk * by_u,
            ],
            rising: [w * left_w, slope - ws * by_w * w],
            rising_covariance: [ww * left_w, ws * left_w, ss - ws * ws * by_w],
            score: self.score + (likelihood * layer.incidence(slope) / to.density).ln(),
            ..next
        }
    }

    /// The score of a track whose innermost hit this is, given where it meets the beam.
    pub fn ending(&self, tables: &Tables, last: &Point) -> f32 {
        let beam = self.predict(tables, last, [0.0; 3], 1.0);
        let var_d0 = beam.bending_covariance[0] + tables.cuts.beam_variance[0];
        let var_z0 = beam.rising_covariance[0] + tables.cuts.beam_variance[1];
        let prompt = (self.assumed_d0 / var_d0).sqrt() * student(beam.bending[0].powi(2) / var_d0);
        let across = DISPLACED + (1.0 - DISPLACED) * prompt;
        let along = student(beam.rising[0].powi(2) / var_z0) / (TAU * var_z0).sqrt();
        self.score + (across * along).ln()
    }

    /// Through the material at `from`, and on to a place where the field bends so strongly.
    fn predict(&self, tables: &Tables, from: &Point, to: [f32; 3], bend: f32) -> Self {
        let layer = &tables.layers[from.layer as usize];
        let ([u, aim, k], [uu, ua, uk, aa, ak, kk]) = (self.bending, self.bending_covariance);
        let ([w, slope], [ww, ws, ss]) = (self.rising, self.rising_covariance);
        let deflection = from.deflection(layer, k * k + kk, slope);
        let (aa, ss) = (aa + deflection, ss + deflection * (1.0 + slope * slope));
        let kk = kk + k * k * (DRIFT + 0.25 * (bend - layer.bend).powi(2));

        let (dx, dy) = (to[0] - from.x, to[1] - from.y);
        let length = (dx * dx + dy * dy).sqrt();
        let chord = [dx / length, dy / length];
        let aim = aim - arcsine(self.chord[0] * chord[1] - self.chord[1] * chord[0]);
        // `g` is the half angle of the arc for each unit of curvature.
        let g = 0.25 * (bend + layer.bend) * length;
        let (stretch, lg) = (arc_over_chord(k * g), length * g);
        let (half_turn, arc) = (k * g * stretch, length * stretch);
        // The rows of the offset and of the direction, after the Jacobian has acted from the left.
        let offset =
            [uu + length * ua + lg * uk, ua + length * aa + lg * ak, uk + length * ak + lg * kk];
        let direction = [aa + 2.0 * g * ak, ak + 2.0 * g * kk];
        Self {
            chord,
            bending: [u + length * (aim + half_turn), aim + 2.0 * half_turn, k],
            bending_covariance: [
                offset[0] + length * offset[1] + lg * offset[2],
                offset[1] + 2.0 * g * offset[2],
                offset[2],
                direction[0] + 2.0 * g * direction[1],
                direction[1],
                kk,
            ],
            rising: [w + slope * arc - (to[2] - from.z), slope],
            rising_covariance: [ww + arc * (2.0 * ws + arc * ss), ws + arc * ss, ss],
            ..*self
        }
    }
}

/// What exp(−χ²/2) is to a Gaussian.
fn student(chi2: f32) -> f32 {
    (1.0 + chi2 / TAILS).recip().powi(4)
}
