//! Fills the templates.

use gainsmith_quantize::{IntLayer, IntNetwork};
use gainsmith_surrogate::table::TableFile;
use gainsmith_surrogate::{ModelFile, TEMPLATES};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use crate::Name;

const OWN_TEMPLATES: [(&str, &str); 10] = [
    ("header.cuh", include_str!("../templates/header.cuh")),
    ("gain_header.cuh", include_str!("../templates/gain_header.cuh")),
    ("table_header.cuh", include_str!("../templates/table_header.cuh")),
    ("prologue.cuh", include_str!("../templates/prologue.cuh")),
    ("epilogue.cuh", include_str!("../templates/epilogue.cuh")),
    ("arithmetic.cuh", include_str!("../templates/arithmetic.cuh")),
    ("network.cuh", include_str!("../templates/network.cuh")),
    ("per_thread.cuh", include_str!("../templates/per_thread.cuh")),
    ("per_warp.cuh", include_str!("../templates/per_warp.cuh")),
    ("batch.cuh", include_str!("../templates/batch.cuh")),
];

const FIXED: &str = "the templates are fixed, and a model holds all that they need";

/// The header's text. It depends on the model file and the name alone.
pub fn header(file: &ModelFile, name: &Name) -> String {
    let model = file.model();
    let encoding = model.surrogate.encoding();
    let metric = |key: &str| model.card.metrics[key].as_f64();
    let accuracy = metric("mse").zip(metric("fallback"));
    let subject = context! {
        sha256 => file.sha256(),
        kind => encoding.name(),
        encoding => Value::from(Serde(encoding)).get_attr(encoding.name()).unwrap_or_default(),
        features => encoding.features(),
        accuracy => accuracy.map(|(mse, share)| context! { mse => format!("{mse:.2e}"), fallback => percent(share) }),
    };
    render("gain_header.cuh", name, model.surrogate.network(), subject).expect(FIXED)
}

/// The text of the header for a table's model, which has `infer` in place of `gain`.
pub fn table_header(file: &TableFile, name: &Name) -> String {
    let scaling = file.function().scaling();
    let errors = file.card().metrics["rms"].as_array().into_iter().flatten();
    let subject = context! {
        sha256 => file.sha256(),
        kind => "table",
        encoding => Serde(scaling),
        features => scaling.inputs().len(),
        errors => errors.map_while(|share| share.as_f64().map(percent)).collect::<Vec<_>>(),
    };
    render("table_header.cuh", name, file.function().network(), subject).expect(FIXED)
}

fn render(
    template: &str,
    name: &Name,
    network: &IntNetwork,
    subject: Value,
) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // `{:?}` gives the shortest text that reads back as the same float, always with `.` or `e`.
    environment.add_filter("float", |value: f64| format!("{:?}f", value as f32));
    environment.add_filter("number", |value: f64| format!("{:?}", value as f32));
    environment.add_filter("comment", comment);
    environment.add_filter("columns", |values: Vec<i64>, width: usize| {
        values.iter().map(|value| format!("{value:>width$}")).collect::<Vec<_>>().join(",")
    });
    for (name, source) in OWN_TEMPLATES.into_iter().chain(TEMPLATES) {
        environment.add_template(name, source)?;
    }
    environment.get_template(template)?.render(context! {
        name => name.to_string(),
        dp4a => network.dp4a_count(),
        layers => network.layers().iter().map(layer).collect::<Vec<_>>(),
        scales => network.scales().to_vec(),
        ..subject
    })
}

fn percent(share: f64) -> String {
    format!("{:.3}%", 100.0 * share)
}

/// A user's text in quotes, without any character that could end or continue a `//` comment.
fn comment(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || " _-+/.,:;()[]<>=^%|'".contains(c);
    format!(
        "\"{}\"",
        text.chars().take(60).map(|c| if plain(c) { c } else { '_' }).collect::<String>()
    )
}

/// Each row is padded with zeros to whole words of four weights.
fn layer(layer: &IntLayer) -> Value {
    let words = layer.inputs().div_ceil(4);
    let padded = |row: &[i8]| {
        row.iter().map(|&w| i64::from(w)).chain(std::iter::repeat(0)).take(4 * words).collect()
    };
    context! {
        inputs => layer.inputs(),
        outputs => layer.outputs(),
        words,
        bound => layer.accumulator_bound(),
        weights => layer.rows().map(padded).collect::<Vec<Vec<i64>>>(),
        biases => layer.biases.clone(),
        shifts => layer.shifts.iter().map(|&shift| i64::from(shift)).collect::<Vec<_>>(),
    }
}
