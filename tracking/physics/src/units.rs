//! ACTS's native units: millimetres, GeV, radians and c = 1.
//!
//! Multiply by a constant to enter these units, and divide by it to leave them.

/// One tesla, in GeV/(e·mm): a 1 GeV track in 1 T bends with a radius of 1/`TESLA` mm.
pub const TESLA: f64 = 0.000_299_792_458;
/// One MeV, in GeV.
pub const MEV: f64 = 1e-3;
/// One nanosecond, in millimetres of light travel.
pub const NANOSECOND: f64 = 299.792_458;
/// One degree, in radians.
pub(crate) const DEGREE: f64 = std::f64::consts::PI / 180.0;
/// The mass of the electron in GeV.
pub const ELECTRON_MASS: f64 = 0.510_998_95 * MEV;
/// The mass of the muon in GeV.
pub const MUON_MASS: f64 = 105.658_375_5 * MEV;
/// The mass of the charged pion in GeV.
pub const PION_MASS: f64 = 0.139_570_39;
/// The masses that a particle may be given. The formulas for material need one above zero.
pub const MASS_RANGE: std::ops::RangeInclusive<f64> = 1e-4..=1e4;
