//! What the finder in Rust and the fit make of simulated events.

use gainsmith_events::{Event, Hit, Score, Verdict};
use gainsmith_physics::ExactGain;
use gainsmith_reco::HitFitter;
use gainsmith_reco::straws::{Batch, find};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{Sample, Setup};

/// The score of simulated events, and the pull in q/p of each track that matches a particle.
fn measure(name: &str, sample: Sample) -> (Score, Vec<f64>) {
    let setup @ Setup { geometry, spectrometer, field, tables } = &Setup::named(name);
    let (events, batch) = setup.simulate(sample);
    let mut found = find(tables, &batch);
    found.sort();
    let fitter = HitFitter::new(geometry, field, &tables.material, HitFitter::PION_MASS);
    let (mut score, mut pulls) = (Score::of_spectrometer(spectrometer), Vec::new());
    for (position, simulated) in events.iter().enumerate() {
        let (mut event, truth) = (simulated.event().clone(), simulated.truth(geometry));
        assert!(event.hits.iter().all(|hit| hit.local[0].is_sign_positive()));
        let mut tracks = tables.tracks((&batch, &found), position, &mut event);
        fitter.fit(&event, &tracks.hits, &mut tracks.rows, &ExactGain);
        let sided =
            |&at: &u32| (event.hits[at as usize].id, Some(event.hits[at as usize].local[0] > 0.0));
        let hits =
            tracks.rows.iter().map(|track| tracks.hits_of(track).iter().map(sided).collect());
        let verdicts = score.add_sided(&truth, &Vec::from_iter(hits)).expect("known hits");
        for (track, verdict) in tracks.rows.iter().zip(verdicts) {
            let Verdict::Found(particle) = verdict else { continue };
            let particle = truth.particles()[particle as usize];
            let error = f64::from(track.perigee[4]) - particle.charge / particle.momentum.norm();
            let sigma = track.is_fitted().then(|| f64::from(track.sigmas()[4]));
            pulls.push(sigma.map_or(f64::INFINITY, |sigma| error / sigma));
        }
    }
    (score, pulls)
}

pub fn it_finds_the_tracks_with_their_sides_and_true_errors(name: &str) {
    let (score, pulls) = measure(name, Sample::of(500));
    let (sides, figures) =
        (score.forward().and_then(|forward| forward.right_sides()), score.figures());
    assert!(score.counts()[1] > 1000 && score.duplicate_rate() == Some(0.0), "{figures:?}");
    assert!(score.efficiency() > Some(0.96) && sides > Some(0.96), "{figures:?}");
    assert!(score.fake_rate() < Some(0.02), "{figures:?}");

    let share_within = |sigmas: f64| {
        pulls.iter().filter(|pull| pull.abs() < sigmas).count() as f64 / pulls.len() as f64
    };
    let [core, most] = [1.0, 4.0].map(share_within);
    assert!((0.63..0.73).contains(&core), "{core} of the pulls are within 1");
    assert!(most > 0.985, "{most} of the pulls are within 4");
}

/// A seed that is too wide for the fit to be linear makes the width 1.05.
pub fn the_pulls_of_lone_tracks_have_unit_width_with_none_trimmed() {
    let (_, pulls) =
        measure("bundled", Sample { tracks: [1, 1], momentum: [4.0, 10.0], ..Sample::of(10_000) });
    let rms = (pulls.iter().map(|pull| pull * pull).sum::<f64>() / pulls.len() as f64).sqrt();
    assert!(pulls.len() > 9000 && (0.97..1.03).contains(&rms), "{rms} over {}", pulls.len());
}

/// Unmended, such a track keeps too few of its particle's hits, and over 1% are fakes.
pub fn soft_tracks_that_begin_with_a_wrong_line_in_y_are_mended() {
    let (score, _) = measure("bundled", Sample { momentum: [0.5, 1.0], ..Sample::of(3000) });
    let is_sound = score.efficiency() > Some(0.955) && score.fake_rate() < Some(0.0075);
    assert!(is_sound, "{:?}", score.figures());
}

/// A track that is seen behind the magnet only would otherwise take noise before it, and be off by hundreds of errors.
pub fn noise_does_not_set_a_momentum() {
    let (_, pulls) = measure("bundled", Sample { noise: 1.2, ..Sample::of(2000) });
    let wild = pulls.iter().filter(|pull| pull.abs() > 15.0).count();
    assert!(pulls.len() > 8000 && wild <= 2, "{wild} of {}", pulls.len());
}

pub fn noise_alone_makes_no_track() {
    let (Setup { tables, .. }, mut rng) = (Setup::named("bundled"), StdRng::seed_from_u64(1));
    let mut batch = Batch::default();
    for number in 0..50 {
        let hit = |id| {
            let module = rng.random_range(0..tables.straws.len() as u32);
            Hit { id, module, local: [rng.random_range(0.0..5.0), 0.0], variance: [0.0225, 0.0] }
        };
        let event = Event::new(number, (0..600).map(hit).collect()).expect("distinct ids");
        batch.push(&tables, &event).expect("sound hits");
    }
    let found = find(&tables, &batch);
    assert!(found.counts.rear_lines > 0 && found.rows.is_empty(), "{:?}", found.counts);
}
