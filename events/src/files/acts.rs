//! The files of ACTS's CSV writers.

use std::path::Path;

use gainsmith_files::{Error, Result, Row, Source};
use gainsmith_tracking::Vector3;

use super::{Particles, USUAL_MASS, check_place, read_rows, unknown_module};
use crate::event::PIXEL_VARIANCE;
use crate::geometry::volume_and_layer;
use crate::truth::Link;
use crate::{Geometry, Hit, Truth};

/// Room for the most hits that an event may have.
const MAX_BYTES: u64 = 512 << 20;
/// A particle is these five columns together, or in older versions the last alone.
const BARCODE: [&str; 6] = [
    "particle_id_pv",
    "particle_id_sv",
    "particle_id_part",
    "particle_id_gen",
    "particle_id_subpart",
    "particle_id",
];

pub(super) fn hits(
    path: &Path,
    geometry: &Geometry,
    mut add: impl FnMut(&Row, Hit) -> Result<()>,
) -> Result<Vec<String>> {
    let names = ["measurement_id", "geometry_id", "local0", "local1", "var_local0", "var_local1"];
    read_rows(
        measurements(path)?,
        (names, ["global_x", "global_y", "global_z"]),
        |row, &[id, module, loc0, loc1, var0, var1], global| {
            let (id, module_id) = (row.integer(id)?, row.identifier(module)?);
            let named = |error: Error| error.about(format_args!("hit {id}"));
            let (mut local, variance) = (
                row.numbers_at(&[loc0, loc1]).map_err(named)?,
                row.numbers_at(&[var0, var1]).map_err(named)?,
            );
            for (k, column) in [var0, var1].into_iter().enumerate() {
                if variance[k] < 0.0 {
                    return Err(row.error_in(column, format!("hit {id} has a negative variance")));
                }
                local[k] = if variance[k] == 0.0 { 0.0 } else { local[k] };
            }
            if variance == [0.0; 2] {
                return Err(row.error_in(
                    var0,
                    format!("hit {id} measures neither coordinate: both its variances are 0"),
                ));
            }
            let module = geometry
                .module_with(module_id)
                .ok_or_else(|| unknown_module(row, module, id, module_id))?;
            let hit = Hit { id, module, local, variance };
            if let [Some(x), Some(y), Some(z)] = *global {
                let stated = Vector3::from(row.numbers_at(&[x, y, z]).map_err(named)?);
                if stated != Vector3::zeros() && geometry.is_pixel(&hit) {
                    check_place(row, geometry, &hit, stated)?;
                }
            }
            add(row, hit)
        },
    )
}

pub(super) fn truth<'a>(
    file: impl Fn(&str) -> Result<&'a Path>,
    warnings: &mut Vec<String>,
) -> Result<Truth> {
    let mut particles = Particles::new();
    let [pv, sv, part, generation, subpart, whole] = BARCODE;
    let names = (
        ["vx", "vy", "vz", "px", "py", "pz", "q"],
        [pv, sv, part, generation, subpart, whole, "m"],
    );
    warnings.extend(read_rows(
        Source::open(file("particles")?)?,
        names,
        |row, columns, [barcode @ .., mass]| {
            let mass = mass.map_or(Ok(USUAL_MASS), |column| row.number(column))?;
            particles.add(row, read_barcode(row, barcode)?, columns, (mass, 0))
        },
    )?);

    let mut owners = Vec::new();
    warnings.extend(read_rows(
        Source::open(file("hits")?)?,
        (["geometry_id"], BARCODE),
        |row, _, barcode| {
            owners.push(particles.owner(read_barcode(row, barcode)?));
            Ok(())
        },
    )?);

    // Each is noise until the map says otherwise.
    let mut measured = Vec::new();
    let names = (["measurement_id", "geometry_id", "var_local1"], []);
    read_rows(measurements(file("measurements")?)?, names, |row, &[id, module, variance], []| {
        let (layer, variance) = (volume_and_layer(row.identifier(module)?), row.number(variance)?);
        let is_pixel = variance > 0.0 && variance < PIXEL_VARIANCE;
        measured.push((
            Link { hit: row.integer(id)?, particle: None, layer, is_pixel, weight: None },
            false,
        ));
        Ok(())
    })?;
    measured.sort_by_key(|(link, _)| link.hit);

    let mut links = Vec::new();
    let names = (["measurement_id", "hit_id"], []);
    warnings.extend(read_rows(
        Source::open(file("measurement-simhit-map")?)?,
        names,
        |row, &[id, hit], []| {
            let particle = *owners.get(row.integer(hit)? as usize).ok_or_else(|| {
                row.error_in(hit, format!("the event's `hits` have only {} rows", owners.len()))
            })?;
            // A measurement that was cut out of the event needs no truth.
            if let Ok(index) =
                measured.binary_search_by_key(&row.integer(id)?, |(link, _)| link.hit)
            {
                measured[index].1 = true;
                links.push(Link { particle, ..measured[index].0 });
            }
            Ok(())
        },
    )?);
    links.extend(measured.iter().filter(|(_, is_linked)| !is_linked).map(|(link, _)| link));
    warnings.extend(particles.doubt(file("particles")?, &links));
    Ok(Truth::new(particles.all, links, Vec::new()))
}

fn read_barcode(row: &Row, columns: &[Option<usize>; 6]) -> Result<[u64; 6]> {
    if columns[5].is_none() && columns[..5].contains(&None) {
        return Err(row.error(format!(
            "the header has neither `particle_id` nor all of `{}`",
            BARCODE[..5].join("`, `")
        )));
    }
    let mut barcode = [0; 6];
    for (part, column) in barcode.iter_mut().zip(columns) {
        *part = column.map_or(Ok(0), |column| row.identifier(column))?;
    }
    Ok(barcode)
}

fn measurements(path: &Path) -> Result<Source> {
    let source = Source::open(path)?;
    if source.foreign().is_some() {
        return Ok(source);
    }
    let mut bytes = source.read_bytes(MAX_BYTES)?;
    disarm_local_keys(&mut bytes);
    Ok(Source::from_bytes(path, bytes))
}

/// ACTS writes `local_key` as one raw byte, which can be a line feed, a comma or a quote. A row of empty
/// cells, as spreadsheets write one, has no key.
fn disarm_local_keys(bytes: &mut [u8]) {
    let after = |bytes: &[u8], start: usize, mark: u8| {
        memchr::memchr(mark, &bytes[start..]).map(|at| start + at + 1)
    };
    let Some(mut at) = after(bytes, 0, b'\n') else { return };
    let Some(column) =
        bytes[..at].split(|&byte| byte == b',').position(|name| name == b"local_key")
    else {
        return;
    };
    while let Some(key) = (0..column).try_fold(at, |at, _| after(bytes, at, b',')) {
        if let [raw, b',', next, ..] = bytes[key..]
            && next != b'"'
            && bytes[at] != b','
            && !raw.is_ascii_alphanumeric()
        {
            bytes[key] = b'0';
        }
        let Some(next) = after(bytes, key, b'\n') else { return };
        at = next;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_raw_key_becomes_a_digit_and_a_quoted_one_stays() {
        let mut bytes = *b"a,local_key,b\n1,\n,2\n3,,,4\n5,\",6\n7,\",\",8\n9,,1\n,,,\n";
        super::disarm_local_keys(&mut bytes);
        assert_eq!(&bytes, b"a,local_key,b\n1,0,2\n3,0,4\n5,0,6\n7,\",\",8\n9,,1\n,,,\n");
    }
}
