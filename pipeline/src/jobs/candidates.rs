//! Writes the candidates that come before a selector as a table, with their features and their labels.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use gainsmith_files::check_output;
use gainsmith_files::columnar::{Cell, Rows, TableDraft, TableFormat, Type};
use gainsmith_reco::{Feature, Labelled};

use crate::chain::{Events, in_order, too_dense};
use crate::outputs::has_columns;
use crate::progress::Steps;
use crate::{Error, FinderOptions, Progress, Result, Setup, Site};

/// What [`candidates`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// Folders of events with truth.
    pub data: Vec<PathBuf>,
    /// The detector and the field that the events were recorded in.
    pub setup: Setup,
    /// The chain. Its classifiers work at the places before this one.
    pub finder: FinderOptions,
    /// The place whose candidates are written.
    pub place: Site,
    /// The features to write. If there are none, it is the place's whole catalogue.
    pub features: Vec<String>,
    /// The table, as CSV or Parquet.
    pub out: PathBuf,
}

/// What a table of candidates holds.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Written {
    /// The names of its features.
    pub features: Vec<String>,
    /// The number of events.
    pub events: usize,
    /// The number of candidates.
    pub rows: usize,
    /// The number of true ones among them.
    pub true_rows: usize,
}

/// Writes a row for each candidate of every event, or nothing.
pub fn candidates(options: &Options, progress: &dyn Progress) -> Result<Written> {
    let Options { data, setup, finder, place, out, .. } = options;
    let (names, positions): (Vec<_>, Vec<_>) =
        options.features()?.into_iter().map(|Feature { name, position }| (name, position)).unzip();
    let mut columns = Vec::from_iter(names.iter().map(|name| (name.clone(), Type::Single)));
    let others = [("label", Type::Integer), ("weight", Type::Single), ("event", Type::Integer)];
    columns.extend(others.map(|(name, kind)| (name.to_owned(), kind)));

    let setup = setup.load(progress)?;
    let folders = data.iter().map(|path| Events::open(path, &setup)).collect::<Result<Vec<_>>>()?;
    let first = folders
        .first()
        .ok_or_else(|| Error::options("there are no events to take candidates from"))?;
    if let Some(events) = folders.iter().find(|events| !events.folder.has_truth()) {
        let cause = "has no truth, from which the candidates would get their labels";
        return Err(Error::unsuitable(events.folder.path().display(), cause));
    }
    let inputs = setup.spec.files().into_iter().chain(finder.files());
    let inputs = inputs.chain(folders.iter().flat_map(|events| events.folder.files().cloned()));
    check_output(out, inputs, |path| has_columns(path, &columns))?;
    let mut table = TableDraft::new(out, &columns)?;

    let mut conditions = setup.conditions(&first.folder, None);
    let mut tables = setup.chain_tables(finder, Some(first), &mut conditions, progress)?;
    tables.check_site(*place).map_err(Error::options)?;
    tables.seeding.selector.end_before(*place);
    let chains =
        Vec::from_iter((0..rayon::current_num_threads()).map(|_| Mutex::new(tables.chain())));
    let work = |worker: usize, &(events, number): &(&Events, u64)| {
        let read = events.load(number, true)?;
        let truth = read.truth.expect("it was asked for")?;
        let mut chain = chains[worker].lock().unwrap_or_else(PoisonError::into_inner);
        let all =
            chain.labelled((&read.event, &truth), &tables.prompt_physics, (*place, &positions));
        let all = all.map_err(|why| too_dense(&events.folder, number, why))?;
        let rows = Rows::new(
            TableFormat::of(out),
            &columns,
            all.iter().flat_map(|one| cells(one, number)),
        );
        events.warn_of(&read.warnings, progress);
        Ok((rows, all.iter().filter(|one| one.is_true).count()))
    };
    let all = Vec::from_iter(
        folders
            .iter()
            .flat_map(|events| events.numbers().into_iter().map(move |number| (events, number))),
    );
    let (steps, mut written) = (
        Steps::begin(progress, all.len() as u64),
        Written { features: names, ..Written::default() },
    );
    in_order(&all, work, |(rows, true_rows)| {
        (written.events, written.true_rows) = (written.events + 1, written.true_rows + true_rows);
        steps.reach(written.events as u64);
        Ok(table.append_rows(rows)?)
    })?;
    written.rows = table.rows() as usize;
    table.finish()?.commit()?;
    Ok(written)
}

impl Options {
    fn features(&self) -> Result<Vec<Feature>> {
        let (place, catalogue) = (self.place, self.place.catalogue());
        if self.features.is_empty() {
            return Ok(catalogue);
        }
        let find = |(at, name): (usize, &String)| {
            if self.features[..at].contains(name) {
                return Err(Error::options(format!("the feature `{name}` is named twice")));
            }
            catalogue.iter().find(|feature| feature.name == *name).cloned().ok_or_else(|| {
                let all =
                    Vec::from_iter(catalogue.iter().map(|feature| &feature.name[..])).join(", ");
                Error::options(format!("the {place} have no feature `{name}`, but {all}"))
            })
        };
        self.features.iter().enumerate().map(find).collect()
    }
}

fn cells(
    Labelled { features, is_true, weight }: &Labelled,
    event: u64,
) -> impl Iterator<Item = Cell> {
    let others = [u64::from(*is_true).into(), Cell::Single(*weight as f32), event.into()];
    features.iter().copied().map(Cell::Single).chain(others)
}
