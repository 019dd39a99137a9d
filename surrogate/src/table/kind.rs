//! A table's regression as a [`Kind`].

use gainsmith_files::Result;
use gainsmith_graph::Graph;
use serde_json::{Value, json};

use super::{Column, TableFile};
use crate::column::Status;
use crate::kind::{Harness, Predictions, Regression, Template};
use crate::{Body, Inputs, Kind, ModelCard, Stage};

const TEMPLATES: &[(&str, &str)] = &[
    ("header.cuh", include_str!("header.cuh")),
    ("table.cuh", include_str!("table.cuh")),
    ("infer.cuh", include_str!("infer.cuh")),
    ("elementary.cuh", include_str!("../elementary.cuh")),
    ("ramp.cuh", include_str!("../ramp.cuh")),
];

impl TableFile {
    fn encode_rows(&self, inputs: Inputs) -> (Vec<u8>, Vec<Status>) {
        let (scaling, mut codes) = (self.function().scaling(), Vec::new());
        let rows = inputs.values().chunks_exact(scaling.inputs().len());
        let statuses = rows.map(|row| scaling.encode(row, &mut codes)).collect();
        (codes, statuses)
    }
}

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

    fn outputs(&self) -> Vec<String> {
        self.function().scaling().targets().iter().map(|column| column.name.clone()).collect()
    }

    fn encode(&self, inputs: Inputs) -> Vec<u8> {
        self.encode_rows(inputs).0
    }

    fn predict(&self, inputs: Inputs) -> Predictions {
        let ((codes, statuses), network) = (self.encode_rows(inputs), &self.function().network);
        let mut outputs = network.infer_rows(&codes);
        self.function().scaling().decode_rows(inputs.values(), &mut outputs);
        let rows = outputs.chunks_mut(network.outputs()).zip(&statuses);
        rows.filter(|(_, status)| **status == Status::Invalid).for_each(|(row, _)| row.fill(0.0));
        Predictions::of_floats(outputs, statuses)
    }

    fn template(&self) -> Template {
        let scaling = self.function().scaling();
        let errors = self.card().rms_errors();
        Template {
            default_name: "surrogate",
            offers: "infer warp_infer",
            files: TEMPLATES,
            values: json!({ "encoding": scaling, "features": scaling.inputs().len(), "errors": errors }),
        }
    }

    fn harness(&self) -> Box<dyn Harness + '_> {
        Box::new(self.function())
    }
}

impl Regression for TableFile {
    fn stages(&self, rows: &[f32]) -> (Vec<Status>, [Vec<f32>; 3]) {
        let scaling = self.function().scaling();
        let (codes, statuses) = self.encode_rows(Inputs::Rows(rows, scaling.inputs().len()));
        let mut stages = self.networks().infer(&codes);
        stages.iter_mut().for_each(|outputs| scaling.decode_rows(rows, outputs));
        (statuses, stages)
    }
}
