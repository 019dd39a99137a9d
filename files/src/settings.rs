//! TOML settings whose errors, of syntax or of value, point at a line.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::{Error, Result, Source};

/// A setting whose value cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("`{key}` {cause}")]
pub struct Invalid {
    key: String,
    cause: String,
}

impl Invalid {
    /// A fault of the setting `key`. `cause` completes a sentence that begins with the key.
    pub fn new(key: impl Display, cause: impl Display) -> Self {
        Self { key: key.to_string(), cause: cause.to_string() }
    }

    /// Passes if `value` lies in `range`. NaN never does.
    pub fn unless_in<T: PartialOrd + Display>(
        key: impl Display,
        value: T,
        range: RangeInclusive<T>,
    ) -> std::result::Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        let (low, high) = range.into_inner();
        Err(Self::new(key, format!("must lie between {low} and {high}, but is {value}")))
    }

    /// The setting, as a dotted key.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Prefixes the key with the table, or the position in an array, that holds it.
    pub fn within(self, parent: impl Display) -> Self {
        Self { key: format!("{parent}.{}", self.key), ..self }
    }

    /// Traces a setting that was found wrong only in use back to its line of a TOML file.
    pub fn in_file(self, path: &Path) -> Error {
        self.in_text(path, &Source::open(path).and_then(Source::read_text).unwrap_or_default())
    }

    fn in_text(self, path: &Path, text: &str) -> Error {
        error_at(path, text, offset_of(&self.key, text), self)
    }
}

/// Settings with rules beyond their types.
pub trait Validate {
    /// Names the first setting that breaks a rule.
    fn validate(&self) -> std::result::Result<(), Invalid>;
}

/// Parses and validates a TOML file.
pub fn read_toml<T: DeserializeOwned + Validate>(source: Source) -> Result<T> {
    let path = source.path().to_owned();
    let text = source.read_text()?;
    let settings: T = toml::from_str(&text)
        .map_err(|e| error_at(&path, &text, e.span().map(|span| span.start), e.message()))?;
    settings.validate().map_err(|invalid| invalid.in_text(&path, &text))?;
    Ok(settings)
}

fn error_at(path: &Path, text: &str, offset: Option<usize>, cause: impl Display) -> Error {
    let error = Error::new(path, cause);
    match offset.and_then(|offset| text.get(..offset)) {
        Some(before) => error.at_line(before.matches('\n').count() + 1),
        None => error,
    }
}

/// Where a dotted key stands or, if it was left to its default, the nearest table around it.
fn offset_of(key: &str, text: &str) -> Option<usize> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut offset) = (&root, None);
    // A part in quotes may hold dots.
    let (plain, quoted) =
        key.split_once(".\"").map_or((key, None), |(plain, rest)| (plain, rest.strip_suffix('"')));
    for part in plain.split('.').chain(quoted) {
        let by_position = || value.get(part.parse::<usize>().ok()?);
        let Some(child) = value.get(part).or_else(by_position) else { break };
        (value, offset) = (child.get_ref(), Some(child.span().start));
    }
    offset
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Layers {
        layer: Vec<std::collections::BTreeMap<String, f64>>,
    }

    impl Validate for Layers {
        fn validate(&self) -> std::result::Result<(), Invalid> {
            self.layer.iter().enumerate().try_for_each(|(index, layer)| {
                Invalid::unless_in("radius", layer["radius"], 1.0..=9.0)
                    .map_err(|invalid| invalid.within(index).within("layer"))
            })
        }
    }

    fn error(text: &str) -> String {
        read_toml::<Layers>(Source::from_bytes("d.toml", text)).unwrap_err().to_string()
    }

    #[test]
    fn a_bad_value_is_traced_to_its_line() {
        assert_eq!(
            error("[[layer]]\nradius = 2\n[[layer]]\n\nradius = nan\n"),
            "d.toml: line 5: `layer.1.radius` must lie between 1 and 9, but is NaN"
        );
    }

    #[test]
    fn an_unknown_key_is_traced_to_its_line() {
        assert!(
            error("layer = []\nlayers = 3\n").starts_with("d.toml: line 2: unknown field `layers`")
        );
    }
}
