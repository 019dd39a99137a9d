//! A folder of events in CSV or Parquet, as ACTS writes them or as TrackML gave them.

mod acts;
mod candidates;
mod cells;
mod sides;
mod trackml;

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use gainsmith_files::{Error, Result, Row, Source, Table, advice};
use gainsmith_tracking::Vector3;

pub use self::candidates::Candidates;
pub use self::cells::Cells;
pub use self::sides::Sides;
use crate::truth::Link;
use crate::{Event, Geometry, Hit, MAX_HITS, Particle, Truth};

/// The files of an event that are read, by what follows its number.
const PARTS: [&str; 6] =
    ["measurements", "cells", "measurement-simhit-map", "hits", "particles", "truth"];
/// What follows the part. pandas's manual names a file that is compressed within `.parquet.gzip`.
const ENDINGS: [&str; 6] = ["csv", "csv.gz", "parquet", "pq", "parquet.gz", "parquet.gzip"];
/// A hit that lies further than this from where its module puts it belongs to another detector, mm.
const MISPLACED: f64 = 2.0;
/// That of the pion, for a particle whose file gives none.
const USUAL_MASS: f64 = 0.139_570_39;

/// The files `eventNNNNNNNNN-PART.csv` of a folder, gzipped or not, or the same in `.parquet`.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    events: BTreeMap<u64, BTreeMap<&'static str, PathBuf>>,
    is_acts: bool,
}

impl Folder {
    /// Lists a folder. One without events is an error.
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable =
            |error| Error::new(path, format!("cannot read it as a folder of events: {error}"));
        let mut events = BTreeMap::<_, BTreeMap<_, _>>::new();
        for entry in std::fs::read_dir(path).map_err(unreadable)? {
            let file = entry.map_err(unreadable)?.path();
            let Some((number, part)) = number_and_part(&file) else { continue };
            if let Some(other) = events.entry(number).or_default().insert(part, file.clone()) {
                let [first, second] = if other < file { [other, file] } else { [file, other] };
                return Err(Error::new(
                    second,
                    format!("is of the same event as {}: remove one", first.display()),
                ));
            }
        }
        if events.is_empty() {
            return Err(Error::new(
                path,
                "holds no events: no file is named like `event000000000-measurements.csv` or TrackML's `event000001000-hits.csv`",
            ));
        }
        let with = |part: &'static str| events.values().find_map(|parts| parts.get(part));
        let is_acts = with("measurements").or(with("measurement-simhit-map")).is_some()
            || with("cells").is_some_and(|file| with("hits").is_none() || cells::are_of_acts(file));
        Ok(Self { path: path.to_owned(), events, is_acts })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Those of its events, in order.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = u64> + '_ {
        self.events.keys().copied()
    }

    /// All the files that may be read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.events.values().flat_map(BTreeMap::values)
    }

    /// Whether any event has the files that say which particles left its hits.
    pub fn has_truth(&self) -> bool {
        let needed = ["particles", if self.is_acts { "measurement-simhit-map" } else { "truth" }];
        self.events.values().any(|parts| needed.iter().all(|part| parts.contains_key(part)))
    }

    /// Reads an event's hits, and opens no file of truth.
    pub fn event(
        &self,
        number: u64,
        geometry: &Geometry,
        warnings: &mut Vec<String>,
    ) -> Result<Event> {
        if self.has_only_cells(number) {
            let name = file_name(number, "measurements");
            let cause = format!("has no file `{name}`, and its cells are not used");
            return Err(Error::new(&self.path, cause));
        }
        let path = self.file(number, if self.is_acts { "measurements" } else { "hits" })?;
        let mut hits = Vec::new();
        let add = |row: &Row, hit: Hit| {
            hits.push(hit);
            if hits.len() > MAX_HITS {
                Err(row.error(format!("event {number} has more than the limit of {MAX_HITS} hits")))
            } else {
                Ok(())
            }
        };
        warnings.extend(if self.is_acts {
            acts::hits(path, geometry, add)?
        } else {
            trackml::hits(path, geometry, add)?
        });
        Event::new(number, hits)
            .map_err(|id| Error::new(path, format!("two hits have the id {id}")))
    }

    /// The same, but an event that has cells need list no hits.
    pub fn listed(
        &self,
        number: u64,
        geometry: &Geometry,
        warnings: &mut Vec<String>,
    ) -> Result<Event> {
        if self.has_only_cells(number) {
            return Ok(Event { number, hits: Vec::new() });
        }
        self.event(number, geometry, warnings)
    }

    /// Reads an event's cells. It has none without their file, or in TrackML's layout.
    pub fn cells(
        &self,
        number: u64,
        geometry: &Geometry,
        warnings: &mut Vec<String>,
    ) -> Result<Cells> {
        match self.file(number, "cells") {
            Ok(path) if self.is_acts => Cells::read(Source::open(path)?, geometry, warnings),
            _ => Ok(Cells::default()),
        }
    }

    /// Reads an event's truth.
    pub fn truth(&self, number: u64, warnings: &mut Vec<String>) -> Result<Truth> {
        let file = |part: &str| self.file(number, part);
        if self.is_acts { acts::truth(file, warnings) } else { trackml::truth(file, warnings) }
    }

    fn has_only_cells(&self, number: u64) -> bool {
        let has = |part| self.file(number, part).is_ok();
        self.is_acts && has("cells") && !has("measurements")
    }

    fn file(&self, number: u64, part: &str) -> Result<&Path> {
        let file = self.events.get(&number).and_then(|parts| parts.get(part));
        file.map(PathBuf::as_path).ok_or_else(|| {
            Error::new(&self.path, format!("has no file `{}`", file_name(number, part)))
        })
    }
}

pub(crate) fn file_name(number: u64, part: &str) -> String {
    format!("event{number:09}-{part}.csv")
}

fn number_and_part(file: &Path) -> Option<(u64, &'static str)> {
    let name = file.file_name()?.to_str()?.to_ascii_lowercase();
    let (stem, _) = name.split_once('.').filter(|(_, ending)| ENDINGS.contains(ending))?;
    let (number, part) = stem.strip_prefix("event")?.split_once('-')?;
    Some((number.parse().ok()?, PARTS.into_iter().find(|known| *known == part)?))
}

/// Gives each row of a table to `take`, with the positions of the columns that it must have and of
/// those that it may have. A header alone is a table of no rows. Returns the table's warnings.
fn read_rows<const N: usize, const M: usize>(
    source: Source,
    (required, optional): ([&str; N], [&str; M]),
    mut take: impl FnMut(&Row, &[usize; N], &[Option<usize>; M]) -> Result<()>,
) -> Result<Vec<String>> {
    let read = || {
        let Some(mut table) = Table::unless_empty(source, &required)? else {
            return Ok(Vec::new());
        };
        let (required, optional) =
            (table.columns(required)?, optional.map(|name| table.column(name).ok()));
        table.select(required.into_iter().chain(optional.into_iter().flatten()));
        while let Some(row) = table.next_row()? {
            row.check_against_header()?;
            take(&row, &required, &optional)?;
        }
        Ok(table.warnings())
    };
    // Nobody can state the dialect of an event's files.
    let (offered, possible) =
        (advice::STATE_DECIMAL_MARK, "save it with decimal points and no separators of thousands");
    let warnings = read().map_err(|error: Error| error.advising(offered, possible))?;
    Ok(warnings.iter().map(|warning| warning.replace(offered, possible)).collect())
}

/// Particles, and the position of each by its key.
struct Particles<K> {
    all: Vec<Particle>,
    positions: HashMap<K, u32>,
    /// The true hits of particles that are not among them.
    orphans: usize,
}

impl<K: Hash + Eq + Default> Particles<K> {
    fn new() -> Self {
        Self { all: Vec::new(), positions: HashMap::new(), orphans: 0 }
    }

    /// The position of the particle that left a true hit. A key of zeros stands for noise.
    fn owner(&mut self, key: K) -> Option<u32> {
        let position = self.positions.get(&key).copied();
        self.orphans += usize::from(position.is_none() && key != K::default());
        position
    }

    /// A warning if hits count as noise, or not at all, because the files of truth do not go together.
    fn doubt(&self, path: &Path, links: &[Link]) -> Option<String> {
        let cause = match self.orphans {
            0 if self.all.is_empty() || links.iter().any(|link| link.particle.is_some()) => {
                return None;
            }
            0 => "no measurement belongs to any of these particles".to_owned(),
            count => format!(
                "{count} true hits are of particles that are not listed here, and count as noise"
            ),
        };
        Some(Error::new(path, cause).to_string())
    }

    /// From the columns of its vertex, momentum and charge.
    fn add(
        &mut self,
        row: &Row,
        key: K,
        columns: &[usize; 7],
        (mass, hits): (f64, usize),
    ) -> Result<()> {
        let [vx, vy, vz, px, py, pz, charge] = row.numbers_at(columns)?;
        if self.positions.insert(key, self.all.len() as u32).is_some() {
            return Err(row.error("this particle is listed twice"));
        }
        self.all.push(Particle {
            vertex: Vector3::new(vx, vy, vz),
            momentum: Vector3::new(px, py, pz),
            charge,
            mass,
            hits,
        });
        Ok(())
    }
}

fn unknown_module(row: &Row, column: usize, id: u64, module: impl std::fmt::Display) -> Error {
    row.error_in(column, format!("hit {id} lies on module {module}, which the detector has not"))
}

fn check_place(row: &Row, geometry: &Geometry, hit: &Hit, stated: Vector3<f64>) -> Result<()> {
    let distance = (geometry.position(hit) - stated).norm();
    if distance > MISPLACED {
        return Err(row.error(format!("hit {} lies {distance:.1} mm from where the detector has it: are these events of that detector?", hit.id)));
    }
    Ok(())
}
