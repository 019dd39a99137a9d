//! The filter's Jacobians against finite differences of an exact helix in double precision.

use gainsmith_formulas::ckf::filter::{COT, Filter, LEFT, PHI, QOP, UP};
use gainsmith_formulas::ckf::intersection::Projection;
use gainsmith_formulas::covariance::Linear;
use gainsmith_formulas::surface::{CYLINDER, DISC, LINE, PLANE, Surface};
use gainsmith_physics::Vector3;
use gainsmith_physics::units::TESLA;

use crate::rounding::rounded_vector;

const FIELD: f64 = 2.0 * TESLA;

#[derive(Clone, Copy, Debug)]
struct Helix {
    position: Vector3<f64>,
    phi: f64,
    qop: f64,
    cot: f64,
}

impl Helix {
    /// Stiff and soft, central and forward, and of both charges.
    fn examples() -> [Self; 4] {
        [(0.3, 0.1, 0.2), (0.9, -2.5, -0.7), (0.4, 0.6, 4.0), (0.7, 1.5, -1.5)].map(
            |(phi, qop, cot)| Self { position: Vector3::new(60.0, 40.0, -25.0), phi, qop, cot },
        )
    }

    fn direction(&self) -> Vector3<f64> {
        Vector3::new(self.phi.cos(), self.phi.sin(), self.cot)
    }

    fn left(&self) -> Vector3<f64> {
        Vector3::new(-self.phi.sin(), self.phi.cos(), 0.0)
    }

    fn after(self, arc: f64) -> Self {
        let curvature = -FIELD * self.qop * self.cot.hypot(1.0);
        let turned = Self { phi: self.phi + curvature * arc, ..self };
        let step = (self.left() - turned.left()) / curvature + Vector3::z() * (self.cot * arc);
        Self { position: self.position + step, ..turned }
    }

    /// The helix where `gap` vanishes, by Newton's method from this arc.
    fn at_root(self, mut arc: f64, gap: impl Fn(Self) -> f64) -> Self {
        for _ in 0..10 {
            let [here, ahead] = [arc, arc + 1e-4].map(|arc| gap(self.after(arc)));
            arc -= 1e-4 * here / (ahead - here);
        }
        self.after(arc)
    }

    /// The derivatives of an outcome by one of the five errors.
    fn derivatives<const N: usize>(
        self,
        error: usize,
        outcome: impl Fn(Self) -> [f64; N],
    ) -> [f64; N] {
        let [above, below] = [1e-5, -1e-5].map(|step| {
            let errors = unit(error).map(|share| step * f64::from(share));
            outcome(Self {
                position: self.position + self.left() * errors[LEFT] + Vector3::z() * errors[UP],
                phi: self.phi + errors[PHI],
                qop: self.qop + errors[QOP],
                cot: self.cot + errors[COT],
            })
        });
        std::array::from_fn(|k| (above[k] - below[k]) / 2e-5)
    }

    fn filter(&self) -> Filter {
        let (position, heading) =
            (rounded_vector(self.position), rounded_vector(self.direction()).xy());
        let mut filter = Filter::new(position, heading, self.cot as f32, self.qop as f32);
        filter.set_field(rounded_vector(Vector3::z() * FIELD), heading);
        filter
    }
}

fn unit(error: usize) -> [f32; 5] {
    std::array::from_fn(|k| f32::from(k == error))
}

#[test]
fn a_step_and_its_jacobian_are_those_of_a_helix() {
    for (helix, arc) in
        Helix::examples().into_iter().flat_map(|helix| [(helix, 400.0), (helix, -35.0)])
    {
        let (mut filter, end) = (helix.filter(), helix.after(arc));
        let jacobian = filter.propagate(arc as f32);
        let miss = filter.position - rounded_vector(end.position);
        assert!(miss.dot(miss).sqrt() < 1e-3, "{helix:?}: {miss:?}");

        for error in 0..5 {
            let expected = helix.derivatives(error, |other| {
                let other = other.at_root(arc, |at| {
                    (at.position - end.position).xy().dot(&end.direction().xy())
                });
                [other.position.dot(&end.left()), other.phi, other.qop, other.position.z, other.cot]
            });
            let made = jacobian.apply(unit(error)).map(f64::from);
            let is_close =
                |k: usize| (made[k] - expected[k]).abs() < 1e-7 + 1e-4 * expected[k].abs();
            assert!((0..5).all(is_close), "{helix:?}, error {error}: {made:?}, not {expected:?}");
        }
    }
}

#[test]
fn a_projection_and_its_slopes_are_those_of_a_helix() {
    let kinds = [PLANE, DISC, CYLINDER, LINE];
    for (helix, kind) in
        Helix::examples().into_iter().flat_map(|helix| kinds.map(|kind| (helix, kind)))
    {
        // Each surface is tilted, and lies about 3 mm ahead.
        let w = if kind == PLANE {
            Vector3::new(1.0, 0.3, 0.05)
        } else {
            Vector3::new(0.02, -0.03, 1.0)
        };
        let (w, u) = (w.normalize(), Vector3::y().cross(&w).normalize());
        let (v, ahead) = (w.cross(&u), helix.after(3.0));
        let origin = match kind {
            LINE => ahead.position + ahead.left() * 0.01 - w * 20.0,
            _ => ahead.position - u * 60.0 - v * 45.0,
        };
        let gap_and_local = |at: Helix| {
            let (offset, side) = (at.position - origin, w.cross(&at.direction()).normalize());
            let [x, y, z] = [u, v, w].map(|axis| axis.dot(&offset));
            match kind {
                PLANE => (z, [x, y]),
                DISC => (z, [x.hypot(y), y.atan2(x)]),
                CYLINDER => (x.hypot(y) - 75.0, [75.0 * y.atan2(x), z]),
                _ => (offset.dot(&side.cross(&w)), [offset.dot(&side), z]),
            }
        };
        let local = |helix: Helix| gap_and_local(helix.at_root(3.0, |at| gap_and_local(at).0)).1;

        let [origin, u, v] = [origin, u, v].map(rounded_vector);
        let projection = Projection::new(
            &helix.filter(),
            &Surface { origin, u, v, kind, radius: 75.0, layer: 0 },
        );
        let observations =
            projection.observations(local(helix).map(|x| x as f32), [1.0; 2], [0.0; 2]);
        assert!(projection.is_valid);
        // A wire measures its first coordinate alone.
        for (k, observation) in observations[..if kind == LINE { 1 } else { 2 }].iter().enumerate()
        {
            let millimetres = if (kind, k) == (DISC, 1) { 75.0 } else { 1.0 };
            assert!(observation.residual.abs() * millimetres < 1e-3, "{helix:?}, kind {kind}");
            let made: [_; 5] = std::array::from_fn(|error| observation.project(unit(error)));
            let expected: [_; 5] =
                std::array::from_fn(|error| helix.derivatives(error, local)[k] as f32);
            // The slopes leave out the turn within those 3 mm, which is below a hundredth.
            let bound = 0.01 * expected.iter().fold(0.0, |most, slope| slope.abs().max(most));
            let is_close = (0..5).all(|error| (made[error] - expected[error]).abs() < bound);
            assert!(is_close, "{helix:?}, kind {kind}, loc{k}: {made:?}, not {expected:?}");
        }
    }
}
