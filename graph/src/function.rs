//! The functions of single numbers. Their C++ twins are in `export/templates/graph/math.cuh`.

use serde::{Deserialize, Serialize};

use crate::elementary;

/// The rows that a [`Program`](crate::Program) takes together.
pub(crate) const LANES: usize = 32;
/// One number of each of those rows.
pub(crate) type Lanes = [f32; LANES];

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident $name:literal $cost:literal |$($x:ident),+| $exact:expr, $reference:expr;)*) => {
        /// A function of one, two or three numbers. A truth is 1 or 0.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Function {$(
            $(#[$doc])*
            #[serde(rename = $name)]
            $variant,
        )*}

        impl Function {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in a header and in a file.
            pub fn name(self) -> &'static str {
                match self {$(Self::$variant => $name,)*}
            }

            /// The number of its operands.
            pub fn arity(self) -> usize {
                match self {$(Self::$variant => [$(stringify!($x)),+].len(),)*}
            }

            /// Its instructions on a GPU.
            pub(crate) fn cost(self) -> usize {
                match self {$(Self::$variant => $cost,)*}
            }

            /// Its value in double precision. Operands that it does not take are passed over.
            pub fn reference(self, operands: [f64; 3]) -> f64 {
                match self {$(Self::$variant => {
                    let [$($x,)+ ..] = operands;
                    $reference
                })*}
            }

            /// Its values as every header computes them.
            #[inline(always)]
            pub(crate) fn exact(self, operands: [&Lanes; 3]) -> Lanes {
                let mut values = [0.0; LANES];
                match self {$(Self::$variant => for (lane, value) in values.iter_mut().enumerate() {
                    let [$($x,)+ ..] = [operands[0][lane], operands[1][lane], operands[2][lane]];
                    *value = $exact;
                })*}
                values
            }
        }
    };
}

functions! {
    /// a + b
    Add "add" 1 |a, b| a + b, a + b;
    /// a − b
    Subtract "subtract" 1 |a, b| a - b, a - b;
    /// a·b. A header adds zero to it, so that no compiler can fuse it with a later sum.
    Multiply "multiply" 1 |a, b| a.mul_add(b, 0.0), a * b;
    /// a/b
    Divide "divide" 9 |a, b| a / b, a / b;
    /// a·b + c, rounded once.
    MultiplyAdd "multiply_add" 1 |a, b, c| a.mul_add(b, c), a * b + c;
    /// The smaller of two, or NaN if either is.
    Least "least" 1 |a, b| elementary::least(a, b), if a < b || a.is_nan() { a } else { b };
    /// The larger of two, or NaN if either is.
    Greatest "greatest" 1 |a, b| elementary::greatest(a, b), if a > b || a.is_nan() { a } else { b };
    /// The larger of x and zero.
    Relu "relu" 1 |x| elementary::greatest(x, 0.0), if x <= 0.0 { 0.0 } else { x };
    /// |x|
    Absolute "absolute" 1 |x| x.abs(), x.abs();
    /// The nearest whole number, and of two the even one.
    Nearest "nearest" 4 |x| x.round_ties_even(), x.round_ties_even();
    /// The largest whole number up to x.
    Floor "floor" 4 |x| x.floor(), x.floor();
    /// Whether a < b.
    Less "less" 2 |a, b| f32::from(a < b), f64::from(a < b);
    /// Whether a ≤ b.
    AtMost "at_most" 1 |a, b| f32::from(a <= b), f64::from(a <= b);
    /// Whether a = b.
    Equal "equal" 2 |a, b| f32::from(a == b), f64::from(a == b);
    /// Whether x is NaN.
    IsMissing "is_missing" 1 |x| f32::from(x.is_nan()), f64::from(x.is_nan());
    /// a if a truth holds, and otherwise b.
    Select "select" 2 |holds, a, b| if holds != 0.0 { a } else { b }, if holds != 0.0 { a } else { b };
    /// √x
    SquareRoot "square_root" 9 |x| x.sqrt(), x.sqrt();
    /// eˣ
    Exp "exp" 15 |x| elementary::exp(x), libm::exp(x);
    /// The natural logarithm.
    Log "log" 25 |x| elementary::log(x), libm::log(x);
    /// 1/(1 + e⁻ˣ)
    Sigmoid "sigmoid" 21 |x| elementary::sigmoid(x), (1.0 + libm::exp(-x)).recip();
    /// The hyperbolic tangent.
    Tanh "tanh" 17 |x| elementary::tanh(x), libm::tanh(x);
    /// The error function.
    Erf "erf" 18 |x| elementary::erf(x), libm::erf(x);
    /// The sine.
    Sin "sin" 16 |x| elementary::sin(x), libm::sin(x);
    /// The cosine.
    Cos "cos" 17 |x| elementary::cos(x), libm::cos(x);
    /// The arc tangent.
    Atan "atan" 24 |x| elementary::atan(x), libm::atan(x);
}

impl Function {
    /// Whether its value jumps, so that the last bit of an operand can matter.
    pub(crate) fn jumps(self) -> bool {
        matches!(self, Self::Nearest | Self::Floor | Self::Less | Self::AtMost | Self::Equal)
    }
}
