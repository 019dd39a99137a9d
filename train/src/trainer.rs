//! The course of training: float, calibration, then quantisation-aware.

use gainsmith_files::Validate;
use gainsmith_quantize::{
    Batch, DMatrix, Examples, FloatNetwork, IntNetwork, LossPoint, Quantizer, calibrate,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::graph::Graph;
use crate::soap::Soap;
use crate::{Error, Settings};

/// The rows on which activations are measured and final candidates compared.
const SAMPLE_ROWS: usize = 32_768;
/// The index of that sample among the batches, which no step has.
const SAMPLE_INDEX: u64 = u64::MAX;
/// Steps between measurements of the activations for the quantizer, and the rows of each.
const REMEASURE: (u64, usize) = (500, 4096);
/// Points on the loss curve of each stage.
const CURVE_POINTS: u64 = 60;
/// Each of the last steps rounds the weights a little differently. The best of this many is kept.
const CANDIDATES: u64 = 32;
/// A stage that ends with this many times the loss that it began with has diverged.
const RUIN: f64 = 1e3;

/// The network at each stage.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// After float training.
    pub float: FloatNetwork,
    /// That network calibrated and rounded: post-training quantisation.
    pub calibrated: IntNetwork,
    /// After quantisation-aware training: the result.
    pub integer: IntNetwork,
    /// The loss curves.
    pub history: Vec<LossPoint>,
}

/// Where training stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The steps done, over both stages.
    pub step: u64,
    /// Whether this is quantisation-aware training.
    pub quantized: bool,
    /// The mean loss of the latest batches.
    pub loss: f64,
}

/// Trains a network, and calls `report` after each step.
pub fn train(
    examples: &dyn Examples,
    settings: &Settings,
    mut report: impl FnMut(Progress),
) -> Result<Trained, Error> {
    settings.validate()?;
    let sample = examples.draw(settings.seed, SAMPLE_INDEX, SAMPLE_ROWS);
    let mut trainer = Trainer::new(examples, settings, &sample, &mut report);

    let float = trainer.float_stage(trainer.first_network()?)?;
    let (scaled, quantizer) = calibrate(&float, &sample.codes);
    let calibrated = quantizer.quantize(&scaled).map_err(|_| Error::Diverged(trainer.step))?;
    let integer = trainer.integer_stage(scaled, quantizer, calibrated.clone())?;
    Ok(Trained { float, calibrated, integer, history: trainer.history })
}

struct Trainer<'a> {
    examples: &'a dyn Examples,
    settings: &'a Settings,
    sample: &'a Batch,
    report: &'a mut dyn FnMut(Progress),
    terms: DMatrix<f32>,
    /// The mean and the standard deviation of each target. The output layer starts at the one and
    /// steps in units of the other, so that targets of any size train alike.
    targets: Vec<(f32, f32)>,
    step: u64,
    history: Vec<LossPoint>,
}

/// One stage's optimiser, and the losses since its last point on the curve.
struct Stage {
    quantized: bool,
    steps: u64,
    peak_rate: f64,
    done: u64,
    optimisers: Vec<Soap>,
    losses: Vec<f64>,
    recent_loss: f64,
}

impl Stage {
    fn new(network: &FloatNetwork, quantized: bool, steps: u64, peak_rate: f64) -> Self {
        let optimisers = network.layers().iter().map(|layer| Soap::new(layer.shape())).collect();
        Self {
            quantized,
            steps,
            peak_rate,
            done: 0,
            optimisers,
            losses: Vec::new(),
            recent_loss: 0.0,
        }
    }
}

impl<'a> Trainer<'a> {
    fn new(
        examples: &'a dyn Examples,
        settings: &'a Settings,
        sample: &'a Batch,
        report: &'a mut dyn FnMut(Progress),
    ) -> Self {
        let terms = examples.loss_terms();
        let targets = DMatrix::from_column_slice(
            terms.nrows(),
            sample.targets.len() / terms.nrows(),
            &sample.targets,
        );
        let moments = |row: usize| {
            let values = targets.row(row).map(f64::from);
            (values.mean() as f32, values.variance().sqrt() as f32)
        };
        let targets = (0..terms.nrows()).map(moments).collect();
        Self { examples, settings, sample, report, terms, targets, step: 0, history: Vec::new() }
    }

    fn float_stage(&mut self, mut network: FloatNetwork) -> Result<FloatNetwork, Error> {
        let loss = |network: &FloatNetwork, trainer: &Self| {
            Graph::float(network, &trainer.sample.codes).loss(trainer.sample, &trainer.terms)
        };
        let untrained = loss(&network, self);
        let mut stage =
            Stage::new(&network, false, self.settings.float_steps, self.settings.learning_rate);
        while stage.done < stage.steps {
            network = self.advance(&mut stage, &network, |codes| Graph::float(&network, codes))?;
        }
        self.unless_ruined(untrained, loss(&network, self)).map(|()| network)
    }

    /// A stage can diverge and stay finite.
    fn unless_ruined(&self, loss_before: f64, loss_after: f64) -> Result<(), Error> {
        if loss_after <= RUIN * loss_before + 1e-30 {
            Ok(())
        } else {
            Err(Error::Diverged(self.step))
        }
    }

    /// The float weights go on learning, but every forward pass is that of their integer form.
    fn integer_stage(
        &mut self,
        mut latent: FloatNetwork,
        mut quantizer: Quantizer,
        calibrated: IntNetwork,
    ) -> Result<IntNetwork, Error> {
        let mut stage =
            Stage::new(&latent, true, self.settings.qat_steps, self.settings.qat_learning_rate);
        let mut integer = calibrated.clone();
        let start = self.score(&calibrated);
        let mut best = (start, calibrated);
        while stage.done < stage.steps {
            latent = self.advance(&mut stage, &latent, |codes| Graph::integer(&integer, codes))?;
            if stage.done.is_multiple_of(REMEASURE.0) {
                let rows = (REMEASURE.1 * latent.inputs()).min(self.sample.codes.len());
                quantizer = Quantizer::new(&latent, &self.sample.codes[..rows]);
            }
            integer = quantizer.quantize(&latent).map_err(|_| Error::Diverged(self.step))?;
            if stage.steps - stage.done < CANDIDATES {
                let score = self.score(&integer);
                if score < best.0 {
                    best = (score, integer.clone());
                }
            }
        }
        self.unless_ruined(start, self.score(&integer)).map(|()| best.1)
    }

    /// One step of the optimiser on `network`, along the gradient of the graph that `forward` builds.
    fn advance(
        &mut self,
        stage: &mut Stage,
        network: &FloatNetwork,
        forward: impl Fn(&[u8]) -> Graph,
    ) -> Result<FloatNetwork, Error> {
        let batch = self.examples.draw(self.settings.seed, self.step, self.settings.batch);
        let (loss, mut gradients) = forward(&batch.codes).loss_and_gradient(&batch, &self.terms);
        if !loss.is_finite() {
            return Err(Error::Diverged(self.step));
        }
        let rate =
            (stage.peak_rate * self.settings.schedule.factor(stage.done, stage.steps)) as f32;
        self.scale_outputs(&mut gradients);
        let mut directions: Vec<_> = stage
            .optimisers
            .iter_mut()
            .zip(&gradients)
            .map(|(soap, g)| soap.direction(g))
            .collect();
        self.scale_outputs(&mut directions);
        let layers = network
            .layers()
            .iter()
            .zip(directions)
            .map(|(layer, direction)| layer - direction * rate);

        (self.step, stage.done) = (self.step + 1, stage.done + 1);
        self.record(stage, loss, forward)?;
        FloatNetwork::new(layers.collect()).map_err(|_| Error::Diverged(self.step))
    }

    fn record(
        &mut self,
        stage: &mut Stage,
        loss: f64,
        forward: impl Fn(&[u8]) -> Graph,
    ) -> Result<(), Error> {
        let (step, quantized) = (self.step, stage.quantized);
        stage.recent_loss += (loss - stage.recent_loss) / stage.done.min(200) as f64;
        (self.report)(Progress { step, quantized, loss: stage.recent_loss });
        stage.losses.push(loss);
        if stage.done.is_multiple_of(stage.steps.div_ceil(CURVE_POINTS))
            || stage.done == stage.steps
        {
            let training = stage.losses.iter().sum::<f64>() / stage.losses.len() as f64;
            let rows = self.examples.validation();
            let validation = forward(&rows.codes).loss(rows, &self.terms);
            if !validation.is_finite() {
                return Err(Error::Diverged(step));
            }
            self.history.push(LossPoint { step, quantized, training, validation });
            stage.losses.clear();
        }
        Ok(())
    }

    /// The validation rows alone are too few to choose by: a handful of them carry their loss.
    fn score(&self, network: &IntNetwork) -> f64 {
        let loss = |rows: &Batch| Graph::integer(network, &rows.codes).loss(rows, &self.terms);
        loss(self.sample) + loss(self.examples.validation())
    }

    fn scale_outputs(&self, layers: &mut [DMatrix<f32>]) {
        let Some(output) = layers.last_mut() else { return };
        output
            .column_iter_mut()
            .zip(&self.targets)
            .for_each(|(mut neuron, (_, spread))| neuron *= *spread);
    }

    /// Random weights, with each hidden neuron's knee on a row of the sample, so that none starts dead.
    fn first_network(&self) -> Result<FloatNetwork, Error> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.settings.seed);
        let inputs = self.examples.inputs();
        let codes = self
            .sample
            .codes
            .iter()
            .map(|&code| f32::from(code) / gainsmith_quantize::CODES_PER_UNIT);
        let mut values =
            DMatrix::from_row_iterator((self.sample.codes.len() / inputs).min(1024), inputs, codes);
        let mut layers = Vec::new();
        for &width in &self.settings.widths {
            let bound = (3.0 / values.ncols() as f32).sqrt();
            let weights =
                DMatrix::from_fn(values.ncols(), width, |_, _| rng.random_range(-bound..bound));
            values *= &weights;
            let mut layer = weights.clone().insert_row(weights.nrows(), 0.0);
            for (neuron, mut sums) in values.column_iter_mut().enumerate() {
                let bias = -0.5 * (sums.mean() + sums[rng.random_range(0..sums.len())]) + 0.1;
                layer[(weights.nrows(), neuron)] = bias;
                sums.apply(|sum| *sum = (*sum + bias).max(0.0));
            }
            layers.push(layer);
        }
        let hidden = values.ncols();
        layers.push(DMatrix::from_fn(hidden + 1, self.targets.len(), |input, output| {
            match self.targets[output] {
                (_, spread) if input < hidden => spread * rng.random_range(-0.05..0.05),
                (mean, _) => mean,
            }
        }));
        Ok(FloatNetwork::new(layers)?)
    }
}
