//! The file of a classifier. `docs/formats.md` lists its tensors.

use std::path::Path;

use gainsmith_files::tensors::{Format, TensorFile};
use gainsmith_files::{Result, Source};
use gainsmith_quantize::{FloatNetwork, IntNetwork};

use super::model::{Classifier, Encoding};
use crate::store::{Contents, MISFIT, Networks};
use crate::{ModelCard, store};

/// A classifier together with the bytes of its file. It is a [`Kind`](crate::Kind).
#[derive(Clone, Debug)]
pub struct ClassifierFile {
    pub(super) classifier: Classifier,
    pub(super) float: FloatNetwork,
    pub(super) calibrated: IntNetwork,
    pub(super) card: ModelCard,
    pub(super) bytes: Vec<u8>,
}

impl ClassifierFile {
    pub(crate) const FORMAT: Format =
        Format { name: "gainsmith classifier", version: 2, max_bytes: store::MAX_BYTES };

    pub(super) fn new(encoding: Encoding, networks: Networks, card: ModelCard) -> Result<Self> {
        let bytes = store::write(Self::FORMAT, (&encoding, 1), networks, &card)?;
        let Networks { float, calibrated, integer } = networks;
        let classifier = Classifier::new(encoding, integer.clone()).ok_or_else(store::misfit)?;
        Ok(Self { classifier, float: float.clone(), calibrated: calibrated.clone(), card, bytes })
    }

    /// Reads and checks a classifier's file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_tensors(&TensorFile::read(Source::open(path)?, Self::FORMAT)?)
    }

    pub(crate) fn from_tensors(file: &TensorFile) -> Result<Self> {
        let Contents { encoding, float, calibrated, integer, card } = store::read(file)?;
        let classifier = Classifier::new(encoding, integer).ok_or_else(|| file.error(MISFIT))?;
        Ok(Self { classifier, float, calibrated, card, bytes: file.bytes().to_vec() })
    }

    /// The model without the fingerprints of its rows, for a model that knows its data in another way.
    pub fn without_rows(&self) -> Result<Self> {
        let card = ModelCard { fingerprints: None, ..self.card.clone() };
        Self::new(self.classifier.encoding.clone(), self.networks(), card)
    }

    /// The network at each stage of training.
    pub fn networks(&self) -> Networks<'_> {
        Networks {
            float: &self.float,
            calibrated: &self.calibrated,
            integer: &self.classifier.network,
        }
    }

    /// The classifier that the header computes.
    pub fn classifier(&self) -> &Classifier {
        &self.classifier
    }
}
