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

/// A hit that is given as a point in space, with the variances of its module. The columns are those of its id, x, y and
/// z, and the numbers of its volume, its layer and its module.
pub(super) fn hit_at(row: &Row, columns: &[usize; 7], geometry: &Geometry) -> Result<Hit> {
    let &[id, x, y, z, volume, layer, module_column] = columns;
    let id = row.integer(id)?;
    let (volume, layer) = (row.integer(volume)?, row.integer(layer)?);
    let number = row.integer(module_column)?;
    let named = |error: Error| error.about(format_args!("hit {id}"));
    let point = Vector3::from(row.numbers_at(&[x, y, z]).map_err(named)?);
    let index = geometry.ids.module_numbered([volume, layer, number]).ok_or_else(|| {
        let name = format!("{number} of volume {volume}, layer {layer}");
        unknown_module(row, module_column, id, name)
    })?;
    let module = geometry.module_at(index);
    let local = module.surface.local(&point, &module.surface.frame.u).into();
    let hit = Hit { id, module: index, local, variance: geometry.variances(index) };
    // The point's foot on the module's plane must lie on the module too.
    let middle = module.middle();
    let mut corners = module.local_outline().map(|local| module.surface.locate(&local).0);
    let is_beside = corners.all(|corner| (point - middle).norm() > 1.5 * (corner - middle).norm());
    check_place(row, geometry, &hit, if is_beside { middle } else { point })?;
    Ok(hit)
}
