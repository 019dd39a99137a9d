//! All that `gainsmith-surrogate` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f(it: surrogate::AnyModel) { match it { surrogate::AnyModel::Gain(a) => { let _: Box<surrogate::ModelFile> = a; } surrogate::AnyModel::Table(a) => { let _: Box<surrogate::table::TableFile> = a; } } } }
uses! { fn f(a: impl AsRef<Path>) { let _: files::Result<surrogate::AnyModel> = surrogate::AnyModel::read(a); } }
uses! { fn f(a: files::Source) { let _: files::Result<surrogate::AnyModel> = surrogate::AnyModel::from_source(a); } }
uses! { fn f(a: &surrogate::AnyModel) { let _: surrogate::Networks<'_> = surrogate::AnyModel::networks(a); } }
uses! { fn f(a: &surrogate::AnyModel) { let _: &'static str = surrogate::AnyModel::encoding_name(a); } }
uses! { fn f(a: &surrogate::AnyModel) { let _: serde_json::Value = surrogate::AnyModel::encoding_json(a); } }
uses! { fn f(a: &surrogate::AnyModel) { let _: &surrogate::Card = surrogate::AnyModel::card(a); } }
uses! { fn f(a: &surrogate::AnyModel) { let _: &[u8] = surrogate::AnyModel::bytes(a); } }
uses! { fn f(a: &surrogate::AnyModel) { let _: String = surrogate::AnyModel::sha256(a); } }
implements!(surrogate::AnyModel: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(surrogate::Card { config, seed, data, history, metrics, .. }: surrogate::Card) { let _: serde_json::Value = config; let _: u64 = seed; let _: serde_json::Value = data; let _: Vec<quantize::LossPoint> = history; let _: serde_json::Value = metrics; } }
implements!(surrogate::Card: Clone + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(a: &surrogate::Encoded) { let _: &[u8] = surrogate::Encoded::codes(a); } }
uses! { fn f(a: &surrogate::Encoded, b: &[f32; 12]) { let _: tracking::GainMatrix = surrogate::Encoded::gain(a, b); } }
implements!(surrogate::Encoded: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: &surrogate::Encoding) { let _: &'static str = surrogate::Encoding::name(a); } }
uses! { fn f(a: &surrogate::Encoding) { let _: usize = surrogate::Encoding::features(a); } }
implements!(surrogate::Encoding: Clone + Debug + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(it: surrogate::EncodingKind) { match it { surrogate::EncodingKind::Residual => {} surrogate::EncodingKind::Raw => {} _ => {} } } }
implements!(surrogate::EncodingKind: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);
const _: &str = surrogate::FLOAT_PREFIX;

uses! { fn f(it: surrogate::Loss) { match it { surrogate::Loss::Filter => {} surrogate::Loss::Gain => {} surrogate::Loss::Plain => {} _ => {} } } }
implements!(surrogate::Loss: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(surrogate::Model { surrogate, float, calibrated, card, .. }: surrogate::Model) { let _: surrogate::Surrogate = surrogate; let _: quantize::FloatNetwork = float; let _: quantize::IntNetwork = calibrated; let _: surrogate::Card = card; } }
uses! { fn f(a: surrogate::Encoding, b: quantize::FloatNetwork, c: quantize::IntNetwork, d: quantize::IntNetwork, e: surrogate::Card) { let _: Option<surrogate::Model> = surrogate::Model::new(a, b, c, d, e); } }
uses! { fn f(a: &surrogate::Model) { let _: surrogate::Networks<'_> = surrogate::Model::networks(a); } }
implements!(surrogate::Model: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: surrogate::Model) { let _: files::Result<surrogate::ModelFile> = surrogate::ModelFile::new(a); } }
uses! { fn f(a: impl AsRef<Path>) { let _: files::Result<surrogate::ModelFile> = surrogate::ModelFile::read(a); } }
uses! { fn f(a: &surrogate::ModelFile) { let _: &surrogate::Model = surrogate::ModelFile::model(a); } }
uses! { fn f(a: &surrogate::ModelFile) { let _: &[u8] = surrogate::ModelFile::bytes(a); } }
uses! { fn f(a: &surrogate::ModelFile) { let _: String = surrogate::ModelFile::sha256(a); } }
implements!(surrogate::ModelFile: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(surrogate::Networks { float, calibrated, integer }: surrogate::Networks<'a>) { let _: &'a quantize::FloatNetwork = float; let _: &'a quantize::IntNetwork = calibrated; let _: &'a quantize::IntNetwork = integer; } }
implements!(surrogate::Networks<'static>: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
const _: usize = surrogate::OUTPUTS;

uses! { fn f(surrogate::Problem { encoding, examples, .. }: surrogate::Problem) { let _: surrogate::Encoding = encoding; let _: Box<dyn quantize::Examples> = examples; } }
uses! { fn f(a: &surrogate::Settings, b: &[surrogate::Sample<'_>], c: &[surrogate::Sample<'_>]) { let _: Result<surrogate::Problem, files::Invalid> = surrogate::Problem::new(a, b, c); } }
implements!(surrogate::Problem: Sync + Unpin);

uses! { fn f<'a>(surrogate::Sample { predicted, measurement, downstream }: surrogate::Sample<'a>) { let _: &'a tracking::State = predicted; let _: &'a tracking::Measurement = measurement; let _: Option<nalgebra::Vector6<f64>> = downstream; } }
implements!(surrogate::Sample<'static>: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(surrogate::Settings { encoding, loss, filter_weight, inputs, coverage, max_rho, max_magnification, .. }: surrogate::Settings) { let _: surrogate::EncodingKind = encoding; let _: Option<surrogate::Loss> = loss; let _: f64 = filter_weight; let _: usize = inputs; let _: f64 = coverage; let _: f64 = max_rho; let _: f64 = max_magnification; } }
implements!(surrogate::Settings: Clone + Copy + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + files::Validate);

uses! { fn f(it: surrogate::Status) { match it { surrogate::Status::Network => {} surrogate::Status::Exact => {} surrogate::Status::Invalid => {} } } }
implements!(surrogate::Status: Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: surrogate::Encoding, b: quantize::IntNetwork) { let _: Option<surrogate::Surrogate> = surrogate::Surrogate::new(a, b); } }
uses! { fn f(a: &surrogate::Surrogate) { let _: &surrogate::Encoding = surrogate::Surrogate::encoding(a); } }
uses! { fn f(a: &surrogate::Surrogate) { let _: &quantize::IntNetwork = surrogate::Surrogate::network(a); } }
uses! { fn f(a: &surrogate::Surrogate, b: &tracking::State, c: &tracking::Measurement) { let _: (surrogate::Status, tracking::GainMatrix) = surrogate::Surrogate::evaluate(a, b, c); } }
uses! { fn f(a: &surrogate::Surrogate, b: &tracking::State, c: &tracking::Measurement) { let _: Option<(surrogate::Encoded, [f32; 12])> = surrogate::Surrogate::infer(a, b, c); } }
implements!(surrogate::Surrogate: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + tracking::Gain);

uses! { fn f(surrogate::table::Column { name, logarithmic, range, .. }: surrogate::table::Column) { let _: String = name; let _: bool = logarithmic; let _: [f32; 2] = range; } }
uses! { fn f(a: impl Into<String>, b: bool) { let _: surrogate::table::Column = surrogate::table::Column::new(a, b); } }
uses! { fn f(a: &surrogate::table::Column, b: f64) { let _: f64 = surrogate::table::Column::scaled(a, b); } }
uses! { fn f(a: &surrogate::table::Column, b: f64) { let _: f64 = surrogate::table::Column::at(a, b); } }
implements!(surrogate::table::Column: Clone + Debug + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(a: surrogate::table::Scaling, b: quantize::IntNetwork) { let _: Option<surrogate::table::Function> = surrogate::table::Function::new(a, b); } }
uses! { fn f(a: &surrogate::table::Function) { let _: &surrogate::table::Scaling = surrogate::table::Function::scaling(a); } }
uses! { fn f(a: &surrogate::table::Function) { let _: &quantize::IntNetwork = surrogate::table::Function::network(a); } }
uses! { fn f(a: &surrogate::table::Function, b: &[f32], c: &mut [f32]) { let _: surrogate::table::Status = surrogate::table::Function::infer(a, b, c); } }
implements!(surrogate::table::Function: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: Vec<surrogate::table::Column>, b: Vec<surrogate::table::Column>, c: &[f64], d: usize) { let _: Result<surrogate::table::Scaling, files::Invalid> = surrogate::table::Scaling::fit(a, b, c, d); } }
uses! { fn f(a: &surrogate::table::Scaling) { let _: &[surrogate::table::Column] = surrogate::table::Scaling::inputs(a); } }
uses! { fn f(a: &surrogate::table::Scaling) { let _: &[surrogate::table::Column] = surrogate::table::Scaling::targets(a); } }
uses! { fn f(a: &surrogate::table::Scaling, b: usize) { let _: Vec<f32> = surrogate::table::Scaling::random_inputs(a, b); } }
uses! { fn f(a: &surrogate::table::Scaling, b: &[f32], c: &mut Vec<u8>) { let _: surrogate::table::Status = surrogate::table::Scaling::encode(a, b, c); } }
uses! { fn f(a: &surrogate::table::Scaling, b: &mut [f32]) { let _: () = surrogate::table::Scaling::decode(a, b); } }
uses! { fn f(a: &surrogate::table::Scaling, b: &quantize::FloatNetwork, c: [&[surrogate::table::Standardisation]; 2]) { let _: Option<quantize::FloatNetwork> = surrogate::table::Scaling::adopt(a, b, c); } }
implements!(surrogate::table::Scaling: Clone + Debug + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(surrogate::table::Standardisation { mean, deviation }: surrogate::table::Standardisation) { let _: f64 = mean; let _: f64 = deviation; } }
implements!(surrogate::table::Standardisation: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(it: surrogate::table::Status) { match it { surrogate::table::Status::Inside => {} surrogate::table::Status::Outside => {} surrogate::table::Status::Invalid => {} } } }
uses! { fn f(a: surrogate::table::Status) { let _: &'static str = surrogate::table::Status::name(a); } }
implements!(surrogate::table::Status: Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: &surrogate::table::Scaling, b: &[&[f64]], c: &[&[f64]]) { let _: Option<surrogate::table::TableExamples> = surrogate::table::TableExamples::new(a, b, c); } }
implements!(surrogate::table::TableExamples: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + quantize::Examples);

uses! { fn f(a: surrogate::table::Scaling, b: surrogate::Networks<'_>, c: surrogate::Card) { let _: files::Result<surrogate::table::TableFile> = surrogate::table::TableFile::new(a, b, c); } }
uses! { fn f(a: &surrogate::table::TableFile) { let _: &surrogate::table::Function = surrogate::table::TableFile::function(a); } }
uses! { fn f(a: &surrogate::table::TableFile) { let _: surrogate::Networks<'_> = surrogate::table::TableFile::networks(a); } }
uses! { fn f(a: &surrogate::table::TableFile) { let _: &surrogate::Card = surrogate::table::TableFile::card(a); } }
uses! { fn f(a: &surrogate::table::TableFile) { let _: &[u8] = surrogate::table::TableFile::bytes(a); } }
uses! { fn f(a: &surrogate::table::TableFile) { let _: String = surrogate::table::TableFile::sha256(a); } }
implements!(surrogate::table::TableFile: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
