//! The fit from hits, against the truth.

use std::f64::consts::{PI, TAU};

use crate::common::events::{SAMPLE, TUNING, on_sample, track_hits, truth, with_sample};
use crate::common::{Folder, rows, worst};

/// The medians and the widths of the cores of the five pulls, over the sample's true tracks.
fn pulls(folder: &Folder, flags: &str, status: i32) -> [[f64; 5]; 2] {
    let truth = truth(folder);
    folder.write("true.csv", track_hits(&truth.tracks()));
    let words = format!("fit --data events {SAMPLE} {flags} --candidates true.csv --out fitted");
    folder.gainsmith(&words).exits(status);
    let (text, mut pulls) = (folder.text("fitted/tracks.csv"), [(); 5].map(|()| Vec::new()));
    for row in rows(&text) {
        let particle = truth.particles()[row[1].parse::<usize>().expect("a track")];
        let (at, p) = (particle.vertex, particle.momentum);
        if particle.pt() < 0.5 || particle.hits < 9 || at.xy().norm() > 0.1 {
            continue;
        }
        let (phi, theta) = (p.y.atan2(p.x), particle.pt().atan2(p.z));
        let (along, d0) =
            (at.x * phi.cos() + at.y * phi.sin(), at.y * phi.cos() - at.x * phi.sin());
        let expected = [d0, at.z - along / theta.tan(), phi, theta, particle.charge / p.norm()];
        let cell = |column: usize| row[column].parse::<f64>().expect("a fitted track");
        for (k, pulls) in pulls.iter_mut().enumerate() {
            pulls.push(((cell(6 + k) - expected[k] + PI).rem_euclid(TAU) - PI) / cell(11 + k));
        }
    }
    assert!(pulls[0].len() > 250);
    pulls.iter_mut().for_each(|pulls| pulls.sort_by(f64::total_cmp));
    let at = |pulls: &[f64], share: f64| pulls[(share * pulls.len() as f64) as usize];
    let widths = pulls.each_ref().map(|pulls| 0.5 * (at(pulls, 0.841) - at(pulls, 0.159)));
    [pulls.each_ref().map(|pulls| at(pulls, 0.5)), widths]
}

#[test]
fn the_perigee_has_actss_signs_and_true_errors() {
    for tuning in [TUNING, ""] {
        let [medians, widths] = pulls(&with_sample(), tuning, 0);
        assert!(worst(medians) < 0.3, "{medians:?}");
        assert!(worst(widths.map(|width| width - 1.0)) < 0.2, "{widths:?}");
    }
}

#[test]
fn stated_material_is_used_even_if_the_tracks_contradict_it() {
    let folder = with_sample();
    let pipe = "[material]\nbeam_pipe = { radius = 19, x0 = 0.1 }";
    let layers = "[material.layers]\n\"8.2\" = 0.2\n\"8.4\" = [0.3, 0.2, 0.3]";
    folder.write("thick.toml", format!("version = 1\n{pipe}\n{layers}\n"));
    let [_, widths] = pulls(&folder, "--tuning thick.toml", 1);
    assert!(widths[0] < 0.5 && widths[2] < 0.5, "{widths:?}");
}

#[test]
fn every_candidate_gets_its_row_whatever_the_order_of_its_hits() {
    let folder = with_sample();
    let truth = truth(&folder).tracks();
    let whole = truth.iter().find(|hits| hits.len() > 12).expect("a long track");
    let backward = Vec::from_iter(whole.iter().rev().copied());
    folder.write("given.csv", track_hits([whole, &backward, &whole[..1].to_vec()]));
    let words = on_sample("fit --candidates given.csv --out fitted");
    folder.succeeds(&words);
    let [_, fits] = folder.tracks("fitted");
    let fits = rows(&fits);
    assert_eq!((fits[0][2], &fits[0][2..]), ("tight", &fits[1][2..]));
    assert_eq!(fits[2][..6], ["0", "2", "bad", "1", "", ""]);

    for (row, cause) in [
        ("0,0,99999", "track 0 has measurement 99999, which event 0 has not"),
        ("3,0,1", "has no event 3"),
        ("0,0,1\n0,0,1", "has measurement 1 twice"),
    ] {
        folder.write("given.csv", format!("event,track,measurement_id\n{row}\n"));
        folder.refuses(&words, "given.csv").says(cause);
    }
}
