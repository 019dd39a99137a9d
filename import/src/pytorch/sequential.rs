//! Whether the keys of a state dict are those of a `Sequential`, which can only run its members in turn.

use super::modules::Modules;
use crate::Activations;
use crate::stated::Follower;

/// A layer's place: the name of the outermost `Sequential`, and its number in that and in each one within.
struct Place<'a> {
    owner: Vec<&'a str>,
    numbers: Vec<u32>,
}

impl<'a> Place<'a> {
    fn of(name: &'a str) -> Option<Self> {
        let mut owner = Vec::from_iter(name.split('.'));
        let inner = owner.split_off(owner.iter().position(|part| part.parse::<u32>().is_ok())?);
        Some(Self {
            owner,
            numbers: inner.iter().map(|part| part.parse().ok()).collect::<Option<_>>()?,
        })
    }
}

/// A linear layer, with its position among all modules that have tensors.
struct Layer<'a> {
    position: usize,
    numbers: &'a [u32],
    shape: [usize; 2],
}

impl Layer<'_> {
    /// Whether the next layer can read it, with room between their numbers for these followers.
    fn leads_to(&self, next: &Self, followers: &[Follower]) -> bool {
        let activations =
            followers.iter().filter(|follower| **follower != Follower::BatchNorm).count();
        let has_room = match (self.numbers.split_last(), next.numbers.split_last()) {
            (Some((from, block)), Some((to, other))) if block == other => {
                (to - from) as usize >= next.position - self.position + activations
            }
            _ => true,
        };
        self.shape[1] == next.shape[0] && has_room
    }
}

/// All layers must be numbered members of one `Sequential`, and form a chain in the order of their numbers. Those must
/// leave room for the stated activations, as the numbers of a `ModuleList` of layers do not.
pub(super) fn could_be(modules: &Modules, stated: &Activations) -> bool {
    let linear = modules.linear.iter().map(|layer| (&layer.name, Some(layer.shape())));
    let all = linear.chain(modules.norms.iter().map(|norm| (&norm.name, None)));
    let all = all.map(|(name, shape)| Some((Place::of(name)?, shape))).collect::<Option<Vec<_>>>();
    let (Some(mut all), 1..) = (all, modules.linear.len()) else { return false };
    let Ok(followers) = stated.after_each(modules.linear.len()) else { return false };
    all.sort_by(|(a, _), (b, _)| a.numbers.cmp(&b.numbers));
    let layers = Vec::from_iter(all.iter().enumerate().filter_map(|(position, (place, shape))| {
        Some(Layer { position, numbers: &place.numbers, shape: (*shape)? })
    }));

    // A class of the user's may hold the `Sequential` or be a block of it. It can add a block's inputs to its outputs
    // only if they are as many.
    let is_unskippable = |block: &[u32]| {
        let mut shapes =
            layers.iter().filter(|layer| layer.numbers.starts_with(block)).map(|layer| layer.shape);
        let first = shapes.next().unwrap_or_default();
        first[0] != shapes.next_back().unwrap_or(first)[1]
    };
    let owner = &all[0].0.owner;
    let is_wrapper = owner.iter().all(|part| ["module", "_orig_mod"].contains(part));
    all.iter().all(|(place, _)| place.owner == *owner)
        && layers
            .windows(2)
            .zip(&followers)
            .all(|(pair, between)| pair[0].leads_to(&pair[1], between))
        && layers.iter().all(|Layer { numbers, .. }| {
            (usize::from(is_wrapper)..numbers.len()).all(|depth| is_unskippable(&numbers[..depth]))
        })
}

#[cfg(test)]
mod tests {
    use gainsmith_quantize::DMatrix;

    use super::super::modules::Linear;
    use super::*;

    #[test]
    fn only_keys_that_leave_no_other_wiring_are_a_sequentials() {
        for (names, widths, is_one) in [
            ("0 2 4", [3, 8, 8, 1], true),
            ("0 3 10", [3, 8, 8, 3], true),
            ("module.0 module.2 module.4", [3, 8, 8, 3], true),
            ("net.0 net.2 net.4", [3, 8, 8, 1], true),
            ("0.0 1.0 2", [3, 8, 4, 1], true),
            ("net.0 net.2 net.4", [3, 8, 8, 3], false),
            ("0.0 1.0 2", [3, 8, 8, 1], false),
            ("layers.0 layers.1 layers.2", [3, 8, 8, 1], false),
            ("0 2.block.0 3", [3, 8, 8, 1], false),
            ("body.0 body.2 head.0", [3, 8, 8, 1], false),
            ("fc1 fc2 out", [3, 8, 8, 1], false),
            ("2 0 4", [3, 8, 4, 1], false),
        ] {
            let layer = |(name, shape): (&str, &[usize])| Linear {
                name: name.into(),
                matrix: DMatrix::zeros(shape[0] + 1, shape[1]),
            };
            let linear = names.split(' ').zip(widths.windows(2)).map(layer).collect();
            let modules = Modules { linear, norms: Vec::new() };
            assert_eq!(could_be(&modules, &Activations::relu()), is_one, "{names} {widths:?}");
        }
    }
}
