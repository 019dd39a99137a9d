//! A classifier that takes its function from another library's network, and at most its cuts from labels.

use gainsmith_files::Invalid;
use gainsmith_quantize::{Batch, DMatrix, FloatNetwork, MAX_WIDTH, Objective};

use super::features::Features;
use super::model::Encoding;
use super::problem::{CutRows, SAMPLE_ROWS, floats};
use super::{ClassProblem, Settings, Signal};
use crate::batches::EncodedRows;
use crate::column::fit_ranges;
use crate::end_to_end;
use crate::table::{Column, Standardisation};

/// What is known of the network that a classifier imitates.
pub struct Imitated<'a> {
    /// The classes, in order. With two, the network gives the probability of the second alone.
    pub classes: &'a [i32],
    /// The rows that train and those that validate: the inputs that it reads, and then its probabilities.
    pub rows: [&'a [&'a [f64]]; 2],
    /// The network's layers up to the logits and the centre of each input that they read, if they are to be kept.
    pub layers: Option<(&'a FloatNetwork, &'a [Standardisation])>,
    /// Rows as [`ClassProblem::new`] takes them. They give the columns their ranges.
    pub table: &'a [&'a [f64]],
    /// Whether their labels are true ones, from which the cuts are set.
    pub is_labelled: bool,
}

impl ClassProblem {
    /// The problem of imitating a network, and that network on this problem's codes if its layers are kept. The other
    /// arguments are those of [`Self::new`].
    pub fn imitating(
        Imitated { classes, rows, layers, table, is_labelled }: Imitated,
        settings: &Settings,
        [mut inputs, mut targets]: [Vec<Column>; 2],
        (read, binned): (usize, &[usize]),
        ramps: usize,
    ) -> Result<(Self, Option<FloatNetwork>), Invalid> {
        Invalid::unless_in("the number of inputs", read, 1..=MAX_WIDTH)?;
        let (count, label) = (inputs.len(), targets[0].name.clone());
        fit_ranges(&mut inputs, &mut targets, |at| {
            table.iter().chain(rows[0].iter().filter(move |_| at < read)).map(move |row| row[at])
        });
        let signal = Signal::among(classes, settings.signal.as_ref())
            .map_err(|why| Invalid::new(&label, why))?;
        let (softmax, is_flipped) =
            (classes.len() > 2, classes.len() == 2 && signal.contains(classes[0]));
        let each = ramps.clamp(1, MAX_WIDTH / read);
        let features = if let Some((network, _)) = layers {
            let ramps = end_to_end::ramps_for(network, &inputs, each * read);
            Features { ramps, tails: vec![None; read], inputs }
        } else {
            let sample = |at: usize| {
                let some =
                    rows[0].iter().step_by(rows[0].len().div_ceil(SAMPLE_ROWS)).map(|row| row[at]);
                some.chain(inputs[at].range.map(f64::from)).collect()
            };
            let samples = Vec::from_iter((0..read).map(sample));
            Features::fit(inputs, &samples, each, settings.compress_tails)
        };
        let start = layers.map(|(network, reads)| {
            let mut layers = end_to_end::layers(network, &features.inputs, &features.ramps, reads);
            layers.last_mut().filter(|_| is_flipped).into_iter().for_each(|last| last.neg_mut());
            let cause = "has weights that overflow a float on the scale of these data";
            let network = FloatNetwork::new(layers.into_iter().map(DMatrix::cast).collect());
            network.map_err(|_| Invalid::new("the network", cause))
        });

        let (cut_rows, working_point) = CutRows::new(
            settings,
            (count, binned),
            (&signal, &label),
            is_labelled.then_some(table),
        )?;
        let examples = probabilities(&features, rows, is_flipped);
        let encoding = Encoding {
            features,
            targets,
            classes: classes.to_vec(),
            signal,
            offsets: vec![0.0; examples.outputs],
            working_point,
            softmax,
        };
        Ok((Self { encoding, examples: Box::new(examples), cut_rows }, start.transpose()?))
    }
}

/// Encoded rows, with the probabilities that the imitated network gives them.
fn probabilities(features: &Features, rows: [&[&[f64]]; 2], is_flipped: bool) -> EncodedRows {
    let read = features.tails.len();
    let features = Features { inputs: features.inputs[..read].to_vec(), ..features.clone() };
    let target = |&p: &f64| (if is_flipped { 1.0 - p } else { p }) as f32;
    let [training, validation] = rows.map(|rows| Batch {
        codes: features.encode(&floats(rows, read)),
        targets: rows.iter().flat_map(|row| &row[read..]).map(target).collect(),
        weights: vec![1.0; rows.len()],
    });
    let (inputs, outputs) = (features.ramps.len(), rows[0][0].len() - read);
    EncodedRows {
        inputs,
        outputs,
        objective: Objective::Divergence,
        components: Vec::new(),
        training,
        validation,
    }
}
