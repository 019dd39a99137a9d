//! All that `gainsmith-report` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f(report::Accuracy { updates, fallback, mse, mse_zeroed, mse_by_element, mse_by_stage, largest_error, by_eta, by_momentum, by_rho, .. }: report::Accuracy) { let _: usize = updates; let _: f64 = fallback; let _: f64 = mse; let _: f64 = mse_zeroed; let _: [f64; 12] = mse_by_element; let _: report::Stages<f64> = mse_by_stage; let _: report::Stages<report::Quantiles> = largest_error; let _: Vec<report::Profile> = by_eta; let _: Vec<report::Profile> = by_momentum; let _: Vec<report::Profile> = by_rho; } }
uses! { fn f(a: &surrogate::Model, b: &[&datasets::Track]) { let _: report::Accuracy = report::Accuracy::new(a, b); } }
implements!(report::Accuracy: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f<N>(report::Check { name, value, limit, passed, baseline, .. }: report::Check<N>) { let _: N = name; let _: f64 = value; let _: f64 = limit; let _: bool = passed; let _: Option<f64> = baseline; } }
implements!(report::Check<&'static str>: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::Closure { tracks, lost_exact, lost, sigma_ratio, first_sigma_ratio, shift, chi2_per_ndf, pulls, resolution_by_eta, resolution_by_pt, worst_tracks, .. }: report::Closure) { let _: usize = tracks; let _: usize = lost_exact; let _: f64 = lost; let _: report::Quantiles = sigma_ratio; let _: report::Quantiles = first_sigma_ratio; let _: report::Quantiles = shift; let _: report::Compared<f64> = chi2_per_ndf; let _: Option<report::Pulls> = pulls; let _: Vec<report::ResolutionBin> = resolution_by_eta; let _: Vec<report::ResolutionBin> = resolution_by_pt; let _: Vec<report::WorstTrack> = worst_tracks; } }
uses! { fn f(a: &surrogate::Surrogate, b: &[&datasets::Track]) { let _: Option<report::Closure> = report::Closure::new(a, b); } }
implements!(report::Closure: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f<T>(report::Compared { exact, surrogate, .. }: report::Compared<T>) { let _: T = exact; let _: T = surrogate; } }
implements!(report::Compared<f64>: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);
uses! { own_type!(); impl report::Figures for Own { type Name = String; fn page(_: &report::Report<Self>) -> String { unreachable!() } } }

uses! { fn f<'a>(a: &[&'a surrogate::Model]) { let _: report::Judge<'a> = <report::Judge<'a>>::new(a); } }
uses! { fn f<'a>(a: &mut report::Judge<'a>, b: datasets::Reader) { let _: files::Result<Vec<String>> = <report::Judge<'a>>::read(a, b); } }
uses! { fn f<'a>(a: report::Judge<'a>) { let _: Vec<report::Metrics> = <report::Judge<'a>>::finish(a); } }
implements!(report::Judge<'static>: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(report::LayerInspection { shape, dp4a, scales, accumulator_bound, saturated_weights, saturated_activations, dead_neurons, activation_error, ptq_error, .. }: report::LayerInspection) { let _: [usize; 2] = shape; let _: usize = dp4a; let _: [f64; 2] = scales; let _: u64 = accumulator_bound; let _: f64 = saturated_weights; let _: f64 = saturated_activations; let _: usize = dead_neurons; let _: f64 = activation_error; let _: f64 = ptq_error; } }
implements!(report::LayerInspection: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::Metrics { tracks, seen_tracks, skipped_rows, accuracy, closure, .. }: report::Metrics) { let _: usize = tracks; let _: usize = seen_tracks; let _: usize = skipped_rows; let _: report::Accuracy = accuracy; let _: Option<report::Closure> = closure; } }
uses! { fn f(a: &surrogate::Model, b: &[datasets::Dataset]) { let _: report::Metrics = report::Metrics::new(a, b); } }
uses! { fn f(a: &report::Metrics) { let _: serde_json::Value = report::Metrics::summary(a); } }
implements!(report::Metrics: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + report::Figures);

uses! { fn f(report::Moments { mean, width, .. }: report::Moments) { let _: f64 = mean; let _: f64 = width; } }
implements!(report::Moments: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::Profile { range, updates, fallback, mse, .. }: report::Profile) { let _: [f64; 2] = range; let _: usize = updates; let _: f64 = fallback; let _: f64 = mse; } }
implements!(report::Profile: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);
uses! { fn f(a: report::Pulls) { let _: report::Compared<[report::Moments; 6]> = a; } }

uses! { fn f(report::Quantiles { p50, p99, p999, max, tail, .. }: report::Quantiles) { let _: f64 = p50; let _: f64 = p99; let _: f64 = p999; let _: f64 = max; let _: Vec<[f64; 2]> = tail; } }
implements!(report::Quantiles: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f<M: report::Figures>(report::Report { model_sha256, encoding, shape, dp4a, data, verdict, metrics, history, verification, .. }: report::Report<M>) { let _: String = model_sha256; let _: &'static str = encoding; let _: Vec<usize> = shape; let _: usize = dp4a; let _: Vec<String> = data; let _: report::Verdict<M::Name> = verdict; let _: M = metrics; let _: Vec<quantize::LossPoint> = history; let _: serde_json::Value = verification; } }
uses! { fn f(a: &surrogate::ModelFile, b: Vec<String>, c: report::Metrics, d: &report::Thresholds) { let _: report::Report = report::Report::new(a, b, c, d); } }
uses! { fn f(a: &surrogate::table::TableFile, b: Vec<String>, c: report::table::Metrics, d: report::Verdict<String>) { let _: report::Report<report::table::Metrics> = <report::Report<report::table::Metrics>>::of_table(a, b, c, d); } }
uses! { fn f<M: report::Figures>(a: &report::Report<M>) { let _: String = <report::Report<M>>::json(a); } }
uses! { fn f<M: report::Figures>(a: &report::Report<M>) { let _: String = <report::Report<M>>::html(a); } }
implements!(report::Report<report::Metrics>: Clone + Debug + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::ResolutionBin { range, tracks, momentum_resolution, sigma_ratio, .. }: report::ResolutionBin) { let _: [f64; 2] = range; let _: usize = tracks; let _: report::Compared<f64> = momentum_resolution; let _: f64 = sigma_ratio; } }
implements!(report::ResolutionBin: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f<T>(report::Stages { float, ptq, qat, .. }: report::Stages<T>) { let _: T = float; let _: T = ptq; let _: T = qat; } }
implements!(report::Stages<f64>: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::Sweep { error, cheapest, trials, .. }: report::Sweep) { let _: &'static str = error; let _: Option<String> = cheapest; let _: Vec<report::Trial> = trials; } }
uses! { fn f(a: &'static str, b: Vec<report::Trial>) { let _: report::Sweep = report::Sweep::new(a, b); } }
uses! { fn f(a: &report::Sweep) { let _: String = report::Sweep::json(a); } }
uses! { fn f(a: &report::Sweep) { let _: String = report::Sweep::html(a); } }
implements!(report::Sweep: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::Thresholds { max_mse, max_fallback, max_sigma_ratio, max_worst_sigma_ratio, max_first_sigma_ratio, max_resolution_ratio, max_lost, max_chi2_change, max_pull_change, max_mse_growth, max_sigma_ratio_growth, .. }: report::Thresholds) { let _: f64 = max_mse; let _: f64 = max_fallback; let _: f64 = max_sigma_ratio; let _: f64 = max_worst_sigma_ratio; let _: Option<f64> = max_first_sigma_ratio; let _: f64 = max_resolution_ratio; let _: f64 = max_lost; let _: f64 = max_chi2_change; let _: f64 = max_pull_change; let _: f64 = max_mse_growth; let _: f64 = max_sigma_ratio_growth; } }
uses! { fn f(a: &report::Thresholds, b: &report::Metrics) { let _: report::Verdict = report::Thresholds::judge(a, b); } }
uses! { fn f(a: &report::Thresholds, b: &report::Metrics, c: &report::Metrics) { let _: report::Verdict = report::Thresholds::compare(a, b, c); } }
implements!(report::Thresholds: Clone + Copy + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + files::Validate);

uses! { fn f(report::Trial { name, dp4a, error, faults, pareto, .. }: report::Trial) { let _: String = name; let _: usize = dp4a; let _: f64 = error; let _: Vec<String> = faults; let _: bool = pareto; } }
uses! { fn f(a: String, b: usize, c: f64, d: Vec<String>) { let _: report::Trial = report::Trial::new(a, b, c, d); } }
implements!(report::Trial: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f<N>(report::Verdict { passed, checks, .. }: report::Verdict<N>) { let _: bool = passed; let _: Vec<report::Check<N>> = checks; } }
uses! { fn f<N: Display>(a: &report::Verdict<N>, b: &str) { let _: String = <report::Verdict<N>>::junit(a, b); } }
uses! { fn f<N: Display>(a: &report::Verdict<N>, b: &str, c: &[String]) { let _: String = <report::Verdict<N>>::markdown(a, b, c); } }
implements!(report::Verdict<&'static str>: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::WorstTrack { track, status, sigma_ratio, .. }: report::WorstTrack) { let _: u64 = track; let _: String = status; let _: f64 = sigma_ratio; } }
implements!(report::WorstTrack: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);
uses! { fn f(a: f64) { let _: String = report::figure(a); } }
uses! { fn f(a: surrogate::Networks<'_>, b: &[u8]) { let _: Vec<report::LayerInspection> = report::inspect(a, b); } }
uses! { fn f(a: f64) { let _: String = report::percent(a); } }

uses! { fn f(a: &serde_json::Value) { let _: Result<report::speed::Speed, serde_json::Error> = report::speed::Speed::new(a); } }
uses! { fn f(a: &report::speed::Speed) { let _: String = report::speed::Speed::text(a); } }
uses! { fn f(a: &report::speed::Speed) { let _: String = report::speed::Speed::html(a); } }
implements!(report::speed::Speed: Clone + Debug + DeserializeOwned + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(report::table::InputBin { range, rows, rms, .. }: report::table::InputBin) { let _: [f64; 2] = range; let _: usize = rows; let _: f64 = rms; } }
implements!(report::table::InputBin: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::table::InputProfile { name, logarithmic, bins, .. }: report::table::InputProfile) { let _: String = name; let _: bool = logarithmic; let _: Vec<report::table::InputBin> = bins; } }
implements!(report::table::InputProfile: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(a: &[&'a surrogate::table::TableFile]) { let _: Option<report::table::Judge<'a>> = <report::table::Judge<'a>>::new(a); } }
uses! { fn f<'a>(a: &mut report::table::Judge<'a>, b: &[f64]) { let _: () = <report::table::Judge<'a>>::add(a, b); } }
uses! { fn f<'a>(a: &mut report::table::Judge<'a>, b: &datasets::table::Summary) { let _: () = <report::table::Judge<'a>>::end_table(a, b); } }
uses! { fn f<'a>(a: report::table::Judge<'a>) { let _: Vec<report::table::Metrics> = <report::table::Judge<'a>>::finish(a); } }
implements!(report::table::Judge<'static>: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(report::table::Metrics { rows, seen_rows, skipped_rows, outside, mse, rms, outputs, largest_error, by_input, .. }: report::table::Metrics) { let _: usize = rows; let _: usize = seen_rows; let _: usize = skipped_rows; let _: f64 = outside; let _: f64 = mse; let _: f64 = rms; let _: Vec<report::table::Output> = outputs; let _: report::Stages<report::Quantiles> = largest_error; let _: Vec<report::table::InputProfile> = by_input; } }
uses! { fn f(a: &report::table::Metrics) { let _: serde_json::Value = report::table::Metrics::summary(a); } }
implements!(report::table::Metrics: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + report::Figures);

uses! { fn f(report::table::Output { name, range, rms, rms_by_stage, log_rms, error, .. }: report::table::Output) { let _: String = name; let _: f64 = range; let _: f64 = rms; let _: report::Stages<f64> = rms_by_stage; let _: Option<f64> = log_rms; let _: f64 = error; } }
implements!(report::table::Output: Clone + Debug + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::table::OutputThresholds { max_rms, max_error, .. }: report::table::OutputThresholds) { let _: Option<f64> = max_rms; let _: Option<f64> = max_error; } }
implements!(report::table::OutputThresholds: Clone + Copy + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(report::table::Thresholds { max_rms, max_error, max_mse, max_outside, max_rms_growth, outputs, .. }: report::table::Thresholds) { let _: f64 = max_rms; let _: Option<f64> = max_error; let _: Option<f64> = max_mse; let _: Option<f64> = max_outside; let _: f64 = max_rms_growth; let _: BTreeMap<String, report::table::OutputThresholds> = outputs; } }
uses! { fn f<'a>(a: &report::table::Thresholds, b: impl Iterator<Item = &'a str>) { let _: Result<(), files::Invalid> = report::table::Thresholds::check_names(a, b); } }
uses! { fn f(a: &report::table::Thresholds, b: &report::table::Metrics, c: Option<&report::table::Metrics>) { let _: report::Verdict<String> = report::table::Thresholds::judge(a, b, c); } }
implements!(report::table::Thresholds: Clone + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + files::Validate);
