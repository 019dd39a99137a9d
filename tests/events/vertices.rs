//! Primary vertices, from the command to their files.

use crate::common::events::SILICON;
use crate::common::{Folder, assert_above, assert_below, column, rows};

#[test]
fn the_collisions_of_a_displaced_beam_are_found_with_their_tracks() {
    let folder = Folder::new();
    folder.succeeds(&format!(
        "simulate {SILICON} --count 2 --pileup 60 --beam-centre 1,-0.5,30 --out events"
    ));
    let reconstruct = format!("reconstruct --data events {SILICON} --vertices");
    folder.succeeds(&format!("{reconstruct} --out whole"));
    let (vertices, tracks) = (folder.text("whole/vertices.csv"), folder.text("whole/tracks.csv"));
    assert!(vertices.starts_with("event,vertex,x,y,z,sigma_x,sigma_y,sigma_z,tracks,sum_pt2\n"));

    let count = column(&vertices, "event").iter().filter(|&&event| event == 0.0).count();
    let [x, y, z, sizes, sums] =
        ["x", "y", "z", "tracks", "sum_pt2"].map(|name| column(&vertices, name)[..count].to_vec());
    let truth = column(&folder.text("events/event000000000-particles.csv"), "vz");
    let matched = z.iter().filter(|&z| truth.iter().any(|other| (z - other).abs() < 0.1)).count();
    assert!(matched > 45 && matched + 5 >= count, "{matched} of {count}");
    // The first particle is of the collision with jets.
    assert!((z[0] - truth[0]).abs() < 0.05 && sums.is_sorted_by(|a, b| a >= b));
    assert!(x.iter().zip(&y).all(|(x, y)| (x - 1.0).hypot(y + 0.5) < 0.05));

    let of_first_event = Vec::from_iter(rows(&tracks).into_iter().filter(|row| row[0] == "0"));
    for (vertex, size) in sizes.into_iter().enumerate() {
        let own = of_first_event.iter().filter(|row| row[row.len() - 2] == vertex.to_string());
        assert_eq!(own.count() as f64, size);
    }

    let score = "score whole/track_hits.csv --data events --vertices whole/vertices.csv --json";
    let (score, metrics) = (folder.succeeds(score).json(), folder.metrics("whole"));
    assert_eq!(score["vertex_efficiency"], metrics["vertex_efficiency"]);
    assert_above(&score, "/vertex_efficiency", 0.8);
    assert_below(&score, "/vertex_z_error_68_um", 40.0);

    for shard in [0, 1] {
        folder
            .on_threads(1, &format!("{reconstruct} --shard {shard}/2 --out part{shard}"))
            .exits(0);
    }
    folder.succeeds("merge part0 part1 --out merged");
    assert_eq!(
        [folder.text("merged/vertices.csv"), folder.text("merged/tracks.csv")],
        [vertices, tracks]
    );
    folder.succeeds(&format!("reconstruct --data events {SILICON} --out whole"));
    assert!(!folder.has("whole/vertices.csv"));
    folder.refuses(
        "reconstruct --data events --detector forward --field dipole --vertices --out arm",
        "no search for vertices",
    );
}
