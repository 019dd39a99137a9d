//! The header of an electron's network, for the chain and for a user's own filter.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gainsmith_export::Name;
use gainsmith_reco::electron::Network;

use crate::Header;

const USAGE: &str = "
// The network above corrects the Kalman fit of an electron for bremsstrahlung. All that this takes follows here.
//
//   $name::history history;
//   for (const auto& state : filtered_states) history.add(state.layer, state.radius, state.qop, state.qop_variance);
//   $name::track track = {};  // Set its perigee, covariance, chi2 and ndf.
//   if (!history.correct(track)) { /* not trained for this: it keeps the plain fit */ }
";
/// The type by which `electron.cuh` calls a network's header.
const MODEL: &str = "
namespace $name {
struct model {
  using component = $name::component;
  template <class In, class Out>
  GAINSMITH_INLINE static status mixture(const In& in, Out& out) {
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
    // A whole warp takes the tensor cores, which give the same bits.
    if (__activemask() == ~0u) return warp_mixture(in, out);
#endif
    return $name::mixture(in, out);
  }
};
}  // namespace $name
";

/// A header that needs no other: the network's, with the formulas on both its sides. By default its namespace is
/// `electron_fit`.
pub fn standalone_header(network: &Network, name: Option<&Name>) -> Header {
    let usual = "electron_fit".parse().ok();
    let header = Header::new(network.model(), name.or(usual.as_ref()));
    let formulas = with_includes("electron.cuh".as_ref(), &mut HashSet::new())
        .replace("gainsmith::", "$name::");
    let more = [USAGE, &formulas, MODEL, "\n", include_str!("interface.cuh")].concat();
    let more = more.replace("$name", &header.name().to_string());
    header.followed_by(&more)
}

/// The network's header for the chain, and the type that the chain takes.
pub(crate) fn chain_header(network: &Network) -> (String, String) {
    let name = "gainsmith_electrons";
    let header = Header::new(network.model(), name.parse().ok().as_ref());
    (
        header.text().to_owned() + &MODEL.replace("$name", name),
        format!("electron::network<{name}::model>"),
    )
}

/// The text of one of the library's headers, with the text of each other one in the place where it is first included.
fn with_includes(path: &Path, seen: &mut HashSet<PathBuf>) -> String {
    let found = crate::headers().find(|(name, _)| path == *name && seen.insert(path.into()));
    let lines = found.into_iter().flat_map(|(_, text)| text.lines());
    let of_line = |line: &str| match line.strip_prefix("#include \"") {
        Some(relative) => {
            let mut included = path.with_file_name("");
            for part in relative.trim_end_matches('"').split('/') {
                if part == ".." { _ = included.pop() } else { included.push(part) }
            }
            with_includes(&included, seen)
        }
        None => format!("{line}\n"),
    };
    lines.filter(|&line| line != "#pragma once").map(of_line).collect()
}
