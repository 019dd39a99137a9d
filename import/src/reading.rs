//! What a file was read as, and how much of that it records.

use gainsmith_graph::{Builder, Function, Graph, Vector};

use crate::network::Network;

pub(crate) const RECORDED: &str = "it records its own activations, so none may be stated";

/// A model, and what its file said or left unsaid.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The function. A classifier's outputs are the probabilities of its classes, or that of the second of two.
    pub graph: Graph,
    /// The same function as a perceptron with any normalisation folded in, if it is one.
    pub network: Option<Network>,
    /// Whether its outputs are probabilities.
    pub is_classifier: bool,
    /// What was taken from the file, in sentences for the user.
    pub notes: Vec<String>,
    /// The names of the linear layers, in the order taken.
    pub layers: Vec<String>,
    /// The vectors of a checkpoint by which the inputs and the outputs are normalised.
    pub normalised_by: [Vec<String>; 2],
    /// What was passed over although the network might use it, or taken on less than full evidence.
    pub doubts: Vec<String>,
    /// How much the file says of what happens between its layers.
    pub wiring: Wiring,
    /// The inputs' names, if the file has one for each.
    pub inputs: Vec<String>,
    /// Whether it reads them in another order than the one in which the file lists them.
    pub reorders_inputs: bool,
    /// The class of each output, if the file has them and they are whole numbers.
    pub classes: Vec<i32>,
}

/// What shows that a [`Reading`] is the user's function.
#[derive(Clone, Debug, PartialEq)]
pub enum Wiring {
    /// The file records every step, as a graph or a pickled `Sequential` does.
    Recorded,
    /// Its keys are those of a `Sequential`, and the user has stated the activations.
    Stated,
    /// Nothing does. Only data can confirm the reading.
    Guessed {
        /// What the file leaves open, as a sentence.
        gap: String,
        /// Whether stating the activations would be enough.
        lacks_only_activations: bool,
        /// Whether the activations are a guess too.
        assumes_relu: bool,
    },
}

impl Reading {
    /// A function of which its file records every step.
    pub(crate) fn new(graph: Graph, is_classifier: bool) -> Self {
        let network =
            Network::of(&graph).filter(|network| network.head().is_some() == is_classifier);
        let (notes, layers, normalised_by, doubts, inputs, reorders_inputs, classes) =
            Default::default();
        let wiring = Wiring::Recorded;
        let mut reading = Self {
            graph,
            network,
            is_classifier,
            notes,
            layers,
            normalised_by,
            doubts,
            wiring,
            inputs,
            reorders_inputs,
            classes,
        };
        if is_classifier && reading.graph.outputs().len() == 2 {
            reading.then(|outputs| outputs.pick([1]));
            reading.network = reading.network.or_else(|| Network::of(&reading.graph));
        }
        reading
    }

    /// Takes its outputs for logits, unless they are probabilities already.
    pub fn classify(&mut self) {
        if !std::mem::replace(&mut self.is_classifier, true) {
            self.network = self.network.take().map(Network::into_classifier);
            self.then(|logits| match logits.values().len() {
                1 => logits.map(Function::Sigmoid),
                2 => (logits.pick([1]) - logits.pick([0])).map(Function::Sigmoid),
                _ => logits.softmax(),
            });
        }
    }

    /// Puts the outputs in the rising order of their classes. False if they were in it.
    pub fn sort_classes(&mut self) -> bool {
        if self.classes.is_sorted() {
            return false;
        }
        let mut order = Vec::from_iter(0..self.classes.len());
        order.sort_by_key(|&output| self.classes[output]);
        self.classes.sort_unstable();
        self.network.iter_mut().for_each(|network| network.reorder_classes(&order));
        self.then(|outputs| if order.len() == 2 { -outputs + 1.0 } else { outputs.pick(order) });
        true
    }

    /// Its shape in words.
    pub fn describe(&self) -> String {
        self.network.as_ref().map_or_else(|| self.graph.describe(), Network::describe)
    }

    /// Does a little more with the outputs. Only a graph at the very limit of its size could stay as it was.
    fn then(&mut self, more: impl FnOnce(Vector) -> Vector) {
        let builder = Builder::resume(&self.graph);
        if let Ok(graph) = builder.finish(&more(builder.vector(self.graph.outputs().to_vec()))) {
            self.graph = graph;
        }
    }
}
