//! A header's text, and what it says of itself.

use std::path::Path;

use gainsmith_files::{Error, Result, Source};
use gainsmith_surrogate::Kind;

use crate::Name;
use crate::render::render;

const OFFERS: &str = "inline constexpr char offers[] = \"";

/// An exported header.
#[derive(Clone, Debug)]
pub struct Header {
    text: String,
    name: Name,
}

impl Header {
    /// Writes a model's header, in this namespace or else in the default one of its kind.
    pub fn new(model: &dyn Kind, name: Option<&Name>) -> Self {
        let name = name.cloned().unwrap_or_else(|| Name::default_for(model));
        let text = render(model, &name).expect("the templates are fixed, and fit every model");
        Self { text, name }
    }

    /// Reads a header that gainsmith exported.
    pub fn read(path: &Path) -> Result<Self> {
        let text = Source::open(path)?.read_text()?;
        let name = Name::in_header(&text).filter(|_| text.contains("model_sha256"));
        let name = name.ok_or_else(|| Error::new(path, "not a header that gainsmith exported"))?;
        Ok(Self { text, name })
    }

    /// The header with more code at its end.
    pub fn followed_by(self, code: &str) -> Self {
        Self { text: self.text + code, ..self }
    }

    /// The header's text, as it is compiled.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The header's namespace.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Whether the header has this public function, such as `gain` or `network_batch`.
    pub fn offers(&self, function: &str) -> bool {
        let declared = self.text.split_once(OFFERS).and_then(|(_, rest)| rest.split_once('"'));
        declared.is_some_and(|(names, _)| names.split(' ').any(|offered| offered == function))
    }

    /// Whether both have the same tables of numbers, however they are laid out.
    pub fn has_tables_of(&self, other: &Self) -> bool {
        let tables = |header: &Self| {
            let last = header.text.rsplit("// clang-format off").next().unwrap_or_default();
            String::from_iter(
                last.split("// clang-format on").take(1).flat_map(str::split_whitespace),
            )
        };
        tables(self) == tables(other)
    }

    /// The first line, counted from 1, in which a text differs from this header. A checkout with CRLF endings does
    /// not differ.
    pub fn first_difference(&self, text: &str) -> Option<usize> {
        let same = text.lines().zip(self.text.lines()).take_while(|(a, b)| a == b);
        text.lines().ne(self.text.lines()).then(|| 1 + same.count())
    }
}
