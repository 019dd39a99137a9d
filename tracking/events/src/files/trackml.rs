//! The files of the TrackML challenge.

use std::path::Path;

use gainsmith_files::{Result, Row, Source};
use gainsmith_physics::Vector3;

use super::folder::Folder;
use super::modules::{check_place, unknown_module};
use super::particles::{Particles, USUAL_MASS};
use super::rows::read_rows;
use crate::truth::Link;
use crate::{Geometry, Hit, Truth};

/// Its truth has no errors, so the challenge's own numbers say which hits are those of pixels.
const PIXEL_VOLUMES: [u64; 3] = [7, 8, 9];
/// By the size of the PDG code.
const MASSES: [(f64, f64); 4] =
    [(11.0, 0.000_510_999), (13.0, 0.105_658_4), (321.0, 0.493_677), (2212.0, 0.938_272_1)];

/// A hit is a point in space, and gets the variances of its module's pitch.
pub(super) fn hits(
    path: &Path,
    geometry: &Geometry,
    mut add: impl FnMut(&Row, Hit) -> Result<()>,
) -> Result<Vec<String>> {
    let names = ["hit_id", "x", "y", "z", "volume_id", "layer_id", "module_id"];
    let is_of_acts = |error: gainsmith_files::Error| {
        let is_headless = error.to_string().contains("no column `hit_id`");
        if is_headless {
            error.about("TrackML's layout, since the folder has no `measurements`")
        } else {
            error
        }
    };
    let read = read_rows(
        Source::open(path)?,
        (names, []),
        |row, &[id, x, y, z, volume, layer, module], []| {
            let (id, numbers) = (
                row.integer(id)?,
                [row.integer(volume)?, row.integer(layer)?, row.integer(module)?],
            );
            let point = Vector3::from(
                row.numbers_at(&[x, y, z])
                    .map_err(|error| error.about(format_args!("hit {id}")))?,
            );
            let known = geometry.module_numbered(numbers);
            let module = known.ok_or_else(|| {
                unknown_module(
                    row,
                    module,
                    id,
                    format_args!("{} of volume {}, layer {}", numbers[2], numbers[0], numbers[1]),
                )
            })?;
            let surface = &geometry.detector().modules()[module as usize].surface;
            let hit = Hit {
                id,
                module,
                local: surface.local(&point, &surface.frame.u).into(),
                variance: geometry.variances(module),
            };
            // Its foot on the module's plane must lie on the module too.
            let (middle, outline) =
                (geometry.module(&hit).middle(), geometry.module(&hit).outline());
            let reach = outline.iter().map(|corner| (corner - middle).norm()).fold(0.0, f64::max);
            let is_beside = (point - middle).norm() > 1.5 * reach;
            check_place(row, geometry, &hit, if is_beside { middle } else { point })?;
            add(row, hit)
        },
    );
    read.map_err(is_of_acts)
}

pub(super) fn truth(folder: &Folder, number: u64, warnings: &mut Vec<String>) -> Result<Truth> {
    let (path, mut particles) = (folder.particles(number)?, Particles::new());
    let file = |part| folder.file(number, part);
    let names =
        (["particle_id", "vx", "vy", "vz", "px", "py", "pz", "q"], ["particle_type", "nhits"]);
    warnings.extend(read_rows(
        Source::open(path)?,
        names,
        |row, [id, columns @ ..], [kind, hits]| {
            let code = kind.map_or(Ok(0.0), |column| row.number(column))?.abs();
            let mass = MASSES
                .iter()
                .find(|(known, _)| *known == code)
                .map_or(USUAL_MASS, |&(_, mass)| mass);
            let hits = hits.map_or(Ok(0), |column| row.integer(column))?;
            particles.add(row, row.identifier(*id)?, columns, (mass, hits as usize))
        },
    )?);

    let mut measured = Vec::new();
    read_rows(
        Source::open(file("hits")?)?,
        (["hit_id", "volume_id", "layer_id"], []),
        |row, &[id, volume, layer], []| {
            measured.push((row.integer(id)?, [row.integer(volume)?, row.integer(layer)?], false));
            Ok(())
        },
    )?;
    measured.sort_unstable();

    let mut links = Vec::new();
    warnings.extend(read_rows(
        Source::open(file("truth")?)?,
        (["hit_id", "particle_id"], ["weight"]),
        |row, &[id, particle], [weight]| {
            let particle = particles.owner(row.identifier(particle)?);
            let weight = weight.map(|column| row.number(column)).transpose()?;
            if let Ok(index) = measured.binary_search_by_key(&row.integer(id)?, |&(hit, ..)| hit) {
                let (hit, layer, is_labelled) = &mut measured[index];
                *is_labelled = true;
                links.push(Link {
                    hit: *hit,
                    particle,
                    layer: *layer,
                    is_pixel: PIXEL_VOLUMES.contains(&layer[0]),
                    weight,
                });
            }
            Ok(())
        },
    )?);
    let unlabelled = measured.iter().filter(|(.., is_labelled)| !is_labelled).map(|&(hit, ..)| hit);
    particles.into_truth(path, (links, unlabelled.collect()), warnings)
}
