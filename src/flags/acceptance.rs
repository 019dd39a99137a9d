//! The flags that say which particles and collisions a score counts.

use clap::Args;
use gainsmith_pipeline::Acceptance;

use super::events::numbers;
use super::set;

#[derive(Args)]
#[command(next_help_heading = "What counts toward an efficiency")]
pub struct AcceptanceFlags {
    /// The largest |η| of a particle [default: 3]
    #[arg(long, value_name = "ETA")]
    max_eta: Option<f64>,
    /// The fewest hits of a prompt particle [default: 9]
    #[arg(long, value_name = "N")]
    min_hits: Option<usize>,
    /// How far from the beam a prompt particle may start, in mm [default: 24]
    #[arg(long, value_name = "MM")]
    max_radius: Option<f64>,
    /// The fewest hits of a displaced particle [default: 7]
    #[arg(long, value_name = "N")]
    displaced_hits: Option<usize>,
    /// How near to the beam a displaced particle may start and how far, in mm [default: 2,300]
    #[arg(long, value_name = "MIN,MAX", value_parser = numbers::<2>)]
    displaced_radii: Option<[f64; 2]>,
    /// The least pT of a displaced particle in GeV [default: 0.5]
    #[arg(long, value_name = "GEV")]
    displaced_pt: Option<f64>,
    /// How far in z a vertex may lie from its collision, in mm [default: 0.1]
    #[arg(long, value_name = "MM")]
    vertex_distance: Option<f64>,
}

impl AcceptanceFlags {
    pub fn read(self) -> Acceptance {
        let mut acceptance = Acceptance::default();
        set(&mut acceptance.max_eta, self.max_eta);
        set(&mut acceptance.min_hits, self.min_hits);
        set(&mut acceptance.max_radius, self.max_radius);
        set(&mut acceptance.displaced_hits, self.displaced_hits);
        set(&mut acceptance.displaced_radii, self.displaced_radii);
        set(&mut acceptance.displaced_pt, self.displaced_pt);
        set(&mut acceptance.vertex_distance, self.vertex_distance);
        acceptance
    }
}
