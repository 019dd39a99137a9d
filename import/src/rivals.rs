//! The other functions that the same weights could belong to, where a file does not record how its layers are wired.

use gainsmith_quantize::DMatrix;
use rayon::prelude::*;

use crate::{Activation, Network};

/// The most layers that a skip connection is tried around.
const LONGEST_SKIP: usize = 3;

/// One way in which a `forward` may differ from a chain. Hidden layers are counted from 0.
#[derive(Clone, Copy)]
enum Change {
    None,
    Activations(Activation),
    NoActivation(usize),
    FinalRelu,
    /// What enters layer `from` is added to what leaves the last of `length` layers, before or after its activation.
    /// If it `repeats`, so it is for each further block of that length whose widths allow it.
    Skip {
        from: usize,
        length: usize,
        is_before_activation: bool,
        repeats: bool,
    },
}

/// Another reading of a network's weights.
pub struct Rival {
    /// How it differs, in words.
    pub name: String,
    /// Whether that is only in the kind of its activations.
    pub is_wired_alike: bool,
    /// What it gives for some rows, row after row.
    pub outputs: Vec<f64>,
}

impl Network {
    /// Each rival, with its outputs for these whole rows.
    pub fn rivals(&self, rows: &[f64]) -> Vec<Rival> {
        let (hidden, widths) =
            (self.activations.len(), [vec![self.inputs()], self.widths()].concat());
        let is_other =
            |activation: &Activation| self.activations.iter().any(|used| used != activation);
        let mut changes =
            Vec::from_iter(Activation::USUAL.into_iter().filter(is_other).map(Change::Activations));
        changes.extend((0..hidden).map(Change::NoActivation));
        changes.extend(self.head.is_none().then_some(Change::FinalRelu));
        for (from, length) in
            (0..hidden).flat_map(|from| (1..=LONGEST_SKIP).map(move |length| (from, length)))
        {
            let fits = |blocks: usize| widths.get(from + blocks * length) == Some(&widths[from]);
            for repeats in
                [false, true].into_iter().filter(|&repeats| fits(1) && (!repeats || fits(2)))
            {
                changes.extend([false, true].map(|is_before_activation| Change::Skip {
                    from,
                    length,
                    is_before_activation,
                    repeats,
                }));
            }
        }
        let rival = |change: Change| Rival {
            name: change.describe(),
            is_wired_alike: matches!(change, Change::Activations(_)),
            outputs: self.changed(change, rows).1,
        };
        changes.into_par_iter().map(rival).collect()
    }

    /// What its last layer reads for these whole rows, with a column for each neuron.
    pub fn last_hidden(&self, rows: &[f64]) -> DMatrix<f64> {
        self.changed(Change::None, rows).0
    }

    /// What its last layer reads, and its outputs.
    fn changed(&self, change: Change, rows: &[f64]) -> (DMatrix<f64>, Vec<f64>) {
        let mut values = DMatrix::from_row_slice(rows.len() / self.inputs(), self.inputs(), rows);
        let mut carried = None;
        for (index, &activation) in self.activations.iter().enumerate() {
            let [begins, ends, is_before] = change.skip_at(index);
            if begins {
                carried = Some(values.clone());
            }
            values = self.sums(index, values);
            let added =
                carried.take_if(|_| ends).filter(|skipped| skipped.shape() == values.shape());
            added.iter().filter(|_| is_before).for_each(|added| values += added);
            match change {
                Change::NoActivation(layer) if layer == index => {}
                Change::Activations(other) => values.apply(|x| *x = other.of(*x)),
                _ => values.apply(|x| *x = activation.of(*x)),
            }
            added.iter().filter(|_| !is_before).for_each(|added| values += added);
        }
        let mut outputs = self.outputs_of(values.clone());
        if let Change::FinalRelu = change {
            outputs.iter_mut().for_each(|y| *y = y.max(0.0));
        }
        (values, outputs)
    }
}

impl Change {
    /// Whether a skip connection begins at this layer, whether one ends at it, and whether that is before its activation.
    fn skip_at(self, layer: usize) -> [bool; 3] {
        match self {
            Self::Skip { from, length, is_before_activation, repeats }
                if layer >= from && (repeats || layer < from + length) =>
            {
                let place = (layer - from) % length;
                [place == 0, place == length - 1, is_before_activation]
            }
            _ => [false; 3],
        }
    }

    fn describe(self) -> String {
        match self {
            Self::None => "no change".into(),
            Self::Activations(activation) => format!("`{activation}`"),
            Self::NoActivation(layer) => format!("no activation after layer {}", layer + 1),
            Self::FinalRelu => "a ReLU after its last layer".into(),
            Self::Skip { from, repeats: true, .. } => {
                format!("skip connections from layer {} on", from + 1)
            }
            Self::Skip { from, length: 1, .. } => {
                format!("a skip connection around layer {}", from + 1)
            }
            Self::Skip { from, length, .. } => {
                format!("a skip connection around layers {} to {}", from + 1, from + length)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::Step;

    #[test]
    fn each_rival_is_the_function_that_it_is_called() {
        let layer =
            |weight: f64| Step::Linear("layer".into(), DMatrix::from_vec(2, 1, vec![weight, 0.0]));
        let relu = Step::Activate(Activation::Relu);
        let steps = [layer(2.0), relu.clone(), layer(-3.0), relu, layer(1.0)];
        let rivals = Network::fold(&steps).unwrap().rivals(&[1.0]);
        let given = |name: &str| {
            Vec::from_iter(
                rivals.iter().filter(|rival| rival.name == name).map(|rival| rival.outputs[0]),
            )
        };
        assert_eq!(given("no activation after layer 2"), [-6.0]);
        assert_eq!(given("a skip connection around layer 2"), [2.0, 0.0]);
        assert_eq!(given("a skip connection around layers 1 to 2"), [1.0, 0.0]);
        assert_eq!(given("skip connections from layer 1 on"), [3.0, 0.0]);
        assert_eq!(given("`tanh`"), [Activation::Tanh.of(-3.0 * Activation::Tanh.of(2.0))]);
    }
}
