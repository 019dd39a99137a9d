//! Training rows for a classifier. Every class is drawn equally often, so that a rare signal is learned as well as
//! its background.

use gainsmith_quantize::{Batch, DMatrix, Examples, Objective};
use rand::RngExt;
use rand_distr::weighted::WeightedAliasIndex;

use super::model::outputs_for;
use crate::batches::batch_rng;

/// Encoded rows, each with the position of its class and its weight.
pub(super) struct Labelled {
    pub codes: Vec<u8>,
    pub rows: Vec<(usize, f64)>,
}

pub(super) struct ClassExamples {
    inputs: usize,
    codes: Vec<u8>,
    classes: Vec<Class>,
    /// The positions of the classes that should pass.
    signal: Vec<usize>,
    validation: Batch,
}

struct Class {
    /// The class's training rows, and the chance of each.
    rows: Vec<usize>,
    sampler: WeightedAliasIndex<f64>,
    /// The class's share of the weight of all training rows.
    share: f64,
}

impl ClassExamples {
    /// Gives `None` unless each class has weight among the training rows.
    pub fn new(
        training: Labelled,
        validation: &Labelled,
        classes: usize,
        signal: Vec<usize>,
    ) -> Option<Self> {
        let total: f64 = training.rows.iter().map(|row| row.1).sum();
        let class = |class: usize| {
            let rows =
                Vec::from_iter((0..training.rows.len()).filter(|&k| training.rows[k].0 == class));
            let weights = Vec::from_iter(rows.iter().map(|&k| training.rows[k].1));
            let share = weights.iter().sum::<f64>() / total;
            Some(Class { rows, sampler: WeightedAliasIndex::new(weights).ok()?, share })
        };
        let mut examples = Self {
            inputs: training.codes.len().checked_div(training.rows.len())?,
            classes: (0..classes).map(class).collect::<Option<_>>()?,
            codes: training.codes,
            signal,
            validation: Batch::default(),
        };
        let (mut batch, mut sums) = (Batch::default(), vec![0.0; classes]);
        validation.rows.iter().for_each(|&(class, weight)| sums[class] += weight);
        let each = validation.rows.len() as f64 / classes as f64;
        for &(class, weight) in &validation.rows {
            examples.push_label(&mut batch, class, each * weight / sums[class]);
        }
        examples.validation = Batch { codes: validation.codes.clone(), ..batch };
        Some(examples)
    }

    /// What turns the log-odds among evenly drawn classes into those among the true rows.
    pub fn offsets(&self) -> Vec<f32> {
        let others = self.classes.iter().map(|class| class.share);
        let odds = [self.share(true) / self.share(false)].into_iter().chain(others);
        odds.take(outputs_for(self.classes.len())).map(|odds| odds.ln() as f32).collect()
    }

    /// The share of the signal, or of the background.
    fn share(&self, of_signal: bool) -> f64 {
        let classes =
            self.classes.iter().enumerate().filter(|(k, _)| self.signal.contains(k) == of_signal);
        classes.map(|(_, class)| class.share).sum()
    }

    /// To the first output the signal is half of all rows, and the classes keep their true shares of either half.
    fn push_label(&self, batch: &mut Batch, class: usize, weight: f64) {
        let (count, is_signal) = (self.classes.len(), self.signal.contains(&class));
        let share = self.classes[class].share / self.share(is_signal);
        batch.targets.push(if is_signal { 1.0 } else { -1.0 });
        batch.weights.push((weight * 0.5 * count as f64 * share) as f32);
        if count > 2 {
            batch.targets.extend((0..count).map(|k| f32::from(k == class)));
            batch.weights.push(weight as f32);
        }
    }
}

impl Examples for ClassExamples {
    fn inputs(&self) -> usize {
        self.inputs
    }

    fn loss_terms(&self) -> DMatrix<f32> {
        let outputs = outputs_for(self.classes.len());
        DMatrix::identity(outputs, outputs)
    }

    fn draw(&self, seed: u64, index: u64, rows: usize) -> Batch {
        let (mut rng, mut batch) = (batch_rng(seed, index), Batch::default());
        let first = rng.random_range(0..self.classes.len());
        for class in (first..first + rows).map(|k| k % self.classes.len()) {
            let row = self.classes[class].rows[rng.sample(&self.classes[class].sampler)];
            batch.codes.extend(&self.codes[row * self.inputs..][..self.inputs]);
            self.push_label(&mut batch, class, 1.0);
        }
        batch
    }

    fn validation(&self) -> &Batch {
        &self.validation
    }

    fn objective(&self) -> Objective {
        Objective::CrossEntropy
    }
}
