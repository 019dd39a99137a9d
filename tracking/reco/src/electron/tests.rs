//! The parts of an electron's fit that need no trained network.

use gainsmith_events::BeamSpot;
use gainsmith_formulas::electron::correction::{Component, correct};
use gainsmith_formulas::electron::history::{LAYER_INPUTS, TRACK_INPUTS};
use gainsmith_formulas::math::exponential;
use gainsmith_formulas::track::Start;
use gainsmith_physics::ParticleKind;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::gun::{Gun, Resolutions};
use crate::fit::batches::fit_electron_rows;
use crate::fixture::{Setup, UNIFORM, assert_share};
use crate::{HitFitter, Track};

#[test]
fn the_plain_fit_has_true_errors_and_the_chi2_of_double_precision() {
    let (Setup { geometry, field, material, ckf, .. }, sample) = (&*UNIFORM, UNIFORM.pions(600));
    let fitter = HitFitter::new(geometry, field, material, HitFitter::PION_MASS);
    let lists = || sample.tracks.par_iter().map(|hits| (&hits[..], 0.0));
    let double = fitter.fit_exactly(&sample.event, lists());
    let Ok(single) = fitter.for_particle(ParticleKind::Electron).fit_hits(
        &sample.event,
        lists(),
        |hits, rows| {
            // The last state of each track must be its fit, but for the energy that it has lost by ionisation.
            fit_electron_rows(ckf, field, (&sample.hits, hits), rows, |_, inputs| {
                for inputs in inputs.iter().filter(|inputs| inputs[4] > 8.0) {
                    let last = TRACK_INPUTS + LAYER_INPUTS * (inputs[4] as usize - 3);
                    assert!(
                        inputs[last].abs() < 0.5 && (inputs[last + 1] - inputs[2]).abs() < 0.05,
                        "{inputs:?}"
                    );
                }
            });
            Ok::<_, std::convert::Infallible>(())
        },
    );
    let long = Vec::from_iter((0..double.rows.len()).filter(|&at| double.rows[at].hits >= 8));
    let mean =
        |of: &dyn Fn(usize) -> f32| long.iter().map(|&at| of(at)).sum::<f32>() / long.len() as f32;
    assert!(mean(&|at| single.rows[at].chi2) < 1.01 * mean(&|at| double.rows[at].chi2));
    for k in 0..5 {
        let squared_pull = |at: usize| {
            let (track, truth) =
                (&single.rows[at], sample.particles[at].perigee(field).expect("a charge"));
            (track.perigee[k] - truth[k] as f32).powi(2) / track.covariance_of(k, k)
        };
        assert!((0.85..1.15).contains(&mean(&squared_pull).sqrt()), "{k}: {}", mean(&squared_pull));
    }
}

#[test]
fn the_gun_takes_its_resolutions_from_the_events() {
    let (Setup { geometry, field, material, .. }, mut event) =
        (&*UNIFORM, UNIFORM.pions(300).event);
    event.hits.iter_mut().for_each(|hit| hit.variance = [0.04, 0.0]);
    let resolutions = &Resolutions::of(geometry, &[event]);
    let gun = Gun { geometry, field, material, resolutions, beam: BeamSpot::default() };
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let tracks = Vec::from_iter((0..200).map(|_| gun.shoot(10.0, 1.0, rng).hits));
    assert_share(tracks.iter().map(|hits| hits.len() >= 8), 0.85);
    assert_share(tracks.iter().flatten().map(|hit| hit.variance == [0.04, 0.0]), 1.0);
}

#[test]
fn a_correction_goes_to_the_peak_and_its_error_holds_68_percent() {
    let mixture =
        |parts: [[f32; 3]; 3]| parts.map(|[weight, mean, width]| Component { weight, mean, width });
    let gaussian =
        |mean, width| mixture([[1.0, mean, width], [0.0, mean, width], [0.0, mean, width]]);
    let start = Start { perigee: [1.0, 5.0, 3.135, 1.0, -0.5], variances: [1e-4; 5] };
    let plain = Track { chi2: 9.0, ..Track::unfitted(0, 9, 0.0, &start) };
    // The peak holds 0.72, of which 0.6827 lie within 1.945 of its width.
    let momentum = mixture([[0.2, 2.0, 0.1], [0.72, 0.3, 0.01], [0.08, 2.5, 0.2]]);
    let mixtures = [momentum, gaussian(2.0, 3.0), gaussian(-1.0, 2.0), gaussian(1.2, 0.1)];
    let mut track = plain;
    correct(&mut track, &mixtures, true);
    let qop = -0.5 * (-0.3_f32).exp();
    let expected = [
        [0.98, 5.0, 3.145 - std::f32::consts::TAU, 1.0, qop],
        [0.03, 0.01, 0.02, 0.01, -0.01926 * qop],
    ];
    let ([values, sigmas], found) = (expected, track.sigmas());
    assert!((0..5).all(|k| (track.perigee[k] - values[k]).abs() < 1e-3), "{track:?}");
    assert!((0..5).all(|k| (found[k] / sigmas[k] - 1.0).abs() < 0.04), "{found:?}");
    assert_eq!(track.radiated, 1.0);

    for (mut track, is_inside) in [(plain, false), (Track { chi2: f32::NAN, ..plain }, true)] {
        correct(&mut track, &mixtures, is_inside);
        assert!(!track.is_corrected() && track.perigee == plain.perigee);
    }
}

#[test]
fn the_exponential_is_good_to_four_digits() {
    assert!(
        (-40..=40).map(|k| 0.1 * k as f32).all(|x| (exponential(x) / x.exp() - 1.0).abs() < 3e-5)
    );
}
