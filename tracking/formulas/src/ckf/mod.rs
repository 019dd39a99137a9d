//! The combinatorial Kalman filter, which extends each n-tuplet through the whole detector, and the last fit.
//!
//! No result depends on the order of the n-tuplets, of a module's hits, or of the lanes.

pub mod ambiguity;
pub mod crossing;
pub mod features;
pub mod filter;
pub mod fit;
pub mod hits;
pub mod intersection;
pub mod looper;
pub mod replay;
pub mod route;
pub mod search;
pub mod tables;
