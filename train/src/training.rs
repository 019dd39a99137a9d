//! A training as its caller describes it.

use std::path::Path;
use std::time::Duration;

use gainsmith_files::{Sha256, Validate};
use gainsmith_quantize::{Batch, Examples, FloatNetwork};

use crate::checkpoint::Checkpoint;
use crate::trainer::{Progress, Trained, Trainer};
use crate::{Error, Settings};

/// The rows on which activations are measured and final candidates compared.
const SAMPLE_ROWS: usize = 32_768;
/// The index of that sample among the batches, which no step has.
const SAMPLE_INDEX: u64 = u64::MAX;

/// One training of a network on some examples.
pub struct Training<'a> {
    examples: &'a dyn Examples,
    settings: &'a Settings,
    start: Option<&'a FloatNetwork>,
    /// Whether the float stage is still to train the `start`.
    is_guess: bool,
    checkpoints: Option<(&'a Path, &'a str, Duration)>,
}

impl<'a> Training<'a> {
    /// A training from random weights, without checkpoints.
    pub fn new(examples: &'a dyn Examples, settings: &'a Settings) -> Self {
        Self { examples, settings, start: None, is_guess: false, checkpoints: None }
    }

    /// Takes `network` as the result of the float stage, whatever widths the settings name.
    pub fn starting_from(self, network: &'a FloatNetwork) -> Self {
        Self { start: Some(network), is_guess: false, ..self }
    }

    /// Begins the float stage with `network` in place of random weights.
    pub fn refining(self, network: &'a FloatNetwork) -> Self {
        Self { start: Some(network), is_guess: true, ..self }
    }

    /// Keeps a checkpoint in `folder`, at most once in `interval`, and goes on from one that is
    /// there. `data` is a digest of the examples: a checkpoint serves only the same training.
    pub fn with_checkpoints(self, folder: &'a Path, data: &'a str, interval: Duration) -> Self {
        Self { checkpoints: Some((folder, data, interval)), ..self }
    }

    /// Whether the training would go on from a checkpoint.
    pub fn has_begun(&self) -> bool {
        self.sample_and_checkpoint().1.is_some_and(|checkpoint| checkpoint.path.exists())
    }

    /// Trains, and calls `report` after each step.
    pub fn run(self, mut report: impl FnMut(Progress)) -> Result<Trained, Error> {
        self.settings.validate()?;
        let ends = (self.examples.inputs(), self.examples.loss_terms().nrows());
        if self.start.is_some_and(|network| (network.inputs(), network.outputs()) != ends) {
            return Err(gainsmith_quantize::Error::Shape(0).into());
        }
        let (sample, checkpoint) = self.sample_and_checkpoint();
        let path = checkpoint.as_ref().map(|checkpoint| checkpoint.path.clone());
        let trained = Trainer::new(self.examples, self.settings, &sample, checkpoint, &mut report)
            .run(self.start, self.is_guess);
        if let (Err(Error::Diverged(_)), Some(path)) = (&trained, &path) {
            // The checkpoint would only lead to the same divergence again.
            gainsmith_files::remove(path);
        }
        trained.map(|trained| Trained { checkpoint: path, ..trained })
    }

    fn sample_and_checkpoint(&self) -> (Batch, Option<Checkpoint>) {
        let sample = self.examples.draw(self.settings.seed, SAMPLE_INDEX, SAMPLE_ROWS);
        let checkpoint = self.checkpoints.map(|(folder, data, interval)| {
            Checkpoint::new(folder, self.digest(data, &sample), interval)
        });
        (sample, checkpoint)
    }

    /// The digest that names this training. Stored checkpoints depend on it, so a new setting enters only where it is
    /// not at its default.
    fn digest(&self, data: &str, sample: &Batch) -> String {
        let Settings {
            seed,
            widths,
            batch,
            float_steps,
            qat_steps,
            learning_rate,
            qat_learning_rate,
            schedule,
        } = self.settings;
        let mut hash = Sha256::default();
        hash.update(format!(
            "{data} {seed} {widths:?} {batch} {float_steps} {qat_steps} {learning_rate} {qat_learning_rate} {schedule:?}"
        ));
        self.examples.components().iter().for_each(|&count| hash.update([count as u8]));
        hash.update(&sample.codes);
        let start = self.start.iter().flat_map(|network| network.layers()).flatten();
        let numbers = sample.targets.iter().chain(&sample.weights).chain(start);
        numbers.for_each(|x| hash.update(x.to_le_bytes()));
        hash.finish()
    }
}

#[cfg(test)]
mod tests {
    use gainsmith_quantize::{DMatrix, Objective, mixture_outputs};

    use super::*;

    /// y = (x/256)², whose numbers are exact on every machine. As a class, it is whether x is in the upper half.
    struct Square {
        validation: Batch,
        objective: Objective,
    }

    fn rows(index: u64, count: usize, objective: Objective) -> Batch {
        let codes = Vec::from_iter((0..count).map(|row| (row * 37) as u8 ^ index as u8));
        let target = |&code: &u8| match objective {
            Objective::Squares | Objective::Likelihood => {
                f32::from(code) * f32::from(code) / 65536.0
            }
            _ => (f32::from(code) - 127.5).signum(),
        };
        Batch { targets: codes.iter().map(target).collect(), codes, weights: vec![1.0; count] }
    }

    impl Examples for Square {
        fn inputs(&self) -> usize {
            1
        }

        fn loss_terms(&self) -> DMatrix<f32> {
            let outputs = self.components().first().map_or(1, |&count| mixture_outputs(count));
            DMatrix::identity(outputs, outputs)
        }

        fn components(&self) -> &[usize] {
            if self.objective == Objective::Likelihood { &[2] } else { &[] }
        }

        fn draw(&self, _: u64, index: u64, count: usize) -> Batch {
            rows(index, count, self.objective)
        }

        fn validation(&self) -> &Batch {
            &self.validation
        }

        fn objective(&self) -> Objective {
            self.objective
        }
    }

    /// Trains with checkpoints in `folder`, and gives the first step that was made too.
    fn train_in(
        folder: &Path,
        objective: Objective,
        mut watch: impl FnMut(u64),
    ) -> Result<(Trained, u64), Error> {
        let settings = Settings {
            widths: vec![5, 3],
            batch: 16,
            float_steps: if objective == Objective::Likelihood { 1650 } else { 1100 },
            qat_steps: 1100,
            ..Settings::default()
        };
        let (examples, mut first) =
            (Square { validation: rows(0, 256, objective), objective }, u64::MAX);
        let trained = Training::new(&examples, &settings)
            .with_checkpoints(folder, "square", Duration::ZERO)
            .run(|progress| {
                first = first.min(progress.step);
                watch(progress.step);
            });
        trained.map(|trained| (trained, first))
    }

    #[test]
    fn every_checkpoint_leads_to_the_result_of_an_unbroken_training() {
        resume_at_each(Objective::Squares, [501, 1001, 1601, 2101]);
        resume_at_each(Objective::CrossEntropy, [501, 1001, 1601, 2101]);
        // The teacher takes the first 550 steps.
        resume_at_each(Objective::Likelihood, [501, 1051, 1551, 2151]);
    }

    fn resume_at_each(objective: Objective, steps: [u64; 4]) {
        let (folder, mut saved) = (tempfile::tempdir().unwrap(), Vec::new());
        let keep = |step| {
            if steps.contains(&step) {
                let file = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap();
                saved.push((step, std::fs::read(file.path()).unwrap()));
            }
        };
        let (whole, _) = train_in(folder.path(), objective, keep).unwrap();
        let path = whole.checkpoint.as_ref().unwrap();
        for (step, bytes) in &saved {
            std::fs::write(path, bytes).unwrap();
            let (resumed, first) = train_in(folder.path(), objective, drop).unwrap();
            assert_eq!(
                (first, &resumed.float, &resumed.integer, &resumed.history),
                (*step, &whole.float, &whole.integer, &whole.history)
            );
        }
        std::fs::write(path, &saved[3].1[..900]).unwrap();
        assert!(matches!(train_in(folder.path(), objective, drop), Err(Error::Checkpoint(_))));
    }

    #[test]
    fn a_checkpoint_of_each_version_is_taken_up() {
        for (name, objective, step, loss) in [
            ("checkpoint-28d03c8e2e36.safetensors", Objective::Squares, 1601, 1e-3),
            ("checkpoint-acb342c70228.safetensors", Objective::CrossEntropy, 501, 0.05),
            ("checkpoint-cdda1f910b8f.safetensors", Objective::Likelihood, 1051, -0.5),
        ] {
            let (folder, stored) =
                (tempfile::tempdir().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/formats"));
            std::fs::copy(Path::new(stored).join(name), folder.path().join(name)).unwrap();
            let (trained, first) = train_in(folder.path(), objective, drop).unwrap();
            let reached = trained.history.last().unwrap().validation;
            assert!(first == step && reached < loss, "{name}: {first}, {reached}");
        }
    }
}
