//! The errors of one model, summed a row at a time.

use gainsmith_surrogate::Spread;
use gainsmith_surrogate::table::{Column, Status};

use super::metrics::{InputBin, InputProfile, Metrics, Output};
use super::pulls::PullTally;
use crate::repeats::{Repeats, key};
use crate::statistics::{Quantiles, Stages, largest};
use crate::tally::{Distribution, Mean};

const INPUT_BINS: usize = 20;

#[derive(Clone)]
pub(super) struct Tally {
    outside: Mean,
    repeats: Repeats,
    outputs: Vec<OutputTally>,
    /// The pulls of each output of a model with uncertainties.
    pulls: Vec<PullTally>,
    largest: [Distribution; 3],
    by_input: Vec<[Mean; INPUT_BINS]>,
}

/// The errors of one output, as shares of its range.
#[derive(Clone, Default)]
struct OutputTally {
    squares: [Mean; 3],
    log_squares: Mean,
    worst: f64,
    /// The target's place in its range, and the square of that.
    places: [Mean; 2],
}

impl Tally {
    pub fn new([inputs, targets]: [&[Column]; 2], sigmas: usize) -> Self {
        Self {
            outside: Mean::default(),
            repeats: Repeats::default(),
            outputs: vec![OutputTally::default(); targets.len()],
            pulls: vec![PullTally::new(inputs.len()); sigmas],
            largest: Default::default(),
            by_input: vec![Default::default(); inputs.len()],
        }
    }

    /// The figures, as if no row had been left out or skipped.
    pub fn finish(self, [inputs, targets]: [&[Column]; 2], spreads: &[Option<Spread>]) -> Metrics {
        let outputs = targets.iter().zip(&self.outputs).zip(spreads);
        let mut outputs = Vec::from_iter(
            outputs.map(|((column, tally), spread)| Output::new(column, tally, *spread)),
        );
        for (output, tally) in outputs.iter_mut().zip(&self.pulls) {
            output.pulls = tally.finish(inputs, &output.column);
        }
        let squares = outputs.iter().map(|output| (output.rms * output.range).powi(2));
        Metrics {
            rows: self.outside.count,
            seen_rows: 0,
            repeated_rows: self.repeats.count,
            effective_rows: self.repeats.effective(),
            unseen: true,
            skipped_rows: 0,
            outside: self.outside.get(),
            mse: squares.sum::<f64>() / outputs.len() as f64,
            rms: largest(outputs.iter().map(|output| output.rms)),
            outputs,
            largest_error: Stages::of(self.largest.map(Quantiles::new)),
            by_input: inputs.iter().zip(&self.by_input).map(InputProfile::new).collect(),
        }
    }

    /// `outputs` gives each target's value at each stage. Any σ follow the targets.
    pub fn add(
        &mut self,
        [inputs, targets]: [&[Column]; 2],
        (row, wanted): (&[f64], &[f64]),
        outputs: impl Fn(usize) -> [f32; 3],
        status: Status,
    ) {
        self.outside.add(f64::from(status != Status::Inside));
        self.repeats.add(key(row.iter().chain(wanted)), 1.0);
        let (mut worst, mut square) = ([0.0; 3], Mean::default());
        for (k, (tally, column)) in self.outputs.iter_mut().zip(targets).enumerate() {
            let errors = outputs(k)
                .map(|y| (f64::from(y) - wanted[k]).abs() / span(column.range.map(f64::from)));
            let place = place(column, column.scaled(wanted[k]));
            tally.places[0].add(place);
            tally.places[1].add(place * place);
            for stage in 0..3 {
                tally.squares[stage].add(errors[stage].powi(2));
                worst[stage] = largest([worst[stage], errors[stage]]);
            }
            if column.logarithmic {
                let error = column.scaled(f64::from(outputs(k)[2]) / wanted[k]);
                tally.log_squares.add((error / scaled_span(column)).powi(2));
            }
            tally.worst = largest([tally.worst, errors[2]]);
            square.add(errors[2].powi(2));
        }
        for (k, tally) in self.pulls.iter_mut().enumerate() {
            let [value, sigma] = [k, targets.len() + k].map(|at| f64::from(outputs(at)[2]));
            tally.add(inputs, row, wanted[k] - value, sigma);
        }
        self.largest.iter_mut().zip(worst).for_each(|(errors, error)| errors.add(error));
        for ((bins, column), &x) in self.by_input.iter_mut().zip(inputs).zip(row) {
            bins[bin_of(column, x, INPUT_BINS)].add(square.get());
        }
    }
}

impl Output {
    fn new(column: &Column, tally: &OutputTally, spread: Option<Spread>) -> Self {
        let rms = tally.squares.map(|squares| squares.get().sqrt());
        let log_rms = column.logarithmic.then(|| tally.log_squares.get().sqrt());
        let [places, squares] = tally.places.map(Mean::get);
        // Where a float makes a constant of the target, only its spread knows its range.
        let stated = span(column.range.map(f64::from));
        let is_collapsed = |spread: &Spread| {
            column.range[0] == column.range[1] && !column.logarithmic && varies(spread, column)
        };
        let range = spread.filter(is_collapsed).map_or(stated, |spread| spread.span);
        let share = |error: f64| error * (stated / range);
        let over_mean = |spread: Spread| {
            let mean = place(column, spread.mean);
            log_rms.unwrap_or(rms[2]) / (squares - 2.0 * mean * places + mean * mean).abs().sqrt()
        };
        let error = if tally.squares[2].count == 0 { f64::NAN } else { share(tally.worst) };
        Self {
            name: column.name.clone(),
            absolute_rms: rms[2] * stated,
            absolute_error: error * range,
            budget: None,
            pulls: None,
            range,
            rms: share(rms[2]),
            rms_by_stage: Stages::of(rms.map(share)),
            log_rms,
            over_mean: spread.filter(|spread| varies(spread, column)).map(over_mean),
            spread,
            column: column.clone(),
            error,
        }
    }
}

impl InputProfile {
    fn new((column, bins): (&Column, &[Mean; INPUT_BINS])) -> Self {
        let edge = |index: usize| column.at(index as f64 / INPUT_BINS as f64);
        let bin = |(index, squares): (usize, &Mean)| InputBin {
            range: [edge(index), edge(index + 1)],
            rows: squares.count,
            rms: squares.get().sqrt(),
        };
        let bins = bins.iter().enumerate().map(bin).filter(|bin| bin.rows > 0).collect();
        Self { name: column.name.clone(), logarithmic: column.logarithmic, bins }
    }
}

/// Which of so many equal bins of an input's trained range a value falls into. One outside joins the nearest.
pub(super) fn bin_of(column: &Column, x: f64, bins: usize) -> usize {
    let [low, high] = column.range.map(|end| column.scaled(end.into()));
    (((column.scaled(x) - low) / (high - low) * bins as f64) as usize).min(bins - 1)
}

/// The length of a range. A constant has its size in place of one, and zero has 1.
fn span([low, high]: [f64; 2]) -> f64 {
    [high - low, high.abs()].into_iter().find(|&span| span > 0.0).unwrap_or(1.0)
}

/// The length of the column's range, on the scale on which the network works.
pub(super) fn scaled_span(column: &Column) -> f64 {
    span(column.range.map(|end| column.scaled(end.into())))
}

/// How far through its range a value lies, on the scale on which the network works.
fn place(column: &Column, scaled: f64) -> f64 {
    (scaled - column.scaled(column.range[0].into())) / scaled_span(column)
}

/// Whether a target is more than a constant with the rounding of a double.
pub(super) fn varies(spread: &Spread, column: &Column) -> bool {
    spread.span > 1e-13 * if column.logarithmic { 1.0 } else { spread.mean.abs() }
}
