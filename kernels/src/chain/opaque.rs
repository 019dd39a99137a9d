//! The sizes of what only the C++ reads, for which Rust allocates room.

use gainsmith_device::Layout;

pub(super) const PLACE: Layout = opaque("gainsmith::find::place", 8);
pub(super) const POINT: Layout = opaque("gainsmith::find::point", 48);
pub(super) const FAN: Layout = opaque("gainsmith::find::fan", 72);
pub(super) const DOUBLET: Layout = opaque("gainsmith::find::doublet", 16);
pub(super) const NODE: Layout = opaque("gainsmith::find::node", 12);
pub(super) const ROOT: Layout = opaque("gainsmith::find::root", 24);
pub(super) const SHELF: Layout = opaque("gainsmith::follow::shelf", 40);
pub(super) const ENTRY: Layout = opaque("gainsmith::follow::entry", 20);
pub(super) const CANDIDATE: Layout = opaque("gainsmith::follow::candidate", 308);
pub(crate) const CROSSING: Layout = opaque("gainsmith::fit::crossing", 32);
pub(crate) const SEED: Layout = opaque("gainsmith::fit::track", 128);
pub(crate) const RESULT: Layout = opaque("gainsmith::fit::result", 240);
pub(super) const OPAQUE: &[Layout] =
    &[PLACE, POINT, FAN, DOUBLET, NODE, ROOT, SHELF, ENTRY, CANDIDATE, CROSSING, SEED, RESULT];
/// The bins of a layer, and its sectors.
pub(super) const BINS: usize = 256 * 33;
pub(super) const SECTORS: usize = 8 * 32;
/// The most words of n-tuplets for each hit.
pub(super) const WORDS_PER_HIT: usize = 7;

pub(crate) const fn opaque(cpp_name: &'static str, size: usize) -> Layout {
    Layout { cpp_name, size, offsets: &[] }
}
