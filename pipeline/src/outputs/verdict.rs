//! The files that a gate may be asked to write.

use std::path::PathBuf;

use gainsmith_files::{OutputFolder, check_output, sha256_of};

use super::likeness::{is_junit, is_markdown};
use super::model_folder;
use super::names::{METRICS_FILE, MODEL_FILE, REPORT_FILE};
use crate::gate::Options;
use crate::{Error, Evaluation, Progress, Result};

/// A gate's files, which are known to be free.
pub(crate) struct GateFiles<'a> {
    options: &'a Options,
    report: Option<OutputFolder>,
}

impl<'a> GateFiles<'a> {
    pub fn reserve(options: &'a Options, inputs: &[PathBuf]) -> Result<Self> {
        let Options { model, junit, markdown, report, .. } = options;
        junit.iter().try_for_each(|path| check_output(path, inputs, is_junit))?;
        let taken = inputs.iter().chain(junit);
        markdown.iter().try_for_each(|path| check_output(path, taken.clone(), is_markdown))?;
        let report =
            report.as_ref().map(|path| model_folder(path, taken.chain(markdown))).transpose()?;
        if let Some(folder) = &report {
            let resident = folder.path().join(MODEL_FILE);
            if folder.recorded().contains_key(MODEL_FILE)
                && resident.exists()
                && sha256_of(&resident)? != sha256_of(model)?
            {
                let cause = "holds another model, to which this report would seem to belong: choose another output";
                return Err(Error::unsuitable(folder.path().display(), cause));
            }
            folder.reserve([METRICS_FILE, REPORT_FILE])?;
        }
        Ok(Self { options, report })
    }

    pub fn write(self, evaluation: &Evaluation, progress: &dyn Progress) -> Result<()> {
        let Options { junit, markdown, .. } = self.options;
        if let Some(mut folder) = self.report {
            folder.write(METRICS_FILE, evaluation.json())?;
            folder.write(REPORT_FILE, evaluation.html())?;
            super::commit_keeping(&mut folder, |_| true, progress)?;
        }
        junit.iter().try_for_each(|path| gainsmith_files::write(path, evaluation.junit()))?;
        markdown.iter().try_for_each(|path| gainsmith_files::write(path, evaluation.markdown()))?;
        Ok(())
    }
}
