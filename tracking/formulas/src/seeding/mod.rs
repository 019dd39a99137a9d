//! The seeding, a cellular automaton that finds n-tuplets among an event's pixel hits.
//!
//! No result depends on the order in which hits, doublets or nodes are stored.

pub mod ambiguity;
pub mod doublet;
pub mod features;
mod filter;
pub mod fishbone;
pub mod graph;
pub mod grid;
pub mod kinks;
pub mod point;
pub mod search;
pub mod tables;
