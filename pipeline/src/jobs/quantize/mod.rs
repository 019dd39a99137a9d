//! Makes a network that another library trained into a verified header.

mod calibration;
mod columns;
mod confirmation;
mod fits;
mod ladder;
mod lessons;
mod teacher;

use std::path::PathBuf;

use gainsmith_files::{Invalid, Validate};
pub use gainsmith_import::Activations;
use gainsmith_surrogate::Conversion;
use serde_json::json;
pub use teacher::Live;

use self::teacher::Teacher;
use crate::config::Subject;
use crate::progress::warn_of;
use crate::training::{Imitation, TrainingData};
use crate::{Config, Data, Delivery, Destination, Error, Progress, Result};

/// What [`quantize`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// ONNX, a file of `torch.save`, or safetensors. With `live`, it is only what messages call the network.
    pub network: PathBuf,
    /// A network that runs in this process, in place of a file.
    pub live: Option<Live>,
    /// The state dict or the graph's output to take, if the file holds several.
    pub key: Option<String>,
    /// For a file that does not record its own.
    pub activations: Option<Activations>,
    /// The table to calibrate on.
    pub data: Data,
    /// The columns and the thresholds. Without targets or a label, the network's own outputs stand for them.
    /// Without inputs, the table must hold the inputs alone, or the inputs and then the targets.
    pub config: Config,
    /// The hidden layers of a new network, into which this one is distilled even if it has only ReLUs.
    pub widths: Option<Vec<usize>>,
    /// The steps in float of a distillation.
    pub float_steps: Option<u64>,
    /// Steps of quantisation-aware training. Left out, it runs if rounding costs too much.
    pub qat_steps: Option<u64>,
    /// Its peak learning rate. Left out, it is 1e-3, or 3e-4 for a classifier.
    pub qat_learning_rate: Option<f64>,
    /// Where the model goes.
    pub destination: Destination,
}

impl Options {
    /// With every other option at its default.
    pub fn new(network: impl Into<PathBuf>, data: Data, folder: impl Into<PathBuf>) -> Self {
        Self {
            network: network.into(),
            live: None,
            key: None,
            activations: None,
            data,
            config: Config::default(),
            widths: None,
            float_steps: None,
            qat_steps: None,
            qat_learning_rate: None,
            destination: Destination::new(folder.into()),
        }
    }

    /// With the training that is stated here, and checked.
    fn config(&self) -> Result<Config> {
        let mut config = self.config.clone();
        let train = &mut config.train;
        (train.float_steps, train.qat_steps) =
            (self.float_steps.unwrap_or(1), self.qat_steps.unwrap_or(0));
        train.qat_learning_rate = self.qat_learning_rate.unwrap_or(1e-3);
        self.widths.iter().for_each(|widths| train.widths.clone_from(widths));
        config.validate()?;
        if config.table.bypass == Some(true) {
            return Err(Error::options("a network that is imported takes no bypass"));
        }
        if !config.table.log.is_empty() {
            let cause =
                "would change what the network reads: give it the columns that it was trained on";
            return Err(Invalid::new("table.log", cause).into());
        }
        Ok(config)
    }
}

/// Writes the same four files as [`run`](crate::run::run), also for a model that is too far from its source. Its
/// evaluation then [is not faithful](crate::Evaluation::is_faithful).
pub fn quantize(options: &Options, progress: &dyn Progress) -> Result<Delivery> {
    let (Options { data, destination, .. }, mut config) = (options, options.config()?);
    let mut teacher = Teacher::open(options, config.classifier.label.is_some(), progress)?;
    let subject = if teacher.is_classifier() { Subject::Classifier } else { Subject::Table };
    config.limits().check_table(subject.gate()).map_err(|invalid| config.locate(invalid))?;
    columns::choose(&mut config, &teacher, data, progress)?;
    let target = destination.target(progress)?;

    let table = calibration::read(&config, data, progress)?;
    let mut outputs = teacher.meet(&table, progress)?;
    let finding = calibration::check(&table.table, &outputs, &teacher, &config)?;
    warn_of(progress, &finding.warnings);
    if teacher.sort_classes() {
        outputs = teacher.meet(&table, progress)?;
    }
    let lessons = lessons::prepare(&teacher, &table, &outputs);
    let (calibration, stands_in) = calibration::complete(table, &outputs, &teacher, &finding);
    let (network, record) = teacher.known();
    let mut imitation = Imitation {
        calibration,
        lessons,
        source: json!(network.as_ref().filter(|_| stands_in)),
        network,
        record,
        warnings: finding.warnings,
        conversion: Conversion::Rounded,
        start: None,
    };
    imitation.check(&config.limits()).map_err(|invalid| config.locate(invalid))?;

    let network = options.live.is_none().then(|| options.network.clone());
    let inputs = [data.files.clone(), config.files(), Vec::from_iter(network)].concat();
    let reservation = destination.reserve(subject, inputs)?;
    let model = ladder::climb(&mut imitation, &teacher, options, &config, progress)?;
    if !model.evaluation.is_faithful() {
        warn_of(progress, model.evaluation.warnings.last());
    }
    reservation.deliver(model, &imitation, target, progress)
}
