//! One line of a table cut into cells. The quoting is csv's.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::numbers::is_number;

thread_local! {
    /// One for each delimiter, since building a parser takes as long as parsing a hundred lines.
    static PARSERS: RefCell<BTreeMap<u8, Reader>> = RefCell::default();
}

/// What stands between the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Byte(u8),
    Whitespace,
}

impl Separator {
    /// As ROOT's `TTree::Scan` draws its tables.
    pub const STARS: Self = Self::Byte(b'*');

    /// The mark that finds the most numbers in the line. Of equals, commas come last, since beside
    /// any other they are decimal commas.
    pub fn of(line: &str) -> Self {
        if line.starts_with('*') && line.ends_with('*') {
            return Self::STARS;
        }
        let numbers = |mark: u8| {
            let cells =
                line.contains(char::from(mark)).then(|| Cells::of(Self::Byte(mark), line))?;
            (cells.count() > 1).then(|| (cells.iter().filter(|cell| is_number(cell)).count(), mark))
        };
        match b",\t|;".iter().filter_map(|&mark| numbers(mark)).max_by_key(|&(numbers, _)| numbers)
        {
            // Columns that blanks align, unless the spaces are inside text or beside the marks.
            Some((_, b'\t' | b','))
                if line.contains(' ')
                    && !line.contains(", ")
                    && line.split_whitespace().all(is_number) =>
            {
                Self::Whitespace
            }
            Some((_, mark)) => Self::Byte(mark),
            None => Self::Whitespace,
        }
    }
}

/// The cells of the latest line, without their quotes and padding.
pub(super) struct Cells {
    pub separator: Separator,
    text: String,
    ends: Vec<usize>,
    ranges: Vec<Range<usize>>,
    /// Whether the line ended inside quotes.
    pub is_open: bool,
}

impl Cells {
    pub fn of(separator: Separator, line: &str) -> Self {
        let (text, ends, ranges) = Default::default();
        let mut cells = Self { separator, text, ends, ranges, is_open: false };
        cells.split(line);
        cells
    }

    pub fn split(&mut self, line: &str) {
        // csv knows no padding, and takes a quote as one only at the very start of a cell.
        let tidied = match self.separator {
            Separator::Whitespace => Some(Vec::from_iter(line.split_ascii_whitespace()).join(" ")),
            Separator::Byte(mark) => line.contains(" \"").then(|| {
                let mark = char::from(mark).to_string();
                let parts = line.split(&mark).map(|part| {
                    part.trim_start().strip_prefix('"').map_or(part, |_| part.trim_start())
                });
                Vec::from_iter(parts).join(&mark)
            }),
        };
        let line = tidied.as_deref().unwrap_or(line).as_bytes();
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.resize(line.len() + 1, 0);
        self.ends.resize(self.ends.len().max(line.len() + 1), 0);
        let mark = if let Separator::Byte(mark) = self.separator { mark } else { b' ' };
        let (mut written, mut count, mut outcome) = (0, 0, ReadRecordResult::End);
        PARSERS.with_borrow_mut(|parsers| {
            let parser =
                parsers.entry(mark).or_insert_with(|| ReaderBuilder::new().delimiter(mark).build());
            parser.reset();
            for input in [line, b"\n"].into_iter().filter(|_| !line.is_empty()) {
                let read =
                    parser.read_record(input, &mut bytes[written..], &mut self.ends[count..]);
                (outcome, written, count) = (read.0, written + read.2, count + read.3);
            }
        });
        self.is_open = outcome == ReadRecordResult::InputEmpty;
        if self.is_open {
            (self.ends[count], count) = (written, count + 1);
        }
        bytes.truncate(written);
        // Only whole characters were taken out of the line.
        self.text = String::from_utf8(bytes).unwrap_or_default();
        self.ranges.clear();
        let mut start = 0;
        for &end in &self.ends[..count] {
            let cell = self.text.get(start..end).unwrap_or_default().trim_start();
            self.ranges.push(end - cell.len()..end - cell.len() + cell.trim_end().len());
            start = end;
        }
    }

    /// With the empty ones at the end of the line.
    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    /// Without them.
    pub fn width(&self) -> usize {
        self.ranges.iter().rposition(|range| !range.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether they can be those of a row of so many columns.
    pub fn fit(&self, columns: usize) -> bool {
        (self.width()..=self.count()).contains(&columns)
    }

    pub fn get(&self, column: usize) -> Option<&str> {
        self.text.get(self.ranges.get(column)?.clone())
    }

    /// Even if it is empty.
    pub fn last(&self) -> &str {
        self.get(self.count().saturating_sub(1)).unwrap_or_default()
    }

    /// Without the empty ones at the end.
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.width()).filter_map(|column| self.get(column))
    }
}
