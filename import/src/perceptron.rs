//! A chain of steps as a graph, and a graph as a perceptron if it is one.

use gainsmith_graph::Function::{Relu, Sigmoid, Tanh};
use gainsmith_graph::{Builder, Dense, Graph, Operation};

use crate::network::{Step, linear};
use crate::{Activation, Network};

/// The graph of steps that [fold](Network::fold) into a network of so many inputs.
pub(crate) fn graph_of(inputs: usize, steps: &[Step]) -> Result<Graph, String> {
    let builder = Builder::new(inputs);
    let outputs = steps.iter().fold(builder.inputs(), |x, step| match step {
        Step::Linear(_, matrix) => {
            let (inputs, outputs) = (matrix.nrows() - 1, matrix.ncols());
            x.dense(Dense::new(
                inputs,
                outputs,
                |input, neuron| matrix[(input, neuron)],
                |neuron| matrix[(inputs, neuron)],
            ))
        }
        // Subtracting first keeps the digits of an input with a large offset.
        Step::Scale(pairs) if pairs.iter().all(|[factor, _]| factor.abs() > 1e-12) => {
            let centres = builder.constants(pairs.iter().map(|[factor, term]| -term / factor));
            (x - centres) * builder.constants(pairs.iter().map(|pair| pair[0]))
        }
        Step::Scale(pairs) => {
            let [factors, terms] =
                [0, 1].map(|at| builder.constants(pairs.iter().map(|pair| pair[at])));
            x.multiply_add(factors, terms)
        }
        Step::Activate(activation) => activation.apply(&x),
        Step::Softmax => x.softmax(),
    });
    builder.finish(&outputs)
}

impl Network {
    /// The graph's function, if each node reads all of the one before and the layers are within a network's limits.
    pub(crate) fn of(graph: &Graph) -> Option<Self> {
        let (mut at, mut steps) = (graph.whole(graph.outputs())?, Vec::new());
        while at > 0 {
            let node = &graph.nodes()[at];
            let mut sources = node.operands[0].clone();
            steps.push(match &node.operation {
                Operation::Dense(dense) if node.repeats() == 1 => {
                    let shape = [dense.inputs(), dense.outputs()];
                    let matrix = linear(
                        "",
                        shape,
                        |input, neuron| dense.weight(input, neuron),
                        |neuron| dense.biases[neuron],
                    );
                    Step::Linear(String::new(), matrix.ok()?)
                }
                Operation::Softmax => Step::Softmax,
                Operation::Map(Relu) => Step::Activate(Activation::Relu),
                Operation::Map(Tanh) => Step::Activate(Activation::Tanh),
                Operation::Map(Sigmoid) => Step::Activate(Activation::Sigmoid),
                _ => {
                    let pairs;
                    (sources, pairs) =
                        (0..node.width()).map(|at| node.scaling(at)).collect::<Option<_>>()?;
                    Step::Scale(pairs)
                }
            });
            at = graph.whole(&sources)?;
        }
        steps.reverse();
        Self::fold(&steps).ok()
    }
}
