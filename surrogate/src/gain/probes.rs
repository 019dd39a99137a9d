//! Updates that data seldom hold, on which a header must equal its model too.

use gainsmith_physics::{Matrix2, Matrix6, Measurement, Projection, State, Vector2, Vector6};
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::case::Case;
use super::surrogate::{Status, Surrogate};

const RANDOM: usize = 50_000;
/// The number of probes in each of the other families.
const SPECIAL: usize = 10_000;
/// A search for a limit goes through this many decades, which keeps every number within a float.
const DECADES: i32 = 33;

pub(super) fn all(surrogate: &Surrogate) -> Vec<Case> {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut cases = Vec::from_iter((0..RANDOM).map(|_| spoiled(random(rng), rng)));
    for _ in 0..SPECIAL {
        let inside = inside(surrogate, rng);
        cases.extend([round_numbers(rng), with_any_h(inside, rng), with_tiny_row(inside, rng)]);
        cases.extend(across_a_limit(surrogate, inside, Change::random(rng)).into_iter().flatten());
    }
    cases
}

fn pick<T: Copy, const N: usize>(choices: [T; N], rng: &mut impl Rng) -> T {
    choices[rng.random_range(0..N)]
}

/// A valid update with a correlated V and any projection.
fn random(rng: &mut impl Rng) -> Case {
    let sigmas = Vector6::from_fn(|_, _| 10_f64.powf(rng.random_range(-1.0..0.5)));
    let root = Matrix6::from_fn(|row, _| sigmas[row] * rng.random_range(-1.0..1.0));
    let axes = pick([[0, 1], [0, 1], [1, 0], [1, 0], [0, 5], [3, 1], [4, 2], [1, 2]], rng);
    let rows = axes.map(|index| (index, pick([1, 1, -1], rng)));
    let h = Projection::new(&rows[..if rng.random_ratio(1, 6) { 1 } else { 2 }]);
    let [a, b] = axes.map(|index| sigmas[index] * 10_f64.powf(rng.random_range(-1.5..1.0)));
    let shared = a * b * rng.random_range(-0.9..0.9);
    let v = Matrix2::new(a * a, shared, shared, b * b);
    let state = State { parameters: sigmas, covariance: root * root.transpose() };
    Case::new((&state, &Measurement::new(h.unwrap_or(Projection::LOCAL), Vector2::zeros(), v)))
}

/// Gives the case, one time in four, a fault that must make it `invalid`.
fn spoiled(mut case: Case, rng: &mut impl Rng) -> Case {
    let row = rng.random_range(0..case.dim as usize);
    let (axis, other) = (case.index[row] as usize, rng.random_range(0..6));
    let no_number = pick([f64::NAN, f64::INFINITY, f64::NEG_INFINITY], rng);
    let correlated = 2.0 * (case.v[0][0] + case.v[1][1] + case.p[axis][axis]);
    match rng.random_range(0..20) {
        0 => case.v[row][row] *= -0.1,
        1 => case.p[axis][axis] *= -0.1,
        2 => case.v[row][row] = no_number,
        3 => (case.p[other][axis], case.p[axis][other]) = (no_number, no_number),
        4 if case.dim == 2 => (case.v[0][1], case.v[1][0]) = (correlated, correlated),
        _ => {}
    }
    case
}

/// A case of small whole numbers, which give ties, zero variances, and an S that is singular or indefinite.
fn round_numbers(rng: &mut impl Rng) -> Case {
    let mut case = random(rng);
    let mut number = |diagonal: bool| match diagonal {
        true => pick([0.0, 1.0, 1.0, 2.0, 4.0, 4.0], rng),
        false => pick([-2.0, -1.0, 0.0, 0.0, 1.0], rng),
    };
    for (i, j) in (0..6).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        case.p[i][j] = number(i == j);
        case.p[j][i] = case.p[i][j];
    }
    let shared = number(false);
    case.v = [[number(true), shared], [shared, number(true)]];
    case
}

/// Replaces one or two of H's numbers, which mostly leaves no projection.
fn with_any_h(mut case: Case, rng: &mut impl Rng) -> Case {
    for _ in 0..rng.random_range(1..=2) {
        let row = rng.random_range(0..2);
        match rng.random_range(0..3) {
            0 => case.dim = pick([-1, 0, 1, 1, 3], rng),
            1 => case.index[row] = rng.random_range(-2..10),
            _ => case.sign[row] = rng.random_range(-3..=3),
        }
    }
    case
}

/// Makes one unmeasured parameter all but uncorrelated with the hit.
fn with_tiny_row(mut case: Case, rng: &mut impl Rng) -> Case {
    let (row, factor) = (rng.random_range(2..6), 10_f64.powf(rng.random_range(-33.0..-26.0)));
    for axis in 0..2 {
        case.p[row][axis] *= factor;
        case.p[axis][row] = case.p[row][axis];
    }
    case
}

fn takes(surrogate: &Surrogate, case: &Case) -> bool {
    case.update().is_some_and(|(state, hit)| surrogate.evaluate(&state, &hit).0 == Status::Network)
}

/// An update that the network takes, unless it takes next to none.
fn inside(surrogate: &Surrogate, rng: &mut impl Rng) -> Case {
    let mut draw = || {
        let mut case = random(rng);
        (case.dim, case.index, case.v[1][1]) = (2, [0, 1], case.v[1][1].min(1.0));
        // Uncorrelated axes keep the other limits out of the way of those on the variances.
        if rng.random() {
            (case.p[1][0], case.p[0][1], case.v[1][0], case.v[0][1]) = (0.0, 0.0, 0.0, 0.0);
        }
        surrogate.encoding().move_into_range(&mut case, rng);
        case
    };
    let found = std::iter::repeat_with(&mut draw).take(20).find(|case| takes(surrogate, case));
    found.unwrap_or_else(draw)
}

/// A way out of the domain.
#[derive(Clone, Copy)]
enum Change {
    /// Adds to one element of x, P or V, with this sign.
    X(usize, f64),
    P(usize, usize, f64),
    V(usize, usize, f64),
    /// Scales one measured axis in P and in V, each with this sign of the exponent.
    Axis(usize, [f64; 2]),
}

impl Change {
    fn random(rng: &mut impl Rng) -> Self {
        let (i, j, sign) = (rng.random_range(0..6), rng.random_range(0..6), pick([-1.0, 1.0], rng));
        match rng.random_range(0..10) {
            0 => Self::X(i, sign),
            1..6 => Self::P(i, j, sign),
            6 => Self::V(i % 2, j % 2, sign),
            _ => Self::Axis(i % 2, pick([[sign, 0.0], [0.0, sign], [sign, sign]], rng)),
        }
    }

    /// The case after this many decades of this change, in numbers that a float holds.
    fn apply(self, mut case: Case, decades: f64) -> Case {
        let shifted =
            |x: f64, sign: f64| x + sign * (x.abs() + 1e-9) * (10_f64.powf(decades) - 1.0);
        match self {
            Self::X(i, sign) => case.x[i] = shifted(case.x[i], sign),
            Self::P(i, j, sign) => [case.p[i][j], case.p[j][i]] = [shifted(case.p[i][j], sign); 2],
            Self::V(i, j, sign) => [case.v[i][j], case.v[j][i]] = [shifted(case.v[i][j], sign); 2],
            Self::Axis(axis, signs) => {
                let [of_p, of_v] = signs.map(|sign| 10_f64.powf(0.5 * sign * decades));
                for other in 0..6 {
                    case.p[axis][other] *= of_p;
                    case.p[other][axis] *= of_p;
                }
                for other in 0..2 {
                    case.v[axis][other] *= of_v;
                    case.v[other][axis] *= of_v;
                }
            }
        }
        let numbers =
            case.x.iter_mut().chain(case.p.as_flattened_mut()).chain(case.v.as_flattened_mut());
        numbers.for_each(|number| *number = f64::from(*number as f32));
        case
    }
}

/// The last update that the network takes on this way out, and the first that it does not. The
/// search knows no limit by name, so it finds those of any encoding.
fn across_a_limit(surrogate: &Surrogate, start: Case, change: Change) -> Option<[Case; 2]> {
    let is_inside = |decades| takes(surrogate, &change.apply(start, decades));
    let mut outside = (0..=DECADES).map(f64::from).find(|&decades| !is_inside(decades))?;
    let mut inside = (outside - 1.0).max(0.0);
    for _ in 0..32 {
        let middle = 0.5 * (inside + outside);
        *if is_inside(middle) { &mut inside } else { &mut outside } = middle;
    }
    Some([inside, outside].map(|decades| change.apply(start, decades)))
}
