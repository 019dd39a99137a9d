//! Reads the `states` layout: a named row for each measurement of a fitted track.

use std::array::from_fn;
use std::collections::HashSet;

use gainsmith_files::{Result, Row, Table};
use gainsmith_tracking::{
    Crossing, Frame, Matrix2, Matrix6, Measurement, Projection, Shape, State, Step, Surface,
    Vector3,
};

use crate::dataset::cut_short;
use crate::track::{Record, fault};
use crate::{Dataset, Layout, Track, triangle};

/// The layout gives a module's plane and not its edges.
const PLANE: Shape = Shape::Trapezoid { half_u: [f64::INFINITY; 2], half_v: f64::INFINITY };

pub(crate) fn read(mut table: Table) -> Result<Dataset> {
    let columns = Columns::new(&table)?;
    let (mut tracks, mut warnings) = (Vec::<(u64, Vec<Crossing>, Vec<Step>)>::new(), Vec::new());
    let (mut numbers, mut full_width) = (HashSet::new(), 0);
    while let Some(row) = table.next_row()? {
        if row.is_unterminated() && row.width() < full_width {
            warnings.push(cut_short(&row));
            continue;
        }
        full_width = row.width();
        let (number, crossing, step) = columns.parse(&row)?;
        match tracks.last_mut() {
            Some((current, crossings, steps)) if *current == number => {
                crossings.push(crossing);
                steps.push(step);
            }
            // Joined files use a number again, but then for a track that begins anew.
            _ if !numbers.insert(number) && step.jacobian != Matrix6::identity() => {
                return Err(row.error_in(
                    columns.track,
                    format!("the rows of track {number} must stand together"),
                ));
            }
            _ => tracks.push((number, vec![crossing], vec![step])),
        }
    }
    let track = |(serial, (number, crossings, steps))| Track {
        number,
        serial,
        record: Record::Fitted { crossings, steps },
    };
    Ok(Dataset::new(Layout::States, None, (0..).zip(tracks).map(track).collect(), warnings))
}

struct Columns {
    track: usize,
    geometry_id: usize,
    dim: usize,
    /// z0, v00, then what only two dimensions use: z1, v01, v11.
    hit: ([usize; 2], [usize; 3]),
    predicted: ([usize; 6], [usize; 21]),
    filtered: ([usize; 6], [usize; 21]),
    jacobian: [usize; 36],
    frame: [[usize; 3]; 3],
}

impl Columns {
    fn new(table: &Table) -> Result<Self> {
        let state = |stage: &str| -> Result<_> {
            let covariance = triangle::POSITIONS.map(|(i, j)| format!("{stage}_p{i}{j}"));
            Ok((table.columns(from_fn(|i| format!("{stage}_x{i}")))?, table.columns(covariance)?))
        };
        let vector =
            |name: &str| table.columns(["x", "y", "z"].map(|axis| format!("{name}_{axis}")));
        Ok(Self {
            track: table.column("track")?,
            geometry_id: table.column("geometry_id")?,
            dim: table.column("dim")?,
            hit: (table.columns(["z0", "v00"])?, table.columns(["z1", "v01", "v11"])?),
            predicted: state("pred")?,
            filtered: state("filt")?,
            jacobian: table.columns(from_fn(|i| format!("f{}{}", i / 6, i % 6)))?,
            frame: [vector("origin")?, vector("u")?, vector("v")?],
        })
    }

    fn parse(&self, row: &Row) -> Result<(u64, Crossing, Step)> {
        row.check_against_header()?;
        let state = |(x, p): &([usize; 6], [usize; 21])| -> Result<_> {
            Ok(State {
                parameters: row.numbers_at(x)?.into(),
                covariance: triangle::unpack(&row.numbers_at(p)?),
            })
        };
        let (number, measurement) = (row.integer(self.track)?, self.measurement(row)?);
        let (predicted, filtered) = (state(&self.predicted)?, state(&self.filtered)?);
        let step = Step {
            predicted,
            filtered,
            jacobian: Matrix6::from_row_slice(&row.numbers_at(&self.jacobian)?),
        };
        if let Some(cause) = fault(&predicted, measurement.as_ref()) {
            return Err(row.error(cause));
        }
        let vector = |index: usize| row.numbers_at(&self.frame[index]).map(Vector3::from);
        let frame = Frame::new(vector(0)?, vector(1)?, vector(2)?).ok_or_else(|| {
            row.error_in(self.frame[1][0], "the u and v axes are not orthonormal")
        })?;
        let surface = Surface { id: row.integer(self.geometry_id)?, frame, shape: PLANE };
        Ok((number, Crossing { surface, x0: 0.0, measurement }, step))
    }

    fn measurement(&self, row: &Row) -> Result<Option<Measurement>> {
        let (projection, [z1, v01, v11]) = match row.integer(self.dim)? {
            0 => return Ok(None),
            1 => (Projection::new(&[(0, 1)]), [0.0; 3]),
            2 => (Some(Projection::LOCAL), row.numbers_at(&self.hit.1)?),
            other => {
                return Err(row.error_in(
                    self.dim,
                    format!("`dim` must be 1 or 2, or 0 at a hole, not {other}"),
                ));
            }
        };
        let [z0, v00] = row.numbers_at(&self.hit.0)?;
        Ok(projection
            .map(|h| Measurement::new(h, [z0, z1].into(), Matrix2::new(v00, v01, v01, v11))))
    }
}
