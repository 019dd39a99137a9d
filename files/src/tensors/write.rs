//! Writes a tensor file in bounded memory, to the same bytes every time.
//!
//! The writer of the safetensors crate needs each tensor whole in memory, and orders the
//! metadata by a hash map.

use std::cmp::Reverse;
use std::collections::btree_map::{BTreeMap, Entry};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use safetensors::Dtype;
use serde::Serialize;
use serde_json::json;
use tempfile::SpooledTempFile;

use super::format::{Element, Format, checksum_line};
use super::partial::Partial;
use crate::atomic::{create_folder_of, folder_of};
use crate::error::unwritable;
use crate::{Result, Sha256, Staged, sha256};

/// A tensor larger than this waits on disk, beside the output.
const SPOOL_BYTES: usize = 4 << 20;

/// Tensors that grow along their first dimension until the file is finished.
pub struct TensorWriter {
    pub(crate) format: Format,
    pub(crate) path: PathBuf,
    pub(super) tensors: BTreeMap<String, Growing>,
    pub(crate) partial: Option<Partial>,
}

pub(super) trait Spool: Read + Write + Seek + Send + Sync {}

impl<T: Read + Write + Seek + Send + Sync> Spool for T {}

pub(super) struct Growing {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: usize,
    pub hash: Sha256,
    pub spool: BufWriter<Box<dyn Spool>>,
}

impl Growing {
    pub fn new(dtype: Dtype, row: &[usize], spool: Box<dyn Spool>) -> Self {
        let (shape, spool) = ([&[0], row].concat(), BufWriter::with_capacity(1 << 18, spool));
        Self { dtype, shape, bytes: 0, hash: Sha256::default(), spool }
    }
}

impl TensorWriter {
    /// Begins a file for `path`. Nothing is put there before [`Self::stage`].
    pub fn new(format: Format, path: impl Into<PathBuf>) -> Self {
        Self { format, path: path.into(), tensors: BTreeMap::new(), partial: None }
    }

    /// Appends whole rows of shape `row` to a tensor. Its first use fixes its type and row shape.
    pub fn append<T: Element>(&mut self, name: &str, row: &[usize], values: &[T]) -> Result<()> {
        let tensor = match self.tensors.entry(name.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let spool: Box<dyn Spool> = match &self.partial {
                    Some(partial) => {
                        Box::new(partial.spool(name, 0).map_err(|e| unwritable(&self.path, &e))?)
                    }
                    None => Box::new(SpooledTempFile::new_in(SPOOL_BYTES, folder_of(&self.path))),
                };
                new.insert(Growing::new(T::DTYPE, row, spool))
            }
        };
        let bytes: &[u8] = bytemuck::cast_slice(values);
        tensor.shape[0] += values.len() / row.iter().product::<usize>().max(1);
        tensor.bytes += bytes.len();
        tensor.hash.update(bytes);
        let mut spool = || {
            if tensor.bytes > SPOOL_BYTES && tensor.bytes - bytes.len() <= SPOOL_BYTES {
                create_folder_of(&self.path)?;
            }
            tensor.spool.write_all(bytes)
        };
        spool().map_err(|e| unwritable(&self.path, &e))
    }

    /// Finishes the file under a temporary name.
    pub fn stage(mut self, description: &impl Serialize) -> Result<Staged> {
        let (path, partial) = (self.path.clone(), self.partial.take());
        let mut staged = Staged::streamed(&path, |out| self.write(description, out))?;
        staged.on_commit = partial.map(|partial| Box::new(|| partial.finish()) as _);
        Ok(staged)
    }

    /// Finishes the file in memory.
    pub fn into_bytes(self, description: &impl Serialize) -> Result<Vec<u8>> {
        let (path, mut bytes) = (self.path.clone(), Vec::new());
        self.write(description, &mut bytes).map_err(|e| unwritable(&path, &e))?;
        Ok(bytes)
    }

    fn write(self, description: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
        let description = serde_json::to_string(description)?;
        let mut summed = description.clone();
        for (name, Growing { dtype, shape, hash, .. }) in &self.tensors {
            summed += &checksum_line(name, *dtype, shape, &hash.clone().finish());
        }
        let metadata = BTreeMap::from([
            ("format", self.format.name.to_owned()),
            ("version", self.format.version.to_string()),
            ("description", description),
            ("checksum", sha256(summed)),
        ]);
        let mut header = BTreeMap::from([("__metadata__".to_owned(), json!(metadata))]);

        // The widest elements come first, so that every tensor is aligned.
        let mut tensors: Vec<_> = self.tensors.into_iter().collect();
        tensors.sort_by_key(|(_, tensor)| Reverse(tensor.dtype.bitsize()));
        let mut end = 0;
        for (name, Growing { dtype, shape, bytes, .. }) in &tensors {
            let entry =
                json!({ "data_offsets": [end, end + bytes], "dtype": dtype, "shape": shape });
            header.insert(name.clone(), entry);
            end += bytes;
        }

        let mut header = serde_json::to_vec(&header)?;
        header.resize(header.len().next_multiple_of(8), b' ');
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        for (_, tensor) in tensors {
            let mut spool = tensor.spool.into_inner().map_err(io::IntoInnerError::into_error)?;
            spool.rewind()?;
            io::copy(&mut io::BufReader::with_capacity(1 << 20, spool), out)?;
        }
        Ok(())
    }
}
