//! A classifier as a [`Kind`].

use gainsmith_files::Result;
use serde_json::{Value, json};

use super::ClassifierFile;
use super::model::Decision;
use crate::kind::{Harness, Predictions, Template, percent};
use crate::table::Column;
use crate::{Inputs, Kind, ModelCard, Networks};

const TEMPLATES: &[(&str, &str)] = &[
    ("header.cuh", include_str!("header.cuh")),
    ("classifier.cuh", include_str!("classifier.cuh")),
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

    fn networks(&self) -> Networks<'_> {
        let integer = &self.classifier.network;
        Networks { float: &self.float, calibrated: &self.calibrated, integer }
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
        let several = self.classes().iter().map(|class| format!("p{class}"));
        let several = ["class".to_owned()].into_iter().chain(several);
        let several = several.filter(|_| self.classes().len() > 2);
        ["score", "pass"].map(String::from).into_iter().chain(several).collect()
    }

    fn encode(&self, inputs: Inputs) -> Vec<u8> {
        self.classifier.encode(inputs.values())
    }

    fn predict(&self, inputs: Inputs) -> Predictions {
        let decisions = self.classifier.classify(inputs.values());
        let mut values = Vec::new();
        for decision @ Decision { score, label, probabilities, .. } in &decisions {
            values.extend([f64::from(*score), f64::from(decision.passes())]);
            values.extend((!probabilities.is_empty()).then_some(f64::from(*label)));
            values.extend(probabilities.iter().copied().map(f64::from));
        }
        let statuses = decisions.iter().map(|decision| decision.status.name()).collect();
        Predictions { values, single: true, whole: &[1, 2], statuses: Some(statuses) }
    }

    fn template(&self) -> Template {
        let model = &self.classifier;
        let has_efficiency = model.working_point().has_efficiency();
        let share = |key: &str| self.card.metrics[key].as_f64().map(percent);
        Template {
            default_name: "classifier",
            offers: "classify warp_classify",
            files: TEMPLATES,
            values: json!({
                "encoding": model.encoding,
                "features": model.encoding.features.tails.len(),
                "ranks": Vec::from_iter(model.ranks()),
                "first_class": model.encoding.first_class(),
                "signal_class": model.encoding.signal_class(),
                "wanted": has_efficiency.then(|| percent(model.working_point().efficiency)),
                "tested": share("efficiency").zip(share("fake_rate")).filter(|_| has_efficiency),
            }),
        }
    }

    fn harness(&self) -> Box<dyn Harness + '_> {
        Box::new(self)
    }
}
