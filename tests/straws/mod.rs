//! The straw finder: its figures, its commands, and its version in C++.

mod commands;
mod figures;
mod in_cxx;

use commands::*;
use figures::*;
use gainsmith_events::{Collisions, ForwardGun, Geometry, Simulated, Simulation, Spectrometer};
use gainsmith_physics::{Detector, Dipole, Field};
use gainsmith_reco::straws::{Batch, Tables};
use in_cxx::*;
use rayon::prelude::*;

use crate::common::events::described;
use crate::common::tools::trials;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        anywhere: it_finds_the_tracks_with_their_sides_and_true_errors("bundled", "compact", "open", "sparse"),
        anywhere: the_pulls_of_lone_tracks_have_unit_width_with_none_trimmed,
        anywhere: soft_tracks_that_begin_with_a_wrong_line_in_y_are_mended,
        anywhere: noise_does_not_set_a_momentum,
        anywhere: noise_alone_makes_no_track,
        anywhere: the_commands_find_and_score_tracks_without_reading_truth_or_signs,
        anywhere: shards_merge_into_the_whole,
        anywhere: a_map_of_the_magnet_alone_serves_a_spectrometer_on_its_side,
        anywhere: what_is_not_its_job_is_refused,
        anywhere: bad_descriptions_and_hits_are_refused,
        cxx_and_gpu: it_finds_the_tracks_that_rust_finds,
        cmake: the_standalone_program_agrees("openmp"),
        icpx: the_standalone_program_agrees("sycl"),
        nvrtc: nvrtc_compiles_it_without_warnings,
        gpu: the_commands_run_on_cuda,
        sanitizer: the_sanitizer_finds_nothing_on_cuda,
    }
}

/// A description whose stations differ only in their z, their number of tubes and their half length.
fn description(common: &str, stations: &[[u32; 3]]) -> String {
    let station = |[z, tubes, half_length]: &[u32; 3]| {
        format!(
            "[[station]]\nsensor = \"straw\"\nz = {z}\ntubes = {tubes}\nhalf_length = {half_length}\n{common}\n"
        )
    };
    let sensor = "sensors.straw = { x0 = 0.0005, resolution = { loc0 = 0.15 } }\n";
    sensor.to_owned() + &stations.iter().map(station).collect::<String>()
}

/// The events to simulate.
struct Sample {
    count: u64,
    tracks: [u32; 2],
    momentum: [f64; 2],
    noise: f64,
}

impl Sample {
    fn of(count: u64) -> Self {
        Self { count, tracks: [1, 8], momentum: [1.0, 10.0], noise: 0.02 }
    }
}

struct Setup {
    geometry: Geometry,
    spectrometer: Spectrometer,
    field: Field,
    tables: Tables,
}

impl Setup {
    fn named(name: &str) -> Self {
        let (text, magnet) = match name {
            "bundled" => return Self::new(Detector::forward(), Dipole::default()),
            // Thinner tubes with gaps between them, a larger skew, a reversed field and a window before it all.
            "compact" => {
                let common =
                    "angles = [0, -0.17, 0.17, 0]\nspacing = 30\ntube_radius = 3\npitch = 6.3";
                let stations = [
                    [1200, 100, 200],
                    [1500, 120, 240],
                    [2100, 200, 330],
                    [2500, 260, 400],
                    [3400, 420, 550],
                    [4000, 520, 650],
                ];
                let window = "[[disc]]\nsensor = \"window\"\nz = 600\ninner = 0.01\nouter = 400\n";
                let straws = description(common, &stations);
                let text = format!("sensors.window = {{ x0 = 0.01 }}\n{straws}{window}");
                (text, "dipole:-1.1,1900,2900,150")
            }
            // One upright double layer in each station, so that a line in x alone proves nothing.
            "sparse" => {
                let common = "angles = [0, 0.1, -0.1]\nspacing = 50\ntube_radius = 5";
                let stations = [
                    [2800, 128, 320],
                    [3200, 140, 350],
                    [4200, 200, 450],
                    [6100, 400, 640],
                    [7200, 480, 740],
                ];
                (description(common, &stations), "dipole")
            }
            // Four stations of wide tubes, and none in the magnet.
            _ => {
                let common = "angles = [0, 0.1, -0.1, 0]\nspacing = 90\ntube_radius = 10\nopening = [60, 60]";
                let stations =
                    [[4000, 100, 600], [5000, 120, 750], [9500, 260, 1400], [11000, 320, 1650]];
                (description(common, &stations), "dipole:0.5,6200,8200,300")
            }
        };
        Self::new(described(&text), magnet.parse().expect("a dipole"))
    }

    fn new(detector: Detector, magnet: Dipole) -> Self {
        let (geometry, field) =
            (Geometry::new(detector).expect("a detector"), Field::Map(magnet.map()));
        let tables = Tables::new(&geometry, &field, &Default::default()).expect("a dipole");
        let spectrometer = Spectrometer::of(&geometry).expect("stations");
        Self { geometry, spectrometer, field, tables }
    }

    fn simulate(&self, sample: Sample) -> (Vec<Simulated>, Batch) {
        let (mut gun, mut collisions, mut batch) =
            (ForwardGun::default(), Collisions::default(), Batch::default());
        (gun.tracks, gun.momentum, collisions.noise) =
            (sample.tracks, sample.momentum, sample.noise);
        let simulation = Simulation::new(&self.geometry, &self.field, collisions);
        let event = |number| simulation.forward_event(number, &self.spectrometer, &gun);
        let events: Vec<_> = (0..sample.count).into_par_iter().map(event).collect();
        events.iter().for_each(|one| batch.push(&self.tables, one.event()).expect("sound hits"));
        (events, batch)
    }
}
