//! The commands from end to end, where they need no other program.

mod classifiers;
mod common;
mod events;
mod faults;
mod formats;
mod interruptions;
mod job;
mod physics;
mod precisions;
mod refusals;
mod release;
mod spellings;
mod tables;
mod uncertainties;
