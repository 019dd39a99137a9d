//! Reads a `detectors.csv`: that of ACTS's `CsvTrackingGeometryWriter`, or TrackML's.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gainsmith_files::{Error, Message, Result, Row, Source, Table};
use nalgebra::Vector3;

use super::assembly::{Detector, MAX_MODULES, Resolution, Sensors};
use super::{Module, Placement, bounds};
use crate::material::SILICON_X0;
use crate::{Frame, Shape, Surface};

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
        // Only an annulus needs more.
        bounds.extend((4..7).map_while(|index| table.column(&format!("bound_param{index}")).ok()));
        Ok(Self::Acts { id, kind, bounds })
    }

    /// Reads a module's identifier and its bounds.
    fn module(&self, row: &Row, [volume, module]: [u64; 2]) -> Result<(u64, Shape, Placement)> {
        match self {
            Self::Acts { id, kind: kind_column, bounds } => {
                let (kind, mut parameters) = (row.integer(*kind_column)?, [bounds::UNUSED; 7]);
                if bounds.len() < bounds::needed_parameters(kind) {
                    let cause = format!("these bounds need a column `bound_param{}`", bounds.len());
                    return Err(row.error_in(*kind_column, cause));
                }
                for (parameter, &column) in parameters.iter_mut().zip(bounds) {
                    *parameter = row.number(column)?;
                }
                let (shape, placement) = bounds::shape(kind, parameters)
                    .map_err(|cause| row.error_in(*kind_column, cause))?;
                Ok((row.integer(*id)?, shape, placement))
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
                Ok((id, Shape::Trapezoid { half_u: [low, high], half_v }, Placement::CENTRED))
            }
        }
    }
}

pub(super) fn read(source: Source) -> Result<Detector> {
    let mut table = Table::new(source, &["module_id"])?;
    let (layout, thickness) = (Layout::of(&table)?, table.column("module_t").ok());
    let [volume, module] = table.columns(["volume_id", "module_id"])?;
    let centre = table.columns(["cx", "cy", "cz"])?;
    let u = table.columns(["rot_xu", "rot_yu", "rot_zu"])?;
    let v = table.columns(["rot_xv", "rot_yv", "rot_zv"])?;
    let pitch = table.columns(["pitch_u", "pitch_v"]).ok();

    let (mut pitches, mut lines) = (BTreeMap::new(), HashMap::new());
    let (mut modules, mut sensors) = (Vec::new(), Sensors::default());
    let (mut massless, mut assumed) = (0, BTreeSet::new());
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
            // In ACTS's layout only clustering needs the pitch, and it reports a missing one.
            (Some(Err(_)), Layout::Acts { .. }) => None,
            (read, _) => read.transpose()?,
        };
        let pitch = pitch.filter(|both| both.iter().all(|&pitch| pitch > 0.0));
        let (id, shape, placement) = layout.module(&row, numbers)?;
        // A file that leaves its ids at 0 gets them as a TOML description does.
        if let Some(first) = lines.insert(id, row.line()).filter(|_| id != 0) {
            return Err(row.error(format!("the module on line {first} has the same id, {id}")));
        }
        pitches.extend(pitch.map(|pitch| (id, pitch)));
        let resolution = Resolution::assumed(shape, pitch);
        if pitch.is_none() {
            assumed.insert(numbers[0]);
        }
        let sensor = sensors.position(format!("volume{}", numbers[0]), resolution);
        // ACTS writes −1 for a thickness that it does not know.
        let thickness = thickness.map_or(Ok(-1.0), |column| row.number(column))?;
        massless += usize::from(thickness < 0.0);
        let x0 = thickness.max(0.0) / SILICON_X0;
        modules.push(Module { surface: Surface { id, frame, shape }, placement, x0, sensor });
    }
    if modules.is_empty() {
        return Err(Error::new(table.path(), "has no row with a `module_id` above 0"));
    }
    let warning = (massless > 0).then(|| {
        let path = table.path().display();
        format!("{path}: modules whose thickness is unknown, and which get no material: {massless}")
    });
    Ok(Detector {
        pitches,
        assumed: assumed.iter().map(|volume| format!("volume{volume}")).collect(),
        warnings: warning.into_iter().chain(table.warnings().iter().map(Message::plain)).collect(),
        ..Detector::new(modules, sensors.all)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "geometry_id,volume_id,module_id,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,\
                          bounds_type,bound_param0,bound_param1,bound_param2,bound_param3\n";
    const RECTANGLE: &str = "1,1,1,0,0,100,1,0,0,0,1,0,6,-5,-5,5,5\n";

    fn read(text: String) -> Result<Detector> {
        super::read(Source::from_bytes("detectors.csv", text))
    }

    #[test]
    fn a_missing_column_of_bounds_is_named() {
        let file = format!("{HEADER}{RECTANGLE}");
        assert_eq!(read(file.clone()).unwrap().modules().len(), 1);
        for column in (0..4).map(|index| format!("bound_param{index}")) {
            let message = read(file.replace(&column, "other")).unwrap_err().to_string();
            assert!(message.contains(&format!("`{column}`")), "{message}");
        }
        let annulus = read(file.replace("6,-5,-5,5,5", "11,50,90,-0.1,0.1"));
        assert!(annulus.unwrap_err().to_string().contains("`bound_param4`"));
    }

    #[test]
    fn two_modules_cannot_have_one_id() {
        let message = read(format!("{HEADER}{RECTANGLE}{RECTANGLE}")).unwrap_err().to_string();
        assert!(
            message.contains("line 3") && message.contains("on line 2 has the same id"),
            "{message}"
        );
    }

    #[test]
    fn each_shape_of_a_volume_starts_with_a_resolution_in_its_own_units() {
        let others =
            "2,1,2,0,0,200,1,0,0,0,1,0,3,100,200,0.1,0\n3,1,3,0,0,300,1,0,0,0,1,0,5,2,500,-1,-1\n";
        let mut detector = read(format!("{HEADER}{RECTANGLE}{others}")).unwrap();
        let along_loc1 = |detector: &Detector| {
            Vec::from_iter(detector.modules().iter().map(|module| detector.resolution(module).loc1))
        };
        assert_eq!(along_loc1(&detector), [Some(0.015), Some(0.015 / 150.0), None]);
        let stated = Resolution { loc0: None, loc1: Some(0.5) };
        detector.set_resolutions(&[("volume1".to_owned(), stated)].into()).unwrap();
        assert_eq!(along_loc1(&detector), [Some(0.5); 3]);
    }
}
