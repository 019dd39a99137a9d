//! Writes a tensor file in bounded memory, to the same bytes every time.
//!
//! The safetensors crate's own writer needs each tensor whole in memory, and orders the
//! metadata by a hash map.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;

use safetensors::Dtype;
use serde::Serialize;
use serde_json::json;
use tempfile::SpooledTempFile;

use super::{Checksum, Element, Format};
use crate::atomic::{create_folder_of, folder_of, unwritable};
use crate::{Result, Sha256, Staged};

/// A tensor larger than this waits on disk, beside the output.
const SPOOL_BYTES: usize = 4 << 20;

/// Tensors that grow along their first dimension until the file is finished.
pub struct TensorWriter {
    format: Format,
    path: PathBuf,
    tensors: BTreeMap<String, Growing>,
}

struct Growing {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: usize,
    hash: Sha256,
    spool: BufWriter<SpooledTempFile>,
}

impl TensorWriter {
    /// Begins a file for `path`. Nothing is put there before [`Self::stage`].
    pub fn new(format: Format, path: impl Into<PathBuf>) -> Self {
        Self { format, path: path.into(), tensors: BTreeMap::new() }
    }

    /// Appends whole rows of shape `row` to a tensor. Its first use fixes its type and row shape.
    pub fn append<T: Element>(&mut self, name: &str, row: &[usize], values: &[T]) -> Result<()> {
        let tensor = self.tensors.entry(name.to_owned()).or_insert_with(|| Growing {
            dtype: T::DTYPE,
            shape: [&[0], row].concat(),
            bytes: 0,
            hash: Sha256::default(),
            spool: BufWriter::with_capacity(
                1 << 18,
                SpooledTempFile::new_in(SPOOL_BYTES, folder_of(&self.path)),
            ),
        });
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
    pub fn stage(self, description: &impl Serialize) -> Result<Staged> {
        let path = self.path.clone();
        Staged::streamed(&path, |out| self.write(description, out))
    }

    /// Finishes the file in memory.
    pub fn into_bytes(self, description: &impl Serialize) -> Result<Vec<u8>> {
        let (path, mut bytes) = (self.path.clone(), Vec::new());
        self.write(description, &mut bytes).map_err(|e| unwritable(&path, &e))?;
        Ok(bytes)
    }

    fn write(self, description: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
        let description = serde_json::to_string(description)?;
        let mut checksum = Checksum::new(&description);
        for (name, tensor) in &self.tensors {
            checksum.add(name, tensor.dtype, &tensor.shape, &tensor.hash.clone().finish());
        }
        let metadata = BTreeMap::from([
            ("format", self.format.name.to_owned()),
            ("version", self.format.version.to_string()),
            ("description", description),
            ("checksum", checksum.0.finish()),
        ]);
        let mut header = BTreeMap::from([("__metadata__".to_owned(), json!(metadata))]);

        // Widest elements first, so that every tensor is aligned.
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
            let mut spool = tensor.spool.into_inner()?;
            spool.rewind()?;
            io::copy(&mut io::BufReader::with_capacity(1 << 20, spool), out)?;
        }
        Ok(())
    }
}
