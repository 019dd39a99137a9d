//! The means and standard deviations that are saved beside a network, known by their names.

use gainsmith_files::arrays::Array;

const MEANS: [&str; 3] = ["mean", "means", "mu"];
const DEVIATIONS: [&str; 6] = ["std", "stds", "stddev", "sd", "sigma", "scale"];
const SIDES: [&[&str]; 2] = [
    &["x", "in", "input", "inputs", "feature", "features"],
    &["y", "out", "output", "outputs", "target", "targets", "label", "labels"],
];

/// A network reads or writes (x − mean)/deviation for each column x.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Normalisation {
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

/// What a name such as `x_mean` or `norm/std` says.
struct Reading {
    /// 0 for a mean and 1 for a deviation.
    role: usize,
    /// 0 for the inputs and 1 for the outputs.
    side: Option<usize>,
}

fn read(name: &str) -> Option<Reading> {
    let name = name.to_lowercase();
    let has = |among: &[&str]| {
        name.split(|c: char| !c.is_alphanumeric()).any(|word| among.contains(&word))
    };
    let role = [&MEANS[..], &DEVIATIONS].into_iter().position(has)?;
    (!has(&["running", "weight", "bias"]))
        .then(|| Reading { role, side: SIDES.into_iter().rposition(has) })
}

pub(super) fn is_named_as_one(name: &str) -> bool {
    read(name).is_some()
}

/// That of the inputs and that of the outputs, of which there are `widths`.
pub(super) fn find(arrays: &[Array], widths: [usize; 2]) -> Result<[Normalisation; 2], String> {
    let named = |role, side| {
        let fits = move |array: &&Array| {
            read(&array.name).is_some_and(|name| (name.role, name.side) == (role, side))
        };
        arrays.iter().filter(fits)
    };
    // Without a side, only a pair as long as the inputs counts: `scale` alone could be anything.
    let bare = |role| named(role, None).filter(|array| array.values.len() == widths[0]);
    let paired = bare(0).next().is_some() && bare(1).next().is_some();
    let of_side = |side: usize| {
        let (mut vectors, mut names) =
            ([0.0, 1.0].map(|value| vec![value; widths[side]]), Vec::new());
        for (role, vector) in vectors.iter_mut().enumerate() {
            let mut found =
                named(role, Some(side)).chain(bare(role).filter(|_| side == 0 && paired));
            let Some(Array { name, values, .. }) = found.next() else { continue };
            let columns = ["inputs", "outputs"][side];
            if let Some(other) = found.find(|other| other.values != *values) {
                return Err(format!(
                    "both `{name}` and `{}` look like the normalisation of the {columns}",
                    other.name
                ));
            }
            if values.len() != 1 && values.len() != widths[side] {
                return Err(format!(
                    "`{name}` has {} numbers, but the network has {} {columns}",
                    values.len(),
                    widths[side]
                ));
            }
            // A constant input may have been divided by 0 + ε, but never by zero.
            if values.iter().any(|value| !value.is_finite() || (role, side, *value) == (1, 0, 0.0))
            {
                return Err(format!(
                    "`{name}` holds a number that is not finite, or a zero to divide by"
                ));
            }
            *vector = values.iter().copied().cycle().take(widths[side]).collect();
            names.push(name.clone());
        }
        let [means, deviations] = vectors;
        Ok(Normalisation { means, deviations, names })
    };
    Ok([of_side(0)?, of_side(1)?])
}
