//! The chain's C++, as one unit for a compiler.

use bytemuck::Zeroable;
use gainsmith_device::{Result, Source};
use gainsmith_formulas::device::chain::Batch;
use gainsmith_formulas::pass::Pass;
use gainsmith_physics::Field;
use gainsmith_reco::electron::Network;
use gainsmith_reco::{Selector, Site};

use crate::fit::arguments::field_type;
use crate::plan::{Names, with_kernels};
use crate::{Header, fit};

/// The end of `selector.cuh`, which puts its networks into the chain.
const WITH_ALL: &str = "\
template <class Field>
using job = stages::job<Field, triplets, ntuplets, electrons, later_ntuplets, tracks>;
// The chain of `chain/chain.cuh`, with all these networks.
template <class Field, class Gain = fit::closed_form>
using reconstruction = chain::reconstruction<Field, Gain, triplets, ntuplets, electrons, later_ntuplets, tracks>;
";

/// Compiles the chain for a compute capability such as 90, and returns the CUBIN with whatever NVRTC warned of. It needs
/// no GPU.
pub fn compile_for(
    capability: u32,
    (selector, electrons): (&Selector, Option<&Network>),
    fit: &fit::Options,
) -> Result<(Vec<u8>, String)> {
    let mut batch = Batch { selects_triplets: 1, selects_tracks: 1, ..Batch::zeroed() };
    batch.detector.settings.is_misaligned = 1;
    let stages = Names::of(|names| {
        batch.cluster(names);
        batch.allow_for_misalignment(names, 0);
        batch.find_tracks(names, &[Pass { ends_with_loopers: 1, ..Pass::zeroed() }], 1);
        batch.select_tracks(names);
        batch.fit(names);
        batch.detector.settings.radiation = 1.0;
        batch.fit(names);
        batch.prepare_generic_fit(names, 0, 0);
        batch.collect_generic_fit(names);
        batch.find_vertices(names, 0);
    });
    gainsmith_device::compile(
        capability,
        &with_kernels(unit(fit, &selector_header(selector, electrons), "device.cu"), &stages),
    )
}

/// The text of `selector.cuh`. It holds the headers of a selector's classifiers and of the network for electrons, and
/// names their types.
pub fn selector_header(selector: &Selector, electrons: Option<&Network>) -> String {
    let (mut headers, mut aliases) = (String::new(), String::new());
    for site in Site::ALL {
        let name = format!("gainsmith_{}", site.name());
        let mut class = "stages::cuts_alone".to_owned();
        if let Some(classifier) = selector.at(site) {
            headers
                .extend([Header::new(classifier.model(), name.parse().ok().as_ref()).text(), "\n"]);
            let positions = Vec::from_iter(classifier.positions().iter().map(usize::to_string));
            class = format!("stages::reading<{name}::model, {}>", positions.join(", "));
        }
        aliases += &format!("using {} = {class};\n", site.name());
    }
    let plain = || (String::new(), "electron::plain_fit".to_owned());
    let (header, class) = electrons.map_or_else(plain, crate::electron::chain_header);
    (headers, aliases) = (headers + &header, format!("{aliases}using electrons = {class};\n"));
    format!(
        "// The selector of a tuning. Written by gainsmith.\n#pragma once\n\n#include \"chain/stages/all.cuh\"\n\n{headers}\
         namespace gainsmith::selector {{\n{aliases}\n{WITH_ALL}}}\n"
    )
}

/// The text of `field.cuh`, which names the type of the field for which tables are written.
pub fn field_header(field: &Field) -> String {
    format!(
        "// The type of the tables' field. Written by gainsmith.\n#pragma once\n\n#include \"fit/fit.cuh\"\n\n\
         namespace gainsmith::chain {{\nusing tables_field = fit::{};\n}}\n",
        field_type(field)
    )
}

/// The translation unit of `entry`, a file of `chain/launcher`. `networks` is the text of `selector.cuh`.
pub(super) fn unit(fit: &fit::Options, networks: &str, entry: &str) -> Source {
    let source = fit::prelude(fit).offer(&[("selector.cuh", networks)]);
    let source = source.line(format_args!("#include \"chain/launcher/{entry}\""));
    source.line(format_args!("static_assert(sizeof(stages::Batch) == {});", size_of::<Batch>()))
}
