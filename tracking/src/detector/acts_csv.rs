//! Reads the `detectors.csv` of ACTS's `CsvTrackingGeometryWriter`.

use gainsmith_files::{Error, Result, Row, Source, Table};
use nalgebra::Vector3;

use super::{Detector, MAX_MODULES, Module, Resolution};
use crate::material::SILICON_X0;
use crate::{Frame, Shape, Surface};

const PIXEL: Resolution = Resolution { loc0: Some(0.015), loc1: Some(0.015) };

pub(super) fn read(source: Source) -> Result<Detector> {
    let mut table = Table::new(source)?;
    let [id, volume, module, kind, thickness] =
        table.columns(["geometry_id", "volume_id", "module_id", "bounds_type", "module_t"])?;
    let centre = table.columns(["cx", "cy", "cz"])?;
    let u = table.columns(["rot_xu", "rot_yu", "rot_zu"])?;
    let v = table.columns(["rot_xv", "rot_yv", "rot_zv"])?;
    let bounds = table.columns(["bound_param0", "bound_param1", "bound_param2", "bound_param3"])?;

    let (mut modules, mut sensors) = (Vec::new(), Vec::<(String, Resolution)>::new());
    while let Some(row) = table.next_row()? {
        row.check_against_header()?;
        if row.integer(module)? == 0 {
            continue;
        }
        if modules.len() == MAX_MODULES {
            return Err(row.error(format!("more than the limit of {MAX_MODULES} modules")));
        }
        let vector = |columns| row.numbers_at(columns).map(Vector3::from);
        let frame = Frame::new(vector(&centre)?, vector(&u)?, vector(&v)?)
            .ok_or_else(|| row.error_in(u[0], "the u and v axes are not orthonormal"))?;
        let shape = shape(&row, kind, &bounds)?;
        let name = format!("volume{}", row.integer(volume)?);
        let sensor = sensors.iter().rposition(|(known, _)| *known == name).unwrap_or_else(|| {
            sensors.push((name, PIXEL));
            sensors.len() - 1
        });
        // ACTS writes −1 for a thickness that it does not know.
        let x0 = row.number(thickness)?.max(0.0) / SILICON_X0;
        modules.push(Module {
            surface: Surface { id: row.integer(id)?, frame, shape },
            x0,
            sensor,
        });
    }
    if modules.is_empty() {
        return Err(Error::new(table.path(), "has no row with a `module_id` above 0"));
    }
    Ok(Detector::new(modules, sensors))
}

fn shape(row: &Row, kind: usize, bounds: &[usize; 4]) -> Result<Shape> {
    match (row.integer(kind)?, row.numbers_at(bounds)?) {
        (6, [min_u, min_v, half_u, half_v])
            if half_u > 0.0 && half_v > 0.0 && [min_u, min_v] == [-half_u, -half_v] =>
        {
            Ok(Shape::Trapezoid { half_u: [half_u; 2], half_v })
        }
        (7, [low, high, half_v, 0.0]) if low.min(high) >= 0.0 && half_v > 0.0 => {
            Ok(Shape::Trapezoid { half_u: [low, high], half_v })
        }
        (6 | 7, _) => {
            Err(row.error_in(bounds[0], "the bounds must be positive, centred and unrotated"))
        }
        (other, _) => Err(row.error_in(
            kind,
            format!("a module must be a rectangle (6) or trapezoid (7), not type {other}"),
        )),
    }
}
