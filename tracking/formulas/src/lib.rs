//! Every single-precision formula of the tracker, once.
//!
//! All but [`lanes`] is written in a small part of Rust, which `gainsmith-translate` turns into the C++ of
//! `kernels/cuda/generated`. Code that is generic over [`Real`](lanes::Real) has no branch that depends on one lane:
//! it selects by a mask, and loops while the mask has any lane. So it takes a batch of tracks on a CPU, and one track
//! in C++.

// The translator knows neither iterators nor inclusive ranges, and C++ shows each index as it is written here.
#![allow(clippy::needless_range_loop, clippy::manual_range_contains, clippy::manual_memcpy)]

pub mod capacities;
pub mod catalogue;
pub mod ckf;
pub mod clusters;
pub mod covariance;
pub mod device;
pub mod electron;
pub mod field;
pub mod lanes;
pub mod material;
pub mod math;
pub mod pass;
pub mod seeding;
pub mod straws;
pub mod surface;
pub mod track;
pub mod vector;
pub mod vertices;
