//! Anybody's primary vertices.

use std::collections::BTreeMap;

use gainsmith_files::{Result, Source};

use super::folder::Folder;
use super::rows::read_rows;

/// The most vertices of one event.
const MAX_VERTICES: usize = 100_000;

/// The z of each event's vertices, in the order of their rows.
#[derive(Clone, Debug, Default)]
pub struct FoundVertices(BTreeMap<u64, Vec<f64>>);

impl FoundVertices {
    /// Reads a table with `event` and `z`, of events in this folder. Also returns the table's warnings.
    pub fn read(source: Source, folder: &Folder) -> Result<(Self, Vec<String>)> {
        let mut events = BTreeMap::from_iter(folder.numbers().map(|number| (number, Vec::new())));
        let warnings = read_rows(source, (["event", "z"], []), |row, &[event, z], []| {
            let number = row.integer(event)?;
            let cause = || format!("{} has no event {number}", folder.path().display());
            let vertices = events.get_mut(&number).ok_or_else(|| row.error_in(event, cause()))?;
            vertices.push(row.number(z)?);
            if vertices.len() > MAX_VERTICES {
                return Err(row.error(format!(
                    "event {number} has more than the limit of {MAX_VERTICES} vertices"
                )));
            }
            Ok(())
        })?;
        Ok((Self(events), warnings))
    }

    /// Those of one event.
    pub fn of(&self, event: u64) -> &[f64] {
        self.0.get(&event).map_or(&[], Vec::as_slice)
    }
}
