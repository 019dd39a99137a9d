//! Takes events to their tracks, on the CPU or on a card.

use std::time::Instant;

use gainsmith_events::{Event, Folder};
use gainsmith_kernels::{Target, chain, fit};
use gainsmith_reco::{Chain, Finder, Found, HitFitter, Overflow, Reconstruction, STAGES};

use super::{Finding, LoadedSetup};
use crate::gain::{CountedGain, Gain};
use crate::{Error, Result};

pub(crate) enum Engine<'a> {
    /// The automaton, and then the CPU's fit of its n-tuplets.
    Pixels(Automaton<'a>, HitFitter<'a>),
    /// The whole chain.
    Cpu(Box<Chain<'a>>, &'a Gain),
    Gpu(chain::Chain),
}

pub(crate) enum Automaton<'a> {
    Cpu(Box<Finder<'a>>),
    Gpu(chain::Chain),
}

impl<'a> Automaton<'a> {
    /// `None` stands for the CPU, which takes one event at a time.
    pub fn new(card: Option<&Target>, finding: &'a Finding, in_flight: usize) -> Result<Self> {
        Ok(match card {
            Some(Target::Gpu(gpu)) => {
                Self::Gpu(chain::Chain::without_fit(gpu, &finding.tables(), in_flight)?)
            }
            _ => Self::Cpu(Box::new(Finder::new(&finding.automaton))),
        })
    }

    /// The n-tuplets of each of these events of a folder.
    pub fn find(&mut self, folder: &Folder, events: &[&Event]) -> Result<Vec<Found>> {
        let outcomes = match self {
            Self::Cpu(finder) => events.iter().map(|event| finder.find(event)).collect(),
            Self::Gpu(finder) => finder.find(events)?,
        };
        accept(folder, events, outcomes)
    }
}

impl<'a> Engine<'a> {
    /// On a card if there is one, with that kernel for the last fit and so many events in flight.
    pub fn whole(
        (loaded, finding): (&'a LoadedSetup, &'a Finding),
        gain: &'a Gain,
        card: Option<(&Target, fit::Kernel, usize)>,
    ) -> Result<Self> {
        let Some((target, kernel, in_flight)) = card else {
            let chain = Chain::new(
                &finding.automaton,
                &finding.fitting.following,
                finding.fitting.fitter(loaded),
            );
            return Ok(Self::Cpu(Box::new(chain), gain));
        };
        let (header, mut options) =
            (gain.header(), fit::Options::new(&loaded.field, HitFitter::PION_MASS));
        (options.header, options.kernel) = (header.as_ref(), kernel);
        Ok(Self::Gpu(chain::Chain::new(target, &finding.tables(), &options, in_flight)?))
    }

    /// The tracks of each of these events of a folder.
    pub fn run(&mut self, folder: &Folder, events: &[&Event]) -> Result<Vec<Reconstruction>> {
        let outcomes = match self {
            Self::Pixels(automaton, fitter) => {
                let found = automaton.find(folder, events)?;
                return Ok(events
                    .iter()
                    .zip(found)
                    .map(|(event, found)| fit_ntuplets(fitter, event, &found))
                    .collect());
            }
            Self::Cpu(chain, gain) => Vec::from_iter(events.iter().map(|event| {
                let gain = CountedGain::new(gain);
                let mut made = chain.reconstruct(event, &gain)?;
                made.counts.extend(gain.counts());
                Ok(made)
            })),
            Self::Gpu(chain) => chain.reconstruct(events)?,
        };
        accept(folder, events, outcomes)
    }
}

fn fit_ntuplets(fitter: &HitFitter, event: &Event, found: &Found) -> Reconstruction {
    let (mut made, start) = (Reconstruction::default(), Instant::now());
    (made.tracks, made.counts) =
        (fitter.fit_ntuplets(event, found), found.counts.named().collect());
    made.seconds = STAGES
        .into_iter()
        .zip(found.seconds)
        .chain([("fit", start.elapsed().as_secs_f64())])
        .collect();
    made
}

/// Fails with the first event that was refused.
fn accept<T>(
    folder: &Folder,
    events: &[&Event],
    outcomes: Vec<chain::Outcome<T>>,
) -> Result<Vec<T>> {
    let refuse = |event: &Event, why: Overflow| {
        Error::unsuitable(
            folder.path().display(),
            format!("event {} is refused: {why}", event.number),
        )
    };
    outcomes
        .into_iter()
        .zip(events)
        .map(|(outcome, event)| outcome.map_err(|why| refuse(event, why)))
        .collect()
}
