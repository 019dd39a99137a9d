//! A line of text above a table's numbers, which may name its columns.

use super::cells::{Cells, Separator};

#[derive(Clone)]
pub(super) struct Heading {
    /// The line's number, or `None` in a table that is no text.
    pub line: Option<usize>,
    pub names: Vec<String>,
}

impl Heading {
    /// Cuts the text in the first way that gives a name for each cell of the `row` below. If none does, it is
    /// cut like that row, so that a name may be `|B|`.
    pub fn new(line: usize, text: &str, row: &Cells) -> Self {
        let (alike, guessed) =
            (names(&Cells::new(row.separator, text)), names(&Cells::guess(text)));
        let unlabelled = text.split_once(": ").map(|(_, rest)| names(&Cells::guess(rest)));
        // ROOT's `TTree::ReadFile` takes `a/D:b/F`.
        let branch = |leaf: &str| leaf.split('/').next().unwrap_or(leaf).trim().to_owned();
        let branches = text.contains(':').then(|| text.split(':').map(branch).collect());
        let is_alike = alike.len() > 1 && row.separator != Separator::Whitespace;
        let fallback = if is_alike { &alike } else { &guessed }.clone();
        let mut ways = [Some(alike), unlabelled, Some(guessed), branches].into_iter().flatten();
        let names = ways.find(|names| row.fit(names.len())).unwrap_or(fallback);
        Self { line: Some(line), names }
    }

    pub fn fits(&self, row: &Cells) -> bool {
        row.fit(self.names.len())
    }

    pub fn has(&self, name: &str) -> bool {
        !self.matches(name).is_empty()
    }

    /// The columns of exactly this name or, failing that, of this name in any case and with
    /// spaces for underscores.
    pub fn matches(&self, name: &str) -> Vec<usize> {
        let folded = |name: &str| name.to_lowercase().replace(' ', "_");
        let columns = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&column| same(&self.names[column])).collect()
        };
        let exact = columns(&|known| known == name);
        if exact.is_empty() { columns(&|known| folded(known) == folded(name)) } else { exact }
    }
}

/// Between blanks, a unit in brackets belongs to the name before it, as in `r [mm]`.
fn names(cells: &Cells) -> Vec<String> {
    if cells.separator != Separator::Whitespace {
        return cells.iter().map(String::from).collect();
    }
    let is_unit = |word: &str| word.starts_with(['[', '(']);
    let words = Vec::from_iter(cells.iter().map(|word| word.trim_end_matches([',', ';'])));
    let has_names = !cells.iter().all(is_unit);
    words.chunk_by(|_, next| has_names && is_unit(next)).map(|name| name.join(" ")).collect()
}
