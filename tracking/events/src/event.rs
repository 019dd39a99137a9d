//! What a detector measured in one crossing of the beams.

use gainsmith_physics::{Matrix2, Measurement, Projection, Vector2};

/// The most hits that an event may have: those of a pile-up of some 3,500 in a tracker like the LHC's.
pub const MAX_HITS: usize = 2_000_000;

/// The most cells that an event may have, which allows for the same pile-up as [`MAX_HITS`].
pub const MAX_CELLS: usize = 10_000_000;

/// A hit is a pixel's if both its variances are below this, in mm². That takes in pixels of 50 × 600 µm,
/// and leaves out strips of 1.2 mm.
pub(crate) const PIXEL_VARIANCE: f64 = 0.25 * 0.25;

/// A channel of a module that fired.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// The index of the cell's module among the detector's.
    pub module: u32,
    /// The channel numbers along loc0 and loc1, counted from 0 at the module's lower edges.
    pub channels: [u32; 2],
    /// The charge in any unit.
    pub value: f32,
}

impl Cell {
    /// A cell with this charge, which should be finite and not negative.
    pub fn new(module: u32, channels: [u32; 2], value: f32) -> Self {
        Self { module, channels, value }
    }
}

/// One measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The hit's `measurement_id`.
    pub id: u64,
    /// The index of the hit's module among the detector's.
    pub module: u32,
    /// The local coordinates loc0 and loc1.
    pub local: [f64; 2],
    /// The variances of loc0 and loc1. Zero means that the coordinate was not measured.
    pub variance: [f64; 2],
}

impl Hit {
    /// A hit without an id. Each coordinate that is measured comes from `value`, and any other is 0.
    pub fn measured(module: u32, variance: [f64; 2], mut value: impl FnMut(usize) -> f64) -> Self {
        let local = [0, 1].map(|k| if variance[k] > 0.0 { value(k) } else { 0.0 });
        Self { id: 0, module, local, variance }
    }

    /// Whether the hit measures both coordinates.
    pub fn is_2d(&self) -> bool {
        self.variance.iter().all(|&variance| variance > 0.0)
    }

    /// The larger of the hit's variances in mm², which is infinite unless it measures both coordinates. On a disc these
    /// are a radius and an angle.
    pub(crate) fn worse_variance(&self, is_on_disc: bool) -> f64 {
        let [first, second] = self.variance;
        let lever = if is_on_disc { self.local[0] } else { 1.0 };
        if self.is_2d() { first.max(second * lever * lever) } else { f64::INFINITY }
    }

    /// The hit as a Kalman filter takes it, or `None` if it measures neither coordinate.
    pub fn measurement(&self) -> Option<Measurement> {
        let (projection, order) = match self.variance.map(|variance| variance > 0.0) {
            [true, true] => (Projection::LOCAL, [0, 1]),
            [true, false] => (Projection::new(&[(0, 1)])?, [0, 1]),
            [false, true] => (Projection::new(&[(1, 1)])?, [1, 0]),
            [false, false] => return None,
        };
        let [value, variance] =
            [self.local, self.variance].map(|both| Vector2::from(order.map(|k| both[k])));
        Some(Measurement::new(projection, value, Matrix2::from_diagonal(&variance)))
    }
}

/// The hits of one event.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    /// The number in the names of the event's files.
    pub number: u64,
    /// The hits in the order of their ids, which are unique.
    pub hits: Vec<Hit>,
}

impl Event {
    /// Puts the hits in order. Fails with an id that two of them have.
    pub fn new(number: u64, mut hits: Vec<Hit>) -> Result<Self, u64> {
        hits.sort_by_key(|hit| hit.id);
        match hits.windows(2).find(|pair| pair[0].id == pair[1].id) {
            Some(pair) => Err(pair[0].id),
            None => Ok(Self { number, hits }),
        }
    }

    /// The hit of this id.
    pub fn hit(&self, id: u64) -> Option<&Hit> {
        self.position(id).map(|at| &self.hits[at])
    }

    /// The position of that hit among the event's.
    pub fn position(&self, id: u64) -> Option<usize> {
        let at = first_from(&self.hits, id, |hit| hit.id);
        self.hits.get(at).filter(|hit| hit.id == id).map(|_| at)
    }
}

/// The position of the first item whose id is not below this one. Ids are mostly consecutive, so the search begins where
/// that would put it.
pub(crate) fn first_from<T>(sorted: &[T], id: u64, id_of: impl Fn(&T) -> u64) -> usize {
    let (Some(first), Some(last)) = (sorted.first().map(&id_of), sorted.last().map(&id_of)) else {
        return 0;
    };
    let guess =
        id.saturating_sub(first) as f64 * sorted.len() as f64 / ((last - first) as f64 + 1.0);
    let mut low = (guess as usize).min(sorted.len() - 1);
    let (mut high, mut step) = (low, 1);
    while low > 0 && id_of(&sorted[low - 1]) >= id {
        (low, step) = (low.saturating_sub(step), 2 * step);
    }
    while high < sorted.len() && id_of(&sorted[high]) < id {
        (high, step) = ((high + step).min(sorted.len()), 2 * step);
    }
    low + sorted[low..high].partition_point(|item| id_of(item) < id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_from_a_guess_ends_where_bisection_does() {
        for ids in
            [&[][..], &[7], &[1, 2, 3, 4], &[0, 0, 1, 5, 5, 5, 6, 90, 91, 91], &[3, 4, 5, u64::MAX]]
        {
            for id in (0..95).chain([u64::MAX]) {
                assert_eq!(first_from(ids, id, |&id| id), ids.partition_point(|&own| own < id));
            }
        }
    }
}
