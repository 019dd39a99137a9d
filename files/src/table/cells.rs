//! One line of a table cut into cells. The quoting is csv's.

use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use wide::i8x16;

use super::numbers::is_number;

/// What stands between the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Byte(u8),
    Whitespace,
}

impl Separator {
    /// The separator with which ROOT's `TTree::Scan` draws its tables.
    pub const STARS: Self = Self::Byte(b'*');

    /// The mark that finds the most numbers in the line. Of equals, commas come last, since beside
    /// any other they are decimal commas.
    pub fn of(line: &str) -> Self {
        if line.starts_with('*') && line.ends_with('*') {
            return Self::STARS;
        }
        let cuts = b",\t|;".map(|mark| Cells::new(Self::Byte(mark), line));
        let numbers = |cells: &&Cells| cells.iter().filter(|cell| is_number(cell)).count();
        let best = cuts.iter().filter(|cells| cells.count() > 1).max_by_key(numbers);
        // Blanks align such columns, whose tabs are padding and whose commas are decimal.
        let is_aligned =
            line.contains(' ') && !line.contains(", ") && line.split_whitespace().all(is_number);
        let best = best.map(|cells| cells.separator);
        best.filter(|mark| !(is_aligned && matches!(mark, Self::Byte(b'\t' | b','))))
            .unwrap_or(Self::Whitespace)
    }
}

/// The cells of a line, without their quotes and padding.
pub(super) struct Cells {
    pub separator: Separator,
    text: String,
    ranges: Vec<Range<usize>>,
    /// Whether the line ended inside quotes.
    pub is_open: bool,
    /// The CSV parser, which is built for the first line that has a quote.
    parser: Option<Box<Reader>>,
}

/// A clone builds a parser of its own, because `csv_core` leaves a cloned one without its tables.
impl Clone for Cells {
    fn clone(&self) -> Self {
        Self { text: self.text.clone(), ranges: self.ranges.clone(), parser: None, ..*self }
    }
}

impl Cells {
    pub fn new(separator: Separator, line: &str) -> Self {
        let (text, ranges, is_open, parser) = Default::default();
        let mut cells = Self { separator, text, ranges, is_open, parser };
        cells.split(line);
        cells
    }

    /// Cuts a line by the separator that suits it best.
    pub fn guess(line: &str) -> Self {
        Self::new(Separator::of(line), line)
    }

    pub fn split(&mut self, line: &str) {
        self.text.clear();
        let mark = match self.separator {
            Separator::Byte(mark) => {
                self.text.push_str(line);
                mark
            }
            Separator::Whitespace => {
                self.text
                    .extend(line.split_ascii_whitespace().flat_map(|word| [" ", word]).skip(1));
                b' '
            }
        };
        self.is_open = false;
        if split_plain(self.text.as_bytes(), mark, &mut self.ranges) == self.text.len() {
            return;
        }
        let unquoted = self.text.contains('"').then(|| self.unquote(mark));
        let (text, ranges) = (&self.text, &mut self.ranges);
        ranges.clear();
        let mut start = 0;
        let mut push = |end: usize, gap: usize| {
            let cell = text.get(start..end).unwrap_or_default().trim_start();
            ranges.push(end - cell.len()..end - cell.len() + cell.trim_end().len());
            start = end + gap;
        };
        match unquoted {
            Some(ends) => ends.into_iter().for_each(|end| push(end, 0)),
            None => memchr::memchr_iter(mark, text.as_bytes())
                .chain([text.len()])
                .for_each(|end| push(end, 1)),
        }
    }

    /// Cuts the [plain](split_plain) text with which these bytes begin, and returns it. Only a mark can separate such cells.
    pub fn split_start<'a>(&mut self, bytes: &'a [u8]) -> Option<&'a str> {
        let Separator::Byte(mark) = self.separator else { return None };
        let length = split_plain(bytes, mark, &mut self.ranges);
        let line = simdutf8::basic::from_utf8(&bytes[..length]).ok()?;
        line.clone_into(&mut self.text);
        self.is_open = false;
        Some(line)
    }

    /// Leaves the cells in `text` without their quotes and separators, and returns where each ends.
    fn unquote(&mut self, mark: u8) -> Vec<usize> {
        // csv knows no padding, and takes a quote as one only at the very start of a cell.
        let parts = self.text.split(char::from(mark));
        let parts = parts
            .map(|part| if part.trim_start().starts_with('"') { part.trim_start() } else { part });
        let line = Vec::from_iter(parts).join(&char::from(mark).to_string()) + "\n";
        let parser =
            self.parser.get_or_insert_with(|| ReaderBuilder::new().delimiter(mark).build().into());
        parser.reset();
        let (mut bytes, mut ends) = (vec![0; line.len()], vec![0; line.len()]);
        let (outcome, _, written, count) =
            parser.read_record(line.as_bytes(), &mut bytes, &mut ends);
        self.is_open = outcome == ReadRecordResult::InputEmpty;
        self.text = String::from_utf8_lossy(&bytes[..written]).into_owned();
        ends.truncate(count);
        ends.extend(self.is_open.then_some(written));
        ends
    }

    /// The number of cells, with the empty ones at the end of the line.
    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    /// The number of cells up to the last that is not empty.
    #[inline]
    pub fn width(&self) -> usize {
        self.ranges.iter().rposition(|range| !range.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether the cells can be a row of this many columns.
    pub fn fit(&self, columns: usize) -> bool {
        (self.width()..=self.count()).contains(&columns)
    }

    #[inline]
    pub fn get(&self, column: usize) -> Option<&str> {
        self.text.get(self.ranges.get(column)?.clone())
    }

    /// The last cell, even if it is empty.
    pub fn last(&self) -> &str {
        self.get(self.count().saturating_sub(1)).unwrap_or_default()
    }

    /// The cells up to the last that is not empty.
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.width()).filter_map(|column| self.get(column))
    }
}

/// Cuts bytes into cells for as long as they are plain, and returns how many were. A plain byte is ASCII, and no line
/// break, quote, `#` or padding.
fn split_plain(bytes: &[u8], mark: u8, ranges: &mut Vec<Range<usize>>) -> usize {
    ranges.clear();
    let (mut first, mut start) = (0, 0);
    loop {
        let rest = &bytes[first..];
        let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
        let block: [i8x16; 4] =
            bytemuck::cast(rest.first_chunk::<64>().map_or_else(padded, |all| *all));
        let bits = |part: i8x16| u64::from(part.to_bitmask());
        let (marks, low) = block.iter().rfold((0, 0), |(marks, low), part| {
            let (is_mark, is_low) =
                (part.simd_eq(i8x16::splat(mark as i8)), part.simd_lt(i8x16::splat(b'$' as i8)));
            (marks << 16 | bits(is_mark), low << 16 | bits(is_low))
        });
        let odd: u64 = low & !marks;
        let mut marks = marks & odd.wrapping_sub(1) & !odd;
        ranges.extend((0..marks.count_ones()).map(|_| {
            let end = first + marks.trailing_zeros() as usize;
            marks &= marks - 1;
            std::mem::replace(&mut start, end + 1)..end
        }));
        first += odd.trailing_zeros() as usize;
        if odd != 0 {
            ranges.push(start..first);
            return first;
        }
    }
}
