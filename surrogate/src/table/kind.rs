//! A table's regression as a [`Kind`].

use gainsmith_files::Result;
use gainsmith_graph::Graph;
use gainsmith_quantize::MAX_LOG_WIDTH;
use serde_json::{Value, json};

use super::mixture::{NEWTON_STEPS, ONE_SIGMA};
use super::{Column, TableFile};
use crate::column::Status;
use crate::kind::{Harness, Predictions, Regression, Template};
use crate::{Body, Inputs, Kind, ModelCard, Stage};

const TEMPLATES: &[(&str, &str)] = &[
    ("header.cuh", include_str!("header.cuh")),
    ("table.cuh", include_str!("table.cuh")),
    ("distribution.cuh", include_str!("distribution.cuh")),
    ("mixture.cuh", include_str!("mixture.cuh")),
    ("infer.cuh", include_str!("infer.cuh")),
    ("elementary.cuh", include_str!("../elementary.cuh")),
    ("ramp.cuh", include_str!("../ramp.cuh")),
];

impl Kind for TableFile {
    fn subject(&self) -> &'static str {
        "a table"
    }

    fn encoding(&self) -> (&'static str, Value) {
        ("table", json!(self.function().scaling()))
    }

    fn body(&self) -> Body<'_> {
        Body::Networks(self.networks())
    }

    fn graph(&self, stage: Stage) -> Option<Graph> {
        self.function().scaling().graph(self.networks(), stage)
    }

    fn regression(&self) -> Option<&dyn Regression> {
        Some(self)
    }

    fn card(&self) -> &ModelCard {
        self.card()
    }

    fn bytes(&self) -> &[u8] {
        self.bytes()
    }

    fn rewritten(&self) -> Result<Vec<u8>> {
        let scaling = self.function().scaling().clone();
        Ok(Self::new(scaling, self.networks(), self.card().clone())?.bytes().to_vec())
    }

    fn columns(&self) -> Option<[&[Column]; 2]> {
        let scaling = self.function().scaling();
        Some([scaling.inputs(), scaling.targets()])
    }

    fn components(&self) -> &[usize] {
        self.function().scaling().components()
    }

    fn outputs(&self) -> Vec<String> {
        self.function().scaling().output_names()
    }

    fn encode(&self, inputs: Inputs) -> Vec<u8> {
        self.function().scaling().encode_rows(inputs.values()).0
    }

    fn predict(&self, inputs: Inputs) -> Predictions {
        let (outputs, statuses) = self.function().infer_rows(inputs.values());
        Predictions::of_floats(outputs, statuses)
    }

    fn template(&self) -> Template {
        let scaling = self.function().scaling();
        let errors = self.card().rms_errors();
        let mut values =
            json!({ "encoding": scaling, "features": scaling.inputs().len(), "errors": errors });
        let mut offers = "infer warp_infer";
        if scaling.has_uncertainty() {
            offers = "infer mixture warp_infer warp_mixture";
            values["mixture"] = json!({
                "starts": Vec::from_iter(scaling.mixture_places().map(|place| place.start)),
                "max_log_width": MAX_LOG_WIDTH,
                "newton_steps": NEWTON_STEPS,
                "one_sigma": ONE_SIGMA,
            });
        }
        Template { default_name: "surrogate", offers, files: TEMPLATES, values }
    }

    fn harness(&self) -> Box<dyn Harness + '_> {
        Box::new(self.function())
    }
}

impl Regression for TableFile {
    fn stages(&self, rows: &[f32]) -> (Vec<Status>, [Vec<f32>; 3]) {
        let scaling = self.function().scaling();
        let (codes, statuses) = scaling.encode_rows(rows);
        (statuses, self.networks().infer(&codes).map(|outputs| scaling.decode_rows(rows, outputs)))
    }
}
