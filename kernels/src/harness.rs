//! A header joined to the harness, and the two places where that can run.

use std::path::Path;

use bytemuck::Pod;
use gainsmith_export::Name;
use gainsmith_files::Source;
use gainsmith_quantize::IntNetwork;
use gainsmith_surrogate::table::{Function, TableFile};
use gainsmith_surrogate::{ModelFile, Surrogate};

use crate::{Error, Gpu, HostCompiler};

/// The text of a header.
#[derive(Clone, Debug)]
pub struct Header {
    text: String,
    name: Name,
}

impl Header {
    /// What `export` writes for this model.
    pub fn export(file: &ModelFile, name: &Name) -> Self {
        Self { text: gainsmith_export::header(file, name), name: name.clone() }
    }

    /// What `export` writes for a table's model.
    pub fn export_table(file: &TableFile, name: &Name) -> Self {
        Self { text: gainsmith_export::table_header(file, name), name: name.clone() }
    }

    /// A header that `export` once wrote.
    pub fn read(path: &Path) -> gainsmith_files::Result<Self> {
        let text = Source::open(path)?.read_text()?;
        let name = Name::in_header(&text).filter(|_| text.contains("model_sha256"));
        let name = name.ok_or_else(|| {
            gainsmith_files::Error::new(path, "not a header that gainsmith exported")
        })?;
        Ok(Self { text, name })
    }

    /// As it is compiled.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it has code for tensor cores, which the first release's headers lack.
    pub(crate) fn has_tensor_cores(&self) -> bool {
        self.text.contains("void network_batch(")
    }

    /// One translation unit: the header, then `verify.cuh` and the subject's part, then `rest`.
    pub(crate) fn with_harness(&self, subject: &dyn Subject, rest: &str) -> String {
        let network = subject.network();
        let layers: Vec<_> =
            (0..network.layers().len()).map(|index| format!("layer{index}")).collect();
        let definitions = [
            ("MODEL", self.name.to_string()),
            ("LAYERS", layers.join(", ")),
            ("TENSOR_CORES", u8::from(self.has_tensor_cores()).to_string()),
            ("DP4A", network.dp4a_count().to_string()),
        ];
        let definitions =
            definitions.map(|(key, value)| format!("#define HARNESS_{key} {value}\n")).concat();
        [
            &self.text,
            "\n",
            &definitions,
            include_str!("../cuda/verify.cuh"),
            &subject.harness(),
            rest,
        ]
        .concat()
    }
}

/// What a header computes around its network.
pub(crate) trait Subject {
    fn network(&self) -> &IntNetwork;

    /// The part of the harness that calls the header's public function.
    fn harness(&self) -> String;
}

impl Subject for Surrogate {
    fn network(&self) -> &IntNetwork {
        self.network()
    }

    fn harness(&self) -> String {
        let reads_x = u8::from(self.encoding().name() == "raw");
        format!("#define HARNESS_READS_X {reads_x}\n{}", include_str!("../cuda/verify_gain.cuh"))
    }
}

impl Subject for Function {
    fn network(&self) -> &IntNetwork {
        self.network()
    }

    fn harness(&self) -> String {
        include_str!("../cuda/verify_table.cuh").to_owned()
    }
}

/// Where a header runs.
#[non_exhaustive]
pub enum Target {
    /// Compiled by NVRTC for this card.
    Gpu(Gpu),
    /// Compiled as plain C++.
    Host(HostCompiler),
}

impl Target {
    /// `cuda` or `cpu`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Gpu(_) => "cuda",
            Self::Host(_) => "cpu",
        }
    }

    /// The card, or the compiler.
    pub fn description(&self) -> &str {
        match self {
            Self::Gpu(gpu) => gpu.name(),
            Self::Host(compiler) => compiler.version(),
        }
    }

    pub(crate) fn build(
        &self,
        header: &Header,
        subject: &dyn Subject,
    ) -> Result<Box<dyn Program>, Error> {
        Ok(match self {
            Self::Gpu(gpu) => Box::new(gpu.load(&header.with_harness(subject, ""))?),
            Self::Host(compiler) => Box::new(
                compiler
                    .build(&header.with_harness(subject, include_str!("../cuda/host_main.cpp")))?,
            ),
        })
    }
}

/// The compiled harness.
pub(crate) trait Program {
    /// Applies a function of `verify.cuh` to `rows` rows, and returns `output_bytes` bytes. The
    /// sizes must be those of that function's input and output types.
    fn call(
        &self,
        function: &str,
        input: &[u8],
        rows: usize,
        output_bytes: usize,
    ) -> Result<Vec<u8>, Error>;
}

impl dyn Program {
    /// [`Program::call`] with `outputs` elements in all.
    pub fn map<In: Pod, Out: Pod>(
        &self,
        function: &str,
        input: &[In],
        rows: usize,
        outputs: usize,
    ) -> Result<Vec<Out>, Error> {
        let expected = outputs * size_of::<Out>();
        let bytes = self.call(function, bytemuck::cast_slice(input), rows, expected)?;
        if bytes.len() != expected {
            return Err(Error::Run(format!(
                "the header's `{function}` gave {} bytes and not {expected}",
                bytes.len()
            )));
        }
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}
