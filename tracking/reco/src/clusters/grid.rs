//! Where a module's channels lie.

use gainsmith_formulas::clusters::Readout;

/// The share of a channel by which rounded bounds may exceed a whole number of channels.
const SLACK: f64 = 0.01;

/// Equal channels along one local coordinate. A place is given in channels, from the centre of the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Axis {
    pub pitch: f64,
    /// The place at which the local coordinate is 0.
    pub origin: f64,
    pub channels: u32,
}

impl Axis {
    /// An axis about the middle of a module's range, with the given number of channels or else as many as cover it.
    pub fn centred([low, high]: [f64; 2], pitch: f64, channels: Option<u32>) -> Self {
        let channels = channels.unwrap_or((((high - low) / pitch - SLACK).ceil() as u32).max(1));
        let origin = 0.5 * (f64::from(channels) - 1.0) - 0.5 * (low + high) / pitch;
        Self { pitch, origin, channels }
    }

    /// The channels that reach from this origin to the upper end of a module's range.
    pub fn reaching([_, high]: [f64; 2], pitch: f64, origin: f64) -> Self {
        let channels = ((high / pitch + origin + 0.5 - SLACK).ceil() as u32).max(2);
        Self { pitch, origin, channels }
    }

    pub fn place(&self, local: f64) -> f64 {
        local / self.pitch + self.origin
    }
}

/// A module's cells, along loc0 and loc1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grid(pub [Axis; 2]);

impl Grid {
    /// The local coordinates of a place. One that is not measured is 0.
    pub fn local(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|k| self.readout().local(k, place[k]))
    }

    /// The place of local coordinates.
    pub fn place(&self, local: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|k| if self.measures(k) { self.0[k].place(local[k]) } else { 0.0 })
    }

    /// The variances of a point that lies anywhere in a cell.
    pub fn variances(&self) -> [f64; 2] {
        [0, 1].map(|k| self.readout().variance(k))
    }

    pub fn readout(&self) -> Readout {
        let pitch = [0, 1].map(|k| if self.measures(k) { self.0[k].pitch } else { 0.0 });
        Readout { pitch, origin: self.0.map(|axis| axis.origin) }
    }

    /// The first axis that has no such channel.
    pub fn lacking(&self, channels: [u32; 2]) -> Option<usize> {
        (0..2).find(|&k| channels[k] >= self.0[k].channels)
    }

    /// Whether the grid measures along an axis. A strip as long as its module does not measure along its length.
    fn measures(&self, k: usize) -> bool {
        self.0[k].channels > 1 || self.0[1 - k].channels == 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strip_as_long_as_its_module_measures_one_coordinate() {
        let across = Axis::centred([-24.0000005, 24.0000005], 0.12, None);
        let grid = Grid([across, Axis::centred([-50.0, 58.0], 200.0, None)]);
        assert_eq!(grid.0.map(|axis| axis.channels), [400, 1]);
        assert_eq!((grid.variances()[1], grid.local([199.5, 0.0])), (0.0, [0.0; 2]));
    }

    #[test]
    fn a_grid_lies_about_the_middle_of_its_module() {
        assert_eq!(Axis::centred([1.0, 5.0], 0.5, None).place(1.25), 0.0);
        assert_eq!(Axis::centred([1.0, 5.0], 0.5, Some(12)).place(0.25), 0.0);
    }
}
