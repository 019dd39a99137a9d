//! A table that is being written, as CSV or as Parquet.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use csv::{QuoteStyle, WriterBuilder};
use rayon::prelude::*;

use super::cell::{Cell, Type};
use super::format::TableFormat;
use super::parquet::{Leaf, Reader, Writer};
use crate::error::{unreadable, unwritable};
use crate::{Draft, Error, Result, Sha256, Source, Staged};

const ENDINGS: [&str; 4] = ["csv", "txt", "parquet", "pq"];
/// It pays to hash so many bytes on another thread than the one that writes them.
const SHARED_BYTES: usize = 1 << 16;

/// A table under a temporary name. Dropping it removes the temporary file.
pub struct TableDraft {
    draft: Draft,
    hash: Sha256,
    path: PathBuf,
    columns: Vec<(String, Type)>,
    /// The Parquet encoder, or `None` for CSV.
    parquet: Option<Writer>,
    rows: u64,
}

/// Rows that any thread can prepare for a table: as text for CSV, or else as columns.
pub struct Rows {
    count: u64,
    text: String,
    leaves: Vec<Leaf>,
}

impl TableDraft {
    /// Begins a table in the format that `path` shows. A name that promises any other format is refused.
    pub fn new(path: &Path, columns: &[(String, Type)]) -> Result<Self> {
        let is_known = |end: &OsStr| ENDINGS.iter().any(|known| end.eq_ignore_ascii_case(known));
        if !path.extension().is_none_or(is_known) {
            let cause = "a table is written as CSV or Parquet: end its name in .csv or .parquet";
            return Err(Error::new(path, cause));
        }
        let (draft, is_parquet) = (Draft::new(path)?, TableFormat::of(path) != TableFormat::Csv);
        let parquet = is_parquet
            .then(|| Writer::new(columns))
            .transpose()
            .map_err(|e| unwritable(path, &e))?;
        let (path, hash) = (path.to_owned(), Sha256::default());
        let mut table = Self { draft, hash, path, columns: columns.to_vec(), parquet, rows: 0 };
        if !is_parquet {
            table.write(table.header() + "\n")?;
        }
        Ok(table)
    }

    /// The header line of a CSV file. Each name is one cell of text, which no spreadsheet takes for a formula or cuts
    /// at a semicolon.
    pub fn csv_header(names: &[String]) -> String {
        let has_semicolon = names.iter().any(|name| name.contains(';'));
        let style = if has_semicolon { QuoteStyle::Always } else { QuoteStyle::Necessary };
        let mut writer = WriterBuilder::new().quote_style(style).from_writer(Vec::new());
        let written = writer.write_record(names.iter().map(|name| {
            let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            format!("{guard}{}", name.replace(char::is_control, " "))
        }));
        let line = written.ok().and_then(|()| writer.into_inner().ok()).unwrap_or_default();
        String::from_utf8_lossy(&line).trim_end_matches('\n').to_owned()
    }

    /// The number of rows so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Adds whole rows.
    pub fn append(&mut self, cells: Vec<Cell>) -> Result<()> {
        let format = if self.parquet.is_some() { TableFormat::Parquet } else { TableFormat::Csv };
        self.append_rows(Rows::new(format, &self.columns, cells))
    }

    /// Adds rows that were prepared for this table's format and columns.
    pub fn append_rows(&mut self, Rows { count, text, leaves }: Rows) -> Result<()> {
        self.rows += count;
        let bytes = self.parquet.as_mut().map_or(Ok(text.into()), |writer| writer.append(leaves));
        self.write(bytes.map_err(|e| unwritable(&self.path, &e))?)
    }

    /// Adds the rows of a table that was written like this one.
    pub fn append_table(&mut self, path: &Path) -> Result<()> {
        let unlike = || Error::new(path, "has other columns than gainsmith writes");
        if self.parquet.is_none() {
            let file =
                File::open(path).map_err(|e| Error::new(path, format!("cannot open: {e}")))?;
            let (mut file, mut header) = (BufReader::with_capacity(1 << 20, file), String::new());
            file.read_line(&mut header).map_err(|e| unreadable(path, &e))?;
            if header != self.header() + "\n" {
                return Err(unlike());
            }
            loop {
                let block = file.fill_buf().map_err(|e| unreadable(path, &e))?;
                let length @ 1.. = block.len() else { return Ok(()) };
                self.rows += memchr::memchr_iter(b'\n', block).count() as u64;
                self.write(block)?;
                file.consume(length);
            }
        }
        let table = Reader::new(Source::open(path)?)?;
        if !self.parquet.as_ref().is_some_and(|writer| writer.is_like(table.schema())) {
            return Err(unlike());
        }
        table.leaves().try_for_each(|group| {
            let (count, leaves) = group.map_err(|cause| Error::new(path, cause))?;
            self.append_rows(Rows { count, text: String::new(), leaves })
        })
    }

    /// Completes and syncs the file.
    pub fn finish(self) -> Result<Staged> {
        self.finish_with_digest().map(|(staged, _)| staged)
    }

    /// Like [`Self::finish`], and returns the file's SHA-256 too.
    pub(crate) fn finish_with_digest(mut self) -> Result<(Staged, String)> {
        if let Some(writer) = self.parquet.take() {
            self.write(writer.finish().map_err(|e| unwritable(&self.path, &e))?)?;
        }
        Ok((self.draft.finish()?, self.hash.finish()))
    }

    fn header(&self) -> String {
        Self::csv_header(&Vec::from_iter(self.columns.iter().map(|(name, _)| name.clone())))
    }

    fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let (Self { draft, hash, .. }, bytes) = (self, bytes.as_ref());
        if bytes.len() >= SHARED_BYTES {
            return rayon::join(|| hash.update(bytes), || draft.append(bytes)).1;
        }
        hash.update(bytes);
        draft.append(bytes)
    }
}

/// Rows as a command prints them: lines of CSV without a last line break. A real number has an exponent unless its
/// column is among the `plain`.
pub fn printed_rows(cells: &[Cell], width: usize, plain: &[usize]) -> String {
    let line = |row: &[Cell]| {
        let mut line = String::new();
        for (at, cell) in row.iter().enumerate() {
            line.push(',');
            cell.print(&mut line, |_| !plain.contains(&at));
        }
        line.split_off(1)
    };
    cells.par_chunks(width).map(line).collect::<Vec<_>>().join("\n")
}

impl Rows {
    /// Whole rows of these columns. In CSV a small number gets an exponent.
    pub fn new(
        format: TableFormat,
        columns: &[(String, Type)],
        cells: impl IntoIterator<Item = Cell>,
    ) -> Self {
        let (mut text, mut count, mut column) = (String::new(), 0, 0);
        let mut leaves = Vec::from_iter(columns.iter().map(|_| Leaf::default()));
        cells.into_iter().for_each(|cell| {
            let is_last = column + 1 == columns.len();
            if format == TableFormat::Csv {
                cell.print(&mut text, |x| x != 0.0 && x.abs() < 1e-3);
                text.push(if is_last { '\n' } else { ',' });
            } else {
                leaves[column].push(columns[column].1, cell);
            }
            (column, count) = if is_last { (0, count + 1) } else { (column + 1, count) };
        });
        Self { count, text, leaves }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Table;

    #[test]
    fn parquet_refuses_a_cell_that_its_column_cannot_hold() {
        let folder = tempfile::tempdir().unwrap();
        let write = |kind, cell| {
            TableDraft::new(&folder.path().join("a.parquet"), &[("id".into(), kind)])?
                .append(vec![cell])
        };
        write(Type::Identifier, u64::MAX.into()).unwrap();
        for (kind, cell) in [(Type::Integer, u64::MAX.into()), (Type::Single, Cell::Double(1.0))] {
            assert!(write(kind, cell).unwrap_err().to_string().contains("does not fit its column"));
        }
    }
    use crate::columnar::parquet::GROUP_ROWS;

    #[test]
    fn a_name_stays_one_cell_of_text() {
        let header = |names: &[&str]| {
            TableDraft::csv_header(&Vec::from_iter(names.iter().map(|&name| name.into())))
        };
        assert_eq!(header(&["y", "=1+1", "-\"x\",\n2"]), "y,'=1+1,\"'-\"\"x\"\", 2\"");
        assert_eq!(header(&["a;=b"]), "\"a;=b\"");
    }

    #[test]
    fn either_format_reads_back_and_is_the_same_when_it_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let columns = [("id", Type::Identifier), ("x", Type::Single), ("word", Type::Text)];
        let columns = columns.map(|(name, kind)| (name.to_owned(), kind));
        // More than one row group.
        let rows = (GROUP_ROWS + 100) as u64;
        let row = |k: u64| [(u64::MAX - k).into(), (k > 0).then_some(k as f32).into(), "a".into()];
        for ending in ["csv", "parquet"] {
            let [first, copy] =
                ["a", "b"].map(|name| folder.path().join(format!("{name}.{ending}")));
            let [mut draft, mut other] =
                [&first, &copy].map(|p| TableDraft::new(p, &columns).unwrap());
            draft.append((0..rows).flat_map(row).collect()).unwrap();
            let (staged, digest) = draft.finish_with_digest().unwrap();
            staged.commit().unwrap();
            assert_eq!(digest, crate::sha256_of(&first).unwrap());
            other.append_table(&first).unwrap();
            assert_eq!(other.rows(), rows);
            other.finish().unwrap().commit().unwrap();
            assert!(std::fs::read(&first).unwrap() == std::fs::read(&copy).unwrap());

            let mut table = Table::new(Source::open(&copy).unwrap(), &["id"]).unwrap();
            for k in 0..rows {
                let row = table.next_row().unwrap().unwrap();
                assert_eq!(row.identifier(0).unwrap(), u64::MAX - k);
                assert_eq!(row.number(1).ok(), (k > 0).then_some(k as f64));
            }
            assert!(table.next_row().unwrap().is_none());
        }
    }
}
