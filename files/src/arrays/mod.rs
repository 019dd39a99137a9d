//! Numeric arrays that other programs wrote: `.npy`, `.npz` and safetensors files.

mod archive;
mod collection;
mod npy;
mod number;

use safetensors::{Dtype, SafeTensors};

pub use self::archive::Archive;
pub use self::collection::{Array, Arrays, View};
pub use self::number::Number;
use crate::{Error, Result, Source, limits};

impl Arrays {
    /// Whether this input begins like one of the three kinds of file.
    pub fn are_in(source: &Source) -> bool {
        source.is_tensor_file() || source.starts_with(npy::MAGIC) || Archive::is(source)
    }

    /// Reads the arrays of numbers, and passes over any others. Each field of a structured array
    /// becomes a separate array.
    pub fn read(source: Source) -> Result<Self> {
        let (path, mut all) = (source.path().to_owned(), Self::default());
        let outcome = if Archive::is(&source) {
            Archive::read(source)?.entries.iter().try_for_each(|(name, bytes)| {
                let Some(name) = name.strip_suffix(".npy") else { return Ok(()) };
                npy::read(name, bytes, &mut all).map_err(|cause| format!("array `{name}`: {cause}"))
            })
        } else if source.is_tensor_file() {
            all.add_safetensors(&source.read_bytes(limits::ARRAY_BYTES)?)
        } else {
            npy::read("", &source.read_bytes(limits::ARRAY_BYTES)?, &mut all)
        };
        outcome.map(|()| all).map_err(|cause| Error::new(path, cause))
    }

    /// Adds the tensors in order of name, since the format keeps no other.
    fn add_safetensors(&mut self, bytes: &[u8]) -> std::result::Result<(), String> {
        let file =
            SafeTensors::deserialize(bytes).map_err(|e| format!("cut short or damaged: {e}"))?;
        let mut tensors = file.tensors();
        tensors.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, tensor) in tensors {
            let number = match tensor.dtype() {
                Dtype::BF16 => Some(Number::BRAIN_FLOAT),
                Dtype::BOOL => Number::from_numpy("u1"),
                other => {
                    let kind = other.to_string().to_lowercase();
                    Number::from_numpy(&format!("{}{}", &kind[..1], other.bitsize() / 8))
                }
            };
            let Some(number) = number else { continue };
            let view =
                View::dense(tensor.data(), number, tensor.shape().to_vec(), number.bytes(), false);
            self.add(&name, view).map_err(|cause| format!("tensor `{name}`: {cause}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn npy(header: &str, data: &[u8]) -> Result<Vec<Array>> {
        let length = (header.len() as u16 + 1).to_le_bytes();
        let bytes = [npy::MAGIC, &[1, 0], &length, header.as_bytes(), b"\n", data].concat();
        Arrays::read(Source::from_bytes("a.npy", bytes)).map(|all| all.arrays)
    }

    #[test]
    fn order_and_endianness_are_undone() {
        let data = [0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0xff, 0xfe];
        let read =
            npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }", &data).unwrap();
        assert_eq!(read[0].values, [1.0, 3.0, 5.0, 2.0, 4.0, -2.0]);
    }

    #[test]
    fn each_numeric_field_of_a_record_is_an_array() {
        let header = "{'descr': [('a', '|u1'), ('note', '|S2'), ('b', '<f2')], 'fortran_order': False, 'shape': (2,), }";
        let read = npy(header, &[7, b'h', b'i', 0, 0x3c, 9, b'h', b'o', 0, 0xc1]).unwrap();
        let columns: Vec<_> = read.iter().map(|array| (&*array.name, &*array.values)).collect();
        assert_eq!(columns, [("a", &[7.0, 9.0][..]), ("b", &[1.0, -2.5])]);
    }

    #[test]
    fn no_header_sizes_an_allocation_or_the_stack() {
        let of_shape = |shape: &str| {
            let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}");
            npy(&header, &[0; 16]).unwrap_err().to_string()
        };
        assert!(of_shape("(3,)").contains("16 bytes do not fill the shape [3]"));
        assert!(of_shape("(1000000000000,)").contains("do not fill"));
        assert!(of_shape("(4000000000000, 4000000000000)").contains("too large"));
        assert!(of_shape(&"(".repeat(9000)).contains("nested"));
    }
}
