//! The first guess of a track, from its hits alone.

use gainsmith_events::{Geometry, Hit};
use gainsmith_physics::units::{NANOSECOND, TESLA};
use gainsmith_physics::{Field, Matrix6, State, Vector3, Vector6};

/// Points nearer to each other than this say nothing of a direction, mm.
const APART: f64 = 2.0;
/// A seed's standard deviations in d0 and z0 across the track, mm, and in its angles. The hits
/// measure all of them far better, so that the seed does not count in the result.
const WIDTHS: (f64, f64) = (20.0, 0.2);

/// One of a list of hits, with its position in that list and in space.
pub(crate) struct Located<'a> {
    pub index: u32,
    pub hit: &'a Hit,
    position: Vector3<f64>,
}

impl<'a> Located<'a> {
    pub fn new(geometry: &Geometry, hits: &'a [Hit], index: u32) -> Self {
        let hit = &hits[index as usize];
        Self { index, hit, position: geometry.position(hit) }
    }

    /// All of these hits, in their order.
    pub fn all(geometry: &Geometry, hits: &'a [Hit]) -> Vec<Self> {
        (0..hits.len() as u32).map(|index| Self::new(geometry, hits, index)).collect()
    }

    /// A key that sorts hits by their distance from a vertex. The bits of positive floats sort as their values do.
    pub fn order_from(&self, vertex: &Vector3<f64>) -> (u64, u64) {
        ((self.position - vertex).norm_squared().to_bits(), self.hit.id)
    }
}

/// A helix about the z axis.
pub(crate) struct Helix {
    /// The point of the helix that is nearest to the z axis.
    perigee: Vector3<f64>,
    phi: f64,
    cot: f64,
    /// The curvature in 1/mm, which is positive for an anticlockwise turn.
    pub curvature: f64,
    /// The two chords between the points that it was drawn through.
    chords: [f64; 2],
    middle: Vector3<f64>,
}

impl Helix {
    /// The helix through the first, a middle and the last of the most precise hits that are enough. The origin makes up
    /// for a missing one. `hits` come in the order of the track.
    pub fn of(geometry: &Geometry, hits: &[Located]) -> Option<Self> {
        let through = |is_used: &dyn Fn(&Hit) -> bool, origin: Option<Vector3<f64>>| {
            let used = hits.iter().filter(|located| is_used(located.hit));
            let points = origin.into_iter().chain(used.map(|located| located.position));
            let (first, last) = (points.clone().next()?, points.clone().next_back()?);
            let room = |point: Vector3<f64>| {
                (point - first).xy().norm_squared().min((point - last).xy().norm_squared())
            };
            let (room, middle) =
                points.map(|point| (room(point), point)).max_by(|a, b| a.0.total_cmp(&b.0))?;
            (room > APART * APART).then(|| Self::through([first, middle, last]))
        };
        let origin = Some(Vector3::zeros());
        through(&|hit| geometry.is_pixel(hit), None)
            .or_else(|| through(&Hit::is_2d, None))
            .or_else(|| through(&|_| true, origin))
    }

    pub fn through([first, middle, last]: [Vector3<f64>; 3]) -> Self {
        let (near, far, whole) = ((middle - first).xy(), (last - middle).xy(), (last - first).xy());
        let curvature = 2.0 * near.perp(&far) / (near.norm() * far.norm() * whole.norm());
        let curvature = curvature.abs().max(1e-12).copysign(curvature);
        let half_turn = |chord: f64| (0.5 * curvature * chord).clamp(-1.0, 1.0).asin();
        let arc = 2.0 * (half_turn(near.norm()) + half_turn(far.norm())) / curvature;
        let (cot, phi) = ((last.z - first.z) / arc, near.y.atan2(near.x) - half_turn(near.norm()));

        // From the first point back to where the direction is at right angles to the position.
        let (sin, cos) = phi.sin_cos();
        let (along, left) = (first.x * cos + first.y * sin, first.y * cos - first.x * sin);
        let turn = (curvature * along).atan2(1.0 + curvature * left);
        let chord = 2.0 * (0.5 * turn).sin() / curvature;
        let (sin, cos) = (phi - 0.5 * turn).sin_cos();
        let perigee = first - Vector3::new(chord * cos, chord * sin, cot * turn / curvature);
        Self { perigee, phi: phi - turn, cot, curvature, chords: [near.norm(), far.norm()], middle }
    }

    /// The state at the perigee to the z axis, with errors that are far too wide.
    pub fn state(&self, field: &Field) -> Option<State> {
        let tesla = field.at(&(0.5 * self.middle))?.z;
        let (theta, [near, far]) = (1_f64.atan2(self.cot), self.chords);
        let qop_per_curvature = -theta.sin() / (tesla * TESLA);
        let d0 = self.perigee.y * self.phi.cos() - self.perigee.x * self.phi.sin();
        let qop = self.curvature * qop_per_curvature;
        // Some ten times what three pixel hits can tell of the curvature, and what scattering hides.
        let scattered = (100.0 / (tesla * (near + far))).hypot(0.3) * self.curvature;
        let sigma_qop = scattered.hypot(0.5 / (near * far)) * qop_per_curvature;
        let ((length, angle), sin) = (WIDTHS, theta.sin());
        let sigmas = Vector6::new(length, length / sin, angle, angle * sin, sigma_qop, NANOSECOND);
        Some(State {
            parameters: Vector6::new(d0, self.perigee.z, self.phi, theta, qop, 0.0),
            covariance: Matrix6::from_diagonal(&sigmas.component_mul(&sigmas)),
        })
    }
}

/// Sorts hits into the order in which a track from the beam leaves them.
pub(crate) fn sort_outward(hits: &mut [Located]) {
    let points = hits.iter().filter(|located| located.hit.is_2d());
    let points = points.map(|Located { position, .. }| (position.xy().norm_squared(), position.z));
    let by_radius = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1));
    let ends = [points.clone().min_by(by_radius), points.max_by(by_radius)];
    let z0 = match ends.map(|end| end.map(|(squared, z)| (squared.sqrt(), z))) {
        [Some((r1, z1)), Some((r2, z2))] if r2 - r1 > APART => z1 - r1 * (z2 - z1) / (r2 - r1),
        _ => 0.0,
    };
    hits.sort_unstable_by_key(|located| located.order_from(&(Vector3::z() * z0)));
}

#[cfg(test)]
mod tests {
    use gainsmith_physics::{Frame, Propagator, Shape, Surface};

    use super::*;

    #[test]
    fn three_exact_points_give_the_perigee_with_its_signs() {
        for (tesla, qop, d0) in [(2.0, 1.2, 1.5), (-3.0, 0.5, -4.0), (2.0, -1e-4, 0.3)] {
            let field = Field::along_z(tesla);
            let truth = Vector6::new(d0, -40.0, 2.5, 0.6, qop, 0.0);
            let points = [30.0, 90.0, 200.0].map(|radius| {
                let shape = Shape::Cylinder { radius, half_length: 1e3 };
                let to = Surface { id: 0, frame: Frame::at(Vector3::zeros()), shape };
                let there =
                    Propagator::new(&field, 0.1).transport(&truth, &Surface::perigee(), &to);
                to.to_global(&there.unwrap().0).position
            });
            let guess = Helix::through(points).state(&field).unwrap().parameters;
            assert!((guess - truth).norm() < 1e-3, "{guess}");
        }
    }
}
