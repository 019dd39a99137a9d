use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_surrogate::ModelFile;

use super::Outcome;
use crate::data::{Data, DataFlag};
use crate::terminal;

const COLUMNS: &str = "k00,k01,k10,k11,k20,k21,k30,k31,k40,k41,k50,k51";

#[derive(Args)]
pub struct Predict {
    /// A model.safetensors
    model: PathBuf,
    #[command(flatten)]
    data: DataFlag,
}

impl Predict {
    pub fn run(self) -> Result<Outcome> {
        let (file, data) = (ModelFile::read(&self.model)?, Data::read(&self.data.data)?);
        let rows = data.tracks().flat_map(|track| track.updates()).map(|update| {
            let (_, gain) = file.model().surrogate.evaluate(update.predicted, update.measurement);
            gain.transpose()
                .iter()
                .map(|element| format!("{element:e}"))
                .collect::<Vec<_>>()
                .join(",")
        });
        terminal::print_lines([COLUMNS.to_owned()].into_iter().chain(rows))?;
        Ok(Outcome::Passed)
    }
}
