use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::score::Comparison;
use gainsmith_pipeline::{Matching, score};

use super::outcome::Outcome;
use crate::flags::AcceptanceFlags;
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith score found/track_hits.csv --data events --seeds
  gainsmith score ours/track_hits.csv theirs.csv --data events --out scores")]
pub struct ScoreTracks {
    /// Anybody's tracks, as rows of event,track,measurement_id or as ColliderML's `tracks`. Up to six are compared
    #[arg(value_name = "TRACK_HITS", required = true)]
    tracks: Vec<PathBuf>,
    /// A folder for score.json, and score.html with the efficiencies over each other
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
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
        let Self { tracks, out, data, detector, vertices, .. } = self;
        let matching = if self.seeds { Matching::Seeds } else { Matching::Tracks };
        let acceptance = self.acceptance.read();
        let options =
            score::Options { tracks, out, data, matching, detector, vertices, acceptance };
        let score = score::score(&options, &Terminal)?;
        terminal::print_either(&score.json(), self.json, |_| text(&score))?;
        Ok(Outcome::Passed)
    }
}

/// Several scores have their letters above their columns, and the letters' files above those.
fn text(comparison: &Comparison) -> String {
    let (mut lines, mut rows, letters) = (Vec::new(), comparison.rows(), comparison.letters());
    if letters.len() > 1 {
        lines.extend(
            letters
                .iter()
                .zip(&comparison.0)
                .map(|(letter, (file, _))| format!("{letter}: {file}")),
        );
        rows.insert(0, (String::new(), letters));
    }
    for (name, cells) in rows {
        let cells = String::from_iter(cells.iter().map(|cell| format!("{cell:<12}")));
        lines.push(format!("{name:<26}{}", cells.trim_end()));
    }
    lines.join("\n")
}
