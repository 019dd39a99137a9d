//! A classifier's figures.

use gainsmith_surrogate::classifier::Signal;
use serde::Serialize;

use crate::statistics::Stages;

/// The figures on the rows that the classifier never trained on. Every share is by weight.
#[derive(Serialize)]
pub(crate) struct Metrics {
    pub rows: usize,
    pub seen_rows: usize,
    pub repeated_rows: usize,
    pub unseen: bool,
    pub skipped_rows: usize,
    pub outside: f64,
    pub inputs: Vec<String>,
    pub label: String,
    pub classes: Vec<i32>,
    pub signal: Signal,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_given_cuts: bool,
    /// The model that an INT8 network was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Curve>,
    pub wanted_efficiency: f64,
    #[serde(flatten)]
    pub overall: Rates,
    pub bins: Vec<Rates>,
    pub purity: f64,
    pub auc: f64,
    #[serde(skip)]
    pub baseline_auc: Option<f64>,
    pub by_stage: Stages<Stage>,
    pub changed_decisions: f64,
    pub accuracy: f64,
    /// For each true class, the share that is taken for each class.
    pub confusion: Vec<Vec<f64>>,
}

/// The efficiency and the fake rate in one bin, or in all.
#[derive(Serialize)]
pub(crate) struct Rates {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub efficiency: f64,
    pub efficiency_error: f64,
    pub fake_rate: f64,
    pub fake_rate_error: f64,
    #[serde(skip)]
    pub signal: Share,
    #[serde(skip)]
    pub background: Share,
    /// The number of validation rows of signal that set the cuts.
    #[serde(skip)]
    pub cut_rows: f64,
    /// The baseline's shares of the signal and of the background, each with the error of its difference.
    #[serde(skip)]
    pub baseline: Option<[Share; 2]>,
}

/// The share of a class that passes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub value: f64,
    pub error: f64,
    /// The effective number of rows, which unequal weights lower.
    pub rows: f64,
}

/// How well some scores tell the classes apart.
#[derive(Serialize)]
pub(crate) struct Curve {
    pub auc: f64,
    /// Pairs of an efficiency and its fake rate.
    pub roc: Vec<[f64; 2]>,
}

/// One of the three networks, each with the cuts that give the wanted efficiency.
#[derive(Serialize)]
pub(crate) struct Stage {
    pub efficiency: f64,
    pub fake_rate: f64,
    pub auc: f64,
    /// Pairs of an efficiency and its fake rate.
    pub roc: Vec<[f64; 2]>,
}
