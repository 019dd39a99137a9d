//! A folder of events in CSV or Parquet, as ACTS writes them or as TrackML and ColliderML give them.

mod acts;
mod bad_modules;
mod candidates;
mod cells;
mod colliderml;
mod folder;
mod listing;
mod modules;
mod particles;
mod rows;
mod sides;
mod trackml;
mod vertices;

use gainsmith_files::{Error, Result, Row};

pub use self::bad_modules::BadModules;
pub use self::candidates::Candidates;
pub use self::cells::Cells;
pub use self::folder::Folder;
use self::folder::Layout;
pub(crate) use self::listing::file_name;
pub use self::vertices::FoundVertices;
use crate::{Event, Geometry, Hit, MAX_HITS, Truth};

impl Folder {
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
        let path = match self.layout {
            Layout::ColliderMl(_) => &self.path,
            _ => self.file(number, self.part_with_hits())?,
        };
        let mut hits = Vec::new();
        let add = |row: &Row, hit: Hit| {
            hits.push(hit);
            if hits.len() > MAX_HITS {
                let cause = format!("event {number} has more than the limit of {MAX_HITS} hits");
                return Err(row.error(cause));
            }
            Ok(())
        };
        let read = match &self.layout {
            Layout::Acts => acts::hits(path, geometry, add),
            Layout::TrackMl => trackml::hits(path, geometry, add),
            Layout::ColliderMl(dataset) => dataset.hits(number, geometry, add).map(|()| Vec::new()),
        };
        warnings.extend(self.state.check().and(read)?);
        Event::new(number, hits)
            .map_err(|id| Error::new(path, format!("two hits have the id {id}")))
    }

    /// Reads an event's hits as [`Self::event`] does, except that an event with cells need list none.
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

    /// Reads an event's truth. A detector tells better which measurements are pixels.
    pub fn truth(
        &self,
        number: u64,
        geometry: Option<&Geometry>,
        warnings: &mut Vec<String>,
    ) -> Result<Truth> {
        let truth = match &self.layout {
            Layout::Acts => acts::truth(self, number, geometry, warnings),
            Layout::TrackMl => trackml::truth(self, number, warnings),
            Layout::ColliderMl(dataset) => dataset.truth(number, geometry),
        };
        self.state.check().and(truth)
    }
}
