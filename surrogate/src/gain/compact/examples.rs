//! Training rows for the compact encoding. The target is known for every ρ², so the tracks show only where an
//! error costs most.

use gainsmith_quantize::{Batch, DMatrix, Examples};
use rand::RngExt;

use super::{Compact, Innovation, target};
use crate::batches::batch_rng;
use crate::gain::sample::MAX_FILTER_WEIGHT;
use crate::ramp::{Ramp, best_cuts};
use crate::{Loss, Sample, Settings};

/// The number of bins of ρ².
const BINS: usize = 64;
/// A bin shares its weight with this many on either side, since a few rare updates carry most of it.
const BLUR: usize = 4;

pub(crate) struct CompactExamples {
    pub encoding: Compact,
    /// The weight of a squared error in each bin, for rows that are drawn evenly.
    weights: [f64; BINS],
    validation: Batch,
}

impl CompactExamples {
    /// Gives `None` if the training or the validation samples have no update inside the domain.
    pub fn new(settings: &Settings, training: &[Sample], validation: &[Sample]) -> Option<Self> {
        let mut encoding = Compact {
            max_rho_squared: settings.max_rho.powi(2) as f32,
            max_magnification: settings.max_magnification as f32,
            ramps: Vec::new(),
        };
        let weighted = |sample: &Sample| {
            let v = sample.local_covariance()?;
            let update = encoding.innovation(&sample.predicted.covariance, v)?;
            let weight = cost(&update, settings, &sample.sensitivity()?);
            update.is_benign(target(update.rho_squared)).then_some((update.rho_squared, weight))
        };
        let [training, validation] = [training, validation]
            .map(|samples| Vec::from_iter(samples.iter().filter_map(weighted)));
        if training.is_empty() || validation.is_empty() {
            return None;
        }

        let (width, mut sums) = (f64::from(encoding.max_rho_squared) / BINS as f64, [0.0; BINS]);
        for &(rho_squared, weight) in &training {
            let bin = ((f64::from(rho_squared) / width) as usize).min(BINS - 1);
            sums[bin] += weight * BINS as f64 / training.len() as f64;
        }
        let mean = |bins: &[f64]| bins.iter().sum::<f64>() / bins.len() as f64;
        let even = if mean(&sums) > 0.0 { settings.coverage * mean(&sums) } else { 1.0 };
        let weights = std::array::from_fn(|bin| {
            even + mean(&sums[bin.saturating_sub(BLUR)..(bin + BLUR + 1).min(BINS)])
        });

        // An error of ρ² enters y times y².
        let slope = |bin: usize| f64::from(target(((bin as f64 + 0.5) * width) as f32)).powi(2);
        let costs: [f64; BINS] = std::array::from_fn(|bin| weights[bin] * slope(bin).powi(2));
        let (_, ends) = best_cuts(&costs, settings.inputs).pop()?;
        let ramp = |ends: &[usize]| Ramp::new(0, ends[0] as f64 * width, ends[1] as f64 * width);
        encoding.ramps = ends.windows(2).map(ramp).collect();
        Some(Self { validation: batch(&encoding, validation), encoding, weights })
    }
}

impl Examples for CompactExamples {
    fn inputs(&self) -> usize {
        self.encoding.ramps.len()
    }

    fn loss_terms(&self) -> DMatrix<f32> {
        DMatrix::identity(1, 1)
    }

    fn draw(&self, seed: u64, index: u64, rows: usize) -> Batch {
        let mut rng = batch_rng(seed, index);
        let row = |share: f32| {
            (share * self.encoding.max_rho_squared, self.weights[(share * BINS as f32) as usize])
        };
        batch(&self.encoding, (0..rows).map(|_| row(rng.random())))
    }

    fn validation(&self) -> &Batch {
        &self.validation
    }
}

fn batch(encoding: &Compact, rows: impl IntoIterator<Item = (f32, f64)>) -> Batch {
    let mut batch = Batch::default();
    for (rho_squared, weight) in rows {
        batch.codes.extend(encoding.ramps.iter().map(|ramp| ramp.code(&[rho_squared])));
        batch.targets.push(target(rho_squared));
        batch.weights.push(weight as f32);
    }
    batch
}

/// What a squared error of y costs in one update. `sensitivity` is the cost of a unit of variance added to each
/// parameter.
fn cost(update: &Innovation, settings: &Settings, sensitivity: &[f64; 6]) -> f64 {
    let loss = settings.loss.unwrap_or(Loss::Filter);
    if loss == Loss::Plain {
        return 1.0;
    }
    let (s, w) = (update.s.map(f64::from), update.inverse(0.0).map(f64::from));
    let of_row = |(b, sensitivity): (&[f32; 2], &f64)| {
        let [b0, b1] = b.map(|b| f64::from(b) * f64::from(update.rho_squared));
        let [k0, k1] = [0, 1].map(|j| b0 * w[j] + b1 * w[j + 1]);
        let variance = k0 * k0 * s[0] + 2.0 * k0 * k1 * s[1] + k1 * k1 * s[2];
        let in_filter = (variance * sensitivity * settings.filter_weight).min(MAX_FILTER_WEIGHT);
        (k0 * k0 + k1 * k1) / 12.0 + if loss == Loss::Filter { in_filter } else { 0.0 }
    };
    update.b.iter().zip(sensitivity).map(of_row).sum()
}
