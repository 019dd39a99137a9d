//! A header's text, and what it says of itself.

use std::path::Path;

use gainsmith_files::{Error, Result, Source};
use gainsmith_surrogate::table::TableFile;
use gainsmith_surrogate::{Kind, ModelFile};

use crate::Name;
use crate::render::{Edition, text};

const OFFERS: &str = "inline constexpr char offers[] = \"";

/// An exported header.
#[derive(Clone, Debug)]
pub struct Header {
    text: String,
    name: Name,
}

/// How a header compares with the one that would be exported now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Freshness {
    /// It is the same.
    Current,
    /// It computes the same, but an earlier release wrote it.
    Older,
    /// It differs from this line on, counted from 1.
    Stale(usize),
}

impl Header {
    /// That of any model, in this namespace or else in the default one of its kind.
    pub fn new(model: &dyn Kind, name: Option<&Name>) -> Self {
        let name = name.cloned().unwrap_or_else(|| Name::default_for(model));
        Self { text: text(model, &name, Edition::Current), name }
    }

    /// That of a model of the gain.
    pub fn export(file: &ModelFile, name: &Name) -> Self {
        Self::new(file, Some(name))
    }

    /// That of a table's model.
    pub fn export_table(file: &TableFile, name: &Name) -> Self {
        Self::new(file, Some(name))
    }

    /// A header that any release once exported.
    pub fn read(path: &Path) -> Result<Self> {
        let text = Source::open(path)?.read_text()?;
        let name = Name::in_header(&text).filter(|_| text.contains("model_sha256"));
        let name = name.ok_or_else(|| Error::new(path, "not a header that gainsmith exported"))?;
        Ok(Self { text, name })
    }

    /// As it is compiled.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its namespace.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Whether it has this public function, such as `gain` or `network_batch`.
    pub fn offers(&self, function: &str) -> bool {
        match self.text.split_once(OFFERS).and_then(|(_, rest)| rest.split_once('"')) {
            Some((declared, _)) => declared.split(' ').any(|offered| offered == function),
            // Older headers do not say, so the definition is looked for.
            None => ["status", "void"]
                .iter()
                .any(|gives| self.text.contains(&format!("{gives} {function}("))),
        }
    }
}

/// Compares a text with the model's header of this name. It goes by lines, so that a checkout with
/// CRLF endings is not stale.
pub fn freshness(found: &str, model: &dyn Kind, name: &Name) -> Freshness {
    let difference = |edition| {
        let wanted = text(model, name, edition);
        let same = found.lines().zip(wanted.lines()).take_while(|(found, wanted)| found == wanted);
        found.lines().ne(wanted.lines()).then(|| 1 + same.count())
    };
    let Some(line) = difference(Edition::Current) else { return Freshness::Current };
    let mut older = [Edition::BeforeLayers, Edition::Unversioned].into_iter();
    older
        .try_fold(line, |line, edition| Some(line.max(difference(edition)?)))
        .map_or(Freshness::Older, Freshness::Stale)
}
