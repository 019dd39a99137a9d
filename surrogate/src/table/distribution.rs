//! What a model with uncertainties gives in the targets' own units. The C++ twin is `distribution.cuh`.

use std::f32::consts::LN_2;
use std::ops::Range;

use gainsmith_quantize::mixture_outputs;
use multiversion::multiversion;

use super::mixture::{Component, Mixture};
use super::{Function, Scaling, Status};
use crate::elementary::exp2;

/// The rows that go through the network at once, few enough to stay in the cache.
const BLOCK_ROWS: usize = 128;

/// The distribution of each target for some rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mixtures {
    /// [`Scaling::component_count`] components for each target of each row. Where a target has fewer, the others repeat
    /// its first with a weight of 0. Those of a logarithmic target describe its natural logarithm.
    pub components: Vec<Component>,
    /// The status of each row. All numbers of an invalid row are zero.
    pub statuses: Vec<Status>,
}

impl Function {
    /// What the header's `mixture` gives for whole rows of inputs. A model without uncertainties has no components.
    pub fn mixtures(&self, rows: &[f32]) -> Mixtures {
        let (scaling, inputs) = (&self.scaling, self.scaling.inputs().len());
        let width = scaling.targets().len() * scaling.component_count();
        let mut components = Vec::with_capacity(rows.len() / inputs * width);
        let mut statuses = Vec::with_capacity(rows.len() / inputs);
        for block in rows.chunks(BLOCK_ROWS * inputs) {
            let (codes, of_block) = scaling.encode_rows(block);
            append_mixtures(scaling, block, &self.network.infer_rows(&codes), &mut components);
            statuses.extend(of_block);
        }
        Status::clear_invalid(&statuses, &mut components);
        Mixtures { components, statuses }
    }
}

impl Scaling {
    /// The most components that a target has, or 0 for a model without uncertainties.
    pub fn component_count(&self) -> usize {
        self.components().iter().copied().max().unwrap_or(0)
    }

    /// Where each target's mixture lies among the network's outputs.
    pub fn mixture_places(&self) -> impl Iterator<Item = Range<usize>> {
        self.components().iter().scan(0, |end, &count| {
            let start = std::mem::replace(end, *end + mixture_outputs(count));
            Some(start..*end)
        })
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn append_mixtures(scaling: &Scaling, rows: &[f32], outputs: &[f32], all: &mut Vec<Component>) {
    let (count, mut centres) = (scaling.component_count(), Centres::new(scaling));
    let rows = rows.chunks_exact(scaling.inputs().len());
    for (row, outputs) in rows.zip(outputs.chunks(scaling.network_outputs())) {
        centres.move_to(row);
        for (target, place) in scaling.mixture_places().enumerate() {
            let (mixture, [scale, centre]) = (Mixture::new(&outputs[place]), centres.of(target));
            let unit = if scaling.targets()[target].logarithmic { LN_2 } else { 1.0 };
            let spare = Component { weight: 0.0, ..mixture.components()[0] };
            for k in 0..count {
                let Component { weight, mean, width } =
                    mixture.components().get(k).copied().unwrap_or(spare);
                let mean = mean.mul_add(scale, centre) * unit;
                all.push(Component { weight, mean, width: width * scale * unit });
            }
        }
    }
}

/// For each row, the value of each target and then the σ of each.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn values_and_sigmas(scaling: &Scaling, rows: &[f32], outputs: &[f32]) -> Vec<f32> {
    let (targets, mut centres) = (scaling.targets().len(), Centres::new(scaling));
    let rows = rows.chunks_exact(scaling.inputs().len());
    let mut all = vec![0.0; rows.len() * 2 * targets];
    let rows = rows.zip(outputs.chunks(scaling.network_outputs()));
    for ((row, outputs), results) in rows.zip(all.chunks_mut(2 * targets)) {
        centres.move_to(row);
        for (target, place) in scaling.mixture_places().enumerate() {
            let (mixture, [scale, centre]) = (Mixture::new(&outputs[place]), centres.of(target));
            let (median, is_logarithmic) =
                (mixture.median(), scaling.targets()[target].logarithmic);
            let mut value = median.mul_add(scale, centre);
            let mut sigma = mixture.reach(median, is_logarithmic.then_some(scale)) * scale;
            if is_logarithmic {
                value = exp2(value);
                sigma = value.mul_add(exp2(sigma), -value);
            }
            (results[target], results[targets + target]) = (value, sigma);
        }
    }
    all
}

/// What an output of 0 stands for in one row, which the bypass moves.
struct Centres<'a> {
    scaling: &'a Scaling,
    features: Vec<f32>,
}

impl<'a> Centres<'a> {
    fn new(scaling: &'a Scaling) -> Self {
        Self { scaling, features: Vec::new() }
    }

    #[inline(always)]
    fn move_to(&mut self, row: &[f32]) {
        if self.scaling.has_bypass() {
            self.scaling.write_features(row, &mut self.features);
        }
    }

    /// A target's scale and its centre.
    #[inline(always)]
    fn of(&self, target: usize) -> [f32; 2] {
        let [scale, offset] = self.scaling.outputs[target];
        [scale, self.scaling.add_bypass(target, &self.features, offset)]
    }
}
