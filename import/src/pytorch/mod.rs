//! Reads a perceptron that PyTorch saved. No code of the file's ever runs: its pickle is read as
//! data, and only tensors, arrays and numbers are taken from it.

mod modules;
mod normalisation;
mod objects;
mod order;
mod pickle;
mod sequential;
mod tensors;

use gainsmith_files::arrays::{Archive, Array, Arrays};
use gainsmith_files::{Error, Hint, Message, Result, Source};

use self::normalisation::{NESTING, Normalisation};
use self::objects::{Contents, Member};
use crate::network::{Step, layer_names};
use crate::perceptron::graph_of;
use crate::reading::{Reading, Wiring};
use crate::{Activations, Network};

const NO_FORWARD: &str =
    "a class of your own does not record what its `forward` does beside running its `Sequential`";
const NO_WIRING: &str = "a state dict does not record its wiring, and its keys leave room for more than a chain of layers";
const NO_ACTIVATIONS: &str = "a state dict records neither its activations nor its wiring";

/// What a file holds of a network.
struct Saved {
    /// Between the two normalisations.
    steps: Vec<Step>,
    inputs: Normalisation,
    outputs: Normalisation,
    doubts: Vec<String>,
    wiring: Wiring,
}

pub(crate) fn read(
    source: Source,
    key: Option<&str>,
    stated: Option<&Activations>,
) -> Result<Reading> {
    let path = source.path().to_owned();
    let Saved { mut steps, inputs, outputs, doubts, wiring } = Saved::read(source, key, stated)?;
    steps.insert(
        0,
        Step::Scale(
            inputs
                .pairs()
                .map(|(mean, deviation)| [deviation.recip(), -mean / deviation])
                .collect(),
        ),
    );
    if !outputs.names.is_empty() {
        steps.push(Step::Scale(
            outputs.pairs().map(|(&mean, &deviation)| [deviation, mean]).collect(),
        ));
    }
    let (layers, normalised_by) = (layer_names(&steps), [inputs.names, outputs.names]);
    let mut notes = vec![format!("layers {}", layers.join(" → "))];
    notes.extend(["inputs", "outputs"].iter().zip(&normalised_by).map(|(side, names)| {
        let by = if names.is_empty() { "nothing".to_owned() } else { names.join(" and ") };
        format!("the {side} are normalised by {by}")
    }));
    let network = Network::fold(&steps).map_err(|cause| Error::new(&path, cause))?;
    let graph = graph_of(network.inputs(), &steps).map_err(|cause| Error::new(path, cause))?;
    let recorded = Reading::new(graph, network.head().is_some());
    Ok(Reading { network: Some(network), notes, layers, normalised_by, doubts, wiring, ..recorded })
}

impl Saved {
    fn read(source: Source, key: Option<&str>, stated: Option<&Activations>) -> Result<Self> {
        let path = source.path().to_owned();
        let contents = if Archive::is(&source) {
            objects::contents(&Archive::read(source)?)
        } else {
            Ok(Contents { arrays: Arrays::read(source)?, ..Contents::default() })
        };
        contents
            .map_err(Message::from)
            .and_then(|contents| assemble(&contents, key, stated))
            .map_err(|cause| Error::new(path, cause))
    }
}

fn assemble(
    contents: &Contents,
    key: Option<&str>,
    stated: Option<&Activations>,
) -> std::result::Result<Saved, Message> {
    let arrays = &contents.arrays.arrays;
    let prefix = state_dict(arrays, key)?;
    let is_layer = |array: &&Array| {
        let name = array.name.strip_prefix(&prefix).filter(|name| !name.contains(NESTING));
        name.is_some() && normalisation::role_of(&array.name).is_none()
    };
    let (inside, beside): (Vec<_>, Vec<_>) = arrays.iter().partition(is_layer);
    let (sequence, mut doubts) = (sequence(contents, &prefix), Vec::new());
    let members = sequence.iter().flat_map(|(members, _)| members);
    let known = Vec::from_iter(
        members
            .filter_map(|own| if let Member::Module(name) = own { Some(&name[..]) } else { None }),
    );
    let mut modules = modules::all(&inside, &prefix, &known, &contents.epsilons)?;
    let mut names =
        modules.linear.iter().map(|own| &own.name).chain(modules.norms.iter().map(|own| &own.name));
    let sequence = sequence.as_ref().filter(|_| names.all(|name| known.contains(&&name[..])));
    if stated.is_none() {
        check_evidence(contents, &prefix, sequence.is_some())?;
    }
    let relu = Activations::relu();
    let is_sequential = sequential::could_be(&modules, stated.unwrap_or(&relu));
    if is_sequential {
        order::by_number(&mut modules);
    }
    let assumes_relu = stated.is_none() && sequence.is_none();
    let guessed = |gap: &str| Wiring::Guessed {
        gap: gap.to_owned(),
        lacks_only_activations: is_sequential,
        assumes_relu,
    };
    let (steps, mut wiring) = match (sequence, stated) {
        (Some((_, true)), Some(_)) => return Err(crate::RECORDED.into()),
        (Some((members, true)), None) => (order::follow(&modules, members)?, Wiring::Recorded),
        (Some((members, false)), None) => (order::follow(&modules, members)?, guessed(NO_FORWARD)),
        (_, Some(stated)) if is_sequential => (order::assume(modules, stated)?, Wiring::Stated),
        (_, Some(stated)) => (order::assume(modules, stated)?, guessed(NO_WIRING)),
        (None, None) => (order::assume(modules, &relu)?, guessed(NO_ACTIVATIONS)),
    };

    let last = steps
        .iter()
        .rev()
        .find_map(|step| if let Step::Linear(_, own) = step { Some(own.ncols()) } else { None });
    let widths = [Network::fold(&steps)?.inputs(), last.unwrap_or_default()];
    let inputs = normalisation::find(arrays, 0, widths[0], &mut doubts)?;
    let outputs = normalisation::find(arrays, 1, widths[1], &mut doubts)?;
    let folder = |name: &str| name.rsplit_once(NESTING).map(|(folder, _)| folder.to_owned());
    let is_suspect = |array: &&Array| {
        let (name, length) = (&array.name, array.values.len());
        // A scaler keeps more than it applies.
        let mut used = inputs.names.iter().chain(&outputs.names);
        let is_used = used.any(|used| {
            used == name
                || (used.ends_with('_') && folder(used).is_some() && folder(used) == folder(name))
        });
        let is_named = normalisation::role_of(name).is_some();
        let is_loose = length > 1
            && name.matches(NESTING).count() < 2
            && !name.ends_with("bias")
            && !name.ends_with("weight");
        !is_used
            && ((is_named && length == 1) || (widths.contains(&length) && (is_named || is_loose)))
    };
    for array in beside.into_iter().filter(is_suspect) {
        let doubt = format!(
            "`{}` was not used: a normalisation goes by names such as x_mean, x_std, y_mean and y_std",
            array.name
        );
        let side = normalisation::side_of(array, widths);
        if side.is_some_and(|side| [&inputs, &outputs][side].names.is_empty()) {
            wiring =
                Wiring::Guessed { gap: doubt.clone(), lacks_only_activations: false, assumes_relu };
        }
        doubts.push(doubt);
    }
    Ok(Saved { steps, inputs, outputs, doubts, wiring })
}

/// The members of the one `Sequential` under `prefix`, if there is just one and all of them are known, and whether it
/// is the whole module.
fn sequence(contents: &Contents, prefix: &str) -> Option<(Vec<Member>, bool)> {
    let mut found = contents.sequences.iter().filter(|(own, _)| own.starts_with(prefix));
    let (own, members) = found.next().filter(|_| found.next().is_none())?;
    let member = |member: &Member| match member {
        Member::Module(name) => Some(Member::Module(within(name, prefix).to_owned())),
        Member::Step(_) => Some(member.clone()),
        Member::Unknown => None,
    };
    Some((members.iter().map(member).collect::<Option<_>>()?, own == prefix))
}

fn within<'a>(name: &'a str, prefix: &str) -> &'a str {
    name.strip_prefix(prefix).unwrap_or(name).trim_end_matches('.')
}

/// Fails if a module of the user's own class shows that more than a `Sequential` that is followed, or else more than
/// a ReLU between each two layers, is at work.
fn check_evidence(
    contents: &Contents,
    prefix: &str,
    is_followed: bool,
) -> std::result::Result<(), Message> {
    let refuse = |evidence: String| {
        Err(Hint::StateActivations
            .after(format!("{evidence}, in a module that cannot be followed as a whole")))
    };
    if let Some((name, class)) = contents.loose.iter().find(|(name, _)| name.starts_with(prefix)) {
        return refuse(format!("layer `{}` is a {class}", within(name, prefix)));
    }
    let relu = Member::Step(Step::Activate(crate::Activation::Relu));
    let is_linear = |name: &String| !contents.epsilons.contains_key(name);
    for (name, members) in
        contents.sequences.iter().filter(|(own, _)| !is_followed && own.starts_with(prefix))
    {
        if members.iter().any(|member| matches!(member, Member::Step(_)) && *member != relu) {
            return refuse(format!("`{}` has an activation that is no ReLU", within(name, prefix)));
        }
        for pair in members.windows(2) {
            if let [Member::Module(first), Member::Module(second)] = pair
                && is_linear(first)
                && is_linear(second)
            {
                let [first, second] = [first, second].map(|name| within(name, prefix));
                return refuse(format!(
                    "layers `{first}` and `{second}` have no ReLU between them"
                ));
            }
        }
    }
    Ok(())
}

/// What the names in the chosen state dict begin with.
fn state_dict(arrays: &[Array], key: Option<&str>) -> std::result::Result<String, Message> {
    let matrices = arrays.iter().filter(|array| array.shape.len() > 1);
    let weights =
        || matrices.clone().map(|array| &array.name).filter(|name| name.contains("weight"));
    let mut found: Vec<&str> =
        weights().map(|name| name.rsplit_once(NESTING).map_or("", |(dict, _)| dict)).collect();
    found.dedup();
    match (key, &found[..]) {
        (_, []) => Err("holds no state dict: no matrix is named `weight`".into()),
        (None, [""]) => Ok(String::new()),
        (None, [only]) => Ok(format!("{only}{NESTING}")),
        (None, _) => {
            Err(Hint::ChooseStateDict.after(format!("holds several state dicts, {found:?}")))
        }
        (Some(key), _) => [NESTING, '.']
            .map(|joint| format!("{key}{joint}"))
            .into_iter()
            .find(|prefix| weights().any(|name| name.starts_with(prefix)))
            .ok_or_else(|| {
                format!("holds no state dict under `{key}`, but under {found:?}").into()
            }),
    }
}
