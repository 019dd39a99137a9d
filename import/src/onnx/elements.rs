//! The types of a graph's numbers, as far as they change its arithmetic.

use gainsmith_files::onnx::{BFLOAT16, BOOL, DOUBLE, FLOAT, FLOAT16, INT32, INT64};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Element {
    Real,
    /// Of 32 or 64 bits with a sign. Their quotients are cut to whole numbers.
    Whole,
    Truth,
    /// Narrow or unsigned whole numbers, which wrap around, or no numbers at all.
    Other,
}

impl Element {
    /// From ONNX's code for a type. An input that states none is real.
    pub fn of(code: i64) -> Self {
        match i32::try_from(code) {
            Ok(0 | FLOAT | DOUBLE | FLOAT16 | BFLOAT16) => Self::Real,
            Ok(INT32 | INT64) => Self::Whole,
            Ok(BOOL) => Self::Truth,
            _ => Self::Other,
        }
    }

    /// What becomes of a number in this type, if that is known.
    pub fn cast(self, x: f64) -> Option<f64> {
        match self {
            Self::Real => Some(x),
            Self::Whole => Some(x.trunc()),
            Self::Truth => Some(f64::from(x != 0.0)),
            Self::Other => None,
        }
    }

    /// Whether an operator does to such numbers what it does to real ones.
    pub fn is_exact_in(self, operator: &str) -> bool {
        match operator {
            "Div" | "Pow" | "Erf" | "Gemm" => self == Self::Real,
            "Add" | "Sub" | "Mul" | "Neg" | "MatMul" => matches!(self, Self::Real | Self::Whole),
            _ => true,
        }
    }
}
