//! Shows what each layer of a graph would lose in each precision.

use gainsmith_graph::{Calibration, Form, Graph, Precision, Program};
use gainsmith_surrogate::Kind;
use serde::Serialize;

use crate::Agreement;

/// One layer of a graph. An error is the rms of the worst output against the graph in fp32: that of a probability, or a
/// share of the output's range.
#[derive(Clone, Debug, Serialize)]
pub struct GraphLayer {
    /// The number of the layer's inputs, then of its neurons.
    pub shape: [usize; 2],
    /// The number of times that it is applied to a row.
    pub repeats: usize,
    /// The layer's precision.
    pub precision: Precision,
    /// The error if this layer alone is in fp16. NaN if it cannot be.
    pub fp16_error: f64,
    /// The error if this layer alone is rounded to INT8. NaN if it cannot be.
    pub int8_error: f64,
}

/// Inspects each layer of a model's graph on these rows of its inputs.
pub fn inspect_graph(model: &dyn Kind, graph: &Graph, rows: &[&[f32]]) -> Vec<GraphLayer> {
    let floats = Vec::from_iter(rows.iter().flat_map(|row| &row[..graph.inputs()]).copied());
    let doubles = Vec::from_iter(floats.iter().copied().map(f64::from));
    let float = model
        .card()
        .source
        .as_ref()
        .filter(|source| source.shape() == graph.shape())
        .unwrap_or(graph);
    let (calibration, truth) = (Calibration::new(float, &doubles), float.reference(&doubles));
    let error = |layer: usize, precision: Precision| {
        let mut precisions = vec![Precision::Fp32; graph.layers().count()];
        precisions[layer] = precision;
        let (trial, mut agreement) = (calibration.mixture(&precisions), Agreement::of(model));
        agreement.add_outputs(
            &[Program::new(&trial, Form::Warp).evaluate(&floats, graph.inputs())],
            &truth,
        );
        if trial.has_layer_in(precision) { agreement.rms() } else { f64::NAN }
    };
    let layers = graph.layers().enumerate().map(|(layer, (node, dense))| GraphLayer {
        shape: [dense.inputs(), dense.outputs()],
        repeats: graph.nodes()[node].repeats(),
        precision: dense.precision(),
        fp16_error: error(layer, Precision::Fp16),
        int8_error: error(layer, Precision::Int8),
    });
    layers.collect()
}
