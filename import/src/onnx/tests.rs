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
fn an_activation_is_known_however_it_is_spelled() {
    for (activation, lines) in [
        (Activation::Silu, "Sigmoid s a; Mul b a s"),
        (Activation::LeakyRelu(0.01), "Relu r a; Neg n a; Relu m n; Mul l m 0.01; Sub b r l"),
        (Activation::Gelu, "Div d a 1.4142135; Erf e d; Add f e 1; Mul g a f; Mul b g 0.5"),
        (Activation::Gelu, "Mul h 0.5 a; Neg n a; Mul d n 0.70710678; Erfc e d; Mul b h e"),
        (
            Activation::GeluTanh,
            "Pow c a 3; Mul d 0.044715 c; Add e a d; Mul f e 0.7978846; Tanh t f; Add u 1 t; Mul h a 0.5; Mul b h u",
        ),
    ] {
        let network = between(lines).unwrap().network;
        assert_eq!(network.foreign_activations(), [activation], "{lines}");
        assert!((network.infer(&[-0.7, 0.0])[0] - activation.of(-0.7)).abs() < 1e-6, "{lines}");
    }
}

#[test]
fn a_factor_for_each_number_may_stand_inside_the_activations_product() {
    for (activation, lines) in [
        (Activation::Silu, "Sigmoid s a; Mul t s v; Mul b a t"),
        (Activation::Silu, "Sigmoid s a; Mul t v a; Mul b t s"),
        (Activation::Gelu, "Mul h 0.5 a; Mul d a -0.70710678; Erfc e d; Mul f e v; Mul b h f"),
    ] {
        let outputs = between(lines).unwrap().network.infer(&[-0.7, 0.4]);
        let expected = [activation.of(-0.7), 3.0 * activation.of(0.4)];
        assert!(
            outputs.iter().zip(expected).all(|(own, right)| (own - right).abs() < 1e-6),
            "{lines}"
        );
    }
}

#[test]
fn a_constant_that_the_exporter_left_as_an_input_is_named() {
    let mut model = model("Sub n x mean; MatMul a n w; Relu b a; MatMul y b w");
    model.graph.as_mut().unwrap().input.push(ValueInfo::rows("mean", FLOAT, 2));
    assert!(
        read(&model, "net.onnx".as_ref()).unwrap_err().contains("it takes `mean`, a further input")
    );
}

#[test]
fn what_is_no_perceptron_is_refused_by_name() {
    for (lines, cause) in [
        ("Softplus b a", "operator `Softplus` at node `b` cannot be expressed"),
        ("Erf b a", "operator `Erf`"),
        ("Mul k a 1.7; Sigmoid s k; Mul p s s; Mul b a p", "operator `Mul`"),
        ("Relu r a; MatMul m r w; Add b m a", "skip connection"),
        ("Relu r a; Sub s a 100; Relu t s; Sub b r t", "joins two branches"),
        ("Div d a 1e20; Relu r d; Sub s d 1; Relu t s; Sub b r t", "joins two branches"),
        ("Relu r a; Sub s 5000 a; Sigmoid t s; Mul b r t", "joins two branches"),
        ("Mul k a 1e6; Mul m k 1.702; Sigmoid s m; Mul b k s", "joins two branches"),
        ("Relu r a; CastLike b r four", "rounds to whole numbers"),
        ("Relu r a; Shape s r; CastLike f s r; Mul b r f", "not finite"),
        ("Relu r a; MatMul b w r", "operator `MatMul`"),
        ("Softmax b a", "softmax that is not its last step"),
        ("Relu r a; Div b r 0", "divides by zero"),
        ("Relu b later", "nothing gives `later`"),
        ("Identity b a", "linear function"),
    ] {
        let error = between(lines).unwrap_err();
        assert!(error.starts_with("net.onnx: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn integers_are_cut_as_the_graph_cuts_them() {
    for (lines, factor) in [
        ("Div q seven four; CastLike f q a", 1.0),
        ("CastLike q 2.75 four; CastLike f q a", 2.0),
        ("CastLike s seven a; CastLike q four a; Div f s q", 1.75),
    ] {
        let network = between(&format!("{lines}; Relu r a; Mul b r f")).unwrap().network;
        assert_eq!(network.infer(&[1.0, 0.0]), [factor, 0.0], "{lines}");
    }
    let of_integers = |lines: &str| {
        let mut model = model(&format!("{lines}; MatMul a n w; Relu b a; MatMul y b w"));
        model.graph.as_mut().unwrap().input[0] = ValueInfo::rows("x", INT64, 2);
        read(&model, "net.onnx".as_ref())
    };
    let shifted = of_integers("Sub s x four; CastLike f s w; Div n f 4").unwrap();
    assert_eq!(shifted.network.infer(&[5.0, 7.0]), [0.25, 0.75]);
    let error = of_integers("Sub s x four; Div d s four; CastLike n d w").unwrap_err();
    assert!(error.contains("operator `Div`") && error.contains("works on integers"), "{error}");
}

#[test]
fn a_softmax_runs_over_the_axes_that_its_operator_set_gives_it() {
    for (version, lines, is_of_rows) in [
        (11, "Softmax y c", true),
        (11, "Add d c stacked; Softmax y d", false),
        (13, "Add d c stacked; Softmax y d", true),
    ] {
        let mut model = model(&format!("MatMul a x w; Relu b a; MatMul c b w; {lines}"));
        let sets = [("ai.onnx.ml", 24 - version), ("", version)];
        model.opset_import =
            sets.map(|(domain, version)| OperatorSet { domain: domain.into(), version }).into();
        assert_eq!(read(&model, "net.onnx".as_ref()).is_ok(), is_of_rows, "{version}: {lines}");
    }
}

#[test]
fn two_classes_in_falling_order_swap_their_probabilities() {
    let lines =
        "MatMul a x w; Relu b a; MatMul c b w; Softmax y c; ArgMax k y; Gather label falling k";
    let mut reading = read(&model(lines), "net.onnx".as_ref()).unwrap();
    assert!(reading.sort_classes() && reading.classes == [13, 211]);
    assert_eq!(reading.network.infer(&[2.0, 0.0]), [Activation::Sigmoid.of(2.0)]);
}

#[test]
fn an_operator_that_the_output_does_not_need_does_no_harm() {
    assert_eq!(
        between("Conv unused a w; Relu b a").unwrap().network.infer(&[2.0, -1.0]),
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
    assert_eq!(from("weights").unwrap().network.infer(&[1.0, 2.0]), [4.0, 8.0]);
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
