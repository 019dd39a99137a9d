//! The functions between two linear layers.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};
use std::fmt::{self, Display};

use gainsmith_graph::{Function, Vector};

/// A function of each neuron alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// The only one that an integer network has.
    Relu,
    /// With its slope below zero.
    LeakyRelu(f64),
    /// The hyperbolic tangent.
    Tanh,
    /// The logistic function.
    Sigmoid,
    /// With the depth to which it falls.
    Elu(f64),
    /// By the error function.
    Gelu,
    /// The approximation of that by a hyperbolic tangent.
    GeluTanh,
    /// Also known as swish.
    Silu,
}

impl Activation {
    /// Each with PyTorch's default settings.
    pub(crate) const USUAL: [Self; 8] = [
        Self::Relu,
        Self::LeakyRelu(0.01),
        Self::Tanh,
        Self::Sigmoid,
        Self::Elu(1.0),
        Self::Gelu,
        Self::GeluTanh,
        Self::Silu,
    ];

    /// Its value, which is the same on every machine.
    pub fn of(self, x: f64) -> f64 {
        match self {
            Self::Relu => x.max(0.0),
            Self::LeakyRelu(slope) if x < 0.0 => slope * x,
            Self::Elu(depth) if x < 0.0 => depth * libm::expm1(x),
            Self::LeakyRelu(_) | Self::Elu(_) => x,
            Self::Tanh => libm::tanh(x),
            Self::Sigmoid => (1.0 + libm::exp(-x)).recip(),
            Self::Gelu => 0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2),
            Self::GeluTanh => {
                0.5 * x * (1.0 + libm::tanh(FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x)))
            }
            Self::Silu => x * Self::Sigmoid.of(x),
        }
    }

    /// The same function in a graph.
    pub(crate) fn apply<'a>(self, x: &Vector<'a>) -> Vector<'a> {
        let gate = |odd: Vector<'a>| x * odd.multiply_add(0.5, 0.5);
        match self {
            Self::Relu => x.map(Function::Relu),
            Self::LeakyRelu(slope @ 0.0..=1.0) => x.zip(Function::Greatest, x * slope),
            Self::LeakyRelu(slope) => x.zip(Function::Less, 0.0).select(x * slope, x),
            Self::Tanh => x.map(Function::Tanh),
            Self::Sigmoid => x.map(Function::Sigmoid),
            Self::Elu(depth) => x
                .zip(Function::Less, 0.0)
                .select(x.map(Function::Exp).multiply_add(depth, -depth), x),
            Self::Gelu => gate((x * FRAC_1_SQRT_2).map(Function::Erf)),
            Self::GeluTanh => {
                let slope = FRAC_2_PI.sqrt();
                gate((x * (x * x).multiply_add(0.044715 * slope, slope)).map(Function::Tanh))
            }
            Self::Silu => x * x.map(Function::Sigmoid),
        }
    }

    /// From a name as [`Display`] writes it, in any case and with or without its underscore.
    pub(crate) fn named(text: &str) -> Option<Self> {
        let plain = |name: &str| name.trim().to_lowercase().replace(['_', '-'], "");
        let (name, setting) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        let name = plain(name).replace("swish", "silu");
        let usual = Self::USUAL.into_iter().find(|own| plain(own.name()) == name)?;
        let Some(setting) = setting else { return Some(usual) };
        match (usual, setting.trim().parse().ok().filter(|number: &f64| number.is_finite())?) {
            (Self::LeakyRelu(_), slope) => Some(Self::LeakyRelu(slope)),
            (Self::Elu(_), depth) => Some(Self::Elu(depth)),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Relu => "relu",
            Self::LeakyRelu(_) => "leaky_relu",
            Self::Tanh => "tanh",
            Self::Sigmoid => "sigmoid",
            Self::Elu(_) => "elu",
            Self::Gelu => "gelu",
            Self::GeluTanh => "gelu_tanh",
            Self::Silu => "silu",
        }
    }
}

impl Display for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LeakyRelu(setting) | Self::Elu(setting) if !Self::USUAL.contains(self) => {
                write!(f, "{}:{}", self.name(), setting as f32)
            }
            _ => f.write_str(self.name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_has_the_value_that_pytorch_gives() {
        let expected =
            [0.0, -0.015, -0.905_148, 0.182_426, -0.776_870, -0.100_211, -0.100_428, -0.273_638];
        for (activation, right) in Activation::USUAL.into_iter().zip(expected) {
            assert!((activation.of(-1.5) - right).abs() < 1e-6, "{activation}");
        }
    }

    #[test]
    fn names_are_read_as_they_are_written_and_as_people_type_them() {
        for own in Activation::USUAL.into_iter().chain([Activation::LeakyRelu(0.25)]) {
            assert_eq!(Activation::named(&own.to_string()), Some(own));
        }
        let read = ["LeakyReLU", " Swish", "tanh:2", "elu:nan", "mish"].map(Activation::named);
        assert_eq!(
            read,
            [Some(Activation::LeakyRelu(0.01)), Some(Activation::Silu), None, None, None]
        );
    }
}
