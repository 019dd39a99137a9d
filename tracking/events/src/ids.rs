//! ACTS's geometry identifiers, in its present layout and in the older one of releases before August 2022.

use foldhash::HashMap;
use gainsmith_physics::Surface;

/// In the present layout the lowest byte is the user's, and may differ between a hit and its module.
const EXTRA_BITS: u32 = 8;
/// The bits of the module's number above the lowest byte. In the older layout the number takes that byte too.
const MODULE_BITS: u32 = 20;

/// Finds the index of a module by its identifier.
#[derive(Clone, Debug)]
pub(crate) struct IdIndex {
    /// The number of lowest bits that are ignored.
    shift: u32,
    indices: HashMap<u64, u32>,
    is_older: bool,
}

impl IdIndex {
    /// The lowest byte is ignored only if no module needs it, for its number or to differ from another.
    pub fn new(modules: impl Iterator<Item = (u64, u32)> + Clone) -> Self {
        let is_older =
            modules.clone().any(|(id, _)| (id >> EXTRA_BITS).is_multiple_of(1 << MODULE_BITS));
        let with = |shift: u32| {
            let indices = modules.clone().map(|(id, module)| (id >> shift, module)).collect();
            Self { shift, indices, is_older }
        };
        let masked = with(EXTRA_BITS);
        if is_older || masked.indices.len() < modules.clone().count() { with(0) } else { masked }
    }

    pub fn module_with(&self, id: u64) -> Option<u32> {
        self.indices.get(&(id >> self.shift)).copied()
    }

    /// The module with these volume, layer and module numbers.
    pub fn module_numbered(&self, [volume, layer, module]: [u64; 3]) -> Option<u32> {
        let id = Surface::acts_id(volume, layer, module)?;
        self.module_with(if self.is_older { id - (module << EXTRA_BITS) + module } else { id })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAYER: u64 = 8 << 56 | 2 << 36;

    fn index(lowest_bits: &[u64]) -> IdIndex {
        IdIndex::new(lowest_bits.iter().map(|bits| LAYER | bits).zip(0..))
    }

    #[test]
    fn the_extra_byte_counts_only_where_it_tells_modules_apart() {
        let found = |ids: &[u64], id: u64| index(ids).module_with(LAYER | id);
        assert_eq!(found(&[0x100, 0x203], 0x200), Some(1));
        assert_eq!(found(&[0x100, 0x203], 0x107), Some(0));
        assert_eq!(found(&[0x101, 0x102], 0x101), Some(0));
        assert_eq!(found(&[0x101, 0x102], 0x103), None);
    }

    #[test]
    fn older_ids_have_the_module_in_their_lowest_bits() {
        let older = index(&[1, 256]);
        assert_eq!(
            [1, 2, 256, 257].map(|id| older.module_with(LAYER | id)),
            [Some(0), None, Some(1), None]
        );
        assert_eq!(older.module_numbered([8, 2, 1]), Some(0));
        assert_eq!(index(&[0x200, 0x100]).module_numbered([8, 2, 1]), Some(1));
    }
}
