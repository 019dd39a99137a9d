//! Writes a dataset file.

use std::path::Path;

use gainsmith_files::tensors::{Element, TensorWriter};
use gainsmith_files::{Result, Staged};
use gainsmith_physics::{Field, Measurement, State, Surface};
use nalgebra::{SMatrix, Scalar};

use super::{Description, FORMAT, StoredField, encode_shape};
use crate::track::Record;
use crate::{Physics, Recipe, Track, triangle};

/// Writes generated tracks as they come.
pub(crate) struct Writer(TensorWriter);

impl Writer {
    /// With the tracks that an interrupted run of this job has written already.
    pub fn new(path: &Path, job: &str) -> Result<(Self, u64)> {
        TensorWriter::resumable(FORMAT, path, job).map(|(file, done)| (Self(file), done))
    }

    pub fn checkpoint(&mut self, tracks: u64) -> Result<()> {
        self.0.checkpoint(tracks)
    }

    pub fn append(&mut self, track: &Track) -> Result<()> {
        let Record::Generated { crossings, predicted, truth, .. } = &track.record else {
            return Ok(());
        };
        let hits = || crossings.iter().map(|crossing| crossing.measurement.as_ref());
        let surfaces = || crossings.iter().map(|crossing| &crossing.surface);
        let h =
            |hit: &Measurement| row_major(&hit.projection().matrix().map(|element| element as i8));
        let v = |hit: &Measurement| [(0, 0), (0, 1), (1, 1)].map(|at| hit.covariance()[at]);
        let k = |(hit, state): (Option<&Measurement>, &State)| hit?.exact_gain(&state.covariance);

        self.put("track_length", &[], [[crossings.len() as u64]])?;
        self.put("truth", &[2, 6], truth.map(<[f64; 6]>::from))?;
        self.put(
            "dim",
            &[],
            hits().map(|hit| [hit.map_or(0, |hit| hit.projection().dim() as u8)]),
        )?;
        self.put("x", &[6], predicted.iter().map(|state| <[f64; 6]>::from(state.parameters)))?;
        self.put("P", &[21], predicted.iter().map(|state| triangle::pack(&state.covariance)))?;
        self.put("H", &[2, 6], hits().map(|hit| hit.map_or([0; 12], h)))?;
        self.put("V", &[3], hits().map(|hit| hit.map_or([0.0; 3], v)))?;
        self.put("z", &[2], hits().map(|hit| hit.map_or([0.0; 2], |hit| (*hit.value()).into())))?;
        self.put(
            "K",
            &[6, 2],
            hits().zip(predicted).map(|row| k(row).map_or([0.0; 12], |k| row_major(&k))),
        )?;
        self.put("x0", &[], crossings.iter().map(|crossing| [crossing.x0]))?;
        self.put("surface_id", &[], surfaces().map(|surface| [surface.id]))?;
        self.put("surface_kind", &[], surfaces().map(|surface| [encode_shape(surface.shape).0]))?;
        self.put("surface_bounds", &[3], surfaces().map(|surface| encode_shape(surface.shape).1))?;
        let axes = surfaces().flat_map(|Surface { frame, .. }| [frame.origin, frame.u, frame.v]);
        self.put("surface_frame", &[3, 3], axes.map(<[f64; 3]>::from))
    }

    pub fn finish(
        mut self,
        recipe: &Recipe,
        physics: &Physics,
        sequence: String,
        first_track: u64,
    ) -> Result<Staged> {
        let field = match &physics.field {
            Field::Uniform(tesla) => StoredField::Uniform((*tesla).into()),
            Field::Solenoid(coil) => StoredField::Solenoid(*coil),
            Field::Map(map) => {
                for (index, nodes) in map.axes().iter().enumerate() {
                    self.0.append(&format!("field_axis{index}"), &[], nodes)?;
                }
                self.0.append("field_values", &[], map.values())?;
                StoredField::Map { axes: map.axes().len() }
            }
        };
        let recipe = serde_json::to_value(recipe).unwrap_or_default();
        self.0.stage(&Description { recipe, sequence, first_track, mass: physics.mass, field })
    }

    fn put<T: Element, const N: usize>(
        &mut self,
        name: &str,
        row: &[usize],
        pieces: impl IntoIterator<Item = [T; N]>,
    ) -> Result<()> {
        self.0.append(name, row, Vec::from_iter(pieces).as_flattened())
    }
}

/// The twelve elements of H or K.
fn row_major<T: Element + Scalar, const R: usize, const C: usize>(
    matrix: &SMatrix<T, R, C>,
) -> [T; 12] {
    std::array::from_fn(|index| matrix[(index / C, index % C)])
}
