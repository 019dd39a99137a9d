//! The chain's last fit: a Kalman filter from the perigee outward, which holds the perigee as a parameter (de Jong, 1991).
//!
//! The filter starts as if the perigee were known, so its covariance holds only what material adds. Beside it go the
//! derivatives of its state by the perigee, and each hit adds to the normal equations of that. Nothing is stored for a
//! smoother, and no wide variance is taken from another, so single precision is enough.

use std::f32::consts::TAU;

use crate::ckf::filter::{COT, Filter, LEFT, Observation, PHI, QOP, UP};
use crate::ckf::intersection::Projection;
use crate::ckf::tables::{Layer, Tables};
use crate::covariance::Linear;
use crate::electron::history::{Filtered, History, INPUTS};
use crate::field::Field;
use crate::lanes::{Index, Lanewise, Mask, Operations, Real, gather, select, splat};
use crate::material::interact;
use crate::math::{LARGE, NONE, arc_over_chord, square, triangle, wrapped};
use crate::surface::{Edges, LINE, Surface};
use crate::track::{Hit, Track};
use crate::vector::Vec3;

/// The longest step in a field that is not uniform, in mm.
const MAX_STEP: f32 = 250.0;
/// The most that a track turns in one step, in rad.
const MAX_STEP_TURN: f32 = 1.0;
/// A track that needs more steps to its next surface is lost.
const MAX_STEPS: u32 = 64;

/// A track on its way out.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
struct Walk<S: Real> {
    filter: Filter<S>,
    /// For each parameter of the perigee, the derivatives of the filter's five errors.
    derivatives: [[S; 5]; 5],
}

/// The normal equations for the change of the perigee.
struct Equations<S: Real> {
    /// The lower triangle of their matrix.
    information: [S; 15],
    gradient: [S; 5],
    /// The χ² without any change.
    chi2: S,
    measured: S::Index,
}

/// The solution of those equations.
struct Solution<S: Real> {
    change: [S; 5],
    covariance: [S; 15],
    chi2: S,
    is_sound: S::Mask,
}

/// Whether a track with this d0 crosses the beam pipe on its way to a first hit at this position.
#[inline(always)]
pub fn crosses_beam_pipe<S: Real>(tables: &Tables, d0: S, first_hit: Vec3<S>) -> S::Mask {
    let [radius, x0] = tables.settings.beam_pipe;
    S::Mask::of(x0 > 0.0) & !(1.25 * d0.abs()).above(radius) & first_hit.xy().norm().above(radius)
}

/// The radiation lengths that act after a hit. A track's last hit on a layer has the layer's, if the tuning states
/// them, and any other hit has its module's.
#[inline(always)]
pub fn x0_after<S: Real>(
    tables: &Tables,
    hit: &Hit<S>,
    surface: &Surface<S>,
    next_layer: S::Index,
) -> S {
    let (layer, edges): (Layer<S>, Edges<S>) =
        (gather(tables.layers, surface.layer), gather(tables.edges, hit.module));
    let of_layer = tables.x0_at(&layer, tables.position(surface, hit));
    select(layer.parts.above(0.0) & !surface.layer.equals(next_layer), of_layer, edges.x0)
}

/// Fits the track in each lane of the mask from the start that it holds. One that is lost stays as it is.
#[inline(always)]
pub fn fit_track<S: Real>(
    tables: &Tables,
    field: &impl Field<S>,
    hits: &[Hit],
    track_hits: &[u32],
    track: &mut Track<S>,
    mask: S::Mask,
) {
    let mut unused: History<S> = History::empty();
    fit(tables, field, hits, track_hits, track, mask, &mut unused, false);
}

/// The plain fit of an electron. Returns the inputs of the network that corrects it.
#[inline(always)]
pub fn fit_electron<S: Real>(
    tables: &Tables,
    field: &impl Field<S>,
    hits: &[Hit],
    track_hits: &[u32],
    track: &mut Track<S>,
    mask: S::Mask,
) -> [S; INPUTS] {
    let mut history: History<S> = History::empty();
    fit(tables, field, hits, track_hits, track, mask, &mut history, true);
    history.inputs(track)
}

/// An electron can stray far from its start. So if `follows_hits`, the filter moves to the solution after each hit, as an
/// extended Kalman filter does, and the history gets its states.
#[inline(always)]
#[allow(
    clippy::too_many_arguments,
    reason = "the callers inline it, and the flag is a constant there"
)]
fn fit<S: Real>(
    tables: &Tables,
    field: &impl Field<S>,
    hits: &[Hit],
    track_hits: &[u32],
    track: &mut Track<S>,
    mut mask: S::Mask,
    history: &mut History<S>,
    follows_hits: bool,
) {
    let (mut fitted, count) = (*track, track.hits - track.looped);
    let (mut walk, mut equations) = (Walk::new(field, track.perigee, mask), Equations::new(track));
    let mut next: Hit<S> = gather(hits, gather(track_hits, track.first));
    let mut next_surface: Surface<S> = gather(tables.surfaces, next.module);

    // The beam pipe comes first, as a hit that measures nothing.
    let [radius, pipe_x0] = tables.settings.beam_pipe;
    let mut hit: Hit<S> =
        Hit { module: next.module, local: [S::of(0.0); 2], variance: [S::of(0.0); 2] };
    let mut surface: Surface<S> = splat(&tables.surfaces[tables.settings.modules as usize + 1]);
    let (mut target, mut x0) = (walk.filter.after(S::of(radius)).position, S::of(pipe_x0));
    let mut open =
        mask & crosses_beam_pipe(tables, track.perigee[0], tables.position(&next_surface, &next));
    let mut k = 0;
    loop {
        if open.any() {
            let mut moved = walk;
            let arrives = moved.propagate_to(field, &surface, target, open);
            let projection = Projection::new(&moved.filter, &surface);
            moved.update(
                &projection.observations(hit.local, hit.variance, [S::of(0.0); 2]),
                open,
                &mut equations,
            );
            if follows_hits && k > 0 {
                let solution = equations.solve();
                let is_wanted = history.enter(open, surface.layer);
                let moves = is_wanted & solution.is_sound;
                moved.shift(select(moves, solution.change, [S::of(0.0); 5]));
                equations.take(&solution, moves, &mut fitted);
                let (radius, variance) =
                    (moved.filter.position.xy().norm(), solution.covariance[triangle(4, 4)]);
                history.note(is_wanted, Filtered { radius, qop: moved.filter.qop, variance });
            }
            let path = select(surface.kind.equals(LINE), x0, x0 * projection.obliquity);
            let stops = moved.cross(tables, path) & count.above(k);
            walk = select(open, moved, walk);
            mask &= !open | (arrives & projection.is_valid & !stops);
        }
        open = mask & count.above(k);
        if !open.any() {
            break;
        }
        k += 1;
        hit = next;
        surface = next_surface;
        next = gather(hits, gather(track_hits, track.first + (count - 1).min(k)));
        next_surface = gather(tables.surfaces, next.module);
        target = tables.position(&surface, &hit);
        x0 = x0_after(
            tables,
            &hit,
            &surface,
            select(count.above(k), next_surface.layer, S::Index::of(NONE)),
        );
    }
    let solution = equations.solve();
    equations.take(&solution, mask, &mut fitted);
    fitted.perigee[2] = wrapped(fitted.perigee[2], S::of(TAU));
    fitted.covariance = solution.covariance;
    fitted.chi2 = solution.chi2.max(0.0);
    fitted.ndf = equations.measured.max(5) - 5;
    *track = select(mask & solution.is_sound, fitted, *track);
}

impl<S: Real> Walk<S> {
    #[inline(always)]
    fn new(field: &impl Field<S>, perigee: [S; 5], mask: S::Mask) -> Self {
        let (mut filter, d0) = (Filter::at_perigee(perigee), perigee[0]);
        filter.set_field(field.at(mask, filter.position), filter.heading);

        let mut derivatives = [[S::of(0.0); 5]; 5];
        derivatives[0][LEFT] = S::of(1.0);
        derivatives[1][UP] = S::of(1.0);
        // A change of φ also moves the perigee along the track.
        derivatives[2][PHI] = 1.0 + filter.curvature() * d0;
        derivatives[2][UP] = filter.cot * d0;
        derivatives[3][COT] = -square(filter.secant);
        derivatives[4][QOP] = S::of(1.0);
        Self { filter, derivatives }
    }

    /// Goes to a surface, which it meets near this point. Returns whether it gets there.
    #[inline(always)]
    fn propagate_to(
        &mut self,
        field: &impl Field<S>,
        surface: &Surface<S>,
        near: Vec3<S>,
        mut open: S::Mask,
    ) -> S::Mask {
        // Two half steps, in the field at one sixth of the step and at five sixths, are good to fourth order.
        let halves = if field.is_along_z() { 1 } else { 2 };
        let longest =
            if field.is_along_z() { S::of(LARGE) } else { self.filter.secant.recip() * MAX_STEP };
        let mut steps = 0;
        while open.any() && steps < MAX_STEPS {
            let whole = arc_to_surface(&self.filter, surface, near);
            let limit = (self.filter.curvature().abs().recip() * MAX_STEP_TURN).min(longest);
            let arc = whole.max(-limit).min(limit) * (1.0 / halves as f32);
            let mut moved = *self;
            for half in 0..halves {
                if !field.is_along_z() {
                    let there = moved.filter.after(arc * ((half + 1) as f32 * (1.0 / 3.0)));
                    moved.filter.set_field(field.at(open, there.position), there.heading);
                }
                let jacobian = moved.filter.propagate(arc);
                for i in 0..5 {
                    moved.derivatives[i] = jacobian.apply(moved.derivatives[i]);
                }
            }
            *self = select(open, moved, *self);
            open &= whole.abs().above(limit);
            steps += 1;
        }
        !open
    }

    /// Takes in a hit, and adds it to the equations of the lanes of the mask.
    #[inline(always)]
    fn update(
        &mut self,
        observations: &[Observation<S>; 2],
        mask: S::Mask,
        equations: &mut Equations<S>,
    ) {
        let mut shift = [S::of(0.0); 5];
        for k in 0..2 {
            let innovation = self.filter.observe(&observations[k], &mut shift);
            let mut slopes = shift;
            for i in 0..5 {
                slopes[i] = observations[k].project(self.derivatives[i]);
                for j in 0..5 {
                    self.derivatives[i][j] -= slopes[i] * innovation.weight * innovation.shared[j];
                }
            }
            equations.add(
                slopes,
                innovation.residual,
                innovation.weight,
                mask & observations[k].variance.above(0.0),
            );
        }
        self.filter.correct(shift);
    }

    /// Moves the filter as this change of the perigee does.
    #[inline(always)]
    fn shift(&mut self, change: [S; 5]) {
        let mut errors = [S::of(0.0); 5];
        for i in 0..5 {
            for j in 0..5 {
                errors[j] += self.derivatives[i][j] * change[i];
            }
        }
        self.filter.correct(errors);
    }

    /// Goes through so many radiation lengths. Returns whether that stops it.
    #[inline(always)]
    fn cross(&mut self, tables: &Tables, x0: S) -> S::Mask {
        let effect =
            interact(x0, self.filter.qop, tables.settings.mass, tables.settings.energy_loss);
        self.filter.add_noise(square(effect.angle_sigma), square(effect.qop_sigma));
        self.filter.qop = effect.qop;
        for i in 0..5 {
            self.filter.covariance[triangle(i, QOP)] *= effect.qop_derivative;
            self.derivatives[i][QOP] *= effect.qop_derivative;
        }
        self.filter.covariance[triangle(QOP, QOP)] *= effect.qop_derivative;
        effect.stops
    }
}

impl<S: Real> Equations<S> {
    /// The equations of a track's start alone.
    #[inline(always)]
    fn new(track: &Track<S>) -> Self {
        let mut information = [S::of(0.0); 15];
        for i in 0..5 {
            information[triangle(i, i)] = track.covariance[triangle(i, i)].recip();
        }
        Self { information, gradient: [S::of(0.0); 5], chi2: S::of(0.0), measured: S::Index::of(0) }
    }

    /// Adds a residual with these derivatives by the perigee, in the lanes of the mask.
    #[inline(always)]
    fn add(&mut self, slopes: [S; 5], residual: S, weight: S, mask: S::Mask) {
        for i in 0..5 {
            let weighted = slopes[i] * weight;
            self.gradient[i] =
                select(mask, self.gradient[i] + weighted * residual, self.gradient[i]);
            for j in 0..i + 1 {
                let known = self.information[triangle(i, j)];
                self.information[triangle(i, j)] =
                    select(mask, known + weighted * slopes[j], known);
            }
        }
        self.chi2 = select(mask, self.chi2 + square(residual) * weight, self.chi2);
        self.measured += mask.to_index();
    }

    /// Solves by Gaussian elimination. The change and the variance of q/p cost little if nothing else is read.
    #[inline(always)]
    fn solve(&self) -> Solution<S> {
        // The matrix becomes L of L D Lᵀ, with the reciprocals of D on its diagonal.
        let (mut factor, mut change, mut chi2) = (self.information, self.gradient, self.chi2);
        let mut is_sound = self.measured.above(0);
        for pivot in 0..5 {
            let (inverse, before) = (factor[triangle(pivot, pivot)].recip(), factor);
            is_sound &= inverse.above(0.0);
            factor[triangle(pivot, pivot)] = inverse;
            for i in pivot + 1..5 {
                let multiple = before[triangle(i, pivot)] * inverse;
                for j in pivot + 1..i + 1 {
                    factor[triangle(i, j)] -= multiple * before[triangle(j, pivot)];
                }
                factor[triangle(i, pivot)] = multiple;
                change[i] -= multiple * change[pivot];
            }
            chi2 -= square(change[pivot]) * inverse;
        }

        let mut covariance = factor;
        for step in 0..5 {
            let i = 4 - step;
            change[i] *= factor[triangle(i, i)];
            for j in i + 1..5 {
                change[i] -= factor[triangle(j, i)] * change[j];
                covariance[triangle(j, i)] = S::of(0.0);
                for k in i + 1..5 {
                    covariance[triangle(j, i)] -=
                        factor[triangle(k, i)] * covariance[triangle(j, k)];
                }
                covariance[triangle(i, i)] -= factor[triangle(j, i)] * covariance[triangle(j, i)];
            }
        }
        Solution { change, covariance, chi2, is_sound: is_sound & chi2.abs().below(LARGE) }
    }

    /// Moves a track's perigee to the solution in the lanes of the mask, where the equations then count from there.
    #[inline(always)]
    fn take(&mut self, solution: &Solution<S>, mask: S::Mask, track: &mut Track<S>) {
        for i in 0..5 {
            track.perigee[i] += select(mask, solution.change[i], S::of(0.0));
            self.gradient[i] = select(mask, S::of(0.0), self.gradient[i]);
        }
        self.chi2 = select(mask, solution.chi2, self.chi2);
    }
}

/// The arc to a surface that the track meets near this point, by Newton's method.
#[inline(always)]
fn arc_to_surface<S: Real>(filter: &Filter<S>, surface: &Surface<S>, near: Vec3<S>) -> S {
    let chord = (near - filter.position).xy();
    let length = chord.norm().copysign(chord.dot(filter.heading));
    let mut arc = length * arc_over_chord((0.5 * filter.curvature() * length).abs().min(1.0));
    for _ in 0..2 {
        let there = filter.after(arc);
        arc += surface.path_from(there.position - surface.origin, there.heading.with_z(filter.cot));
    }
    arc
}
