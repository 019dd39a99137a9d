//! The following's Kalman filter: a helix in the field halfway to the next layer, with five errors.
//!
//! Lengths along the track are arcs in the bending plane. The errors are those of a track where it
//! passes the filter's own point: `U` to its left, `AIM` of its azimuth, `QOP`, `W` in z, and `COT`.

use gainsmith_physics::{Vector2, Vector3};

use super::tables::{Layer, Tables};
use crate::seeding::point::arctangent_ratio;

const U: usize = 0;
const AIM: usize = 1;
const QOP: usize = 2;
const W: usize = 3;
const COT: usize = 4;

/// Of a pion, GeV².
const MASS_SQUARED: f32 = 0.019_48;
/// Highland's 13.6 MeV with its logarithm for a few percent of a radiation length, squared, and a third more for the tails.
const SCATTERING: f32 = 1.8e-4;
/// The energy that a fast particle loses in a radiation length of silicon, GeV.
const LOSS: f32 = 0.04;
/// The variance of q/p's relative change on a layer, for all that the helix leaves out.
const DRIFT: f32 = 1e-4;
/// A hit's χ² above this tells of a hard scatter.
const HARD: f32 = 8.0;
/// Roughness is the mean χ² of about so many coordinates, and at most so high.
const MEMORY: f32 = 10.0;
const MAX_ROUGHNESS: f32 = 8.0;
/// The errors of a fit's seed over the filter's: so wide that the hits do not count twice.
const SEED_WIDTH: f32 = 10.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Filter {
    pub position: Vector3<f32>,
    /// Of unit length.
    pub heading: Vector2<f32>,
    pub cot: f32,
    /// 1/sin θ.
    secant: f32,
    qop: f32,
    /// The curvature, and the change of cot θ in a mm, for each unit of q/pT and of q/(p sin³θ).
    bend: [f32; 2],
    covariance: [[f32; 5]; 5],
    /// How much more the track has scattered than a pion should. A slow proton does.
    roughness: f32,
}

/// One coordinate of a hit, as the filter sees it.
pub(super) struct Observation {
    /// Its derivatives by the errors to the left and in z, so far along the track.
    pub slopes: [f32; 2],
    pub arc: f32,
    pub residual: f32,
    pub variance: f32,
}

impl Filter {
    /// At the first of three points, with errors that are far too wide. `variance` is a pixel's.
    pub fn through(
        tables: &Tables,
        [first, middle, last]: [Vector3<f32>; 3],
        variance: f32,
    ) -> Self {
        let chords = [middle - first, last - middle, last - first].map(|chord| chord.xy());
        let [near, far, whole] = chords.map(|chord| chord.norm());
        let curvature = 2.0 * chords[0].perp(&chords[1]) / (near * far * whole);
        let sine = (0.5 * curvature * near).clamp(-0.9, 0.9);
        let heading = turned(chords[0] / near, (1.0 - sine * sine).sqrt(), -sine);
        let cot = (last.z - first.z) / (whole * (1.0 + (curvature * whole).powi(2) / 24.0));
        let ((bend, covariance), secant) = (Default::default(), (1.0 + cot * cot).sqrt());
        let mut filter = Self {
            position: first,
            heading,
            cot,
            secant,
            qop: 0.0,
            bend,
            covariance,
            roughness: 1.0,
        };
        filter.feel(tables, middle, heading);
        let per_curvature = (filter.secant * filter.bend[0]).recip();
        filter.qop = curvature * per_curvature;
        let (g2, offset) = (1.0 + cot * cot, 400.0 * variance);
        let aim = offset / (near * near) + 1e-3 * filter.qop.powi(2) * g2;
        let bending = 0.09 * curvature * curvature + 0.25 * offset / (near * far).powi(2);
        let variances = [offset, aim, bending * per_curvature.powi(2), offset * g2, aim * g2];
        (0..5).for_each(|k| filter.covariance[k][k] = variances[k]);
        filter
    }

    /// Positive turns anticlockwise.
    pub fn curvature(&self) -> f32 {
        self.qop * self.secant * self.bend[0]
    }

    /// The arc to the middle of a layer, which a barrel has where the track goes outward. It may be NaN.
    pub fn arc_to(&self, layer: &Layer) -> f32 {
        if layer.is_barrel == 0 {
            return (layer.depth - self.position.z) / self.cot;
        }
        // The equation is quadratic in the length of the arc's two tangents.
        let (place, k) = (self.position.xy(), self.curvature());
        let (along, gap) = (place.dot(&self.heading), layer.depth.powi(2) - place.norm_squared());
        let quadratic = 1.0 + k * self.heading.perp(&place) - 0.25 * k * k * gap;
        let tangents = gap / (along + (along * along + quadratic * gap).sqrt());
        tangents * arctangent_ratio(0.5 * k * tangents)
    }

    /// Where it is after an arc, and where it is heading.
    #[inline]
    pub fn after(&self, arc: f32) -> (Vector3<f32>, Vector2<f32>) {
        let k = self.curvature();
        let [ahead, aside, _] = integrals(k, arc);
        let place = self.position.xy() + turned(self.heading, ahead, k * aside);
        let heading = turned(self.heading, 1.0 - k * k * aside, k * ahead);
        (place.push(self.position.z + self.cot * arc), heading)
    }

    /// Goes to the middle of a layer that lies about so far away. False if it does not get there.
    pub fn reach(&mut self, tables: &Tables, layer: &Layer, mut arc: f32) -> bool {
        let (halfway, heading) = self.after(0.5 * arc);
        self.feel(tables, halfway, heading);
        if !tables.settings.grid.is_uniform() {
            arc = self.arc_to(layer);
        }
        self.advance(arc);
        arc.is_finite()
    }

    /// The variance of the angle by which a layer scatters it, and the share of its momentum that it loses.
    pub fn material(&self, tables: &Tables, layer: &Layer) -> [f32; 2] {
        let place = self.position.xy();
        let (along, incidence) = match layer.is_barrel {
            0 => (place.norm(), self.cot.abs()),
            _ => (self.position.z, place.dot(&self.heading) / layer.depth),
        };
        let x0 = layer.x0[layer.part(along, layer.parts) as usize].max(tables.settings.min_x0);
        let squared = self.qop * self.qop + self.covariance[QOP][QOP];
        let depth = x0 * self.secant / incidence.max(0.1) * (1.0 + MASS_SQUARED * squared);
        [SCATTERING * squared * depth * self.roughness, (LOSS * depth * self.qop.abs()).min(0.2)]
    }

    /// Goes through such material: outward for a `sense` of 1, and inward for −1.
    pub fn scatter(&mut self, [deflection, loss]: [f32; 2], sense: f32) {
        let g2 = 1.0 + self.cot * self.cot;
        self.qop *= 1.0 + sense * loss;
        self.covariance[AIM][AIM] += deflection * g2;
        self.covariance[COT][COT] += deflection * g2 * g2;
        self.covariance[QOP][QOP] += self.qop * self.qop * (loss * loss + DRIFT) * self.roughness;
    }

    /// The covariance of its errors to the left and in z, so far along the track: 00, 01 and 11.
    #[inline]
    pub fn spread(&self, arc: f32) -> [f32; 3] {
        let p = &self.covariance;
        [
            p[U][U] + arc * (2.0 * p[U][AIM] + arc * p[AIM][AIM]),
            p[U][W] + arc * (p[U][COT] + p[AIM][W] + arc * p[AIM][COT]),
            p[W][W] + arc * (2.0 * p[W][COT] + arc * p[COT][COT]),
        ]
    }

    /// Takes in the coordinates of a hit, whose χ² is known.
    pub fn update(&mut self, observations: impl Iterator<Item = Observation>, chi2: f32) {
        // After a hard scatter the hit is to be believed, and not the way so far.
        if chi2 > HARD {
            self.widen(chi2 / HARD);
        }
        let (mut shift, mut memory) = ([0.0; 5], MEMORY);
        for Observation { slopes: [u, w], arc, residual, variance } in observations {
            let see = |v: &[f32; 5]| u * (v[U] + arc * v[AIM]) + w * (v[W] + arc * v[COT]);
            let seen = self.covariance.each_ref().map(see);
            let weight = (see(&seen) + variance).recip();
            let pull = (residual - see(&shift)) * weight;
            for (i, row) in self.covariance.iter_mut().enumerate() {
                shift[i] += seen[i] * pull;
                (0..5).for_each(|j| row[j] -= seen[i] * seen[j] * weight);
            }
            memory += 1.0;
        }
        self.roughness = (self.roughness * (MEMORY + chi2) / memory).clamp(1.0, MAX_ROUGHNESS);
        self.position += turned(self.heading, 0.0, shift[U]).push(shift[W]);
        self.heading =
            turned(self.heading, 1.0, shift[AIM]) * (1.0 + shift[AIM] * shift[AIM]).sqrt().recip();
        self.qop += shift[QOP];
        self.tilt(shift[COT]);
    }

    /// Multiplies its covariance.
    pub fn widen(&mut self, factor: f32) {
        self.covariance.as_flattened_mut().iter_mut().for_each(|element| *element *= factor);
    }

    /// Goes to where it comes nearest to a line along z, and gives its distance with that one's variance.
    pub fn approach(&mut self, line: [f32; 2]) -> [f32; 2] {
        let (place, k) = (self.position.xy() - Vector2::from(line), self.curvature());
        let straight = -place.dot(&self.heading) / (1.0 + k * self.heading.perp(&place));
        self.advance(straight * arctangent_ratio(k * straight));
        [self.heading.perp(&(self.position.xy() - Vector2::from(line))), self.covariance[U][U]]
    }

    /// Its parameters at the perigee, and variances for a fit to start from.
    pub fn seed(mut self, tables: &Tables) -> [[f32; 5]; 2] {
        let (radius, qop2) = (self.position.xy().norm(), self.qop * self.qop);
        self.feel(tables, 0.5 * self.position, self.heading);
        let [d0, _] = self.approach([0.0; 2]);
        let (p, g2) = (&self.covariance, 1.0 + self.cot * self.cot);
        // What lies inside the first hit scatters too.
        let aim = SCATTERING * 0.01 * qop2 * g2 * self.secant;
        let offset = aim * radius * radius;
        let variances = [
            p[U][U] + offset,
            p[W][W] + offset * g2,
            p[AIM][AIM] + aim,
            p[COT][COT] / (g2 * g2) + aim / g2,
            p[QOP][QOP],
        ];
        let (phi, theta) = (self.heading.y.atan2(self.heading.x), 1_f32.atan2(self.cot));
        [
            [d0, self.position.z, phi, theta, self.qop],
            variances.map(|own| own * SEED_WIDTH * SEED_WIDTH),
        ]
    }

    /// Takes the field at a point for that of its whole next arc.
    fn feel(&mut self, tables: &Tables, point: Vector3<f32>, heading: Vector2<f32>) {
        let field = tables.settings.grid.at(&tables.field, point);
        self.bend = [self.cot * heading.dot(&field.xy()) - field.z, heading.perp(&field.xy())];
    }

    fn advance(&mut self, arc: f32) {
        let (k, cot, secant) = (self.curvature(), self.cot, self.secant);
        let [ahead, aside, behind] = integrals(k, arc);
        let [by_qop, by_cot] = [secant * self.bend[0], k * cot / (secant * secant)];
        let carry = |v: [f32; 5]| {
            let bending = by_qop * v[QOP] + by_cot * v[COT];
            // So far ahead of the filter's new point does a track with these errors come.
            let lead = k * (ahead * v[U] + aside * v[AIM]) + behind * bending;
            [
                (1.0 - k * k * aside) * v[U] + ahead * v[AIM] + aside * bending,
                v[AIM] + arc * bending - k * lead,
                v[QOP],
                v[W] + arc * v[COT] - cot * lead,
                v[COT],
            ]
        };
        let half = self.covariance.map(carry);
        let whole: [_; 5] = std::array::from_fn(|i| carry(half.map(|row| row[i])));
        self.covariance =
            std::array::from_fn(|i| std::array::from_fn(|j| whole[i.max(j)][i.min(j)]));

        let (position, heading) = self.after(arc);
        let climb = self.qop * secant.powi(3) * self.bend[1] * arc;
        (self.position, self.heading) = (position, heading * (1.5 - 0.5 * heading.norm_squared()));
        self.position.z += 0.5 * climb * arc;
        self.tilt(climb);
    }

    fn tilt(&mut self, change: f32) {
        self.cot += change;
        self.secant = (1.0 + self.cot * self.cot).sqrt();
    }
}

/// So much along a heading, and so much to its left.
#[inline]
fn turned(heading: Vector2<f32>, along: f32, left: f32) -> Vector2<f32> {
    Vector2::new(heading.x * along - heading.y * left, heading.y * along + heading.x * left)
}

/// With α = k · arc: sin α / k, (1 − cos α) / k² and (α − sin α) / k², to 1e-3 at 2.5 rad.
#[inline]
fn integrals(k: f32, arc: f32) -> [f32; 3] {
    let (turn, a) = (k * arc, (k * arc).powi(2));
    let odd = 1.0 / 6.0 - a * (1.0 / 120.0 - a * (1.0 / 5040.0 - a * (1.0 / 362_880.0)));
    let even =
        0.5 - a * (1.0 / 24.0 - a * (1.0 / 720.0 - a * (1.0 / 40320.0 - a * (1.0 / 3_628_800.0))));
    [arc * (1.0 - a * odd), arc * arc * even, arc * arc * turn * odd]
}
