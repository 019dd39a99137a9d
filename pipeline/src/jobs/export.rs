//! Writes a model's C++ header, its ONNX graph or its own file anew, or checks that one is up to date.

use std::path::{Path, PathBuf};

pub use gainsmith_export::Freshness;
use gainsmith_export::{Header, freshness, graph};
use gainsmith_files::{Source, check_output};

use crate::outputs::{is_header, is_onnx};
use crate::{Kind, Name, Progress, Result};

/// What is exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// The whole function, in C++.
    Header,
    /// The integer network alone.
    Onnx,
    /// The model's own file in today's format, which holds none of the rows that taught it.
    Model,
}

/// What [`export`] or [`check`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// A `model.safetensors`.
    pub model: PathBuf,
    /// The file to write or to check.
    pub out: PathBuf,
    /// What that is.
    pub format: Format,
    /// The namespace. By default that of the header at `out`, or else that of the model's kind.
    pub name: Option<Name>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(model: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self { model: model.into(), out: out.into(), format: Format::Header, name: None }
    }
}

impl Options {
    fn name_for(&self, model: &dyn Kind) -> Name {
        let kept =
            || Some(Header::read(self.out.is_file().then_some(&self.out)?).ok()?.name().clone());
        self.name.clone().or_else(kept).unwrap_or_else(|| Name::default_for(model))
    }
}

/// Writes the file. It replaces only one of the same format that gainsmith exported.
pub fn export(options: &Options) -> Result<()> {
    let model = gainsmith_surrogate::read(&options.model)?;
    let bytes = match options.format {
        Format::Header => Header::new(&*model, Some(&options.name_for(&*model))).text().into(),
        Format::Onnx => graph(&*model),
        Format::Model => model.rewritten()?,
    };
    let is_ours = match options.format {
        Format::Header => is_header,
        Format::Onnx => is_onnx,
        Format::Model => |path: &Path| gainsmith_surrogate::read(path).is_ok(),
    };
    check_output(&options.out, [&options.model], is_ours)?;
    Ok(gainsmith_files::write(&options.out, bytes)?)
}

/// Compares the file with what [`export`] would write. A graph or a model counts as one line.
pub fn check(options: &Options, progress: &dyn Progress) -> Result<Freshness> {
    let (model, out) = (gainsmith_surrogate::read(&options.model)?, &options.out);
    let found = match options.format {
        Format::Header => {
            freshness(&Source::open(out)?.read_text()?, &*model, &options.name_for(&*model))
        }
        Format::Onnx | Format::Model => {
            let fresh =
                if options.format == Format::Onnx { graph(&*model) } else { model.rewritten()? };
            let bytes = std::fs::read(out)
                .map_err(|e| gainsmith_files::Error::new(out, format!("cannot open: {e}")))?;
            if bytes == fresh { Freshness::Current } else { Freshness::Stale(1) }
        }
    };
    if found == Freshness::Older {
        progress.warn(&format!(
            "{} computes this model, but an older gainsmith wrote it, and a new one is safer or faster in some \
             programs: export it again",
            out.display()
        ));
    }
    Ok(found)
}
