//! Where the error of a table's model comes from.

use gainsmith_quantize::{CODES_PER_UNIT, DMatrix};
use gainsmith_surrogate::table::TableFile;
use serde::{Deserialize, Serialize};

use crate::figure;
use crate::inspection::Activation::{Byte, Cut, Relu};
use crate::inspection::{real_layers, run};

/// The parts of one output's rms error, which add in quadrature to about the whole. They are in the target's
/// units or, for a logarithmic one, relative to its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    /// The name of the target's column.
    pub name: String,
    /// What rounding the inputs to their codes adds.
    pub input_rounding: f64,
    /// What a float network of this shape misses, with the target's noise.
    pub capacity: f64,
    /// What the network loses by weights of eight bits.
    pub weights: f64,
    /// What rounding the hidden neurons adds.
    pub activations: f64,
    /// The error of the linear bypass without the network, if the target has one.
    pub bypass_alone: Option<f64>,
    /// The setting that would help most.
    pub advice: String,
}

impl Budget {
    /// The budget of each target on rows of the model's inputs and targets, or none if there are no rows. A model
    /// with uncertainties has none, since its error is mostly its target's noise.
    pub(super) fn of(model: &TableFile, rows: &[Vec<f64>]) -> Vec<Self> {
        let (scaling, networks) = (model.function().scaling(), model.networks());
        if scaling.has_uncertainty() {
            return Vec::new();
        }
        let inputs = |row: &Vec<f64>| {
            Vec::from_iter(row[..scaling.inputs().len()].iter().map(|&x| x as f32))
        };
        let levels = Vec::from_iter(
            rows.iter().flat_map(|row| Vec::from_iter(scaling.levels(&inputs(row)))),
        );
        let levels = DMatrix::from_vec(networks.integer.inputs(), rows.len(), levels);
        let wanted = rows.iter().flat_map(|row| scaling.wanted(row)).map(f64::from);
        let wanted = DMatrix::from_iterator(scaling.targets().len(), rows.len(), wanted);

        let float =
            Vec::from_iter(networks.float.layers().iter().map(|layer| layer.clone().cast()));
        let integer = real_layers(networks.integer);
        let [float, smooth, coded, whole] = [
            (&float, &levels / f64::from(CODES_PER_UNIT), Relu),
            (&integer, levels.clone(), Cut),
            (&integer, levels.map(f64::round), Cut),
            (&integer, levels.map(f64::round), Byte),
        ]
        .map(|(layers, inputs, activation)| {
            run(layers, inputs, |_| activation).remove(layers.len() - 1)
        });

        let budget = |(k, unit): (usize, f64)| {
            let column = &scaling.targets()[k];
            let unit = if column.logarithmic { unit * std::f64::consts::LN_2 } else { unit };
            let rms = |a: &DMatrix<f64>, b: &DMatrix<f64>| {
                unit * (a.row(k) - b.row(k)).norm() / (rows.len() as f64).sqrt()
            };
            let unrounded = rms(&smooth, &wanted);
            // Quantisation-aware training goes on learning, and can end ahead of the float network.
            let capacity = rms(&float, &wanted).min(unrounded);
            let mut budget = Self {
                name: column.name.clone(),
                input_rounding: rms(&coded, &smooth),
                capacity,
                weights: (unrounded * unrounded - capacity * capacity).sqrt(),
                activations: rms(&whole, &coded),
                bypass_alone: scaling.bypasses(k).then(|| unit * wanted.row(k).variance().sqrt()),
                advice: String::new(),
            };
            let largest = budget.parts().into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
            budget.advice.extend(largest.map(|(.., advice)| advice));
            budget
        };
        scaling.units().enumerate().filter(|_| !rows.is_empty()).map(budget).collect()
    }

    /// The parts and the advice in one line.
    pub fn summary(&self) -> String {
        let parts = self.parts().map(|(name, error, _)| format!("{name} {}", figure(error)));
        format!("{}: {}. For less, {}", self.name, parts.join(", "), self.advice)
    }

    fn parts(&self) -> [(&'static str, f64, &'static str); 4] {
        let more_capacity = "raise `widths` or `float_steps`, unless the target is noisy";
        let more_neurons = "raise `widths`, so that more neurons share the work";
        [
            ("input rounding", self.input_rounding, "raise `ramps`"),
            ("capacity", self.capacity, more_capacity),
            ("weights", self.weights, "raise `qat_steps`"),
            ("activations", self.activations, more_neurons),
        ]
    }
}
