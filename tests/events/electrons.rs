//! Electrons: their simulation, their network, and its gate.

use crate::common::events::{ELECTRONS, SILICON};
use crate::common::{Folder, assert_above, assert_below, column, number, rows};

const NETWORK: &str = "formats:electron_v2/electron.safetensors";

fn simulate(folder: &Folder, flags: &str) {
    folder.succeeds(&format!("simulate --particle electron {SILICON} {flags}"));
}

#[test]
fn tune_trains_a_network_that_halves_the_error_and_knows_its_events() {
    let folder = Folder::new();
    simulate(&folder, "--count 10 --seed 1 --out seen");
    simulate(&folder, "--count 10 --seed 2 --beam-centre 1,0,0 --out unseen");
    folder
        .succeeds(&format!("tune --particle electron --data seen {SILICON} --out tuning"))
        .says("learned from 2000");
    assert_eq!(folder.names("tuning"), ["electron.cuh", "electron.safetensors", "tuning.toml"]);
    folder.succeeds("export tuning/electron.safetensors --out tuning/electron.cuh --check");

    let gate = format!("gate tuning/electron.safetensors {SILICON} --tuning tuning --json");
    let gated = folder.succeeds(&format!("{gate} --data unseen seen")).json();
    assert_eq!([&gated["events"], &gated["seen_events"]], [10, 10]);
    assert_below(
        &gated,
        "/momentum_error_68",
        0.55 * number(&gated, "/baseline/momentum_error_68"),
    );
    assert_below(&gated, "/baseline/qop_within_1_sigma", 0.4);
    assert_above(&gated, "/efficiency", 0.98);
}

#[test]
fn the_gate_fails_a_network_that_misses_its_limits() {
    let folder = Folder::new();
    simulate(&folder, "--count 5 --out events");
    let gate = format!("gate {NETWORK} --data events {SILICON} --tuning formats:electron_v2");
    folder.succeeds(&gate);
    folder.succeeds(&format!("{} --out report", gate.replacen("gate", "report", 1)));
    assert!(folder.text("report/report.html").contains("p_fit / p_true"));
    for (key, limit) in [("momentum_error_ratio", 0.1), ("coverage_miss", 1e-6)] {
        folder.write("gate.toml", format!("[chain_gate]\nmax_{key} = {limit}"));
        folder.gainsmith(&format!("{gate} --config gate.toml --json")).fails_check(key);
    }
    folder.refuses(&format!("{gate} --max-sigma-ratio 1.2"), "is for a gain");
    folder.refuses(
        &format!("{gate} --baseline formats:table_v2.safetensors"),
        "no network for electrons",
    );
}

#[test]
fn tracks_say_how_they_were_fitted_and_what_they_radiated() {
    let folder = Folder::new();
    simulate(&folder, "--count 4 --pileup 5 --out events");
    folder.succeeds(&format!("reconstruct --data events {ELECTRONS} --out whole"));
    folder.succeeds(&format!(
        "reconstruct --data events {SILICON} --tuning formats:electron_v2 --out pions"
    ));
    assert!(!folder.text("pions/tracks.csv").contains("radiated"));
    let tracks = folder.text("whole/tracks.csv");
    let ends = Vec::from_iter(
        rows(&tracks).into_iter().map(|row| [row[row.len() - 3], row[row.len() - 2]]),
    );
    assert!(ends.iter().all(|[fit, radiated]| (*fit == "plain") == radiated.is_empty()));
    let plain = ends.iter().filter(|[fit, _]| *fit == "plain").count();
    assert!(plain > 0 && 20 * plain < ends.len(), "{plain} of {}", ends.len());
    assert_eq!(folder.metrics("whole")["counts"]["plain_fits"], plain);
    let shares = ends.iter().filter_map(|[_, radiated]| radiated.parse::<f64>().ok());
    assert!(shares.filter(|&share| share > 0.5).count() > 50);

    for shard in [0, 1] {
        folder.succeeds(&format!(
            "reconstruct --data events {ELECTRONS} --shard {shard}/2 --out part{shard}"
        ));
    }
    folder.succeeds("merge part0 part1 --out merged");
    assert_eq!(folder.tracks("merged"), folder.tracks("whole"));

    // The fit from hits alone starts elsewhere, and must end nearly where the chain's does.
    folder.succeeds(&format!(
        "fit --data events {ELECTRONS} --candidates whole/track_hits.csv --out refitted"
    ));
    let [first, sigmas] = ["qop", "sigma_qop"].map(|name| column(&tracks, name));
    let again = column(&folder.text("refitted/tracks.csv"), "qop");
    let near = (0..first.len()).filter(|&k| (first[k] - again[k]).abs() < 0.5 * sigmas[k]).count();
    assert!(near as f64 > 0.9 * first.len() as f64, "{near} of {}", first.len());
}

#[test]
fn what_electrons_cannot_have_is_refused() {
    let folder = Folder::new();
    simulate(&folder, "--count 1 --out events");
    folder.write("tracks.csv", "event,track,measurement_id\n0,0,0\n");
    for (command, cause) in [
        ("find", "only as whole tracks"),
        ("reconstruct --states", "no smoothed states"),
        ("reconstruct --gain MODEL", "no other gain"),
        ("fit --candidates tracks.csv --mass 0.1", "cannot be stated for electrons"),
    ] {
        folder.refuses(&format!("{command} --data events {ELECTRONS} --out out"), cause);
    }
    folder.refuses(
        "simulate --particle electron --detector forward --count 1 --out forward",
        "only pions",
    );
    folder.refuses("simulate --particle muon --count 1 --out muons", "`pion` or `electron`");
}
