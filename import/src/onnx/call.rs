//! One node of a graph with its operands, and the ways in which operators compute on tensors.

use gainsmith_files::onnx::{Attribute, Node};
use gainsmith_graph::{Builder, Vector};

use super::elements::Element;
use super::tensor::{
    MISFIT, Number, Result, Tensor, broadcast_shape, ensure, position, size_of_shape,
};

pub(super) struct Call<'a> {
    pub node: &'a Node,
    /// An operand that is left out is `None`.
    pub operands: Vec<Option<Tensor>>,
    /// The version of ONNX's own operators.
    pub opset: i64,
    pub builder: &'a Builder,
}

impl<'a> Call<'a> {
    pub fn operator(&self) -> &'a str {
        &self.node.op_type
    }

    pub fn optional(&self, at: usize) -> Option<&Tensor> {
        self.operands.get(at)?.as_ref()
    }

    pub fn operand(&self, at: usize) -> Result<&Tensor> {
        self.optional(at).ok_or_else(|| "it lacks an operand".into())
    }

    /// An operand, or this number in its place.
    pub fn operand_or(&self, at: usize, otherwise: f64) -> Tensor {
        self.optional(at).cloned().unwrap_or_else(|| Tensor::scalar(otherwise))
    }

    pub fn attribute(&self, name: &str) -> Option<&'a Attribute> {
        self.node.attribute.iter().find(|attribute| attribute.name == name)
    }

    pub fn integer(&self, name: &str, otherwise: i64) -> i64 {
        self.attribute(name).map_or(otherwise, |attribute| attribute.i)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.integer(name, 0) != 0
    }

    pub fn float(&self, name: &str, otherwise: f64) -> f64 {
        self.attribute(name).map_or(otherwise, |attribute| attribute.f.into())
    }

    pub fn text(&self, name: &str, otherwise: &'a str) -> &'a str {
        self.attribute(name)
            .map_or(otherwise, |attribute| str::from_utf8(&attribute.s).unwrap_or_default())
    }

    pub fn integers(&self, name: &str) -> &'a [i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.ints)
    }

    pub fn floats(&self, name: &str) -> Vec<f64> {
        self.attribute(name)
            .iter()
            .flat_map(|attribute| &attribute.floats)
            .map(|&number| number.into())
            .collect()
    }

    /// Whole numbers that are an operand, or in older operator sets an attribute.
    pub fn list(&self, at: usize, name: &str) -> Result<Vec<i64>> {
        self.optional(at).map_or_else(|| Ok(self.integers(name).to_vec()), Tensor::integers)
    }

    /// The axis of the first operand that the attribute `axis` names.
    pub fn axis(&self, otherwise: i64) -> Result<usize> {
        position(self.integer("axis", otherwise), self.operand(0)?.rank())
    }

    /// A function of the numbers at each index of some tensors, which broadcast. It has the type of the first.
    pub fn each<const N: usize>(
        &self,
        tensors: [&Tensor; N],
        function: impl FnOnce([Vector<'a>; N]) -> Vector<'a>,
    ) -> Result<Tensor> {
        let shape = broadcast_shape(tensors.map(Tensor::shape))?;
        let columns = tensors
            .iter()
            .map(|tensor| Ok(tensor.broadcast(&shape)?.flat()))
            .collect::<Result<Vec<_>>>()?;
        let known = Vec::from_iter(
            (0..columns[0].len()).filter(|&at| columns.iter().all(|column| column[at].is_some())),
        );
        let results = function(std::array::from_fn(|n| {
            self.builder.vector(known.iter().filter_map(|&at| columns[n][at]))
        }));
        let mut numbers = vec![None; columns[0].len()];
        known
            .iter()
            .zip(results.values().iter().cycle())
            .for_each(|(&at, &value)| numbers[at] = Some(value));
        Tensor::new(&shape, tensors[0].element, numbers)
    }

    /// A function of each run of `length` numbers, which gives `results` for it. It takes all runs at once, but for those
    /// of constants alone.
    pub fn runs(
        &self,
        numbers: &[Number],
        [length, results]: [usize; 2],
        function: impl Fn(Vector<'a>) -> Vector<'a>,
    ) -> Result<Vec<Number>> {
        ensure(length > 0 && results > 0)?;
        let mut all = vec![None; size_of_shape(&[numbers.len() / length, results])?];
        let kind = |run: &[Number]| {
            run.iter().try_fold(true, |is_constant, number| {
                Some((*number)?.node().is_none() && is_constant)
            })
        };
        for is_constant in [false, true] {
            let runs = Vec::from_iter(
                numbers
                    .chunks_exact(length)
                    .enumerate()
                    .filter(|(_, run)| kind(run) == Some(is_constant)),
            );
            if runs.is_empty() {
                continue;
            }
            let made = function(
                self.builder.vector(runs.iter().flat_map(|(_, run)| run.iter().flatten().copied())),
            );
            let places = runs.iter().flat_map(|(at, _)| at * results..(at + 1) * results);
            places.zip(made.values()).for_each(|(at, &value)| all[at] = Some(value));
        }
        Ok(all)
    }

    /// A function of the numbers along some axes. It gives as many again if it `keeps` them, and otherwise one.
    pub fn along(
        &self,
        tensor: &Tensor,
        axes: &[usize],
        keeps: bool,
        function: impl Fn(Vector<'a>, usize) -> Vector<'a>,
    ) -> Result<Tensor> {
        let order = Vec::from_iter(
            (0..tensor.rank()).filter(|axis| !axes.contains(axis)).chain(axes.iter().copied()),
        );
        let moved = tensor.transposed(&order)?;
        let length = axes.iter().map(|&axis| tensor.shape()[axis]).product();
        let numbers =
            self.runs(&moved.flat(), [length, if keeps { length } else { 1 }], |runs| {
                function(runs, length)
            })?;
        let shape = Vec::from_iter(
            order
                .iter()
                .map(|axis| if keeps || !axes.contains(axis) { tensor.shape()[*axis] } else { 1 }),
        );
        let back =
            (0..order.len()).map(|axis| order.iter().position(|&old| old == axis).ok_or(MISFIT));
        Tensor::new(&shape, tensor.element, numbers)?
            .transposed(&back.collect::<std::result::Result<Vec<_>, _>>()?)
    }

    /// Fails if the operands are integers whose arithmetic wraps around.
    pub fn check_wide(&self) -> Result<()> {
        if self
            .operands
            .iter()
            .flatten()
            .any(|tensor| matches!(tensor.element, Element::Narrow(_) | Element::Other))
        {
            return Err("it works on narrow or unsigned integers, which wrap around. Cast them to floats first".into());
        }
        Ok(())
    }
}
