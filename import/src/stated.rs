//! What a user says of the activations that a state dict does not record.

use std::str::FromStr;

use crate::Activation;

/// What follows the linear layers, as in `tanh` or `bn+relu,relu,sigmoid`: one entry for all hidden layers, one for
/// each of them, or one for the last layer too.
#[derive(Clone, Debug, PartialEq)]
pub struct Activations(Vec<Vec<Follower>>);

/// One thing that follows a linear layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Follower {
    BatchNorm,
    Activation(Activation),
    Softmax,
}

impl Activations {
    pub(crate) fn relu() -> Self {
        Self(vec![vec![Follower::Activation(Activation::Relu)]])
    }

    /// What follows each of so many layers.
    pub(crate) fn after_each(&self, layers: usize) -> Result<Vec<Vec<Follower>>, String> {
        let mut each = match self.0.len() {
            1 => vec![self.0[0].clone(); layers - 1],
            count if count == layers || count == layers - 1 => self.0.clone(),
            count => {
                return Err(format!(
                    "{count} activations are stated, and it has {layers} linear layers: state one for all hidden \
                     layers, one for each of them, or one for the last layer too"
                ));
            }
        };
        each.resize(layers, Vec::new());
        Ok(each)
    }
}

impl std::fmt::Display for Activations {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let word = |follower: &Follower| match follower {
            Follower::BatchNorm => "bn".to_owned(),
            Follower::Activation(activation) => activation.to_string(),
            Follower::Softmax => "softmax".to_owned(),
        };
        let words = |layer: &Vec<Follower>| {
            if layer.is_empty() {
                "none".into()
            } else {
                Vec::from_iter(layer.iter().map(word)).join("+")
            }
        };
        f.write_str(&Vec::from_iter(self.0.iter().map(words)).join(","))
    }
}

impl FromStr for Activations {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let follower = |word: &str| match &word.trim().to_lowercase()[..] {
            "none" | "linear" | "identity" => None,
            "bn" | "batchnorm" => Some(Ok(Follower::BatchNorm)),
            "softmax" => Some(Ok(Follower::Softmax)),
            other => Some(Activation::named(other).map(Follower::Activation).ok_or_else(|| {
                let known = Activation::USUAL.map(|own| own.to_string()).join(", ");
                format!("`{other}` is none of {known}, softmax, bn and none")
            })),
        };
        let entry = |text: &str| text.split('+').filter_map(follower).collect();
        text.split(',').map(entry).collect::<Result<_, _>>().map(Self)
    }
}
