//! What the files of all models hold: three networks, an encoding and a model card.

use gainsmith_files::tensors::{Format, TensorFile, TensorWriter};
use gainsmith_files::{Error, Result};
use gainsmith_quantize::{FloatNetwork, IntNetwork};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::fingerprints::StoredRows;
use crate::{ModelCard, TrainingFingerprints};

pub(crate) const MAX_BYTES: u64 = 256 << 20;
const FILE_NAME: &str = "model.safetensors";
pub(crate) const MISFIT: &str = "its networks do not fit its encoding";
/// What the names of the float network's tensors begin with.
pub const FLOAT_PREFIX: &str = "float";
const CALIBRATED_PREFIX: &str = "calibrated";
const INTEGER_PREFIX: &str = "int8";

/// A model's network at each stage of training.
#[derive(Clone, Copy, Debug)]
pub struct Networks<'a> {
    /// The network after float training.
    pub float: &'a FloatNetwork,
    /// The network after post-training quantisation.
    pub calibrated: &'a IntNetwork,
    /// The final integer network.
    pub integer: &'a IntNetwork,
}

impl Networks<'_> {
    /// Whether all three have the same inputs and outputs.
    fn are_alike(&self) -> bool {
        let shape = (self.integer.inputs(), self.integer.outputs());
        shape == (self.float.inputs(), self.float.outputs())
            && shape == (self.calibrated.inputs(), self.calibrated.outputs())
    }
}

pub(crate) struct Contents<E> {
    pub encoding: E,
    pub float: FloatNetwork,
    pub calibrated: IntNetwork,
    pub integer: IntNetwork,
    pub card: ModelCard,
}

#[derive(Serialize, Deserialize)]
struct Description<E, C> {
    encoding: E,
    card: C,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprints: Option<TrainingFingerprints>,
    /// What older files have in place of fingerprints.
    #[serde(default, skip_serializing, rename = "taught")]
    stored_rows: Option<StoredRows>,
}

/// The error of a model that is being made from networks that do not fit its encoding.
pub(crate) fn misfit() -> Error {
    Error::new(FILE_NAME, MISFIT)
}

pub(crate) fn write(
    format: Format,
    (encoding, is_of_version_1): (&impl Serialize, bool),
    networks: Networks,
    card: &ModelCard,
) -> Result<Vec<u8>> {
    if !networks.are_alike() {
        return Err(misfit());
    }
    // A model is written in the first version that can hold it, and so keeps the bytes that it had.
    let is_plain = card.fidelity.is_none() && card.spreads.is_empty() && card.warnings.is_empty();
    let version = match () {
        () if card.has_fingerprints() => format.version,
        () if is_plain && is_of_version_1 => 1,
        () => format.version - 1,
    };
    let mut file = TensorWriter::new(Format { version, ..format }, FILE_NAME);
    card.fingerprints.iter().try_for_each(|fingerprints| fingerprints.write(&mut file))?;
    networks.integer.write(INTEGER_PREFIX, &mut file)?;
    networks.calibrated.write(CALIBRATED_PREFIX, &mut file)?;
    networks.float.write(FLOAT_PREFIX, &mut file)?;
    let fingerprints = card.fingerprints.clone();
    file.into_bytes(&Description { encoding, card, fingerprints, stored_rows: None })
}

pub(crate) fn read<E: DeserializeOwned>(file: &TensorFile) -> Result<Contents<E>> {
    let Description::<E, ModelCard> { encoding, mut card, fingerprints, stored_rows } =
        file.description()?;
    card.fingerprints = match (fingerprints, stored_rows) {
        (Some(fingerprints), _) => Some(fingerprints.read(file)?),
        (None, Some(rows)) => rows.read(file)?,
        (None, None) => None,
    };
    let float = FloatNetwork::read(FLOAT_PREFIX, file)?;
    let (calibrated, integer) =
        (IntNetwork::read(CALIBRATED_PREFIX, file)?, IntNetwork::read(INTEGER_PREFIX, file)?);
    if !(Networks { float: &float, calibrated: &calibrated, integer: &integer }).are_alike() {
        return Err(file.error(MISFIT));
    }
    Ok(Contents { encoding, float, calibrated, integer, card })
}
