//! Fills the templates.

use gainsmith_quantize::IntLayer;
use gainsmith_surrogate::{ModelFile, TEMPLATES};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use crate::Name;

const OWN_TEMPLATES: [(&str, &str); 5] = [
    ("header.cuh", include_str!("../templates/header.cuh")),
    ("prologue.cuh", include_str!("../templates/prologue.cuh")),
    ("epilogue.cuh", include_str!("../templates/epilogue.cuh")),
    ("arithmetic.cuh", include_str!("../templates/arithmetic.cuh")),
    ("network.cuh", include_str!("../templates/network.cuh")),
];

/// The header's text. It depends on the model file and the name alone.
pub fn header(file: &ModelFile, name: &Name) -> String {
    render(file, name).expect("the templates are fixed, and a model holds all that they need")
}

fn render(file: &ModelFile, name: &Name) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // `{:?}` gives the shortest text that reads back as the same float, always with `.` or `e`.
    environment.add_filter("float", |value: f64| format!("{:?}f", value as f32));
    environment.add_filter("columns", |values: Vec<i64>, width: usize| {
        values.iter().map(|value| format!("{value:>width$}")).collect::<Vec<_>>().join(",")
    });
    for (name, source) in OWN_TEMPLATES.into_iter().chain(TEMPLATES) {
        environment.add_template(name, source)?;
    }

    let model = file.model();
    let (encoding, network) = (model.surrogate.encoding(), model.surrogate.network());
    let metric = |key: &str| model.card.metrics[key].as_f64();
    let accuracy = metric("mse").zip(metric("fallback"));
    environment.get_template("header.cuh")?.render(context! {
        name => name.to_string(),
        sha256 => file.sha256(),
        kind => encoding.name(),
        encoding => Value::from(Serde(encoding)).get_attr(encoding.name())?,
        features => encoding.features(),
        accuracy => accuracy.map(|(mse, share)| context! { mse => format!("{mse:.2e}"), fallback => format!("{:.3}%", 100.0 * share) }),
        dp4a => network.dp4a_count(),
        layers => network.layers().iter().map(layer).collect::<Vec<_>>(),
        scales => network.scales().to_vec(),
    })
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
