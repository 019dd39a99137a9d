//! A module for each job, with its options, its function and its result.

pub mod bench;
pub mod candidates;
pub mod export;
pub mod find;
pub mod fit;
pub mod gate;
pub mod generate;
pub mod headers;
pub mod inspect;
pub mod merge;
pub mod predict;
pub mod quantize;
pub mod reconstruct;
pub mod run;
pub mod score;
pub mod simulate;
pub mod sweep;
pub mod train;
pub mod tune;
pub mod verify;
