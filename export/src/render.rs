//! Fills the templates.

use gainsmith_quantize::IntLayer;
use gainsmith_surrogate::Kind;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use crate::Name;

const FRAME: [(&str, &str); 10] = [
    ("frame.cuh", include_str!("../templates/frame.cuh")),
    ("prologue.cuh", include_str!("../templates/prologue.cuh")),
    ("epilogue.cuh", include_str!("../templates/epilogue.cuh")),
    ("arithmetic.cuh", include_str!("../templates/arithmetic.cuh")),
    ("fused.cuh", include_str!("../templates/fused.cuh")),
    ("dot.cuh", include_str!("../templates/dot.cuh")),
    ("network.cuh", include_str!("../templates/network.cuh")),
    ("per_thread.cuh", include_str!("../templates/per_thread.cuh")),
    ("per_warp.cuh", include_str!("../templates/per_warp.cuh")),
    ("batch.cuh", include_str!("../templates/batch.cuh")),
];

/// The header's text, which depends on the model file and the name alone.
pub(crate) fn render(model: &dyn Kind, name: &Name) -> Result<String, minijinja::Error> {
    let (template, network) = (model.template(), model.networks().integer);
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
    for (name, source) in FRAME.iter().chain(template.files) {
        environment.add_template(name, source)?;
    }
    environment.get_template(template.files[0].0)?.render(context! {
        sha256 => model.sha256(),
        kind => model.encoding().0,
        offers => template.offers,
        name => name.to_string(),
        dp4a => network.dp4a_count(),
        layers => network.layers().iter().map(layer).collect::<Vec<_>>(),
        scales => network.scales().to_vec(),
        ..Value::from(Serde(template.values))
    })
}

/// A user's text in quotes, without any character that could end or continue a `//` comment.
fn comment(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || " _-+/.,:;()[]<>=^%|'".contains(c);
    let safe = text.chars().take(60).map(|c| if plain(c) { c } else { '_' });
    format!("\"{}\"", String::from_iter(safe))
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
