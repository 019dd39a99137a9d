//! The files of ACTS's CSV writers, which traccc reads and writes too.

mod local_key;
mod measurements;
mod truth;

use std::path::Path;

use gainsmith_files::{Result, Row};

pub(super) use self::truth::truth;
use super::modules::{check_place, unknown_module};
use crate::{Geometry, Hit};

pub(super) fn hits(
    path: &Path,
    geometry: &Geometry,
    mut add: impl FnMut(&Row, Hit) -> Result<()>,
) -> Result<Vec<String>> {
    measurements::read(path, |row, measured, module_column, global| {
        let hit = measured
            .on(geometry)
            .ok_or_else(|| unknown_module(row, module_column, measured.id, measured.module))?;
        if geometry.is_pixel(&hit)
            && let Some(stated) = measurements::point(row, global)
        {
            check_place(row, geometry, &hit, stated)?;
        }
        add(row, hit)
    })
}
