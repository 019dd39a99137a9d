//! A light Kalman filter that follows an n-tuplet inward, and keeps its score.
//!
//! The score is the logarithm of the odds that one track from the beam spot left the hits, against their lying so by
//! chance. Offsets are counted from the last hit and directions from the last chord, so that single precision is
//! enough and no sine is needed.

use std::f32::consts::TAU;

use crate::lanes::Real;
use crate::math::{arc_over_chord, arcsine, square, student};
use crate::seeding::doublet::Doublet;
use crate::seeding::point::{Place, Point};
use crate::seeding::tables::Tables;
use crate::vector::Vec2;

/// The share of the hits that belong to a track which could be found.
const FINDABLE: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct Filter {
    /// The direction of the last step.
    chord: Vec2,
    /// In the bending plane: the offset, the direction, and the curvature in the central field.
    bending: [f32; 3],
    /// Their covariance: 00, 01, 02, 11, 12 and 22.
    bending_covariance: [f32; 6],
    /// The offset in z, and its slope along the track.
    rising: [f32; 2],
    /// Their covariance: 00, 01 and 11.
    rising_covariance: [f32; 3],
    /// The variance of d0 that the first doublet assumed.
    assumed_d0: f32,
    pub score: f32,
}

impl Filter {
    /// The filter at the inner point of a doublet, whose curvature is a first guess.
    #[inline]
    pub fn new(tables: &Tables, outer: &Point, inner: &Point, doublet: &Doublet) -> Self {
        let Doublet { curvature, cot, inverse_length } = *doublet;
        let layer = &tables.layers[inner.layer as usize];
        let bend = 0.5 * (layer.bend + tables.layers[outer.layer as usize].bend);
        // Seen from the beam, the field is half that at the beam and half that here.
        let mut k = -2.0 * curvature * (1.0 + bend.max(0.0)).recip();
        let lever = 0.5 * inner.at.r * outer.at.r;
        let assumed_d0 = tables.cuts.d0_variance()
            + inner.deflection(layer, k * k, cot) * square(inner.at.r)
            + (inner.var_u + outer.var_u) * square(outer.at.r * inverse_length)
            + square(0.5 * (1.0 - bend) * k * lever);
        let (mut var_k, g) =
            (assumed_d0 * square(lever).recip(), 0.5 * bend * inverse_length.recip());
        // The density of tracks in the doublet's curvature.
        let mut by_curvature = 0.5 * tables.cuts.max_curvature.recip();
        if tables.cuts.is_displaced != 0 {
            let spread = square(tables.cuts.max_curvature) * (1.0 / 3.0);
            let weight = (spread + var_k).recip();
            by_curvature = student(k * k * weight) * (weight * (1.0 / TAU)).sqrt();
            k *= spread * weight;
            var_k *= spread * weight;
        }
        let chord = (inner.at.xy() - outer.at.xy()) * inverse_length;
        let (var_u, var_w) = (inner.var_across(&tables.cuts, chord), inner.var_w(cot));
        let var_phi = (var_u + outer.var_across(&tables.cuts, chord)) * square(inverse_length)
            + g * g * var_k;
        let var_slope = (var_w + outer.var_w(cot)) * square(inverse_length);
        // The inner hit's density among tracks, per unit of their density in z0, which `final_score` has.
        let expected =
            2.0 * by_curvature * outer.at.r * square(inverse_length) * layer.incidence(cot);
        Self {
            chord,
            bending: [0.0, arcsine(k * g), k],
            bending_covariance: [var_u, var_u * inverse_length, 0.0, var_phi, g * var_k, var_k],
            rising: [0.0, -cot],
            rising_covariance: [var_w, var_w * inverse_length, var_slope],
            assumed_d0,
            score: Real::ln(FINDABLE * expected * (inner.at.r * inner.density).recip()),
        }
    }

    /// The filter after the next point inward. The score gains what that hit adds to the odds.
    #[inline]
    pub fn step(&self, tables: &Tables, from: &Point, to: &Point) -> Self {
        let layer = &tables.layers[to.layer as usize];
        let next = self.predict(tables, from, &to.at, layer.bend);
        let ([u, phi, k], [uu, up, uk, pp, pk, kk]) = (next.bending, next.bending_covariance);
        let ([w, slope], [ww, ws, ss]) = (next.rising, next.rising_covariance);
        let (var_u, var_w) = (to.var_across(&tables.cuts, next.chord), to.var_w(slope));
        let (by_u, by_w) = ((uu + var_u).recip(), (ww + var_w).recip());
        let (left_u, left_w) = (var_u * by_u, var_w * by_w);
        let likelihood = (by_u * by_w).sqrt() * student(u * u * by_u + w * w * by_w);
        Self {
            bending: [u * left_u, phi - up * by_u * u, k - uk * by_u * u],
            bending_covariance: [
                uu * left_u,
                up * left_u,
                uk * left_u,
                pp - up * up * by_u,
                pk - up * uk * by_u,
                kk - uk * uk * by_u,
            ],
            rising: [w * left_w, slope - ws * by_w * w],
            rising_covariance: [ww * left_w, ws * left_w, ss - ws * ws * by_w],
            score: self.score
                + Real::ln(likelihood * (layer.incidence(slope) * (TAU * to.density).recip())),
            ..next
        }
    }

    /// The score of a track whose innermost hit this is, given where it meets the beam.
    #[inline]
    pub fn final_score(&self, tables: &Tables, last: &Point) -> f32 {
        let cuts = &tables.cuts;
        let beam = self.predict(tables, last, &Place { x: 0.0, y: 0.0, z: 0.0, r: 0.0 }, 1.0);
        let by_d0 = (beam.bending_covariance[0] + cuts.beam_variance[0]).recip();
        let by_z0 = (beam.rising_covariance[0] + cuts.beam_variance[1]).recip();
        let prompt = (self.assumed_d0 * by_d0).sqrt() * student(square(beam.bending[0]) * by_d0);
        let across = cuts.displaced + (1.0 - cuts.displaced) * prompt;
        let along = student(square(beam.rising[0]) * by_z0) * (by_z0 * (1.0 / TAU)).sqrt();
        self.score + Real::ln(across * along)
    }

    /// Goes through the material at `from`, and on to a place where the field bends so strongly.
    #[inline(always)]
    fn predict(&self, tables: &Tables, from: &Point, to: &Place, bend: f32) -> Self {
        let layer = &tables.layers[from.layer as usize];
        let ([u, mut phi, k], [uu, up, uk, mut pp, pk, mut kk]) =
            (self.bending, self.bending_covariance);
        let ([w, slope], [ww, ws, mut ss]) = (self.rising, self.rising_covariance);
        let deflection = from.deflection(layer, k * k + kk, slope);
        pp += deflection;
        ss += deflection * (1.0 + slope * slope);
        kk += k * k * (tables.cuts.drift + 0.25 * square(bend - layer.bend));

        let step = to.xy() - from.at.xy();
        let length = step.norm();
        let chord = step * length.recip();
        phi -= arcsine(self.chord.cross(chord));
        // `g` is the half angle of the arc for each unit of curvature.
        let g = 0.25 * (bend + layer.bend) * length;
        let (stretch, lg) = (arc_over_chord(k * g), length * g);
        let (half_turn, arc) = (k * g * stretch, length * stretch);
        // The rows of the offset and of the direction, after the Jacobian has acted from the left.
        let offset =
            [uu + length * up + lg * uk, up + length * pp + lg * pk, uk + length * pk + lg * kk];
        let direction = [pp + 2.0 * g * pk, pk + 2.0 * g * kk];
        Self {
            chord,
            bending: [u + length * (phi + half_turn), phi + 2.0 * half_turn, k],
            bending_covariance: [
                offset[0] + length * offset[1] + lg * offset[2],
                offset[1] + 2.0 * g * offset[2],
                offset[2],
                direction[0] + 2.0 * g * direction[1],
                direction[1],
                kk,
            ],
            rising: [w + slope * arc - (to.z - from.at.z), slope],
            rising_covariance: [ww + arc * (2.0 * ws + arc * ss), ws + arc * ss, ss],
            ..*self
        }
    }
}
