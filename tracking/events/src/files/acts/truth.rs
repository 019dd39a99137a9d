//! The truth of an event: its particles, its true hits, and the map from measurements to those.

use std::collections::HashSet;
use std::path::Path;

use gainsmith_files::{Error, Result, Row, Source};
use gainsmith_physics::Vector3;
use gainsmith_physics::units::PION_MASS;

use super::measurements::{self, Measured, are_pixels, point};
use crate::files::folder::Folder;
use crate::files::particles::Particles;
use crate::files::rows::read_rows;
use crate::geometry::volume_and_layer;
use crate::truth::Link;
use crate::{Geometry, Truth};

/// A particle is these five columns together, or in older versions the last alone.
const BARCODE: [&str; 6] = [
    "particle_id_pv",
    "particle_id_sv",
    "particle_id_part",
    "particle_id_gen",
    "particle_id_subpart",
    "particle_id",
];
/// The distance in mm within which a pixel measurement lies of its true hits, unless its cluster is very long.
const NEAR: f64 = 8.0;
/// The allowance for very long clusters: a share of the pixel measurements, plus a fixed number.
const FAR_CLUSTERS: (f64, usize) = (0.05, 10);
const APART: &str = "`hits` and this map do not go together";
const REORDERED: &str = "`hit_id` counts the rows of `hits`, so none may be moved or removed";

/// A row of `hits`.
struct TrueHit {
    particle: Option<u32>,
    module: u64,
    place: Option<Vector3<f64>>,
    /// The id of a measurement that the map links to this hit.
    measurement: Option<u64>,
}

/// A row of `measurements`.
struct Measurement {
    /// The measurement's link as noise, which holds unless the map gives it a particle.
    link: Link,
    module: u64,
    /// The global position, which is kept for pixels only.
    place: Option<Vector3<f64>>,
    is_linked: bool,
}

pub(in crate::files) fn truth(
    folder: &Folder,
    number: u64,
    geometry: Option<&Geometry>,
    warnings: &mut Vec<String>,
) -> Result<Truth> {
    let (path, mut particles) = (folder.particles(number)?, Particles::new());
    let [pv, sv, part, generation, subpart, whole] = BARCODE;
    let required = ["vx", "vy", "vz", "px", "py", "pz", "q"];
    let names = (required, [pv, sv, part, generation, subpart, whole, "m"]);
    let source = Source::open(path)?;
    warnings.extend(read_rows(source, names, |row, columns, [barcode @ .., mass]| {
        let mass = mass.map_or(Ok(PION_MASS), |column| row.number(column))?;
        let barcode = read_barcode(row, barcode)?;
        particles.add(row, barcode, columns, (mass, 0, collision_of(barcode)))
    })?);

    let mut hits = Vec::new();
    let names = (["geometry_id"], [pv, sv, part, generation, subpart, whole, "tx", "ty", "tz"]);
    let source = folder.source(number, "hits")?;
    warnings.extend(read_rows(source, names, |row, &[module], &[ref barcode @ .., x, y, z]| {
        hits.push(TrueHit {
            particle: particles.owner(read_barcode(row, barcode)?),
            module: row.identifier(module)?,
            place: point(row, [x, y, z]),
            measurement: None,
        });
        Ok(())
    })?);

    let (listed, mut rows, mut places) =
        (folder.file(number, "measurements")?, Vec::new(), Vec::new());
    measurements::read(listed, |row, measured, _, global| {
        rows.push(measured);
        places.push(point(row, global));
        Ok(())
    })?;
    let unlinked =
        |((&Measured { id, module, .. }, global), is_pixel): ((&Measured, Option<_>), bool)| {
            let layer = volume_and_layer(module);
            let link = Link { hit: id, particle: None, layer, is_pixel, weight: None };
            Measurement { link, module, place: global.filter(|_| is_pixel), is_linked: false }
        };
    let mut measured =
        Vec::from_iter(rows.iter().zip(places).zip(are_pixels(&rows, geometry)).map(unlinked));
    measured.sort_by_key(|measurement| measurement.link.hit);

    let map = folder.file(number, "measurement-simhit-map")?;
    let mut links = read_map(map, &mut measured, &mut hits, warnings)?;
    check_end_of_map(map, &measured, &hits)?;
    check_end_of_measurements(listed, &measured, &hits)?;
    links.extend(measured.iter().filter(|hit| !hit.is_linked).map(|hit| hit.link));
    particles.into_truth(path, links, Vec::new(), warnings)
}

/// Reads the links of the map. Fails if the true hits that the map names are not where their measurements are.
fn read_map(
    path: &Path,
    measured: &mut [Measurement],
    hits: &mut [TrueHit],
    warnings: &mut Vec<String>,
) -> Result<Vec<Link>> {
    let (mut links, mut compared, mut far) = (Vec::new(), 0, 0);
    let (names, rows) = ((["measurement_id", "hit_id"], []), hits.len());
    warnings.extend(read_rows(Source::open(path)?, names, |row, &[id, column], []| {
        let (id, position) = (row.integer(id)?, row.integer(column)?);
        let hit = hits.get_mut(position as usize).ok_or_else(|| {
            row.error_in(column, format!("{APART}: the event's `hits` have only {rows} rows"))
        })?;
        hit.measurement = Some(id);
        // A measurement that was cut out of the event needs no truth.
        let Ok(index) = measured.binary_search_by_key(&id, |hit| hit.link.hit) else {
            return Ok(());
        };
        let measurement = &mut measured[index];
        if hit.module != measurement.module && hit.module != 0 {
            return Err(row.error(format!(
                "{APART}: measurement {id} lies on module {}, and its true hit {position} on {}. {REORDERED}",
                measurement.module, hit.module
            )));
        }
        if let Some((place, true_place)) = measurement.place.zip(hit.place) {
            (compared, far) = (compared + 1, far + usize::from((place - true_place).norm() > NEAR));
        }
        measurement.is_linked = true;
        links.push(Link { particle: hit.particle, ..measurement.link });
        Ok(())
    })?);
    if far > FAR_CLUSTERS.1 + (FAR_CLUSTERS.0 * f64::from(compared)) as usize {
        let cause = format!(
            "{APART}: {far} of {compared} pixel measurements lie over {NEAR} mm from their true hits. {REORDERED}"
        );
        return Err(Error::new(path, cause));
    }
    Ok(links)
}

/// Noise needs no row in the map. But if only the last measurements have none, and each of their modules has a true
/// hit that is left over, the map has lost its end.
fn check_end_of_map(path: &Path, measured: &[Measurement], hits: &[TrueHit]) -> Result<()> {
    let rest = &measured[measured.iter().take_while(|hit| hit.is_linked).count()..];
    let left_over = hits.iter().filter(|hit| hit.measurement.is_none()).map(|hit| hit.module);
    let left_over = HashSet::<_>::from_iter(left_over);
    let is_lost = |hit: &Measurement| !hit.is_linked && left_over.contains(&hit.module);
    if rest.is_empty() || !rest.iter().all(is_lost) {
        return Ok(());
    }
    let cause = format!(
        "the file is cut short: it lacks the last {} measurements, although their modules have true hits",
        rest.len()
    );
    Err(Error::new(path, cause))
}

/// Measurements may be cut out of an event. But if only the last are missing, and the cut runs through a layer, their
/// file has lost its end.
fn check_end_of_measurements(
    path: &Path,
    measured: &[Measurement],
    hits: &[TrueHit],
) -> Result<()> {
    let Some(Measurement { link: last, .. }) = measured.last() else { return Ok(()) };
    let is_next = |hit: &TrueHit| {
        hit.measurement == Some(measured.len() as u64) && volume_and_layer(hit.module) == last.layer
    };
    if last.hit == measured.len() as u64 - 1 && hits.iter().any(is_next) {
        let cause = format!(
            "the file is cut short: it ends within a layer, at measurement {}, and the map goes on",
            last.hit
        );
        return Err(Error::new(path, cause));
    }
    Ok(())
}

/// The collision of a primary, or 0. Older versions pack its number into the highest 12 bits, and the generation into
/// bits 16 to 23.
fn collision_of([collision, _, _, generation, _, packed]: [u64; 6]) -> u32 {
    if generation == 0 && (packed >> 16).is_multiple_of(256) {
        collision.max(packed >> 52) as u32
    } else {
        0
    }
}

fn read_barcode(row: &Row, columns: &[Option<usize>; 6]) -> Result<[u64; 6]> {
    if columns[5].is_none() && columns[..5].contains(&None) {
        let parts = BARCODE[..5].join("`, `");
        return Err(row.error(format!("the header has neither `particle_id` nor all of `{parts}`")));
    }
    let mut barcode = [0; 6];
    for (part, column) in barcode.iter_mut().zip(columns) {
        *part = column.map_or(Ok(0), |column| row.identifier(column))?;
    }
    Ok(barcode)
}
