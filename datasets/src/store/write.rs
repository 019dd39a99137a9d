//! Writes a dataset file.

use gainsmith_files::Result;
use gainsmith_files::tensors::{Element, TensorWriter};
use gainsmith_physics::{Field, Measurement, State, Surface};
use nalgebra::{SMatrix, Scalar};

use super::{Description, StoredField, encode_shape};
use crate::track::Record;
use crate::{Physics, Recipe, Track, triangle};

/// Appends the rows of a generated track.
pub(crate) fn append(file: &mut TensorWriter, track: &Track) -> Result<()> {
    let Record::Generated { crossings, predicted, truth, .. } = &track.record else {
        return Ok(());
    };
    let hits = || crossings.iter().map(|crossing| crossing.measurement.as_ref());
    let surfaces = || crossings.iter().map(|crossing| &crossing.surface);
    let h = |hit: &Measurement| row_major(&hit.projection().matrix().map(|element| element as i8));
    let v = |hit: &Measurement| [(0, 0), (0, 1), (1, 1)].map(|at| hit.covariance()[at]);
    let k = |(hit, state): (Option<&Measurement>, &State)| {
        hit.and_then(|hit| hit.exact_gain(&state.covariance)).map_or([0.0; 12], |k| row_major(&k))
    };

    put(file, "track_length", &[], [[crossings.len() as u64]])?;
    put(file, "truth", &[2, 6], truth.map(<[f64; 6]>::from))?;
    put(file, "dim", &[], hits().map(|hit| [hit.map_or(0, |hit| hit.projection().dim() as u8)]))?;
    put(file, "x", &[6], predicted.iter().map(|state| <[f64; 6]>::from(state.parameters)))?;
    put(file, "P", &[21], predicted.iter().map(|state| triangle::pack(&state.covariance)))?;
    put(file, "H", &[2, 6], hits().map(|hit| hit.map_or([0; 12], h)))?;
    put(file, "V", &[3], hits().map(|hit| hit.map_or([0.0; 3], v)))?;
    put(file, "z", &[2], hits().map(|hit| hit.map_or([0.0; 2], |hit| (*hit.value()).into())))?;
    put(file, "K", &[6, 2], hits().zip(predicted).map(k))?;
    put(file, "x0", &[], crossings.iter().map(|crossing| [crossing.x0]))?;
    put(file, "surface_id", &[], surfaces().map(|surface| [surface.id]))?;
    put(file, "surface_kind", &[], surfaces().map(|surface| [encode_shape(surface.shape).0]))?;
    put(file, "surface_bounds", &[3], surfaces().map(|surface| encode_shape(surface.shape).1))?;
    let axes = surfaces().flat_map(|Surface { frame, .. }| [frame.origin, frame.u, frame.v]);
    put(file, "surface_frame", &[3, 3], axes.map(<[f64; 3]>::from))
}

/// Adds the field and the description, and puts the file in place.
pub(crate) fn finish(
    mut file: TensorWriter,
    recipe: &Recipe,
    physics: &Physics,
    sequence: String,
    first_track: u64,
) -> Result<()> {
    let field = match &physics.field {
        Field::Uniform(tesla) => StoredField::Uniform((*tesla).into()),
        Field::Solenoid(coil) => StoredField::Solenoid(*coil),
        Field::Map(map) => {
            for (index, nodes) in map.axes().iter().enumerate() {
                file.append(&format!("field_axis{index}"), &[], nodes)?;
            }
            file.append("field_values", &[], map.values())?;
            StoredField::Map { axes: map.axes().len() }
        }
    };
    let recipe = serde_json::to_value(recipe).unwrap_or_default();
    file.stage(&Description { recipe, sequence, first_track, mass: physics.mass, field })?.commit()
}

fn put<T: Element, const N: usize>(
    file: &mut TensorWriter,
    name: &str,
    row: &[usize],
    pieces: impl IntoIterator<Item = [T; N]>,
) -> Result<()> {
    file.append(name, row, Vec::from_iter(pieces).as_flattened())
}

/// The twelve elements of H or K.
fn row_major<T: Element + Scalar, const R: usize, const C: usize>(
    matrix: &SMatrix<T, R, C>,
) -> [T; 12] {
    std::array::from_fn(|index| matrix[(index / C, index % C)])
}
