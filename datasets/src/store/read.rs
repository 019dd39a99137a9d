//! Reads a dataset file, some hundreds of tracks at a time.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use gainsmith_files::tensors::TensorFile;
use gainsmith_files::{Invalid, Result, Source, Validate};
use gainsmith_physics::units::MASS_RANGE;
use gainsmith_physics::{
    Crossing, Field, FieldMap, Frame, Matrix2, Measurement, Projection, State, Surface, Vector2,
    Vector3, Vector6,
};

use super::{Description, FORMAT, StoredField, decode_shape};
use crate::fault::fault;
use crate::layout::{MAX_TRACK_ROWS, PART_SURFACES};
use crate::track::Record;
use crate::{Physics, Track, triangle};

pub(crate) struct Stored {
    /// The tracks that have not been given out yet. Their lengths are still to be read.
    rest: Block,
    is_checked: bool,
}

/// Where some tracks lie in a file.
#[derive(Clone)]
pub(crate) struct Block {
    file: Arc<TensorFile<File>>,
    physics: Arc<Physics>,
    first_track: u64,
    tracks: Range<usize>,
    rows: Range<usize>,
    lengths: Vec<usize>,
}

impl Stored {
    /// Opens the file, and gives its sequence too.
    pub fn new(source: Source) -> Result<(Self, String)> {
        let file = Arc::new(TensorFile::on_disk_unchecked(source, FORMAT)?);
        // In a file that has been altered, the alteration is the cause of any other fault.
        Self::described(file.clone()).or_else(|fault| file.check_checksum().and(Err(fault)))
    }

    fn described(file: Arc<TensorFile<File>>) -> Result<(Self, String)> {
        let Description { sequence, first_track, mass, field, .. } = file.description()?;
        Invalid::unless_in("mass", mass, MASS_RANGE).map_err(|invalid| file.error(invalid))?;
        let physics = Arc::new(Physics { field: read_field(&file, field)?, mass });
        let ([tracks], [rows]) = (file.shape("track_length")?, file.shape("dim")?);
        let (tracks, rows) = (0..tracks, 0..rows);
        let rest = Block { file, physics, first_track, tracks, rows, lengths: Vec::new() };
        Ok((Self { rest, is_checked: false }, sequence))
    }

    pub fn physics(&self) -> &Physics {
        &self.rest.physics
    }

    pub fn check(&mut self) -> Result<()> {
        if !self.is_checked {
            self.rest.file.check_checksum()?;
        }
        self.is_checked = true;
        Ok(())
    }

    /// The next block, or `None` at the end.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        self.check()?;
        let rest = &mut self.rest;
        let (file, Range { start, end: count }) = (&rest.file, rest.tracks.clone());
        let wrong_lengths = || {
            let cause =
                format!("must lie between 1 and {MAX_TRACK_ROWS}, and sum to the number of rows");
            Err(file.error_in("track_length", cause))
        };
        let (mut lengths, mut rows) = (Vec::new(), rest.rows.start..rest.rows.start);
        let most = start..count.min(start + PART_SURFACES);
        for &length in file.rows::<u64>("track_length", &[count], most)?.iter() {
            if rows.len() >= PART_SURFACES {
                break;
            }
            if !(1..=MAX_TRACK_ROWS as u64).contains(&length) {
                return wrong_lengths();
            }
            lengths.push(length as usize);
            rows.end += length as usize;
        }
        let tracks = start..start + lengths.len();
        if rows.end > rest.rows.end || (tracks.end == count && rows.end < rest.rows.end) {
            return wrong_lengths();
        }
        (rest.tracks.start, rest.rows.start) = (tracks.end, rows.end);
        Ok((!tracks.is_empty()).then(|| Block { tracks, rows, lengths, ..rest.clone() }))
    }
}

impl Block {
    pub fn read(self) -> Result<Vec<Track>> {
        let Self { file, physics, first_track, tracks, rows, lengths } = self;
        let [count] = file.shape("track_length")?;
        let truths = file.rows::<f64>("truth", &[count, 2, 6], tracks.clone())?;
        let (first_row, rows, mut next_row) = (rows.start, Rows::new(&file, rows)?, 0..);
        let track = |(position, (length, truth)): (usize, (usize, &[f64]))| {
            let (mut crossings, mut predicted) =
                (Vec::with_capacity(length), Vec::with_capacity(length));
            for row in next_row.by_ref().take(length) {
                let placed = |cause| file.error(format!("row {}: {cause}", first_row + row));
                let (crossing, state) = rows.parse(row).map_err(placed)?;
                crossings.push(crossing);
                predicted.push(state);
            }
            let truth =
                [Vector6::from_row_slice(&truth[..6]), Vector6::from_row_slice(&truth[6..])];
            let serial = first_track.saturating_add(position as u64);
            let record =
                Record::Generated { crossings, predicted, truth, physics: physics.clone() };
            Ok(Track { number: serial, serial, record })
        };
        tracks.zip(lengths.into_iter().zip(truths.chunks(12))).map(track).collect()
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
            let axes = (0..axes).map(|index| vector(&format!("field_axis{index}")));
            let map = FieldMap::new(axes.collect::<Result<_>>()?, vector("field_values")?);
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
                let h: [f64; 12] = std::array::from_fn(|k| self.h[12 * row + k].into());
                let (z, v) = (Vector2::from_row_slice(&self.z[2 * row..][..2]), &self.v[3 * row..]);
                let h = Projection::from_elements(&h[..6 * dim]).ok_or("H is not a projection")?;
                Some(Measurement::new(h, z, Matrix2::new(v[0], v[1], v[1], v[2])))
            }
            _ => return Err("`dim` is above 2"),
        };
        let axis = |index: usize| Vector3::from_row_slice(&self.frame[9 * row + 3 * index..][..3]);
        let frame = Frame::new(axis(0), axis(1), axis(2))
            .ok_or("the surface's axes are not orthonormal")?;
        let shape = decode_shape(self.kind[row], &self.bounds[3 * row..])
            .ok_or("unknown kind of surface")?;
        if let Some(fault) = fault(&state, measurement.as_ref()) {
            return Err(fault.cause());
        }
        let surface = Surface { id: self.id[row], frame, shape };
        Ok((Crossing { surface, x0: self.x0[row], measurement }, state))
    }
}
