//! A header joined to the C++ of `cuda/harness`, which calls it on arrays.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use bytemuck::Pod;
use gainsmith_device::{Error, Executable, Module, Result, Source, Stream};
use gainsmith_surrogate::Kind;

use crate::{Header, Target};

/// The threads of a block.
pub(crate) const BLOCK: u32 = 128;

/// The header, the harness that every kind shares, and the part for this model's kind.
pub(crate) fn source(model: &dyn Kind, header: &Header) -> Source {
    let (harness, mut source) = (model.harness(), Source::default());
    if let Some(network) = model.networks().map(|networks| networks.integer) {
        let layers =
            Vec::from_iter((0..network.layers().len()).map(|index| format!("layer{index}")));
        source = source
            .define("HARNESS_LAYERS", layers.join(", "))
            .define("HARNESS_DP4A", network.dp4a_count());
    }
    source
        .include("header.cuh", header.text())
        .define("HARNESS_MODEL", header.name())
        .define("HARNESS_FUNCTION_NAME", harness.function())
        .define("HARNESS_TENSOR_CORES", u8::from(header.offers("network_batch")))
        .include("verify.cuh", include_str!("../cuda/harness/verify.cuh"))
        .include("harness.cuh", &harness.source())
}

/// The compiled harness.
pub(crate) enum Program {
    Gpu(Module, Stream),
    Host(Executable),
}

impl Program {
    pub fn new(target: &Target, model: &dyn Kind, header: &Header) -> Result<Self> {
        let source = source(model, header);
        Ok(match target {
            Target::Gpu(gpu) => Self::Gpu(gpu.compile(&source)?, gpu.stream()?),
            Target::Host(compiler) => {
                let main = include_str!("../cuda/harness/host_main.cpp");
                Self::Host(compiler.build(&source.include("host_main.cpp", main))?)
            }
        })
    }

    /// Applies a function of the harness to so many rows, each of which gives `each` elements. The
    /// sizes must be those of that function's input and output types.
    pub fn map<Out: Pod>(
        &mut self,
        function: &str,
        input: &[u8],
        rows: usize,
        each: usize,
    ) -> Result<Vec<Out>> {
        let expected = rows * each * size_of::<Out>();
        let bytes = match self {
            Self::Host(program) => program.call(function, input)?,
            Self::Gpu(module, stream) => {
                // The output is poisoned, so that a row that is never written cannot pass.
                let (kernel, mut bytes) =
                    (module.kernel(&format!("{function}_kernel"))?, vec![0xa5; expected]);
                let (input, output) = (stream.copy_of(input)?, stream.copy_of(&bytes)?);
                let (from, to, rows) = (input.address(), output.address(), rows as u32);
                let launch = stream.launch(&kernel).arg(&from).arg(&to).arg(&rows);
                // SAFETY: every kernel of the harness has these parameters, and the caller sizes the buffers.
                unsafe { launch.run(rows.div_ceil(BLOCK), BLOCK) }?;
                stream.download(&output, &mut bytes)?;
                stream.finish().map(|()| bytes)?
            }
        };
        if bytes.len() != expected {
            let found = bytes.len();
            let cause = format!("the header's `{function}` gave {found} bytes and not {expected}");
            return Err(Error::Run(cause));
        }
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}
