//! The sides on which tracks pass the wires of straws: the true ones, and those that a finder gave.

use std::collections::HashMap;
use std::path::Path;

use gainsmith_files::{Result, Source};
use gainsmith_tracking::Vector3;

use super::{Folder, read_rows};
use crate::{Geometry, Truth};

impl Folder {
    /// Adds to an event's truth on which side of its wire each particle passed. That takes the true places
    /// and momenta of ACTS's `hits`, and without those it adds nothing.
    pub fn read_sides(&self, number: u64, geometry: &Geometry, truth: &mut Truth) -> Result<()> {
        let (mut of_hits, mut sides) = (Vec::new(), HashMap::new());
        let names = (["geometry_id"], ["tx", "ty", "tz", "tpx", "tpy", "tpz"]);
        read_rows(Source::open(self.file(number, "hits")?)?, names, |row, &[column], columns| {
            let [Some(x), Some(y), Some(z), Some(px), Some(py), Some(pz)] = *columns else {
                return Ok(());
            };
            let id = row.identifier(column)?;
            let module = geometry.module_with(id).ok_or_else(|| {
                row.error_in(
                    column,
                    format!("the detector has no module {id}: are these events of it?"),
                )
            })?;
            let place = Vector3::from(row.numbers_at(&[x, y, z])?);
            let momentum = Vector3::from(row.numbers_at(&[px, py, pz])?);
            of_hits.push(geometry.side(module, &place, &momentum));
            Ok(())
        })?;
        let map = Source::open(self.file(number, "measurement-simhit-map")?)?;
        read_rows(map, (["measurement_id", "hit_id"], []), |row, &[id, hit], []| {
            let side = of_hits.get(row.integer(hit)? as usize).copied().flatten();
            sides.extend(Some(row.integer(id)?).zip(side));
            Ok(())
        })?;
        truth.sides = sides;
        Ok(())
    }
}

/// The column `side` of a `track_hits.csv`.
#[derive(Clone, Debug)]
pub struct Sides(HashMap<[u64; 3], bool>);

impl Sides {
    /// A file without that column has none.
    pub fn read(path: &Path) -> Result<Self> {
        let (names, mut sides) = ((["event", "track", "measurement_id"], ["side"]), HashMap::new());
        read_rows(Source::open(path)?, names, |row, &[event, track, hit], &[column]| {
            let Some(column) = column else { return Ok(()) };
            let side = row.number(column)?;
            if side.abs() != 1.0 {
                return Err(row.error_in(column, format!("a side is 1 or -1, and not {side}")));
            }
            sides.insert([row.integer(event)?, row.integer(track)?, row.integer(hit)?], side > 0.0);
            Ok(())
        })?;
        Ok(Self(sides))
    }

    /// Whether the file had none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a track's distance to the wire of this hit is positive.
    pub fn of(&self, event: u64, track: u64, hit: u64) -> Option<bool> {
        self.0.get(&[event, track, hit]).copied()
    }
}
