//! How much each benchmark takes on, in every front end.

/// A number that a user may choose, from 1 up.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    /// Its default.
    pub usual: usize,
    /// Its limit.
    pub most: usize,
}

impl Count {
    /// The events of `find` and of `reconstruct`.
    pub const EVENTS: Self = Self { usual: 4, most: 100 };
    /// The events that they have on a GPU at once.
    pub const IN_FLIGHT: Self = Self { usual: 128, most: 256 };
    /// The tracks of `fit`.
    pub const FITTED: Self = Self { usual: 1_000_000, most: 20_000_000 };
    /// The tracks of `propagate`.
    pub const PROPAGATED: Self = Self { usual: 1_000_000, most: 10_000_000 };
}
