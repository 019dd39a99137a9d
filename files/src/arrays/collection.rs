//! The named arrays of one file, in double precision.

use super::number::Number;
use crate::limits;

const MAX_RANK: usize = 8;

/// A named array, with every element as an f64.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// The name, which is empty for the one array of a `.npy` file.
    pub name: String,
    /// The array's dimensions.
    pub shape: Vec<usize>,
    /// The elements in row-major order.
    pub values: Vec<f64>,
}

/// Where an array's elements lie in some bytes.
#[derive(Clone, Debug)]
pub struct View<'a> {
    /// The bytes from the first element on.
    pub bytes: &'a [u8],
    /// The type of the elements.
    pub number: Number,
    /// The array's dimensions.
    pub shape: Vec<usize>,
    /// The bytes from an element to the next along each dimension.
    pub strides: Vec<usize>,
}

impl<'a> View<'a> {
    /// A view of items of `size` bytes that lie side by side: row by row, or in Fortran's order.
    pub fn dense(
        bytes: &'a [u8],
        number: Number,
        shape: Vec<usize>,
        size: usize,
        fortran: bool,
    ) -> Self {
        let product =
            |lengths: &[usize]| lengths.iter().fold(size, |all, &n| all.saturating_mul(n));
        let stride = |axis| product(if fortran { &shape[..axis] } else { &shape[axis + 1..] });
        let strides = (0..shape.len().min(MAX_RANK)).map(stride).collect();
        Self { bytes, number, shape, strides }
    }
}

/// The arrays of one file, as they are gathered under the limit on its numbers.
#[derive(Debug, Default)]
pub struct Arrays {
    /// The arrays, in the file's order.
    pub arrays: Vec<Array>,
    values: usize,
}

impl Arrays {
    /// Copies an array out of its bytes, or says why not. Nothing is allocated for a shape that
    /// the bytes do not fill.
    pub fn add(&mut self, name: &str, view: View) -> std::result::Result<(), String> {
        let View { bytes, number, shape, strides } = view;
        if shape.len() > MAX_RANK || shape.len() != strides.len() {
            return Err(format!(
                "it must have up to {MAX_RANK} dimensions, with a stride for each"
            ));
        }
        let count = shape.iter().fold(1_usize, |count, &length| count.saturating_mul(length));
        let reach = |end: usize, (length, stride): (&usize, &usize)| {
            end.saturating_add(length.saturating_sub(1).saturating_mul(*stride))
        };
        let end = shape.iter().zip(&strides).fold(number.bytes(), reach);
        if count > 0 && end.max(count.saturating_mul(number.bytes())) > bytes.len() {
            let length = bytes.len();
            return Err(format!("cut short: its {length} bytes do not fill the shape {shape:?}"));
        }
        self.values += count;
        if self.values > limits::ARRAY_VALUES {
            return Err(format!("more than the limit of {} numbers", limits::ARRAY_VALUES));
        }
        let element = |mut index: usize| {
            let mut offset = 0;
            for (length, stride) in shape.iter().zip(&strides).rev() {
                (offset, index) = (offset + index % length * stride, index / length);
            }
            number.read(&bytes[offset..])
        };
        let values = (0..count).map(element).collect();
        self.arrays.push(Array { name: name.to_owned(), shape, values });
        Ok(())
    }

    /// Adds a vector that is already numbers.
    pub fn add_vector(&mut self, name: &str, values: Vec<f64>) {
        self.arrays.push(Array { name: name.to_owned(), shape: vec![values.len()], values });
    }
}
