//! The correction of an electron's fit for bremsstrahlung, on both sides of its network.

pub mod correction;
pub mod history;
