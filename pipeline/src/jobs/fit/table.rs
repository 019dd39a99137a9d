//! Fitted tracks as the rows of a table.

use gainsmith_files::columnar::{Cell, Type};

use super::options::Fitted;

/// The prefixes of six columns each: the smoothed first state, the last filtered one, and their errors.
const VECTORS: [&str; 4] = ["x", "last_x", "sigma", "last_sigma"];
/// The position of χ², the one column that is printed without an exponent.
pub const CHI2: usize = 2;

/// The columns of a table of fits, in single precision or in double.
pub fn columns(single: bool) -> Vec<(String, Type)> {
    let (whole, real) = (Type::Integer, Type::real(single));
    let leading = [("track", whole), ("status", Type::Text), ("chi2", real), ("ndf", whole)];
    let vectors = VECTORS.iter().flat_map(|name| (0..6).map(move |i| (format!("{name}{i}"), real)));
    let leading = leading.map(|(name, kind)| (name.to_owned(), kind)).into_iter();
    leading.chain(vectors).chain([("outliers".into(), whole)]).collect()
}

/// The cells of these tracks, row after row.
pub fn cells(tracks: &[Fitted], single: bool) -> Vec<Cell> {
    tracks.iter().flat_map(|track| row(track, single)).collect()
}

/// A row has the digits of the precision that it was fitted in. A lost track has its status, and empty cells.
fn row(Fitted { track, fit, .. }: &Fitted, single: bool) -> Vec<Cell> {
    let mut row = vec![Cell::from(*track)];
    match fit {
        Ok(fit) => {
            let (first, last) = (fit.smoothed_first, fit.last);
            row.extend(["ok".into(), Cell::real(fit.chi2, single), Cell::from(fit.ndf as u64)]);
            let vectors = [first.parameters, last.parameters, first.sigmas(), last.sigmas()];
            row.extend(vectors.iter().flatten().map(|&value| Cell::real(value, single)));
            row.push(Cell::from(fit.outliers as u64));
        }
        Err(why) => {
            row.push(Cell::Text(why.to_string().into()));
            row.extend(vec![Cell::Null; 3 + 6 * VECTORS.len()]);
        }
    }
    row
}
