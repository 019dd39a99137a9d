//! Reconstructs the same events with a model and without it, and judges the model by the final tracks.

use std::collections::HashSet;

use gainsmith_events::Hit;
use gainsmith_kernels::Target;
use gainsmith_reco::{Selector, Site};
use gainsmith_report::chain::{Circumstances, Judge};

use super::options::{InChain, Options};
use super::work::Meter;
use crate::chain::{
    BATCH, Engine, Events, Finding, Read, fingerprint, insert_classifier, is_training_data,
    summaries,
};
use crate::fit::Kernel;
use crate::gain::Gain;
use crate::{Error, Evaluation, Kind, Matching, Progress, Result, Selection, TrackReport, device};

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

        let loaded = self.setup.load(progress)?;
        let folders = options.data.files.iter().map(|path| Events::open(path, &loaded));
        let folders = folders.collect::<Result<Vec<_>>>()?;
        let first =
            folders.first().ok_or_else(|| Error::options("there are no events to judge on"))?;
        let card = device::gpu(self.device, progress)?.map(Target::Gpu);
        let mut conditions = loaded.conditions(&first.folder, card.as_ref());
        conditions.data = options.data.names().join(", ");
        let tuning = (self.tuning.as_deref(), &self.wanted, &Selection::Tuned);
        let finding = loaded.finding(tuning, Some(first), &mut conditions, progress)?;
        let mut findings = [finding.clone(), finding];
        for (Finding { automaton, .. }, file) in findings.iter_mut().zip(files).filter(|_| !is_gain)
        {
            match file {
                Some(file) => _ = insert_classifier(&mut automaton.selector, file)?,
                None => automaton.selector = Selector::default(),
            }
        }
        let selectors = findings.iter().map(|own| &own.automaton.selector);
        let classifiers =
            Vec::from_iter(selectors.flat_map(|own| Site::ALL.map(|site| own.at(site))).flatten());
        let on_gpu = card.as_ref().map(|card| (card, Kernel::Tuned, BATCH));
        let [new, old] = [0, 1].map(|k| Engine::whole((&loaded, &findings[k]), &gains[k], on_gpu));
        let (mut engines, mut judge) = ([new?, old?], Judge::default());
        let (mut meter, mut judged) = (Meter::new(model, &loaded, &findings[0]), HashSet::new());
        let mut baseline = TrackReport::new(conditions.clone(), Matching::Tracks);

        for events in &folders {
            for batch in events.batches(true, progress) {
                for Read { event, truth, .. } in batch? {
                    let fingerprint = fingerprint(&loaded.geometry, &event);
                    if classifiers.iter().any(|&own| is_training_data(own, &event, &fingerprint)) {
                        judge.leave_out();
                        continue;
                    }
                    if event.hits.iter().any(Hit::is_2d) && !judged.insert(fingerprint) {
                        judge.pass_over_copy();
                        continue;
                    }
                    let truth = truth.expect("it was asked for")?;
                    let [new, old] =
                        engines.each_mut().map(|own| own.run(&events.folder, &[&event]));
                    let made = [new?.remove(0), old?.remove(0)];
                    let hits = made.each_ref().map(|made| made.tracks.hits_in(&event));
                    let tracks = [0, 1].map(|k| summaries(&hits[k], &made[k].tracks.rows));
                    let seconds = made
                        .each_ref()
                        .map(|own| own.seconds.iter().map(|(_, seconds)| seconds).sum());
                    judge.add(&truth, [0, 1].map(|k| (&tracks[k][..], seconds[k]))).map_err(
                        |hit| {
                            let cause = format!(
                                "the truth of event {} lacks the measurement {hit}",
                                event.number
                            );
                            Error::unsuitable(events.folder.path().display(), cause)
                        },
                    )?;
                    baseline.add(
                        (&loaded.geometry, &loaded.field),
                        &event,
                        &tracks[1],
                        Some(&truth),
                    );
                    meter.add(event, truth, &made[0].tracks);
                }
            }
        }
        let usual = if is_gain { "the closed form" } else { "the cuts alone" };
        let against = files[1].map_or(usual.to_owned(), |file| file.display().to_string());
        let unseen = classifiers.iter().all(|own| !own.card().events.is_empty());
        let failed_self_check =
            baseline.checks().into_iter().find(|check| !check.passed).map(|check| check.name);
        let circumstances =
            Circumstances { conditions, against, failed_self_check, work: meter.finish(), unseen };
        Ok(judge.finish(model, &limits, circumstances))
    }
}
