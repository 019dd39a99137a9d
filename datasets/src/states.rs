//! Reads the `states` layout: a named row for each measurement of a fitted track.

use std::array::from_fn;
use std::collections::BTreeMap;

use gainsmith_files::{Result, Row, Table};
use gainsmith_physics::index::{PHI, THETA};
use gainsmith_physics::units::MUON_MASS;
use gainsmith_physics::{
    Crossing, Frame, Matrix2, Matrix6, Measurement, Projection, Shape, State, Step, Surface,
    Vector3,
};

use crate::fault::fault;
use crate::layout::{MAX_TRACK_ROWS, Tracks};
use crate::notes::Notes;
use crate::track::Record;
use crate::{Track, triangle};

/// The layout gives a module's plane and not its edges.
const PLANE: Shape = Shape::Trapezoid { half_u: [f64::INFINITY; 2], half_v: f64::INFINITY };

/// The largest angle in rad, far past any turn that a fit leaves unwrapped. A larger angle has lost its digits.
const MAX_ANGLE: f64 = 100.0;

pub(crate) struct States {
    table: Table,
    columns: Columns,
    /// The track whose rows are being read.
    open: Option<OpenTrack>,
    numbers: NumberSet,
    serials: u64,
    /// Whether a bad row has come since the last good one.
    after_gap: bool,
}

struct OpenTrack {
    number: u64,
    crossings: Vec<Crossing>,
    steps: Vec<Step>,
    /// Each row's Jacobian starts at the row before, so a track that has lost one is dropped.
    whole: bool,
}

impl OpenTrack {
    /// Whether a row with the identity Jacobian on this surface begins another track, as it does
    /// where numbers restart in each event. It does not on the surface of the last row, nor in a file
    /// that records no Jacobians.
    fn ends_before(&self, next: &Crossing) -> bool {
        self.crossings.last().is_some_and(|last| last.surface != next.surface)
            && self.steps.iter().any(|step| step.jacobian != Matrix6::identity())
    }
}

impl States {
    pub fn new(table: Table) -> Result<Self> {
        let (columns, numbers) = (Columns::new(&table)?, NumberSet::default());
        Ok(Self { table, columns, open: None, numbers, serials: 0, after_gap: false })
    }

    /// Reads up to the first row of the next track, and returns the track that has ended.
    fn next_ended(&mut self, notes: &mut Notes) -> Result<Option<OpenTrack>> {
        while let Some(row) = self.table.next_row()? {
            let (number, crossing, step) = match self.columns.parse(&row) {
                Ok(parsed) => parsed,
                Err(error) => {
                    notes.bad_row(error)?;
                    let number = row.integer(self.columns.track).ok();
                    self.open.iter_mut().for_each(|open| open.whole &= number != Some(open.number));
                    self.after_gap = true;
                    continue;
                }
            };
            let (after_gap, begins) =
                (std::mem::take(&mut self.after_gap), step.jacobian == Matrix6::identity());
            let is_same = |open: &&mut OpenTrack| {
                open.number == number && !(begins && open.ends_before(&crossing))
            };
            if let Some(open) = self.open.as_mut().filter(is_same) {
                if open.steps.len() == MAX_TRACK_ROWS {
                    let cause =
                        format!("track {number} has more than the limit of {MAX_TRACK_ROWS} rows");
                    return Err(row.error(cause));
                }
                open.crossings.push(crossing);
                open.steps.push(step);
                open.whole &= !after_gap;
                continue;
            }
            // Joined files use a number again, but then for a track that begins anew.
            if !self.numbers.insert(number) && !begins {
                let cause = format!("the rows of track {number} must stand together");
                return Err(row.error_in(self.columns.track, cause));
            }
            let whole = begins || !after_gap;
            let open = OpenTrack { number, crossings: vec![crossing], steps: vec![step], whole };
            if let ended @ Some(_) = self.open.replace(open) {
                return Ok(ended);
            }
        }
        if let Some(cut) = self.table.take_cut() {
            notes.bad_row(cut)?;
            self.open = None;
        }
        Ok(self.open.take())
    }
}

impl Tracks for States {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Track>> {
        while let Some(OpenTrack { number, mut crossings, steps, whole }) =
            self.next_ended(notes)?
        {
            if whole {
                for (crossing, [step, next]) in crossings.iter_mut().zip(steps.array_windows()) {
                    crossing.x0 = step.material_before(next, &crossing.surface, MUON_MASS);
                }
                self.serials += 1;
                let record = Record::Fitted { crossings, steps };
                return Ok(Some(Track { number, serial: self.serials - 1, record }));
            }
        }
        notes.warnings.extend(self.table.warnings());
        Ok(None)
    }
}

/// A set of track numbers as runs from first to last, which takes no room while they count up.
#[derive(Default)]
struct NumberSet(BTreeMap<u64, u64>);

impl NumberSet {
    /// Adds a number, and tells whether it is new.
    fn insert(&mut self, number: u64) -> bool {
        match self.0.range_mut(..=number).next_back() {
            Some((_, last)) if *last >= number => return false,
            Some((_, last)) if *last + 1 == number => *last = number,
            _ => drop(self.0.insert(number, number)),
        }
        true
    }
}

struct Columns {
    track: usize,
    geometry_id: usize,
    dim: usize,
    /// The measured parameters, if they are not always loc0 and loc1.
    indices: Option<[usize; 2]>,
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
        let indices = table.has_column("index0").then(|| table.columns(["index0", "index1"]));
        Ok(Self {
            track: table.column("track")?,
            geometry_id: table.column("geometry_id")?,
            dim: table.column("dim")?,
            indices: indices.transpose()?,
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
            let parameters = row.numbers_at(x)?.into();
            Ok(State { parameters, covariance: triangle::unpack(&row.numbers_at(p)?) })
        };
        let (number, measurement) = (row.integer(self.track)?, self.measurement(row)?);
        let (predicted, filtered) = (state(&self.predicted)?, state(&self.filtered)?);
        let jacobian = Matrix6::from_row_slice(&row.numbers_at(&self.jacobian)?);
        if let Some(fault) = fault(&predicted, measurement.as_ref()) {
            // Row i of the upper triangle begins with its diagonal element.
            let of_p = |i: usize| self.predicted.1[i * (13 - i) / 2];
            let column = fault.column(of_p, [self.hit.0[1], self.hit.1[2]]);
            return Err(row.error_in(column, fault.cause()));
        }
        let is_too_large = |&angle: &usize| predicted.parameters[angle].abs() > MAX_ANGLE;
        if let Some(angle) = [PHI, THETA].into_iter().find(is_too_large) {
            let cause = format!("an angle must lie within ±{MAX_ANGLE} rad");
            return Err(row.error_in(self.predicted.0[angle], cause));
        }
        let vector = |index: usize| row.numbers_at(&self.frame[index]).map(Vector3::from);
        let frame = Frame::new(vector(0)?, vector(1)?, vector(2)?).ok_or_else(|| {
            row.error_in(self.frame[1][0], "the u and v axes are not orthonormal")
        })?;
        let surface = Surface { id: row.integer(self.geometry_id)?, frame, shape: PLANE };
        let step = Step { predicted, filtered, jacobian };
        Ok((number, Crossing { surface, x0: 0.0, measurement }, step))
    }

    fn measurement(&self, row: &Row) -> Result<Option<Measurement>> {
        let (dim, [z1, v01, v11]) = match row.integer(self.dim)? {
            0 => return Ok(None),
            1 => (1, [0.0; 3]),
            2 => (2, row.numbers_at(&self.hit.1)?),
            other => {
                let cause = format!("`dim` must be 1 or 2, or 0 at a hole, not {other}");
                return Err(row.error_in(self.dim, cause));
            }
        };
        let [z0, v00] = row.numbers_at(&self.hit.0)?;
        let index = |k: usize| self.indices.map_or(Ok(k as u64), |columns| row.integer(columns[k]));
        let rows = (0..dim).map(|k| Ok((index(k)? as usize, 1))).collect::<Result<Vec<_>>>()?;
        let h = Projection::new(&rows).ok_or_else(|| {
            row.error("`index0` and `index1` must differ, and lie between 0 and 5")
        })?;
        Ok(Some(Measurement::new(h, [z0, z1].into(), Matrix2::new(v00, v01, v01, v11))))
    }
}
