//! The gain as a [`Kind`].

use gainsmith_files::Result;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{ModelFile, OUTPUTS};
use crate::kind::{Harness, Predictions, Template, percent};
use crate::table::Column;
use crate::{Body, Inputs, Kind, ModelCard, Update};

const TEMPLATES: &[(&str, &str)] = &[
    ("header.cuh", include_str!("header.cuh")),
    ("gain.cuh", include_str!("gain.cuh")),
    ("raw.cuh", include_str!("raw/raw.cuh")),
    ("residual.cuh", include_str!("residual/residual.cuh")),
    ("compact.cuh", include_str!("compact/compact.cuh")),
    ("weight.cuh", include_str!("compact/weight.cuh")),
    ("comparable.cuh", include_str!("comparable.cuh")),
    ("ramp.cuh", include_str!("../ramp.cuh")),
];

impl Kind for ModelFile {
    fn subject(&self) -> &'static str {
        "the gain"
    }

    fn encoding(&self) -> (&'static str, Value) {
        let encoding = self.model().surrogate.encoding();
        (encoding.name(), json!(encoding))
    }

    fn body(&self) -> Body<'_> {
        Body::Networks(self.model().networks())
    }

    fn card(&self) -> &ModelCard {
        &self.model().card
    }

    fn bytes(&self) -> &[u8] {
        self.bytes()
    }

    fn rewritten(&self) -> Result<Vec<u8>> {
        Ok(Self::new(self.model().clone())?.bytes().to_vec())
    }

    fn columns(&self) -> Option<[&[Column]; 2]> {
        None
    }

    fn outputs(&self) -> Vec<String> {
        (0..OUTPUTS).map(|index| format!("k{}{}", index / 2, index % 2)).collect()
    }

    fn encode(&self, inputs: Inputs) -> Vec<u8> {
        let taken = |&(state, hit): &Update| self.model().surrogate.infer(state, hit);
        let encoded = inputs.updates().par_iter().filter_map(taken);
        encoded.flat_map_iter(|(encoded, _)| encoded.codes().to_vec()).collect()
    }

    fn predict(&self, inputs: Inputs) -> Predictions {
        let gain = |&(state, hit): &Update| self.model().surrogate.evaluate(state, hit).1;
        let rows = inputs.updates().par_iter().map(|update| gain(update).transpose().data.0);
        let values = rows.collect::<Vec<_>>().into_flattened().into_flattened();
        Predictions { values, single: false, whole: &[], statuses: None }
    }

    fn template(&self) -> Template {
        let (kind, numbers) = self.encoding();
        let metric = |key: &str| self.card().metrics[key].as_f64();
        let accuracy = metric("mse")
            .zip(metric("fallback"))
            .map(|(mse, share)| json!({ "mse": format!("{mse:.2e}"), "fallback": percent(share) }));
        let features = self.model().surrogate.encoding().features();
        Template {
            default_name: "kalman_gain",
            offers: if kind == "compact" { "gain weight warp_gain" } else { "gain warp_gain" },
            files: TEMPLATES,
            values: json!({ "encoding": numbers[kind], "features": features, "accuracy": accuracy }),
        }
    }

    fn harness(&self) -> Box<dyn Harness + '_> {
        Box::new(&self.model().surrogate)
    }
}
