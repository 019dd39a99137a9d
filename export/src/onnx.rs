//! The integer network as an ONNX graph.

use gainsmith_files::onnx::{
    Attribute, Entry, FLOAT, Graph, INT32, Message, Model, Node, OperatorSet, Tensor, UINT8,
    ValueInfo,
};
use gainsmith_quantize::{IntLayer, IntNetwork};
use gainsmith_surrogate::Kind;

const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;
/// Weights are stored unsigned around this value. With signed ones, ONNX Runtime saturates pairs of
/// products at 16 bits on processors without VNNI.
const ZERO_POINT: u8 = 128;

/// The network alone, from `codes` (uint8, `[batch, inputs]`) to `outputs` (float, `[batch,
/// outputs]`). The encoding around it is in the metadata, as JSON.
///
/// Every step is exact in f32 for accumulators below 2²⁴, which training guarantees, so the
/// outputs equal those of [`IntNetwork::infer`] bit for bit.
pub fn onnx(model: &dyn Kind, network: &IntNetwork) -> Vec<u8> {
    let mut graph = Graph {
        name: "network".into(),
        input: vec![ValueInfo::rows("codes", UINT8, network.inputs())],
        output: vec![ValueInfo::rows("outputs", FLOAT, network.outputs())],
        initializer: vec![
            Tensor::new("zero_point", UINT8, &[], &[ZERO_POINT]),
            Tensor::new("lowest_code", FLOAT, &[], &[0.0_f32]),
            Tensor::new("highest_code", FLOAT, &[], &[255.0_f32]),
        ],
        node: Vec::new(),
    };
    let mut value = "codes".to_owned();
    for (index, layer) in network.layers().iter().enumerate() {
        let mut chain = Chain { graph: &mut graph, prefix: format!("layer{index}"), value };
        chain.multiply_by_weights(layer);
        if layer.shifts.is_empty() {
            chain.dequantize(layer, network.scales());
        } else {
            chain.requantize(layer);
        }
        value = chain.value;
    }
    graph.node.last_mut().into_iter().for_each(|last| last.output = vec!["outputs".into()]);
    let metadata = [("model_sha256", model.sha256()), ("encoding", model.encoding().1.to_string())];
    Model {
        ir_version: IR_VERSION,
        producer_name: "gainsmith".into(),
        graph: Some(graph),
        opset_import: vec![OperatorSet { version: OPSET, ..OperatorSet::default() }],
        metadata_props: metadata.map(|(key, value)| Entry { key: key.into(), value }).into(),
    }
    .encode_to_vec()
}

/// One layer's nodes, each of which takes the value of the one before.
struct Chain<'a> {
    graph: &'a mut Graph,
    prefix: String,
    value: String,
}

impl Chain<'_> {
    fn multiply_by_weights(&mut self, layer: &IntLayer) {
        let of_input =
            |input| layer.rows().map(move |row| ZERO_POINT.wrapping_add_signed(row[input]));
        let weights: Vec<u8> = (0..layer.inputs()).flat_map(of_input).collect();
        let weights = self.constant("weight", UINT8, &[layer.inputs(), layer.outputs()], &weights);
        self.apply("MatMulInteger", &[&weights, "", "zero_point"]);
    }

    /// Cast, Mul and Add come in this order, so that runtimes fuse them into the product.
    fn requantize(&mut self, layer: &IntLayer) {
        let steps: Vec<f32> =
            layer.shifts.iter().map(|&shift| 0.5_f32.powi(shift.into())).collect();
        let biases: Vec<f32> =
            layer.biases.iter().zip(&steps).map(|(&b, step)| b as f32 * step).collect();
        let steps = self.constant("step", FLOAT, &[layer.outputs()], &steps);
        let biases = self.constant("bias", FLOAT, &[layer.outputs()], &biases);
        self.cast(FLOAT);
        self.apply("Mul", &[&steps]);
        self.apply("Add", &[&biases]);
        self.apply("Clip", &["lowest_code", "highest_code"]);
        self.apply("Floor", &[]);
        self.cast(UINT8);
    }

    fn dequantize(&mut self, layer: &IntLayer, scales: &[f32]) {
        let biases = self.constant("bias", INT32, &[layer.outputs()], &layer.biases);
        let scales = self.constant("scale", FLOAT, &[layer.outputs()], scales);
        self.apply("Add", &[&biases]);
        self.cast(FLOAT);
        self.apply("Mul", &[&scales]);
    }

    fn constant<T: bytemuck::Pod>(
        &mut self,
        name: &str,
        kind: i32,
        shape: &[usize],
        values: &[T],
    ) -> String {
        let name = format!("{}.{name}", self.prefix);
        self.graph.initializer.push(Tensor::new(&name, kind, shape, values));
        name
    }

    fn cast(&mut self, kind: i32) {
        self.apply("Cast", &[]).attribute.push(Attribute::integer("to", kind.into()));
    }

    fn apply(&mut self, operator: &str, operands: &[&str]) -> &mut Node {
        let result = format!("{}.{operator}{}", self.prefix, self.graph.node.len());
        let first = std::mem::replace(&mut self.value, result.clone());
        self.graph.node.push_mut(Node {
            input: [first].into_iter().chain(operands.iter().map(|&name| name.into())).collect(),
            output: vec![result.clone()],
            name: result,
            op_type: operator.into(),
            ..Node::default()
        })
    }
}
