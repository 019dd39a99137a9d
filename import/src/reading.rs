//! What a file was read as, and how much of that it records.

use crate::network::Network;

pub(crate) const RECORDED: &str = "it records its own activations, so none may be stated";

/// A network, and what its file said or left unsaid.
#[derive(Clone, Debug)]
pub struct Reading {
    /// With any normalisation folded in.
    pub network: Network,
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
    /// Puts the outputs in the rising order of their classes. False if they were in it.
    pub fn sort_classes(&mut self) -> bool {
        if self.classes.is_sorted() {
            return false;
        }
        let mut order = Vec::from_iter(0..self.classes.len());
        order.sort_by_key(|&output| self.classes[output]);
        self.classes.sort_unstable();
        self.network.reorder_classes(&order);
        true
    }
}
