//! The file of a table's model. `docs/formats.md` lists its tensors.

use gainsmith_files::Result;
use gainsmith_files::tensors::{Format, TensorFile};
use gainsmith_quantize::{FloatNetwork, IntNetwork};

use super::{Function, Scaling};
use crate::kind::Predictions;
use crate::store::{MISFIT, Networks};
use crate::{Inputs, ModelCard, store};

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

    /// The names of the outputs, and then of the weight, the mean and the width of each target's components.
    pub fn outputs_with_mixtures(&self) -> Vec<String> {
        let scaling = self.function.scaling();
        let mut names = scaling.output_names();
        for (target, &count) in scaling.targets().iter().zip(scaling.components()) {
            let of =
                |k| ["weight", "mean", "width"].map(|part| format!("{part}{k}_{}", target.name));
            names.extend((0..count).flat_map(of));
        }
        names
    }

    /// [Those outputs](Self::outputs_with_mixtures) for these inputs.
    pub fn predict_with_mixtures(&self, inputs: Inputs) -> Predictions {
        let rows = inputs.values();
        let (scaling, (outputs, statuses)) =
            (self.function.scaling(), self.function.infer_rows(rows));
        let components = self.function.mixtures(rows).components;
        let (mut mixtures, mut all) =
            (components.chunks(scaling.component_count().max(1)), Vec::new());
        for row in outputs.chunks(scaling.output_names().len()) {
            all.extend(row);
            for (&count, mixture) in scaling.components().iter().zip(&mut mixtures) {
                all.extend(mixture[..count].iter().flat_map(|of| [of.weight, of.mean, of.width]));
            }
        }
        Predictions::of_floats(all, statuses)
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
