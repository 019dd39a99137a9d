//! The tables of a detector, as the C++ reads them.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use gainsmith_reco::Selector;
use gainsmith_reco::ckf::{self, Settings};
use gainsmith_reco::tables::{self, Cuts};

use crate::framing::framed;

/// The number of arrays of the automaton, and of the CKF.
pub(super) const ARRAYS: [usize; 2] = [3, 6];

/// What steers the chain in one detector.
#[derive(Clone, Copy, Debug)]
pub struct Tables<'a> {
    /// The `geometry_id` of each module, or 0 where it measures nothing.
    pub ids: &'a [u64],
    /// The automaton's tables, which the fit alone does not need.
    pub automaton: Option<&'a tables::Tables>,
    /// The CKF's tables, which hold the surfaces and the material of the fit too.
    pub following: &'a ckf::Tables,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct AutomatonTables {
    /// The address of each of the automaton's arrays. It is named after the first, as in C++.
    pub modules: [u64; ARRAYS[0]],
    pub cuts: Cuts,
    pub layer_count: u32,
    pad: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FollowTables {
    /// The address of each of the CKF's arrays. It is named after the first, as in C++.
    pub surfaces: [u64; ARRAYS[1]],
    pub common: Settings,
}

impl Tables<'_> {
    /// The file that `chain::reconstruction` reads.
    pub fn file(&self) -> Vec<u8> {
        let (automaton, following) = self.without_addresses();
        let head = [
            b"gainsmith tables 2",
            cast_slice(self.ids),
            cast_slice(&self.following.probes),
            bytes_of(&automaton),
            bytes_of(&following),
        ];
        framed(head.into_iter().chain(self.arrays()))
    }

    pub(super) fn selector(&self) -> Selector {
        self.automaton.map(|tables| tables.selector.clone()).unwrap_or_default()
    }

    pub(super) fn without_addresses(&self) -> (AutomatonTables, FollowTables) {
        let mut automaton = AutomatonTables::zeroed();
        if let Some(tables) = self.automaton {
            (automaton.cuts, automaton.layer_count) = (tables.cuts, tables.layers.len() as u32);
        }
        (automaton, FollowTables { common: self.following.settings, ..Zeroable::zeroed() })
    }

    /// The arrays, in the order of their pointers.
    pub(super) fn arrays(&self) -> impl Iterator<Item = &[u8]> {
        let automaton = self.automaton.map(|tables| {
            [cast_slice(&tables.modules), cast_slice(&tables.layers), cast_slice(&tables.pairs)]
        });
        let ckf::Tables { surfaces, modules, layers, starts, members, field, .. } = self.following;
        let following = [
            cast_slice(surfaces),
            cast_slice(modules),
            cast_slice(layers),
            cast_slice(starts),
            cast_slice(members),
            cast_slice(field),
        ];
        automaton.unwrap_or_default().into_iter().chain(following)
    }
}
