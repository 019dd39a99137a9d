//! All that `gainsmith-train` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f(it: train::Error) { match it { train::Error::Settings(a) => { let _: files::Invalid = a; } train::Error::Diverged(a) => { let _: u64 = a; } train::Error::Network(a) => { let _: quantize::Error = a; } train::Error::File(a) => { let _: files::Error = a; } train::Error::Checkpoint(a) => { let _: files::Error = a; } train::Error::Candle(a) => { let _: String = a; } train::Error::Disagreement(a) => { let _: f32 = a; } _ => {} } } }
implements!(train::Error: Debug + Display + From<files::Error> + From<files::Invalid> + From<quantize::Error> + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error);

uses! { fn f(train::Progress { step, quantized, loss, .. }: train::Progress) { let _: u64 = step; let _: bool = quantized; let _: f64 = loss; } }
implements!(train::Progress: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(it: train::Schedule) { match it { train::Schedule::Linear => {} train::Schedule::Cosine => {} train::Schedule::Constant => {} _ => {} } } }
implements!(train::Schedule: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(train::Settings { seed, widths, batch, float_steps, qat_steps, learning_rate, qat_learning_rate, schedule, .. }: train::Settings) { let _: u64 = seed; let _: Vec<usize> = widths; let _: usize = batch; let _: u64 = float_steps; let _: u64 = qat_steps; let _: f64 = learning_rate; let _: f64 = qat_learning_rate; let _: train::Schedule = schedule; } }
implements!(train::Settings: Clone + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + files::Validate);

uses! { fn f(train::Trained { float, calibrated, integer, history, checkpoint, .. }: train::Trained) { let _: quantize::FloatNetwork = float; let _: quantize::IntNetwork = calibrated; let _: quantize::IntNetwork = integer; let _: Vec<quantize::LossPoint> = history; let _: Option<PathBuf> = checkpoint; } }
implements!(train::Trained: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(a: &'a dyn quantize::Examples, b: &'a train::Settings) { let _: train::Training<'a> = <train::Training<'a>>::new(a, b); } }
uses! { fn f<'a>(a: train::Training<'a>, b: &'a quantize::FloatNetwork) { let _: train::Training<'a> = <train::Training<'a>>::starting_from(a, b); } }
uses! { fn f<'a>(a: train::Training<'a>, b: &'a Path, c: &'a str, d: Duration) { let _: train::Training<'a> = <train::Training<'a>>::with_checkpoints(a, b, c, d); } }
uses! { fn f<'a>(a: train::Training<'a>, b: impl FnMut(train::Progress)) { let _: Result<train::Trained, train::Error> = <train::Training<'a>>::run(a, b); } }
implements!(train::Training<'static>: Send + Sync + Unpin);
uses! { fn f(a: &[u8], b: &str, c: &quantize::FloatNetwork, d: &[u8]) { let _: Result<f32, train::Error> = train::cross_check(a, b, c, d); } }

uses! { fn f(train::pytorch::Imported { network, layers, inputs, outputs, unused, .. }: train::pytorch::Imported) { let _: quantize::FloatNetwork = network; let _: Vec<String> = layers; let _: train::pytorch::Normalisation = inputs; let _: train::pytorch::Normalisation = outputs; let _: Vec<String> = unused; } }
uses! { fn f(a: &train::pytorch::Imported, b: &[f64]) { let _: Vec<f64> = train::pytorch::Imported::infer(a, b); } }
uses! { fn f(a: &train::pytorch::Imported, b: &[f64]) { let _: f64 = train::pytorch::Imported::unexplained_variance(a, b); } }
implements!(train::pytorch::Imported: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(train::pytorch::Normalisation { means, deviations, names, .. }: train::pytorch::Normalisation) { let _: Vec<f64> = means; let _: Vec<f64> = deviations; let _: Vec<String> = names; } }
implements!(train::pytorch::Normalisation: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { fn f(a: files::Source, b: Option<&str>) { let _: files::Result<train::pytorch::Imported> = train::pytorch::import(a, b); } }
uses! { fn f(a: &dyn quantize::Examples, b: &train::Settings, c: impl FnMut(train::Progress)) { let _: Result<train::Trained, train::Error> = train::train(a, b, c); } }
