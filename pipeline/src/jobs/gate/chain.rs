//! Reconstructs the same events with a model and without it, and evaluates the model by the final tracks.

use std::collections::HashSet;

use gainsmith_events::Hit;
use gainsmith_reco::electron::Network;
use gainsmith_reco::{Classifier, Selector};
use gainsmith_report::chain::{Circumstances, Judge};

use super::options::{InChain, Options};
use super::work::Meter;
use crate::chain::{BATCH, Engine, Events, fingerprint, is_training_data, read_network, summaries};
use crate::fit::Kernel;
use crate::gain::Gain;
use crate::{
    Error, Evaluation, FinderOptions, Kind, Matching, ParticleKind, Progress, Result, TrackReport,
    device,
};

impl InChain {
    pub(super) fn evaluate(
        &self,
        options: &Options,
        model: &dyn Kind,
        progress: &dyn Progress,
    ) -> Result<Evaluation> {
        let (limits, is_gain) = (options.config.limits(), model.columns().is_none());
        limits.check_chain(model).map_err(|invalid| options.config.locate(invalid))?;
        let files = [Some(&*options.model), options.baseline.as_deref()];
        let [new_gain, old_gain] = files.map(|file| Gain::read(file.filter(|_| is_gain)));
        let gains = [new_gain?, old_gain?];

        let setup = self.setup.load(progress)?;
        let folders = options.data.files.iter().map(|path| Events::open(path, &setup));
        let folders = folders.collect::<Result<Vec<_>>>()?;
        let first =
            folders.first().ok_or_else(|| Error::options("there are no events to judge on"))?;
        let gpu = device::gpu_target(self.device, progress)?;
        let mut conditions = setup.conditions(&first.folder, gpu.as_ref());
        conditions.data = options.data.names().join(", ");
        let for_electrons = Network::of(model).is_some();
        let mut finder = FinderOptions { tuning: self.tuning.clone(), ..FinderOptions::default() };
        finder.wanted.particle =
            if for_electrons { ParticleKind::Electron } else { ParticleKind::Pion };
        let (tuned, ..) = setup.plain_tables(&finder, Some(first), &mut conditions, progress)?;
        let (mut tables, mut site) = ([tuned.clone(), tuned], None);
        for (tables, file) in tables.iter_mut().zip(files).filter(|_| !is_gain) {
            match file {
                _ if for_electrons => {
                    tables.fit.ckf.network = file.map(read_network).transpose()?
                }
                Some(file) => _ = site.get_or_insert(tables.select_with(file, self.place)?),
                None => tables.seeding.selector = Selector::default(),
            }
        }
        if self.place.is_some() && site.is_none() {
            return Err(Error::unsuitable(
                options.model.display(),
                "it is no selector, so it has no place",
            ));
        }
        let classifiers = tables.iter().flat_map(|side| side.seeding.selector.classifiers());
        let classifiers = Vec::from_iter(classifiers.map(Classifier::model));
        let networks = tables
            .iter()
            .flat_map(|side| &side.fit.ckf.network)
            .map(|network| network.model() as &dyn Kind);
        let trained = Vec::from_iter(classifiers.iter().copied().chain(networks));
        let engine = |k: usize| {
            // The chain's own fit is linearised otherwise than a gain's, which must not count against the gain.
            let is_reference = is_gain && matches!(gains[k], Gain::Exact);
            let kernel = if is_reference { Kernel::Phased } else { Kernel::Tuned };
            Engine::new(&tables[k], &gains[k], gpu.as_ref(), kernel, BATCH)
        };
        let (mut engines, mut evaluator) = ([engine(0)?, engine(1)?], Judge::default());
        let (mut meter, mut seen) = (Meter::new(site, &gains[0], &tables[0]), HashSet::new());
        let mut baseline = TrackReport::new(conditions.clone(), Matching::Tracks);

        for events @ Events { folder, .. } in &folders {
            for batch in events.batches(true, progress) {
                for mut read in batch? {
                    let (truth, event) = (read.truth.take(), &read.event);
                    let fingerprint = fingerprint(&setup.geometry, event);
                    if trained.iter().any(|&model| is_training_data(model, event, &fingerprint)) {
                        evaluator.leave_out();
                        continue;
                    }
                    if event.hits.iter().any(Hit::is_2d) && !seen.insert(fingerprint) {
                        evaluator.pass_over_copy();
                        continue;
                    }
                    let truth = truth.expect("it was asked for")?;
                    let candidates = meter.candidates(event, &truth);
                    if meter.are_training_rows(&candidates) {
                        evaluator.leave_out();
                        continue;
                    }
                    let [new, old] = engines.each_mut().map(|engine| engine.run(folder, &[&read]));
                    let made = [new?.remove(0), old?.remove(0)];
                    let hits = made.each_ref().map(|made| made.tracks.hits_in(event));
                    let tracks = [0, 1].map(|k| summaries(&hits[k], &made[k].tracks.rows));
                    let seconds = |k: usize| made[k].seconds.iter().map(|(_, stage)| stage).sum();
                    let lacks = |hit| {
                        let cause = format!(
                            "the truth of event {} lacks the measurement {hit}",
                            event.number
                        );
                        Error::unsuitable(folder.path().display(), cause)
                    };
                    evaluator
                        .add(&truth, [0, 1].map(|k| (&tracks[k][..], seconds(k))))
                        .map_err(lacks)?;
                    baseline.add((&setup.geometry, &setup.field), event, &tracks[1], Some(&truth));
                    meter.add(event, &candidates, &made[0].tracks);
                }
            }
        }
        let usual = if is_gain {
            "the closed form"
        } else if for_electrons {
            "the plain fit"
        } else {
            "the cuts alone"
        };
        let against = files[1].map_or(usual.to_owned(), |file| file.display().to_string());
        let unseen = classifiers.iter().all(|classifier| !classifier.card().events.is_empty());
        let failed_self_check =
            baseline.checks().into_iter().find(|check| !check.passed).map(|check| check.name);
        let circumstances =
            Circumstances { conditions, against, failed_self_check, work: meter.finish(), unseen };
        Ok(evaluator.finish(model, &limits, circumstances))
    }
}
