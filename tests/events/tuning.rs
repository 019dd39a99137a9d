//! `tune`, and the files that it writes.

use crate::common::events::{SAMPLE, TUNING, barrels, with_sample};
use crate::common::{Folder, number, read_text};

#[test]
fn a_tuning_learns_the_material_and_the_beam_spot_that_the_description_lacks() {
    let folder = Folder::new();
    let describe = |x0| barrels(&[30, 70, 110, 150, 190, 230], 11, x0);
    folder.write("real.toml", describe(0.03));
    folder.write("described.toml", describe(0.005));
    let simulate = "simulate --detector real.toml --field 2T --pileup 60 --beam-centre 1,-0.5,0";
    folder.succeeds(&format!("{simulate} --count 3 --seed 1 --out seen"));
    folder.succeeds(&format!("{simulate} --count 1 --seed 2 --out unseen"));
    let setup = "--detector described.toml --field 2T";
    folder.succeeds(&format!("tune --data seen {setup} --no-selector --out tuning"));

    let tuning = folder.toml("tuning/tuning.toml");
    for layer in ["2.4", "2.6", "2.8"] {
        let x0 = number(&tuning, &format!("/material/layers/{layer}/3"));
        assert!((0.02..0.04).contains(&x0), "{layer}: {x0}");
    }
    let centre = [0, 1].map(|axis| number(&tuning, &format!("/physics/beam_spot/centre/{axis}")));
    assert!((centre[0] - 1.0).hypot(centre[1] + 0.5) < 0.01, "{centre:?}");
    folder.succeeds(&format!("find --data unseen {setup} --tuning tuning --out found"));
    let metrics = folder.metrics("found");
    assert!(number(&metrics, "/efficiency") > 0.96 && number(&metrics, "/fake_rate") < 0.06);
}

#[test]
fn a_beam_spot_of_many_digits_matches_the_tuning_that_was_made_for_it() {
    let folder = with_sample();
    let flags =
        format!("--data events {SAMPLE} --beam-spot 0.012345,55.125 --beam-centre 0,0,1.23456");
    folder.succeeds(&format!("tune {flags} --no-selector --out tuning"));
    folder.succeeds(&format!("find {flags} --tuning tuning --out found"));
}

#[test]
fn a_tuning_of_each_version_finds_the_tracks_that_it_found() {
    let folder = with_sample();
    for tuning in [TUNING, &TUNING.replace("v1", "v2")] {
        folder.succeeds(&format!("find --data events {SAMPLE} {tuning} --out found"));
        let metrics = folder.metrics("found");
        assert!(number(&metrics, "/efficiency") > 0.99 && number(&metrics, "/fake_rate") < 0.02);
    }
}

#[test]
fn a_tuning_for_something_else_is_refused() {
    let folder = with_sample();
    let text = read_text("tests/formats/tuning_v1.toml");
    let find = format!("find --data events {SAMPLE} --tuning edited.toml --out found");
    for (from, to, cause) in [
        ("version = 1", "version = 4", "up to version 3"),
        ("field = 2.0", "field = 3.0", "automaton.field"),
        ("modules = ", "modules = 1", "tune again"),
        ("min_score = ", "min_scor = ", "min_scor"),
        ("max_chi2 = ", "max_chi2 = -", "max_chi2"),
        ("\"8.4\"", "\"8.5\"", "is not among the detector's layers"),
    ] {
        folder.write("edited.toml", text.replace(from, to));
        folder.refuses(&find, "edited.toml").says(cause);
    }
    folder.write("edited.toml", text);
    folder.refuses(&format!("{find} --min-pt 0.2"), "tune again");
}

#[test]
fn what_cannot_be_tuned_on_is_named() {
    let folder = with_sample();
    let tune = format!("tune --data events {SAMPLE} --out tuning");
    folder.refuses(&tune.replace("2T", "0T"), "at least 0.1 T");
    folder.refuses(&format!("{tune} --min-pt 40"), "tuning needs 100");
    std::fs::remove_file(folder.path().join("events/event000000000-particles.csv")).unwrap();
    folder.refuses(&tune, "event000000000-particles");

    let layer = |radius| {
        format!("[[cylinder]]\nsensor = \"strip\"\nradius = {radius}\nhalf_length = 900\n")
    };
    let sensor = "sensors.strip = { x0 = 0.01, resolution = { loc0 = 0.02 } }\n".to_owned();
    folder.write("strips.toml", sensor + &[100, 200, 300, 400].map(layer).concat());
    let strips = "--detector strips.toml --field 2T";
    folder.succeeds(&format!("simulate --count 1 --pileup 0 {strips} --out strips"));
    folder.refuses(&format!("find --data strips {strips} --out found"), "three layers of pixels");
}
