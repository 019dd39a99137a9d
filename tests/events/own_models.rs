//! The table of a place's candidates, and a user's own model in that place.

use std::collections::HashMap;

use crate::common::events::{SAMPLE_GEOMETRY, SILICON, on_sample, open_events, with_sample};
use crate::common::forests::forest_of_every_feature;
use crate::common::{Folder, column, csv, number};

const FOREST: &str = "tracks/model.safetensors";

#[test]
fn the_tracks_candidates_have_the_fits_the_hits_and_the_labels_of_the_reconstruction() {
    let folder = with_sample();
    folder.succeeds(&on_sample("candidates --place tracks --out table.csv"));
    folder.succeeds(&on_sample("reconstruct --out all"));
    let [table, tracks, hits] =
        ["table.csv", "all/tracks.csv", "all/track_hits.csv"].map(|name| folder.text(name));
    let by_phi = HashMap::<_, usize>::from_iter(
        column(&table, "phi").into_iter().map(f64::to_bits).zip(0..),
    );
    let row_of = Vec::from_iter(column(&tracks, "phi").iter().map(|phi| by_phi[&phi.to_bits()]));
    for name in [
        "d0",
        "z0",
        "theta",
        "qop",
        "sigma_d0",
        "sigma_z0",
        "sigma_phi",
        "sigma_theta",
        "sigma_qop",
        "ndf",
    ] {
        let features = column(&table, name);
        assert!(row_of.iter().map(|&row| features[row]).eq(column(&tracks, name)), "{name}");
    }

    let event = open_events(folder.path().join("events"))
        .event(0, &SAMPLE_GEOMETRY, &mut Vec::new())
        .unwrap();
    let rows =
        Vec::from_iter(column(&hits, "track").into_iter().zip(column(&hits, "measurement_id")));
    for place in [1, 5, 16] {
        let features =
            ["x", "y", "z", "r", "phi"].map(|name| column(&table, &format!("hit{place}_{name}")));
        for (own, &row) in rows.chunk_by(|a, b| a.0 == b.0).zip(&row_of) {
            let hit = own
                .get(place - 1)
                .and_then(|&(_, id)| event.hits.iter().find(|hit| hit.id == id as u64));
            let at = hit.map(|hit| SAMPLE_GEOMETRY.position(hit)).unwrap_or_default();
            let expected = [at.x, at.y, at.z, at.xy().norm(), at.y.atan2(at.x)];
            assert!(
                (0..5).all(|k| (features[k][row] - expected[k]).abs() < 1e-3),
                "hit {place} of row {row}"
            );
        }
    }
    let (labels, metrics) = (column(&table, "label"), folder.metrics("all"));
    let wrong = labels.iter().filter(|&&label| label == 0.0).count() as f64 / labels.len() as f64;
    assert!(
        (wrong - number(&metrics, "/fake_rate") - number(&metrics, "/duplicate_rate")).abs() < 1e-9
    );
}

#[test]
fn a_forest_drops_in_the_chain_the_candidates_that_it_rejects_in_their_table() {
    let folder = Folder::new();
    folder
        .succeeds(&format!("simulate {SILICON} --pileup 10 --secondaries --count 1 --out events"));
    folder
        .succeeds(&format!("tune --data events {SILICON} --min-pt 0.2 --no-selector --out tuning"));
    let flags = format!("--data events {SILICON} --tuning tuning");
    for (place, count) in [
        ("triplets", "rejected_triplets"),
        ("ntuplets", "rejected_ntuplets"),
        ("tracks", "rejected_tracks"),
    ] {
        forest_of_every_feature(&folder, place, &flags);
        let model = format!("{place}/model.safetensors");
        let passes =
            column(&folder.succeeds(&format!("predict {model} --data {place}.csv")).stdout, "pass");
        let rejected = passes.iter().filter(|&&pass| pass == 0.0).count() as f64;
        folder.gainsmith(&format!("reconstruct {flags} --selector {place}={model} --out out"));
        let dropped = number(&folder.metrics("out"), &format!("/counts/{count}"));
        // The first pass's table lacks the candidates of particles that it does not seek.
        let most = if place == "tracks" { rejected } else { 2.0 * rejected };
        assert!(
            rejected > 3.0 && (rejected..=most).contains(&dropped),
            "{place}: {dropped} for {rejected}"
        );
    }
}

#[test]
fn a_model_needs_a_place_that_has_its_inputs_and_the_gate_knows_its_events() {
    let folder = with_sample();
    forest_of_every_feature(&folder, "tracks", &on_sample(""));
    let gated = folder.gainsmith(&on_sample(&format!("gate {FOREST} --json"))).exits(1).json();
    assert_eq!([&gated["events"], &gated["seen_events"]], [0, 1]);

    let select = |words: &str| on_sample(&format!("reconstruct --out out --selector {words}"));
    folder.succeeds(&select(FOREST));
    folder.refuses(
        &select(&format!("triplets={FOREST}")),
        "cannot select the triplets, which have no feature `hit16_phi`",
    );
    folder.refuses(
        &select(&format!("{FOREST} --selector tracks={FOREST}")),
        "another model is given for the tracks",
    );
    folder.refuses(&select("formats:graph_v1.safetensors"), "it is no selector");
    folder.succeeds(&on_sample(&format!("find --selector {FOREST} --out out"))).says("is not used");

    forest_of_every_feature(&folder, "ntuplets", &on_sample("--features layers,cot,hit2_z"));
    folder.refuses(&select("ntuplets/model.safetensors"), "name its place");
    folder.refuses(&select("later_ntuplets=ntuplets/model.safetensors"), "makes one pass");
    folder.succeeds(&select(&format!("ntuplets=ntuplets/model.safetensors --selector {FOREST}")));
    assert_eq!(folder.metrics("out")["selector"].as_object().map(|all| all.len()), Some(2));
}

#[test]
fn candidates_are_refused_with_their_cause_and_replace_no_other_file() {
    let folder = with_sample();
    let write = |flags: &str| on_sample(&format!("candidates --place triplets {flags}"));
    folder.refuses(&write("--features z0,pt --out a.csv"), "the triplets have no feature `pt`");
    folder.refuses(&write("--features z0,z0 --out a.csv"), "named twice");
    folder.write("mine.csv", "z0,label\n1,0\n");
    folder.refuses(&write("--out mine.csv"), "is not replaced");
    for _ in 0..2 {
        folder.succeeds(&write("--features z0 --out a.parquet")).says("with 1 feature");
    }
    std::fs::remove_file(folder.path().join("events/event000000000-measurement-simhit-map.csv"))
        .unwrap();
    folder.refuses(&write("--out a.csv"), "has no truth");
}

#[test]
fn the_gate_fails_a_selector_that_loses_only_soft_tracks() {
    let folder = Folder::new();
    for (seed, out) in [(1, "seen"), (2, "events")] {
        folder.succeeds(&format!(
            "simulate {SILICON} --pileup 40 --count 1 --seed {seed} --out {out}"
        ));
    }
    folder.succeeds(&format!("tune --data seen {SILICON} --min-pt 0.2 --no-selector --out tuning"));
    let rows = (0..2000).map(|k| format!("{},{}", f64::from(k).powi(2) / 1e5, u8::from(k > 175)));
    folder.write("rows.csv", csv("pt,label", rows));
    folder.succeeds("train --data rows.csv --inputs pt --label label --float-steps 1000 --qat-steps 100 --out hard");
    folder.write("gate.toml", "chain_gate.max_fake_rate_rise = 0.01");
    let gate = format!(
        "gate hard/model.safetensors --data events {SILICON} --tuning tuning --config gate.toml --json"
    );
    assert_eq!(folder.gainsmith(&gate).exits(1).failed_checks(), ["very_low_pt_efficiency_loss"]);
}
