//! gainsmith's own dataset file. `docs/formats.md` lists its tensors.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use gainsmith_files::tensors::{Element, Format, TensorFile, TensorWriter};
use gainsmith_files::{Invalid, Result, Source, Staged, Validate};
use gainsmith_tracking::units::MASS_RANGE;
use gainsmith_tracking::{
    Crossing, Field, FieldMap, Frame, Matrix2, Measurement, Projection, Shape, Solenoid, State,
    Surface, Vector2, Vector3, Vector6,
};
use nalgebra::{SMatrix, Scalar};
use serde::{Deserialize, Serialize};

use crate::track::{Record, fault};
use crate::{Dataset, Layout, Physics, Recipe, Track, triangle};

const FORMAT: Format = Format { name: "gainsmith dataset", version: 1, max_bytes: 64 << 30 };

#[derive(Serialize, Deserialize)]
struct Description {
    /// For people: nothing reads it back.
    recipe: serde_json::Value,
    sequence: String,
    first_track: u64,
    mass: f64,
    field: StoredField,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredField {
    Uniform([f64; 3]),
    Solenoid(Solenoid),
    /// Its nodes and values are tensors.
    Map {
        axes: usize,
    },
}

/// Writes generated tracks as they come.
pub(crate) struct Writer(TensorWriter);

impl Writer {
    pub fn new(path: &Path) -> Self {
        Self(TensorWriter::new(FORMAT, path))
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

pub(crate) fn read(source: Source) -> Result<Dataset> {
    let file = TensorFile::read(source, FORMAT)?;
    let Description { sequence, first_track, mass, field, .. } = file.description()?;
    Invalid::unless_in("mass", mass, MASS_RANGE).map_err(|invalid| file.error(invalid))?;
    let physics = Arc::new(Physics { field: read_field(&file, field)?, mass });
    let ([count], rows) = (file.shape("track_length")?, Rows::new(&file)?);
    let (lengths, truths) = (
        file.tensor::<u64>("track_length", &[count])?,
        file.tensor::<f64>("truth", &[count, 2, 6])?,
    );
    if lengths.iter().try_fold(0_u64, |sum, &length| sum.checked_add(length))
        != Some(rows.dim.len() as u64)
        || lengths.contains(&0)
    {
        return Err(
            file.error_in("track_length", "must be positive, and sum to the number of rows")
        );
    }
    let mut next_row = 0..;
    let track = |(offset, (&length, truth)): (u64, (&u64, &[f64]))| {
        let parse =
            |row| rows.parse(row).map_err(|cause| file.error(format!("row {row}: {cause}")));
        let (crossings, predicted) =
            next_row.by_ref().take(length as usize).map(parse).collect::<Result<_>>()?;
        let truth = [Vector6::from_row_slice(&truth[..6]), Vector6::from_row_slice(&truth[6..])];
        let serial = first_track.saturating_add(offset);
        Ok(Track {
            number: serial,
            serial,
            record: Record::Generated { crossings, predicted, truth, physics: physics.clone() },
        })
    };
    let tracks =
        (0..).zip(lengths.iter().zip(truths.chunks(12))).map(track).collect::<Result<_>>()?;
    Ok(Dataset::new(Layout::Generated, Some(sequence), tracks, Vec::new()))
}

fn read_field(file: &TensorFile, field: StoredField) -> Result<Field> {
    let vector = |name: &str| Ok(file.tensor::<f64>(name, &file.shape::<1>(name)?)?.into_owned());
    match field {
        StoredField::Uniform(tesla) => Ok(Field::Uniform(tesla.into())),
        StoredField::Solenoid(coil) => {
            coil.validate().map(|()| Field::Solenoid(coil)).map_err(|e| file.error(e))
        }
        StoredField::Map { axes } => {
            let axes = (0..axes)
                .map(|index| vector(&format!("field_axis{index}")))
                .collect::<Result<_>>()?;
            let map = FieldMap::new(axes, vector("field_values")?);
            map.map(Field::Map)
                .ok_or_else(|| file.error_in("field_values", "do not fill a grid of rising axes"))
        }
    }
}

/// The tensors that have a row for each crossing. `K` is left unread: it follows from the others.
struct Rows<'a> {
    dim: Cow<'a, [u8]>,
    x: Cow<'a, [f64]>,
    p: Cow<'a, [f64]>,
    h: Cow<'a, [i8]>,
    v: Cow<'a, [f64]>,
    z: Cow<'a, [f64]>,
    x0: Cow<'a, [f64]>,
    id: Cow<'a, [u64]>,
    kind: Cow<'a, [u8]>,
    bounds: Cow<'a, [f64]>,
    frame: Cow<'a, [f64]>,
}

impl<'a> Rows<'a> {
    fn new(file: &'a TensorFile) -> Result<Self> {
        let [rows] = file.shape("dim")?;
        Ok(Self {
            dim: file.tensor("dim", &[rows])?,
            x: file.tensor("x", &[rows, 6])?,
            p: file.tensor("P", &[rows, 21])?,
            h: file.tensor("H", &[rows, 2, 6])?,
            v: file.tensor("V", &[rows, 3])?,
            z: file.tensor("z", &[rows, 2])?,
            x0: file.tensor("x0", &[rows])?,
            id: file.tensor("surface_id", &[rows])?,
            kind: file.tensor("surface_kind", &[rows])?,
            bounds: file.tensor("surface_bounds", &[rows, 3])?,
            frame: file.tensor("surface_frame", &[rows, 3, 3])?,
        })
    }

    fn parse(&self, row: usize) -> std::result::Result<(Crossing, State), &'static str> {
        let parameters = Vector6::from_row_slice(&self.x[6 * row..][..6]);
        let state = State { parameters, covariance: triangle::unpack(&self.p[21 * row..][..21]) };
        let measurement = match usize::from(self.dim[row]) {
            0 => None,
            dim @ (1 | 2) => {
                let h: Vec<f64> =
                    self.h[12 * row..][..6 * dim].iter().map(|&element| element.into()).collect();
                let (z, v) = (Vector2::from_row_slice(&self.z[2 * row..][..2]), &self.v[3 * row..]);
                let h = Projection::from_elements(&h).ok_or("H is not a projection")?;
                Some(Measurement::new(h, z, Matrix2::new(v[0], v[1], v[1], v[2])))
            }
            _ => return Err("`dim` is above 2"),
        };
        let axis = |index: usize| Vector3::from_row_slice(&self.frame[9 * row + 3 * index..][..3]);
        let frame = Frame::new(axis(0), axis(1), axis(2))
            .ok_or("the surface's axes are not orthonormal")?;
        let shape = decode_shape(self.kind[row], &self.bounds[3 * row..])
            .ok_or("unknown kind of surface")?;
        let crossing = Crossing {
            surface: Surface { id: self.id[row], frame, shape },
            x0: self.x0[row],
            measurement,
        };
        fault(&state, measurement.as_ref()).map_or(Ok((crossing, state)), Err)
    }
}

fn encode_shape(shape: Shape) -> (u8, [f64; 3]) {
    match shape {
        Shape::Trapezoid { half_u, half_v } => (0, [half_u[0], half_u[1], half_v]),
        Shape::Disc { inner, outer } => (1, [inner, outer, 0.0]),
        Shape::Cylinder { radius, half_length } => (2, [radius, half_length, 0.0]),
        Shape::Line { radius, half_length } => (3, [radius, half_length, 0.0]),
    }
}

fn decode_shape(kind: u8, bounds: &[f64]) -> Option<Shape> {
    Some(match kind {
        0 => Shape::Trapezoid { half_u: [bounds[0], bounds[1]], half_v: bounds[2] },
        1 => Shape::Disc { inner: bounds[0], outer: bounds[1] },
        2 => Shape::Cylinder { radius: bounds[0], half_length: bounds[1] },
        3 => Shape::Line { radius: bounds[0], half_length: bounds[1] },
        _ => return None,
    })
}
