//! Makes a model that another library trained into a verified header.

mod calibration;
mod columns;
mod confirmation;
mod distillation_set;
mod fits;
mod live;
mod options;
mod route;
mod strategies;
mod teacher;

pub use gainsmith_import::Activations;
use gainsmith_surrogate::Conversion;

pub use self::live::Live;
pub use self::options::Options;
use self::teacher::Teacher;
use crate::config::Subject;
use crate::progress::warn_of;
use crate::training::{ClassData, Imitation, TrainingData};
use crate::{Progress, Result, RunResult};

/// Writes the same four files as [`run`](crate::run::run), also for a model that is too far from its source. Its
/// evaluation then [is not faithful](crate::Evaluation::is_faithful).
pub fn quantize(options: &Options, progress: &dyn Progress) -> Result<RunResult> {
    let (Options { data, destination, .. }, mut config) = (options, options.config()?);
    let mut teacher = Teacher::open(options, config.classifier.label.is_some(), progress)?;
    let subject = if teacher.is_classifier() { Subject::Classifier } else { Subject::Table };
    config.limits().check_table(subject.gate()).map_err(|invalid| config.locate(invalid))?;
    columns::choose(&mut config, &teacher, data, progress)?;
    let target = destination.target(progress)?;

    let takes_missing = teacher.reading().is_some_and(|reading| reading.graph.takes_missing())
        && !route::trains(&teacher, options);
    let table = ClassData::read(&config, data, takes_missing, progress)?;
    let mut outputs = teacher.meet(&table, progress)?;
    let finding = calibration::check(&table.table, &outputs, &teacher, &config)?;
    warn_of(progress, &finding.warnings);
    if teacher.sort_classes() {
        outputs = teacher.meet(&table, progress)?;
    }
    let distillation_set = distillation_set::prepare(&teacher, &table, &outputs);
    let (calibration, stands_in) = calibration::complete(table, &outputs, &teacher, &finding);
    let reading = teacher.reading();
    let mut imitation = Imitation {
        calibration,
        distillation_set,
        source: reading.map(|reading| reading.graph.clone()),
        network: reading.and_then(|reading| reading.network.clone()),
        words: reading.map_or("as its `forward` runs".into(), |reading| reading.describe()),
        record: teacher.record(options),
        stands_in,
        warnings: finding.warnings,
        conversion: Conversion::Rounded,
        start: None,
    };
    imitation.check(&config.limits()).map_err(|invalid| config.locate(invalid))?;

    let network = options.live.is_none().then(|| options.network.clone());
    let inputs = [data.files.clone(), config.files(), Vec::from_iter(network)].concat();
    let reservation = destination.reserve(subject, inputs)?;
    let model = route::convert(&mut imitation, &teacher, options, &config, progress)?;
    if !model.evaluation.is_faithful() {
        warn_of(progress, model.evaluation.warnings.last());
    }
    reservation.finish(model, &imitation, target, progress)
}
