use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Matching, Score, score};

use super::outcome::Outcome;
use crate::flags::AcceptanceFlags;
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith score found/track_hits.csv --data events --seeds")]
pub struct ScoreTracks {
    /// Anybody's tracks, as rows of event,track,measurement_id
    #[arg(value_name = "TRACK_HITS")]
    tracks: PathBuf,
    /// The folder of events with truth
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The events' detector. A forward spectrometer needs it, and so do seeds in pixels coarser than 0.25 mm
    #[arg(long, value_name = "NAME|FILE")]
    detector: Option<PathBuf>,
    /// Score the tracks as n-tuplets in the pixels, and not as whole tracks
    #[arg(long)]
    seeds: bool,
    /// Also score these primary vertices: rows of event and z, the hardest of each event first
    #[arg(long, value_name = "FILE")]
    vertices: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    acceptance: AcceptanceFlags,
}

impl ScoreTracks {
    pub fn run(self) -> Result<Outcome> {
        let Self { tracks, data, detector, vertices, .. } = self;
        let matching = if self.seeds { Matching::Seeds } else { Matching::Tracks };
        let acceptance = self.acceptance.read();
        let options = score::Options { tracks, data, matching, detector, vertices, acceptance };
        let score = score::score(&options, &Terminal)?;
        terminal::print_either(&score.json(), self.json, |_| text(&score))?;
        Ok(Outcome::Passed)
    }
}

fn text(score: &Score) -> String {
    let (name, bins) = match score.forward() {
        Some(forward) => ("p", forward.efficiencies()[0]),
        None => ("pt", &score.efficiencies().by_pt[..]),
    };
    let by_pt = bins.iter().map(|bin| {
        (format!("efficiency_{name}_{:?}_{:?}", bin.range[0], bin.range[1]), bin.share().into())
    });
    let line = |(name, value): (String, serde_json::Value)| match value.as_f64() {
        Some(share) if value.is_f64() => format!("{name:<26}{share:.4}"),
        Some(count) => format!("{name:<26}{count}"),
        None => format!("{name:<26}undefined"),
    };
    Vec::from_iter(score.figures().into_iter().chain(by_pt).map(line)).join("\n")
}
