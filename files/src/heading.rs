//! A line of text above a table's numbers, which may name its columns.

use crate::cells::Separator;

pub(crate) struct Heading {
    pub line: usize,
    pub names: Vec<String>,
}

impl Heading {
    /// Cut like the `width` cells below it where that fits, so that a name may be `|B|`.
    pub fn new((line, text): (usize, &str), below: Separator, width: usize) -> Self {
        let mut cells = Vec::new();
        below.split(text, &mut cells);
        if cells.len() != width && (cells.len() < 2 || below == Separator::Whitespace) {
            Separator::of(text).split(text, &mut cells);
        }
        Self { line, names: cells.into_iter().map(|cell| text[cell].to_owned()).collect() }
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
