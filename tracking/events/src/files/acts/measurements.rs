//! The rows of `measurements`.

use std::path::Path;

use gainsmith_files::{Error, Result, Row};
use gainsmith_physics::Vector3;

use super::local_key;
use crate::event::PIXEL_VARIANCE;
use crate::files::rows::read_rows;
use crate::{Event, Geometry, Hit, PixelSurvey};

/// One row. A coordinate that is not measured is 0, and so is its variance.
#[derive(Clone, Copy)]
pub(super) struct Measured {
    pub id: u64,
    /// The module's `geometry_id`.
    pub module: u64,
    local: [f64; 2],
    variance: [f64; 2],
}

impl Measured {
    /// The row as a hit, or `None` if the detector lacks its module.
    pub fn on(&self, geometry: &Geometry) -> Option<Hit> {
        let Self { id, local, variance, .. } = *self;
        Some(Hit { id, module: geometry.ids.module_with(self.module)?, local, variance })
    }
}

/// For each of an event's measurements, whether it is a pixel's. With a detector, the coarser hits of the layers that
/// seed tracks are too. Without one, every module counts as a plane.
pub(super) fn are_pixels(all: &[Measured], geometry: Option<&Geometry>) -> Vec<bool> {
    let Some(geometry) = geometry else {
        let is_pixel = |&Measured { id, local, variance, .. }: &Measured| {
            Hit { id, module: 0, local, variance }.worse_variance(false) < PIXEL_VARIANCE
        };
        return all.iter().map(is_pixel).collect();
    };
    let hits = Vec::from_iter(all.iter().map(|measured| measured.on(geometry)));
    let mut survey = PixelSurvey::new(geometry);
    survey.add(&Event { number: 0, hits: hits.iter().flatten().copied().collect() });
    let has_pixels = survey.pixel_layers();
    let is_pixel =
        |hit: Hit| geometry.is_pixel(&hit) || (hit.is_2d() && has_pixels[geometry.layer_of(&hit)]);
    hits.into_iter().map(|hit| hit.is_some_and(is_pixel)).collect()
}

/// Gives each row to `take`, with the columns of its module and of its [point]. Returns the table's warnings.
pub(super) fn read(
    path: &Path,
    mut take: impl FnMut(&Row, Measured, usize, [Option<usize>; 3]) -> Result<()>,
) -> Result<Vec<String>> {
    let names = (
        ["measurement_id", "geometry_id", "local0", "local1", "var_local0", "var_local1"],
        [local_key::NAME, "global_x", "global_y", "global_z"],
    );
    read_rows(local_key::open(path)?, names, |row, columns, &[key, x, y, z]| {
        let &[id, module_column, loc0, loc1, var0, var1] = columns;
        let (id, module) = (row.integer(id)?, row.identifier(module_column)?);
        let named = |error: Error| error.about(format_args!("hit {id}"));
        let is_keyed = key.map_or(Ok([true; 2]), |key| local_key::read(row, key)).map_err(named)?;
        let (mut local, mut variance) = ([0.0; 2], [0.0; 2]);
        for k in (0..2).filter(|&k| is_keyed[k]) {
            let (value, spread) = ([loc0, loc1][k], [var0, var1][k]);
            variance[k] = row.number(spread).map_err(named)?;
            if variance[k] < 0.0 {
                return Err(row.error_in(spread, format!("hit {id} has a negative variance")));
            }
            if variance[k] > 0.0 {
                local[k] = row.number(value).map_err(named)?;
            }
        }
        if variance == [0.0; 2] {
            let why = match is_keyed {
                [true, true] => "both its variances are 0",
                _ => "its `local_key` names none that has a variance above 0",
            };
            return Err(row.error_in(var0, format!("hit {id} measures neither coordinate: {why}")));
        }
        take(row, Measured { id, module, local, variance }, module_column, [x, y, z])
    })
}

/// A point that serves only as a cross-check. Writers that have none leave NaN, nothing or zeros.
pub(super) fn point(row: &Row, [x, y, z]: [Option<usize>; 3]) -> Option<Vector3<f64>> {
    let point = Vector3::from(row.numbers_at(&[x?, y?, z?]).ok()?);
    (point != Vector3::zeros()).then_some(point)
}
