//! The buffers of a batch of events on a device, their sizes, and the order of the stages that fill them.
//!
//! gainsmith's own launcher and the C++ that users embed both follow these plans. The stages are in `kernels/cuda`.

pub mod chain;
pub mod clustering;
pub mod generic_fit;
pub mod straws;
