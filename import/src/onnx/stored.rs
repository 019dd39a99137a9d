//! The numbers of a graph's tensors, from the model's file or from one beside it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use bytemuck::cast_slice;
use gainsmith_files::arrays::{Arrays, Number, View};
use gainsmith_files::onnx::{
    self, BFLOAT16, BOOL, DOUBLE, FLOAT, FLOAT16, INT8, INT16, INT32, INT64, UINT8, UINT16,
};

use super::elements::Element;
use super::tensor::{Tensor, size_of_shape};

/// The most numbers of all tensors together, stored or computed.
const MAX_NUMBERS: usize = 1 << 24;
const EXTERNAL: i32 = 1;

pub(super) struct Store {
    /// Of the model.
    folder: PathBuf,
    numbers: usize,
}

impl Store {
    pub fn beside(model: &Path) -> Self {
        Self { folder: Path::new(".").join(model.parent().unwrap_or(model)), numbers: 0 }
    }

    /// Makes room for so many more numbers, if the limit allows.
    pub fn admit(&mut self, numbers: usize) -> Result<(), String> {
        let total = self.numbers.saturating_add(numbers);
        if total > MAX_NUMBERS {
            return Err(format!("it has more than the limit of {MAX_NUMBERS} numbers"));
        }
        self.numbers = total;
        Ok(())
    }

    pub fn read(&mut self, tensor: &onnx::Tensor) -> Result<Tensor, String> {
        self.decode(tensor).map_err(|cause| format!("tensor `{}`: {cause}", tensor.name))
    }

    fn decode(&mut self, tensor: &onnx::Tensor) -> Result<Tensor, String> {
        let number = match tensor.data_type {
            FLOAT => Number::from_numpy("f4"),
            DOUBLE => Number::from_numpy("f8"),
            FLOAT16 => Number::from_numpy("f2"),
            BFLOAT16 => Some(Number::BRAIN_FLOAT),
            INT32 => Number::from_numpy("i4"),
            INT64 => Number::from_numpy("i8"),
            INT16 => Number::from_numpy("i2"),
            UINT16 => Number::from_numpy("u2"),
            INT8 => Number::from_numpy("i1"),
            BOOL | UINT8 => Number::from_numpy("u1"),
            _ => None,
        };
        let number =
            number.ok_or("it holds text, or numbers of a type that gainsmith does not take")?;
        let shape = tensor.dims.iter().map(|&length| usize::try_from(length));
        let shape: Vec<usize> =
            shape.collect::<Result<_, _>>().map_err(|_| "its shape is negative")?;
        let count = size_of_shape(&shape)?;
        self.admit(count)?;

        // Narrow numbers stand in the low bytes of 32-bit integers.
        let (bytes, size): (Cow<[u8]>, _) = match tensor.data_type {
            _ if tensor.data_location == EXTERNAL => {
                (self.external(tensor, count * number.bytes())?.into(), number.bytes())
            }
            _ if !tensor.raw_data.is_empty() => (tensor.raw_data[..].into(), number.bytes()),
            FLOAT => (cast_slice(&tensor.float_data).into(), 4),
            DOUBLE => (cast_slice(&tensor.double_data).into(), 8),
            INT64 => (cast_slice(&tensor.int64_data).into(), 8),
            _ => (cast_slice(&tensor.int32_data).into(), 4),
        };
        if bytes.len() != count * size {
            return Err(format!(
                "cut short or damaged: {} bytes do not make the shape {shape:?}",
                bytes.len()
            ));
        }
        let mut decoded = Arrays::default();
        decoded.add("", View::dense(&bytes, number, shape.clone(), size, false))?;
        let element = Element::of(tensor.data_type.into());
        Tensor::constant(&shape, element, decoded.arrays.remove(0).values)
    }

    /// Only from a plain file in the model's folder or below it, also once links are followed.
    fn external(&self, tensor: &onnx::Tensor, length: usize) -> Result<Vec<u8>, String> {
        let entry = |key: &str| tensor.external_data.iter().find(|entry| entry.key == key);
        let location = entry("location").map_or("", |entry| &entry.value);
        let fault =
            |cause: &dyn std::fmt::Display| format!("its external data `{location}` {cause}");
        let unreadable = |error: std::io::Error| {
            fault(&format!("cannot be read from the model's folder: {error}"))
        };
        let number = |key, otherwise| entry(key).map_or(Ok(otherwise), |entry| entry.value.parse());
        let (Ok(offset), true) =
            (number("offset", 0), number("length", length as u64) == Ok(length as u64))
        else {
            return Err(fault(&"has an offset or a length that does not suit its shape"));
        };

        let outside = || fault(&"lies outside the model's folder, and is not followed");
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(location).components().all(stays) {
            return Err(outside());
        }
        let path = self.folder.join(location).canonicalize().map_err(unreadable)?;
        if !path.starts_with(self.folder.canonicalize().map_err(unreadable)?) {
            return Err(outside());
        }
        if !path.is_file() {
            return Err(fault(&"is no plain file"));
        }
        let (mut file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
        file.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
        file.take(length as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() < length { Err(fault(&"is cut short")) } else { Ok(bytes) }
    }
}
