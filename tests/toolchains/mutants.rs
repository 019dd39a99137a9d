//! `verify` on headers with one condition or limit changed. None that changes a result may pass.

use rayon::prelude::*;

use crate::common::Folder;

/// The beginnings of the lines that hold no condition.
const SKIPPED: [&str; 4] = ["//", "template", "GAINSMITH_", "for ("];
/// The start of a call that is true whatever its arguments.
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
    // Both formulas are exact where P and V are equal.
    "p00 >= v00",
    "p11 >= v11",
    // A pivot of zero gives a gain that is not finite.
    "s00 >= 0",
    "rest >= 0",
    // In the raw model, the range of V_00 is positive, and that of V_11 begins below zero.
    "true; }(0.0f, v[0])",
    "{-1.436",
    "{-1.438",
    // This mutant writes past an array.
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
    let marks_of_limits = ["constexpr float max", "clamp(", "f},"];
    if mutants.is_empty() && !marks_of_limits.iter().any(|mark| line.contains(mark)) {
        return mutants;
    }
    let mut at = 0;
    for word in line.split([' ', '(', ')', '{', '}', ',', ';']) {
        let limit = word.strip_suffix('f').and_then(|digits| digits.parse::<f32>().ok());
        if let Some(limit) = limit.filter(|limit| *limit != 0.0) {
            let moved = [limit * 0.999, limit * 1.001].into_iter().filter(|x| x.is_finite());
            mutants.extend(moved.map(|limit| with(at, word, &format!("{limit:e}f"))));
        }
        at += word.len() + 1;
    }
    mutants
}

/// Mutates the header of a model under `tests/formats`, from the line that holds `first` to that
/// which holds `last`.
pub fn no_mutant_survives(model: &str) {
    let (data, first, last, at_least) = match model {
        "residual_v1" => ("dataset_v1.safetensors", "constexpr float max_rho", "// K = P H^T", 50),
        "raw_v1" => ("dataset_v1.safetensors", "{6.26e-5f", "encode(feature, codes)", 14),
        "table_v1" => ("table_v1_rows.csv", "status infer_on", "encode(feature, codes)", 15),
        "compact_v2" => ("raw_v1_updates.csv", "constexpr float max_rho", "// row[index]", 20),
        _ => ("classifier_v1_rows.csv", "int cut_for", "// The base-2 logarithm of each", 20),
    };
    let (folder, model) = (Folder::new(), format!("formats:{model}.safetensors"));
    folder.succeeds(&format!("export {model} --out true.cuh"));
    let header = folder.text("true.cuh");
    let lines = Vec::from_iter(header.lines());
    let position = |text, from| (from..lines.len()).find(|&at| lines[at].contains(text));
    let start = position(first, 0).expect(first);
    let is_skipped = |line: &str| SKIPPED.iter().any(|start| line.trim().starts_with(start));
    let all: Vec<_> = (start..position(last, start).unwrap_or(lines.len()))
        .filter(|&at| !is_skipped(lines[at]))
        .flat_map(|at| mutants(lines[at]).into_iter().map(move |mutant| (at, mutant)))
        .filter(|(_, mutant)| !EQUIVALENT.iter().any(|text| mutant.contains(text)))
        .collect();
    assert!(all.len() >= at_least, "{}", all.len());

    let verify = format!("verify {model} --data formats:{data} --device cpu");
    let survives = |(index, (at, mutant)): (usize, &(usize, String))| {
        let mutated = [&lines[..*at], &[mutant], &lines[at + 1..]].concat();
        folder.write(&format!("{index}.cuh"), mutated.join("\n"));
        let finished = folder.gainsmith(&format!("{verify} --header {index}.cuh"));
        (finished.code != Some(1)).then(|| format!("exit {:?}: {mutant}", finished.code))
    };
    let survivors: Vec<String> = all.par_iter().enumerate().filter_map(survives).collect();
    assert!(survivors.is_empty(), "{}", survivors.join("\n"));
}
