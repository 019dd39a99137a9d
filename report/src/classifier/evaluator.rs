//! Measures a classifier, and perhaps its baseline, as the rows go by.

use gainsmith_datasets::table::Summary;
use gainsmith_files::Invalid;
use gainsmith_graph::{Form, Program};
use gainsmith_surrogate::Kind;
use gainsmith_surrogate::classifier::{Decision, log_odds};
use gainsmith_surrogate::kind::Classification;
use gainsmith_surrogate::table::{Column, Status};
use rayon::prelude::*;

use super::metrics::{Curve, Metrics, Rates, Stage};
use super::tally::{Passing, Scores};
use crate::Limits;
use crate::repeats::{Repeats, key};
use crate::statistics::Stages;
use crate::table::position;
use crate::tally::Mean;

pub(crate) struct ClassifierEvaluator<'a> {
    model: &'a dyn Classification,
    /// The baseline, with the position in a row of each of its inputs and of the label.
    baseline: Option<(&'a dyn Classification, Vec<usize>)>,
    width: usize,
    rows: usize,
    skipped_rows: usize,
    outside: Mean,
    /// The background and the signal: at each stage of training, and then in each bin.
    stages: [[Passing; 2]; 3],
    bins: Vec<[Passing; 2]>,
    /// The repeats are kept apart for each class in each bin, so that a rare class is remembered whole.
    repeats: Vec<[Repeats; 2]>,
    scores: [Scores; 3],
    baseline_scores: Scores,
    /// The model that an INT8 network was made from, and its scores.
    source: Option<(Program, Scores)>,
    changed: f64,
    confusion: Vec<Vec<f64>>,
}

impl<'a> ClassifierEvaluator<'a> {
    /// Fails if the baseline or a threshold does not suit the model.
    pub fn new(models: &[&'a dyn Classification], limits: &Limits) -> Result<Self, Invalid> {
        let classifier = models[0];
        limits.check_bins(!classifier.working_point().axes.is_empty())?;
        let baseline = models.get(1).map(|&old| {
            if (old.classes(), old.signal()) != (classifier.classes(), classifier.signal()) {
                return Err("has other classes or another signal than the model".to_owned());
            }
            let find = |column| {
                position(column, inputs(classifier))
                    .ok_or(format!("reads `{}`, which the model does not", column.name))
            };
            let positions = inputs(old).iter().map(find).chain([Ok(inputs(classifier).len())]);
            Ok((old, positions.collect::<Result<_, _>>()?))
        });
        let (classes, bins) = (classifier.classes().len(), classifier.working_point().cuts.len());
        let source = classifier
            .card()
            .source
            .as_ref()
            .filter(|_| (classifier as &dyn Kind).networks().is_some());
        Ok(Self {
            model: classifier,
            baseline: baseline.transpose().map_err(|cause| Invalid::new("baseline", cause))?,
            width: classifier.columns().into_iter().flatten().map(<[_]>::len).sum(),
            rows: 0,
            skipped_rows: 0,
            outside: Mean::default(),
            stages: Default::default(),
            bins: vec![Default::default(); bins],
            repeats: vec![Default::default(); bins],
            scores: Default::default(),
            baseline_scores: Scores::default(),
            source: source.map(|source| (Program::new(source, Form::Thread), Scores::default())),
            changed: 0.0,
            confusion: vec![vec![0.0; classes]; classes],
        })
    }

    /// Takes in whole rows of the model's inputs, its label and perhaps its weight.
    pub fn add(&mut self, rows: &[f64]) {
        self.rows += rows.len() / self.width;
        let rows: Vec<&[f64]> =
            rows.par_chunks_exact(self.width).filter(|row| !self.is_training_data(row)).collect();
        let classifier = self.model;
        let (count, point) = (inputs(classifier).len(), classifier.working_point());
        let floats = |positions: &[usize]| {
            Vec::from_iter(rows.iter().flat_map(|row| positions.iter().map(|&at| row[at] as f32)))
        };
        let values = floats(&Vec::from_iter(0..count));
        let old = self.baseline.as_ref().map(|(baseline, positions)| {
            baseline.classify(&floats(&positions[..positions.len() - 1]))
        });
        let stages = classifier.stages(&values);
        let of_source = self.source.as_ref().map(|(source, _)| source.evaluate(&values, count));
        let class = |label: i32| classifier.classes().partition_point(|&class| class < label);
        let decisions = classifier.classify(&values);
        for (k, decision @ Decision { status, label, .. }) in decisions.iter().enumerate() {
            let truth = rows[k][count] as i32;
            let weight = rows[k].get(count + 1).copied().unwrap_or(1.0);
            let (bin, is_signal) =
                (point.bin(&values[k * count..]), classifier.signal().contains(truth));
            if let (Some((_, scores)), Some(shares)) = (&mut self.source, &of_source) {
                let each = shares.len() / rows.len();
                scores.add(
                    log_odds(
                        classifier
                            .signal()
                            .score(classifier.classes(), &shares[k * each..][..each]),
                    ),
                    is_signal,
                    weight,
                );
            }
            let log_odds = stages.each_ref().map(|all| all[k]);
            let earlier = |stage: usize| log_odds[stage] >= point.earlier_cuts[stage][bin];
            let passes = [earlier(0), earlier(1), decision.passes()];
            let old_passes = old.as_ref().is_some_and(|decisions| decisions[k].passes());
            if let Some(score) = old.as_ref().map(|decisions| decisions[k].score) {
                self.baseline_scores.add((score / (1.0 - score)).ln(), is_signal, weight);
            }
            let repeats = &mut self.repeats[bin][usize::from(is_signal)];
            let weights = [weight, repeats.add(key(&rows[k][..count]), weight)];
            for stage in 0..3 {
                self.stages[stage][usize::from(is_signal)].add(weights, passes[stage], old_passes);
                self.scores[stage].add(log_odds[stage], is_signal, weight);
            }
            self.bins[bin][usize::from(is_signal)].add(weights, passes[2], old_passes);
            self.outside.add(f64::from(*status != Status::Inside));
            self.changed += weight * f64::from(passes[0] != passes[2]);
            if let Some(taken_for) = self.confusion.get_mut(class(truth)) {
                taken_for[class(*label)] += weight;
            }
        }
    }

    pub fn end_table(&mut self, summary: &Summary) {
        self.skipped_rows += summary.skipped_rows;
    }

    fn is_training_data(&self, row: &[f64]) -> bool {
        let knows = |model: &dyn Classification, row: &[f64]| {
            model.card().fingerprints.as_ref().is_some_and(|fingerprints| fingerprints.has_row(row))
        };
        let baseline_knows = |&(baseline, ref positions): &(&dyn Classification, Vec<usize>)| {
            knows(baseline, &Vec::from_iter(positions.iter().map(|&at| row[at])))
        };
        knows(self.model, row) || self.baseline.as_ref().is_some_and(baseline_knows)
    }

    pub(super) fn metrics(self) -> Metrics {
        let (classifier, [background, signal]) = (self.model, self.stages[2]);
        let (point, total) = (classifier.working_point(), background.total() + signal.total());
        let rates = |name: String, [background, signal]: [Passing; 2], cut_rows: f64| {
            let baseline =
                self.baseline.is_some().then(|| [signal.baseline(), background.baseline()]);
            let (signal, background) = (signal.share(), background.share());
            Rates {
                name,
                efficiency: signal.value,
                efficiency_error: signal.error,
                fake_rate: background.value,
                fake_rate_error: background.error,
                signal,
                background,
                cut_rows,
                baseline,
            }
        };
        let bin =
            |k: usize| rates(point.name(k, inputs(classifier)), self.bins[k], point.signal_rows[k]);
        let by_stage = Stages::of([0, 1, 2].map(|stage| {
            let [fake_rate, efficiency] = self.stages[stage].map(|class| class.share().value);
            let (auc, roc) = self.scores[stage].curve();
            Stage { efficiency, fake_rate, auc, roc }
        }));
        let shares =
            |row: &Vec<f64>| row.iter().map(|weight| weight / row.iter().sum::<f64>()).collect();
        let mut models = [self.model].into_iter().chain(self.baseline.as_ref().map(|old| old.0));
        let label = self.model.columns().map(|[_, targets]| targets[0].name.clone());
        Metrics {
            rows: self.outside.count,
            seen_rows: self.rows - self.outside.count,
            repeated_rows: self.repeats.iter().flatten().map(|repeats| repeats.count).sum(),
            unseen: models.all(|model| {
                model.card().fingerprints.is_some() && model.card().fidelity.is_none()
            }),
            skipped_rows: self.skipped_rows,
            outside: self.outside.get(),
            inputs: inputs(classifier).iter().map(|column| column.name.clone()).collect(),
            label: label.unwrap_or_default(),
            classes: classifier.classes().to_vec(),
            signal: classifier.signal().clone(),
            has_given_cuts: !point.given.is_empty(),
            source: self
                .source
                .map(|(_, scores)| scores.curve())
                .map(|(auc, roc)| Curve { auc, roc }),
            wanted_efficiency: point.efficiency,
            overall: rates(String::new(), self.stages[2], point.signal_rows.iter().sum()),
            bins: (0..self.bins.len()).filter(|_| self.bins.len() > 1).map(bin).collect(),
            purity: signal.passed() / (signal.passed() + background.passed()),
            auc: by_stage.qat.auc,
            baseline_auc: self.baseline.is_some().then(|| self.baseline_scores.curve().0),
            by_stage,
            changed_decisions: self.changed / total,
            accuracy: self.confusion.iter().enumerate().map(|(k, row)| row[k]).sum::<f64>() / total,
            confusion: self.confusion.iter().map(shares).collect(),
        }
    }
}

fn inputs(model: &dyn Classification) -> &[Column] {
    (model as &dyn Kind).inputs()
}
