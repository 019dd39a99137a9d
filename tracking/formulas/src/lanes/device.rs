//! What a plan of stages asks of a device. In C++ that is the layer's queue, and in Rust a CUDA stream.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

/// The address of an array on a device. In C++ it is a pointer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Buffer<T>(pub u64, pub PhantomData<T>);

/// Runs stages in order, on a batch of the type `B`.
pub trait Device<B> {
    /// Makes room for so many elements. An array that is too small is replaced, and loses its contents.
    fn reserve<T>(&mut self, buffer: &mut Buffer<T>, count: u64);
    /// Queues the stage that has this name in C++.
    fn run(&mut self, stage: &'static str, batch: &B, round: u32);
    /// Ends a group of stages, whose time is added to the sum with this number.
    fn lap(&mut self, sum: usize);
}
