//! A Kalman filter on a helix, in a field that it takes as constant for each step.
//!
//! Lengths along the track are arcs in the bending plane. The errors are those of a track where it passes the
//! filter's own point: to its left, in φ, in q/p, in z and in cot θ.

use crate::ckf::tables::{Layer, Tables};
use crate::covariance::{Linear, row_of, transport};
use crate::field::interpolate;
use crate::lanes::{Lanewise, Mask, Operations, Real, select, splat};
use crate::math::{arctangent_ratio, azimuth, sin_cos, square, triangle};
use crate::track::Start;
use crate::vector::{Vec2, Vec3};

/// The position of the error to the left among the five.
pub const LEFT: usize = 0;
/// The position of the error in φ.
pub const PHI: usize = 1;
/// The position of the error in q/p.
pub const QOP: usize = 2;
/// The position of the error in z.
pub const UP: usize = 3;
/// The position of the error in cot θ.
pub const COT: usize = 4;

/// The noise scale is the mean χ² of about so many coordinates.
const NOISE_MEMORY: f32 = 10.0;
const MAX_NOISE_SCALE: f32 = 8.0;
/// The errors of a fit's start over the filter's. They are so wide that the hits do not count twice.
const START_WIDTH: f32 = 10.0;
/// The radiation lengths that a fit's start allows for inside the first hit.
const INNER_X0: f32 = 0.01;

/// A point of a helix.
pub struct Pose<S: Real> {
    /// The point.
    pub position: Vec3<S>,
    /// The direction in the bending plane.
    pub heading: Vec2<S>,
}

/// What a layer does to a track.
#[derive(Clone, Copy)]
pub struct Material<S: Real> {
    /// The variance of the scattering angle.
    pub deflection: S,
    /// The share of its momentum that it loses.
    pub loss: S,
    /// The variance of that share, for all but the loss's own straggling.
    pub drift: S,
}

/// What a step along the helix does to the five errors.
pub struct Jacobian<S: Real> {
    curvature: S,
    arc: S,
    cot: S,
    /// The step's `helix_integrals`.
    integrals: [S; 3],
    /// The derivatives of the curvature by q/p and by cot θ.
    by_qop: S,
    by_cot: S,
}

/// One coordinate of a hit, as the filter sees it.
pub struct Observation<S: Real> {
    /// Its derivatives by the errors to the left and in z.
    pub slopes: [S; 2],
    /// How far along the track it lies from the filter's point.
    pub arc: S,
    /// The measured value less the predicted.
    pub residual: S,
    /// The variance of the measured value, or 0 if there is none.
    pub variance: S,
}

/// What an observation tells of the five errors.
pub struct Innovation<S: Real> {
    /// Its covariance with each.
    pub shared: [S; 5],
    /// The reciprocal of its variance, or 0 if nothing was measured.
    pub weight: S,
    /// Its residual, less what earlier observations of the same hit have explained.
    pub residual: S,
}

/// A track with its errors.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Filter<S: Real = f32> {
    /// Its point.
    pub position: Vec3<S>,
    /// Its direction in the bending plane, of unit length.
    pub heading: Vec2<S>,
    /// cot θ.
    pub cot: S,
    /// 1 / sin θ.
    pub secant: S,
    /// q/p.
    pub qop: S,
    /// The curvature for each unit of q/pT, and the change of cot θ in a mm for each unit of q/(p sin³θ).
    pub bend: [S; 2],
    /// The lower triangle of the errors' covariance.
    pub covariance: [S; 15],
    /// How much more the track has scattered than it should. A slow proton does.
    pub noise_scale: S,
}

impl<S: Real> Linear<S> for Jacobian<S> {
    #[inline(always)]
    fn apply(&self, errors: [S; 5]) -> [S; 5] {
        let (k, [ahead, aside, behind]) = (self.curvature, self.integrals);
        let bending = self.by_qop * errors[QOP] + self.by_cot * errors[COT];
        // So far ahead of the filter's new point does a track with these errors come.
        let lead = k * (ahead * errors[LEFT] + aside * errors[PHI]) + behind * bending;
        [
            (1.0 - k * k * aside) * errors[LEFT] + ahead * errors[PHI] + aside * bending,
            errors[PHI] + self.arc * bending - k * lead,
            errors[QOP],
            errors[UP] + self.arc * errors[COT] - self.cot * lead,
            errors[COT],
        ]
    }
}

impl<S: Real> Observation<S> {
    /// How much these errors move the predicted value.
    #[inline(always)]
    pub fn project(&self, errors: [S; 5]) -> S {
        self.slopes[0] * (errors[LEFT] + self.arc * errors[PHI])
            + self.slopes[1] * (errors[UP] + self.arc * errors[COT])
    }
}

impl<S: Real> Filter<S> {
    /// A track without errors, which has not sampled the field.
    #[inline(always)]
    pub fn new(position: Vec3<S>, heading: Vec2<S>, cot: S, qop: S) -> Self {
        let (zero, secant) = (S::of(0.0), (1.0 + cot * cot).sqrt());
        Self {
            position,
            heading,
            cot,
            secant,
            qop,
            bend: [zero; 2],
            covariance: [zero; 15],
            noise_scale: S::of(1.0),
        }
    }

    /// A track at its perigee, without errors, which has not sampled the field.
    #[inline(always)]
    pub fn at_perigee(perigee: [S; 5]) -> Self {
        let [d0, z0, phi, theta, qop] = perigee;
        let ([sin, cos], [sin_theta, cos_theta]) = (sin_cos(phi), sin_cos(theta));
        let position = Vec3 { x: -d0 * sin, y: d0 * cos, z: z0 };
        Self::new(position, Vec2 { x: cos, y: sin }, cos_theta / sin_theta, qop)
    }

    /// The track with which a fit starts.
    #[inline(always)]
    pub fn of_start(tables: &Tables, start: &Start<S>) -> Self {
        let mut filter = Self::at_perigee(start.perigee);
        filter.sample_field(tables, filter.position, filter.heading);
        let [d0, z0, phi, theta, qop] = start.variances;
        let variances = [d0, phi, qop, z0, theta * square(square(filter.secant))];
        for k in 0..5 {
            filter.covariance[triangle(k, k)] = variances[k];
        }
        filter
    }

    /// The helix through three points, at the first, with errors that are far too wide. `variance` is the first point's.
    #[inline(always)]
    pub fn through(tables: &Tables, points: [Vec3<S>; 3], variance: [S; 2]) -> Self {
        let [first, middle, last] = points;
        let (inner, outer) = ((middle - first).xy(), (last - middle).xy());
        let (near, far, whole) = (inner.norm(), outer.norm(), (last - first).xy().norm());
        let curvature = 2.0 * inner.cross(outer) * (near * far * whole).recip();
        let sine = (0.5 * curvature * near).max(-0.9).min(0.9);
        let heading = (inner * near.recip()).turned((1.0 - sine * sine).sqrt(), -sine);
        let cot =
            (last.z - first.z) * (whole * (1.0 + square(curvature * whole) * (1.0 / 24.0))).recip();
        let mut filter = Self::new(first, heading, cot, S::of(0.0));
        filter.sample_field(tables, middle, heading);
        let per_curvature = (filter.secant * filter.bend[0]).recip();
        filter.qop = curvature * per_curvature;

        let (g2, offset) = (1.0 + cot * cot, 400.0 * variance[0].min(variance[1]));
        let along = offset + 4.0 * variance[0].max(variance[1]);
        let angle = offset * square(near).recip() + 1e-3 * square(filter.qop) * g2;
        let bending = 0.09 * square(curvature) + 0.25 * offset * square(near * far).recip();
        let variances = [
            offset,
            angle,
            bending * square(per_curvature),
            along * g2,
            (angle + (along - offset) * square(near).recip()) * g2,
        ];
        for k in 0..5 {
            filter.covariance[triangle(k, k)] = variances[k];
        }
        filter
    }

    /// The curvature in 1/mm, which is positive for an anticlockwise turn.
    #[inline(always)]
    pub fn curvature(&self) -> S {
        self.qop * self.secant * self.bend[0]
    }

    /// The arc to where the track leaves a cylinder about the z axis, or for a `side` of −1 enters it. It is NaN if the
    /// track never gets there.
    #[inline(always)]
    pub fn arc_to_radius(&self, radius: S, side: f32) -> S {
        // The equation is quadratic in the length of the arc's two tangents.
        let (place, k) = (self.position.xy(), self.curvature());
        let (along, gap) = (place.dot(self.heading), square(radius) - place.dot(place));
        let quadratic = 1.0 + k * self.heading.cross(place) - 0.25 * k * k * gap;
        let root = (along * along + quadratic * gap).sqrt() * side;
        // Of the two forms of the solution, this takes the one in which nothing cancels.
        let is_ahead = (along * side).above(0.0);
        let tangents =
            select(is_ahead, gap, root - along) * select(is_ahead, along + root, quadratic).recip();
        tangents * arctangent_ratio(0.5 * k * tangents)
    }

    /// The arc to a plane across the z axis.
    #[inline(always)]
    pub fn arc_to_z(&self, z: S) -> S {
        (z - self.position.z) * self.cot.recip()
    }

    /// The arc to the middle of a layer.
    #[inline(always)]
    pub fn arc_to(&self, layer: &Layer<S>) -> S {
        select(
            layer.is_barrel.above(0),
            self.arc_to_radius(layer.depth, 1.0),
            self.arc_to_z(layer.depth),
        )
    }

    /// Where the track is after an arc.
    #[inline(always)]
    pub fn after(&self, arc: S) -> Pose<S> {
        let k = self.curvature();
        let [ahead, aside, _] = helix_integrals(k, arc);
        Pose {
            position: self.position + self.heading.turned(ahead, k * aside).with_z(self.cot * arc),
            heading: self.heading.turned(1.0 - k * k * aside, k * ahead),
        }
    }

    /// Takes this field for that of its next arc, along which it heads this way.
    #[inline(always)]
    pub fn set_field(&mut self, field: Vec3<S>, heading: Vec2<S>) {
        self.bend = [self.cot * heading.dot(field.xy()) - field.z, heading.cross(field.xy())];
    }

    /// Goes along an arc, and returns what that does to the errors.
    #[inline(always)]
    pub fn propagate(&mut self, arc: S) -> Jacobian<S> {
        let (curvature, cot, secant) = (self.curvature(), self.cot, self.secant);
        let jacobian = Jacobian {
            curvature,
            arc,
            cot,
            integrals: helix_integrals(curvature, arc),
            by_qop: secant * self.bend[0],
            by_cot: curvature * cot * square(secant).recip(),
        };
        transport(&mut self.covariance, &jacobian);

        let Pose { position, heading } = self.after(arc);
        let climb = self.qop * secant * square(secant) * self.bend[1] * arc;
        self.position = position;
        self.position.z += 0.5 * climb * arc;
        self.heading = heading * (1.5 - 0.5 * heading.dot(heading));
        self.tilt(climb);
        jacobian
    }

    /// Goes to the middle of a layer that lies about so far away, in the field halfway. Returns whether it gets there.
    #[inline(always)]
    pub fn propagate_to(&mut self, tables: &Tables, layer: &Layer<S>, mut arc: S) -> S::Mask {
        if tables.settings.grid.nodes[0] > 1 {
            let halfway = self.after(0.5 * arc);
            self.sample_field(tables, halfway.position, halfway.heading);
            arc = self.arc_to(layer);
        }
        self.propagate(arc);
        arc.abs().below(1e9)
    }

    /// What the layer on which it stands does to it.
    #[inline(always)]
    pub fn material(&self, tables: &Tables, layer: &Layer<S>) -> Material<S> {
        let settings = &tables.settings;
        let outward = self.position.xy().dot(self.heading) * layer.depth.recip();
        let incidence = select(layer.is_barrel.above(0), outward, self.cot).abs().max(0.1);
        let x0 = tables.x0_at(layer, self.position).max(settings.min_x0);
        let squared = square(self.qop) + self.covariance[triangle(QOP, QOP)];
        let depth = x0 * self.secant * incidence.recip() * (1.0 + squared * square(settings.mass));
        Material {
            deflection: squared * depth * self.noise_scale * settings.scattering,
            loss: (depth * self.qop.abs() * settings.mean_loss).min(0.2),
            drift: settings.drift + depth * settings.radiation,
        }
    }

    /// Goes through such material: outward for a `sense` of 1, and inward for −1.
    #[inline(always)]
    pub fn cross(&mut self, material: &Material<S>, sense: f32) {
        self.qop *= 1.0 + material.loss * sense;
        let straggling = square(self.qop) * (square(material.loss) + material.drift);
        self.add_noise(material.deflection, straggling * self.noise_scale);
    }

    /// Adds the variances of a scattering angle and of a change in q/p.
    #[inline(always)]
    pub fn add_noise(&mut self, deflection: S, straggling: S) {
        let g2 = square(self.secant);
        self.covariance[triangle(PHI, PHI)] += deflection * g2;
        self.covariance[triangle(COT, COT)] += deflection * g2 * g2;
        self.covariance[triangle(QOP, QOP)] += straggling;
    }

    /// The covariance of its errors to the left and in z, so far along the track: 00, 01 and 11.
    #[inline(always)]
    pub fn spread(&self, arc: S) -> [S; 3] {
        let (left, phi, up, cot) = (self.row(LEFT), self.row(PHI), self.row(UP), self.row(COT));
        [
            left[LEFT] + arc * (2.0 * left[PHI] + arc * phi[PHI]),
            left[UP] + arc * (left[COT] + phi[UP] + arc * phi[COT]),
            up[UP] + arc * (2.0 * up[COT] + arc * cot[COT]),
        ]
    }

    /// Takes one coordinate of a hit into the covariance, and adds what it says of the errors to `shift`.
    #[inline(always)]
    pub fn observe(&mut self, observation: &Observation<S>, shift: &mut [S; 5]) -> Innovation<S> {
        let mut shared = *shift;
        for i in 0..5 {
            shared[i] = observation.project(self.row(i));
        }
        let total = observation.project(shared) + observation.variance;
        let weight = select(observation.variance.above(0.0), total.recip(), S::of(0.0));
        let residual = observation.residual - observation.project(*shift);
        for i in 0..5 {
            let gain = shared[i] * weight;
            shift[i] += gain * residual;
            for j in 0..i + 1 {
                self.covariance[triangle(i, j)] -= gain * shared[j];
            }
        }
        Innovation { shared, weight, residual }
    }

    /// Moves the track by so much of each error.
    #[inline(always)]
    pub fn correct(&mut self, shift: [S; 5]) {
        self.position =
            self.position + self.heading.turned(S::of(0.0), shift[LEFT]).with_z(shift[UP]);
        self.heading =
            self.heading.turned(S::of(1.0), shift[PHI]) * (1.0 + square(shift[PHI])).rsqrt();
        self.qop += shift[QOP];
        self.tilt(shift[COT]);
    }

    /// Takes in both coordinates of a hit, whose χ² is known.
    #[inline(always)]
    pub fn update(&mut self, observations: &[Observation<S>; 2], chi2: S) {
        // After a hard scatter the hit is to be believed, and not the track so far.
        if chi2.above(MAX_NOISE_SCALE).any() {
            self.widen((chi2 * (1.0 / MAX_NOISE_SCALE)).max(1.0));
        }
        let (mut shift, mut memory) = ([S::of(0.0); 5], S::of(NOISE_MEMORY));
        for k in 0..2 {
            self.observe(&observations[k], &mut shift);
            memory = select(observations[k].variance.above(0.0), memory + 1.0, memory);
        }
        self.noise_scale = (self.noise_scale * (NOISE_MEMORY + chi2) * memory.recip())
            .max(1.0)
            .min(MAX_NOISE_SCALE);
        self.correct(shift);
    }

    /// Multiplies its covariance.
    #[inline(always)]
    pub fn widen(&mut self, factor: S) {
        for k in 0..15 {
            self.covariance[k] *= factor;
        }
    }

    /// Goes to where it comes nearest to a line along z, and returns its signed distance from that.
    #[inline(always)]
    pub fn approach(&mut self, line: Vec2<S>) -> S {
        let (place, k) = (self.position.xy() - line, self.curvature());
        let straight = -place.dot(self.heading) * (1.0 + k * self.heading.cross(place)).recip();
        self.propagate(straight * arctangent_ratio(k * straight));
        self.heading.cross(self.position.xy() - line)
    }

    /// The start of a fit, for a filter on a track's first hit.
    #[inline(always)]
    pub fn start_of_fit(&self, tables: &Tables) -> Start<S> {
        let mut there = *self;
        there.sample_field(tables, self.position * S::of(0.5), self.heading);
        let d0 = there.approach(Vec2 { x: S::of(0.0), y: S::of(0.0) });
        let g2 = square(there.secant);
        let angle = square(there.qop) * g2 * there.secant * (INNER_X0 * tables.settings.scattering);
        let offset = angle * self.position.xy().dot(self.position.xy());
        let mut variances = [
            there.row(LEFT)[LEFT] + offset,
            there.row(UP)[UP] + offset * g2,
            there.row(PHI)[PHI] + angle,
            (there.row(COT)[COT] * g2.recip() + angle) * g2.recip(),
            there.row(QOP)[QOP],
        ];
        for k in 0..5 {
            variances[k] *= START_WIDTH * START_WIDTH;
        }
        let (phi, theta) =
            (azimuth(there.heading.x, there.heading.y), azimuth(there.cot, S::of(1.0)));
        Start { perigee: [d0, there.position.z, phi, theta, there.qop], variances }
    }

    /// A row of the covariance.
    #[inline(always)]
    pub fn row(&self, i: usize) -> [S; 5] {
        row_of(&self.covariance, i)
    }

    /// Takes the grid's field at a point for that of its next arc.
    #[inline(always)]
    pub fn sample_field(&mut self, tables: &Tables, point: Vec3<S>, heading: Vec2<S>) {
        let grid = &tables.settings.grid;
        let field = if grid.nodes[0] > 1 {
            interpolate(grid, tables.field, point)
        } else {
            splat(&tables.field[0].value)
        };
        self.set_field(field, heading);
    }

    #[inline(always)]
    fn tilt(&mut self, change: S) {
        self.cot += change;
        self.secant = (1.0 + square(self.cot)).sqrt();
    }
}

/// With α = k · arc: sin α / k, (1 − cos α) / k² and (α − sin α) / k². They are exact in a float up to 1 rad, and good
/// to 1e-3 at 2.5 rad.
#[inline(always)]
fn helix_integrals<S: Real>(k: S, arc: S) -> [S; 3] {
    let (turn, a) = (k * arc, square(k * arc));
    let odd = 0.166_666_67 - a * (8.333_334e-3 - a * (1.984_127e-4 - a * 2.755_732e-6));
    let even =
        0.5 - a * (0.041_666_668 - a * (1.388_889e-3 - a * (2.480_158_8e-5 - a * 2.755_732e-7)));
    [arc * (1.0 - a * odd), arc * arc * even, arc * arc * turn * odd]
}
