//! From updates and settings to an encoding and the regression that a network must solve.

use gainsmith_files::{Invalid, Validate};
use gainsmith_quantize::Examples;

use super::compact::CompactExamples;
use super::encoding::Scheme;
use super::residual::ResidualExamples;
use super::{Encoding, EncodingKind, Model, ModelFile, Sample, Settings, Surrogate, raw};
use crate::kind::Task;
use crate::store::misfit;
use crate::{Kind, ModelCard, Networks};

/// An encoding fitted to some updates, and the rows that a network for it trains on.
pub struct Problem {
    scheme: Scheme,
    examples: Box<dyn Examples>,
}

impl Problem {
    /// Fails if a setting is out of range, or either set has no update that a network could take.
    pub fn new(
        settings: &Settings,
        training: &[Sample],
        validation: &[Sample],
    ) -> Result<Self, Invalid> {
        settings.validate()?;
        let cause = "must have updates of loc0 and loc1 inside the domain, both to train and to validate on";
        let unusable = || Invalid::new("data", cause);
        Ok(match settings.encoding {
            EncodingKind::Residual => {
                let rows =
                    ResidualExamples::new(settings, training, validation).ok_or_else(unusable)?;
                Self { scheme: Scheme::Residual(rows.encoding.clone()), examples: Box::new(rows) }
            }
            EncodingKind::Compact => {
                let rows =
                    CompactExamples::new(settings, training, validation).ok_or_else(unusable)?;
                Self { scheme: Scheme::Compact(rows.encoding.clone()), examples: Box::new(rows) }
            }
            EncodingKind::Raw => {
                let (raw, rows) = raw::fit(settings, training, validation).ok_or_else(unusable)?;
                Self { scheme: Scheme::Raw(Box::new(raw)), examples: Box::new(rows) }
            }
        })
    }
}

impl Task for Problem {
    fn examples(&self) -> &dyn Examples {
        &*self.examples
    }

    fn model(&self, networks: Networks, card: ModelCard) -> gainsmith_files::Result<Box<dyn Kind>> {
        let surrogate = Surrogate::new(Encoding(self.scheme.clone()), networks.integer.clone());
        let (float, calibrated) = (networks.float.clone(), networks.calibrated.clone());
        let model = Model { surrogate: surrogate.ok_or_else(misfit)?, float, calibrated, card };
        Ok(Box::new(ModelFile::new(model)?))
    }
}
