//! One line of a table cut into cells, and a cell read as a number.

use std::ops::Range;

/// What stands between the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Separator {
    Byte(u8),
    Whitespace,
}

impl Separator {
    /// The mark that finds the most numbers in the line. Of equals, commas come last, since beside
    /// any other they are decimal commas.
    pub fn of(line: &str) -> Self {
        let numbers = |mark: u8| {
            let (separator, mut cells) = (Self::Byte(mark), Vec::new());
            separator.split(line, &mut cells);
            let numbers = cells
                .iter()
                .filter_map(|&Range { start, end }| separator.number(&line[start..end]));
            (cells.len() > 1).then(|| (numbers.count(), mark))
        };
        let best =
            b",\t|;".iter().filter_map(|&mark| numbers(mark)).max_by_key(|&(numbers, _)| numbers);
        match best.map(|(_, mark)| mark) {
            Some(b'\t') if !line.contains(',') && line.contains(' ') => {
                // Tabs and spaces mixed to align columns, unless the spaces are inside text.
                let aligned =
                    line.split_whitespace().all(|cell| Self::Whitespace.number(cell).is_some());
                if aligned { Self::Whitespace } else { Self::Byte(b'\t') }
            }
            Some(mark) => Self::Byte(mark),
            None => Self::Whitespace,
        }
    }

    /// Finds the cells of `line`, without their quotes and padding. Empty cells at the end of
    /// the line are dropped.
    pub fn split(self, line: &str, cells: &mut Vec<Range<usize>>) {
        cells.clear();
        let (mut start, mut quoted) = (0, false);
        let mut close = |start: usize, end: usize| {
            let padding = |c: char| c.is_whitespace() || c == '"';
            let cell = line[start..end].trim_start_matches(padding);
            let first = end - cell.len();
            if self != Self::Whitespace || start < end {
                cells.push(first..first + cell.trim_end_matches(padding).len());
            }
        };
        for (at, byte) in line.bytes().enumerate() {
            quoted ^= byte == b'"';
            let separates = match self {
                Self::Byte(mark) => byte == mark,
                Self::Whitespace => byte.is_ascii_whitespace(),
            };
            if separates && !quoted {
                close(start, at);
                start = at + 1;
            }
        }
        close(start, line.len());
        while cells.last().is_some_and(Range::is_empty) {
            cells.pop();
        }
    }

    /// Reads a number, also with Fortran's `D` exponent or a typographic minus, and with a
    /// decimal comma where commas do not separate cells.
    pub fn number(self, cell: &str) -> Option<f64> {
        cell.parse().ok().or_else(|| {
            let plain = |c| match c {
                'D' | 'd' => 'e',
                '\u{2212}' => '-',
                ',' if self != Self::Byte(b',') => '.',
                other => other,
            };
            cell.chars().map(plain).collect::<String>().parse().ok()
        })
    }
}
