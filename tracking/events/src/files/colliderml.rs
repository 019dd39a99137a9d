//! The layout of ColliderML, which ACTS's `ParquetWriter` also writes. Each kind of table is a folder of Parquet files
//! with a row for each event, and a list in every other column.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt};
use gainsmith_files::columnar::{ListTable, TableFormat};
use gainsmith_files::{Error, Result, Row, Source, Table};

use super::modules::hit_at;
use super::particles::Particles;
use crate::truth::Link;
use crate::{Geometry, Hit, Truth};

const EVENT: &str = "event_id";
const HITS: &str = "tracker_hits";
const PARTICLES: &str = "particles";
const HIT_IDS: &str = "hit_ids";
const POINT: [&str; 3] = ["x", "y", "z"];
const MODULE: [&str; 3] = ["volume_id", "layer_id", "surface_id"];
/// The id that ACTS gives a hit of no particle.
const NO_PARTICLE: u64 = u64::MAX;

/// The tables of some events.
#[derive(Debug)]
pub(super) struct Dataset {
    hits: ListTable,
    particles: Option<ListTable>,
}

impl Dataset {
    /// Opens a folder, if it has this layout.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let open = |name, level| {
            let path = [folder.join(name), folder.join(level).join(name)]
                .into_iter()
                .find(|path| path.is_dir());
            path.map(|path| ListTable::open(&path, EVENT)).transpose()
        };
        let Some(hits) = open(HITS, "reco")? else { return Ok(None) };
        Ok(Some(Self { hits, particles: open(PARTICLES, "truth")? }))
    }

    pub fn numbers(&self) -> Vec<u64> {
        self.hits.keys().collect()
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.hits].into_iter().chain(&self.particles).flat_map(ListTable::files)
    }

    pub fn has_truth(&self) -> bool {
        self.particles.is_some() && self.hits.has_column("particle_id")
    }

    /// Reads the measurements. Each is a point in space, whose id is its first place in the list.
    pub fn hits(
        &self,
        number: u64,
        geometry: &Geometry,
        mut add: impl FnMut(&Row, Hit) -> Result<()>,
    ) -> Result<()> {
        self.for_each_measured(number, &MODULE, |row, [place, measurement]| {
            if place != measurement {
                return Ok(());
            }
            let hit = hit_at(row, &[6, 0, 1, 2, 3, 4, 5], geometry)?;
            match geometry.detector().unstated_sensor(geometry.module(&hit)) {
                None => add(row, hit),
                Some(sensor) => Err(row.error(format!(
                    "these files have no errors, and the resolution of `{sensor}` is not stated: give each volume's in a \
                     config, as `{sensor} = {{ loc0 = 0.015, loc1 = 0.015 }}` under `[generate.resolutions]`"
                ))),
            }
        })
    }

    /// Without a detector, no hit counts as a pixel's.
    pub fn truth(&self, number: u64, geometry: Option<&Geometry>) -> Result<Truth> {
        let missing = || {
            Error::new(&self.hits.files()[0], format!("has no folder `{PARTICLES}` beside its own"))
        };
        let (table, mut particles) =
            (self.particles.as_ref().ok_or_else(missing)?, Particles::new());
        let mut names = vec!["vx", "vy", "vz", "px", "py", "pz", "charge", "particle_id", "mass"];
        let knows_collisions =
            ["vertex_primary", "primary"].iter().all(|name| table.has_column(name));
        names.extend(["vertex_primary", "primary"].into_iter().filter(|_| knows_collisions));
        for_each(table, number, &names, |row| {
            let collision =
                if knows_collisions { row.integer(9)? * row.integer(10)?.min(1) } else { 0 };
            let fields = (row.number(8)?, 0, collision as u32);
            particles.add(row, row.identifier(7)?, &[0, 1, 2, 3, 4, 5, 6], fields)
        })?;

        let mut links = Vec::new();
        let names = [&MODULE[..], &["particle_id"]].concat();
        self.for_each_measured(number, &names, |row, [_, hit]| {
            let (module, id) =
                ([row.integer(3)?, row.integer(4)?, row.integer(5)?], row.identifier(6)?);
            let is_pixel = geometry.is_some_and(|geometry| {
                let hit = |module| Hit {
                    id: hit,
                    module,
                    local: [0.0; 2],
                    variance: geometry.variances(module),
                };
                geometry
                    .ids
                    .module_numbered(module)
                    .is_some_and(|module| geometry.is_pixel(&hit(module)))
            });
            let particle = if id == NO_PARTICLE { None } else { particles.owner(id) };
            links.push(Link {
                hit,
                particle,
                layer: [module[0], module[1]],
                is_pixel,
                weight: None,
            });
            Ok(())
        })?;
        // ColliderML never lists its softest secondaries, so their hits are no cause for a warning.
        particles.into_truth_with_ids(&table.files()[0], links, Vec::new(), &mut Vec::new())
    }

    /// The measurement of each place in the list that repeats an earlier one.
    pub fn repeats(&self, number: u64) -> Result<HashMap<u64, u64>> {
        let mut repeats = HashMap::new();
        self.for_each_measured(number, &[], |_, [place, measurement]| {
            repeats.extend((place != measurement).then_some((place, measurement)));
            Ok(())
        })?;
        Ok(repeats)
    }

    /// Gives `take` each hit that was measured, with its place and its measurement's id. The columns are [`POINT`] and
    /// then the named ones.
    ///
    /// The list has an element for each simulated hit. So a merged cluster's point stands once for each of its hits, and
    /// a hit that was not digitised has NaN.
    fn for_each_measured(
        &self,
        number: u64,
        names: &[&str],
        mut take: impl FnMut(&Row, [u64; 2]) -> Result<()>,
    ) -> Result<()> {
        let names = [&POINT, names].concat();
        let (mut first_places, mut unmeasured) = (HashMap::new(), None);
        for_each(&self.hits, number, &names, |row| {
            if (0..POINT.len()).all(|column| row.is_missing(column)) {
                unmeasured.get_or_insert_with(|| {
                    row.error(
                        "no hit of this event was digitised: each has NaN for `x`, `y` and `z`",
                    )
                });
                return Ok(());
            }
            let (point, place) = (row.numbers::<3>(0)?, row.integer(names.len())?);
            take(row, [place, *first_places.entry(point.map(f64::to_bits)).or_insert(place)])
        })?;
        unmeasured.filter(|_| first_places.is_empty()).map_or(Ok(()), Err)
    }
}

/// Somebody's tracks in this layout.
pub(super) struct Tracks(ListTable);

impl Tracks {
    /// Opens a folder or a file, if it has this layout.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let is_parquet = path.is_file() && TableFormat::of(path) == TableFormat::Parquet;
        let has_lists =
            is_parquet && Table::perhaps_empty(Source::open(path)?, &[], &[])?.has_column(HIT_IDS);
        (has_lists || path.is_dir()).then(|| ListTable::open(path, EVENT).map(Self)).transpose()
    }

    pub fn events(&self) -> impl Iterator<Item = u64> + '_ {
        self.0.keys()
    }

    /// Gives `take` a row for each hit of an event's tracks, and the columns of the track's place and of the hit.
    pub fn for_each_hit(
        &self,
        event: u64,
        mut take: impl FnMut(&Row, [usize; 2]) -> Result<()>,
    ) -> Result<()> {
        if self.0.has_key(event) {
            for_each(&self.0, event, &[HIT_IDS], |row| take(row, [1, 0]))?;
        }
        Ok(())
    }
}

/// Gives `take` each element of an event's lists. Its columns are the named ones, and then its place in the list.
fn for_each(
    lists: &ListTable,
    event: u64,
    names: &[&str],
    mut take: impl FnMut(&Row) -> Result<()>,
) -> Result<()> {
    let folder = lists.files()[0].parent().unwrap_or(Path::new(""));
    let missing = || Error::new(folder, format!("has no row for event {event}"));
    let mut table = lists.table(event, names)?.ok_or_else(missing)?;
    while let Some(row) = table.next_row()? {
        take(&row)?;
    }
    Ok(())
}
