//! The normalisation that is saved beside a network, known by its names.
//!
//! A wrong one gives a wrong function without any error, so only what surely is one is taken.

use gainsmith_files::arrays::Array;

const ROLES: [(Role, &[&str]); 6] = [
    (Role::Centre, &["mean", "means", "mu", "center", "centre"]),
    (Role::Deviation, &["std", "stds", "stddev", "sd", "sigma"]),
    (Role::Scale, &["scale"]),
    (Role::Minimum, &["min"]),
    (Role::Other, &["max", "var", "variance", "range", "offset", "shift", "median", "iqr"]),
    (Role::Switch, &["with"]),
];
const SIDES: [&[&str]; 2] = [
    &["x", "in", "input", "inputs", "feature", "features"],
    &["y", "out", "output", "outputs", "target", "targets", "label", "labels"],
];
/// Any other word, as in `input_noise_std`, makes a name that of something else.
const NEUTRAL: [&str; 12] = [
    "",
    "norm",
    "normalizer",
    "normaliser",
    "normalization",
    "normalisation",
    "scaler",
    "stats",
    "data",
    "dataset",
    "train",
    "training",
];
/// Joins the key of a dictionary to the names inside it. Modules are joined by dots.
pub(super) const NESTING: char = '/';

/// A network reads or writes (x − mean)/deviation for each column x.
pub(super) struct Normalisation {
    /// Zeros, unless the file has them.
    pub means: Vec<f64>,
    /// Ones, unless the file has them.
    pub deviations: Vec<f64>,
    /// The vectors of the file that they are.
    pub names: Vec<String>,
}

impl Normalisation {
    pub(super) fn pairs(&self) -> impl Iterator<Item = (&f64, &f64)> {
        self.means.iter().zip(&self.deviations)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Centre,
    Deviation,
    /// Divided by beside a centre, and multiplied by in scikit-learn's `MinMaxScaler`.
    Scale,
    Minimum,
    /// It may belong to a normalisation, but does not say to which.
    Other,
    /// As scikit-learn's `with_mean`.
    Switch,
}

fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
}

fn last_part(name: &str) -> &str {
    name.rsplit([NESTING, '.']).next().unwrap_or(name)
}

/// What the last part of a name suggests.
pub(super) fn role_of(name: &str) -> Option<Role> {
    let words = words(last_part(name));
    let has = |among: &[&str]| words.iter().any(|word| among.contains(&&word[..]));
    let role = ROLES.iter().rfind(|(_, names)| has(names))?.0;
    (!has(&["running", "weight", "bias"])).then_some(role)
}

/// Whether a name can only be that of the means or the deviations of the inputs or of the outputs.
pub(super) fn is_surely_one(name: &str) -> bool {
    let (words, plain) = (words(last_part(name)), [ROLES[0].1, ROLES[1].1]);
    let is_among =
        |lists: [&[&str]; 2], word: &String| lists.iter().any(|list| list.contains(&&word[..]));
    matches!(&words[..], [a, b] if is_among(SIDES, a) && is_among(plain, b) || is_among(plain, a) && is_among(SIDES, b))
}

/// The side whose normalisation an array can only be a part of, by its name and by the widths of both sides.
pub(super) fn side_of(array: &Array, widths: [usize; 2]) -> Option<usize> {
    let Candidate { role, side, .. } = Candidate::of(array)?;
    let side = side.unwrap_or(0);
    (role != Role::Switch && array.values.len() == widths[side]).then_some(side)
}

/// An array whose name says nothing but its role, and perhaps its side.
struct Candidate<'a> {
    array: &'a Array,
    role: Role,
    /// 0 for the inputs and 1 for the outputs.
    side: Option<usize>,
}

impl<'a> Candidate<'a> {
    fn of(array: &'a Array) -> Option<Self> {
        let is_known = |word: &String| {
            let mut lists = ROLES.iter().map(|role| role.1).chain(SIDES).chain([&NEUTRAL[..]]);
            lists.any(|list| list.contains(&&word[..]))
        };
        let role =
            role_of(&array.name).filter(|_| words(last_part(&array.name)).iter().all(is_known))?;
        let all = words(&array.name);
        let side = SIDES.iter().rposition(|side| all.iter().any(|word| side.contains(&&word[..])));
        Some(Self { array, role, side })
    }
}

/// That of the inputs (side 0) or of the outputs, of which there are `width`. What is taken on less
/// than full evidence is named in `doubts`.
pub(super) fn find(
    arrays: &[Array],
    side: usize,
    width: usize,
    doubts: &mut Vec<String>,
) -> Result<Normalisation, String> {
    let all = Vec::from_iter(arrays.iter().filter_map(Candidate::of));
    // A `MinMaxScaler` has a `feature_range` whichever side it is for.
    let is_named = all
        .iter()
        .any(|own| own.side == Some(side) && last_part(&own.array.name) != "feature_range");
    // Without a side, only what is as long as the inputs counts.
    let is_own = |candidate: &&Candidate| match candidate.side {
        None => {
            side == 0
                && !is_named
                && (candidate.array.values.len() == width || candidate.role == Role::Switch)
        }
        named => named == Some(side),
    };
    let (own, columns) = (Vec::from_iter(all.iter().filter(is_own)), ["inputs", "outputs"][side]);
    let ending = |end: &str| {
        own.iter().map(|candidate| candidate.array).find(|array| last_part(&array.name) == end)
    };
    let is_off = |switches: [&str; 2]| {
        switches.iter().any(|switch| ending(switch).is_some_and(|array| array.values == [0.0]))
    };
    let only = |role: Role| {
        let mut found =
            own.iter().filter(|candidate| candidate.role == role).map(|candidate| candidate.array);
        let first = found.next();
        match first.zip(found.find(|other| Some(&other.values) != first.map(|first| &first.values)))
        {
            Some((one, other)) => Err(format!(
                "both `{}` and `{}` look like the normalisation of the {columns}",
                one.name, other.name
            )),
            None => Ok(first),
        }
    };
    let vector = |array: Option<&Array>, otherwise: f64| match array {
        None => Ok(vec![otherwise; width]),
        Some(Array { name, values, .. }) if values.len() != 1 && values.len() != width => Err(
            format!("`{name}` has {} numbers, but the network has {width} {columns}", values.len()),
        ),
        Some(array) => Ok(array.values.iter().copied().cycle().take(width).collect()),
    };

    let (centre, scale) = (only(Role::Centre)?, only(Role::Scale)?);
    let deviation = only(Role::Deviation)?.or(scale.filter(|_| centre.is_some()));
    let (used, means, deviations) = match (centre, deviation, ending("min_").zip(scale)) {
        (None, None, Some((offset, factor))) => {
            let (offsets, factors) = (vector(Some(offset), 0.0)?, vector(Some(factor), 1.0)?);
            let means =
                offsets.iter().zip(&factors).map(|(offset, factor)| -offset / factor).collect();
            (
                [Some(factor), Some(offset)],
                means,
                factors.iter().map(|factor| factor.recip()).collect(),
            )
        }
        _ => {
            let alone = centre.xor(deviation);
            let is_stated =
                is_off(["with_std", "with_scaling"]) || is_off(["with_mean", "with_centering"]);
            let is_sure = is_stated
                || alone
                    .is_none_or(|array| is_named && own.len() == 1 && array.values.len() == width);
            doubts.extend(alone.filter(|_| is_sure && !is_stated).map(|array| {
                format!("`{}` was taken as all the normalisation of the {columns}", array.name)
            }));
            let centre = centre.filter(|_| is_sure && !is_off(["with_mean", "with_centering"]));
            let deviation = deviation.filter(|_| is_sure && !is_off(["with_std", "with_scaling"]));
            ([centre, deviation], vector(centre, 0.0)?, vector(deviation, 1.0)?)
        }
    };
    let names = Vec::from_iter(used.into_iter().flatten().map(|array| array.name.clone()));
    // A constant input may have been divided by 0 + ε, but never by zero.
    if means.iter().chain(&deviations).any(|value| !value.is_finite())
        || (side == 0 && deviations.contains(&0.0))
    {
        return Err(format!(
            "`{}` holds a number that is not finite, or a zero to divide by",
            names.join("` or `")
        ));
    }
    Ok(Normalisation { means, deviations, names })
}
