//! Tells a last number that has lost digits from one that only lacks its line break.

/// So many rows that end alike show a fixed format. Where zeros are dropped, that is a chance of 1 in 30,000.
const CONVINCING_ROWS: usize = 100;

/// How the last cells of the rows so far are written.
#[derive(Default)]
pub(super) enum Endings {
    #[default]
    Unknown,
    /// So many rows have so many characters after the point of their last cell.
    Alike {
        rows: usize,
        decimals: usize,
    },
    Various,
}

impl Endings {
    /// Takes in the last cell of a row that has its line break.
    pub fn observe(&mut self, cell: &str) {
        match self {
            Self::Unknown => *self = Self::Alike { rows: 1, decimals: decimals(cell) },
            Self::Alike { rows, decimals: usual } if *usual == decimals(cell) => *rows += 1,
            _ => *self = Self::Various,
        }
    }

    /// Whether this number ends before all the others did.
    pub fn is_early(&self, cell: &str) -> bool {
        matches!(*self, Self::Alike { rows: CONVINCING_ROWS.., decimals: usual } if decimals(cell) < usual)
    }
}

fn decimals(cell: &str) -> usize {
    cell.bytes().rev().position(|byte| b".,".contains(&byte)).unwrap_or(0)
}
