//! The units in which maps are written.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Each unit's names, of which the first is printed, whether it is one of field, and its size in mm
/// or tesla.
const UNITS: [(&[&str], bool, f64); 9] = [
    (&["mm", "millimeter", "millimetre"], false, 1.0),
    (&["cm", "centimeter", "centimetre"], false, 10.0),
    (&["m", "meter", "metre"], false, 1000.0),
    (&["um", "µm", "μm", "micron"], false, 1e-3),
    (&["inch", "inches"], false, 25.4),
    (&["T", "tesla"], true, 1.0),
    (&["mT", "millitesla"], true, 1e-3),
    (&["G", "gauss", "Gs"], true, 1e-4),
    (&["kG", "kgauss", "kilogauss", "kGs"], true, 0.1),
];

/// A unit of length or of field, such as `cm` or `kG`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Unit(usize);

impl Unit {
    pub(super) fn name(self) -> &'static str {
        UNITS[self.0].0[0]
    }

    /// 0 for a length and 1 for a field.
    pub(super) fn quantity(self) -> usize {
        UNITS[self.0].1.into()
    }

    pub(super) fn size(self) -> f64 {
        UNITS[self.0].2
    }

    /// The units that a title or a comment names. A unit after a number is that number's, and a lone letter counts only
    /// where the words around it say that it is a unit.
    pub(super) fn in_prose(line: &str) -> Vec<Self> {
        let words = line.split([' ', '\t', ',', ';', ':', '=', '/']);
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        let of_units = line.to_lowercase().contains("unit");
        let unit = |index: usize| {
            let word = words[index];
            let before = index.checked_sub(1).map_or("", |before| words[before]);
            let bare = word.rsplit(['[', '(']).next()?.trim_end_matches([']', ')', '.']);
            let is_marked = of_units
                || word.ends_with([']', ')'])
                || word.starts_with(['[', '('])
                || ["in", "and"].contains(&before);
            let is_measure = before.trim_start_matches(['(', '[']).parse::<f64>().is_ok();
            bare.parse().ok().filter(|_| !is_measure && (bare.len() > 1 || is_marked))
        };
        (0..words.len()).filter_map(unit).collect()
    }
}

impl FromStr for Unit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let word = text.trim_matches(['[', ']', '(', ')', ' ']);
        let singular = word.strip_suffix(['s', 'S']).filter(|stem| stem.len() > 3).unwrap_or(word);
        let is_named =
            |name: &&str| name.eq_ignore_ascii_case(word) || name.eq_ignore_ascii_case(singular);
        UNITS.iter().position(|(names, ..)| names.iter().any(is_named)).map(Self).ok_or_else(|| {
            let known = UNITS.map(|(names, ..)| names[0]).join(", ");
            format!("`{word}` is not among the units {known}")
        })
    }
}

impl TryFrom<String> for Unit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Unit> for String {
    fn from(unit: Unit) -> Self {
        unit.name().to_owned()
    }
}
