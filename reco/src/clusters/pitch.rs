//! Where a module's channels lie: by a pitch that is stated, or by one that listed measurements show.

use std::collections::BTreeMap;

use gainsmith_events::{Geometry, Hit};
use gainsmith_files::{Invalid, Validate};
use gainsmith_tracking::Shape;

use super::components::Component;

/// What a pitch may be, mm.
const PITCHES: std::ops::RangeInclusive<f64> = 1e-4..=1e4;
/// A pitch is derived from at least so many clusters, of which this share must lie within half a channel of
/// their listed measurements.
const EVIDENCE: (usize, f64) = (8, 0.9);
/// The listed measurements may be shifted against such a grid by so much of a channel.
const MAX_SHIFT: f64 = 0.05;
/// Bounds that were rounded may exceed a whole number of channels by so much of one.
const SLACK: f64 = 0.01;

/// The sizes of a cell along loc0 and loc1 that a user states, in mm.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pitches {
    /// Of the modules in each of these volumes.
    pub by_volume: BTreeMap<u64, [f64; 2]>,
    /// Of all others.
    pub elsewhere: Option<[f64; 2]>,
}

impl Validate for Pitches {
    fn validate(&self) -> Result<(), Invalid> {
        let mut all = self.by_volume.values().chain(&self.elsewhere).flatten();
        all.try_for_each(|&pitch| Invalid::unless_in("pitch", pitch, PITCHES))
    }
}

/// Equal cells about the centre of a module.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grid {
    pub pitch: [f64; 2],
    pub channels: [u32; 2],
}

impl Grid {
    fn covering(size: [f64; 2], pitch: [f64; 2]) -> Self {
        let channels = [0, 1].map(|k| ((size[k] / pitch[k] - SLACK).ceil() as u32).max(1));
        Self { pitch, channels }
    }

    /// The local coordinates of a place that is given in channels.
    pub fn local(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|k| (place[k] - middle(self.channels[k])) * self.pitch[k])
    }

    /// The reverse.
    pub fn place(&self, local: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|k| local[k] / self.pitch[k] + middle(self.channels[k]))
    }

    /// Those of a point anywhere in a cell. A strip as long as its module does not measure along it.
    pub fn variances(&self) -> [f64; 2] {
        let is_along_strip = |k: usize| self.channels[k] == 1 && self.channels[1 - k] > 1;
        [0, 1].map(|k| if is_along_strip(k) { 0.0 } else { self.pitch[k].powi(2) / 12.0 })
    }
}

fn middle(channels: u32) -> f64 {
    0.5 * (f64::from(channels) - 1.0)
}

/// Modules of one volume, and of one size in µm, are taken to have one grid.
type Kind = (u64, [u64; 2]);
/// A cluster's centre in channels, and the coordinate that is listed for it, if it is measured.
type Pair = (f64, Option<f64>);

/// The grid of each module, as far as it is known.
pub(super) struct Grids {
    known: Vec<Option<Grid>>,
    evidence: BTreeMap<Kind, [Vec<Pair>; 2]>,
}

impl Grids {
    pub fn new(geometry: &Geometry, pitches: &Pitches) -> Self {
        let detector = geometry.detector();
        let grid = |(module, index)| {
            let given = || pitches.by_volume.get(&volume(geometry, index)).copied();
            let stated = detector
                .pitch(module)
                .filter(|both| both.iter().all(|pitch| PITCHES.contains(pitch)));
            let pitch = stated.or_else(given).or(pitches.elsewhere)?;
            Some(Grid::covering(size(geometry, index), pitch))
        };
        Self {
            known: detector.modules().iter().zip(0..).map(grid).collect(),
            evidence: BTreeMap::new(),
        }
    }

    pub fn of(&self, module: u32) -> Option<Grid> {
        self.known[module as usize]
    }

    /// If a module has as many clusters as listed measurements, the two are in the same order along each axis.
    pub fn observe(
        &mut self,
        geometry: &Geometry,
        module: u32,
        clusters: &[Component],
        listed: &[&Hit],
    ) {
        if self.of(module).is_some() || clusters.len() != listed.len() {
            return;
        }
        for (k, pairs) in
            self.evidence.entry(kind(geometry, module)).or_default().iter_mut().enumerate()
        {
            let places = sorted(clusters.iter().map(|cluster| cluster.centre[k]));
            let locals = sorted(listed.iter().map(|hit| hit.local[k]));
            let is_measured = listed.iter().any(|hit| hit.variance[k] > 0.0);
            pairs.extend(
                places
                    .into_iter()
                    .zip(locals)
                    .map(|(place, local)| (place, is_measured.then_some(local))),
            );
        }
    }

    /// Gives a grid to each kind of module whose evidence now shows one.
    pub fn settle(&mut self, geometry: &Geometry) {
        let grid = |(&kind, pairs): (&Kind, &[Vec<Pair>; 2])| {
            let [first, second] = [0, 1].map(|k| axis(&pairs[k], 1e-3 * kind.1[k] as f64));
            let (first, second) = (first?, second?);
            Some((kind, Grid { pitch: [first.0, second.0], channels: [first.1, second.1] }))
        };
        let settled = BTreeMap::from_iter(self.evidence.iter().filter_map(grid));
        self.evidence.retain(|kind, _| !settled.contains_key(kind));
        for (known, module) in self.known.iter_mut().zip(0..) {
            *known = known.or_else(|| settled.get(&kind(geometry, module)).copied());
        }
    }
}

/// The pitch and the channels of one axis. Medians pass over the few clusters that are paired wrongly.
fn axis(pairs: &[Pair], size: f64) -> Option<(f64, u32)> {
    if pairs.len() < EVIDENCE.0 {
        return None;
    }
    if pairs.iter().all(|&pair| pair == (0.0, None)) {
        return Some((size, 1));
    }
    let mut points =
        Vec::from_iter(pairs.iter().filter_map(|&(place, local)| Some((place, local?))));
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let apart = points.iter().zip(&points[points.len() / 2..]).filter(|(a, b)| b.0 - a.0 > 0.5);
    let slope = median(apart.map(|(a, b)| (b.1 - a.1) / (b.0 - a.0)))?;
    let channels = (2.0 * median(points.iter().map(|(place, local)| place - local / slope))? + 1.0)
        .round() as u32;

    let off_centre = points.iter().filter(|(place, _)| (place - middle(channels)).abs() > 0.25);
    let pitch = median(off_centre.map(|(place, local)| local / (place - middle(channels))))?;
    // The file's numbers are floats, whose seventh digit is noise.
    let pitch: f64 = format!("{pitch:.5e}").parse().ok()?;
    let misses = || points.iter().map(|(place, local)| local / pitch + middle(channels) - place);
    let near = misses().filter(|miss| miss.abs() < 0.5).count();
    let is_shown =
        near as f64 >= EVIDENCE.1 * pairs.len() as f64 && median(misses())?.abs() < MAX_SHIFT;
    (is_shown && channels > 0 && PITCHES.contains(&pitch)).then_some((pitch, channels))
}

fn sorted(numbers: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_by(f64::total_cmp);
    numbers
}

fn median(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let numbers = sorted(numbers);
    numbers.get(numbers.len() / 2).copied()
}

/// 0 for a module that measures nothing.
pub(super) fn volume(geometry: &Geometry, module: u32) -> u64 {
    geometry.layer_of_module(module).map_or(0, |layer| geometry.layers()[layer].volume)
}

/// The whole width and length of a plane, which is all that has cells.
fn size(geometry: &Geometry, module: u32) -> [f64; 2] {
    match geometry.detector().modules()[module as usize].surface.shape {
        Shape::Trapezoid { half_u: [low, high], half_v } => [2.0 * low.max(high), 2.0 * half_v],
        _ => [0.0; 2],
    }
}

fn kind(geometry: &Geometry, module: u32) -> Kind {
    (volume(geometry, module), size(geometry, module).map(|mm| (1e3 * mm).round() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 336 channels of 50 µm, each listed so far from its centre.
    fn pairs(count: u32, miss: impl Fn(u32) -> f64) -> Vec<Pair> {
        let place = |k: u32| f64::from(k * 37 % 336);
        (0..count).map(|k| (place(k), Some(0.05 * (place(k) + 0.5) - 8.4 + miss(k)))).collect()
    }

    #[test]
    fn a_few_wrong_pairs_do_not_move_a_pitch() {
        assert_eq!(
            axis(&pairs(40, |k| if k % 20 == 3 { 2.0 } else { 0.0 }), 16.8),
            Some((0.05, 336))
        );
    }

    #[test]
    fn few_scattered_or_shifted_pairs_show_no_pitch() {
        assert_eq!(axis(&pairs(7, |_| 0.0), 16.8), None);
        assert_eq!(axis(&pairs(40, |k| 0.03 * f64::from(k % 5)), 16.8), None);
        assert_eq!(axis(&pairs(40, |_| 0.01), 16.8), None);
        assert_eq!(axis(&[(3.0, Some(0.1)); 40], 16.8), None);
    }

    #[test]
    fn a_strip_as_long_as_its_module_measures_one_coordinate() {
        assert_eq!(axis(&[(0.0, None); 8], 108.0), Some((108.0, 1)));
        let grid = Grid::covering([48.000001, 108.0], [0.12, 200.0]);
        assert_eq!(
            (grid.channels, grid.variances()[1], grid.local([199.5, 0.0])),
            ([400, 1], 0.0, [0.0; 2])
        );
    }
}
