//! The chain's C++, as one unit for a compiler.

use gainsmith_device::{Result, Source};
use gainsmith_reco::{Selector, Site};

use super::layouts;
use super::opaque::OPAQUE;
use crate::Header;
use crate::headers::{CHAIN, FIT, LAYER};

/// Compiles the automaton and the CKF for a compute capability such as 90, and returns the CUBIN with
/// whatever NVRTC warned of. It needs no GPU.
pub fn compile_for(capability: u32, selector: &Selector) -> Result<(Vec<u8>, String)> {
    gainsmith_device::compile(capability, &device_unit(selector))
}

/// The text of `selector.cuh`. It holds the headers of a selector's classifiers, and names their types.
pub fn selector_header(selector: &Selector) -> String {
    let (mut headers, mut aliases) = (String::new(), String::new());
    for site in Site::ALL {
        let name = format!("gainsmith_{}", site.name());
        let header = selector.at(site).map(|model| Header::new(model, name.parse().ok().as_ref()));
        headers.extend(header.iter().flat_map(|header| [header.text(), "\n"]));
        let class = header.map_or("find::cuts_alone".to_owned(), |_| name + "::model");
        aliases += &format!("using {} = {class};\n", site.name());
    }
    format!(
        "// The selector of a tuning. Written by gainsmith.\n#pragma once\n\n#include \"find/find.cuh\"\n\n{headers}\
         namespace gainsmith::selector {{\n{aliases}}}\n"
    )
}

pub(super) fn device_unit(selector: &Selector) -> Source {
    checked(Source::default().offer(FIT), selector, "device.cu")
}

/// The translation unit of `entry`, a file of `chain/launcher`.
pub(super) fn checked(prelude: Source, selector: &Selector, entry: &str) -> Source {
    let source =
        prelude.offer(LAYER).offer(CHAIN).offer(&[("selector.cuh", &selector_header(selector))]);
    let source = source.define("CHAIN_CHOOSES", u8::from(selector.at(Site::Triplets).is_some()));
    let source = source.line(format_args!("#include \"chain/launcher/{entry}\""));
    let layouts = [layouts::AUTOMATON, layouts::FOLLOWING, OPAQUE].concat();
    source.check_layouts(&layouts).line(layouts::constants())
}
