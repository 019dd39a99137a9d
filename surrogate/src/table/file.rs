//! The file of a table's model. `docs/formats.md` lists its tensors.

use gainsmith_files::Result;
use gainsmith_files::tensors::{Format, TensorFile};
use gainsmith_quantize::{FloatNetwork, IntNetwork};

use super::{Function, Scaling};
use crate::store::{MISFIT, Networks};
use crate::{ModelCard, store};

/// A table's model together with the bytes of its file, whose hash identifies it.
#[derive(Clone, Debug)]
pub struct TableFile {
    function: Function,
    float: FloatNetwork,
    calibrated: IntNetwork,
    card: ModelCard,
    bytes: Vec<u8>,
}

impl TableFile {
    pub(crate) const FORMAT: Format =
        Format { name: "gainsmith table model", version: 3, max_bytes: store::MAX_BYTES };

    /// Serialises a model, to the same bytes every time.
    pub fn new(scaling: Scaling, networks: Networks, card: ModelCard) -> Result<Self> {
        let least_version =
            if scaling.has_uncertainty() { 3 } else { 1 + u32::from(scaling.has_bypass()) };
        let bytes = store::write(Self::FORMAT, (&scaling, least_version), networks, &card)?;
        let Networks { float, calibrated, integer } = networks;
        let function = Function::new(scaling, integer.clone()).ok_or_else(store::misfit)?;
        Ok(Self { function, float: float.clone(), calibrated: calibrated.clone(), card, bytes })
    }

    pub(crate) fn from_tensors(file: &TensorFile) -> Result<Self> {
        let store::Contents { encoding, float, calibrated, integer, card } = store::read(file)?;
        let function = Function::new(encoding, integer).ok_or_else(|| file.error(MISFIT))?;
        Ok(Self { function, float, calibrated, card, bytes: file.bytes().to_vec() })
    }

    /// The function that the header computes.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The network at each stage of training.
    pub fn networks(&self) -> Networks<'_> {
        let integer = &self.function.network;
        Networks { float: &self.float, calibrated: &self.calibrated, integer }
    }

    /// How the model was made, and how good it was found.
    pub fn card(&self) -> &ModelCard {
        &self.card
    }

    /// The bytes of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
