//! Reads the file of a field map.

mod columns;
mod symmetry;
#[cfg(test)]
mod tests;
mod units;

use gainsmith_files::{Error, Hint, Message, Result, Source, Table};
use serde::{Deserialize, Serialize};

use self::columns::Layout;
pub use self::units::Unit;
use super::FieldMap;

const MAX_ROWS: usize = 20_000_000;
/// No tracker's magnet is stronger, in tesla, and no map of one is smaller, in mm.
const STRONGEST: f64 = 9.0;
const SMALLEST: f64 = 50.0;

/// What the file of a map does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MapOptions {
    /// One of length, one of field, or both. Otherwise they are the file's own, or mm and tesla.
    pub units: Vec<Unit>,
    /// The axes along which the file holds one half only.
    pub mirror: Vec<Axis>,
}

impl MapOptions {
    /// Whether it says nothing.
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// A global axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Axis {
    X,
    Y,
    Z,
}

impl FieldMap {
    /// Reads rows of `r z Br Bz` or `x y z Bx By Bz`, in any order. A header may put the columns in
    /// any order too, and name their units. Without one they are mm and tesla.
    ///
    /// The options give what the file does not say. With the map comes what the user should know of it.
    pub fn read(source: Source, options: &MapOptions) -> Result<(Self, Vec<Message>)> {
        let mut table = Table::new(source, &[])?;
        let path = table.path().to_owned();
        let placed = |cause: Message| Error::new(&path, cause);
        let error = |cause: String| placed(cause.into());

        let (mut numbers, mut lines, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let (layout, first_rows) = Layout::read(&mut table, &options.units, &mut notes)?;
        for (line, row) in first_rows {
            numbers.extend(row);
            lines.push(line);
        }
        while let Some(row) = table.next_row()? {
            if lines.len() == MAX_ROWS {
                return Err(row.error(format!("more than the limit of {MAX_ROWS} rows")));
            }
            layout.append(&row, &mut numbers)?;
            lines.push(row.line());
        }
        let rows = numbers.chunks(2 * layout.axes()).map(|row| row.split_at(layout.axes()));
        let mut map = Self::from_rows(rows.zip(lines).collect(), error)?;
        map.check_sizes(layout.is_stated).map_err(placed)?;
        for &axis in &options.mirror {
            map = map.mirrored(axis).map_err(error)?;
        }
        notes.extend(map.restore_sign_of_br());
        let notes = notes.into_iter().map(Message::from).chain(map.missing_halves());
        let notes = notes.map(|note| placed(note).message());

        let notes = notes.chain(table.warnings()).collect();
        Ok((map, notes))
    }

    /// Refuses numbers that suggest other units than mm and tesla, where nobody states the units.
    fn check_sizes(&self, [of_length, of_field]: [bool; 2]) -> std::result::Result<(), Message> {
        let largest = |numbers: &[f64]| numbers.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
        let (reach, tesla) = (largest(&self.axes().concat()), largest(self.values()));
        let small =
            (!of_length && reach < SMALLEST).then(|| format!("would reach only {reach} mm"));
        let strong = (!of_field && tesla > STRONGEST)
            .then(|| format!("would have a field of up to {tesla} T"));
        small.or(strong).map_or(Ok(()), |odd| {
            Err(Hint::StateMapUnits
                .after(format!("it states no units, and in mm and tesla it {odd}")))
        })
    }

    /// Sorts rows of ((point, field), line) into a grid, and finds the node that is missing or doubled.
    #[expect(clippy::type_complexity, reason = "a private list of what the doc comment names")]
    fn from_rows(
        mut rows: Vec<((&[f64], &[f64]), usize)>,
        error: impl Fn(String) -> Error,
    ) -> Result<Self> {
        rows.sort_by(|a, b| a.0.0.partial_cmp(b.0.0).unwrap_or(std::cmp::Ordering::Equal));
        if let Some([first, second]) = rows.array_windows().find(|[a, b]| a.0.0 == b.0.0) {
            return Err(error(format!("the point {:?} is on line {} too", first.0.0, first.1))
                .at_line(second.1));
        }
        let axis = |axis: usize| {
            let mut nodes: Vec<f64> = rows.iter().map(|row| row.0.0[axis]).collect();
            nodes.sort_by(f64::total_cmp);
            nodes.dedup();
            nodes
        };
        let axes: Vec<_> = (0..rows.first().map_or(0, |row| row.0.0.len())).map(axis).collect();
        // One more than there are rows, so that a missing last row is found too.
        for position in 0..=rows.len() {
            let (mut point, mut rest) = (vec![0.0; axes.len()], position);
            for (x, nodes) in point.iter_mut().zip(&axes).rev() {
                (*x, rest) = (nodes[rest % nodes.len()], rest / nodes.len());
            }
            if rest == 0 && rows.get(position).is_none_or(|row| row.0.0 != point) {
                return Err(error(format!("the grid has no row for the point {point:?}")));
            }
        }
        let values = rows.iter().flat_map(|row| row.0.1).copied().collect();
        Self::new(axes, values).ok_or_else(|| error("each axis needs at least two nodes".into()))
    }
}
