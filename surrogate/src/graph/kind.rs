//! A graph as a [`Kind`].

use gainsmith_files::Result;
use gainsmith_graph::{Graph, Precision};
use serde_json::{Value, json};

use super::GraphFile;
use super::file::Rule;
use crate::classifier::{Decision, Signal, WorkingPoint, log_odds};
use crate::kind::{Classification, Harness, Predictions, Regression, Template, percent};
use crate::table::{Column, Status};
use crate::{Body, Inputs, Kind, ModelCard, Stage};

const REGRESSION: &[(&str, &str)] = &[
    ("header.cuh", include_str!("../table/header.cuh")),
    ("table.cuh", include_str!("regression.cuh")),
    ("status.cuh", include_str!("status.cuh")),
    ("infer.cuh", include_str!("../table/infer.cuh")),
];
const CLASSIFIER: &[(&str, &str)] = &[
    ("header.cuh", include_str!("../classifier/header.cuh")),
    ("classifier.cuh", include_str!("classifier.cuh")),
    ("status.cuh", include_str!("status.cuh")),
    ("cuts.cuh", include_str!("../classifier/cuts.cuh")),
    ("classify.cuh", include_str!("../classifier/classify.cuh")),
];

impl GraphFile {
    fn rule(&self) -> &Rule {
        self.interface.rule.as_ref().expect("only a graph with a rule is given out as a classifier")
    }
}

impl Kind for GraphFile {
    fn subject(&self) -> &'static str {
        if self.interface.rule.is_some() { "a table's classes" } else { "a table" }
    }

    fn encoding(&self) -> (&'static str, Value) {
        (if self.interface.rule.is_some() { "classifier" } else { "table" }, json!(self.interface))
    }

    fn body(&self) -> Body<'_> {
        Body::Graph(&self.graph)
    }

    fn graph(&self, stage: Stage) -> Option<Graph> {
        Some(
            self.card
                .source
                .as_ref()
                .filter(|_| stage == Stage::Float)
                .unwrap_or(&self.graph)
                .clone(),
        )
    }

    fn regression(&self) -> Option<&dyn Regression> {
        self.interface.rule.is_none().then_some(self)
    }

    fn classification(&self) -> Option<&dyn Classification> {
        self.interface.rule.is_some().then_some(self)
    }

    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn rewritten(&self) -> Result<Vec<u8>> {
        Ok(self.bytes.clone())
    }

    fn columns(&self) -> Option<[&[Column]; 2]> {
        Some([&self.interface.inputs, &self.interface.targets])
    }

    fn classes(&self) -> &[i32] {
        self.interface.rule.as_ref().map_or(&[], |rule| &rule.classes)
    }

    fn outputs(&self) -> Vec<String> {
        match self.classes() {
            [] => self.interface.targets.iter().map(|column| column.name.clone()).collect(),
            classes => Decision::columns(classes),
        }
    }

    fn predict(&self, inputs: Inputs) -> Predictions {
        if let Some(rule) = &self.interface.rule {
            return Decision::predictions(&self.decide(rule, inputs.values()));
        }
        let (statuses, outputs) = self.evaluate(inputs.values());
        Predictions::of_floats(outputs, statuses)
    }

    fn template(&self) -> Template {
        let takes_missing = self.graph.takes_missing();
        let mut values = json!({
            "encoding": self.interface,
            "features": self.graph.inputs(),
            "has_fp16": self.graph.has_layer_in(Precision::Fp16),
            "takes_missing": takes_missing,
            "invalid": if takes_missing { "An output is not finite. A NaN is a missing input" } else { "One is NaN or infinite, or an output is" },
            "errors": self.card.rms_errors(),
        });
        let Some(Rule { classes, signal, working_point: point }) = &self.interface.rule else {
            return Template {
                default_name: "surrogate",
                offers: "infer warp_infer",
                files: REGRESSION,
                values,
            };
        };
        (values["signal"], values["signal_places"]) =
            (json!(signal.classes()), json!(signal.places(classes)));
        values["wanted"] = json!(point.has_efficiency().then(|| percent(point.efficiency)));
        (values["tested"], values["first_class"]) =
            (json!(self.card.rates().filter(|_| point.has_efficiency())), json!(0));
        Template {
            default_name: "classifier",
            offers: "classify warp_classify",
            files: CLASSIFIER,
            values,
        }
    }

    fn harness(&self) -> Box<dyn Harness + '_> {
        Box::new(self)
    }
}

impl Regression for GraphFile {
    fn stages(&self, rows: &[f32]) -> (Vec<Status>, [Vec<f32>; 3]) {
        let [source, warp, thread] = self.by_stage(rows);
        let (statuses, outputs) = self.with_statuses(rows, thread);
        (statuses, [source, warp, outputs])
    }
}

impl Classification for GraphFile {
    fn signal(&self) -> &Signal {
        &self.rule().signal
    }

    fn working_point(&self) -> &WorkingPoint {
        &self.rule().working_point
    }

    fn classify(&self, rows: &[f32]) -> Vec<Decision> {
        self.decide(self.rule(), rows)
    }

    fn stages(&self, rows: &[f32]) -> [Vec<f32>; 3] {
        let of_row = |shares: &[f32]| log_odds(self.signal().score(self.classes(), shares));
        self.by_stage(rows)
            .map(|outputs| outputs.chunks(self.graph.outputs().len()).map(of_row).collect())
    }
}
