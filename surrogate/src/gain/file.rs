//! The model file. `docs/formats.md` lists its tensors.

use std::path::Path;

use gainsmith_files::tensors::{Format, TensorFile};
use gainsmith_files::{Result, Source, sha256};
use gainsmith_quantize::{FloatNetwork, IntNetwork};

use crate::store::{self, Contents, MISFIT, Networks};
use crate::{ModelCard, Surrogate};

/// A surrogate, with the earlier stages of its network and the story of its training.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The surrogate that the header computes.
    pub surrogate: Surrogate,
    /// The network after float training.
    pub float: FloatNetwork,
    /// The network after post-training quantisation.
    pub calibrated: IntNetwork,
    /// How the model was made, and how good it was found.
    pub card: ModelCard,
}

impl Model {
    pub(crate) fn networks(&self) -> Networks<'_> {
        let integer = self.surrogate.network();
        Networks { float: &self.float, calibrated: &self.calibrated, integer }
    }
}

/// A model together with the bytes of its file, whose hash identifies it.
#[derive(Clone, Debug)]
pub struct ModelFile {
    model: Model,
    bytes: Vec<u8>,
}

impl ModelFile {
    pub(crate) const FORMAT: Format =
        Format { name: "gainsmith model", version: 3, max_bytes: store::MAX_BYTES };

    /// Serialises a model, to the same bytes every time.
    pub fn new(model: Model) -> Result<Self> {
        let encoding = model.surrogate.encoding();
        let encoding = (encoding, 1 + u32::from(encoding.is_compact()));
        let bytes = store::write(Self::FORMAT, encoding, model.networks(), &model.card)?;
        Ok(Self { model, bytes })
    }

    /// Reads and checks a model file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_tensors(&TensorFile::read(Source::open(path)?, Self::FORMAT)?)
    }

    pub(crate) fn from_tensors(file: &TensorFile) -> Result<Self> {
        let Contents { encoding, float, calibrated, integer, card } = store::read(file)?;
        let surrogate = Surrogate::new(encoding, integer).ok_or_else(|| file.error(MISFIT))?;
        let model = Model { surrogate, float, calibrated, card };
        Ok(Self { model, bytes: file.bytes().to_vec() })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The bytes of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What `sha256sum` prints for the file.
    pub fn sha256(&self) -> String {
        sha256(&self.bytes)
    }
}
