//! The files of the TrackML challenge.

use std::path::Path;

use gainsmith_files::{Result, Row, Source};
use gainsmith_physics::units::PION_MASS;

use super::folder::Folder;
use super::modules::hit_at;
use super::particles::Particles;
use super::rows::read_rows;
use crate::truth::Link;
use crate::{Geometry, Hit, Truth};

/// The volumes of the challenge's pixel detector. Its files give no errors by which to tell a pixel hit.
const PIXEL_VOLUMES: [u64; 3] = [7, 8, 9];
/// The masses in GeV by the absolute PDG code. Any other particle is taken to be a pion.
const MASSES: [(f64, f64); 4] =
    [(11.0, 0.000_510_999), (13.0, 0.105_658_4), (321.0, 0.493_677), (2212.0, 0.938_272_1)];

/// Reads the hits. Each is a point in space, and gets the variances of its module's pitch.
pub(super) fn hits(
    path: &Path,
    geometry: &Geometry,
    mut add: impl FnMut(&Row, Hit) -> Result<()>,
) -> Result<Vec<String>> {
    let names = ["hit_id", "x", "y", "z", "volume_id", "layer_id", "module_id"];
    let read = read_rows(Source::open(path)?, (names, []), |row, columns, []| {
        add(row, hit_at(row, columns, geometry)?)
    });
    read.map_err(|error| {
        if error.to_string().contains("no column `hit_id`") {
            return error.about("TrackML's layout, since the folder has no `measurements`");
        }
        error
    })
}

pub(super) fn truth(folder: &Folder, number: u64, warnings: &mut Vec<String>) -> Result<Truth> {
    let (path, mut particles) = (folder.particles(number)?, Particles::new());
    let required = ["particle_id", "vx", "vy", "vz", "px", "py", "pz", "q"];
    let (source, names) = (Source::open(path)?, (required, ["particle_type", "nhits"]));
    warnings.extend(read_rows(source, names, |row, [id, columns @ ..], [kind, hits]| {
        let code = kind.map_or(Ok(0.0), |column| row.number(column))?.abs();
        let mass = MASSES.iter().find(|known| known.0 == code).map_or(PION_MASS, |known| known.1);
        let hits = hits.map_or(Ok(0), |column| row.integer(column))?;
        // An id has the collision in its highest 12 bits, and nothing in its lowest 36 unless it is a secondary's.
        let id = row.identifier(*id)?;
        let collision = if id.is_multiple_of(1 << 36) { (id >> 52) as u32 } else { 0 };
        particles.add(row, id, columns, (mass, hits as usize, collision))
    })?);

    let mut measured = Vec::new();
    let names = (["hit_id", "volume_id", "layer_id"], []);
    read_rows(folder.source(number, "hits")?, names, |row, &[id, volume, layer], []| {
        measured.push((row.integer(id)?, [row.integer(volume)?, row.integer(layer)?], false));
        Ok(())
    })?;
    measured.sort_unstable();

    let (source, mut links) = (folder.source(number, "truth")?, Vec::new());
    let names = (["hit_id", "particle_id"], ["weight"]);
    warnings.extend(read_rows(source, names, |row, &[id, particle], [weight]| {
        let particle = particles.owner(row.identifier(particle)?);
        let weight = weight.map(|column| row.number(column)).transpose()?;
        if let Ok(index) = measured.binary_search_by_key(&row.integer(id)?, |&(hit, ..)| hit) {
            let (hit, layer, ref mut is_labelled) = measured[index];
            *is_labelled = true;
            let is_pixel = PIXEL_VOLUMES.contains(&layer[0]);
            links.push(Link { hit, particle, layer, is_pixel, weight });
        }
        Ok(())
    })?);
    let unlabelled = measured.iter().filter(|(.., is_labelled)| !is_labelled).map(|&(hit, ..)| hit);
    particles.into_truth_with_ids(path, links, unlabelled.collect(), warnings)
}
