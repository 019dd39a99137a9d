//! Measures the beam spot by where tracks pass it. Across the beam, d0 is a sine of φ.

use gainsmith_events::BeamSpot;
use gainsmith_physics::index::{PHI, QOP, THETA};
use gainsmith_physics::units::TESLA;
use gainsmith_physics::{Field, Matrix2, Vector2, Vector6};

use crate::fit::smoother::{Kink, Start};
use crate::statistics::{quantile, sorted};
use crate::tuning::central_field;
use crate::{Quality, Track, perigee_state};

/// The fewest tracks from which a beam is measured.
const FEWEST_TRACKS: usize = 12;
/// The distance, in standard deviations, from which a measured value replaces the assumed one.
const SIGNIFICANT: f64 = 4.0;
/// The prior uncertainty of the assumed centre in mm.
const PRIOR: f64 = 10.0;
const ITERATIONS: usize = 15;
/// The largest width of a beam in mm.
const MAX_WIDTH: f64 = 5.0;
/// The standard deviation of a Gaussian over the median of its absolute values.
const PER_MEDIAN: f64 = 1.4826;
/// Tracks that are nearer than this in z are counted as one collision's, mm.
const COLLISION: f64 = 1.0;

/// How a track passes a point in x and y.
struct Approach {
    /// How far the track passes to the left of the point.
    miss: f64,
    /// How far the point lies ahead of the perigee.
    ahead: f64,
    /// The unit vector to the track's left.
    left: Vector2<f64>,
}

/// Tracks that are good enough to show a beam.
pub struct BeamTracks {
    /// The perigee of each track, and its errors in d0 and z0.
    tracks: Vec<(Vector6<f64>, [f64; 2])>,
    tesla: f64,
}

impl Approach {
    fn new(tesla: f64, perigee: &Vector6<f64>, point: Vector2<f64>) -> Self {
        let (sin, cos) = perigee[PHI].sin_cos();
        let (ahead, left) = (point.dot(&Vector2::new(cos, sin)), Vector2::new(-sin, cos));
        let curvature = -perigee[QOP] * tesla * TESLA / perigee[THETA].sin();
        Self { miss: perigee[0] + 0.5 * curvature * ahead * ahead - point.dot(&left), ahead, left }
    }
}

impl BeamTracks {
    /// Keeps the tracks that are tight or better.
    pub fn new<'a>(field: &Field, tracks: impl IntoIterator<Item = &'a Track>) -> Self {
        let good = tracks
            .into_iter()
            .filter(|track| Quality::of(track) >= Quality::Tight && track.ndf > 1);
        let errors = |track: &Track| [0, 1].map(|k| f64::from(track.covariance_of(k, k)).sqrt());
        let tracks = good.map(|track| (perigee_state(track).parameters, errors(track))).collect();
        Self { tracks, tesla: central_field(field) }
    }

    /// The assumed beam spot, changed where the tracks contradict it. It is never made smaller, since a spot that
    /// is too large costs only time.
    pub(crate) fn measure(&self, assumed: BeamSpot) -> BeamSpot {
        let mut spot = assumed;
        [spot.centre[0], spot.centre[1]] = self.centre(&assumed).into();
        spot.width = self.width(&spot).unwrap_or(0.0).clamp(assumed.width, MAX_WIDTH);
        if let Some([middle, length, collisions]) = self.along(&spot) {
            let error = length.max(assumed.length) / collisions.sqrt();
            if (middle - assumed.centre[2]).abs() > SIGNIFICANT * error {
                spot.centre[2] = middle;
            }
            if length - assumed.length > SIGNIFICANT * assumed.length / collisions.sqrt() {
                spot.length = length;
            }
        }
        spot
    }

    /// Fits the x and y of the beam. The further a track misses the beam, the less it counts.
    pub fn centre(&self, assumed: &BeamSpot) -> Vector2<f64> {
        let first = Vector2::new(assumed.centre[0], assumed.centre[1]);
        if self.tracks.len() < FEWEST_TRACKS {
            return first;
        }
        let (mut centre, mut information) = (first, Matrix2::zeros());
        for _ in 0..ITERATIONS {
            let passes = Vec::from_iter(self.tracks.iter().map(|(perigee, [error, _])| {
                (Approach::new(self.tesla, perigee, centre), error.hypot(assumed.width))
            }));
            let pulls = passes.iter().map(|(approach, error)| approach.miss.abs() / error);
            let scale = (PER_MEDIAN * quantile(pulls, 0.5).unwrap_or(0.0)).max(1.0);
            information = Matrix2::identity() / (PRIOR * PRIOR);
            let mut gradient = information * (first - centre);
            for (Approach { miss, left, .. }, error) in passes {
                // Cauchy's weight.
                let weight = ((scale * error).powi(2) + 0.25 * miss * miss).recip();
                information += weight * left * left.transpose();
                gradient += weight * miss * left;
            }
            let step = information.try_inverse().unwrap_or_default() * gradient;
            centre += step;
            if step.dot(&(information * step)) < 0.1 {
                break;
            }
        }
        let shift = centre - first;
        if shift.dot(&(information * shift)) > SIGNIFICANT.powi(2) { centre } else { first }
    }

    /// The width of the beam, or `None` unless the best quarter of the tracks miss the centre by far more than their
    /// errors.
    fn width(&self, spot: &BeamSpot) -> Option<f64> {
        let errors = || self.tracks.iter().map(|(_, [error, _])| *error);
        let limit = quantile(errors(), 0.25).filter(|_| self.tracks.len() >= 4 * FEWEST_TRACKS)?;
        let best = self.tracks.iter().filter(|(_, [error, _])| *error <= limit);
        let misses = best.map(|(perigee, _)| self.approach(perigee, spot).miss.abs());
        let spread = PER_MEDIAN * quantile(misses, 0.5)?;
        (spread > 3.0 * limit.hypot(spot.width)).then_some(spread)
    }

    /// The middle and the standard deviation in z, and how many collisions of equal size would tell as much.
    fn along(&self, spot: &BeamSpot) -> Option<[f64; 3]> {
        let sharp = self.tracks.iter().filter(|(_, [_, error])| *error < COLLISION);
        let places = sorted(sharp.map(|(perigee, _)| {
            perigee[1] + self.approach(perigee, spot).ahead / perigee[THETA].tan()
        }));
        let middle = *places.get(places.len() / 2).filter(|_| places.len() >= FEWEST_TRACKS)?;
        let length = PER_MEDIAN * quantile(places.iter().map(|z| (z - middle).abs()), 0.5)?;
        let near = |&z: &f64| {
            let [from, to] = [z - COLLISION, z + COLLISION]
                .map(|edge| places.partition_point(|&other| other < edge));
            (to - from) as f64
        };
        Some([middle, length, (places.len() as f64).powi(2) / places.iter().map(near).sum::<f64>()])
    }

    fn approach(&self, perigee: &Vector6<f64>, spot: &BeamSpot) -> Approach {
        Approach::new(self.tesla, perigee, Vector2::new(spot.centre[0], spot.centre[1]))
    }
}

/// A track's perigee given that it comes from the beam, and by how much it missed that.
pub(super) fn constrain(
    field: &Field,
    beam: &BeamSpot,
    parameters: &Vector6<f64>,
    start: &Start,
) -> (Start, Kink) {
    let centre = Vector2::new(beam.centre[0], beam.centre[1]);
    let Approach { miss, ahead, .. } =
        Approach::new(central_field(field), &(parameters + start.shift), centre);
    let derivative = Vector6::new(1.0, 0.0, ahead, 0.0, 0.0, 0.0);
    let spread = start.covariance * derivative;
    let variance = derivative.dot(&spread) + beam.width.powi(2);
    let constrained = Start {
        shift: start.shift - spread * (miss / variance),
        covariance: start.covariance - spread * spread.transpose() / variance,
    };
    (constrained, Kink { pull: miss / variance.sqrt(), resolved: beam.width.powi(2) / variance })
}
