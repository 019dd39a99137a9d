//! Checks a file's hits against the detector's modules.

use gainsmith_files::{Error, Result, Row};
use gainsmith_physics::Vector3;

use crate::{Geometry, Hit};

/// A hit that lies further than this from where its module puts it belongs to another detector, mm.
const MISPLACED: f64 = 2.0;

pub(super) fn unknown_module(
    row: &Row,
    column: usize,
    id: u64,
    module: impl std::fmt::Display,
) -> Error {
    row.error_in(column, format!("hit {id} lies on module {module}, which the detector has not"))
}

pub(super) fn check_place(
    row: &Row,
    geometry: &Geometry,
    hit: &Hit,
    stated: Vector3<f64>,
) -> Result<()> {
    let distance = (geometry.position(hit) - stated).norm();
    if distance > MISPLACED {
        return Err(row.error(format!("hit {} lies {distance:.1} mm from where the detector has it: are these events of that detector?", hit.id)));
    }
    Ok(())
}
