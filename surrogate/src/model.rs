//! The model file. `docs/formats.md` lists its tensors.

use std::path::Path;

use gainsmith_files::tensors::{Format, TensorFile, TensorWriter};
use gainsmith_files::{Result, Source, sha256};
use gainsmith_quantize::{FloatNetwork, IntNetwork, LossPoint};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Encoding, Surrogate};

const FORMAT: Format = Format { name: "gainsmith model", version: 1, max_bytes: 256 << 20 };
/// What the names of the float network's tensors begin with.
pub const FLOAT_PREFIX: &str = "float";
const CALIBRATED_PREFIX: &str = "calibrated";
const INTEGER_PREFIX: &str = "int8";

/// A surrogate, with the earlier stages of its network and the story of its training.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// The result.
    pub surrogate: Surrogate,
    /// Its network after float training.
    pub float: FloatNetwork,
    /// That network after post-training quantisation.
    pub calibrated: IntNetwork,
    /// How it was made, and how good it was found.
    pub card: Card,
}

/// How a model was made. The JSON values belong to the crates that write them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Card {
    /// Every setting that shaped it.
    pub config: Value,
    /// The seed of its training.
    pub seed: u64,
    /// The origin of each dataset, with its hash.
    pub data: Value,
    /// The loss curves.
    pub history: Vec<LossPoint>,
    /// Its accuracy on the test tracks.
    pub metrics: Value,
}

#[derive(Serialize, Deserialize)]
struct Description {
    encoding: Encoding,
    card: Card,
}

impl Model {
    /// `None` unless all three networks fit the encoding.
    pub fn new(
        encoding: Encoding,
        float: FloatNetwork,
        calibrated: IntNetwork,
        integer: IntNetwork,
        card: Card,
    ) -> Option<Self> {
        let shape = (integer.inputs(), integer.outputs());
        let alike = shape == (float.inputs(), float.outputs())
            && shape == (calibrated.inputs(), calibrated.outputs());
        Some(Self {
            surrogate: Surrogate::new(encoding, integer).filter(|_| alike)?,
            float,
            calibrated,
            card,
        })
    }
}

/// A model together with the bytes of its file, whose hash identifies it.
#[derive(Clone, Debug)]
pub struct ModelFile {
    model: Model,
    bytes: Vec<u8>,
}

impl ModelFile {
    /// Serialises a model, to the same bytes every time.
    pub fn new(model: Model) -> Result<Self> {
        let mut file = TensorWriter::new(FORMAT, "model.safetensors");
        model.surrogate.network().write(INTEGER_PREFIX, &mut file)?;
        model.calibrated.write(CALIBRATED_PREFIX, &mut file)?;
        model.float.write(FLOAT_PREFIX, &mut file)?;
        let description =
            Description { encoding: model.surrogate.encoding().clone(), card: model.card.clone() };
        Ok(Self { bytes: file.into_bytes(&description)?, model })
    }

    /// Reads and checks a model file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let file = TensorFile::read(Source::open(path)?, FORMAT)?;
        let Description { encoding, card } = file.description()?;
        let float = FloatNetwork::read(FLOAT_PREFIX, &file)?;
        let (calibrated, integer) =
            (IntNetwork::read(CALIBRATED_PREFIX, &file)?, IntNetwork::read(INTEGER_PREFIX, &file)?);
        let model = Model::new(encoding, float, calibrated, integer, card);
        Ok(Self {
            model: model.ok_or_else(|| file.error("its networks do not fit its encoding"))?,
            bytes: file.bytes().to_vec(),
        })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What `sha256sum` prints for the file.
    pub fn sha256(&self) -> String {
        sha256(&self.bytes)
    }
}
