//! From updates and settings to an encoding and the regression that a network must solve.

use gainsmith_files::{Invalid, Validate};
use gainsmith_quantize::Examples;

use super::compact::CompactExamples;
use super::encoding::Scheme;
use super::raw::RawExamples;
use super::residual::ResidualExamples;
use super::sample::Sample;
use super::settings::{EncodingKind, Settings};
use crate::Encoding;

/// An encoding fitted to some updates, and the rows that a network for it trains on.
pub struct Problem {
    /// With its trained domain.
    pub encoding: Encoding,
    /// For the trainer.
    pub examples: Box<dyn Examples>,
}

impl Problem {
    /// Fails if a setting is out of range, or either set has no update that a network could take.
    pub fn new(
        settings: &Settings,
        training: &[Sample],
        validation: &[Sample],
    ) -> Result<Self, Invalid> {
        settings.validate()?;
        let problem = |scheme, examples| Self { encoding: Encoding(scheme), examples };
        let problem = match settings.encoding {
            EncodingKind::Residual => {
                ResidualExamples::new(settings, training, validation).map(|examples| {
                    problem(Scheme::Residual(examples.encoding.clone()), Box::new(examples) as _)
                })
            }
            EncodingKind::Compact => {
                CompactExamples::new(settings, training, validation).map(|examples| {
                    problem(Scheme::Compact(examples.encoding.clone()), Box::new(examples) as _)
                })
            }
            EncodingKind::Raw => RawExamples::new(settings, training, validation).map(|examples| {
                problem(Scheme::Raw(Box::new(examples.encoding.clone())), Box::new(examples) as _)
            }),
        };
        problem.ok_or_else(|| Invalid::new("data", "must have updates of loc0 and loc1 inside the domain, both to train and to validate on"))
    }
}
