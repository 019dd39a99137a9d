//! From a file's modules to the steps of a network: in the order of a `Sequential`, or else in one that fits.

use gainsmith_files::{Hint, Message};
use gainsmith_quantize::MAX_LAYERS;

use super::modules::{Linear, Modules, Norm};
use super::objects::Member;
use crate::Activations;
use crate::network::{Step, layer_count, no_chain};
use crate::stated::Follower;

/// Runs the modules as a `Sequential` does.
pub(super) fn follow(modules: &Modules, members: &[Member]) -> Result<Vec<Step>, String> {
    let step = |member: &Member| match member {
        Member::Module(name) => {
            let linear = modules.linear.iter().find(|own| own.name == *name).map(Linear::step);
            let norm =
                || modules.norms.iter().find(|own| own.name == *name).map(|own| own.step.clone());
            linear.or_else(norm).ok_or_else(|| format!("layer `{name}` has no weight"))
        }
        Member::Step(step) => Ok(step.clone()),
        Member::Unknown => Err("its `Sequential` holds a module of your own class".to_owned()),
    };
    match members.len() {
        ..=200 => members.iter().map(step).collect(),
        many => Err(format!("its `Sequential` has {many} members, and the limit is 200")),
    }
}

/// The layers in the order nearest to theirs in which their shapes fit, each followed as is stated.
pub(super) fn assume(modules: Modules, stated: &Activations) -> Result<Vec<Step>, Message> {
    let Modules { mut linear, mut norms } = modules;
    if !(1..=MAX_LAYERS).contains(&linear.len()) {
        return Err(layer_count(linear.len()).into());
    }
    in_natural_order(&mut linear, |layer| &layer.name);
    in_natural_order(&mut norms, |norm| &norm.name);
    if !arrange(&mut linear, None) {
        return Err(no_chain(linear.iter().map(|layer| (&layer.name[..], layer.shape()))).into());
    }
    let mut followers = stated.after_each(linear.len())?;
    let slots = |followers: &[Vec<Follower>]| {
        followers.iter().flatten().filter(|own| **own == Follower::BatchNorm).count()
    };
    let is_placed = slots(&followers) > 0;
    let leads = |norm: &Norm| match is_placed {
        true => norms.len() == slots(&followers) + 1 && norm.width == linear[0].shape()[0],
        false => distance(&norm.name, &linear[0].name).is_some(),
    };
    let leading = norms.iter().position(leads).map(|at| norms.remove(at));
    if !is_placed {
        norms.iter().try_for_each(|norm| place(norm, &linear, &mut followers))?;
    }
    if slots(&followers) != norms.len() {
        return Err(format!(
            "{} batch norms are stated, and it has {}",
            slots(&followers),
            norms.len()
        )
        .into());
    }

    let (mut steps, mut norms) = (Vec::from_iter(leading.map(|norm| norm.step)), norms.into_iter());
    for (layer, followers) in linear.iter().zip(followers) {
        steps.push(layer.step());
        steps.extend(followers.into_iter().filter_map(|follower| match follower {
            Follower::BatchNorm => norms.next().map(|norm| norm.step),
            Follower::Activation(activation) => Some(Step::Activate(activation)),
            Follower::Softmax => Some(Step::Softmax),
        }));
    }
    Ok(steps)
}

/// The numbers of a `Sequential` tell whether a batch norm follows its layer at once, or comes just before the next.
fn place(norm: &Norm, linear: &[Linear], followers: &mut [Vec<Follower>]) -> Result<(), Message> {
    let after = linear
        .iter()
        .zip(followers)
        .filter_map(|(layer, own)| Some((distance(&layer.name, &norm.name)?, own)));
    let is_last = linear.iter().any(|layer| distance(&norm.name, &layer.name) == Some(1));
    match after.min_by_key(|(distance, _)| *distance) {
        Some((1, own)) => own.insert(0, Follower::BatchNorm),
        Some((_, own)) if is_last => own.push(Follower::BatchNorm),
        _ => {
            return Err(Hint::StateActivations.after(format!(
                "layer `{}` is a batch norm, and the file does not record whether it stands before the activation, \
                 as in `bn+relu`, or after it, as in `relu+bn`", norm.name)));
        }
    }
    Ok(())
}

/// By how many places the second follows the first, if both are numbered members of one `Sequential`.
fn distance(first: &str, second: &str) -> Option<u32> {
    let [(parent, from), (other, to)] =
        [first, second].map(|name| name.rsplit_once('.').unwrap_or(("", name)));
    to.parse::<u32>().ok()?.checked_sub(from.parse().ok()?).filter(|_| parent == other)
}

/// Finds the order nearest to the given one in which each layer fits the one before.
fn arrange(layers: &mut [Linear], inputs: Option<usize>) -> bool {
    layers.is_empty()
        || (0..layers.len()).any(|index| {
            layers[..=index].rotate_right(1);
            let [from, to] = layers[0].shape();
            let fits =
                inputs.is_none_or(|inputs| inputs == from) && arrange(&mut layers[1..], Some(to));
            if !fits {
                layers[..=index].rotate_left(1);
            }
            fits
        })
}

/// For the members of a `Sequential`, in whatever order a file has them.
pub(super) fn by_number(Modules { linear, norms }: &mut Modules) {
    linear.sort_by(|a, b| natural(&a.name).cmp(&natural(&b.name)));
    norms.sort_by(|a, b| natural(&a.name).cmp(&natural(&b.name)));
}

/// safetensors sorts by name, which puts layer 10 before layer 2.
fn in_natural_order<T>(modules: &mut [T], name: fn(&T) -> &String) {
    if modules.is_sorted_by_key(|module| format!("{}.", name(module))) {
        modules.sort_by(|a, b| natural(name(a)).cmp(&natural(name(b))));
    }
}

/// Orders names with their numbers as numbers.
fn natural(name: &str) -> Vec<(usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run)).collect()
}
