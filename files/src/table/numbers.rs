//! A cell read as a number, and the decimal mark of its file.

use crate::{DecimalMark, Hint, Message};

/// What R, pandas and spreadsheets write in place of a number.
const MISSING: [&str; 6] = ["na", "n/a", "<na>", "null", "none", "#n/a"];

/// Reads a number as Rust does, or with Fortran's `D` exponent or a typographic minus. `True` and `False` are 1 and 0.
#[inline]
fn plain(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).ok().or_else(|| unusual(cell))
}

#[cold]
fn unusual(cell: &str) -> Option<f64> {
    let truth = || ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word));
    let respelled = || cell.replace(['D', 'd'], "e").replace('\u{2212}', "-").parse().ok();
    truth().map(|one| one as f64).or_else(respelled)
}

/// The number of a cell with this decimal mark, in which the other mark may separate thousands.
fn with_mark(cell: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (whole, decimals) = cell.split_once(decimal).unwrap_or((cell, ""));
    if decimals.contains(other) || (whole.contains(other) && !is_grouped(whole, other)) {
        return None;
    }
    plain(&cell.replace(other, "").replace(decimal, "."))
}

/// Whether this is a whole number with the mark between its thousands.
fn is_grouped(cell: &str, mark: char) -> bool {
    if cell.len() < 5 || cell.as_bytes()[cell.len() - 4] != mark as u8 {
        return false;
    }
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let Some((first, rest)) = cell.trim_start_matches(['-', '+']).split_once(mark) else {
        return false;
    };
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && is_digits(first)
        && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
}

/// Whether the cell is a number under either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].into_iter().any(|mark| with_mark(cell, mark).is_some())
}

/// Whether the cell is a number or the mark of a missing one, and so no name of a column.
pub(super) fn is_value(cell: &str) -> bool {
    is_number(cell)
        || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
        || (cell.starts_with('#') && cell.ends_with(['!', '?', '#']) && cell.len() > 1)
}

/// How the numbers of one file are written.
#[derive(Default)]
pub(super) struct Numbers {
    stated: Option<DecimalMark>,
    /// Whether a comma is a decimal mark unless the user says otherwise.
    takes_commas: bool,
    /// For points and for commas: the first number whose mark can only be decimal, and the first
    /// whose mark could also separate thousands, each with its line.
    seen: [[Option<(usize, String)>; 2]; 2],
}

impl Numbers {
    pub fn new(stated: Option<DecimalMark>, takes_commas: bool) -> Self {
        Self { stated, takes_commas, seen: Default::default() }
    }

    #[inline]
    pub fn read(&self, cell: &str) -> Option<f64> {
        match self.stated {
            Some(mark) => with_mark(cell, mark),
            None => {
                plain(cell).or_else(|| self.takes_commas.then(|| plain(&cell.replace(',', ".")))?)
            }
        }
    }

    /// Whether a cell is not read, but would be if the user stated a decimal mark.
    pub fn needs_a_mark(&self, cell: &str) -> bool {
        self.stated.is_none() && self.read(cell).is_none() && is_number(cell)
    }

    /// Takes note of a row's marks. A file has one decimal mark, so the other separates thousands.
    pub fn observe<'a>(
        &mut self,
        line: usize,
        text: &str,
        cells: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(), Message> {
        if self.stated.is_some() || !self.takes_commas {
            return Ok(());
        }
        for (seen, mark) in self.seen.iter_mut().zip(['.', ',']) {
            if seen.contains(&None) && text.contains(mark) {
                for cell in cells.clone() {
                    let first = &mut seen[usize::from(is_grouped(cell, mark))];
                    if first.is_none() && cell.contains(mark) && is_number(cell) {
                        *first = Some((line, cell.to_owned()));
                    }
                }
            }
        }
        let [[point, point_group], [comma, comma_group]] =
            self.seen.each_ref().map(|both| both.each_ref().map(Option::as_ref));
        let clash = point_group.zip(comma.or(comma_group)).or(point.zip(comma_group));
        let Some(((point_line, point), (comma_line, comma))) = clash else { return Ok(()) };
        Err(Hint::StateDecimalMark.after(format!("{point:?} on line {point_line} has a point and {comma:?} on line {comma_line} a comma, so one has a thousands separator")))
    }

    /// The first number with a mark, if every such one could be whole. Points are in doubt only
    /// where semicolons hint at a locale that writes decimal commas.
    pub fn doubt(&self, of_points: bool) -> Option<(usize, Message)> {
        let [[None, point], [None, comma]] = &self.seen else { return None };
        let (line, cell) = comma.as_ref().or(point.as_ref().filter(|_| of_points))?;
        let cause = format!(
            "{cell:?} was read as a decimal number, but its mark could be a thousands separator"
        );
        Some((*line, Hint::StateDecimalMark.after(cause)))
    }
}
