//! The counts of the chain's stages, under their names in `metrics.json`.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gainsmith_formulas::{ckf, seeding, straws};

/// A struct of `u64` counts.
pub trait Counts: Pod {
    /// Each count with its name.
    fn named(&self) -> Vec<(&'static str, u64)>;

    /// The sums of both.
    fn plus(mut self, other: Self) -> Self {
        let sums: &mut [u64] = cast_slice_mut(std::slice::from_mut(&mut self));
        std::iter::zip(sums, cast_slice::<_, u64>(&[other])).for_each(|(sum, more)| *sum += more);
        self
    }
}

macro_rules! counts {
    ($type:ty: $($name:ident)*) => {
        impl Counts for $type {
            fn named(&self) -> Vec<(&'static str, u64)> {
                let Self { $($name),* } = *self;
                vec![$((stringify!($name), $name)),*]
            }
        }
    };
}

counts!(seeding::tables::Counts: pixel_hits doublets triplets pruned_links fishbone_early rejected_triplets pruned_searches
    ntuplets duplicates shared_hits undecided rejected_ntuplets tracks fishbone_late);
counts!(straws::tables::Counts: front_lines rear_lines segments links candidates);
counts!(ckf::tables::Counts: pruned_modules pruned_branches candidates tracks track_hits lost_hits loopers rejected_tracks);
