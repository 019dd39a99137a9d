//! A classifier as a [`Kind`].

use gainsmith_files::Result;
use gainsmith_graph::Graph;
use serde_json::{Value, json};

use super::{ClassifierFile, Decision, Signal, WorkingPoint};
use crate::kind::{Classification, Harness, Predictions, Template, percent};
use crate::table::Column;
use crate::{Body, Inputs, Kind, ModelCard, Stage};

const TEMPLATES: &[(&str, &str)] = &[
    ("header.cuh", include_str!("header.cuh")),
    ("classifier.cuh", include_str!("classifier.cuh")),
    ("cuts.cuh", include_str!("cuts.cuh")),
    ("classify.cuh", include_str!("classify.cuh")),
    ("elementary.cuh", include_str!("../elementary.cuh")),
    ("ramp.cuh", include_str!("../ramp.cuh")),
];

impl Kind for ClassifierFile {
    fn subject(&self) -> &'static str {
        "a table's classes"
    }

    fn encoding(&self) -> (&'static str, Value) {
        ("classifier", json!(self.classifier.encoding))
    }

    fn body(&self) -> Body<'_> {
        Body::Networks(self.networks())
    }

    fn graph(&self, stage: Stage) -> Option<Graph> {
        self.classifier.encoding.graph(self.networks(), stage)
    }

    fn classification(&self) -> Option<&dyn Classification> {
        Some(self)
    }

    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn rewritten(&self) -> Result<Vec<u8>> {
        Ok(Self::new(self.classifier.encoding.clone(), self.networks(), self.card.clone())?.bytes)
    }

    fn columns(&self) -> Option<[&[Column]; 2]> {
        Some([self.classifier.inputs(), &self.classifier.encoding.targets])
    }

    fn classes(&self) -> &[i32] {
        self.classifier.classes()
    }

    fn outputs(&self) -> Vec<String> {
        Decision::columns(self.classes())
    }

    fn encode(&self, inputs: Inputs) -> Vec<u8> {
        self.classifier.encode(inputs.values())
    }

    fn predict(&self, inputs: Inputs) -> Predictions {
        Decision::predictions(&self.classifier.classify(inputs.values()))
    }

    fn template(&self) -> Template {
        let model = &self.classifier;
        let has_efficiency = model.working_point().has_efficiency();
        Template {
            default_name: "classifier",
            offers: "classify warp_classify",
            files: TEMPLATES,
            values: json!({
                "encoding": model.encoding,
                "features": model.encoding.features.tails.len(),
                "ranks": Vec::from_iter(model.ranks()),
                "first_class": model.encoding.first_class(),
                "signal": model.encoding.signal.classes(),
                "signal_places": model.encoding.signal.places(model.classes()),
                "wanted": has_efficiency.then(|| percent(model.working_point().efficiency)),
                "tested": self.card.rates().filter(|_| has_efficiency),
            }),
        }
    }

    fn harness(&self) -> Box<dyn Harness + '_> {
        Box::new(self)
    }
}

impl Classification for ClassifierFile {
    fn signal(&self) -> &Signal {
        &self.classifier.encoding.signal
    }

    fn working_point(&self) -> &WorkingPoint {
        self.classifier.working_point()
    }

    fn classify(&self, rows: &[f32]) -> Vec<Decision> {
        self.classifier.classify(rows)
    }

    fn margins(&self, rows: &[f32]) -> Vec<i32> {
        self.classifier.margins(rows)
    }

    fn stages(&self, rows: &[f32]) -> [Vec<f32>; 3] {
        let networks = self.networks();
        let log_odds = |outputs: Vec<f32>| {
            outputs
                .chunks(networks.integer.outputs())
                .map(|row| self.classifier.log_odds(row))
                .collect()
        };
        networks.infer(&self.classifier.encode(rows)).map(log_odds)
    }
}
