//! Each instruction set against the defining function. One that this CPU lacks shows as ignored.

mod random;

use gainsmith_quantize::{InstructionSet, IntLayer, IntNetwork, MAX_LAYERS, MAX_WIDTH};
use libtest_mimic::{Arguments, Trial};
use random::Random;

fn main() {
    let tests = [
        ("random_networks_equal_the_definition", random_networks as fn(InstructionSet)),
        ("the_largest_products_do_not_saturate", largest_products),
    ];
    let trials = InstructionSet::ALL.iter().flat_map(|&set| {
        tests.map(|(name, test)| {
            let trial = Trial::test(format!("{name}::{}", set.name()), move || {
                test(set);
                Ok(())
            });
            trial.with_ignored_flag(!set.is_available())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}

fn random_networks(set: InstructionSet) {
    for seed in 0..300 {
        let mut random = Random(seed);
        let (layers, widest) = (2 + random.below(MAX_LAYERS - 1), [5, 40, 70, MAX_WIDTH]);
        let widest = widest[if seed % 30 == 0 { 3 } else { random.below(3) }];
        let widths: Vec<_> = (0..=layers).map(|_| 1 + random.below(widest)).collect();
        let (network, rows) = (random.network(&widths), random.below(40));
        assert_equals_definition(&network, set, &random.codes(rows, widths[0]));
    }
}

fn largest_products(set: InstructionSet) {
    let (weights, width) = ([127, -128], MAX_WIDTH);
    let hidden = IntLayer {
        weights: weights.repeat(width / 2).into_iter().flat_map(|w| vec![w; width]).collect(),
        biases: weights.map(|w| 255 - 255 * width as i32 * i32::from(w)).repeat(width / 2),
        shifts: vec![0; width],
    };
    let output = IntLayer { biases: vec![0; width], shifts: vec![], ..hidden.clone() };
    let network = IntNetwork::new(vec![hidden, output], vec![1.0; width]).expect("a network");
    let outputs = assert_equals_definition(&network, set, &vec![255; 9 * width]);
    assert_eq!(outputs[..2], weights.map(|w| 255.0 * width as f32 * f32::from(w)));
}

/// Checks the batch and each row alone, and returns the outputs.
fn assert_equals_definition(network: &IntNetwork, set: InstructionSet, codes: &[u8]) -> Vec<f32> {
    let network = network.with_instructions(set).expect("a CPU with these instructions");
    let (inputs, outputs) = (network.inputs(), network.outputs());
    let mut batch = vec![f32::NAN; codes.len() / inputs * outputs];
    network.infer_batch(codes, &mut batch);
    for (codes, batched) in codes.chunks(inputs).zip(batch.chunks(outputs)) {
        let (mut sums, mut single) = (vec![0; outputs], vec![f32::NAN; outputs]);
        network.accumulate(codes, &mut sums);
        network.infer(codes, &mut single);
        let expected: Vec<_> =
            sums.iter().zip(network.scales()).map(|(&sum, scale)| sum as f32 * scale).collect();
        assert_eq!((batched, &single), (&*expected, &expected), "{inputs} inputs");
    }
    batch
}
