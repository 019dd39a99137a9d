//! What the importer computes, against what the model's own library does.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use gainsmith_files::Source;
use gainsmith_graph::{Form, Program};

use crate::common::{Folder, Snapshot};

/// The operators that must pass at least one of ONNX's tests. None may give a wrong number in any.
const OPERATORS: &str = "Abs Acos Acosh Add And Asin Asinh Atan Atanh AveragePool BatchNormalization Ceil \
    Celu Clip Concat Conv Cos Cosh DequantizeLinear Div Dropout Elu Equal Erf Exp Expand Flatten Floor Gather Gelu Gemm \
    GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual GroupNormalization HardSigmoid HardSwish Identity \
    InstanceNormalization LayerNormalization LeakyRelu Less LessOrEqual Log LogSoftmax LpNormalization MatMul Max MaxPool \
    Mean Min Mish Mod Mul Neg Not Or PRelu Pad Pow QuantizeLinear RMSNormalization Reciprocal ReduceL1 ReduceL2 \
    ReduceLogSum ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape Round Selu Sigmoid Sign \
    Sin Sinh Slice Softmax Softplus Softsign Split Sqrt Squeeze Sub Sum Swish Tan Tanh ThresholdedRelu Tile Transpose \
    Unsqueeze Where Xor";

static GRAPHS: LazyLock<Snapshot> = LazyLock::new(|| Snapshot::of_python("write_graphs.py"));

/// The worst error of the model in doubles and as its fp32 header, in units of 1 + |y|. It fails if it is refused.
fn miss(model: &Path) -> gainsmith_files::Result<f64> {
    let graph = gainsmith_import::read(Source::open(model)?, None, None)?.graph;
    let text = std::fs::read_to_string(model.with_extension("rows")).expect("recorded rows");
    let mut lines = text
        .lines()
        .map(|line| Vec::from_iter(line.split(' ').map(|x| x.parse::<f64>().expect("a number"))));
    let (inputs, right) = lines.next().zip(lines.next()).expect("inputs and outputs");
    let singles = Vec::from_iter(inputs.iter().map(|&x| x as f32));
    let in_header = Program::new(&graph, Form::Thread).evaluate(&singles, graph.inputs());
    assert_eq!(in_header.len(), right.len(), "{}", model.display());
    let found = graph.reference(&inputs).into_iter().chain(in_header.into_iter().map(f64::from));
    Ok(crate::common::worst(
        found.zip(right.iter().cycle()).map(|(y, right)| (y - right) / (1.0 + right.abs())),
    ))
}

/// Demands that no model in a folder misses by more than `limit`. Returns those that were read, and the refusals.
fn follow(folder: &Folder, part: &str, limit: f64) -> (Vec<String>, Vec<String>) {
    let (mut read, mut refused, mut wrong) = (Vec::new(), Vec::new(), Vec::new());
    for name in folder.names(part).into_iter().filter(|name| !name.ends_with(".rows")) {
        match miss(&folder.path().join(part).join(&name)) {
            Ok(miss) if miss <= limit => read.push(name),
            Ok(miss) => wrong.push((name, miss)),
            Err(error) => refused.push(error.to_string()),
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
    (read, refused)
}

pub fn onnxs_node_tests_pass_for_each_operator_that_is_taken() {
    // Some of the tests compute in half precision.
    let (read, refused) = follow(&GRAPHS.copy(), "nodes", 2e-3);
    let passed = BTreeSet::from_iter(read.iter().filter_map(|name| name.split('.').next()));
    for operator in OPERATORS.split(' ') {
        let causes = refused.iter().filter(|cause| cause.contains(&format!("/{operator}.")));
        assert!(passed.contains(operator), "{operator}: {:#?}", Vec::from_iter(causes));
    }
}

pub fn random_graphs_give_what_onnx_runtime_gives() {
    let (read, refused) = follow(&GRAPHS.copy(), "random", 1e-4);
    assert_eq!(read.len(), 200, "{refused:#?}");
}

pub fn forests_give_what_their_libraries_give() {
    let (read, refused) = follow(&Snapshot::of_python("write_forests.py").copy(), "forests", 2e-6);
    assert_eq!(read.len(), 11, "{refused:#?}");
}
