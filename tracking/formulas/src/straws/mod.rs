//! The finder for a forward spectrometer, whose straws give drift radii without a sign.
//!
//! It draws lines before and behind the magnet, adds the skewed layers to those behind it, links them through the
//! field, and chooses each track's hits and their sides with a Kalman filter.

pub mod ambiguity;
mod filter;
pub mod hits;
pub mod lines;
pub mod link;
pub mod sweep;
pub mod tables;
