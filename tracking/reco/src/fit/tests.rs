//! The chain's fit in single precision, against that in double precision and against itself in one lane.

use bytemuck::bytes_of;
use gainsmith_formulas::lanes::Job;
use gainsmith_formulas::math::triangle;
use gainsmith_physics::ExactGain;

use super::batches::{Fits, fit_rows};
use crate::ckf::Ckf;
use crate::fixture::{SOLENOID, Sample, Setup, UNIFORM, assert_share};
use crate::{HitFitter, Track, Tracks};

/// An event, its tracks as the CKF leaves them, and their rows after the chain's fit.
fn fitted(setup: &Setup) -> (Sample, Tracks, Vec<Track>) {
    let sample = setup.collisions(40);
    let (mut tracks, ..) = Ckf::default().run(
        &setup.first_pass(),
        (&sample.hits, &sample.none_used()),
        &setup.ntuplets(&sample),
    );
    // The fitter is linearised about its filtered state, and the chain's fit about the start. A narrow start keeps them close.
    for track in &mut tracks.rows {
        track.covariance = track.covariance.map(|element| 0.01 * element);
        track.covariance[triangle(4, 4)] = (0.005 * track.perigee[4]).powi(2);
    }
    let mut rows = tracks.rows.clone();
    fit_rows(&setup.ckf, &setup.field, &sample.hits, &tracks.hits, &mut rows);
    assert_share(rows.iter().map(Track::is_fitted), 0.995);
    (sample, tracks, rows)
}

#[test]
fn single_precision_gives_the_fit_of_double_precision() {
    // The chain's Jacobian leaves out the field across z.
    for (setup @ Setup { geometry, field, material, .. }, bound) in
        [(&*UNIFORM, 0.02), (&*SOLENOID, 0.1)]
    {
        let (sample, Tracks { mut rows, hits, .. }, singles) = fitted(setup);
        let fitter = HitFitter::new(geometry, field, material, HitFitter::PION_MASS);
        fitter.fit(&sample.event, &hits, &mut rows, &ExactGain);
        let agrees = |(single, double): (&Track, &Track)| {
            let sigmas = double.sigmas();
            let has_row = |i: usize| {
                let change = |j| single.covariance_of(i, j) - double.covariance_of(i, j);
                (single.perigee[i] - double.perigee[i]).abs() < bound * sigmas[i]
                    && (0..=i).all(|j| change(j).abs() < 0.3 * bound * sigmas[i] * sigmas[j])
            };
            (0..5).all(has_row)
                && single.ndf == double.ndf
                && (single.chi2 - double.chi2).abs() < 0.04 * (10.0 + double.chi2)
        };
        assert_share(singles.iter().zip(&rows).map(agrees), 0.99);
    }
}

#[test]
fn simd_lanes_fit_as_one_lane_does() {
    for setup in [&*UNIFORM, &*SOLENOID] {
        let (Sample { hits, .. }, Tracks { mut rows, hits: track_hits, .. }, wide) = fitted(setup);
        let (tables, field) = (&setup.ckf.view(), &setup.field);
        Fits { tables, field, hits: &hits, track_hits: &track_hits, rows: &mut rows }.run::<f32>();
        assert_share(
            wide.iter().zip(&rows).map(|(wide, narrow)| bytes_of(wide) == bytes_of(narrow)),
            1.0,
        );
    }
}
