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
/// The strongest field of any tracker's magnet in tesla, and the smallest reach of any map of one in mm.
const STRONGEST: f64 = 9.0;
const SMALLEST: f64 = 50.0;

/// What the file of a map does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MapOptions {
    /// A unit of length, one of field, or both. The default is what the file states, or else mm and tesla.
    pub units: Vec<Unit>,
    /// The axes along which the file holds one half only.
    pub mirror: Vec<Axis>,
}

impl MapOptions {
    /// Whether no option is set.
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// A node of the grid, as one line of the file gives it.
struct Node<'a> {
    point: &'a [f64],
    field: &'a [f64],
    line: usize,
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
    /// The options give what the file does not say. Returns the map and its warnings.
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
        let nodes = rows.zip(lines).map(|((point, field), line)| Node { point, field, line });
        let mut map = Self::from_nodes(nodes.collect(), error)?;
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

    /// Sorts the rows into a grid. Fails at the first node that is missing or doubled.
    fn from_nodes(mut rows: Vec<Node>, error: impl Fn(String) -> Error) -> Result<Self> {
        rows.sort_by(|a, b| a.point.partial_cmp(b.point).unwrap_or(std::cmp::Ordering::Equal));
        if let Some([first, second]) = rows.array_windows().find(|[a, b]| a.point == b.point) {
            let cause = format!("the point {:?} is on line {} too", first.point, first.line);
            return Err(error(cause).at_line(second.line));
        }
        let axis = |axis: usize| {
            let mut nodes: Vec<f64> = rows.iter().map(|row| row.point[axis]).collect();
            nodes.sort_by(f64::total_cmp);
            nodes.dedup();
            nodes
        };
        let axes: Vec<_> = (0..rows.first().map_or(0, |row| row.point.len())).map(axis).collect();
        // One more than there are rows, so that a missing last row is found too.
        for position in 0..=rows.len() {
            let (mut point, mut rest) = (vec![0.0; axes.len()], position);
            for (x, nodes) in point.iter_mut().zip(&axes).rev() {
                (*x, rest) = (nodes[rest % nodes.len()], rest / nodes.len());
            }
            if rest == 0 && rows.get(position).is_none_or(|row| row.point != point) {
                return Err(error(format!("the grid has no row for the point {point:?}")));
            }
        }
        let values = rows.iter().flat_map(|row| row.field).copied().collect();
        Self::new(axes, values).ok_or_else(|| error("each axis needs at least two nodes".into()))
    }
}
