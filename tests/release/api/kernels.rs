//! All that `gainsmith-kernels` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f(kernels::Benchmark { device, device_name, updates, fallback, dp4a, kernels, .. }: kernels::Benchmark) { let _: &'static str = device; let _: String = device_name; let _: usize = updates; let _: f64 = fallback; let _: usize = dp4a; let _: Vec<kernels::Timing> = kernels; } }
uses! { fn f(a: &surrogate::ModelFile, b: &[kernels::Update<'_>]) { let _: Result<kernels::Benchmark, kernels::Error> = kernels::Benchmark::on_cpu(a, b); } }
uses! { fn f(a: &surrogate::table::TableFile) { let _: kernels::Benchmark = kernels::Benchmark::of_table_on_cpu(a); } }
implements!(kernels::Benchmark: Clone + Debug + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(it: kernels::Error) { match it { kernels::Error::Unavailable(a) => { let _: String = a; } kernels::Error::Compile { compiler, log } => { let _: String = compiler; let _: String = log; } kernels::Error::Run(a) => { let _: String = a; } _ => {} } } }
implements!(kernels::Error: Debug + Display + From<cudarc::driver::DriverError> + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error);

uses! { fn f(a: &kernels::Gpu, b: &surrogate::table::TableFile) { let _: Result<kernels::Benchmark, kernels::Error> = kernels::Gpu::bench_table(a, b); } }
uses! { fn f(a: usize) { let _: Result<kernels::Gpu, kernels::Error> = kernels::Gpu::open(a); } }
uses! { fn f(a: &kernels::Gpu) { let _: &str = kernels::Gpu::name(a); } }
implements!(kernels::Gpu: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: &surrogate::ModelFile, b: &export::Name) { let _: kernels::Header = kernels::Header::export(a, b); } }
uses! { fn f(a: &surrogate::table::TableFile, b: &export::Name) { let _: kernels::Header = kernels::Header::export_table(a, b); } }
uses! { fn f(a: &Path) { let _: files::Result<kernels::Header> = kernels::Header::read(a); } }
uses! { fn f(a: &kernels::Header) { let _: &str = kernels::Header::text(a); } }
implements!(kernels::Header: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f() { let _: Result<kernels::HostCompiler, kernels::Error> = kernels::HostCompiler::find(); } }
uses! { fn f(a: &kernels::HostCompiler) { let _: &str = kernels::HostCompiler::version(a); } }
implements!(kernels::HostCompiler: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(it: kernels::Target) { match it { kernels::Target::Gpu(a) => { let _: kernels::Gpu = a; } kernels::Target::Host(a) => { let _: kernels::HostCompiler = a; } _ => {} } } }
uses! { fn f(a: &kernels::Target) { let _: &'static str = kernels::Target::kind(a); } }
uses! { fn f(a: &kernels::Target) { let _: &str = kernels::Target::description(a); } }
implements!(kernels::Target: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(kernels::Timing { name, gains_per_second, spread, registers, local_bytes, .. }: kernels::Timing) { let _: &'static str = name; let _: f64 = gains_per_second; let _: f64 = spread; let _: u32 = registers; let _: u32 = local_bytes; } }
implements!(kernels::Timing: Clone + Debug + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);
uses! { fn f<'a>(a: kernels::Update<'a>) { let _: (&'a tracking::State, &'a tracking::Measurement) = a; } }

uses! { fn f(kernels::Verification { passed, device, device_name, same_model, same_tables, data_inputs, random_inputs, mismatches, updates, gain_mismatches, mse, rows, infer_mismatches, tensor_cores, .. }: kernels::Verification) { let _: bool = passed; let _: &'static str = device; let _: String = device_name; let _: bool = same_model; let _: bool = same_tables; let _: usize = data_inputs; let _: usize = random_inputs; let _: usize = mismatches; let _: usize = updates; let _: usize = gain_mismatches; let _: f64 = mse; let _: usize = rows; let _: usize = infer_mismatches; let _: bool = tensor_cores; } }
implements!(kernels::Verification: Clone + Debug + Default + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);
uses! { fn f(a: &kernels::Gpu, b: &surrogate::ModelFile, c: &[kernels::Update<'_>]) { let _: Result<kernels::Benchmark, kernels::Error> = kernels::bench(a, b, c); } }
uses! { fn f(a: u32, b: &str) { let _: Result<(Vec<u8>, String), kernels::Error> = kernels::compile_for(a, b); } }

uses! { fn f<'a>(a: &mut kernels::fit::Batch, b: impl IntoIterator<Item = (&'a tracking::State, &'a [tracking::Crossing])>) { let _: Result<(), kernels::Error> = kernels::fit::Batch::extend(a, b); } }
implements!(kernels::fit::Batch: Clone + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(kernels::fit::Benchmark { device_name, distinct_tracks, crossings_per_track, hits_per_track, kernels, speedup, .. }: kernels::fit::Benchmark) { let _: String = device_name; let _: usize = distinct_tracks; let _: f64 = crossings_per_track; let _: f64 = hits_per_track; let _: Vec<kernels::fit::Variant> = kernels; let _: kernels::fit::Speedup = speedup; } }
implements!(kernels::fit::Benchmark: Clone + Debug + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(a: &kernels::Target, b: &kernels::fit::Options<'_>) { let _: Result<kernels::fit::Fitter, kernels::Error> = kernels::fit::Fitter::new(a, b); } }
uses! { fn f(a: &mut kernels::fit::Fitter, b: &[(&tracking::State, &[tracking::Crossing])]) { let _: Result<Vec<Result<tracking::Fit, tracking::Failure>>, kernels::Error> = kernels::fit::Fitter::fit(a, b); } }
implements!(kernels::fit::Fitter: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(it: kernels::fit::Kernel) { match it { kernels::fit::Kernel::Baseline => {} kernels::fit::Kernel::Phased => {} kernels::fit::Kernel::Tuned => {} _ => {} } } }
implements!(kernels::fit::Kernel: Clone + Copy + Debug + Default + Display + Eq + FromStr + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(kernels::fit::Options { field, mass, outlier_chi2, header, kernel, batch, .. }: kernels::fit::Options<'a>) { let _: &'a tracking::Field = field; let _: f64 = mass; let _: f64 = outlier_chi2; let _: Option<&'a kernels::Header> = header; let _: kernels::fit::Kernel = kernel; let _: NonZeroUsize = batch; } }
uses! { fn f<'a>(a: &'a tracking::Field, b: f64) { let _: kernels::fit::Options<'a> = <kernels::fit::Options<'a>>::new(a, b); } }
implements!(kernels::fit::Options<'static>: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(kernels::fit::Rate { tracks, on_card, with_transfers, spread, lost, chi2_per_ndf, .. }: kernels::fit::Rate) { let _: usize = tracks; let _: f64 = on_card; let _: f64 = with_transfers; let _: f64 = spread; let _: usize = lost; let _: f64 = chi2_per_ndf; } }
implements!(kernels::fit::Rate: Clone + Copy + Debug + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(kernels::fit::Speedup { split, tuning, network, with_exact, with_network, .. }: kernels::fit::Speedup) { let _: f64 = split; let _: f64 = tuning; let _: Option<f64> = network; let _: f64 = with_exact; let _: Option<f64> = with_network; } }
implements!(kernels::fit::Speedup: Clone + Copy + Debug + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(kernels::fit::Variant { kernel, gain, registers, local_bytes, occupancy, rates, .. }: kernels::fit::Variant) { let _: kernels::fit::Kernel = kernel; let _: &'static str = gain; let _: u32 = registers; let _: u32 = local_bytes; let _: f64 = occupancy; let _: Vec<kernels::fit::Rate> = rates; } }
implements!(kernels::fit::Variant: Clone + Debug + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);
uses! { fn f(a: &kernels::Gpu, b: &kernels::fit::Options<'_>, c: &kernels::fit::Batch, d: &[usize]) { let _: Result<kernels::fit::Benchmark, kernels::Error> = kernels::fit::bench(a, b, c, d); } }
uses! { fn f(a: u32, b: &kernels::fit::Options<'_>) { let _: Result<(Vec<u8>, String), kernels::Error> = kernels::fit::compile_for(a, b); } }
uses! { fn f(a: &kernels::Target, b: &surrogate::ModelFile, c: &kernels::Header, d: &[kernels::Update<'_>]) { let _: Result<kernels::Verification, kernels::Error> = kernels::verify(a, b, c, d); } }
uses! { fn f(a: &kernels::Target, b: &surrogate::table::TableFile, c: &kernels::Header, d: &[f32]) { let _: Result<kernels::Verification, kernels::Error> = kernels::verify_table(a, b, c, d); } }
