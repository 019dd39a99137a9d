use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Function::*;
use crate::Precision::*;
use crate::*;

fn numbers(seed: u64, count: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| f64::from(rng.random_range(-1.0..1.0_f32))).collect()
}

fn layer(inputs: usize, outputs: usize) -> Dense {
    let weights = numbers((inputs * outputs) as u64, (inputs + 1) * outputs);
    let scale = (3.0 / inputs as f64).sqrt();
    Dense::new(
        inputs,
        outputs,
        |i, j| scale * weights[i * outputs + j],
        |j| 0.2 * weights[inputs * outputs + j],
    )
}

fn build(inputs: usize, function: impl Fn(Vector) -> Vector) -> Graph {
    let builder = Builder::new(inputs);
    builder.finish(&function(builder.inputs())).unwrap()
}

/// The rms error of the worse form against the reference of the source.
fn error(graph: &Graph, source: &Graph, rows: &[f64]) -> f64 {
    let (floats, truth) = (Vec::from_iter(rows.iter().map(|&x| x as f32)), source.reference(rows));
    let of_form = |form| {
        let made = Program::new(graph, form).evaluate(&floats, graph.inputs());
        (made.iter().zip(&truth).map(|(&y, truth)| (f64::from(y) - truth).powi(2)).sum::<f64>()
            / truth.len() as f64)
            .sqrt()
    };
    of_form(Form::Thread).max(of_form(Form::Warp))
}

fn precisions(graph: &Graph) -> Vec<Precision> {
    graph.layers().map(|(_, dense)| dense.precision()).collect()
}

#[test]
fn a_program_follows_the_reference_through_every_operation() {
    let graph = build(6, |x| {
        let hidden = x.dense(layer(3, 5)).map(Tanh);
        let spread = (&hidden - hidden.fold(Add, 10) / 10.0).fold(Greatest, 2);
        x.pick([0]).zip(Less, 0.0).select(spread.softmax(), x.pick(1..6).clamp(-0.5, 0.5))
    });
    assert!(error(&graph, &graph, &numbers(1, 6 * 1001)) < 1e-7);
}

#[test]
fn scalings_fold_into_layers_but_the_mean_of_a_raw_input_stays() {
    let graph = build(2, |x| {
        let hidden = ((x - 1e6) / 4.0).dense(Dense::new(2, 1, |i, _| [4.0, -8.0][i], |_| 1.0));
        ((hidden * 3.0 + 1.0).map(Relu) * 2.0 - 1.0).dense(Dense::new(1, 1, |_, _| 0.5, |_| 0.0))
    });
    assert_eq!(graph.nodes().len(), 5);
    assert_eq!(Program::new(&graph, Form::Thread).evaluate(&[1e6 + 3.0, 1e6 + 1.0], 2), [6.5]);
}

#[test]
fn the_cheapest_mixture_is_as_coarse_as_its_limit_allows() {
    let source = build(32, |x| {
        (x * 0.1).dense(layer(32, 64)).map(Relu).dense(layer(64, 64)).map(Relu).dense(layer(64, 8))
    });
    let rows =
        Vec::from_iter(numbers(2, 32 * 2000).iter().map(|x| f64::from((40.0 + 10.0 * x) as f32)));
    let calibration = Calibration::new(&source, &rows[..32 * 1000]);
    for (limit, expected) in [(1e-5, Fp32), (1e-3, Fp16), (2e-2, Int8)] {
        let chosen =
            calibration.cheapest(|graph| error(graph, &source, &rows[32 * 1000..]) < limit);
        assert_eq!(precisions(&chosen)[..2], [expected; 2], "{limit}");
        assert!(error(&chosen, &source, &rows) < limit);
    }
}

#[test]
fn a_quantised_layer_runs_in_int8_without_any_error() {
    let source = build(64, |x| {
        let levels = (x / 0.01).map(Nearest).clamp(-128.0, 127.0) * 0.01;
        let weight = |i: usize, j: usize| 0.003 * (((i * 37 + j * 11) % 256) as f64 - 128.0);
        levels.dense(Dense::new(64, 32, weight, |_| 0.1)).map(Relu).dense(layer(32, 32))
    });
    let rows = Vec::from_iter(numbers(3, 64 * 200).iter().map(|x| (x * 150.0).round() / 100.0));
    let chosen = Calibration::new(&source, &rows).cheapest(|_| true);
    assert_eq!(precisions(&chosen), [Int8, Fp32]);
    assert!(error(&chosen, &source, &rows) < 1e-6);
}

#[test]
fn a_missing_value_goes_where_its_split_says() {
    let stump = |missing_above| Tree {
        output: 0,
        nodes: vec![
            TreeNode::Leaf(1.0),
            TreeNode::Leaf(if missing_above { 10.0 } else { 100.0 }),
            TreeNode::Split(Split { feature: 0, threshold: 0.5, missing_above, children: [0, 1] }),
        ],
    };
    let graph =
        build(1, |x| x.forest(Forest { bases: vec![0.5], trees: vec![stump(true), stump(false)] }));
    assert_eq!(graph.reference(&[0.5, 0.6, f64::NAN]), [2.5, 110.5, 11.5]);
    assert_eq!(
        Program::new(&graph, Form::Thread).evaluate(&[0.5, 0.6, f32::NAN], 1),
        [2.5, 110.5, 11.5]
    );
}

#[test]
fn small_and_large_trees_give_the_leaves_of_a_plain_walk_with_missing_values() {
    use crate::{Forest, Split, Tree, TreeNode};

    fn grow(nodes: &mut Vec<TreeNode>, depth: u32, rng: &mut ChaCha8Rng) -> u32 {
        let node = if depth == 0 {
            TreeNode::Leaf(rng.random_range(-64..64) as f32)
        } else {
            let (feature, threshold) = (rng.random_range(0..5), rng.random_range(-2..3) as f32);
            let children = [(); 2].map(|()| grow(nodes, depth - 1, rng));
            TreeNode::Split(Split { feature, threshold, missing_above: rng.random(), children })
        };
        nodes.push(node);
        nodes.len() as u32 - 1
    }
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let trees = [0, 3, 7, 10].map(|depth| {
        let mut nodes = Vec::new();
        grow(&mut nodes, depth, &mut rng);
        Tree { output: depth as usize % 2, nodes }
    });
    let builder = Builder::new(5);
    let graph = builder
        .finish(&builder.inputs().forest(Forest { bases: vec![0.5, 2.0], trees: trees.into() }))
        .unwrap();
    let rows = Vec::from_iter(
        (0..5 * 1001).map(|_| [-2.0, -1.0, 0.0, 1.5, 2.0, f32::NAN][rng.random_range(0..6)]),
    );
    let walked = graph.reference(&Vec::from_iter(rows.iter().map(|&x| f64::from(x))));
    assert!(
        Program::new(&graph, Form::Thread).evaluate(&rows, 5).into_iter().map(f64::from).eq(walked)
    );
}
