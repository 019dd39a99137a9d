//! The tables of a detector, as the C++ reads them.

use bytemuck::{Zeroable, bytes_of, cast_slice};
use gainsmith_device::Result;
use gainsmith_formulas::device::chain::Detector;
use gainsmith_formulas::pass::Pass;
use gainsmith_reco::{Selector, ckf, seeding};

use super::selector_header;
use crate::fit::arguments::field_type;
use crate::fit::{self, Setup};
use crate::framing::framed;

/// What steers the chain in one detector.
#[derive(Clone, Copy, Debug)]
pub struct Tables<'a> {
    /// The `geometry_id` of each module, or 0 where it measures nothing.
    pub ids: &'a [u64],
    /// The seeding's tables, which the fit alone does not need.
    pub seeding: Option<&'a seeding::Tables>,
    /// The CKF's tables, which hold the surfaces and the material of the fit too.
    pub ckf: &'a ckf::Tables,
}

impl Tables<'_> {
    /// The file that `chain::reconstruction` reads, with the field and the particle of its fit.
    pub fn file(&self, fit: &fit::Options) -> Result<Vec<u8>> {
        let physics = Setup::new(fit)?;
        let [arguments, map] = physics.arrays();
        let mut detector = self.settings();
        let arrays = self.arrays(&mut detector).map(|(_, bytes)| bytes);
        let head = [
            b"gainsmith tables 4",
            field_type(fit.field).as_bytes(),
            arguments,
            map,
            cast_slice(self.ids),
            cast_slice(&self.ckf.probes),
            bytes_of(&detector),
            cast_slice(self.passes()),
        ];
        Ok(framed(head.into_iter().chain(arrays)))
    }

    pub(super) fn passes(&self) -> &[Pass] {
        self.seeding.map_or(&[], |tables| &tables.passes)
    }

    pub(super) fn selector(&self) -> Selector {
        self.seeding.map(|tables| tables.selector.clone()).unwrap_or_default()
    }

    /// The text of `selector.cuh`, with every network of these tables.
    pub fn networks_header(&self) -> String {
        selector_header(&self.selector(), self.ckf.network.as_ref())
    }

    /// The detector without its arrays.
    pub(super) fn settings(&self) -> Detector {
        let most_layers = self.passes().iter().map(|pass| pass.seeding.layers).max().unwrap_or(0);
        Detector { most_layers, settings: self.ckf.settings, ..Zeroable::zeroed() }
    }

    /// Each array, with the address that the detector has for it.
    pub(super) fn arrays<'d>(&self, detector: &'d mut Detector) -> [(&'d mut u64, &[u8]); 12] {
        let (seeding, ckf) = (self.seeding, self.ckf);
        [
            (
                &mut detector.pixel_surfaces.0,
                seeding.map_or(&[], |tables| cast_slice(&tables.surfaces)),
            ),
            (
                &mut detector.pixel_layers.0,
                seeding.map_or(&[], |tables| cast_slice(&tables.layers)),
            ),
            (&mut detector.pairs.0, seeding.map_or(&[], |tables| cast_slice(&tables.pairs))),
            (&mut detector.surfaces.0, cast_slice(&ckf.surfaces)),
            (&mut detector.edges.0, cast_slice(&ckf.edges)),
            (&mut detector.conditions.0, cast_slice(&ckf.conditions.all)),
            (&mut detector.layers.0, cast_slice(&ckf.layers)),
            (&mut detector.x0.0, cast_slice(&ckf.x0)),
            (&mut detector.cell_starts.0, cast_slice(&ckf.starts)),
            (&mut detector.footprints.0, cast_slice(&ckf.footprints)),
            (&mut detector.footprint_modules.0, cast_slice(&ckf.footprint_modules)),
            (&mut detector.field.0, cast_slice(&ckf.field)),
        ]
    }
}
