//! The field of a dipole magnet, which points along y.

use std::fmt::{self, Display};
use std::str::FromStr;

use gainsmith_files::Invalid;

use super::FieldMap;

/// The half height of the gap in fringe lengths. Beyond it the field is the same as at the gap's edge.
const HALF_GAP: f64 = 1.6;
/// The cells of the map for each fringe length, along y and along z.
const CELLS: [f64; 2] = [6.25, 5.0];
/// The extent of the map in mm: from the origin in x, in y and upstream, and from the magnet's end downstream.
const REACH: [f64; 4] = [30_000.0, 3000.0, 3000.0, 10_000.0];
const EXPECTED: &str = "expected `dipole`, or `dipole:TESLA,START,END[,FRINGE]` with lengths in mm";

/// A magnet that is the same at every x. In the plane y = 0 its field falls off at each end as
/// (1 + tanh(Δz / fringe)) / 2. Within the gap the rest follows from Maxwell's equations, to second order in y.
///
/// As text it is `dipole`, or `dipole:TESLA,START,END` with the fringe as a fourth number if that is not 250 mm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dipole {
    tesla: f64,
    ends: [f64; 2],
    fringe: f64,
}

/// The default magnet is like PANDA's, with 1.92 T·m.
impl Default for Dipole {
    fn default() -> Self {
        Self { tesla: 1.0, ends: [3680.0, 5600.0], fringe: 250.0 }
    }
}

impl Dipole {
    /// Takes the central field, the two z in mm at which the field is half of that, and the fringe length in mm.
    pub fn new(tesla: f64, [start, end]: [f64; 2], fringe: f64) -> Result<Self, Invalid> {
        Invalid::unless_in("tesla", tesla, -20.0..=20.0)?;
        Invalid::unless_in("fringe", fringe, 100.0..=3000.0)?;
        Invalid::unless_in("start", start, 0.0..=29_000.0)?;
        Invalid::unless_in("end", end, start + 100.0..=30_000.0)?;
        Ok(Self { tesla, ends: [start, end], fringe })
    }

    /// Samples the field on an even grid.
    pub fn map(&self) -> FieldMap {
        let axis = |[low, high]: [f64; 2], cells: f64| {
            let step = self.fringe / cells;
            let nodes = (low / step).floor() as i32..=(high / step).ceil() as i32;
            Vec::from_iter(nodes.map(|k| step * f64::from(k)))
        };
        let [x, y, before, behind] = REACH;
        let axes = [
            vec![-x, x],
            axis([-y, y], CELLS[0]),
            axis([-before, self.ends[1] + behind], CELLS[1]),
        ];
        let plane = axes[1].iter().flat_map(|&y| axes[2].iter().flat_map(move |&z| self.at(y, z)));
        let values = Vec::from_iter(plane).repeat(axes[0].len());
        FieldMap::new(axes.into(), values).expect("its axes rise")
    }

    fn at(&self, y: f64, z: f64) -> [f64; 3] {
        let [rise, fall] = self.ends.map(|end| {
            let tanh = ((z - end) / self.fringe).tanh();
            let slope = (1.0 - tanh * tanh) / self.fringe;
            [tanh, slope, -2.0 * tanh * slope / self.fringe]
        });
        let [profile, slope, bow] = [0, 1, 2].map(|k| 0.5 * self.tesla * (rise[k] - fall[k]));
        let y = y.clamp(-HALF_GAP * self.fringe, HALF_GAP * self.fringe);
        [0.0, profile - 0.5 * y * y * bow, y * slope]
    }
}

impl FromStr for Dipole {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "dipole" {
            return Ok(Self::default());
        }
        let words = text.strip_prefix("dipole:").unwrap_or_default().split(',').enumerate();
        let number = |(index, word): (usize, &str)| {
            word.trim().trim_end_matches(|c| index == 0 && "Tt".contains(c)).parse().ok()
        };
        let numbers: Option<Vec<f64>> = words.map(number).collect();
        let (tesla, ends, fringe) = match numbers.as_deref() {
            Some(&[tesla, start, end]) => (tesla, [start, end], Self::default().fringe),
            Some(&[tesla, start, end, fringe]) => (tesla, [start, end], fringe),
            _ => return Err(EXPECTED.into()),
        };
        Self::new(tesla, ends, fringe).map_err(|invalid| format!("a dipole's {invalid}"))
    }
}

impl Display for Dipole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tesla, ends: [start, end], fringe } = *self;
        if *self == Self::default() {
            f.write_str("dipole")
        } else {
            write!(f, "dipole:{tesla}T,{start},{end},{fringe}")
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector3;

    use super::*;

    #[test]
    fn it_has_its_integral_and_no_divergence_in_the_gap() {
        let map = Dipole::default().map();
        let at = |y, z| map.sample(&Vector3::new(70.0, y, z)).unwrap();
        let integral: f64 = (0..1000).map(|k| 0.01 * at(0.0, 10.0 * f64::from(k)).value.y).sum();
        assert!((integral - 1.92).abs() < 1e-3, "{integral}");
        let gradient = at(220.0, 3525.0).gradient;
        assert!(gradient.trace().abs() < 0.02 * gradient[(2, 2)].abs(), "{gradient}");
    }

    #[test]
    fn its_text_gives_it_back() {
        let dipole: Dipole = "dipole:-0.8T, 2000, 3500".parse().unwrap();
        assert_eq!((dipole.tesla, dipole.ends, dipole.fringe), (-0.8, [2000.0, 3500.0], 250.0));
        for magnet in [dipole, Dipole::default()] {
            assert_eq!(magnet.to_string().parse(), Ok(magnet));
        }
        for bad in [
            "dipole:",
            "dipole:1,2000",
            "dipole:1,3.6,5.6",
            "dipole:nan,2000,3000",
            "dipole:1,2000,3000,0",
        ] {
            assert!(bad.parse::<Dipole>().is_err(), "{bad}");
        }
    }
}
