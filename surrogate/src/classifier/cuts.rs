//! The working point: for each bin, the cut that keeps the wanted share of the signal.

use gainsmith_files::Invalid;
use serde::{Deserialize, Serialize};

use super::log_odds;
use crate::table::Column;

/// The most bins of all columns together.
const MAX_BINS: usize = 256;
/// A column without edges gets this many bins of equal signal.
const USUAL_BINS: usize = 4;
/// A float holds every accumulator below this.
pub(crate) const EXACT_IN_F32: u64 = 1 << 24;

/// The cuts of a classifier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkingPoint {
    /// The share of the signal that should pass in each bin. It is 0 for a model whose cuts were given, or
    /// that was imported without a label and cuts at a score of 0.5.
    pub efficiency: f64,
    /// The columns that the bins are of. The last runs fastest.
    pub axes: Vec<Axis>,
    /// For each bin, the least accumulator that passes.
    pub cuts: Vec<i32>,
    /// For each bin, the least log-odds that pass in the float network, and in the rounded one.
    pub earlier_cuts: [Vec<f32>; 2],
    /// The validation rows of signal from which each cut was set. Weighted rows count for fewer.
    pub signal_rows: Vec<f64>,
    /// For each bin, the least score that passes, if the user gave those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<f32>,
}

/// A column on which the cut depends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The column's position among the model's inputs.
    pub input: usize,
    /// The edges between the bins. A value on an edge belongs to the bin above, and the outer bins have no end.
    pub edges: Vec<f32>,
}

impl Axis {
    /// An axis with those of the `edges` beyond which the `signal` has at least `fewest` values, so that they may be
    /// given with the ends or without.
    pub(super) fn new(input: usize, edges: &[f64], mut signal: Vec<f32>, fewest: usize) -> Self {
        signal.sort_by(f32::total_cmp);
        let mut edges = Vec::from_iter(edges.iter().map(|&edge| edge as f32));
        if edges.is_empty() {
            edges.extend((1..USUAL_BINS).filter_map(|k| signal.get(k * signal.len() / USUAL_BINS)));
        }
        edges.dedup();
        edges.retain(|&edge| {
            let below = signal.partition_point(|&x| x < edge);
            below.min(signal.len() - below) >= fewest
        });
        Self { input, edges }
    }
}

impl WorkingPoint {
    /// A working point with every cut at zero.
    pub(super) fn unset(efficiency: f64, axes: Vec<Axis>) -> Result<Self, Invalid> {
        let (cuts, earlier_cuts, signal_rows, given) = Default::default();
        let point = Self { efficiency, axes, cuts, earlier_cuts, signal_rows, given };
        let bins = point.bins();
        Invalid::unless_in("the number of bins", bins, 1..=MAX_BINS)?;
        let earlier_cuts = [vec![0.0; bins], vec![0.0; bins]];
        Ok(Self { cuts: vec![0; bins], earlier_cuts, signal_rows: vec![0.0; bins], ..point })
    }

    /// Puts each cut at its given score, or else at 0.5. A model cuts on 2²⁴ times its score, or on an accumulator whose
    /// log-odds have this scale and offset.
    pub(crate) fn cut_at_scores(&mut self, accumulator: Option<[f32; 2]>) {
        for bin in 0..self.cuts.len() {
            let score = self.given.get(bin).copied().unwrap_or(0.5);
            let odds = log_odds(score) - accumulator.map_or(0.0, |[_, offset]| offset);
            let (cut, most) = (
                accumulator.map_or(score * EXACT_IN_F32 as f32, |[scale, _]| odds / scale),
                EXACT_IN_F32 as f32,
            );
            self.cuts[bin] = cut.ceil().clamp(-most, most) as i32;
            self.earlier_cuts.iter_mut().for_each(|cuts| cuts[bin] = odds);
        }
    }

    /// Whether the cuts were set from labelled rows.
    pub(crate) fn has_efficiency(&self) -> bool {
        self.efficiency > 0.0
    }

    /// The bin of a row of the model's inputs.
    pub fn bin(&self, row: &[f32]) -> usize {
        self.axes.iter().fold(0, |bin, Axis { input, edges }| {
            bin * (edges.len() + 1) + edges.partition_point(|&edge| edge <= row[*input])
        })
    }

    /// A bin in words, such as `0<=eta<1.5`. It is empty if there is only one.
    pub fn name(&self, mut bin: usize, inputs: &[Column]) -> String {
        let mut parts = Vec::new();
        for Axis { input, edges } in self.axes.iter().rev().filter(|axis| !axis.edges.is_empty()) {
            let (place, name) = (bin % (edges.len() + 1), &inputs[*input].name);
            parts.push(match (place.checked_sub(1).map(|k| edges[k]), edges.get(place)) {
                (Some(low), Some(high)) => format!("{low}<={name}<{high}"),
                (Some(low), None) => format!("{name}>={low}"),
                (None, _) => format!("{name}<{}", edges[0]),
            });
            bin /= edges.len() + 1;
        }
        parts.reverse();
        parts.join(",")
    }

    fn bins(&self) -> usize {
        self.axes.iter().fold(1, |bins: usize, axis| bins.saturating_mul(axis.edges.len() + 1))
    }

    /// Sets every cut from the signal's rows, each with its bin and its weight, and what each stage cuts
    /// on. A bin without any gets the cut of all.
    pub(super) fn set(&mut self, rows: &[(usize, f64)], stages: [Vec<f32>; 3]) {
        let in_bin = |bin: usize| {
            let inside = Vec::from_iter((0..rows.len()).filter(|&row| rows[row].0 == bin));
            if inside.is_empty() { Vec::from_iter(0..rows.len()) } else { inside }
        };
        let members = Vec::from_iter((0..self.bins()).map(in_bin));
        let [float, rounded, sums] = stages.map(|outputs| {
            let scored =
                |inside: &Vec<usize>| inside.iter().map(|&k| (outputs[k], rows[k].1)).collect();
            Vec::from_iter(members.iter().map(|inside| cut(scored(inside), self.efficiency)))
        });
        (self.earlier_cuts, self.cuts) =
            ([float, rounded], sums.iter().map(|&sum| sum as i32).collect());
        let weights = |bin: usize| rows.iter().filter(move |row| row.0 == bin).map(|row| row.1);
        self.signal_rows = (0..self.bins()).map(|bin| effective_rows(weights(bin))).collect();
    }

    pub(crate) fn is_valid_for(&self, inputs: usize) -> bool {
        let Self { efficiency, axes, cuts, earlier_cuts: [float, rounded], signal_rows, .. } = self;
        let is_sound = |Axis { input, edges }: &Axis| {
            *input < inputs && edges.is_sorted() && edges.iter().all(|edge| edge.is_finite())
        };
        (0.0..1.0).contains(efficiency)
            && axes.iter().all(is_sound)
            && [cuts.len(), float.len(), rounded.len(), signal_rows.len()] == [self.bins(); 4]
            && cuts.iter().all(|cut| u64::from(cut.unsigned_abs()) <= EXACT_IN_F32)
    }
}

/// The number of unweighted rows that would tell as much.
fn effective_rows(weights: impl Iterator<Item = f64>) -> f64 {
    let [sum, squares] = weights.fold([0.0; 2], |[sum, squares], w| [sum + w, squares + w * w]);
    if squares > 0.0 { sum * sum / squares } else { 0.0 }
}

/// The highest of these weighted outputs that new rows are expected to reach with this efficiency. Of n rows, the
/// k-th lowest has k/(n + 1) of new ones below it.
fn cut(mut rows: Vec<(f32, f64)>, efficiency: f64) -> f32 {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = rows.iter().map(|row| row.1).sum();
    let usual = total / effective_rows(rows.iter().map(|row| row.1));
    let mut spare = (1.0 - efficiency) * (total + usual) - usual * (1.0 - 1e-9);
    let kept = rows.iter().find(|row| {
        spare -= row.1;
        spare < 0.0
    });
    kept.or(rows.last()).map_or(0.0, |row| row.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_expects_new_rows_and_counts_weights() {
        let rows = |weight: fn(i32) -> f64| Vec::from_iter((1..=99).map(|k| (k as f32, weight(k))));
        assert_eq!([0.9, 0.99, 0.999].map(|share| cut(rows(|_| 3.0), share)), [10.0, 1.0, 1.0]);
        assert_eq!(cut(rows(|k| if k < 50 { 1e-9 } else { 1.0 }), 0.9), 54.0);
    }

    #[test]
    fn bins_are_the_same_with_their_outer_edges_or_without() {
        let signal = Vec::from_iter((0..1000).map(|k| k as f32 / 100.0));
        let axis = |input, edges: &[f64]| Axis::new(input, edges, signal.clone(), 5);
        assert_eq!(axis(0, &[0.0, 2.0, 5.0, 10.0]), axis(0, &[2.0, 5.0]));
        assert_eq!(axis(0, &[]).edges, [2.5, 5.0, 7.5]);
        let point = WorkingPoint::unset(0.9, vec![axis(1, &[2.0, 5.0]), axis(0, &[1.0])]).unwrap();
        let inputs = ["a", "b"].map(|name| Column::new(name, false));
        assert_eq!(point.name(point.bin(&[0.5, 2.0]), &inputs), "2<=b<5,a<1");
    }
}
