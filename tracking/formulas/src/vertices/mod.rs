//! Primary vertices, as a mixture of Student's t in the tracks' z at the beam.
//!
//! The beam is cut into slabs. Each finds its vertices alone, from its own tracks and those in a margin around it, and
//! keeps the vertices that lie inside it. Every track then takes the vertex that is likeliest for it.
//!
//! The members of a team share a slab's tracks out. Each has all its vertices, and they add up what their tracks say.

pub mod approach;
pub mod mixture;
pub mod slab;
