//! A tensor whose numbers are those of a graph in the making.

use gainsmith_graph::Value;
use ndarray::{ArcArray, Dimension, IxDyn};

use super::elements::Element;

const MAX_RANK: usize = 8;
/// The most numbers of one tensor.
const MAX_SIZE: usize = 1 << 21;

/// A number of the first row of a batch, or `None` if it depends on another row.
pub(super) type Number = Option<Value>;

pub(super) type Result<T> = std::result::Result<T, String>;

pub(super) const MISFIT: &str = "its operands or its attributes do not fit each other";

#[derive(Clone, Debug)]
pub(super) struct Tensor {
    pub numbers: ArcArray<Number, IxDyn>,
    pub element: Element,
}

/// The numbers of a tensor of this shape, unless it is past the limits.
pub(super) fn size_of_shape(shape: &[usize]) -> Result<usize> {
    let size = shape.iter().fold(1_usize, |size, &length| size.saturating_mul(length.max(1)));
    if shape.len() > MAX_RANK || size > MAX_SIZE {
        return Err(format!(
            "a tensor has more than the limit of {MAX_RANK} axes or {MAX_SIZE} numbers"
        ));
    }
    Ok(shape.iter().product())
}

/// The shape to which tensors of these shapes broadcast.
pub(super) fn broadcast_shape<'a>(
    shapes: impl IntoIterator<Item = &'a [usize]>,
) -> Result<Vec<usize>> {
    let mut common = Vec::new();
    for shape in shapes {
        common.splice(..0, vec![1; shape.len().saturating_sub(common.len())]);
        for (common, &length) in common.iter_mut().rev().zip(shape.iter().rev()) {
            *common = if *common == 1 { length } else { *common };
            ensure(length == 1 || length == *common)?;
        }
    }
    Ok(common)
}

pub(super) fn ensure(fits: bool) -> Result<()> {
    if fits { Ok(()) } else { Err(MISFIT.into()) }
}

/// A position among so many, which counts from the end if it is negative.
pub(super) fn position(index: i64, count: usize) -> Result<usize> {
    let from_start = if index < 0 { index + count as i64 } else { index };
    usize::try_from(from_start).ok().filter(|&at| at < count).ok_or_else(|| MISFIT.into())
}

impl Tensor {
    /// Takes numbers in row-major order.
    pub fn new(
        shape: &[usize],
        element: Element,
        numbers: impl IntoIterator<Item = Number>,
    ) -> Result<Self> {
        let numbers = numbers.into_iter().take(size_of_shape(shape)? + 1).collect();
        Ok(Self { numbers: ArcArray::from_shape_vec(shape, numbers).map_err(|_| MISFIT)?, element })
    }

    pub fn constant(
        shape: &[usize],
        element: Element,
        numbers: impl IntoIterator<Item = f64>,
    ) -> Result<Self> {
        Self::new(shape, element, numbers.into_iter().map(|number| Some(Value::Constant(number))))
    }

    pub fn scalar(number: f64) -> Self {
        Self {
            numbers: ArcArray::from_elem(IxDyn(&[]), Some(Value::Constant(number))),
            element: Element::Real,
        }
    }

    /// A tensor of this one's type, whose number at each index `number` gives.
    pub fn like(
        &self,
        shape: &[usize],
        mut number: impl FnMut(&[usize]) -> Number,
    ) -> Result<Self> {
        size_of_shape(shape)?;
        Ok(Self {
            numbers: ArcArray::from_shape_fn(shape, |index: IxDyn| number(index.slice())),
            element: self.element,
        })
    }

    pub fn shape(&self) -> &[usize] {
        self.numbers.shape()
    }

    pub fn rank(&self) -> usize {
        self.numbers.ndim()
    }

    /// The numbers in row-major order.
    pub fn flat(&self) -> Vec<Number> {
        self.numbers.iter().copied().collect()
    }

    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        Self::new(shape, self.element, self.numbers.iter().copied())
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        size_of_shape(shape)?;
        Self::new(shape, self.element, self.numbers.broadcast(shape).ok_or(MISFIT)?.iter().copied())
    }

    /// Takes the old axis for each new one.
    pub fn transposed(&self, order: &[usize]) -> Result<Self> {
        ensure(order.len() == self.rank() && (0..self.rank()).all(|axis| order.contains(&axis)))?;
        Ok(Self { numbers: self.numbers.clone().permuted_axes(order), element: self.element })
    }

    /// A vector or a scalar, shaped to broadcast along this axis of a tensor of this rank.
    pub fn along(&self, axis: usize, rank: usize) -> Result<Self> {
        self.reshaped(&Vec::from_iter(
            (0..rank).map(|at| if at == axis { self.numbers.len() } else { 1 }),
        ))
    }

    /// The numbers in row-major order, if none depends on a row.
    pub fn constants(&self) -> Result<Vec<f64>> {
        let numbers: Option<_> = self.numbers.iter().map(|number| (*number)?.constant()).collect();
        numbers.ok_or_else(|| "a weight, a shape or an index of it depends on the inputs".into())
    }

    pub fn integers(&self) -> Result<Vec<i64>> {
        Ok(self.constants()?.into_iter().map(|number| number as i64).collect())
    }
}
