//! Opens a tensor file and checks it whole.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::PathBuf;

use safetensors::SafeTensors;
use safetensors::tensor::{Metadata, TensorInfo};
use serde::de::DeserializeOwned;

use super::{Checksum, Element, Format};
use crate::{Error, Result, Source, sha256};

/// A tensor file of the expected format and a known version, whose checksum holds.
pub struct TensorFile {
    path: PathBuf,
    bytes: Vec<u8>,
    data_start: usize,
    metadata: Metadata,
}

impl TensorFile {
    /// Reads and checks the file.
    pub fn read(source: Source, format: Format) -> Result<Self> {
        Self::read_any(source, format, &[])
    }

    /// Reads a file of `format`, whose limit on size holds, or of one of `others`.
    pub fn read_any(source: Source, format: Format, others: &[Format]) -> Result<Self> {
        let path = source.path().to_owned();
        if !source.is_tensor_file() {
            return Err(Error::new(path, format!("not a {} file (safetensors)", format.name)));
        }
        let bytes = source.read_bytes(format.max_bytes)?;
        let (header_bytes, metadata) = SafeTensors::read_metadata(&bytes)
            .map_err(|e| Error::new(&path, format!("cut short or damaged: {e}")))?;
        let file = Self { path, bytes, data_start: size_of::<u64>() + header_bytes, metadata };
        file.check_format(others.iter().copied().find(|&other| file.is(other)).unwrap_or(format))?;
        file.check_checksum()?;
        Ok(file)
    }

    /// Whether it is of this format.
    pub fn is(&self, format: Format) -> bool {
        self.text("format") == format.name
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// A digest of the description and all tensors.
    pub fn checksum(&self) -> &str {
        self.text("checksum")
    }

    /// The format's own JSON description.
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
        let info = self.info(name)?;
        if info.dtype != T::DTYPE || info.shape != shape {
            let found = format!("{} {:?}", info.dtype, info.shape);
            return Err(
                self.error_in(name, format!("expected {} {shape:?}, found {found}", T::DTYPE))
            );
        }
        let data = self.data(info);
        let elements: Cow<[T]> = bytemuck::try_cast_slice(data)
            .map_or_else(|_unaligned| bytemuck::pod_collect_to_vec(data).into(), Cow::Borrowed);
        match elements.iter().position(|element| !element.is_finite()) {
            Some(index) => Err(self.error_in(name, format!("element {index} is not finite"))),
            None => Ok(elements),
        }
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

    fn check_checksum(&self) -> Result<()> {
        let mut tensors: Vec<_> = self.metadata.tensors().into_iter().collect();
        tensors.sort_by(|a, b| a.0.cmp(&b.0));
        let mut checksum = Checksum::new(self.text("description"));
        for (name, info) in tensors {
            checksum.add(&name, info.dtype, &info.shape, &sha256(self.data(info)));
        }
        if checksum.0.finish() != self.checksum() {
            return Err(self.error("was altered after it was written: its checksum does not match"));
        }
        Ok(())
    }

    fn text(&self, key: &str) -> &str {
        self.metadata
            .metadata()
            .as_ref()
            .and_then(|texts| texts.get(key))
            .map_or("", String::as_str)
    }

    fn info(&self, name: &str) -> Result<&TensorInfo> {
        self.metadata.info(name).ok_or_else(|| self.error_in(name, "missing"))
    }

    /// `read_metadata` has checked that the offsets tile the file.
    fn data(&self, info: &TensorInfo) -> &[u8] {
        &self.bytes[self.data_start..][info.data_offsets.0..info.data_offsets.1]
    }
}
