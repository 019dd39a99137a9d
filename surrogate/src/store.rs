//! What the files of all models hold: three networks, an encoding and a card.

use gainsmith_files::Result;
use gainsmith_files::tensors::{Format, TensorFile, TensorWriter};
use gainsmith_quantize::{FloatNetwork, IntNetwork};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Card, Taught};

pub(crate) const MAX_BYTES: u64 = 256 << 20;
pub(crate) const FILE_NAME: &str = "model.safetensors";
pub(crate) const MISFIT: &str = "its networks do not fit its encoding";
/// What the names of the float network's tensors begin with.
pub const FLOAT_PREFIX: &str = "float";
const CALIBRATED_PREFIX: &str = "calibrated";
const INTEGER_PREFIX: &str = "int8";

/// A model's network at each stage of training.
#[derive(Clone, Copy, Debug)]
pub struct Networks<'a> {
    /// After float training.
    pub float: &'a FloatNetwork,
    /// After post-training quantisation.
    pub calibrated: &'a IntNetwork,
    /// The result.
    pub integer: &'a IntNetwork,
}

impl Networks<'_> {
    /// Whether all three have the same inputs and outputs.
    pub(crate) fn are_alike(&self) -> bool {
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
    pub card: Card,
}

#[derive(Serialize, Deserialize)]
struct Description<E, C> {
    encoding: E,
    card: C,
    /// From version 2 on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    taught: Option<Taught>,
}

pub(crate) fn write(
    format: Format,
    (encoding, is_of_version_1): (&impl Serialize, bool),
    networks: Networks,
    card: &Card,
) -> Result<Vec<u8>> {
    // A model that has nothing of version 2 keeps the bytes that version 1 gave it.
    let is_plain = card.taught.is_none()
        && card.fidelity.is_none()
        && card.spreads.is_empty()
        && card.warnings.is_empty();
    let version = if is_plain && is_of_version_1 { 1 } else { format.version };
    let mut file = TensorWriter::new(Format { version, ..format }, FILE_NAME);
    card.taught.iter().try_for_each(|taught| taught.write(&mut file))?;
    networks.integer.write(INTEGER_PREFIX, &mut file)?;
    networks.calibrated.write(CALIBRATED_PREFIX, &mut file)?;
    networks.float.write(FLOAT_PREFIX, &mut file)?;
    file.into_bytes(&Description { encoding, card, taught: card.taught.clone() })
}

pub(crate) fn read<E: DeserializeOwned>(file: &TensorFile) -> Result<Contents<E>> {
    let Description::<E, Card> { encoding, mut card, taught } = file.description()?;
    card.taught = taught.map(|taught| taught.read(file)).transpose()?;
    let float = FloatNetwork::read(FLOAT_PREFIX, file)?;
    let (calibrated, integer) =
        (IntNetwork::read(CALIBRATED_PREFIX, file)?, IntNetwork::read(INTEGER_PREFIX, file)?);
    if !(Networks { float: &float, calibrated: &calibrated, integer: &integer }).are_alike() {
        return Err(file.error(MISFIT));
    }
    Ok(Contents { encoding, float, calibrated, integer, card })
}
