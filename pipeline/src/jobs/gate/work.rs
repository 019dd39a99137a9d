//! Measures how much of the work a network does in the chain. It runs on the CPU, wherever the chain does.

use std::collections::HashSet;

use gainsmith_events::{Event, Truth};
use gainsmith_physics::Gain as _;
use gainsmith_reco::{Classifier, Labelled, Site, Tracks};
use gainsmith_report::chain::Work;
use gainsmith_surrogate::table::Status;

use crate::chain::ChainTables;
use crate::gain::{CountedGain, Gain};

/// Fewer false candidates do not show whether a selector drops any.
const FEWEST_FALSE: usize = 100;
/// More candidates would not change its shares.
const ENOUGH: usize = 400_000;

pub(super) struct Meter<'a> {
    tables: &'a ChainTables<'a>,
    gain: CountedGain<'a>,
    selector: Option<Candidates<'a>>,
    /// The number of tracks that a network for electrons corrected, and the number that kept the plain fit.
    fits: [usize; 2],
}

/// The counts of the candidates that come before a selector.
struct Candidates<'a> {
    classifier: &'a Classifier,
    /// The chain's tables, with the classifier of any earlier site and no other.
    tables: ChainTables<'a>,
    /// The number of candidates inside the trained range, and the number outside.
    places: [usize; 2],
    /// The number of false candidates that pass, and the number that are dropped.
    fakes: [usize; 2],
}

impl<'a> Meter<'a> {
    /// `site` is that of the model, if it is a selector.
    pub fn new(site: Option<Site>, gain: &'a Gain, tables: &'a ChainTables) -> Self {
        let selector = site.and_then(|site| Candidates::new(site, tables));
        Self { tables, gain: CountedGain::new(gain), selector, fits: [0; 2] }
    }

    /// The candidates of an event that come before a selector, with its inputs, as long as any are needed.
    pub fn candidates(&self, event: &Event, truth: &Truth) -> Vec<Labelled> {
        let of = |Candidates { classifier, tables, .. }: &Candidates| {
            let inputs = (classifier.site(), classifier.positions());
            tables.chain().labelled((event, truth), &tables.prompt_physics, inputs).ok()
        };
        let is_needed = |selector: &&Candidates| {
            selector.places.iter().sum::<usize>() < ENOUGH
                || selector.classifier.model().card().fingerprints.is_some()
        };
        self.selector.as_ref().filter(is_needed).and_then(of).unwrap_or_default()
    }

    /// Whether most of them were in the table that the selector was made from. Equal rows count once, since every event
    /// has those of a model that reads only counts.
    pub fn are_training_rows(&self, candidates: &[Labelled]) -> bool {
        let card = self.selector.as_ref().map(|selector| selector.classifier.model().card());
        let Some(known) = card.and_then(|card| card.fingerprints.as_ref()) else { return false };
        let rows =
            candidates.iter().map(|one| Vec::from_iter(one.features.iter().map(|&x| f64::from(x))));
        let bits = |row: Vec<f64>| Vec::from_iter(row.into_iter().map(f64::to_bits));
        2 * HashSet::<_>::from_iter(rows.filter(|row| known.has_row(row)).map(bits)).len()
            > candidates.len()
    }

    /// Takes in an event, its candidates, and the tracks that the chain made of it with the model.
    pub fn add(&mut self, event: &Event, candidates: &[Labelled], tracks: &Tracks) {
        tracks.rows.iter().for_each(|row| self.fits[usize::from(!row.is_corrected())] += 1);
        if !self.gain.is_exact() {
            self.tables.fit.fitter().fit(event, &tracks.hits, &mut tracks.rows.clone(), &self.gain);
        }
        self.selector.iter_mut().for_each(|selector| selector.add(candidates));
    }

    pub fn finish(self) -> Work {
        let share = |[others, counted]: [usize; 2]| counted as f64 / (others + counted) as f64;
        let fakes = self.selector.as_ref().map(|selector| selector.fakes);
        Work {
            fallback: self
                .tables
                .fit
                .ckf
                .network
                .as_ref()
                .map(|_| share(self.fits))
                .or(self.gain.fallback_share()),
            outside: self.selector.map(|selector| share(selector.places)),
            rejected: fakes.filter(|[kept, dropped]| kept + dropped >= FEWEST_FALSE).map(share),
        }
    }
}

impl<'a> Candidates<'a> {
    fn new(site: Site, whole: &'a ChainTables) -> Option<Self> {
        let (classifier, mut tables) = (whole.seeding.selector.at(site)?, whole.clone());
        tables.seeding.selector.end_before(site);
        Some(Self { classifier, tables, places: [0; 2], fakes: [0; 2] })
    }

    fn add(&mut self, candidates: &[Labelled]) {
        let inputs = Vec::from_iter(candidates.iter().flat_map(|one| &one.features).copied());
        for (decision, one) in
            self.classifier.classification().classify(&inputs).iter().zip(candidates)
        {
            self.places[usize::from(decision.status != Status::Inside)] += 1;
            self.fakes[usize::from(!decision.passes())] += usize::from(!one.is_true);
        }
    }
}
