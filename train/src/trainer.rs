//! The course of training: any teacher, float, calibration, then quantisation-aware.

use std::path::PathBuf;

use gainsmith_quantize::{
    Batch, CODES_PER_UNIT, DMatrix, Examples, FloatNetwork, IntNetwork, LossPoint, Objective,
    Quantizer, calibrate, first_mixture,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::best::Best;
use crate::blocks::Blocks;
use crate::checkpoint::{Checkpoint, State};
use crate::graph::{Graph, Loss};
use crate::stage::Stage;
use crate::{Error, Settings, teacher};

/// The steps between measurements of the activations for the quantizer. Checkpoints fall on the same steps, where
/// the quantizer follows from the weights alone.
const MEASUREMENT_STEPS: u64 = 500;
const MEASURED_ROWS: usize = 4096;
/// The number of points on the loss curve of each stage.
const CURVE_POINTS: u64 = 60;
/// The most validation rows of each of them, and the most by which a network is chosen.
const CURVE_ROWS: usize = 1 << 14;
const VALIDATED_ROWS: usize = 1 << 16;
/// Each of the last steps rounds the weights a little differently. The best of this many is kept.
const CANDIDATES: u64 = 32;
/// A stage that ends with this many times the loss that it began with has diverged.
const RUIN: f64 = 1e3;

pub(crate) struct Trainer<'a> {
    examples: &'a dyn Examples,
    settings: &'a Settings,
    sample: &'a Batch,
    /// The sample again, the validation rows by which a network is chosen, and those of the loss curve.
    trained_on: Blocks,
    validation: Blocks,
    curve: Blocks,
    checkpoint: Option<Checkpoint>,
    report: &'a mut dyn FnMut(Progress),
    loss: Loss,
    /// The mean and the standard deviation of each target. The output layer starts at the one and
    /// steps in units of the other, so that targets of any size train alike.
    targets: Vec<(f32, f32)>,
    /// The steps of the stages that have ended.
    earlier_steps: u64,
}

impl<'a> Trainer<'a> {
    pub fn new(
        examples: &'a dyn Examples,
        settings: &'a Settings,
        sample: &'a Batch,
        checkpoint: Option<Checkpoint>,
        report: &'a mut dyn FnMut(Progress),
    ) -> Self {
        let terms = examples.loss_terms();
        let outputs = terms.nrows();
        let moments = |output: usize| {
            let values = sample.targets[output..].iter().step_by(outputs).map(|&x| f64::from(x));
            let values = DMatrix::from_iterator(1, values.len(), values);
            (values.mean() as f32, values.variance().sqrt() as f32)
        };
        let (targets, loss) = match examples.objective() {
            Objective::CrossEntropy => (vec![(0.0, 1.0); outputs], Loss::CrossEntropy),
            Objective::Divergence => (vec![(0.0, 1.0); outputs], Loss::Divergence),
            Objective::Likelihood => {
                let first = examples.components().iter().flat_map(|&count| first_mixture(count));
                let loss = Loss::Likelihood(examples.components().to_vec());
                (first.map(|output| (output, 1.0)).collect(), loss)
            }
            Objective::Squares => ((0..outputs).map(moments).collect(), Loss::Squares(terms)),
        };
        let [trained_on, validation, curve] = [
            (sample, usize::MAX),
            (examples.validation(), VALIDATED_ROWS),
            (examples.validation(), CURVE_ROWS),
        ]
        .map(|(rows, most)| Blocks::new(rows, examples.inputs(), most));
        Self {
            examples,
            settings,
            sample,
            trained_on,
            validation,
            curve,
            checkpoint,
            report,
            loss,
            targets,
            earlier_steps: 0,
        }
    }

    /// A `start` stands for the result of the float stage, unless it is a guess for that to begin with.
    pub fn run(mut self, start: Option<&FloatNetwork>, is_guess: bool) -> Result<Trained, Error> {
        let network = match start {
            // With all neurons on one scale, one learning rate suits them.
            Some(guess) if is_guess => calibrate(guess, &self.sample.codes).0,
            Some(network) => network.clone(),
            None => self.first_network()?,
        };
        let resumed = self.checkpoint.as_ref().map(|checkpoint| checkpoint.load(&network));
        let mut state =
            resumed.transpose().map_err(Error::Checkpoint)?.flatten().unwrap_or_else(|| {
                let stage = Stage::new(&network);
                State {
                    stage,
                    network,
                    float: None,
                    history: Vec::new(),
                    best: None,
                    teacher: None,
                }
            });
        if start.is_none() || is_guess {
            if state.float.is_none() {
                self.teacher_stage(&mut state)?;
                self.float_stage(&mut state)?;
            }
            self.earlier_steps = self.settings.float_steps;
        }

        let float = state.float.clone().unwrap_or_else(|| state.network.clone());
        let (scaled, quantizer) = calibrate(&float, &self.sample.codes);
        let calibrated =
            quantizer.quantize(&scaled).map_err(|_| Error::Diverged(self.earlier_steps))?;
        if state.float.replace(float.clone()).is_none() {
            (state.stage, state.network) = (Stage::new(&scaled), scaled);
        }
        let integer = self.integer_stage(&mut state, quantizer, calibrated.clone())?;
        Ok(Trained { float, calibrated, integer, history: state.history, checkpoint: None })
    }

    fn teacher_stage(&mut self, state: &mut State) -> Result<(), Error> {
        while self.is_teacher_stage(state) && state.stage.done < self.teacher_steps() {
            let network = state.network.clone();
            self.advance(state, |codes| Graph::smooth(&network, codes))?;
        }
        if self.is_teacher_stage(state) {
            state.teacher = state.best.take().map(|best| best.network);
            state.network = self.first_network()?;
            state.stage = Stage::new(&state.network);
        }
        self.earlier_steps = self.teacher_steps();
        Ok(())
    }

    fn teacher_steps(&self) -> u64 {
        let has_teacher = matches!(self.loss, Loss::Likelihood(_));
        if has_teacher { teacher::steps(self.settings.float_steps) } else { 0 }
    }

    fn is_teacher_stage(&self, state: &State) -> bool {
        self.teacher_steps() > 0 && state.teacher.is_none() && state.float.is_none()
    }

    fn float_stage(&mut self, state: &mut State) -> Result<(), Error> {
        while self.step(state) < self.settings.float_steps {
            let network = state.network.clone();
            self.advance(state, |codes| Graph::float(&network, codes))?;
        }
        if let Some(best) = state.best.take() {
            state.network = best.network;
        }
        let loss = |network: &FloatNetwork| {
            self.trained_on.loss(|codes| Graph::float(network, codes), &self.loss)
        };
        self.unless_ruined(state, loss(&self.first_network()?), loss(&state.network))
    }

    /// The float weights go on learning, but every forward pass is that of their integer form.
    fn integer_stage(
        &mut self,
        state: &mut State,
        mut quantizer: Quantizer,
        calibrated: IntNetwork,
    ) -> Result<IntNetwork, Error> {
        let start = self.score(&calibrated);
        let mut best = (start, calibrated);
        loop {
            let (done, latent) = (state.stage.done, &state.network);
            if done > 0 && done.is_multiple_of(MEASUREMENT_STEPS) {
                let rows = (MEASURED_ROWS * latent.inputs()).min(self.sample.codes.len());
                quantizer = Quantizer::new(latent, &self.sample.codes[..rows]);
            }
            let integer = quantizer.quantize(latent).map_err(|_| self.diverged(state))?;
            let left = self.settings.qat_steps.saturating_sub(done);
            if left < CANDIDATES {
                let score = self.score(&integer);
                if score < best.0 {
                    best = (score, integer.clone());
                }
                if left == 0 {
                    return self.unless_ruined(state, start, score).map(|()| best.1);
                }
            }
            self.advance(state, |codes| Graph::integer(&integer, codes))?;
        }
    }

    /// One step of the optimiser, along the gradient of the graph that `forward` builds.
    fn advance(
        &mut self,
        state: &mut State,
        forward: impl Fn(&[u8]) -> Graph + Sync,
    ) -> Result<(), Error> {
        let (settings, quantized) = (self.settings, state.float.is_some());
        let is_teacher = self.is_teacher_stage(state);
        let (steps, peak_rate) = if quantized {
            (settings.qat_steps, settings.qat_learning_rate)
        } else if is_teacher {
            (self.teacher_steps(), settings.learning_rate)
        } else {
            (settings.float_steps - self.earlier_steps, settings.learning_rate)
        };
        let mut batch = self.examples.draw(settings.seed, self.step(state), settings.batch);
        let distillation = state.teacher.as_ref().map(|teacher| {
            batch.targets = Graph::smooth(teacher, &batch.codes).outputs();
            Loss::Distillation(self.examples.components().to_vec())
        });
        let kind = distillation.as_ref().unwrap_or(&self.loss);
        let (loss, mut gradients) = forward(&batch.codes).loss_and_gradient(&batch, kind);
        if !loss.is_finite() {
            return Err(self.diverged(state));
        }
        let rate = (peak_rate * settings.schedule.factor(state.stage.done, steps)) as f32;
        self.scale_outputs(&mut gradients);
        let mut directions = state.stage.step(loss, &gradients);
        self.scale_outputs(&mut directions);
        let layers = state.network.layers().iter().zip(directions);
        let mut layers = Vec::from_iter(layers.map(|(layer, direction)| layer - direction * rate));
        if is_teacher {
            layers.iter_mut().for_each(|layer| teacher::decay(layer, rate));
        }
        state.network = FloatNetwork::new(layers).map_err(|_| self.diverged(state))?;

        let (step, done) = (self.step(state), state.stage.done);
        if is_teacher || matches!(self.loss, Loss::CrossEntropy) && !quantized {
            let graph = if is_teacher { Graph::smooth } else { Graph::float };
            let validate =
                |network: &_| self.validation.loss(|codes| graph(network, codes), &self.loss);
            let best = state.best.get_or_insert_with(|| Best::new(&state.network));
            best.follow(&state.network, [done, steps], validate)
                .map_err(|_| Error::Diverged(step))?;
        }
        (self.report)(Progress { step, quantized, loss: state.stage.losses.recent });
        if done.is_multiple_of(steps.div_ceil(CURVE_POINTS)) || done == steps {
            let validation = self.curve.loss(&forward, &self.loss);
            if !validation.is_finite() {
                return Err(self.diverged(state));
            }
            let mut training = state.stage.take_mean_loss();
            if distillation.is_some() {
                // Both curves show the likelihood of the rows.
                training = self.trained_on.loss(&forward, &self.loss);
            }
            state.history.push(LossPoint { step, quantized, training, validation });
        }
        // No checkpoint falls among the last steps, since it does not hold their best candidate.
        if let Some(checkpoint) = &mut self.checkpoint
            && done.is_multiple_of(MEASUREMENT_STEPS)
            && steps - done >= CANDIDATES
        {
            checkpoint.save_if_due(state)?;
        }
        Ok(())
    }

    fn step(&self, state: &State) -> u64 {
        self.earlier_steps + state.stage.done
    }

    fn diverged(&self, state: &State) -> Error {
        Error::Diverged(self.step(state))
    }

    /// Fails if the loss has grown so much that the stage has diverged, though it stayed finite.
    fn unless_ruined(&self, state: &State, loss_before: f64, loss_after: f64) -> Result<(), Error> {
        // A log-likelihood may well be near zero.
        let floor = if matches!(self.loss, Loss::Likelihood(_)) { RUIN } else { 1e-30 };
        let is_sound = loss_after <= RUIN * loss_before.abs() + floor;
        if is_sound { Ok(()) } else { Err(self.diverged(state)) }
    }

    fn has_noisy_labels(&self) -> bool {
        matches!(self.loss, Loss::CrossEntropy | Loss::Likelihood(_))
    }

    /// The loss by which the final network is chosen. In a regression the validation rows alone are too few to choose
    /// by: a handful of them carry their loss.
    fn score(&self, network: &IntNetwork) -> f64 {
        let loss = |rows: &Blocks| rows.loss(|codes| Graph::integer(network, codes), &self.loss);
        let trained_on = if self.has_noisy_labels() { 0.0 } else { loss(&self.trained_on) };
        trained_on + loss(&self.validation)
    }

    fn scale_outputs(&self, layers: &mut [DMatrix<f32>]) {
        let Some(output) = layers.last_mut() else { return };
        for (mut neuron, &(_, spread)) in output.column_iter_mut().zip(&self.targets) {
            neuron *= spread;
        }
    }

    /// Random weights, with each hidden neuron's knee on a row of the sample, so that none starts dead.
    fn first_network(&self) -> Result<FloatNetwork, Error> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.settings.seed);
        let inputs = self.examples.inputs();
        let codes = self.sample.codes.iter().map(|&code| f32::from(code) / CODES_PER_UNIT);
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

/// The network at each stage.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The network after float training.
    pub float: FloatNetwork,
    /// The float network calibrated and rounded: post-training quantisation.
    pub calibrated: IntNetwork,
    /// The network after quantisation-aware training, which is the result.
    pub integer: IntNetwork,
    /// The loss curves.
    pub history: Vec<LossPoint>,
    /// The file that the checkpoints went to. The caller removes that file once the result is stored.
    pub checkpoint: Option<PathBuf>,
}

/// Where training stands.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The steps done, over both stages.
    pub step: u64,
    /// Whether this is quantisation-aware training.
    pub quantized: bool,
    /// The mean loss of the latest batches.
    pub loss: f64,
}
