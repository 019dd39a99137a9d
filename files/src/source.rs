//! An open input, already decompressed.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use serde::Deserialize;

use crate::columnar::{TableFormat, is_lent};
use crate::edited::Edited;
use crate::error::unreadable;
use crate::{Error, Foreign, Result, limits};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The bytes that are read ahead: enough for the length and the opening brace of a safetensors header.
const HEAD_BYTES: u64 = 9;

/// What a user says of a text table that is ambiguous by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// The mark before the decimals. The other mark then separates thousands.
    pub decimal_mark: Option<DecimalMark>,
    /// The meaning of a first row that counts 0, 1, 2 and so on.
    pub first_row: Option<FirstRow>,
}

/// What stands before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    /// A point, as in 1,234.5.
    Point,
    /// A comma, as in 1.234,5.
    Comma,
}

/// What a table's first row of numbers holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FirstRow {
    /// The names that pandas gives to unnamed columns.
    Names,
    /// The first row of the data.
    Numbers,
}

/// A file or standard input whose first bytes are known, so that its layout can be told.
pub struct Source {
    path: PathBuf,
    head: Vec<u8>,
    rest: Box<dyn Read>,
    /// The file itself, if it can be read at any place.
    seekable: Option<File>,
    pub(crate) dialect: Dialect,
}

impl Source {
    /// Opens `path`, or standard input for `-`. Gzip is recognised by content, not by name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_reader(path, io::stdin());
        }
        if is_lent(path) {
            return Ok(Self::from_bytes(path, []));
        }
        let file = File::open(path).or_else(|e| root_file_of(path).ok_or(e));
        let file = file.map_err(|e| Error::new(path, format!("cannot open: {e}")))?;
        let seekable =
            file.try_clone().ok().filter(|file| file.metadata().is_ok_and(|m| m.is_file()));
        Self { seekable, ..Self::peek(path, Box::new(file))? }.unpacked()
    }

    /// Any stream, gzipped or not, which errors will call `name`.
    pub fn from_reader(name: impl AsRef<Path>, reader: impl Read + 'static) -> Result<Self> {
        Self::peek(name.as_ref(), Box::new(reader))?.unpacked()
    }

    /// Bytes in memory, which errors will call `name`.
    pub fn from_bytes(name: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        let (rest, dialect) = (Box::new(io::empty()), Dialect::default());
        Self { path: name.into(), head: bytes.into(), rest, seekable: None, dialect }
    }

    /// Settles what would be ambiguous if this is a text table.
    pub fn with_dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// The name that errors give this input.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the input starts like safetensors: a small 64-bit length, then a JSON object.
    pub fn is_tensor_file(&self) -> bool {
        matches!(self.head[..], [_, _, _, _, 0, 0, 0, 0, b'{', ..])
    }

    /// The format of another program, if the input starts like one.
    pub fn foreign(&self) -> Option<Foreign> {
        Foreign::of(&self.head).filter(|_| !self.is_tensor_file())
    }

    /// Whether the input is a text that holds nothing, or only a byte order mark and a line break or two.
    pub fn is_blank(&self) -> bool {
        self.is_tiny()
            && self.first_text().is_empty()
            && TableFormat::of(&self.path) == TableFormat::Csv
    }

    /// Whether the input starts like a JSON object.
    pub fn is_json(&self) -> bool {
        self.first_text().starts_with(b"{")
    }

    fn first_text(&self) -> &[u8] {
        self.head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.head).trim_ascii()
    }

    pub(crate) fn is_tiny(&self) -> bool {
        (self.head.len() as u64) < HEAD_BYTES
    }

    /// Reads the whole input as text: UTF-8, or UTF-16 behind a byte order mark.
    pub fn read_text(self) -> Result<String> {
        self.read_text_up_to(limits::TEXT_BYTES)
    }

    /// [`Self::read_text`] for a text that may have this many bytes.
    pub fn read_text_up_to(self, limit: u64) -> Result<String> {
        let path = self.path.clone();
        let bytes = read_capped(&path, self.into_utf8(), 0, limit)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub(crate) fn starts_with(&self, magic: &[u8]) -> bool {
        self.head.starts_with(magic)
    }

    /// A file that can be read at any place: the input itself, or else a temporary copy.
    pub(crate) fn into_file(mut self, limit: u64) -> Result<File> {
        let path = self.path.clone();
        let copy = |reader: &mut dyn Read| {
            let mut file = tempfile::tempfile()?;
            io::copy(&mut reader.take(limit + 1), &mut file).map(|_| file)
        };
        let file = self.seekable.take().map_or_else(|| copy(&mut self.into_reader()), Ok);
        let sized = file.and_then(|file| Ok((file.metadata()?.len(), file)));
        let (length, file) = sized.map_err(|e| unreadable(&path, &e))?;
        check_size(&path, length, limit).map(|()| file)
    }

    /// Reads the whole input, unpacked. More than `limit` bytes are an error.
    pub fn read_bytes(self, limit: u64) -> Result<Vec<u8>> {
        let (path, length) = (self.path.clone(), self.known_length(limit)?);
        read_capped(&path, self.into_reader(), length, limit)
    }

    /// Lets `edit` change the input as it is read. It gets the next bytes, and returns how many of them it has
    /// finished. The others come again, with more behind them. More than `limit` bytes are an error.
    pub fn edited(
        self,
        limit: u64,
        edit: impl FnMut(&mut [u8]) -> usize + 'static,
    ) -> Result<Self> {
        let (path, _) = (self.path.clone(), self.known_length(limit)?);
        Self::peek(&path, Box::new(Edited::new(self.into_reader(), limit, edit)))
    }

    /// The length of a plain file, or else 0. More than `limit` bytes are an error.
    fn known_length(&self, limit: u64) -> Result<u64> {
        let length = self.seekable.as_ref().and_then(|file| file.metadata().ok());
        let length = length.map_or(0, |metadata| metadata.len());
        check_size(&self.path, length, limit).map(|()| length)
    }

    pub(crate) fn into_utf8(self) -> impl Read {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.utf8_passthru(true).strip_bom(true).build(self.into_reader())
    }

    fn into_reader(self) -> impl Read {
        Cursor::new(self.head).chain(self.rest)
    }

    fn unpacked(self) -> Result<Self> {
        if !self.starts_with(&GZIP_MAGIC) {
            return Ok(self);
        }
        let path = self.path.clone();
        let decoder = MultiGzDecoder::new(self.into_reader().take(u64::MAX));
        Self::peek(&path, Box::new(Inflating { decoder, unpacked: 0 }))
    }

    fn peek(path: &Path, mut rest: Box<dyn Read>) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(|e| unreadable(path, &e))?;
        Ok(Self { rest, ..Self::from_bytes(path, head) })
    }
}

/// The file of a name like `file.root:tree`.
fn root_file_of(name: &Path) -> Option<File> {
    let (path, _) = name.to_str()?.rsplit_once(':')?;
    let head = Source::peek(name, Box::new(File::open(path).ok()?)).ok()?;
    (head.foreign() == Some(Foreign::Root)).then(|| File::open(path).ok())?
}

/// Gunzips, up to the limit on inflation. What `Take` has left counts the packed bytes.
struct Inflating<R> {
    decoder: MultiGzDecoder<io::Take<R>>,
    unpacked: u64,
}

impl<R: Read> Read for Inflating<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        limits::check_inflation(packed, self.unpacked).map(|()| count)
    }
}

fn read_capped(path: &Path, reader: impl Read, expected: u64, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected as usize);
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(|e| unreadable(path, &e))?;
    check_size(path, bytes.len() as u64, limit).map(|()| bytes)
}

fn check_size(path: &Path, bytes: u64, limit: u64) -> Result<()> {
    if bytes > limit {
        return Err(Error::new(path, too_large(limit)));
    }
    Ok(())
}

pub(crate) fn too_large(limit: u64) -> String {
    format!("larger than the limit of {} MiB", limit >> 20)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;

    use super::*;

    fn gzip(text: &str) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    }

    fn read(bytes: &[u8]) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Source::open(&file)?.read_text()
    }

    #[test]
    fn joined_gzip_streams_read_as_one_file() {
        assert_eq!(read(&[gzip("one\n"), gzip("two\n")].concat()).unwrap(), "one\ntwo\n");
    }

    #[test]
    fn a_cut_gzip_stream_is_an_error() {
        let bytes = gzip(&"0123456789".repeat(100));
        let error = read(&bytes[..bytes.len() - 12]).unwrap_err();
        assert!(error.to_string().ends_with("the gzip stream is cut short"), "{error}");
    }

    #[test]
    fn a_gzip_bomb_is_refused() {
        let mut member = GzEncoder::new(Vec::new(), flate2::Compression::best());
        member.write_all(&[b'\n'; 1 << 20]).unwrap();
        let bomb =
            Source::from_reader("bomb", Cursor::new(member.finish().unwrap().repeat(10_000)));
        let error = bomb.unwrap().read_bytes(u64::MAX - 1).unwrap_err();
        assert!(error.to_string().contains("500 times its size"), "{error}");
    }

    #[test]
    fn utf16_is_decoded() {
        let bytes: Vec<u8> = "\u{feff}η = 3".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(&bytes).unwrap(), "η = 3");
    }

    #[test]
    fn input_past_the_limit_is_refused() {
        assert!(Source::from_bytes("big", [0; 11]).read_bytes(10).is_err());
        assert!(Source::from_bytes("fits", [0; 10]).read_bytes(10).is_ok());
    }
}
