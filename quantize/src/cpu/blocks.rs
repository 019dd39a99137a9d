//! The layout and the loops that all instruction sets share.
//!
//! Sixteen neurons lie side by side, one in each 32-bit lane. A word of a row's codes goes to
//! every lane, and meets there the word of that neuron's weights. So no sum ever crosses lanes,
//! and a single row fills the vectors as well as a batch does.
#![expect(clippy::needless_range_loop, reason = "zipped iterators hide the count, and stay rolled")]

use bytemuck::{Pod, Zeroable, cast};

use crate::{IntLayer, MAX_WIDTH};

pub const LANES: usize = 16;

/// A word for each neuron of a block, filling one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [i32; LANES]);

/// Sixteen neurons. Those past the end of their layer are zero throughout.
#[derive(Clone)]
struct Block {
    biases: Lanes,
    /// The shifts of hidden neurons, or the bits of the scales of outputs.
    scaling: Lanes,
    /// The neurons' weights for each word of codes.
    weights: Vec<Lanes>,
}

/// A network in blocks.
#[derive(Clone)]
pub struct Blocks {
    inputs: usize,
    outputs: usize,
    hidden: Vec<Vec<Block>>,
    last: Vec<Block>,
}

/// What an instruction set provides. `Sums` holds [`Lanes`] in registers, and sixteen codes fill
/// `WORDS` words.
pub struct Operations<Widen, Dot, Requantize> {
    /// Packs sixteen inputs into words.
    pub widen: Widen,
    /// Adds to each lane the products of a word of codes with that lane's word of weights.
    pub dot: Dot,
    /// [`requantize`](crate::requantize) of each lane by its shift, as words.
    pub requantize: Requantize,
}

impl Blocks {
    /// A word holds four bytes or two 16-bit integers.
    pub fn new(layers: &[IntLayer], scales: &[f32], codes_per_word: usize) -> Self {
        let (hidden, last) = layers.split_at(layers.len() - 1);
        let shifted = |layer| split(layer, codes_per_word, |neuron| layer.shifts[neuron].into());
        Self {
            inputs: layers[0].inputs(),
            outputs: scales.len(),
            hidden: hidden.iter().map(shifted).collect(),
            last: split(&last[0], codes_per_word, |neuron| cast(scales[neuron])),
        }
    }

    /// Takes `ROWS` rows at a time, which share each load of weights, and then the rest singly.
    /// It is inlined so that it is compiled with its caller's instructions.
    #[inline(always)]
    pub fn run<const ROWS: usize, const WORDS: usize, Sums: Pod>(
        &self,
        operations: Operations<
            impl Fn([u8; LANES]) -> [i32; WORDS],
            impl Fn(Sums, i32, Sums) -> Sums,
            impl Fn(Sums, Sums) -> [i32; WORDS],
        >,
        codes: &[u8],
        outputs: &mut [f32],
    ) {
        let done = self.tiles::<ROWS, _, _>(&operations, codes, outputs);
        let (codes, outputs) = (&codes[done * self.inputs..], &mut outputs[done * self.outputs..]);
        self.tiles::<1, _, _>(&operations, codes, outputs);
    }

    /// Runs as many whole tiles of `ROWS` rows as there are, and returns the number of rows.
    #[inline(always)]
    fn tiles<const ROWS: usize, const WORDS: usize, Sums: Pod>(
        &self,
        Operations { widen, dot, requantize }: &Operations<
            impl Fn([u8; LANES]) -> [i32; WORDS],
            impl Fn(Sums, i32, Sums) -> Sums,
            impl Fn(Sums, Sums) -> [i32; WORDS],
        >,
        codes: &[u8],
        outputs: &mut [f32],
    ) -> usize {
        if codes.len() < ROWS * self.inputs {
            return 0;
        }
        let mut scratch = [[[[0; WORDS]; MAX_WIDTH / LANES]; ROWS]; 2];
        let [mut current, mut next] = scratch.each_mut();
        let mut first = 0;
        while (first + ROWS) * self.inputs <= codes.len() {
            for index in 0..self.inputs.div_ceil(LANES) {
                for row in 0..ROWS {
                    // What this reads past the end of the row meets weights of zero.
                    let start = (first + row) * self.inputs + index * LANES;
                    current[row][index] = widen(read(&codes[start..]));
                }
            }
            for layer in &self.hidden {
                for (index, block) in layer.iter().enumerate() {
                    let sums = block.sums(current, dot);
                    for row in 0..ROWS {
                        next[row][index] = requantize(sums[row], cast(block.scaling));
                    }
                }
                std::mem::swap(&mut current, &mut next);
            }
            // The last block spills into the start of the next row, so it is written first.
            for (index, block) in self.last.iter().enumerate().rev() {
                let scales: [f32; LANES] = cast(block.scaling);
                let sums = block.sums(current, dot);
                for row in 0..ROWS {
                    let sums: [i32; LANES] = cast(sums[row]);
                    let values = std::array::from_fn(|lane| sums[lane] as f32 * scales[lane]);
                    write(values, &mut outputs[(first + row) * self.outputs + index * LANES..]);
                }
            }
            first += ROWS;
        }
        first
    }
}

impl Block {
    #[inline(always)]
    fn sums<const ROWS: usize, const WORDS: usize, Sums: Pod>(
        &self,
        rows: &[[[i32; WORDS]; MAX_WIDTH / LANES]; ROWS],
        dot: &impl Fn(Sums, i32, Sums) -> Sums,
    ) -> [Sums; ROWS] {
        let mut sums = [cast(self.biases); ROWS];
        for word in 0..self.weights.len().min(WORDS * MAX_WIDTH / LANES) {
            let weights = cast(self.weights[word]);
            for row in 0..ROWS {
                sums[row] = dot(sums[row], rows[row].as_flattened()[word], weights);
            }
        }
        sums
    }
}

fn split(layer: &IntLayer, codes_per_word: usize, scaling: impl Fn(usize) -> i32) -> Vec<Block> {
    let words = vec![Lanes::zeroed(); layer.inputs().div_ceil(codes_per_word)];
    let empty = Block { biases: Lanes::zeroed(), scaling: Lanes::zeroed(), weights: words };
    let mut blocks = vec![empty; layer.outputs().div_ceil(LANES)];
    for (neuron, row) in layer.rows().enumerate() {
        let (block, lane) = (&mut blocks[neuron / LANES], neuron % LANES);
        (block.biases.0[lane], block.scaling.0[lane]) = (layer.biases[neuron], scaling(neuron));
        for (word, weights) in block.weights.iter_mut().zip(row.chunks(codes_per_word)) {
            let bytes: [i8; 4] = read(weights);
            let halves = [bytes[0], bytes[1]].map(i16::from);
            word.0[lane] = if codes_per_word == 4 { cast(bytes) } else { cast(halves) };
        }
    }
    blocks
}

/// The first `N` values, with zeros for any that are missing.
#[inline(always)]
fn read<T: Pod, const N: usize>(values: &[T]) -> [T; N] {
    values.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [T::zeroed(); N];
        padded[..values.len()].copy_from_slice(values);
        padded
    })
}

/// Writes as many of the values as fit.
#[inline(always)]
fn write(values: [f32; LANES], place: &mut [f32]) {
    match place.first_chunk_mut() {
        Some(whole) => *whole = values,
        None => place.copy_from_slice(&values[..place.len()]),
    }
}

/// A kernel that this CPU can run, and the layout that it reads.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub(crate) codes_per_word: usize,
    pub(crate) run: fn(&Blocks, &[u8], &mut [f32]),
}
