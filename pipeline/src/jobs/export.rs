//! Writes a model as a C++ header, an ONNX graph or a model file, or checks that such a file is up to date.

use std::path::{Path, PathBuf};

use gainsmith_export::{Header, onnx};
use gainsmith_files::{Source, check_output};
use gainsmith_kernels::electron::standalone_header;
use gainsmith_reco::electron::Network;

use crate::outputs::{is_header, is_onnx};
use crate::precision::int8_network;
use crate::{Kind, Name, Result};

/// What is exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// The whole function, in C++.
    Header,
    /// The integer network alone.
    Onnx,
    /// The model file in the current format, which holds none of the rows that it was trained on.
    Model,
}

/// What [`export`] or [`stale_from`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// A `model.safetensors`.
    pub model: PathBuf,
    /// The file to write or to check.
    pub out: PathBuf,
    /// The format of the file.
    pub format: Format,
    /// The namespace. By default that of the header at `out`, or else that of the model's kind.
    pub name: Option<Name>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(model: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self { model: model.into(), out: out.into(), format: Format::Header, name: None }
    }

    fn header(&self, model: &dyn Kind) -> Header {
        let present = self.out.is_file().then(|| Header::read(&self.out).ok()).flatten();
        let name = self.name.as_ref().or(present.as_ref().map(Header::name));
        Network::of(model)
            .map_or_else(|| Header::new(model, name), |network| standalone_header(&network, name))
    }

    fn bytes(&self, model: &dyn Kind) -> Result<Vec<u8>> {
        Ok(match self.format {
            Format::Header => self.header(model).text().into(),
            Format::Onnx => onnx(model, int8_network(model, &self.model)?),
            Format::Model => model.rewritten()?,
        })
    }
}

/// Writes the file. It replaces only one of the same format that gainsmith exported.
pub fn export(options: &Options) -> Result<()> {
    let bytes = options.bytes(&*gainsmith_surrogate::read(&options.model)?)?;
    let is_ours = match options.format {
        Format::Header => is_header,
        Format::Onnx => is_onnx,
        Format::Model => |path: &Path| gainsmith_surrogate::read(path).is_ok(),
    };
    check_output(&options.out, [&options.model], is_ours)?;
    Ok(gainsmith_files::write(&options.out, bytes)?)
}

/// The line from which the file differs from what [`export`] would write, if it does. A graph or a model counts as
/// one line.
pub fn stale_from(options: &Options) -> Result<Option<usize>> {
    let (model, out) = (gainsmith_surrogate::read(&options.model)?, &options.out);
    if options.format == Format::Header {
        return Ok(options.header(&*model).first_difference(&Source::open(out)?.read_text()?));
    }
    let found = std::fs::read(out)
        .map_err(|error| gainsmith_files::Error::new(out, format!("cannot open: {error}")))?;
    Ok((found != options.bytes(&*model)?).then_some(1))
}
