//! Measures how much of the work a gain or a selector does in the chain. It runs on the CPU, wherever the chain does.

use std::sync::atomic::{AtomicUsize, Ordering};

use gainsmith_events::{Event, Truth};
use gainsmith_physics::{Gain, GainMatrix, Measurement, State};
use gainsmith_reco::tables::Tables;
use gainsmith_reco::{Sample, Selector, Site, Tracks};
use gainsmith_report::chain::Work;
use gainsmith_surrogate::classifier::ClassifierFile;
use gainsmith_surrogate::table::Status;
use gainsmith_surrogate::{ModelFile, Surrogate};

use crate::Kind;
use crate::chain::{Finding, LoadedSetup};

/// Fewer false candidates do not show whether a selector drops any.
const FEWEST_FALSE: usize = 100;

pub(super) struct Meter<'a> {
    loaded: &'a LoadedSetup<'a>,
    finding: &'a Finding,
    gain: Option<Fallbacks<'a>>,
    selector: Option<Candidates<'a>>,
}

/// A gain that counts its 2D updates. A 1D update is none of a network's business.
struct Fallbacks<'a> {
    surrogate: &'a Surrogate,
    /// Those by the network, and those by the closed form.
    updates: [AtomicUsize; 2],
}

/// Counts of what comes before a selector.
struct Candidates<'a> {
    model: &'a ClassifierFile,
    site: Site,
    /// With the classifier of any earlier site, and no other.
    tables: Tables,
    /// Those inside the trained range, and those outside.
    places: [usize; 2],
    /// The false ones that pass, and those that are dropped.
    fakes: [usize; 2],
}

impl<'a> Meter<'a> {
    pub fn new(model: &'a dyn Kind, loaded: &'a LoadedSetup<'a>, finding: &'a Finding) -> Self {
        let gain = model.downcast::<ModelFile>().map(|file| Fallbacks {
            surrogate: &file.model().surrogate,
            updates: Default::default(),
        });
        let selector =
            model.downcast().and_then(|classifier| Candidates::new(classifier, &finding.automaton));
        Self { loaded, finding, gain, selector }
    }

    /// Takes in an event, and the tracks that the chain made of it with the model.
    pub fn add(&mut self, event: Event, truth: Truth, tracks: &Tracks) {
        if let Some(gain) = &self.gain {
            let fitter = self.finding.fitting.fitter(self.loaded);
            fitter.fit(&event, &tracks.hits, &mut tracks.rows.clone(), gain);
        }
        if let Some(selector) = &mut self.selector {
            let mut sample = Sample::default();
            sample.add(&self.loaded.geometry, event, truth);
            selector.add(&sample.rows(&selector.tables, &self.finding.physics, selector.site));
        }
    }

    pub fn finish(self) -> Work {
        let share = |[others, counted]: [usize; 2]| counted as f64 / (others + counted) as f64;
        let fakes = self.selector.as_ref().map(|selector| selector.fakes);
        Work {
            fallback: self.gain.map(|gain| share(gain.updates.map(AtomicUsize::into_inner))),
            outside: self.selector.map(|selector| share(selector.places)),
            rejected: fakes.filter(|[kept, dropped]| kept + dropped >= FEWEST_FALSE).map(share),
        }
    }
}

impl Gain for Fallbacks<'_> {
    fn gain(&self, predicted: &State, measurement: &Measurement) -> Option<GainMatrix> {
        if measurement.projection().dim() == 2 {
            let falls_back = self.surrogate.infer(predicted, measurement).is_none();
            self.updates[usize::from(falls_back)].fetch_add(1, Ordering::Relaxed);
        }
        self.surrogate.gain(predicted, measurement)
    }
}

impl<'a> Candidates<'a> {
    fn new(model: &'a ClassifierFile, automaton: &Tables) -> Option<Self> {
        let (site, mut tables) = (Site::of(model)?, automaton.clone());
        tables.selector = Selector::default();
        let earlier = Site::ALL.into_iter().take_while(|&other| other != site);
        for classifier in earlier.filter_map(|other| automaton.selector.at(other)) {
            tables.selector.insert(classifier.clone());
        }
        Some(Self { model, site, tables, places: [0; 2], fakes: [0; 2] })
    }

    /// Takes in rows of the site's features, a label and a weight.
    fn add(&mut self, rows: &[Vec<f64>]) {
        let classifier = self.model.classifier();
        let width = classifier.inputs().len();
        let inputs = Vec::from_iter(rows.iter().flat_map(|row| &row[..width]).map(|&x| x as f32));
        for (decision, row) in classifier.classify(&inputs).iter().zip(rows) {
            self.places[usize::from(decision.status != Status::Inside)] += 1;
            self.fakes[usize::from(!decision.passes())] += usize::from(row[width] == 0.0);
        }
    }
}
