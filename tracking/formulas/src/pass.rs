//! A pass is one run of the seeding, the CKF and the ambiguity resolution, on the hits that earlier passes have left.

use bytemuck::{Pod, Zeroable};

use crate::ckf::tables::PassCuts;
use crate::seeding::tables::Cuts;

/// What steers one pass.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// The cuts of its seeding.
    pub seeding: Cuts,
    /// Those of its CKF.
    pub ckf: PassCuts,
    /// Where its layers begin among those of all passes.
    pub first_layer: u32,
    /// Where its pairs begin among those of all passes, and their end.
    pub pairs: [u32; 2],
    /// 1 if the loopers that have been found by its end are then followed on.
    pub ends_with_loopers: u32,
}

impl Pass {
    /// Whether it is the pass for prompt tracks, with which every chain begins.
    #[inline]
    pub fn is_first(&self) -> bool {
        self.ckf.kind == 0
    }
}
