//! `verify` on headers with one condition or limit changed. None that changes a result may pass.

use rayon::prelude::*;

use crate::common::Folder;

const ALWAYS: &str = "[](auto...) { return true; }(";
const SWAPS: [(&str, &str); 10] = [
    (" <= ", " < "),
    (" >= ", " > "),
    (" < ", " <= "),
    (" > ", " >= "),
    (" == ", " != "),
    (" != ", " == "),
    (" && ", " || "),
    ("at_most(", ALWAYS),
    ("is_row(", ALWAYS),
    ("comparable(", ALWAYS),
];

/// The mutants that give the same results, or differ by rounding alone, each by a part of its text.
const EQUIVALENT: [&str; 9] = [
    // A sign of zero is no projection.
    "sign <= 0 ?",
    // Both formulas are exact there.
    "p00 >= v00",
    "p11 >= v11",
    // A pivot of zero gives a gain that is not finite.
    "s00 >= 0",
    "rest >= 0",
    // In the raw model, the range of V_00 is positive, and that of V_11 begins below zero.
    "true; }(0.0f, v[0])",
    "{-1.436",
    "{-1.438",
    // It writes past an array.
    "if (i <= 3)",
];

/// The line with one operator changed, or one limit moved by a thousandth either way.
fn mutants(line: &str) -> Vec<String> {
    let with = |at: usize, old: &str, new: &str| {
        format!("{}{new}{}", &line[..at], &line[at + old.len()..])
    };
    let swapped = SWAPS
        .iter()
        .flat_map(|&(old, new)| line.match_indices(old).map(move |(at, _)| with(at, old, new)));
    let mut mutants = Vec::from_iter(swapped);
    if mutants.is_empty()
        && !["constexpr float max", "clamp(", "f},"].iter().any(|mark| line.contains(mark))
    {
        return mutants;
    }
    let mut at = 0;
    for word in line.split([' ', '(', ')', '{', '}', ',', ';']) {
        let limit = word.strip_suffix('f').and_then(|digits| digits.parse::<f32>().ok());
        let moved = limit
            .filter(|limit| *limit != 0.0)
            .into_iter()
            .flat_map(|limit| [limit * 0.999, limit * 1.001]);
        mutants.extend(
            moved
                .filter(|limit| limit.is_finite())
                .map(|limit| with(at, word, &format!("{limit:e}f"))),
        );
        at += word.len() + 1;
    }
    mutants
}

/// Mutates the header of a model under `tests/formats`, from the line that holds `first` to that
/// which holds `last`.
fn none_survives(model: &str, data: &str, [first, last]: [&str; 2], at_least: usize) {
    let (folder, model) = (Folder::new(), format!("repo:tests/formats/{model}.safetensors"));
    folder.gainsmith(&format!("export {model} --out true.cuh")).exits(0);
    let header = folder.text("true.cuh");
    let lines = Vec::from_iter(header.lines());
    let is_condition = |line: &str| {
        !["//", "template", "GAINSMITH_", "for ("]
            .iter()
            .any(|start| line.trim().starts_with(start))
    };
    let mutated = lines
        .iter()
        .enumerate()
        .skip_while(|(_, line)| !line.contains(first))
        .take_while(|(_, line)| !line.contains(last));
    let all = mutated
        .filter(|(_, line)| is_condition(line))
        .flat_map(|(at, line)| mutants(line).into_iter().map(move |mutant| (at, mutant)));
    let all = Vec::from_iter(
        all.filter(|(_, mutant)| !EQUIVALENT.iter().any(|text| mutant.contains(text))),
    );
    assert!(all.len() >= at_least, "{}", all.len());

    let survives = |(index, (at, mutant)): (usize, &(usize, String))| {
        folder.write(
            &format!("{index}.cuh"),
            [&lines[..*at], &[mutant], &lines[at + 1..]].concat().join("\n"),
        );
        let finished = folder.gainsmith(&format!(
            "verify {model} --data repo:tests/formats/{data} --header {index}.cuh --device cpu"
        ));
        (finished.code != Some(1)).then(|| format!("exit {:?}: {mutant}", finished.code))
    };
    let survivors: Vec<String> = all.par_iter().enumerate().filter_map(survives).collect();
    assert!(survivors.is_empty(), "{}", survivors.join("\n"));
}

pub fn no_mutant_of_the_gain_survives() {
    none_survives(
        "residual_v1",
        "dataset_v1.safetensors",
        ["constexpr float max_rho", "// K = P H^T"],
        50,
    );
}

pub fn no_mutant_of_the_raw_domain_survives() {
    none_survives("raw_v1", "dataset_v1.safetensors", ["{6.26e-5f", "encode(feature, codes)"], 14);
}

pub fn no_mutant_of_a_table_survives() {
    none_survives(
        "table_v1",
        "table_v1_rows.csv",
        ["status infer_on", "encode(feature, codes)"],
        15,
    );
}

pub fn no_mutant_of_the_compact_gain_survives() {
    none_survives(
        "compact_v2",
        "raw_v1_updates.csv",
        ["constexpr float max_rho", "// row[index]"],
        20,
    );
}

pub fn no_mutant_of_a_classifier_survives() {
    none_survives(
        "classifier_v1",
        "classifier_v1_rows.csv",
        ["int cut_for", "// The base-2 logarithm of each"],
        20,
    );
}
