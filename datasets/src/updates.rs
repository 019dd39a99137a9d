//! Reads the `updates` layout: x, P, H, V and K on each line, matrices row by row.

use std::collections::VecDeque;

use gainsmith_files::{Result, Row, Table};
use gainsmith_physics::index::TIME;
use gainsmith_physics::{Matrix2, Matrix6, Measurement, Projection, State, Vector2};

use crate::Track;
use crate::fault::fault;
use crate::layout::Tracks;
use crate::notes::Notes;
use crate::track::Record;

/// Where H begins, after x and P.
const H_START: usize = 42;
/// The number of cells of a one-dimensional and of a two-dimensional update.
pub(crate) const WIDTHS: [usize; 2] = [55, 70];
/// A block holds some ten tracks, so that few tracks straddle two splits. A short log gets
/// shorter blocks, so that each split has some.
const LONGEST_BLOCK: usize = 128;
const FEWEST_BLOCKS: usize = 20;

pub(crate) struct Updates {
    table: Table,
    /// The rows that were read ahead, far enough to know the length of a block.
    rows: VecDeque<(State, Measurement)>,
    count: usize,
    serials: u64,
    /// The first line whose K is not the analytic one, and the number of such lines.
    disagreeing: Option<(usize, usize)>,
}

impl Updates {
    pub fn new(table: Table) -> Self {
        Self { table, rows: VecDeque::new(), count: 0, serials: 0, disagreeing: None }
    }
}

impl Tracks for Updates {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Track>> {
        while self.rows.len() < FEWEST_BLOCKS * LONGEST_BLOCK
            && let Some(row) = self.table.next_row()?
        {
            match check_whole(&row).and_then(|()| parse(&row)) {
                Ok((state, measurement, agrees)) => {
                    self.rows.push_back((state, measurement));
                    self.count += 1;
                    if !agrees {
                        self.disagreeing.get_or_insert((row.line(), 0)).1 += 1;
                    }
                }
                Err(error) => notes.bad_row(error)?,
            }
        }
        self.table.take_cut().map_or(Ok(()), |cut| notes.bad_row(cut))?;
        if self.rows.is_empty() {
            notes.warnings.extend(self.disagreeing.map(|(first, count)| format!(
                "{}: the logged K disagrees with P, H and V in {count} rows, first on line {first}; the analytic gain is used",
                self.table.path().display(),
            ).into()));
            notes.warnings.extend(self.table.warnings());
            return Ok(None);
        }
        let length = (self.count / FEWEST_BLOCKS).clamp(1, LONGEST_BLOCK).min(self.rows.len());
        let (serial, record) = (self.serials, Record::Block(self.rows.drain(..length).collect()));
        self.serials += 1;
        Ok(Some(Track { number: serial, serial, record }))
    }
}

/// A 2D row that is cut after 55 cells looks like a 1D row, but has its second row of H where V and K should be.
fn check_whole(row: &Row) -> Result<()> {
    let is_of_h = |cells: [f64; 6]| cells.iter().all(|cell| [0.0, 1.0].contains(&cell.abs()));
    let is_1d = || row.width() == WIDTHS[0] && !row.numbers(H_START + 6).is_ok_and(is_of_h);
    row.check_whole(WIDTHS[usize::from(row.is_unterminated() && !is_1d())])
}

/// The update, and whether the logged gain is the analytic one.
fn parse(row: &Row) -> Result<(State, Measurement, bool)> {
    let width = if row.filled_width() == WIDTHS[0] { WIDTHS[0] } else { row.width() };
    let Some(dim) = (1..=2).find(|dim| WIDTHS[dim - 1] == width) else {
        let cause =
            format!("an update has 70 cells, or 55 in one dimension, but this row has {width}");
        return Err(row.error_in(width.min(WIDTHS[1]), cause));
    };
    let cells = (0..width).map(|column| row.number(column)).collect::<Result<Vec<_>>>()?;
    let (h, rest) = cells[H_START..].split_at(6 * dim);
    let (v, k) = rest.split_at(dim * dim);
    // traccc gives a strip two rows, and fills the second with zeros.
    let h = h.strip_suffix(&[0.0; 6]).unwrap_or(h);
    let projection = Projection::from_elements(h).ok_or_else(|| {
        row.error_in(H_START, "each row of H must be ±1 on a parameter of its own, and 0 elsewhere")
    })?;

    // A single-precision fitter leaves its covariances slightly asymmetric.
    let p = Matrix6::from_row_slice(&cells[6..H_START]);
    let v = if dim == 2 { Matrix2::from_row_slice(v) } else { Matrix2::repeat(v[0]) };
    let state =
        State { parameters: row.numbers(0)?.into(), covariance: p * 0.5 + p.transpose() * 0.5 };
    let measurement = Measurement::new(projection, Vector2::zeros(), v * 0.5 + v.transpose() * 0.5);
    if let Some(fault) = fault(&state, Some(&measurement)) {
        let v_start = H_START + 6 * dim;
        let column = fault.column(|i| 6 + 7 * i, [v_start, v_start + 3]);
        return Err(row.error_in(column, fault.cause()));
    }
    Ok((state, measurement, agrees(&state, &measurement, k, dim)))
}

/// Whether the logged K is right to a percent of the largest gain that each element could have. A time row of zeros
/// passes, since single-precision traccc logs one.
fn agrees(state: &State, measurement: &Measurement, logged: &[f64], columns: usize) -> bool {
    let Some(exact) = measurement.exact_gain(&state.covariance) else { return false };
    let (s, dim) =
        (measurement.innovation_covariance(&state.covariance), measurement.projection().dim());
    logged.iter().enumerate().all(|(index, &value)| {
        let (i, j) = (index / columns, index % columns);
        let size = (state.covariance[(i, i)] / s[(j, j)]).sqrt() + exact[(i, j)].abs();
        j >= dim || (value - exact[(i, j)]).abs() <= 0.01 * size || (i == TIME && value == 0.0)
    })
}

#[cfg(test)]
mod tests {
    use gainsmith_files::Source;

    use super::*;
    use crate::{BadRows, Dataset, Reader};

    /// P is the identity but for P₁₁ = 3 and P₂₁ = 1; H swaps the axes and negates loc1; V = I.
    fn line(edit: impl FnOnce(&mut Vec<f64>)) -> String {
        let mut p = Matrix6::identity();
        (p[(1, 1)], p[(2, 1)], p[(1, 2)]) = (3.0, 1.0, 1.0);
        let h = [0.0, -1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0];
        let k = [0.0, 0.5, -0.75, 0.0, -0.25, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
        let mut cells = [&[1.0; 6], p.as_slice(), &h, &[1.0, 0.0, 0.0, 1.0], &k].concat();
        edit(&mut cells);
        cells.iter().map(f64::to_string).collect::<Vec<_>>().join(",") + "\n"
    }

    fn load(text: String) -> Result<Dataset> {
        Reader::new(Source::from_bytes("log", text), BadRows::Refuse)?.finish()
    }

    #[test]
    fn the_logged_h_is_honoured() {
        let dataset = load(line(|_| {})).unwrap();
        let gain = dataset.tracks[0].updates().next().unwrap().gain;
        assert_eq!(
            (gain[(0, 1)], gain[(1, 0)], gain[(2, 0)], gain[(0, 0)]),
            (0.5, -0.75, -0.25, 0.0)
        );
        assert!(dataset.warnings.is_empty());
    }

    #[test]
    fn a_zero_second_row_of_h_makes_a_strip() {
        let dataset = load(line(|cells| (cells[48], cells[57]) = (0.0, 3.4e38))).unwrap();
        assert!(dataset.warnings.is_empty() && dataset.tracks[0].updates().next().is_none());
    }

    #[test]
    fn a_single_precision_log_loads_without_a_warning() {
        // P₅₁ = 0.5 gives a time row of K that the log leaves zero, and P₁₅ differs in its fourth digit.
        let dataset = load(line(|cells| (cells[37], cells[17]) = (0.5, 0.5002))).unwrap();
        assert!(dataset.warnings.is_empty());
        assert_eq!(dataset.tracks[0].updates().next().unwrap().gain[(5, 0)], -0.5001 / 4.0);
    }

    #[test]
    fn a_wrong_logged_gain_is_reported_and_not_used() {
        let dataset = load(line(|_| {}) + &line(|cells| cells[59] = 0.6)).unwrap();
        assert!(
            dataset.warnings[0].plain().contains("in 1 rows, first on line 2"),
            "{:?}",
            dataset.warnings
        );
        assert_eq!(dataset.tracks[1].updates().next().unwrap().gain[(0, 1)], 0.5);
    }

    #[test]
    fn a_cut_last_line_is_a_bad_row_as_a_short_row_elsewhere_is() {
        let whole = line(|_| {});
        let ragged = line(|cells| cells[69] = -1e-3);
        for end in 0..ragged.len() - "0.001\n".len() {
            let text = format!("{whole}{}", &ragged[..=end]);
            let error = load(text.clone()).unwrap_err().to_string();
            assert!(error.starts_with("log: line 2"), "{end}: {error}");
            assert!(error.contains("cut short") || text.ends_with(','), "{end}: {error}");
            let reader = Reader::new(Source::from_bytes("log", text), BadRows::Skip);
            let dataset = reader.unwrap().finish().unwrap();
            assert_eq!((dataset.tracks.len(), dataset.skipped_rows), (1, 1), "{end}");
        }
        let unterminated = load(format!("{whole}{}", ragged.trim_end())).unwrap();
        assert_eq!(unterminated.tracks.len(), 2);
        let error = load(format!("{whole}{}\n{whole}", &whole[..40])).unwrap_err();
        assert!(
            error.to_string().starts_with("log: line 2, column 21: an update has 70 cells"),
            "{error}"
        );
    }

    #[test]
    fn impossible_updates_are_refused_with_their_cause() {
        for (column, value, cause) in [
            (41, -1.0, "line 1, column 42: P has a negative variance"),
            (54, -0.1, "line 1, column 55: V has a negative variance"),
            (55, 99.0, "line 1, column 55: S = H P Hᵀ + V is not positive definite"),
            (43, 0.5, "line 1, column 43: each row of H"),
            (9, f64::INFINITY, "line 1, column 10: expected a finite number"),
        ] {
            let error = load(line(|cells| cells[column] = value)).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
