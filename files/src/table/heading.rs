//! A line of text above a table's numbers, which may name its columns.

use super::cells::{Cells, Separator};

pub(super) struct Heading {
    pub line: usize,
    pub names: Vec<String>,
}

impl Heading {
    /// Cut in the first way that gives a name for each cell of the `row` below. If none does, it is
    /// cut like that row, so that a name may be `|B|`.
    pub fn new(line: usize, text: &str, row: &Cells) -> Self {
        let cut = |separator, text| names(&Cells::of(separator, text));
        let [alike, own] =
            [row.separator, Separator::of(text)].map(|separator| cut(separator, text));
        let unlabelled = text.split_once(": ").map(|(_, rest)| cut(Separator::of(rest), rest));
        // ROOT's `TTree::ReadFile` takes `a/D:b/F`.
        let branch = |leaf: &str| leaf.split('/').next().unwrap_or(leaf).trim().to_owned();
        let branches = text.contains(':').then(|| text.split(':').map(branch).collect());
        let fallback =
            if alike.len() < 2 || row.separator == Separator::Whitespace { &own } else { &alike }
                .clone();
        let mut ways = [Some(alike), unlabelled, Some(own), branches].into_iter().flatten();
        Self { line, names: ways.find(|names| row.fit(names.len())).unwrap_or(fallback) }
    }

    /// The columns of exactly this name or, failing that, of this name in any case and with
    /// spaces for underscores.
    pub fn matches(&self, name: &str) -> Vec<usize> {
        fn folded(name: &str) -> impl Iterator<Item = char> {
            name.chars().flat_map(char::to_lowercase).map(|c| if c == ' ' { '_' } else { c })
        }
        let columns = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&column| same(&self.names[column])).collect()
        };
        let exact = columns(&|known| known == name);
        if exact.is_empty() { columns(&|known| folded(known).eq(folded(name))) } else { exact }
    }
}

/// Between blanks, a unit in brackets belongs to the name before it, as in `r [mm]`.
fn names(cells: &Cells) -> Vec<String> {
    let mut names = Vec::<String>::new();
    let all_bracketed = cells.iter().all(|cell| cell.starts_with(['[', '(']));
    for cell in cells.iter() {
        match names.last_mut() {
            Some(name)
                if cells.separator == Separator::Whitespace
                    && !all_bracketed
                    && cell.starts_with(['[', '(']) =>
            {
                *name = format!("{name} {}", cell.trim_end_matches([',', ';']));
            }
            _ if cells.separator == Separator::Whitespace => {
                names.push(cell.trim_end_matches([',', ';']).to_owned())
            }
            _ => names.push(cell.to_owned()),
        }
    }
    names
}
