//! Opens a tensor file and checks it whole.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use bytemuck::{pod_collect_to_vec, try_cast_slice};
use rayon::prelude::*;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{SafeTensorError, SafeTensors};
use serde::de::DeserializeOwned;

use super::format::{Element, Format, checksum_line};
use crate::error::unreadable;
use crate::{Error, Result, Sha256, Source, sha256};

/// The size of the length that stands before the JSON header.
const LENGTH_BYTES: usize = size_of::<u64>();
/// A file on disk is hashed in pieces of this size.
const BLOCK_BYTES: usize = 1 << 20;

/// A tensor file of the expected format and a known version, whose checksum holds. It lies in
/// memory or, as a `TensorFile<File>`, on disk.
pub struct TensorFile<S = Vec<u8>> {
    path: PathBuf,
    storage: S,
    data_start: usize,
    metadata: Metadata,
}

/// Where the bytes of a [`TensorFile`] lie.
pub trait Storage: Sync {
    /// The length of the header, and the header.
    fn header(&self) -> std::result::Result<(usize, Metadata), SafeTensorError>;

    /// The bytes in a range, which must lie within the file.
    fn get(&self, range: Range<usize>) -> io::Result<Cow<'_, [u8]>>;
}

impl Storage for Vec<u8> {
    fn header(&self) -> std::result::Result<(usize, Metadata), SafeTensorError> {
        SafeTensors::read_metadata(self)
    }

    fn get(&self, range: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        Ok(self[range].into())
    }
}

impl Storage for File {
    /// safetensors wants the whole file as a slice, of which it reads only the start.
    #[allow(unsafe_code, reason = "another process could change a mapped file")]
    fn header(&self) -> std::result::Result<(usize, Metadata), SafeTensorError> {
        // SAFETY: the map lives for this call only, and gainsmith replaces files but never edits one.
        SafeTensors::read_metadata(&unsafe { memmap2::Mmap::map(self) }?)
    }

    fn get(&self, range: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        let mut bytes = vec![0; range.len()];
        read_at(self, &mut bytes, range.start as u64).map_err(io::Error::other)?;
        Ok(bytes.into())
    }
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, start)
}

/// Threads share the file's position, and so take turns.
#[cfg(not(unix))]
fn read_at(mut file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(start))?;
    io::Read::read_exact(&mut file, bytes)
}

impl TensorFile {
    /// Reads and checks the file.
    pub fn read(source: Source, format: Format) -> Result<Self> {
        Self::read_any(source, format, &[])
    }

    /// Reads a file of `format`, whose limit on size holds, or of one of `others`.
    pub fn read_any(source: Source, format: Format, others: &[Format]) -> Result<Self> {
        let file = Self::open(source, format, others, Source::read_bytes)?;
        file.check_checksum().map(|()| file)
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.storage
    }
}

impl TensorFile<File> {
    /// Leaves the file's tensors on disk. A pipe or a gzipped file is first copied to a temporary one. Nothing in it can
    /// be trusted until [`check_checksum`](Self::check_checksum) has passed.
    pub fn on_disk_unchecked(source: Source, format: Format) -> Result<Self> {
        Self::open(source, format, &[], Source::into_file)
    }
}

impl<S: Storage> TensorFile<S> {
    fn open(
        source: Source,
        format: Format,
        others: &[Format],
        store: fn(Source, u64) -> Result<S>,
    ) -> Result<Self> {
        let path = source.path().to_owned();
        if !source.is_tensor_file() {
            let instead = source.foreign().map(|kind| format!(", but {kind}")).unwrap_or_default();
            let cause = format!("not a {} file (safetensors){instead}", format.name);
            return Err(Error::new(path, cause));
        }
        let storage = store(source, format.max_bytes)?;
        let (length, metadata) = storage.header().map_err(|e| Error::new(&path, damage(e)))?;
        let file = Self { path, storage, data_start: LENGTH_BYTES + length, metadata };
        file.check_format(others.iter().copied().find(|&other| file.is(other)).unwrap_or(format))?;
        Ok(file)
    }

    /// Reads the whole file, its tensors side by side, and refuses one that has been altered.
    pub fn check_checksum(&self) -> Result<()> {
        let mut tensors: Vec<_> = self.metadata.tensors().into_iter().collect();
        tensors.sort_by(|a, b| a.0.cmp(&b.0));
        let digest = |(_, info): &(_, &TensorInfo)| {
            let ((start, end), mut hash) = (info.data_offsets, Sha256::default());
            for block in (start..end).step_by(BLOCK_BYTES) {
                hash.update(self.data(block..end.min(block + BLOCK_BYTES))?);
            }
            Ok(hash.finish())
        };
        let digests: Vec<Result<_>> = if tensors.iter().any(|(_, info)| is_large(info)) {
            tensors.par_iter().with_max_len(1).map(digest).collect()
        } else {
            tensors.iter().map(digest).collect()
        };
        let mut summed = self.text("description").to_owned();
        for ((name, info), digest) in tensors.iter().zip(digests) {
            summed += &checksum_line(name, info.dtype, &info.shape, &digest?);
        }
        if sha256(summed) != self.text("checksum") {
            return Err(self.error("was altered after it was written: its checksum does not match"));
        }
        Ok(())
    }

    /// Whether the file is of this format.
    pub fn is(&self, format: Format) -> bool {
        self.text("format") == format.name
    }

    /// The JSON description, whose content the format defines.
    pub fn description<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.text("description"))
            .map_err(|e| self.error(format!("bad description: {e}")))
    }

    /// Whether there is a tensor of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.metadata.info(name).is_some()
    }

    /// A tensor's dimensions, which must be `RANK` in number.
    pub fn shape<const RANK: usize>(&self, name: &str) -> Result<[usize; RANK]> {
        let shape = &self.info(name)?.shape[..];
        let wrong = |_| self.error_in(name, format!("expected {RANK} dimensions, found {shape:?}"));
        shape.try_into().map_err(wrong)
    }

    /// A tensor's elements in row-major order. It must have this type and shape, and be finite.
    pub fn tensor<T: Element>(&self, name: &str, shape: &[usize]) -> Result<Cow<'_, [T]>> {
        self.rows(name, shape, 0..shape.first().copied().unwrap_or(1))
    }

    /// A range of a tensor's first dimension, under the checks of [`Self::tensor`].
    pub fn rows<T: Element>(
        &self,
        name: &str,
        shape: &[usize],
        rows: Range<usize>,
    ) -> Result<Cow<'_, [T]>> {
        let info = self.info(name)?;
        if info.dtype != T::DTYPE || info.shape != shape {
            let (wanted, found) = (T::DTYPE, info.dtype);
            let cause = format!("expected {wanted} {shape:?}, found {found} {:?}", info.shape);
            return Err(self.error_in(name, cause));
        }
        let (start, end) = info.data_offsets;
        let count = shape.first().copied().unwrap_or(1);
        if rows.start > rows.end || rows.end > count {
            return Err(self.error_in(name, format!("it has no rows {rows:?}")));
        }
        let row_bytes = (end - start) / count.max(1);
        let data = self.data(start + rows.start * row_bytes..start + rows.end * row_bytes)?;
        let elements: Cow<[T]> = match data {
            Cow::Borrowed(data) if let Ok(aligned) = try_cast_slice(data) => aligned.into(),
            data => pod_collect_to_vec(&data).into(),
        };
        let first = rows.start * row_bytes / size_of::<T>();
        if let Some(index) = elements.iter().position(|element| !element.is_finite()) {
            return Err(self.error_in(name, format!("element {} is not finite", first + index)));
        }
        Ok(elements)
    }

    /// An error in this file.
    pub fn error(&self, cause: impl Display) -> Error {
        Error::new(&self.path, cause)
    }

    /// An error in one of this file's tensors.
    pub fn error_in(&self, tensor: &str, cause: impl Display) -> Error {
        self.error(format!("tensor `{tensor}`: {cause}"))
    }

    fn check_format(&self, Format { name, version, .. }: Format) -> Result<()> {
        let cause = match (self.text("format"), self.text("version").parse::<u32>()) {
            ("", _) => format!("a safetensors file, but not a {name} file"),
            (other, _) if other != name => {
                format!("expected a {name} file, found a {other:?} file")
            }
            (_, Ok(found)) if found > version => format!(
                "format version {found} was written by a newer gainsmith; \
                 this one reads up to version {version}"
            ),
            (_, Ok(1..)) => return Ok(()),
            _ => "has no valid format version".to_owned(),
        };
        Err(self.error(cause))
    }

    fn text(&self, key: &str) -> &str {
        let texts = self.metadata.metadata().as_ref();
        texts.and_then(|texts| texts.get(key)).map_or("", String::as_str)
    }

    fn info(&self, name: &str) -> Result<&TensorInfo> {
        self.metadata.info(name).ok_or_else(|| self.error_in(name, "missing"))
    }

    /// A range of the tensors' bytes. safetensors has checked that the offsets tile the file.
    fn data(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        let bytes = self.storage.get(self.data_start + range.start..self.data_start + range.end);
        bytes.map_err(|e| unreadable(&self.path, &e))
    }
}

/// Whether a tensor is worth starting threads for.
fn is_large(info: &TensorInfo) -> bool {
    info.data_offsets.1 - info.data_offsets.0 > BLOCK_BYTES
}

fn damage(error: SafeTensorError) -> String {
    let cause = match error {
        SafeTensorError::HeaderTooLarge | SafeTensorError::InvalidHeaderLength => {
            "its header is longer than the file, or than 100 MB".to_owned()
        }
        SafeTensorError::MetadataIncompleteBuffer => "its tensors do not fill the file".to_owned(),
        other => other.to_string(),
    };
    format!("cut short or damaged: {cause}")
}
