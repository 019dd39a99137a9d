//! The sides on which particles truly passed the wires of straws.

use std::collections::HashMap;

use gainsmith_files::Result;
use gainsmith_physics::Vector3;

use super::folder::Folder;
use super::rows::read_rows;
use crate::{Geometry, Truth};

impl Folder {
    /// Adds to an event's truth on which side of its wire each particle passed. That takes the true places
    /// and momenta of ACTS's `hits`, and without those it adds nothing.
    pub fn read_sides(&self, number: u64, geometry: &Geometry, truth: &mut Truth) -> Result<()> {
        let (mut of_hits, mut sides) = (Vec::new(), HashMap::new());
        let names = (["geometry_id"], ["tx", "ty", "tz", "tpx", "tpy", "tpz"]);
        read_rows(self.source(number, "hits")?, names, |row, &[column], columns| {
            let [Some(x), Some(y), Some(z), Some(px), Some(py), Some(pz)] = *columns else {
                return Ok(());
            };
            let id = row.identifier(column)?;
            let module = geometry.ids.module_with(id).ok_or_else(|| {
                let cause = format!("the detector has no module {id}: are these events of it?");
                row.error_in(column, cause)
            })?;
            let place = Vector3::from(row.numbers_at(&[x, y, z])?);
            let momentum = Vector3::from(row.numbers_at(&[px, py, pz])?);
            of_hits.push(geometry.side(module, &place, &momentum));
            Ok(())
        })?;
        let map = self.source(number, "measurement-simhit-map")?;
        read_rows(map, (["measurement_id", "hit_id"], []), |row, &[id, hit], []| {
            let side = of_hits.get(row.integer(hit)? as usize).copied().flatten();
            sides.extend(Some(row.integer(id)?).zip(side));
            Ok(())
        })?;
        truth.sides = sides;
        self.state.check()
    }
}
