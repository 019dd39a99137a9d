//! The integer network on a CPU's vector units.

mod blocks;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::fmt;
use std::sync::OnceLock;

use self::blocks::{Blocks, Path};
use crate::IntLayer;

/// The instructions that a network runs on. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// AVX-512 VNNI, with 64 products of bytes in an instruction.
    Avx512Vnni,
    /// AVX-VNNI, with 32 products of bytes in an instruction.
    AvxVnni,
    /// AVX2, with 16 products of 16-bit integers in an instruction.
    Avx2,
    /// Whatever every CPU of the target has, such as SSE2 or NEON.
    Portable,
}

impl InstructionSet {
    /// All sets, from the fastest to the slowest.
    pub const ALL: &[Self] = &[Self::Avx512Vnni, Self::AvxVnni, Self::Avx2, Self::Portable];

    /// The fastest set that this CPU has.
    pub fn best() -> Self {
        Self::ALL.iter().copied().find(|set| set.is_available()).unwrap_or(Self::Portable)
    }

    /// Whether this CPU has these instructions.
    pub fn is_available(self) -> bool {
        self.path().is_some()
    }

    /// `avx512_vnni`, `avx_vnni`, `avx2` or `portable`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Avx512Vnni => "avx512_vnni",
            Self::AvxVnni => "avx_vnni",
            Self::Avx2 => "avx2",
            Self::Portable => "portable",
        }
    }

    fn path(self) -> Option<Path> {
        match self {
            Self::Portable => Some(portable::PATH),
            #[cfg(target_arch = "x86_64")]
            _ => x86::detect(self),
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }
}

/// A network's fast path. It lays the weights out at its first use, because training makes a
/// network at every step and runs few of them.
#[derive(Clone)]
pub(crate) struct Engine {
    path: Path,
    blocks: OnceLock<Blocks>,
}

impl Engine {
    pub fn new(set: InstructionSet) -> Option<Self> {
        set.path().map(|path| Self { path, blocks: OnceLock::new() })
    }

    /// The layers and the scales are those of the network that owns this engine.
    pub fn infer(&self, layers: &[IntLayer], scales: &[f32], codes: &[u8], outputs: &mut [f32]) {
        let blocks =
            self.blocks.get_or_init(|| Blocks::new(layers, scales, self.path.codes_per_word));
        (self.path.run)(blocks, codes, outputs);
    }
}

impl Default for Engine {
    fn default() -> Self {
        let path = InstructionSet::best().path().unwrap_or(portable::PATH);
        Self { path, blocks: OnceLock::new() }
    }
}

/// An engine does not change what its network computes.
impl PartialEq for Engine {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
