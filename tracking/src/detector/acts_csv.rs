//! Reads a `detectors.csv`: that of ACTS's `CsvTrackingGeometryWriter`, or TrackML's.

use std::collections::BTreeMap;

use gainsmith_files::{Error, Result, Row, Source, Table};
use nalgebra::Vector3;

use super::bounds::{self, Cover};
use super::{Detector, MAX_MODULES, Module, Resolution};
use crate::material::SILICON_X0;
use crate::{Frame, Shape, Surface};

const PIXEL: Resolution = Resolution { loc0: Some(0.015), loc1: Some(0.015) };

/// The columns in which the two layouts differ.
enum Layout {
    Acts { id: usize, kind: usize, bounds: Vec<usize> },
    TrackMl { layer: usize, half_sizes: [usize; 3] },
}

impl Layout {
    fn of(table: &Table) -> Result<Self> {
        if table.has_column("module_minhu") {
            return Ok(Self::TrackMl {
                layer: table.column("layer_id")?,
                half_sizes: table.columns(["module_minhu", "module_maxhu", "module_hv"])?,
            });
        }
        let [id, kind] = table.columns(["geometry_id", "bounds_type"])?;
        let needed = ["bound_param0", "bound_param1", "bound_param2", "bound_param3"];
        let mut bounds = table.columns(needed)?.to_vec();
        // Only an annulus has more.
        bounds.extend((4..7).map_while(|index| table.column(&format!("bound_param{index}")).ok()));
        Ok(Self::Acts { id, kind, bounds })
    }

    /// A module's identifier, the surfaces that cover it, and its resolution.
    fn module(
        &self,
        row: &Row,
        frame: Frame,
        [volume, module]: [u64; 2],
        pitch: Option<[f64; 2]>,
    ) -> Result<(u64, Cover, Resolution)> {
        match self {
            Self::Acts { id, kind, bounds } => {
                let numbers =
                    bounds.iter().map(|&column| row.number(column)).collect::<Result<Vec<_>>>()?;
                let cover = bounds::cover(row.integer(*kind)?, &numbers, frame);
                Ok((
                    row.integer(*id)?,
                    cover.map_err(|cause| row.error_in(bounds[0], cause))?,
                    PIXEL,
                ))
            }
            Self::TrackMl { layer, half_sizes } => {
                let id =
                    Surface::acts_id(volume, row.integer(*layer)?, module).ok_or_else(|| {
                        row.error("the volume, layer or module is too large a number")
                    })?;
                let [low, high, half_v] = row.numbers_at(half_sizes)?;
                if low.min(high) < 0.0 || half_v <= 0.0 {
                    return Err(row.error_in(half_sizes[0], "the half sizes must be positive"));
                }
                let sigmas = pitch.map(|both| both.map(|pitch| Some(pitch / 12_f64.sqrt())));
                let resolution = sigmas.map_or(PIXEL, |[loc0, loc1]| Resolution { loc0, loc1 });
                Ok((
                    id,
                    Cover::Exact(frame, Shape::Trapezoid { half_u: [low, high], half_v }),
                    resolution,
                ))
            }
        }
    }
}

pub(super) fn read(source: Source) -> Result<Detector> {
    let mut table = Table::expecting(source, &["module_id"])?;
    let (layout, thickness) = (Layout::of(&table)?, table.column("module_t").ok());
    let [volume, module] = table.columns(["volume_id", "module_id"])?;
    let centre = table.columns(["cx", "cy", "cz"])?;
    let u = table.columns(["rot_xu", "rot_yu", "rot_zu"])?;
    let v = table.columns(["rot_xv", "rot_yv", "rot_zv"])?;
    let pitch = table.columns(["pitch_u", "pitch_v"]).ok();

    let (mut pitches, mut volumes) = (BTreeMap::new(), BTreeMap::new());
    let (mut modules, mut sensors) = (Vec::new(), Vec::<(String, Resolution)>::new());
    let [mut approximated, mut left_out, mut weightless] = [0; 3];
    while let Some(row) = table.next_row()? {
        row.check_against_header()?;
        let numbers = [row.integer(volume)?, row.integer(module)?];
        if numbers[1] == 0 {
            continue;
        }
        if modules.len() >= MAX_MODULES {
            return Err(row.error(format!("more than the limit of {MAX_MODULES} modules")));
        }
        let vector = |columns| row.numbers_at(columns).map(Vector3::from);
        let frame = Frame::new(vector(&centre)?, vector(&u)?, vector(&v)?)
            .ok_or_else(|| row.error_in(u[0], "the u and v axes are not orthonormal"))?;
        let pitch = match (pitch.as_ref().map(|columns| row.numbers_at(columns)), &layout) {
            // Only cells need it there, and they say so if it is missing.
            (Some(Err(_)), Layout::Acts { .. }) => None,
            (read, _) => read.transpose()?,
        };
        let pitch = pitch.filter(|both| both.iter().all(|&pitch| pitch > 0.0));
        let (id, cover, resolution) = layout.module(&row, frame, numbers, pitch)?;
        pitches.extend(pitch.map(|pitch| (id, pitch)));
        let pieces = match cover {
            Cover::Exact(frame, shape) => vec![(frame, shape)],
            Cover::Trapezoids(pieces) => {
                approximated += 1;
                pieces
            }
            Cover::Unknown => {
                left_out += 1;
                continue;
            }
        };
        let sensor = *volumes.entry(numbers[0]).or_insert_with(|| {
            sensors.push((format!("volume{}", numbers[0]), resolution));
            sensors.len() - 1
        });
        // ACTS writes −1 for a thickness that it does not know.
        let thickness = thickness.map_or(Ok(-1.0), |column| row.number(column))?;
        weightless += usize::from(thickness < 0.0);
        let x0 = thickness.max(0.0) / SILICON_X0;
        modules.extend(pieces.into_iter().map(|(frame, shape)| Module {
            surface: Surface { id, frame, shape },
            x0,
            sensor,
        }));
    }
    if modules.is_empty() {
        return Err(Error::new(
            table.path(),
            format!("has no row with a `module_id` above 0 and {}", bounds::KNOWN),
        ));
    }
    let counts = [
        (approximated, "sectors and annuli that are taken as trapezoids".to_owned()),
        (left_out, format!("modules that are left out for want of {}", bounds::KNOWN)),
        (weightless, "modules whose thickness is unknown, and which get no material".to_owned()),
    ];
    let warnings = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{}: {what}: {count}", table.path().display()));
    Ok(Detector {
        pitches,
        warnings: warnings.chain(table.warnings()).collect(),
        ..Detector::new(modules, sensors)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_column_of_bounds_is_named() {
        let file = "geometry_id,volume_id,module_id,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,\
                    bounds_type,bound_param0,bound_param1,bound_param2,bound_param3\n\
                    1,1,1,0,0,100,1,0,0,0,1,0,6,-5,-5,5,5\n";
        let read = |text: String| read(Source::from_bytes("detectors.csv", text.into_bytes()));
        assert_eq!(read(file.into()).unwrap().modules().len(), 1);
        for column in (0..4).map(|index| format!("bound_param{index}")) {
            let message = read(file.replace(&column, "other")).unwrap_err().to_string();
            assert!(message.contains(&format!("`{column}`")), "{message}");
        }
    }
}
