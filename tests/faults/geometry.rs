//! Field maps, detectors and the tracks in them.

use super::{assert_column, case};

const Q_OVER_P: usize = 8;
const THREE_TRACKS: [f64; 3] = [0.0831, 0.1342, -0.1073];

#[test]
fn a_map_gives_one_field_in_any_units_and_order() {
    let folder = case("field-map-header-ignored");
    for map in [
        "mm_tesla.txt",
        "mm_kgauss.txt",
        "cm_gauss.txt",
        "other_order.txt",
        "percent_comments.txt",
        "half.txt --mirror z",
    ] {
        let fitted = folder.gainsmith(&format!("fit --data tracks.csv.gz --field {map}"));
        assert_column(&fitted, Q_OVER_P, &THREE_TRACKS, 1e-4);
    }
    for (name, map) in [
        ("field-map-column-order", "map.csv"),
        ("field-map-opera", "map.table"),
        ("field-map-units", "map.txt"),
    ] {
        let fitted = case(name).gainsmith(&format!("fit --data track.csv --field {map}"));
        assert_column(&fitted, Q_OVER_P, &[0.02], 1e-6);
    }
}

#[test]
fn the_sign_that_acts_drops_from_br_is_restored() {
    let finished =
        case("acts-rz-unsigned-br").gainsmith("fit --data tracks.csv.gz --field acts_writer.csv");
    assert_column(&finished.says("Br is nowhere negative"), Q_OVER_P, &THREE_TRACKS, 1e-4);
}

#[test]
fn a_map_that_cuts_the_detector_draws_a_warning() {
    let generate = "generate --tracks 20 --field map.txt --out tracks";
    case("field-map-too-small").succeeds(generate).says("does not cover").says("--mirror");
}

#[test]
fn every_layout_of_a_detector_gives_tracks() {
    for (name, arguments, message) in [
        ("detectors-disc-annulus", "discs.csv --eta 2,3", "wrote 5 tracks"),
        ("detectors-disc-annulus", "annuli.csv --eta 2,3", "wrote 5 tracks"),
        ("detectors-older-acts", "detectors.csv", "thickness is unknown"),
        ("detectors-trackml", "detectors.csv", "wrote 5 tracks"),
    ] {
        let generate = format!("generate --tracks 5 --out tracks --detector {arguments}");
        case(name).succeeds(&generate).says(message);
    }
}

#[test]
fn tracks_that_share_a_number_stay_apart() {
    let finished =
        case("states-identity-jacobian").gainsmith("fit --data both_track_0.csv.gz --field 2T");
    assert_column(&finished, Q_OVER_P, &[0.00292, -0.03914], 1e-5);
}

#[test]
fn an_angle_that_has_lost_its_digits_is_a_bad_row() {
    case("seed-phi-huge").refuses("fit --data track.csv --field 2T", "line 2, column 11");
}
