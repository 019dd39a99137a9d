//! Training rows for the residual encoding, drawn where the tracks say that accuracy matters.

use gainsmith_quantize::{Batch, DMatrix, Examples};
use rand::RngExt;
use rand_distr::weighted::WeightedAliasIndex;

use super::density::{self, Density, PAIRS, RHO_BINS, T_BINS, Weights};
use super::{Domain, FEATURES, Normalised, Residual, knots, targets};
use crate::batches::batch_rng;
use crate::{Loss, OUTPUTS, Sample, Settings};

/// The amplification limit is this many times that of the update at the 99.9th percentile.
const AMPLIFICATION_MARGIN: f32 = 2.0;
/// An amplification below this is harmless, however little of it the data show.
const HARMLESS_AMPLIFICATION: f32 = 100.0;

pub(crate) struct ResidualExamples {
    pub encoding: Residual,
    density: Density,
    rho: Sampler,
    /// The samplers of t, by pair and bin of |ρ|.
    t: Vec<Vec<Sampler>>,
    /// The weights by pair, bin of |ρ| and bin of t. Each is divided by the chance of its draw, so that the
    /// expected loss is the density's.
    weights: Vec<[f32; 3]>,
    validation: Batch,
}

/// Draws a bin with a chance that grows as the square root of its weight: a middle way between
/// spending every row on the costliest bins and letting their rare rows swamp a batch.
struct Sampler {
    table: WeightedAliasIndex<f64>,
    inverse_chances: Vec<f64>,
}

impl Sampler {
    fn new(weights: impl Iterator<Item = f64>) -> Option<Self> {
        let odds: Vec<f64> = weights.map(f64::sqrt).collect();
        let total: f64 = odds.iter().sum();
        let inverse_chances = odds.iter().map(|odds| total / odds).collect();
        Some(Self { table: WeightedAliasIndex::new(odds).ok()?, inverse_chances })
    }
}

impl ResidualExamples {
    /// Gives `None` if the training or the validation samples have no update inside the domain.
    pub fn new(settings: &Settings, training: &[Sample], validation: &[Sample]) -> Option<Self> {
        let domain = domain(settings, training)?;
        let loss = settings.loss.unwrap_or(Loss::Filter);
        let weighted = |sample: &Sample| {
            let update = normalise(sample).filter(|update| update.is_inside(&domain))?;
            let features = update.features();
            let sensitivity =
                sample.sensitivity()?.map(|sensitivity| sensitivity * settings.filter_weight);
            update
                .is_benign(&targets(&features), &domain)
                .then(|| (features, density::weights(&update, loss, &sensitivity)))
        };
        let [training, validation] = [training, validation]
            .map(|samples| samples.iter().filter_map(weighted).collect::<Vec<_>>());
        if training.is_empty() || validation.is_empty() {
            return None;
        }

        let density = Density::new(&training, domain.max_rho.into(), settings.coverage);
        let total = |cells: &[Weights]| cells.as_flattened().iter().sum::<f64>();
        let of_bin = |bin: usize| density.cells.iter().map(|pair| total(&pair[bin])).sum();
        let rho = Sampler::new((0..RHO_BINS).map(of_bin))?;
        let sampler = |row: &[Weights; T_BINS]| Sampler::new(row.iter().map(|w| w.iter().sum()));
        let samplers = |pair: &[_; RHO_BINS]| pair.iter().map(sampler).collect();
        let t: Vec<Vec<Sampler>> = density.cells.iter().map(samplers).collect::<Option<_>>()?;
        let mut weights = Vec::new();
        for (cells, samplers) in density.cells.iter().zip(&t) {
            for ((cells, sampler), of_rho) in cells.iter().zip(samplers).zip(&rho.inverse_chances) {
                for (cell, of_t) in cells.iter().zip(&sampler.inverse_chances) {
                    weights.push(cell.map(|weight| (weight * (of_rho * of_t)) as f32));
                }
            }
        }
        let encoding = Residual { domain, ramps: knots::place(&density, settings.inputs) };
        let mut batch = Batch::default();
        for (features, weights) in &validation {
            let weights = weights.map(|pair| pair.map(|weight| weight as f32));
            push_row(&mut batch, &encoding, features, &weights);
        }
        Some(Self { encoding, density, rho, t, weights, validation: batch })
    }
}

impl Examples for ResidualExamples {
    fn inputs(&self) -> usize {
        self.encoding.ramps.len()
    }

    /// For each pair: its first output, its second, and their sum.
    fn loss_terms(&self) -> DMatrix<f32> {
        DMatrix::from_fn(OUTPUTS, 3 * PAIRS, |output, term| {
            f32::from(output / 2 == term / 3 && term % 3 != 1 - output % 2)
        })
    }

    fn draw(&self, seed: u64, index: u64, rows: usize) -> Batch {
        let mut rng = batch_rng(seed, index);
        let draw = |_| {
            let rho_bin = rng.sample(&self.rho.table);
            let mut features =
                [self.density.rho(rho_bin as f64 + rng.random::<f64>()) as f32; FEATURES];
            let t_bins: [usize; PAIRS] = std::array::from_fn(|pair| {
                let t_bin = rng.sample(&self.t[pair][rho_bin].table);
                if pair >= 2 {
                    features[pair - 1] =
                        Density::t(t_bin as f64 + f64::from(rng.random::<f32>())) as f32;
                }
                t_bin
            });
            (features, rho_bin, t_bins)
        };
        // The weights are looked up apart from the draws, whose branches cannot be predicted.
        let (drawn, mut batch) = (Vec::from_iter((0..rows).map(draw)), Batch::default());
        batch.codes.reserve(rows * self.inputs());
        batch.targets.reserve(rows * OUTPUTS);
        batch.weights.reserve(rows * 3 * PAIRS);
        for (features, rho_bin, t_bins) in drawn {
            let weights = std::array::from_fn(|pair| {
                self.weights[(pair * RHO_BINS + rho_bin) * T_BINS + t_bins[pair]]
            });
            push_row(&mut batch, &self.encoding, &features, &weights);
        }
        batch
    }

    fn validation(&self) -> &Batch {
        &self.validation
    }
}

fn push_row(
    batch: &mut Batch,
    encoding: &Residual,
    features: &[f32; FEATURES],
    weights: &[[f32; 3]; PAIRS],
) {
    batch.codes.extend(encoding.ramps.iter().map(|ramp| ramp.code(features)));
    batch.targets.extend(targets(features));
    batch.weights.extend(weights.as_flattened());
}

fn normalise(sample: &Sample) -> Option<Normalised> {
    Normalised::new(&sample.predicted.covariance, sample.local_covariance()?)
}

fn domain(settings: &Settings, training: &[Sample]) -> Option<Domain> {
    let mut domain = Domain {
        max_rho: settings.max_rho as f32,
        max_amplification: 1e30,
        max_magnification: settings.max_magnification as f32,
    };
    let inside = training.iter().filter_map(normalise).filter(|update| update.is_inside(&domain));
    let mut amplifications: Vec<f32> = inside.map(|update| update.amplification()).collect();
    let rank = amplifications.len().checked_sub(1)? * 999 / 1000;
    let high = *amplifications.select_nth_unstable_by(rank, f32::total_cmp).1;
    domain.max_amplification = (AMPLIFICATION_MARGIN * high).max(HARMLESS_AMPLIFICATION).ceil();
    Some(domain)
}
