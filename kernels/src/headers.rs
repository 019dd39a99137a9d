//! The C++ that users embed.

use crate::{chain, fit, navigate};

/// Each header's path below an include folder, and its text. They include each other by relative paths.
pub fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = [fit::FILES, chain::FILES, navigate::FILES].into_iter().flatten().copied();
    all.filter(|(name, _)| !name.contains("/launcher/"))
}

/// A program that reconstructs an event with them.
pub const EXAMPLE: &str = include_str!("../cuda/chain/example/reconstruct.cu");
