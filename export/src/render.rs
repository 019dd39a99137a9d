//! Fills the templates.

use std::collections::BTreeMap;

use gainsmith_graph::{Graph, POLYNOMIALS};
use gainsmith_quantize::IntLayer;
use gainsmith_surrogate::{Body, Kind};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use crate::Name;
use crate::graph::{self, Style};

macro_rules! templates {
    ($($name:literal),*) => {
        &[$((concat!($name, ".cuh"), include_str!(concat!("../templates/", $name, ".cuh")))),*]
    };
}

#[rustfmt::skip]
const FRAME: &[(&str, &str)] = templates![
    "frame", "prologue", "epilogue", "arithmetic", "fused", "four", "lane", "transpose", "queue",
    "network", "dot", "per_thread", "per_warp", "batch",
    "graph/graph", "graph/math", "graph/softmax", "graph/tables", "graph/dense", "graph/tensor_cores", "graph/walk",
    "graph/plain"
];

/// The header's text, which depends on the model file and the name alone.
pub(crate) fn render(model: &dyn Kind, name: &Name) -> Result<String, minijinja::Error> {
    let template = model.template();
    let body = match model.body() {
        Body::Networks(networks) => context! {
            made_of => "an INT8 neural network",
            dp4a => networks.integer.dp4a_count(),
            layers => networks.integer.layers().iter().map(layer).collect::<Vec<_>>(),
            scales => networks.integer.scales().to_vec(),
        },
        Body::Graph(graph) => context! {
            made_of => if graph.layers().next().is_some() { "a neural network" } else { "a trained model" },
            graph => graph::values(graph, Style::Exact),
            polynomials => Serde(BTreeMap::from(POLYNOMIALS)),
        },
    };
    let frame = context! {
        sha256 => model.sha256(),
        kind => model.encoding().0,
        offers => template.offers,
        name => name.to_string(),
        ..Value::from(Serde(template.values))
    };
    environment(template.files)?
        .get_template(template.files[0].0)?
        .render(minijinja::value::merge_maps([frame, body]))
}

/// A graph as the fp32 C++ that its author would write: `source::run`, with constant weights and the library's functions.
pub fn plain_code(source: &Graph) -> String {
    let render = |environment: Environment| {
        environment
            .get_template("graph/plain.cuh")?
            .render(context! { graph => graph::values(source, Style::Plain) })
    };
    environment(&[]).and_then(render).expect("the template is fixed, and fits every graph")
}

fn environment(of_kind: &'static [(&str, &str)]) -> Result<Environment<'static>, minijinja::Error> {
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
    for (name, source) in FRAME.iter().chain(of_kind) {
        environment.add_template(name, source)?;
    }
    Ok(environment)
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
