//! The fit of electrons: a plain fit, and behind it a network that corrects for bremsstrahlung.

mod gun;
mod network;
mod sample;
#[cfg(test)]
mod tests;

pub use self::network::Network;
pub use self::sample::Sample;
