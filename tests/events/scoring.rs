//! `score`, on tracks whose figures are known.

use crate::common::events::{track_hits, truth, with_sample};
use crate::common::{Folder, number};

fn figures(folder: &Folder, words: &str) -> [f64; 3] {
    let score = folder.succeeds(&format!("score {words} --data events --json")).json();
    ["/efficiency", "/fake_rate", "/duplicate_rate"].map(|key| number(&score, key))
}

#[test]
fn true_doubled_halved_and_mixed_tracks_get_their_figures() {
    let folder = with_sample();
    let mut all = truth(&folder).tracks();
    all.retain(|hits| hits.len() >= 6);
    let halves = Vec::from_iter(all.iter().map(|hits| hits[..hits.len() / 2].to_vec()));
    let mixed = all.chunks_exact(3).map(|three| three.iter().map(|hits| hits[0]).collect());
    folder.write("true.csv", track_hits(&all));
    folder.write("doubled.csv", track_hits(all.iter().chain(&all)));
    folder.write("halves.csv", track_hits(&halves));
    folder.write("mixed.csv", track_hits(&Vec::from_iter(mixed)));
    assert_eq!(figures(&folder, "true.csv"), [1.0, 0.0, 0.0]);
    assert_eq!(figures(&folder, "doubled.csv"), [1.0, 0.0, 0.5]);
    assert_eq!(figures(&folder, "halves.csv"), [0.0, 1.0, 0.0]);
    assert_eq!(figures(&folder, "halves.csv --seeds")[1], 0.0);
    assert_eq!(figures(&folder, "mixed.csv --seeds"), [0.0, 1.0, 0.0]);
}

/// The counts are those of an independent scorer in Python.
#[test]
fn actss_tracks_get_the_figures_of_another_scorer() {
    let found = figures(&with_sample(), "repo:samples/events/acts_tracks.csv.gz");
    assert_eq!(found, [134.0 / 135.0, 1.0 / 310.0, 0.0]);
}

#[test]
fn several_reconstructions_are_scored_side_by_side() {
    let folder = super::with_found();
    folder.write("<b>.csv", "event,track,measurement_id\n");
    let score = |words: &str| folder.succeeds(&format!("score {words} --data events --seeds"));
    let alone = score("clean/track_hits.csv --json").json();
    score("clean/track_hits.csv <b>.csv --out scores").says("B: <b>.csv");
    let both = &folder.json("scores/score.json")["scores"];
    assert_eq!([&both[0]["efficiency"], &both[1]["tracks"]], [&alone["efficiency"], &0.into()]);
    assert!(folder.text("scores/score.html").contains("<code>&lt;b&gt;.csv</code>"));
    folder.refuses(&format!("score {}--data events", "<b>.csv ".repeat(7)), "the number of files");
}
