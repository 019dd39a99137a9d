//! The automaton, on the CPU or on a card.

use gainsmith_events::{Event, Folder};
use gainsmith_kernels::{Target, find};
use gainsmith_reco::tables::Tables;
use gainsmith_reco::{Finder, Found};

use crate::{Error, Result};

pub(crate) enum Automaton<'a> {
    Cpu(Box<Finder<'a>>),
    Card(find::Finder<'a>),
}

impl<'a> Automaton<'a> {
    /// `None` stands for the CPU, which takes one event at a time.
    pub fn new(card: Option<&Target>, tables: &'a Tables, in_flight: usize) -> Result<Self> {
        Ok(match card {
            Some(card) => Self::Card(find::Finder::new(card, tables, in_flight)?),
            None => Self::Cpu(Box::new(Finder::new(tables))),
        })
    }

    /// The n-tuplets of each of these events of a folder.
    pub fn find(&mut self, folder: &Folder, events: &[&Event]) -> Result<Vec<Found>> {
        let outcomes = match self {
            Self::Cpu(finder) => events.iter().map(|event| finder.find(event)).collect(),
            Self::Card(finder) => finder.find(events)?,
        };
        let refuse = |event: &Event, why| {
            let cause = format!("event {} is refused: {why}", event.number);
            Error::unsuitable(folder.path().display(), cause)
        };
        let named = outcomes.into_iter().zip(events);
        named.map(|(outcome, event)| outcome.map_err(|why| refuse(event, why))).collect()
    }
}
