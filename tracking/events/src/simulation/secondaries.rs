//! Decays, conversions and nuclear interactions.

use std::f64::consts::TAU;

use gainsmith_physics::Vector3;
use rand::{Rng, RngExt};
use rand_distr::{Exp1, Poisson};

use super::collisions::{ELECTRON, K_SHORT, LAMBDA, PION, PROTON, Species, gamma, normal};
use super::generated::{Generated, Process};

/// For each particle that decays: cτ in mm, the share of its decays that give two charged particles, and those.
const DECAYS: [(Species, f64, f64, [Species; 2]); 2] =
    [(K_SHORT, 26.84, 0.692, [PION, PION]), (LAMBDA, 78.9, 0.641, [PROTON, PION])];
/// The chance that a photon converts in a radiation length.
pub(super) const CONVERSIONS_PER_X0: f64 = 7.0 / 9.0;
/// Elastic collisions with a nucleus, for each inelastic one.
pub(super) const ELASTIC: f64 = 0.35;
/// The momentum in GeV that such a collision gives in each direction across the track.
const ELASTIC_KICK: f64 = 0.08;
/// The same for each pion of an inelastic one.
const INELASTIC_KICK: f64 = 0.2;
/// The mean number of protons that an inelastic collision knocks out, and their mean momentum in GeV.
const KNOCKED_OUT: (f64, f64) = (1.2, 0.4);
/// The mean number of its charged pions, for each factor e of 1 + p/GeV.
const PIONS_PER_LOG: f64 = 1.1;
/// A softer secondary leaves no track, GeV.
pub(super) const MIN_MOMENTUM: f64 = 0.05;

/// The charged daughters of a K⁰s or a Λ, or `None` for any other particle.
pub(super) fn decay(parent: &Generated, rng: &mut impl Rng) -> Option<Vec<Generated>> {
    let &(Species { mass, .. }, length, share, daughters) =
        DECAYS.iter().find(|(species, ..)| species.code == parent.code.abs())?;
    if rng.random::<f64>() > share {
        return Some(Vec::new());
    }
    let boost = parent.particle.momentum / mass;
    let vertex = parent.particle.vertex + boost * length * rng.sample::<f64, _>(Exp1);
    let [one, other] = daughters.map(|species| species.mass);
    let at_rest = ((mass.powi(2) - (one + other).powi(2)) * (mass.powi(2) - (one - other).powi(2)))
        .sqrt()
        / (2.0 * mass);
    let (direction, gamma) = (anywhere(rng), boost.norm().hypot(1.0));
    let daughter = |(species, sense): (Species, i32)| {
        let momentum = direction * at_rest * f64::from(sense);
        let boosted =
            momentum + boost * (at_rest.hypot(species.mass) + boost.dot(&momentum) / (gamma + 1.0));
        parent.daughter((Process::Decay, vertex), (species, sense * parent.code.signum()), boosted)
    };
    Some(daughters.into_iter().zip([1, -1]).map(daughter).collect())
}

/// The pair of a photon that converts at a vertex. It shares the energy evenly at random.
pub(super) fn convert(
    photon: &Generated,
    vertex: Vector3<f64>,
    rng: &mut impl Rng,
) -> Vec<Generated> {
    let share = rng.random::<f64>();
    let lepton = |(sign, share)| {
        photon.daughter(
            (Process::Conversion, vertex),
            (ELECTRON, sign),
            photon.particle.momentum * share,
        )
    };
    [(1, share), (-1, 1.0 - share)].map(lepton).into()
}

/// The direction of a hadron after an elastic collision.
pub(super) fn deflect(hadron: &gainsmith_physics::Particle, rng: &mut impl Rng) -> Vector3<f64> {
    kicked(hadron.direction / hadron.qop.abs(), ELASTIC_KICK, rng).normalize()
}

/// The charged products of an inelastic collision: pions that share the momentum, and slow protons.
pub(super) fn break_up(
    parent: &Generated,
    hadron: &gainsmith_physics::Particle,
    rng: &mut impl Rng,
) -> Vec<Generated> {
    let (origin, momentum) = ((Process::Nuclear, hadron.position), hadron.qop.abs().recip());
    let mut draw = |mean: f64| Poisson::new(mean).map_or(0, |poisson| rng.sample(poisson) as usize);
    let (pions, protons) =
        (draw(PIONS_PER_LOG * momentum.ln_1p()), draw(KNOCKED_OUT.0 * momentum.min(1.0)));
    // Neutral particles and the nucleus take as much as two pions.
    let shares = Vec::from_iter((0..pions + 2).map(|_| rng.sample::<f64, _>(Exp1)));
    let mut products = Vec::new();
    for &share in &shares[..pions] {
        let along = hadron.direction * momentum * share / shares.iter().sum::<f64>();
        let sign = if rng.random() { 1 } else { -1 };
        products.push(parent.daughter(origin, (PION, sign), kicked(along, INELASTIC_KICK, rng)));
    }
    for _ in 0..protons {
        let direction = (anywhere(rng) + 0.7 * hadron.direction).normalize();
        products.push(parent.daughter(
            origin,
            (PROTON, 1),
            direction * KNOCKED_OUT.1 * gamma(3, rng) / 3.0,
        ));
    }
    products
}

/// A momentum with a Gaussian kick across it.
fn kicked(momentum: Vector3<f64>, sigma: f64, rng: &mut impl Rng) -> Vector3<f64> {
    let (kick, along) = (Vector3::from_fn(|_, _| sigma * normal(rng)), momentum.normalize());
    momentum + kick - along * along.dot(&kick)
}

/// Draws a direction evenly.
fn anywhere(rng: &mut impl Rng) -> Vector3<f64> {
    let (z, phi) = (rng.random_range(-1.0..1.0_f64), rng.random_range(0.0..TAU));
    (Vector3::new(phi.cos(), phi.sin(), 0.0) * (1.0 - z * z).sqrt()) + Vector3::z() * z
}
