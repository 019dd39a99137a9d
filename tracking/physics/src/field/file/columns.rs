//! Which column of a map is which, and in what unit.

use gainsmith_files::{Error, Hint, Message, Result, Row, Table};

use super::Unit;

const NAMES: [&[&str]; 2] = [&["x", "y", "z", "bx", "by", "bz"], &["r", "z", "br", "bz"]];
const EXPECTED: &str = "expected `r z Br Bz` or `x y z Bx By Bz` throughout";

/// A row that had to be read to find the layout, with its line.
type EarlyRow = (usize, Vec<f64>);

pub(super) struct Layout {
    /// The column of each coordinate and then of each component, with its factor to mm or tesla.
    columns: Vec<(usize, f64)>,
    width: usize,
    /// Whether the file or the user states the unit of length, and the unit of the field.
    pub is_stated: [bool; 2],
}

impl Layout {
    /// Reads the layout from the header, or from the list that opens an OPERA table. `given` are the user's units.
    pub fn read(
        table: &mut Table,
        given: &[Unit],
        notes: &mut Vec<String>,
    ) -> Result<(Self, Vec<EarlyRow>)> {
        let path = table.path().to_owned();
        let (mut titles, width) = (Vec::from_iter(table.titles().map(String::from)), table.width());
        let mut headings = Vec::from_iter(table.headings().map(<[String]>::to_vec));
        let is_misnamed = headings.is_empty() && positions(table.names()).is_some();
        let layout =
            |headings: &[Vec<String>], titles: &[String], width, notes: &mut Vec<String>| {
                Self::new(headings, titles, width, given, notes)
                    .map_err(|cause| Error::new(&path, cause))
            };

        // OPERA begins with the number of nodes on each axis, which looks like a row.
        let first = table.next_row()?.ok_or_else(|| Error::new(&path, EXPECTED))?;
        if is_misnamed {
            first.check_against_header()?;
        }
        let plain = layout(&headings, &titles, width, notes);
        let append = |layout: &Self, row: &Row| {
            let mut numbers = Vec::new();
            layout.append(row, &mut numbers).map(|()| (row.line(), numbers))
        };
        let first_line = first.line();
        let could_count = width <= 4 && (0..width).all(|k| first.integer(k).is_ok_and(|n| n > 0));
        let mut rows = Vec::from_iter(plain.as_ref().ok().map(|layout| append(layout, &first)));
        let mut names = Vec::new();
        while could_count && let Some(row) = table.next_row()? {
            let words = Vec::from_iter((1..row.width()).filter_map(|column| row.text(column).ok()));
            if names.is_empty() && row.number(1).is_ok() {
                rows.extend(plain.as_ref().ok().map(|layout| append(layout, &row)));
                break;
            }
            if row.integer(0)? == 0 {
                titles.push(format!("units {}", words.join(" ")));
                headings = vec![names];
                notes.clear();
                return Ok((layout(&headings, &titles, headings[0].len(), notes)?, Vec::new()));
            }
            // LENGU and FLUXU stand for whatever units OPERA was set to.
            names.push(words.join(" ").replace("[LENGU]", "").replace("[FLUXU]", ""));
        }
        let plain = plain
            .map_err(|error| if headings.is_empty() { error.at_line(first_line) } else { error })?;
        Ok((plain, rows.into_iter().collect::<Result<_>>()?))
    }

    /// The number of coordinates: two or three.
    pub fn axes(&self) -> usize {
        self.columns.len() / 2
    }

    /// Appends a point in mm and its field in tesla.
    pub fn append(&self, row: &Row, numbers: &mut Vec<f64>) -> Result<()> {
        let (found, width, first) = (row.width(), self.width, self.columns[0].0);
        if found != width {
            return Err(row.error(format!("{EXPECTED}, found {found} cells and not {width}")));
        }
        if self.axes() == 2 && row.number(first)? < 0.0 {
            return Err(row.error_in(first, "r is negative: the columns must be `r z Br Bz`"));
        }
        for &(column, factor) in &self.columns {
            // Adding zero makes −0 and 0 one node.
            numbers.push(row.number(column)? * factor + 0.0);
        }
        Ok(())
    }

    fn new(
        headings: &[Vec<String>],
        titles: &[String],
        width: usize,
        given: &[Unit],
        notes: &mut Vec<String>,
    ) -> std::result::Result<Self, Message> {
        let named = headings.iter().find_map(|heading| Some((heading, positions(heading)?)));
        let positions = match &named {
            Some((_, positions)) => positions.clone(),
            None => by_position(headings, width)?,
        };
        let is_of_units = |heading: &&Vec<String>| {
            let units = positions.iter().filter(|&&at| heading[at].parse::<Unit>().is_ok());
            2 * units.count() >= positions.len()
        };
        let unit_row = headings.iter().find(is_of_units);
        let mut layout = Self { columns: Vec::new(), width, is_stated: [true; 2] };
        for (quantity, group) in positions.chunks(positions.len() / 2).enumerate() {
            let mut written = Vec::new();
            for &at in group {
                let mut in_names = headings.iter().filter_map(|heading| split_name(&heading[at]).1);
                let text = unit_row.map(|row| &row[at][..]).or_else(|| {
                    in_names.next().filter(|text| named.is_some() || text.parse::<Unit>().is_ok())
                });
                let unit = text.map(str::parse::<Unit>).transpose()?;
                if let Some(unit) = unit.filter(|unit| unit.quantity() != quantity) {
                    return Err(format!("column {} cannot be in {}", at + 1, unit.name()).into());
                }
                written.push(unit);
            }
            let given = only(given.iter().copied(), quantity)?;
            let other = written.iter().flatten().find(|&&unit| Some(unit) != given);
            if let Some((other, given)) = other.zip(given) {
                let cause = format!("its header says {}, and not {}", other.name(), given.name());
                return Err(cause.into());
            }
            let mut common = given.or(written.iter().flatten().next().copied());
            if common.is_none() {
                common = only(titles.iter().flat_map(|line| Unit::in_prose(line)), quantity)?;
                let unusual = common.filter(|unit| unit.size() != 1.0);
                notes.extend(unusual.map(|unit| {
                    format!("read in {}, which the text above its rows names", unit.name())
                }));
            }
            layout.is_stated[quantity] = common.is_some();
            let factors = written.iter().map(|unit| unit.or(common).map_or(1.0, Unit::size));
            layout.columns.extend(group.iter().copied().zip(factors));
        }
        Ok(layout)
    }
}

/// The unit of this quantity among `units`, if there is one. Two different ones are an error.
fn only(
    units: impl Iterator<Item = Unit>,
    quantity: usize,
) -> std::result::Result<Option<Unit>, Message> {
    let mut units = units.filter(|unit| unit.quantity() == quantity);
    let first = units.next();
    if let Some((one, other)) = first.zip(units.find(|&other| Some(other) != first)) {
        let cause = format!("both {} and {} are named for one quantity", one.name(), other.name());
        return Err(Hint::StateMapUnits.after(cause));
    }
    Ok(first)
}

/// The plain name and the unit's text, from `Bz`, `B_z [T]`, `mf.Bz (T)`, `z/cm` or `z_cm`.
fn split_name(cell: &str) -> (String, Option<&str>) {
    let suffixed = || cell.rsplit_once(['_', ' ']).filter(|(_, unit)| unit.parse::<Unit>().is_ok());
    let (name, unit) = cell
        .split_once(['[', '(', '/'])
        .or_else(suffixed)
        .map_or((cell, None), |(name, unit)| (name, Some(unit)));
    let name = name.trim().trim_end_matches(" in").rsplit('.').next().unwrap_or(name);
    (name.to_lowercase().replace(['_', ' '], "").replace("rho", "r"), unit)
}

/// Where each column stands, if the heading names them all.
fn positions(heading: &[String]) -> Option<Vec<usize>> {
    let names = Vec::from_iter(heading.iter().map(|cell| split_name(cell).0));
    let position = |wanted: &&str| names.iter().position(|name| name == wanted);
    NAMES.iter().find_map(|all| all.iter().map(position).collect())
}

/// The columns in their usual order. Fails if a name in a heading contradicts that order.
fn by_position(headings: &[Vec<String>], width: usize) -> std::result::Result<Vec<usize>, String> {
    let usual = NAMES
        .iter()
        .find(|names| names.len() == width)
        .ok_or_else(|| format!("{EXPECTED}, found {width} cells"))?;
    for (cell, usual) in headings.iter().flat_map(|heading| heading.iter().zip(*usual)) {
        let name = split_name(cell).0;
        if name != *usual && NAMES.concat().contains(&&name[..]) {
            return Err(format!(
                "{EXPECTED}, but the header has `{cell}` in place of `{usual}`, and lacks other names"
            ));
        }
    }
    Ok((0..width).collect())
}
