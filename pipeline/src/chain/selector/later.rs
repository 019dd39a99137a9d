//! Chooses the working points of the classifiers for later passes and for finished tracks, and holds them against cuts.

use std::collections::BTreeMap;
use std::ops::Range;

use gainsmith_datasets::Split;
use gainsmith_reco::{Classifier, Site};

use super::{SelectorTrainer, Untuned};
use crate::Result;
use crate::chain::ChainTables;

/// A network is kept if it passes at most this share of the false candidates that the best cuts do.
const WINS: f64 = 0.9;
/// The share of the final tracks that the later n-tuplets' classifier may cost.
const MAX_TRACK_LOSS: f64 = 0.003;

/// Its cuts are lowered by these factors until it costs no more. The CKF makes a true track of some impure n-tuplets.
const LOOSENINGS: [f32; 3] = [1.0, 0.4, 0.15];
/// The least numbers of hits that the cuts try.
const SIZES: Range<u32> = 3..11;

/// How a site's working point is set.
struct Demands {
    /// The edges of its bins, by the names of their features in alphabetical order. The logarithms are to base 2.
    bins: &'static [(&'static str, &'static [f64])],
    /// The feature that counts a candidate's hits.
    size: &'static str,
    /// The share of all true candidates that passes, and the least share in each bin.
    efficiency: [f64; 2],
    /// A candidate that is more likely true than this passes in any case.
    sure: f32,
}

const OF_NTUPLETS: Demands = Demands {
    bins: &[("log_cot", &[1.5]), ("log_curvature", &[-1.0]), ("pass", &[1.5, 2.5, 4.5])],
    size: "layers",
    efficiency: [0.99, 0.95],
    sure: 0.2,
};
/// The edges are a pT of 0.25, 0.5 and 1 GeV, an |η| of about 0.7 and 1.8, and a d0 of 1.9 mm.
const OF_TRACKS: Demands = Demands {
    bins: &[("log_cot", &[0.75, 2.0]), ("log_d0", &[1.0]), ("log_pt", &[-2.0, -1.0, 0.0])],
    size: "hits",
    efficiency: [0.975, 0.9],
    sure: 0.8,
};

/// A candidate, and what the network makes of it.
struct Judged {
    is_true: bool,
    /// The network's probability that it is true.
    chance: f32,
    bin: usize,
    /// The chain's own score, on which a cut would be made.
    score: f32,
    size: u32,
    pass: u32,
}

impl SelectorTrainer<'_> {
    /// The classifier at its working point, if it beats the cuts on rows that it was not trained on.
    pub(super) fn for_later_site(
        &self,
        site: Site,
        mut untuned: Untuned,
    ) -> Result<Option<Classifier>> {
        let demands = if site == Site::Tracks { &OF_TRACKS } else { &OF_NTUPLETS };
        let (unbinned, table) = (untuned.classifier()?, &untuned.classes.table);
        let [trained, unseen] =
            [&[Split::Training][..], &[Split::Validation, Split::Test]].map(|splits| {
                judge(site, demands, &unbinned, splits.iter().flat_map(|&split| table.part(split)))
            });
        let cuts = demands.cuts(trained.iter().chain(&unseen));
        let passing = Vec::from_iter(unseen.iter().filter(|row| row.chance >= cuts[row.bin]));
        let fakes = passing.iter().filter(|row| !row.is_true).count();
        let with_cuts = SIZES.map(|size| fakes_of_cuts(&unseen, size, passing.len() - fakes));
        let with_cuts = with_cuts.min().expect("there are sizes");
        self.progress.note(&format!(
            "of rows that it was not trained on, it passes {fakes} false ones, and the best cuts {with_cuts}"
        ));
        if fakes as f64 >= WINS * with_cuts as f64 {
            return Ok(self.leave_out(site, "cuts on the score and the hits do about as well"));
        }

        untuned.config.classifier.bins =
            demands.bins.iter().map(|&(name, edges)| (name.to_owned(), edges.to_vec())).collect();
        untuned.classes.binned = demands.bins.iter().map(|(name, _)| column(site, name)).collect();
        let mut loosened = |factor: f32| {
            untuned.config.classifier.least_scores = cuts.iter().map(|cut| factor * cut).collect();
            untuned.classifier()
        };
        if site == Site::Tracks {
            return loosened(1.0).map(Some);
        }
        let needed = (1.0 - MAX_TRACK_LOSS) * self.true_tracks(&self.tables);
        for factor in LOOSENINGS {
            let (classifier, mut trial) = (loosened(factor)?, self.tables.clone());
            trial.seeding.selector.insert(classifier.clone());
            if self.true_tracks(&trial) >= needed {
                return Ok(Some(classifier));
            }
        }
        Ok(self.leave_out(site, "it would lose tracks that the cuts find"))
    }

    /// The weight of the true tracks that the whole chain finds.
    fn true_tracks(&self, tables: &ChainTables) -> f64 {
        let rows = self.sample.rows(&tables.chain(), &tables.prompt_physics, Site::Tracks);
        rows.iter().map(|row| row[row.len() - 2..].iter().product::<f64>()).sum()
    }
}

impl Demands {
    /// The least chance that passes in each bin. All have the same, but for those that would lose too much by it.
    fn cuts<'a>(&self, rows: impl Iterator<Item = &'a Judged>) -> Vec<f32> {
        let mut bins =
            vec![Vec::new(); self.bins.iter().map(|(_, edges)| edges.len() + 1).product()];
        rows.filter(|row| row.is_true).for_each(|row| bins[row.bin].push(row.chance));
        let keeping = |mut chances: Vec<f32>, share: f64| {
            chances.sort_by(f32::total_cmp);
            chances.get(((1.0 - share) * chances.len() as f64) as usize).copied().unwrap_or(0.0)
        };
        let common = keeping(bins.concat(), self.efficiency[0]).min(self.sure);
        bins.into_iter().map(|chances| keeping(chances, self.efficiency[1]).min(common)).collect()
    }
}

/// The rows of false candidates, and those of true ones that count toward an efficiency.
fn judge<'a>(
    site: Site,
    demands: &Demands,
    model: &Classifier,
    rows: impl Iterator<Item = &'a [f64]>,
) -> Vec<Judged> {
    let width = model.positions().len();
    let rows = Vec::from_iter(rows.filter(|row| row[width + 1] == 1.0));
    let inputs = Vec::from_iter(rows.iter().flat_map(|row| &row[..width]).map(|&x| x as f32));
    let binned =
        Vec::from_iter(demands.bins.iter().map(|(name, edges)| (column(site, name), edges)));
    let [score, size, pass] = ["score", demands.size, "pass"].map(|name| column(site, name));
    let judged =
        rows.iter().zip(model.classification().classify(&inputs)).map(|(row, decision)| Judged {
            is_true: row[width] == 1.0,
            chance: decision.score,
            bin: binned.iter().fold(0, |bin, &(column, edges)| {
                bin * (edges.len() + 1) + edges.partition_point(|&edge| edge <= row[column])
            }),
            score: row[score] as f32,
            size: row[size] as u32,
            pass: row[pass] as u32,
        });
    judged.collect()
}

fn column(site: Site, name: &str) -> usize {
    site.usual_features().iter().position(|feature| feature.name == name).expect("the site has it")
}

/// The fewest false candidates that pass with so many true ones, where each pass has a cut on its score, and drops those
/// below this size first.
fn fakes_of_cuts(rows: &[Judged], size: u32, wanted: usize) -> usize {
    let mut passes = BTreeMap::<u32, Vec<&Judged>>::new();
    rows.iter().for_each(|row| passes.entry(row.pass).or_default().push(row));
    let all_true = rows.iter().filter(|row| row.is_true).count();
    // For each number of true candidates that the passes so far lose: the most false ones that they can drop with them.
    let mut dropped = vec![0; all_true - wanted + 1];
    for mut own in passes.into_values() {
        own.sort_by(|a, b| {
            (a.size >= size).cmp(&(b.size >= size)).then(a.score.total_cmp(&b.score))
        });
        let below_true = Vec::from_iter(own.split(|row| row.is_true).scan(0, |sum, fakes| {
            *sum += fakes.len();
            Some(*sum)
        }));
        let best = |lost: usize| {
            below_true
                .iter()
                .zip(dropped[..=lost].iter().rev())
                .map(|(here, before)| here + before)
                .max()
        };
        dropped = (0..dropped.len()).filter_map(best).collect();
    }
    rows.len() - all_true - dropped[dropped.len() - 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cuts_lose_their_true_candidates_where_that_drops_most_fakes() {
        // From the lowest score up, with a capital for each true candidate.
        let rows = ["fTfTT", "TTfffT"].iter().zip(0..).flat_map(|(letters, pass)| {
            let row = move |(rank, letter)| Judged {
                is_true: letter == 'T',
                chance: 0.0,
                bin: 0,
                score: rank as f32,
                size: if letter == 'T' { 5 } else { 4 },
                pass,
            };
            letters.chars().enumerate().map(row)
        });
        let rows = Vec::from_iter(rows);
        assert_eq!([6, 5, 4, 3].map(|wanted| fakes_of_cuts(&rows, 3, wanted)), [4, 3, 1, 0]);
        assert_eq!(fakes_of_cuts(&rows, 5, 6), 0);
    }
}
