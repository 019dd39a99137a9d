//! A mixture of Gaussians from a network's outputs, with its median and its σ. The C++ twin is `mixture.cuh`.

use gainsmith_quantize::{MAX_COMPONENTS, MAX_LOG_WIDTH};

use crate::elementary::{exp2, log2};

/// The share of a Gaussian that lies within one σ of its mean.
pub const ONE_SIGMA: f64 = 0.682_689_492;
/// The steps of Newton's method that find a median or a σ.
pub(super) const NEWTON_STEPS: usize = 8;
/// Means and the logarithms of weights are held within ± this, so that all that follows is finite.
const LARGEST_OUTPUT: f32 = 1e9;

/// One Gaussian of a mixture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Component {
    /// Its share of the mixture.
    pub weight: f32,
    /// Its mean.
    pub mean: f32,
    /// Its standard deviation.
    pub width: f32,
}

/// A mixture on the scale of the network's outputs.
pub(super) struct Mixture {
    components: [Component; MAX_COMPONENTS],
    count: usize,
}

/// A probability, and its derivative.
struct Probability {
    value: f32,
    slope: f32,
}

impl Mixture {
    /// Reads the outputs of one target, as [`gainsmith_quantize::mixture_loss`] does.
    #[inline(always)]
    pub fn new(outputs: &[f32]) -> Self {
        let count = outputs.len().div_ceil(3);
        let held = |at: usize| outputs[at].clamp(-LARGEST_OUTPUT, LARGEST_OUTPUT);
        let mut components = [Component { weight: 1.0, mean: 0.0, width: 0.0 }; MAX_COMPONENTS];
        let used = &mut components[..count];
        for (k, component) in used.iter_mut().enumerate() {
            component.mean = if k == 0 { held(0) } else { held(k) + held(0) };
            component.width = exp2(outputs[count + k].clamp(-MAX_LOG_WIDTH, MAX_LOG_WIDTH));
        }
        if count > 1 {
            let largest = (2 * count..3 * count).map(held).fold(-LARGEST_OUTPUT, f32::max);
            let mut total = 0.0;
            for (k, component) in used.iter_mut().enumerate() {
                component.weight = exp2((held(2 * count + k) - largest).clamp(-24.0, 0.0));
                total += component.weight;
            }
            let inverse = total.recip();
            used.iter_mut().for_each(|component| component.weight *= inverse);
        }
        Self { components, count }
    }

    #[inline(always)]
    pub fn components(&self) -> &[Component] {
        &self.components[..self.count]
    }

    #[inline(always)]
    pub fn median(&self) -> f32 {
        if self.count == 1 {
            return self.components[0].mean;
        }
        let means = self.components.map(|component| component.mean);
        let lowest = means[..self.count].iter().copied().fold(f32::MAX, f32::min);
        let mut search = Search::new(self, 0.5, &means, lowest);
        for _ in 0..NEWTON_STEPS {
            search.step(self.below(search.x), &means[..self.count]);
        }
        search.x
    }

    /// How far above the median the interval ends that holds [`ONE_SIGMA`] and is symmetric in the target. For a
    /// logarithmic target, `octaves` is what one unit of the outputs is worth.
    #[inline(always)]
    pub fn reach(&self, median: f32, octaves: Option<f32>) -> f32 {
        if self.count == 1 && octaves.is_none() {
            return self.components[0].width;
        }
        let mut peaks = self.components.map(|of| of.mean - median);
        for peak in &mut peaks[..self.count] {
            *peak = match octaves {
                // The upper end is here when the lower one meets the peak.
                Some(octaves) if *peak <= 0.0 => mirror(*peak, octaves).0,
                _ => peak.abs(),
            };
        }
        let reaches = self.components.map(|of| (of.mean - median).abs() + of.width);
        let mut search = Search::new(self, ONE_SIGMA as f32, &reaches, 0.0);
        for _ in 0..NEWTON_STEPS {
            let (down, speed) = match octaves {
                Some(octaves) => mirror(search.x, octaves),
                None => (-search.x, 1.0),
            };
            let (top, bottom) = (self.below(median + search.x), self.below(median + down));
            let slope = bottom.slope.mul_add(speed, top.slope);
            search
                .step(Probability { value: top.value - bottom.value, slope }, &peaks[..self.count]);
        }
        search.x
    }

    /// The probability below `x`, to 10⁻⁵, by Abramowitz and Stegun's 26.2.16.
    #[inline(always)]
    fn below(&self, x: f32) -> Probability {
        let mut sum = Probability { value: 0.0, slope: 0.0 };
        for &Component { weight, mean, width } in self.components() {
            let inverse = width.recip();
            let pull = ((x - mean) * inverse).clamp(-10.0, 10.0);
            let density = exp2((pull * pull).mul_add(-0.721_347_5, -1.325_748_1));
            let t = pull.abs().mul_add(0.33267, 1.0).recip();
            let series = t * t.mul_add(0.937_298, -0.120_167_6).mul_add(t, 0.436_183_6);
            let share =
                if pull <= 0.0 { density * series } else { (-density).mul_add(series, 1.0) };
            sum.value = weight.mul_add(share, sum.value);
            sum.slope = (weight * inverse).mul_add(density, sum.slope);
        }
        sum
    }
}

/// Takes one end of an interval that is symmetric in a logarithmic target. Gives the other end, and how fast that moves
/// with it.
#[inline(always)]
fn mirror(end: f32, octaves: f32) -> (f32, f32) {
    // The ends are `this` and `other` times the median.
    let this = exp2(end.mul_add(octaves, 0.0).clamp(-30.0, 1.0));
    let other = this.mul_add(-1.0, 2.0).max(1e-6);
    let speed = if other <= 1e-6 { 0.0 } else { this * other.recip() };
    (log2(other).mul_add(octaves.max(1e-20).recip(), 0.0), speed)
}

/// Newton's method for where a probability reaches a share. A step that would leave the bracket halves it instead.
struct Search {
    share: f32,
    x: f32,
    low: f32,
    high: f32,
}

impl Search {
    /// `answers` has the answer of each component alone. The search starts at the least one up to which the components
    /// have that share of the weight.
    #[inline(always)]
    fn new(mixture: &Mixture, share: f32, answers: &[f32], low: f32) -> Self {
        let answers = &answers[..mixture.count];
        let high = answers.iter().copied().fold(low, f32::max);
        let mut x = high;
        for &answer in answers {
            let earlier = mixture.components().iter().zip(answers).filter(|(_, a)| **a <= answer);
            let weight = earlier.fold(0.0, |sum, (component, _)| sum + component.weight);
            x = if share <= weight && answer <= x { answer } else { x };
        }
        Self { share, x, low, high }
    }

    /// A step ends at the first of the `peaks` on its way, since the slope tells nothing of what lies behind one.
    #[inline(always)]
    fn step(&mut self, Probability { value, slope }: Probability, peaks: &[f32]) {
        let is_short = value <= self.share;
        *if is_short { &mut self.low } else { &mut self.high } = self.x;
        let mut next = (self.share - value).mul_add(slope.max(1e-20).recip(), self.x);
        for &peak in peaks {
            let is_on_the_way = self.low < peak && peak < self.high && (peak <= next) == is_short;
            next = if is_on_the_way { peak } else { next };
        }
        let middle = self.low.mul_add(0.5, 0.5 * self.high);
        self.x = if self.low <= next && next <= self.high { next } else { middle };
    }
}

#[cfg(test)]
mod tests {
    use gainsmith_graph::Function::Erf;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn exactly_below(mixture: &Mixture, x: f64) -> f64 {
        let share = |of: &Component| {
            let pull = (x - f64::from(of.mean)) / f64::from(of.width);
            f64::from(of.weight) * (0.5 + 0.5 * Erf.reference([pull / 2_f64.sqrt(); 3]))
        };
        mixture.components().iter().map(share).sum()
    }

    /// The errors in probability of the median and of σ, sorted, for mixtures whose widths span two decades.
    fn errors(octaves: Option<f32>) -> Vec<f64> {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let error = |_| {
            let ranges = [-1.0..1.0, -6.0..0.7, -2.5..2.5];
            let outputs: [f32; 9] =
                std::array::from_fn(|k| rng.random_range(ranges[k / 3].clone()));
            let mixture = Mixture::new(&outputs);
            let median = mixture.median();
            let up = f64::from(mixture.reach(median, octaves));
            let down = octaves
                .map(f64::from)
                .map_or(-up, |octaves| (2.0 - (up * octaves).exp2()).max(0.0).log2() / octaves);
            let below = |distance: f64| exactly_below(&mixture, f64::from(median) + distance);
            (below(0.0) - 0.5).abs().max((below(up) - below(down) - ONE_SIGMA).abs())
        };
        let mut errors = Vec::from_iter((0..20_000).map(error));
        errors.sort_by(f64::total_cmp);
        errors
    }

    #[test]
    fn the_median_halves_a_mixture_and_sigma_holds_its_share() {
        for octaves in [None, Some(0.05), Some(1.5)] {
            let errors = errors(octaves);
            let [usual, rare] = [19_800, 19_980].map(|rank| errors[rank]);
            assert!(
                usual < 1e-4 && (rare < 1e-3 || octaves == Some(1.5)),
                "{octaves:?}: {usual}, {rare}"
            );
        }
    }
}
