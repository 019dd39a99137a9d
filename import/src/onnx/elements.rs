//! The types of a graph's numbers, as far as they change its arithmetic.

use gainsmith_files::onnx::{
    BFLOAT16, BOOL, DOUBLE, FLOAT, FLOAT16, INT8, INT16, INT32, INT64, UINT8, UINT16,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Element {
    Real,
    /// Of 32 or 64 bits with a sign. Their quotients are cut to whole numbers.
    Whole,
    Truth,
    /// Whole numbers between these bounds, at which their arithmetic wraps around.
    Narrow([f64; 2]),
    /// Text, and numbers of any other type.
    Other,
}

impl Element {
    /// From ONNX's code for a type. An input that states none is real.
    pub fn of(code: i64) -> Self {
        match i32::try_from(code) {
            Ok(0 | FLOAT | DOUBLE | FLOAT16 | BFLOAT16) => Self::Real,
            Ok(INT32 | INT64) => Self::Whole,
            Ok(BOOL) => Self::Truth,
            Ok(UINT8) => Self::Narrow([0.0, 255.0]),
            Ok(INT8) => Self::Narrow([-128.0, 127.0]),
            Ok(UINT16) => Self::Narrow([0.0, 65_535.0]),
            Ok(INT16) => Self::Narrow([-32_768.0, 32_767.0]),
            _ => Self::Other,
        }
    }
}
