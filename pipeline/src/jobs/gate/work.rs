//! Measures how much of the work a network does in the chain. It runs on the CPU, wherever the chain does.

use gainsmith_events::{Event, Truth};
use gainsmith_physics::Gain as _;
use gainsmith_reco::{Sample, Selector, Site, Tracks};
use gainsmith_report::chain::Work;
use gainsmith_surrogate::classifier::ClassifierFile;
use gainsmith_surrogate::table::Status;

use crate::Kind;
use crate::chain::ChainTables;
use crate::gain::{CountedGain, Gain};

/// Fewer false candidates do not show whether a selector drops any.
const FEWEST_FALSE: usize = 100;

pub(super) struct Meter<'a> {
    tables: &'a ChainTables<'a>,
    gain: CountedGain<'a>,
    selector: Option<Candidates<'a>>,
    /// The number of tracks that a network for electrons corrected, and the number that kept the plain fit.
    fits: [usize; 2],
}

/// The counts of the candidates that come before a selector.
struct Candidates<'a> {
    model: &'a ClassifierFile,
    site: Site,
    /// The chain's tables, with the classifier of any earlier site and no other.
    tables: ChainTables<'a>,
    /// The number of candidates inside the trained range, and the number outside.
    places: [usize; 2],
    /// The number of false candidates that pass, and the number that are dropped.
    fakes: [usize; 2],
}

impl<'a> Meter<'a> {
    pub fn new(model: &'a dyn Kind, gain: &'a Gain, tables: &'a ChainTables) -> Self {
        let selector = model.downcast().and_then(|model| Candidates::new(model, tables));
        Self { tables, gain: CountedGain::new(gain), selector, fits: [0; 2] }
    }

    /// Takes in an event, and the tracks that the chain made of it with the model.
    pub fn add(&mut self, event: Event, truth: Truth, tracks: &Tracks) {
        let ChainTables { physics, fit, .. } = self.tables;
        tracks.rows.iter().for_each(|row| self.fits[usize::from(!row.is_corrected())] += 1);
        if !self.gain.is_exact() {
            fit.fitter().fit(&event, &tracks.hits, &mut tracks.rows.clone(), &self.gain);
        }
        if let Some(selector) = &mut self.selector {
            let mut sample = Sample::default();
            sample.add(&fit.setup.geometry, event, truth);
            selector.add(&sample.rows(&selector.tables.chain(), physics, selector.site));
        }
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
    fn new(model: &'a ClassifierFile, whole: &ChainTables<'a>) -> Option<Self> {
        let (site, mut tables) = (Site::of(model)?, whole.clone());
        tables.seeding.selector = Selector::default();
        let earlier = Site::ALL.into_iter().take_while(|&other| other != site);
        for classifier in earlier.filter_map(|other| whole.seeding.selector.at(other)) {
            tables.seeding.selector.insert(classifier.clone());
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
