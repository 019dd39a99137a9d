//! Graphs that are made here. Those of the real exporters are in the package's tests.

use gainsmith_files::Source;
use gainsmith_files::onnx::*;

use crate::Activation;
use crate::reading::Reading;

/// Each line is an operator, its output and its inputs. The row `x` has two numbers, `w` is a matrix that swaps them,
/// `v` is a vector, and a name that is a number is that constant.
fn model(lines: &str) -> Model {
    let mut graph = Graph {
        input: vec![ValueInfo::rows("x", FLOAT, 2)],
        output: vec![ValueInfo::rows("y", FLOAT, 2)],
        initializer: vec![
            Tensor::new("w", FLOAT, &[2, 2], &[0_f32, 1.0, 1.0, 0.0]),
            Tensor::new("v", FLOAT, &[2], &[3_f32, 1.0]),
            Tensor::new("four", INT64, &[], &[4_i64]),
            Tensor::new("seven", INT64, &[], &[7_i64]),
            Tensor::new("falling", INT64, &[2], &[211_i64, 13]),
            Tensor::new("stacked", FLOAT, &[1, 1, 2], &[0_f32; 2]),
        ],
        ..Graph::default()
    };
    for line in lines.split(';') {
        let words = Vec::from_iter(line.split_whitespace().map(String::from));
        let numbers = words.iter().filter_map(|word| Some((word, word.parse::<f32>().ok()?)));
        graph.initializer.extend(numbers.map(|(name, x)| Tensor::new(name, FLOAT, &[], &[x])));
        let (op_type, output, input) = (words[0].clone(), words[1..2].into(), words[2..].into());
        graph.node.push(Node { op_type, output, input, ..Node::default() });
    }
    Model {
        ir_version: 8,
        graph: Some(graph),
        opset_import: vec![OperatorSet { version: 17, ..OperatorSet::default() }],
        ..Model::default()
    }
}

fn read(model: &Model, path: &std::path::Path) -> Result<Reading, String> {
    crate::read(Source::from_bytes(path, model.encode_to_vec()), None, None)
        .map_err(|error| error.to_string())
}

/// These nodes lead from `a` to `b`, between two layers.
fn between(lines: &str) -> Result<Reading, String> {
    read(&model(&format!("MatMul a x w; {lines}; MatMul y b w")), "net.onnx".as_ref())
}

#[test]
fn what_only_resembles_an_activation_is_the_function_that_it_spells() {
    for (lines, expected) in [
        (
            "Sigmoid s a; Mul t s v; Mul b a t",
            [Activation::Silu.of(-0.7), 3.0 * Activation::Silu.of(0.4)],
        ),
        ("Relu r a; Sub s a 0.25; Relu t s; Sub b r t", [0.0, 0.25]),
        ("Relu r a; MatMul m r w; Add b m a", [-0.3, 0.4]),
    ] {
        let outputs = between(lines).unwrap().graph.reference(&[-0.7, 0.4]);
        assert!(
            outputs.iter().zip(expected).all(|(made, right)| (made - right).abs() < 1e-6),
            "{lines}: {outputs:?}"
        );
    }
}

#[test]
fn only_a_chain_of_layers_is_a_perceptron() {
    assert_eq!(between("Mul k a v; Relu b k").unwrap().describe(), "2 → 2 relu → 2");
    assert!(between("Relu r a; Add b r a").unwrap().network.is_none());
}

#[test]
fn what_is_no_function_of_one_row_is_refused_with_the_way_round() {
    for (lines, cause) in [
        ("Hardmax b a", "operator `Hardmax` at node `b` cannot be expressed"),
        ("LSTM b a w w", "one step of a recurrent cell"),
        ("ReduceMean m a; Sub b a m", "depend on the other rows"),
        ("Size s a; CastLike f s a; Mul b a f", "depend on the other rows"),
        ("CastLike i a four; Gather b a i", "each node or edge"),
        ("MatMul b a stacked", "do not fit each other"),
        ("Add b a later", "nothing gives `later`"),
    ] {
        let error = between(lines).unwrap_err();
        assert!(error.starts_with("net.onnx: ") && error.contains(cause), "{lines}: {error}");
    }
}

#[test]
fn integers_are_cut_as_the_graph_cuts_them() {
    for (lines, factor) in [
        ("Div q seven four; CastLike f q a", 1.0),
        ("CastLike q 2.75 four; CastLike f q a", 2.0),
        ("CastLike s seven a; CastLike q four a; Div f s q", 1.75),
    ] {
        let graph = between(&format!("{lines}; Relu r a; Mul b r f")).unwrap().graph;
        assert_eq!(graph.reference(&[1.0, 0.0]), [factor, 0.0], "{lines}");
    }
    let of_integers = |lines: &str| {
        let mut model = model(&format!("{lines}; MatMul a n w; Relu b a; MatMul y b w"));
        model.graph.as_mut().unwrap().input[0] = ValueInfo::rows("x", INT64, 2);
        read(&model, "net.onnx".as_ref())
    };
    let shifted = of_integers("Sub s x four; CastLike f s w; Div n f 4").unwrap();
    assert_eq!(shifted.graph.reference(&[5.0, 7.0]), [0.25, 0.75]);
    let cut = of_integers("Sub s x four; Div d s four; CastLike n d w").unwrap();
    assert_eq!(cut.graph.reference(&[11.0, 7.0]), [1.0, 0.0]);
}

#[test]
fn two_classes_in_falling_order_swap_their_probabilities() {
    let lines =
        "MatMul a x w; Relu b a; MatMul c b w; Softmax y c; ArgMax k y; Gather label falling k";
    let mut model = model(lines);
    model.graph.as_mut().unwrap().output.push(ValueInfo::rows("label", INT64, 1));
    let mut reading = read(&model, "net.onnx".as_ref()).unwrap();
    assert!(reading.sort_classes() && reading.classes == [13, 211]);
    for outputs in
        [reading.graph.reference(&[2.0, 0.0]), reading.network.unwrap().infer(&[2.0, 0.0])]
    {
        assert!((outputs[0] - Activation::Sigmoid.of(2.0)).abs() < 1e-12);
    }
}

#[test]
fn an_operator_that_the_output_does_not_need_does_no_harm() {
    assert_eq!(
        between("Conv unused a w; Relu b a").unwrap().graph.reference(&[2.0, -1.0]),
        [2.0, 0.0]
    );
}

#[test]
fn external_data_are_read_from_the_models_folder_alone() {
    let outer = tempfile::tempdir().unwrap();
    let (folder, secret) = (outer.path().join("model"), outer.path().join("secret"));
    let bytes = bytemuck::cast_slice(&[9_f32, 2.0, 0.0, 0.0, 2.0]);
    std::fs::create_dir(&folder).unwrap();
    [folder.join("weights"), secret.clone()]
        .iter()
        .for_each(|path| std::fs::write(path, bytes).unwrap());
    std::fs::write(folder.join("cut"), &bytes[..9]).unwrap();
    std::os::unix::fs::symlink(&secret, folder.join("link")).unwrap();
    let from = |location: &str| {
        let mut model = model("MatMul a x w; Relu b a; MatMul y b w");
        let weights = &mut model.graph.as_mut().unwrap().initializer[0];
        let entries = [("location", location), ("offset", "4")];
        weights.external_data =
            entries.map(|(key, value)| Entry { key: key.into(), value: value.into() }).into();
        weights.data_location = 1;
        read(&model, &folder.join("net.onnx"))
    };
    assert_eq!(from("weights").unwrap().graph.reference(&[1.0, 2.0]), [4.0, 8.0]);
    for location in ["../secret", secret.to_str().unwrap(), "link"] {
        assert!(
            from(location).unwrap_err().contains("lies outside the model's folder"),
            "{location}"
        );
    }
    assert!(from("cut").unwrap_err().contains("`cut` is cut short"));
    assert!(from("gone").unwrap_err().contains("`gone` cannot be read"));
}

#[test]
fn every_cut_of_a_file_is_refused_as_one() {
    let bytes = model("MatMul a x w; Relu b a; MatMul y b w").encode_to_vec();
    for length in 3..bytes.len() {
        let error =
            crate::read(Source::from_bytes("cut.onnx", &bytes[..length]), None, None).unwrap_err();
        assert!(error.to_string().contains("cut short"), "{length}: {error}");
    }
}
