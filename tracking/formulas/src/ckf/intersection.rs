//! Where a track meets a module, and what the module's hits are worth to it.

use crate::ckf::filter::{Filter, Observation};
use crate::ckf::route::SIGMAS;
use crate::ckf::tables::Tables;
use crate::lanes::{Mask, Real, gather, select};
use crate::math::{square, student};
use crate::surface::{Edges, Surface};
use crate::vector::Vec3;

/// The most that a track may turn between its point and a surface that it is projected on, in rad.
const MAX_PROJECTED_TURN: f32 = 0.5;
/// 1/√(2π).
const GAUSSIAN_PEAK: f32 = 0.398_942_3;

/// A track on a surface near its point.
pub struct Projection<S: Real> {
    /// The surface.
    pub surface: Surface<S>,
    /// The arc from the filter's point.
    pub arc: S,
    /// The local coordinates.
    pub local: [S; 2],
    /// The derivatives of each by the errors to the left and in z.
    pub slopes: [[S; 2]; 2],
    /// The path through the surface for each unit of its thickness.
    pub obliquity: S,
    /// Whether the track gets there.
    pub is_valid: S::Mask,
}

/// A track on one module, with its errors there.
pub struct Intersection<S: Real> {
    /// Where it lies.
    pub projection: Projection<S>,
    /// The module's edges.
    pub edges: Edges<S>,
    /// The covariance of the local coordinates: 00, 01 and 11.
    pub spread: [S; 3],
    /// What of its diagonal comes from scattering within the layer.
    noise: [S; 2],
    /// The chance that it lies between the edges of each coordinate.
    inside: [S; 2],
    /// Whether it passes near the module at all.
    pub is_near: S::Mask,
}

/// How well a hit fits a track.
pub struct Residual<S: Real> {
    /// Its χ².
    pub chi2: S,
    /// The determinant of its covariance.
    determinant: S,
}

impl<S: Real> Projection<S> {
    /// Takes a track to a surface, to second order in the arc.
    #[inline(always)]
    pub fn new(filter: &Filter<S>, surface: &Surface<S>) -> Self {
        let (offset, heading, cot) = (filter.position - surface.origin, filter.heading, filter.cot);
        let first = surface.path_from(offset, heading.with_z(cot));
        let turn = filter.curvature() * first;
        let chord: Vec3<S> =
            heading.turned(1.0 - turn * turn * (1.0 / 6.0), 0.5 * turn).with_z(cot);
        let (near, direction) =
            (offset + chord * first, heading.turned(1.0 - 0.5 * turn * turn, turn).with_z(cot));
        let rest = surface.path_from(near, direction);
        let at = surface.locate(near + direction * rest, direction);

        // An error moves the track, which then slides along itself back into the surface.
        let (left, steepness) =
            (heading.turned(-turn, S::of(1.0)), at.normal.dot(direction).recip());
        let mut slopes = [[S::of(0.0); 2]; 2];
        for k in 0..2 {
            let sloped = at.gradients[k] - at.normal * (steepness * at.gradients[k].dot(direction));
            slopes[k] = [sloped.xy().dot(left), sloped.z];
        }
        Self {
            surface: *surface,
            arc: first + rest,
            local: at.local,
            slopes,
            obliquity: filter.secant * steepness.abs(),
            is_valid: turn.abs().below(MAX_PROJECTED_TURN) & rest.abs().below(1e9),
        }
    }

    /// The two coordinates of a hit, whose variances grow by `noise` where they are measured.
    #[inline(always)]
    pub fn observations(
        &self,
        local: [S; 2],
        variance: [S; 2],
        noise: [S; 2],
    ) -> [Observation<S>; 2] {
        let residuals = self.surface.difference(local, self.local);
        [
            self.observation(0, residuals[0], variance[0], noise[0]),
            self.observation(1, residuals[1], variance[1], noise[1]),
        ]
    }

    #[inline(always)]
    fn observation(&self, k: usize, residual: S, variance: S, noise: S) -> Observation<S> {
        let total = select(variance.above(0.0), variance + noise, S::of(0.0));
        Observation { slopes: self.slopes[k], arc: self.arc, residual, variance: total }
    }
}

impl<S: Real> Intersection<S> {
    /// Takes a track to a module of its layer. `deflection` is the variance of the layer's scattering angle.
    #[inline(always)]
    pub fn new(tables: &Tables, filter: &Filter<S>, module: S::Index, deflection: S) -> Self {
        let (surface, edges): (Surface<S>, Edges<S>) =
            (gather(tables.surfaces, module), gather(tables.edges, module));
        let projection = Projection::new(filter, &surface);
        let (errors, g2) = (filter.spread(projection.arc), square(filter.secant));
        let scattered = 0.5 * deflection * square(projection.arc) * g2;
        let offset = surface.difference(projection.local, edges.centre);
        let mut spread = [propagated(errors, projection.slopes[0], projection.slopes[1]); 3];
        let (mut noise, mut inside, mut is_near) =
            ([scattered; 2], [scattered; 2], projection.is_valid);
        for k in 0..2 {
            let slopes = projection.slopes[k];
            noise[k] = scattered * (square(slopes[0]) + square(slopes[1]) * g2);
            spread[2 * k] = propagated(errors, slopes, slopes) + noise[k];
            let depth = edges.margin(offset, k) * spread[2 * k].rsqrt();
            inside[k] = (0.5 + 0.2 * depth).max(0.02).min(1.0);
            is_near &= depth.above(-SIGMAS);
        }
        Self { projection, edges, spread, noise, inside, is_near }
    }

    /// The chance that the track crosses the module.
    #[inline(always)]
    pub fn chance(&self) -> S {
        self.inside[0] * self.inside[1]
    }

    /// How well a hit fits. A coordinate that is not measured has the residual 0 ± 1.
    #[inline(always)]
    pub fn residual(&self, local: [S; 2], variance: [S; 2]) -> Residual<S> {
        let (mut offsets, mut totals) =
            (self.projection.surface.difference(local, self.projection.local), variance);
        for k in 0..2 {
            offsets[k] = select(variance[k].above(0.0), offsets[k], S::of(0.0));
            totals[k] =
                select(variance[k].above(0.0), self.spread[2 * k] + variance[k], S::of(1.0));
        }
        let ([a, b], [aa, bb]) = (offsets, totals);
        let ab = select(variance[0].min(variance[1]).above(0.0), self.spread[1], S::of(0.0));
        let determinant = aa * bb - ab * ab;
        Residual {
            chi2: (a * a * bb - 2.0 * a * b * ab + b * b * aa) * determinant.recip(),
            determinant,
        }
    }

    /// Whether neither of a hit's coordinates has this χ² by itself.
    #[inline(always)]
    pub fn may_fit(&self, local: [S; 2], variance: [S; 2], chi2: f32) -> S::Mask {
        let (offsets, mut fits) =
            (self.projection.surface.difference(local, self.projection.local), S::Mask::of(true));
        for k in 0..2 {
            fits &= !variance[k].above(0.0)
                | square(offsets[k]).below((self.spread[2 * k] + variance[k]) * chi2);
        }
        fits
    }

    /// The odds that a hit is the track's, against its lying there by chance among so many on the module.
    #[inline(always)]
    pub fn odds(&self, variance: [S; 2], residual: &Residual<S>, hits: S) -> S {
        let mut room = student(residual.chi2);
        for k in 0..2 {
            room *=
                select(variance[k].above(0.0), self.edges.span[k] * GAUSSIAN_PEAK, self.inside[k]);
        }
        room * (residual.determinant.sqrt() * (hits - 0.5)).recip()
    }

    /// The two coordinates of a hit.
    #[inline(always)]
    pub fn observations(&self, local: [S; 2], variance: [S; 2]) -> [Observation<S>; 2] {
        self.projection.observations(local, variance, self.noise)
    }
}

/// The covariance of two coordinates with these slopes, given that of the errors to the left and in z.
#[inline(always)]
fn propagated<S: Real>(errors: [S; 3], one: [S; 2], other: [S; 2]) -> S {
    one[0] * (other[0] * errors[0] + other[1] * errors[1])
        + one[1] * (other[0] * errors[1] + other[1] * errors[2])
}
