//! What the files of all models hold: three networks, an encoding and a model card.

use gainsmith_files::tensors::{Format, TensorFile, TensorWriter};
use gainsmith_files::{Error, Result};
use gainsmith_graph::{Dense, Function, Vector};
use gainsmith_quantize::{CODES_PER_UNIT, FloatNetwork, IntNetwork};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::fingerprints::StoredRows;
use crate::ramp::Ramp;
use crate::{ModelCard, Stage, TrainingFingerprints};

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
    /// The network after float training.
    pub float: &'a FloatNetwork,
    /// The network after post-training quantisation.
    pub calibrated: &'a IntNetwork,
    /// The final integer network.
    pub integer: &'a IntNetwork,
}

impl Networks<'_> {
    /// The outputs of each network for whole rows of codes.
    pub fn infer(&self, codes: &[u8]) -> [Vec<f32>; 3] {
        [self.float.infer(codes), self.calibrated.infer_rows(codes), self.integer.infer_rows(codes)]
    }

    /// The outputs of one network in a graph, for the features that these ramps read.
    pub(crate) fn in_graph<'a>(
        &self,
        features: &Vector<'a>,
        ramps: &[Ramp],
        stage: Stage,
    ) -> Vector<'a> {
        let mut x = features.pick(ramps.iter().map(|ramp| ramp.feature));
        if stage == Stage::Final {
            let mut scaling = Vec::from_iter(ramps.iter().map(|ramp| [ramp.scale, ramp.offset]));
            for layer in self.integer.layers() {
                let steps =
                    Vec::from_iter(layer.shifts.iter().map(|&shift| 0.5_f32.powi(shift.into())));
                let steps = if steps.is_empty() { self.integer.scales().to_vec() } else { steps };
                x = x.dense(Dense::of_integers(layer, steps, std::mem::take(&mut scaling)));
            }
            return x;
        }
        let part =
            |part: fn(&Ramp) -> f32| x.constants(ramps.iter().map(|ramp| part(ramp) / 255.0));
        x = x.multiply_add(part(|ramp| ramp.scale), part(|ramp| ramp.offset - 0.5)).clamp(0.0, 1.0)
            * f64::from(255.0 / CODES_PER_UNIT);
        for (index, layer) in self.float.layers().iter().enumerate() {
            let (inputs, read) =
                (layer.nrows() - 1, if index == 0 { x } else { x.map(Function::Relu) });
            x = read.dense(Dense::new(
                inputs,
                layer.ncols(),
                |i, j| layer[(i, j)].into(),
                |j| layer[(inputs, j)].into(),
            ));
        }
        x
    }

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
    (encoding, least_version): (&impl Serialize, u32),
    networks: Networks,
    card: &ModelCard,
) -> Result<Vec<u8>> {
    if !networks.are_alike() {
        return Err(misfit());
    }
    // A model is written in the first version that can hold it, and so keeps the bytes that it had.
    let is_plain = card.fidelity.is_none() && card.spreads.is_empty() && card.warnings.is_empty();
    let version = match () {
        () if card.has_fingerprints() || card.source.is_some() => format.version,
        () if is_plain => least_version,
        () => least_version.max(format.version - 1),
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
