//! Finds the axes of grids as straight lines among pairs of a cluster's place and its listed coordinate.

use super::grid::Axis;
use super::pitch::PITCHES;
use crate::statistics::sorted;

/// The fewest clusters that must lie within half a channel of their listed measurements to establish an axis.
const FEWEST: usize = 8;
/// Of the clusters within this many channels of an axis, this share must lie within half a channel. Otherwise the
/// measurements are not those of the cells.
const SHARPNESS: (f64, f64) = (0.9, 3.0);
/// An axis that holds this share of the pairs is that of all modules of their kind, unless another is found.
const NEARLY_ALL: f64 = 0.9;
/// The share of a channel by which the listed measurements may be shifted against a centred axis.
const MAX_SHIFT: f64 = 0.05;
/// The most pairs that the search takes, and the most axes that it finds.
const MAX_PAIRS: usize = 2000;
const MAX_AXES: usize = 16;
/// The number of lines that are tried for each distance between two pairs.
const TRIALS: usize = 16;

/// A cluster's centre in channels, and the coordinate that is listed for it, if that is measured.
pub(super) type Pair = (f64, Option<f64>);
/// A pair whose coordinate is measured.
type Point = (f64, f64);

/// The axes that the modules of one kind have along one coordinate.
#[derive(Default)]
pub(super) struct FittedAxes {
    pub axes: Vec<Axis>,
    /// Whether all the modules have the same axis.
    pub is_common: bool,
}

impl FittedAxes {
    /// Fits the axes of modules with this range of the coordinate.
    pub fn new(pairs: &[Pair], range: [f64; 2]) -> Self {
        if pairs.len() >= FEWEST && pairs.iter().all(|&pair| pair == (0.0, None)) {
            let strip = Axis::centred(range, range[1] - range[0], Some(1));
            return Self { axes: vec![strip], is_common: true };
        }
        let sample = pairs.iter().step_by(pairs.len() / MAX_PAIRS + 1);
        let mut points =
            Vec::from_iter(sample.clone().filter_map(|&(place, local)| Some((place, local?))));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut axes, measured) = (Vec::new(), points.len());
        while axes.len() < MAX_AXES
            && let Some(axis) = fullest(&points, range)
        {
            points.retain(|point| miss(&axis, point).abs() >= 0.5);
            axes.push(axis);
        }
        let held = (measured - points.len()) as f64;
        Self { is_common: axes.len() == 1 && held >= NEARLY_ALL * sample.count() as f64, axes }
    }
}

/// The axis that holds the most points, which are in the order of their places.
fn fullest(points: &[Point], range: [f64; 2]) -> Option<Axis> {
    let within = |axis: Axis, channels: f64| {
        points.iter().filter(move |point| miss(&axis, point).abs() < channels)
    };
    let apart = |gap: usize| points.iter().zip(&points[gap..]).step_by(points.len() / TRIALS + 1);
    let trials = [2, 4, 8, 16].into_iter().flat_map(|parts| apart(points.len() / parts));
    let through = |(a, b): (&Point, &Point)| {
        slope(a, b).map(|pitch| Axis::reaching(range, pitch, a.0 - a.1 / pitch))
    };
    let rough = trials.filter_map(through).max_by_key(|&axis| within(axis, 0.5).count())?;
    let axis = fit(&Vec::from_iter(within(rough, 0.5).copied()), range)?;
    let [on, near] = [0.5, SHARPNESS.1].map(|channels| within(axis, channels).count());
    (on >= FEWEST && on as f64 >= SHARPNESS.0 * near as f64).then_some(axis)
}

/// The axis of points that lie on one line. Medians pass over the few that are paired wrongly.
fn fit(points: &[Point], range: [f64; 2]) -> Option<Axis> {
    let far_apart = points.iter().zip(&points[points.len() / 2..]);
    let pitch = round(median(far_apart.filter_map(|(a, b)| slope(a, b)))?)?;
    let origin = median(points.iter().map(|(place, local)| place - local / pitch))?;
    let free = Axis::reaching(range, pitch, origin);
    Some(centred(points, range, free).unwrap_or(free))
}

/// The `free` axis with exact numbers, if it lies about the module's middle, as nearly all do.
fn centred(points: &[Point], range: [f64; 2], free: Axis) -> Option<Axis> {
    let middle = 0.5 * (range[0] + range[1]);
    let half = 0.5 * (2.0 * free.place(middle)).round();
    let off_centre = points.iter().filter(|(place, _)| (place - half).abs() > 0.25);
    let pitch = round(median(off_centre.map(|(place, local)| (local - middle) / (place - half)))?)?;
    let axis = Axis::centred(range, pitch, Some((2.0 * half + 1.0) as u32));
    let shift = |points: &[Point]| median(points.iter().map(|point| miss(&axis, point)));
    let (lower, upper) = points.split_at(points.len() / 2);
    let is_same = shift(lower)?.abs().max(shift(upper)?.abs()) < MAX_SHIFT;
    is_same.then_some(Axis { channels: axis.channels.max(free.channels), ..axis })
}

/// How many channels a listed coordinate lies from its cluster.
fn miss(axis: &Axis, (place, local): &Point) -> f64 {
    axis.place(*local) - place
}

/// The slope between two points, or `None` if it cannot be a pitch.
fn slope(a: &Point, b: &Point) -> Option<f64> {
    Some((b.1 - a.1) / (b.0 - a.0)).filter(|slope| b.0 - a.0 > 0.5 && PITCHES.contains(slope))
}

/// Rounds a pitch to six digits, since the file's numbers are floats, whose seventh digit is noise.
fn round(pitch: f64) -> Option<f64> {
    format!("{pitch:.5e}").parse().ok().filter(|pitch| PITCHES.contains(pitch))
}

fn median(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let numbers = sorted(numbers);
    numbers.get(numbers.len() / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANGE: [f64; 2] = [-8.4, 8.4];

    /// Fits clusters on 336 channels of 50 µm, each listed `miss` mm from its centre.
    fn fitted(count: u32, miss: impl Fn(u32) -> f64) -> FittedAxes {
        let place = |k: u32| f64::from(k * 37 % 336);
        let pair = |k| (place(k), Some(0.05 * (place(k) + 0.5) - 8.4 + miss(k)));
        FittedAxes::new(&Vec::from_iter((0..count).map(pair)), RANGE)
    }

    #[test]
    fn a_few_wrong_pairs_do_not_move_an_axis() {
        let FittedAxes { axes, is_common } = fitted(40, |k| if k % 20 == 3 { 2.0 } else { 0.0 });
        assert_eq!((axes, is_common), (vec![Axis::centred(RANGE, 0.05, Some(336))], true));
    }

    #[test]
    fn few_or_scattered_pairs_show_no_axis() {
        assert_eq!(fitted(7, |_| 0.0).axes, []);
        assert_eq!(fitted(400, |k| 0.03 * f64::from(k % 5)).axes, []);
        assert_eq!(FittedAxes::new(&[(3.0, Some(0.1)); 40], RANGE).axes, []);
    }

    #[test]
    fn modules_of_one_kind_may_begin_their_channels_anywhere() {
        let FittedAxes { axes, is_common } = fitted(90, |k| [0.0, -4.0, 0.512][k as usize % 3]);
        let edges =
            sorted(axes.iter().map(|axis| ((-0.5 - axis.origin) * axis.pitch * 1e6).round() / 1e6));
        assert_eq!((edges, is_common), (vec![-12.4, -8.4, -7.888], false));
    }

    #[test]
    fn strips_that_list_no_coordinate_have_one_channel_along_it() {
        let FittedAxes { axes, .. } = FittedAxes::new(&[(0.0, None); 8], RANGE);
        assert_eq!(axes, [Axis::centred(RANGE, 16.8, None)]);
    }
}
