//! Reads a dataset file, a few tracks at a time.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use gainsmith_files::tensors::TensorFile;
use gainsmith_files::{Invalid, Result, Source, Validate};
use gainsmith_tracking::units::MASS_RANGE;
use gainsmith_tracking::{
    Crossing, Field, FieldMap, Frame, Matrix2, Measurement, Projection, State, Surface, Vector2,
    Vector3, Vector6,
};

use super::{Description, FORMAT, StoredField, decode_shape};
use crate::fault::fault;
use crate::layout::{MAX_TRACK_ROWS, Tracks};
use crate::notes::Notes;
use crate::track::Record;
use crate::{Physics, Track, triangle};

/// The tracks of one read from the disk.
const BLOCK: usize = 128;

pub(crate) struct Stored {
    file: TensorFile<File>,
    physics: Arc<Physics>,
    first_track: u64,
    /// The tracks and the rows that are still on disk.
    tracks: Range<usize>,
    rows: Range<usize>,
    ready: std::vec::IntoIter<Track>,
}

impl Stored {
    /// With the file's sequence.
    pub fn new(source: Source) -> Result<(Self, String)> {
        let file = TensorFile::on_disk(source, FORMAT)?;
        let Description { sequence, first_track, mass, field, .. } = file.description()?;
        Invalid::unless_in("mass", mass, MASS_RANGE).map_err(|invalid| file.error(invalid))?;
        let physics = Arc::new(Physics { field: read_field(&file, field)?, mass });
        let ([tracks], [rows]) = (file.shape("track_length")?, file.shape("dim")?);
        let ready = Vec::new().into_iter();
        Ok((Self { file, physics, first_track, tracks: 0..tracks, rows: 0..rows, ready }, sequence))
    }

    fn read_block(&mut self) -> Result<Vec<Track>> {
        let (file, count) = (&self.file, self.tracks.end);
        let block = self.tracks.start..count.min(self.tracks.start + BLOCK);
        let lengths = file.rows::<u64>("track_length", &[count], block.clone())?;
        let truths = file.rows::<f64>("truth", &[count, 2, 6], block.clone())?;
        let sized = lengths.iter().all(|length| (1..=MAX_TRACK_ROWS as u64).contains(length));
        let first_row = self.rows.start;
        let end = first_row + if sized { lengths.iter().sum::<u64>() as usize } else { 0 };
        if !sized || end > self.rows.end || (block.end == count && end < self.rows.end) {
            let cause =
                format!("must lie between 1 and {MAX_TRACK_ROWS}, and sum to the number of rows");
            return Err(file.error_in("track_length", cause));
        }
        (self.tracks.start, self.rows.start) = (block.end, end);

        let (rows, mut next_row) = (Rows::new(file, first_row..end)?, 0..);
        let parse = |row| {
            rows.parse(row).map_err(|cause| file.error(format!("row {}: {cause}", first_row + row)))
        };
        let track = |(position, (&length, truth)): (usize, (&u64, &[f64]))| {
            let (crossings, predicted) =
                next_row.by_ref().take(length as usize).map(parse).collect::<Result<_>>()?;
            let truth =
                [Vector6::from_row_slice(&truth[..6]), Vector6::from_row_slice(&truth[6..])];
            let serial = self.first_track.saturating_add(position as u64);
            let record =
                Record::Generated { crossings, predicted, truth, physics: self.physics.clone() };
            Ok(Track { number: serial, serial, record })
        };
        block.zip(lengths.iter().zip(truths.chunks(12))).map(track).collect()
    }
}

impl Tracks for Stored {
    fn next(&mut self, _: &mut Notes) -> Result<Option<Track>> {
        if self.ready.len() == 0 {
            self.ready = self.read_block()?.into_iter();
        }
        Ok(self.ready.next())
    }
}

fn read_field(file: &TensorFile<File>, field: StoredField) -> Result<Field> {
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
    fn new(file: &'a TensorFile<File>, range: Range<usize>) -> Result<Self> {
        let [rows] = file.shape("dim")?;
        Ok(Self {
            dim: file.rows("dim", &[rows], range.clone())?,
            x: file.rows("x", &[rows, 6], range.clone())?,
            p: file.rows("P", &[rows, 21], range.clone())?,
            h: file.rows("H", &[rows, 2, 6], range.clone())?,
            v: file.rows("V", &[rows, 3], range.clone())?,
            z: file.rows("z", &[rows, 2], range.clone())?,
            x0: file.rows("x0", &[rows], range.clone())?,
            id: file.rows("surface_id", &[rows], range.clone())?,
            kind: file.rows("surface_kind", &[rows], range.clone())?,
            bounds: file.rows("surface_bounds", &[rows, 3], range.clone())?,
            frame: file.rows("surface_frame", &[rows, 3, 3], range)?,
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
        fault(&state, measurement.as_ref())
            .map_or(Ok((crossing, state)), |fault| Err(fault.cause()))
    }
}
