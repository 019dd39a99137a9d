//! What the end-to-end tests share.
#![allow(dead_code, unused_imports, unused_macros, reason = "each test program uses only a part")]

pub mod events;
mod folder;
pub mod forests;
mod json;
mod tables;
pub mod tools;
pub mod tracks;

use std::path::Path;

use gainsmith_files::Source;

pub use self::{folder::*, json::*, tables::*};

pub const MODEL: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/models/kalman_gain/model.safetensors");
pub const COMPACT: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/models/kalman_gain_compact/model.safetensors");
pub const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/models/kalman_gain/kalman_gain.cuh");
pub const GAINSMITH: &str = env!("CARGO_BIN_EXE_gainsmith");

/// The path of a file of the repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The text of a file, unpacked if it is gzipped. A relative path begins at the repository's root.
pub fn read_text(path: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    Source::open(path).and_then(Source::read_text).expect("a file of the repository")
}

/// The path of one of the ACTS samples.
pub fn sample(name: &str) -> String {
    repository(&format!("samples/acts/{name}"))
}

pub fn sample_text(name: &str) -> String {
    read_text(&sample(name))
}

/// The largest magnitude. Unlike `f64::max` and nalgebra's `amax`, it keeps a NaN.
pub fn worst<T: std::borrow::Borrow<f64>>(values: impl IntoIterator<Item = T>) -> f64 {
    values.into_iter().map(|value| value.borrow().abs()).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}
