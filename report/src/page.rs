//! Fills the HTML templates. Whatever text they are given is escaped.

use minijinja::{Environment, Value, context};

/// Fills a template, which may extend `page.html` and import `parts.html`.
pub(crate) fn render(template: &str, values: Value) -> String {
    let mut environment = Environment::new();
    // JSON has turned each NaN of the verification into null.
    environment.add_filter("figure", |value: Option<f64>| figure(value.unwrap_or(f64::NAN)));
    environment.add_filter("percent", percent);
    let values = context! { style => include_str!("style.css"), ..values };
    let rendered = environment
        .add_template("page.html", include_str!("page.html"))
        .and_then(|()| environment.add_template("parts.html", include_str!("parts.html")))
        .and_then(|()| environment.render_named_str("report.html", template, values));
    rendered.expect("the templates are fixed, and their callers give all that they need")
}

/// A number as the report and the gate print it.
pub fn figure(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => "none".to_owned(),
        0.0 => "0".to_owned(),
        0.01..100.0 => format!("{value:.4}"),
        _ => format!("{value:.2e}"),
    }
}

/// A share as the report and the gate print it.
pub fn percent(share: f64) -> String {
    if share.is_nan() { figure(share) } else { format!("{:.3}%", 100.0 * share) }
}
