//! The end that `run` and `quantize` share: a model becomes a verified header, and four files.

use std::path::{Path, PathBuf};

use gainsmith_device::{Device, Error};
use gainsmith_export::{Header, Name};
use gainsmith_files::columnar::{Cell, TableDraft, Type};
use gainsmith_files::{OutputFolder, check_output};
use gainsmith_kernels::{Target, Verification};
use gainsmith_report::Evaluation;
use gainsmith_surrogate::Kind;
use serde_json::json;

use crate::config::Subject;
use crate::outputs::{METRICS_FILE, MODEL_FILE, REPORT_FILE, has_columns};
use crate::training::{TrainedModel, TrainingData};
use crate::{Progress, Result, device, outputs};

/// Where a new model goes, and where its header is verified.
#[derive(Clone, Debug)]
pub struct Destination {
    /// The folder for `model.safetensors`, `NAME.cuh`, `metrics.json` and `report.html`.
    pub folder: PathBuf,
    /// The header's namespace. By default `kalman_gain`, `surrogate` for a table, or `classifier`.
    pub name: Option<Name>,
    /// Where to verify the header.
    pub device: Device,
}

/// A new model, whose files have been written.
pub struct RunResult {
    /// The model.
    pub model: Box<dyn Kind>,
    /// The model's figures on the test data, and the gate's verdict.
    pub evaluation: Evaluation,
    /// What became of the model's header.
    pub header: HeaderCheck,
}

/// What became of a new header.
#[derive(Debug)]
pub enum HeaderCheck {
    /// The header was compiled and run.
    Ran(Verification),
    /// There is nothing to compile the header with, or compiling it failed.
    NotRun(Error),
}

impl HeaderCheck {
    /// False if the header failed, or a compiler refused it. Having no compiler is not its fault.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::Ran(verification) => verification.passed,
            Self::NotRun(why) => matches!(why, Error::Unavailable(_)),
        }
    }
}

impl RunResult {
    /// Whether the header is sound, and the model passed the gate.
    pub fn passed(&self) -> bool {
        self.header.is_sound() && self.evaluation.passed()
    }
}

impl Destination {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, name: None, device: Device::Auto }
    }

    /// Opens the device that verifies the header. The outer error is for a GPU that was asked for and is missing. The
    /// inner one only leaves the header unverified.
    pub(crate) fn target(
        &self,
        progress: &dyn Progress,
    ) -> Result<gainsmith_device::Result<Target>> {
        match device::target(self.device, progress) {
            Err(missing) if matches!(self.device, Device::Cuda(_)) => Err(missing.into()),
            target => Ok(target),
        }
    }

    /// Locks the folder for a model of this subject. No output may be one of `inputs`.
    pub(crate) fn reserve(&self, subject: Subject, inputs: Vec<PathBuf>) -> Result<Reservation> {
        let name = self.name.clone().unwrap_or_else(|| subject.default_name());
        let folder = outputs::model_folder(&self.folder, inputs)?;
        folder.reserve([MODEL_FILE, &header_file(&name), METRICS_FILE, REPORT_FILE])?;
        Ok(Reservation { name, folder })
    }
}

fn header_file(name: &Name) -> String {
    format!("{name}.cuh")
}

/// A destination whose files are known to be free.
pub(crate) struct Reservation {
    name: Name,
    folder: OutputFolder,
}

impl Reservation {
    /// Verifies the header of a model that was made from these data, and writes the files.
    pub fn finish(
        self,
        TrainedModel { model, mut evaluation, checkpoint }: TrainedModel,
        data: &dyn TrainingData,
        target: gainsmith_device::Result<Target>,
        progress: &dyn Progress,
    ) -> Result<RunResult> {
        let Self { name, folder } = self;
        let header = Header::new(&*model, Some(&name));
        progress.note("verifying the header");
        let verify = |target| {
            data.test_sample()
                .with(&*model, |inputs| Verification::new(&target, &*model, &header, inputs))
        };
        let check = target.and_then(verify).map_or_else(HeaderCheck::NotRun, HeaderCheck::Ran);
        let record = match &check {
            HeaderCheck::Ran(verification) => json!(verification),
            HeaderCheck::NotRun(why) => {
                json!({ "passed": false, "device": null, "reason": why.to_string() })
            }
        };
        evaluation.set_header(name.to_string(), record);
        folder.write(MODEL_FILE, model.bytes())?;
        folder.write(&header_file(&name), header.text())?;
        folder.write(METRICS_FILE, evaluation.json())?;
        folder.write(REPORT_FILE, evaluation.html())?;
        outputs::commit_model(folder, progress)?;
        checkpoint.remove();
        Ok(RunResult { model, evaluation, header: check })
    }
}

/// Writes whole rows, some at a time, as CSV or Parquet by the file's name. It replaces only a table of the same
/// columns that is none of `inputs`, and on an error nothing. Returns the number of rows.
pub fn write_table<'a>(
    path: &Path,
    columns: &[(String, Type)],
    mut rows: impl Iterator<Item = Result<Vec<Cell>>>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<u64> {
    check_output(path, inputs, |path| has_columns(path, columns))?;
    let mut table = TableDraft::new(path, columns)?;
    rows.try_for_each(|cells| Ok::<_, crate::Error>(table.append(cells?)?))?;
    let count = table.rows();
    Ok(table.finish()?.commit().map(|()| count)?)
}
