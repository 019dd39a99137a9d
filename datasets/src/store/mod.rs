//! The file of generated tracks. `docs/formats.md` lists its tensors.

mod read;
mod write;

use gainsmith_files::tensors::Format;
use gainsmith_physics::{Shape, Solenoid};
pub(crate) use read::{Block, Stored};
use serde::{Deserialize, Serialize};
pub(crate) use write::{append, finish};

pub(crate) const FORMAT: Format =
    Format { name: "gainsmith dataset", version: 1, max_bytes: 1 << 40 };

#[derive(Serialize, Deserialize)]
struct Description {
    /// The recipe is stored for people, and nothing reads it back.
    recipe: serde_json::Value,
    sequence: String,
    first_track: u64,
    mass: f64,
    field: StoredField,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredField {
    Uniform([f64; 3]),
    Solenoid(Solenoid),
    /// The nodes and the values of a map are stored as tensors.
    Map {
        axes: usize,
    },
}

fn encode_shape(shape: Shape) -> (u8, [f64; 3]) {
    match shape {
        Shape::Trapezoid { half_u, half_v } => (0, [half_u[0], half_u[1], half_v]),
        Shape::Disc { inner, outer } => (1, [inner, outer, 0.0]),
        Shape::Cylinder { radius, half_length } => (2, [radius, half_length, 0.0]),
        Shape::Line { radius, half_length } => (3, [radius, half_length, 0.0]),
    }
}

fn decode_shape(kind: u8, bounds: &[f64]) -> Option<Shape> {
    Some(match kind {
        0 => Shape::Trapezoid { half_u: [bounds[0], bounds[1]], half_v: bounds[2] },
        1 => Shape::Disc { inner: bounds[0], outer: bounds[1] },
        2 => Shape::Cylinder { radius: bounds[0], half_length: bounds[1] },
        3 => Shape::Line { radius: bounds[0], half_length: bounds[1] },
        _ => return None,
    })
}
