//! All that `gainsmith-tracking` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f(tracking::Crossing { surface, x0, measurement }: tracking::Crossing) { let _: tracking::Surface = surface; let _: f64 = x0; let _: Option<tracking::Measurement> = measurement; } }
implements!(tracking::Crossing: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f() { let _: tracking::Detector = tracking::Detector::silicon(); } }
uses! { fn f() { let _: tracking::Detector = tracking::Detector::straws(); } }
uses! { fn f(a: files::Source) { let _: files::Result<tracking::Detector> = tracking::Detector::from_toml(a); } }
uses! { fn f(a: files::Source) { let _: files::Result<tracking::Detector> = tracking::Detector::from_acts_csv(a); } }
uses! { fn f(a: &mut tracking::Detector, b: &BTreeMap<String, tracking::Resolution>) { let _: Result<(), files::Invalid> = tracking::Detector::set_resolutions(a, b); } }
uses! { fn f(a: &tracking::Detector) { let _: &[tracking::Module] = tracking::Detector::modules(a); } }
implements!(tracking::Detector: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::ExactGain: tracking::ExactGain) {  } }
implements!(tracking::ExactGain: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + tracking::Gain);

uses! { fn f(it: tracking::Failure) { match it { tracking::Failure::Looping => {} tracking::Failure::MissedSurface => {} tracking::Failure::LeftFieldMap => {} tracking::Failure::AtPole => {} tracking::Failure::Stopped => {} tracking::Failure::InvalidCovariance => {} tracking::Failure::NoMeasurements => {} _ => {} } } }
implements!(tracking::Failure: Clone + Copy + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error);

uses! { fn f(it: tracking::Field) { match it { tracking::Field::Uniform(a) => { let _: nalgebra::Vector3<f64> = a; } tracking::Field::Solenoid(a) => { let _: tracking::Solenoid = a; } tracking::Field::Map(a) => { let _: tracking::FieldMap = a; } } } }
uses! { fn f(a: f64) { let _: tracking::Field = tracking::Field::along_z(a); } }
implements!(tracking::Field: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: Vec<Vec<f64>>, b: Vec<f64>) { let _: Option<tracking::FieldMap> = tracking::FieldMap::new(a, b); } }
uses! { fn f(a: files::Source) { let _: files::Result<tracking::FieldMap> = tracking::FieldMap::read(a); } }
uses! { fn f(a: &tracking::FieldMap) { let _: &[Vec<f64>] = tracking::FieldMap::axes(a); } }
uses! { fn f(a: &tracking::FieldMap) { let _: &[f64] = tracking::FieldMap::values(a); } }
implements!(tracking::FieldMap: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::Fit { smoothed_first, last, chi2, ndf, outliers, .. }: tracking::Fit) { let _: tracking::State = smoothed_first; let _: tracking::State = last; let _: f64 = chi2; let _: usize = ndf; let _: usize = outliers; } }
uses! { fn f(a: tracking::State, b: tracking::State, c: f64, d: usize, e: usize) { let _: tracking::Fit = tracking::Fit::new(a, b, c, d, e); } }
implements!(tracking::Fit: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(a: &'a tracking::Field, b: f64) { let _: tracking::Fitter<'a> = <tracking::Fitter<'a>>::new(a, b); } }
uses! { fn f<'a>(a: tracking::Fitter<'a>, b: f64) { let _: tracking::Fitter<'a> = <tracking::Fitter<'a>>::with_outlier_chi2(a, b); } }
uses! { fn f<'a>(a: &tracking::Fitter<'a>, b: &tracking::State, c: &[tracking::Crossing], d: &impl tracking::Gain) { let _: Result<tracking::Fit, tracking::Failure> = <tracking::Fitter<'a>>::fit(a, b, c, d); } }
uses! { fn f<'a>(a: &tracking::Fitter<'a>, b: &tracking::State, c: &[tracking::Crossing]) { let _: Result<Vec<tracking::Step>, tracking::Failure> = <tracking::Fitter<'a>>::trace(a, b, c); } }
implements!(tracking::Fitter<'static>: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::Frame { origin, u, v, w }: tracking::Frame) { let _: nalgebra::Vector3<f64> = origin; let _: nalgebra::Vector3<f64> = u; let _: nalgebra::Vector3<f64> = v; let _: nalgebra::Vector3<f64> = w; } }
uses! { fn f(a: nalgebra::Vector3<f64>, b: nalgebra::Vector3<f64>, c: nalgebra::Vector3<f64>) { let _: Option<tracking::Frame> = tracking::Frame::new(a, b, c); } }
uses! { fn f(a: nalgebra::Vector3<f64>) { let _: tracking::Frame = tracking::Frame::at(a); } }
implements!(tracking::Frame: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { own_type!(); impl tracking::Gain for Own { fn gain(&self, _: &tracking::State, _: &tracking::Measurement) -> Option<tracking::GainMatrix> { unreachable!() } fn is_exact(&self) -> bool { unreachable!() } } fn f(_: &dyn tracking::Gain) {} }
uses! { fn f(a: tracking::GainMatrix) { let _: nalgebra::Matrix6x2<f64> = a; } }

uses! { fn f(tracking::Gun { pt, eta, mass, seed_width, seed_error, resolution_scale, material_scale, efficiency, min_hits, .. }: tracking::Gun) { let _: [f64; 2] = pt; let _: [f64; 2] = eta; let _: f64 = mass; let _: [f64; 2] = seed_width; let _: f64 = seed_error; let _: [f64; 2] = resolution_scale; let _: [f64; 2] = material_scale; let _: f64 = efficiency; let _: usize = min_hits; } }
implements!(tracking::Gun: Clone + Copy + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + files::Validate);
uses! { use tracking::Matrix2; }
uses! { use tracking::Matrix6; }

uses! { fn f(a: tracking::Projection, b: nalgebra::Vector2<f64>, c: nalgebra::Matrix2<f64>) { let _: tracking::Measurement = tracking::Measurement::new(a, b, c); } }
uses! { fn f(a: &tracking::Measurement) { let _: tracking::Projection = tracking::Measurement::projection(a); } }
uses! { fn f(a: &tracking::Measurement) { let _: &nalgebra::Vector2<f64> = tracking::Measurement::value(a); } }
uses! { fn f(a: &tracking::Measurement) { let _: &nalgebra::Matrix2<f64> = tracking::Measurement::covariance(a); } }
uses! { fn f(a: &tracking::Measurement, b: &nalgebra::Matrix6<f64>) { let _: nalgebra::Matrix2<f64> = tracking::Measurement::innovation_covariance(a, b); } }
uses! { fn f(a: &tracking::Measurement, b: &nalgebra::Matrix6<f64>) { let _: Option<tracking::GainMatrix> = tracking::Measurement::exact_gain(a, b); } }
implements!(tracking::Measurement: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::Module { surface, x0, .. }: tracking::Module) { let _: tracking::Surface = surface; let _: f64 = x0; } }
implements!(tracking::Module: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(a: &'a tracking::Detector, b: tracking::Propagator<'a>) { let _: tracking::Navigator<'a> = <tracking::Navigator<'a>>::new(a, b); } }
uses! { fn f<'a>(a: &mut tracking::Navigator<'a>, b: &mut tracking::Particle) { let _: Result<Option<&'a tracking::Module>, tracking::Failure> = <tracking::Navigator<'a>>::next(a, b); } }
implements!(tracking::Navigator<'static>: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::Particle { position, direction, qop, time }: tracking::Particle) { let _: nalgebra::Vector3<f64> = position; let _: nalgebra::Vector3<f64> = direction; let _: f64 = qop; let _: f64 = time; } }
implements!(tracking::Particle: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

const _: tracking::Projection = tracking::Projection::LOCAL;
uses! { fn f(a: &[(usize, i8)]) { let _: Option<tracking::Projection> = tracking::Projection::new(a); } }
uses! { fn f(a: &[f64]) { let _: Option<tracking::Projection> = tracking::Projection::from_elements(a); } }
uses! { fn f(a: &tracking::Projection) { let _: usize = tracking::Projection::dim(a); } }
uses! { fn f(a: &tracking::Projection) { let _: Option<(usize, f64)> = tracking::Projection::rows(a).next(); } }
uses! { fn f(a: &tracking::Projection) { let _: nalgebra::Matrix2x6<f64> = tracking::Projection::matrix(a); } }
uses! { fn f(a: &tracking::Projection, b: &nalgebra::Vector6<f64>) { let _: nalgebra::Vector2<f64> = tracking::Projection::apply(a, b); } }
implements!(tracking::Projection: Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(a: &'a tracking::Field, b: f64) { let _: tracking::Propagator<'a> = <tracking::Propagator<'a>>::new(a, b); } }
uses! { fn f<'a>(a: &tracking::Propagator<'a>, b: &nalgebra::Vector6<f64>, c: &tracking::Surface, d: &tracking::Surface) { let _: Result<(nalgebra::Vector6<f64>, nalgebra::Matrix6<f64>), tracking::Failure> = <tracking::Propagator<'a>>::transport(a, b, c, d); } }
implements!(tracking::Propagator<'static>: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::Resolution { loc0, loc1 }: tracking::Resolution) { let _: Option<f64> = loc0; let _: Option<f64> = loc1; } }
implements!(tracking::Resolution: Clone + Copy + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + files::Validate);

uses! { fn f(it: tracking::Shape) { match it { tracking::Shape::Trapezoid { half_u, half_v } => { let _: [f64; 2] = half_u; let _: f64 = half_v; } tracking::Shape::Disc { inner, outer } => { let _: f64 = inner; let _: f64 = outer; } tracking::Shape::Cylinder { radius, half_length } => { let _: f64 = radius; let _: f64 = half_length; } tracking::Shape::Line { radius, half_length } => { let _: f64 = radius; let _: f64 = half_length; } } } }
implements!(tracking::Shape: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::SimulatedTrack { crossings, steps, truth }: tracking::SimulatedTrack) { let _: Vec<tracking::Crossing> = crossings; let _: Vec<tracking::Step> = steps; let _: [nalgebra::Vector6<f64>; 2] = truth; } }
implements!(tracking::SimulatedTrack: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(a: &'a tracking::Detector, b: &'a tracking::Field, c: tracking::Gun) { let _: tracking::Simulator<'a> = <tracking::Simulator<'a>>::new(a, b, c); } }
uses! { fn f<'a>(a: &tracking::Simulator<'a>, b: &mut impl Rng) { let _: Option<tracking::SimulatedTrack> = <tracking::Simulator<'a>>::track(a, b); } }
implements!(tracking::Simulator<'static>: Clone + Copy + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::Solenoid { tesla, radius, length }: tracking::Solenoid) { let _: f64 = tesla; let _: f64 = radius; let _: f64 = length; } }
uses! { fn f(a: &tracking::Solenoid, b: f64, c: f64) { let _: nalgebra::Vector2<f64> = tracking::Solenoid::at(a, b, c); } }
implements!(tracking::Solenoid: Clone + Copy + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + files::Validate);

uses! { fn f(tracking::State { parameters, covariance }: tracking::State) { let _: nalgebra::Vector6<f64> = parameters; let _: nalgebra::Matrix6<f64> = covariance; } }
uses! { fn f(a: &tracking::State) { let _: f64 = tracking::State::eta(a); } }
uses! { fn f(a: &tracking::State) { let _: f64 = tracking::State::momentum(a); } }
uses! { fn f(a: &tracking::State) { let _: f64 = tracking::State::transverse_momentum(a); } }
uses! { fn f(a: &tracking::State) { let _: nalgebra::Vector6<f64> = tracking::State::sigmas(a); } }
implements!(tracking::State: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::Step { jacobian, predicted, filtered }: tracking::Step) { let _: nalgebra::Matrix6<f64> = jacobian; let _: tracking::State = predicted; let _: tracking::State = filtered; } }
implements!(tracking::Step: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(tracking::Surface { id, frame, shape }: tracking::Surface) { let _: u64 = id; let _: tracking::Frame = frame; let _: tracking::Shape = shape; } }
uses! { fn f() { let _: tracking::Surface = tracking::Surface::perigee(); } }
uses! { fn f(a: &tracking::Surface, b: &nalgebra::Vector6<f64>) { let _: tracking::Particle = tracking::Surface::to_global(a, b); } }
uses! { fn f(a: &tracking::Surface, b: &tracking::Particle) { let _: nalgebra::Vector6<f64> = tracking::Surface::to_bound(a, b); } }
uses! { fn f(a: &tracking::Surface, b: &nalgebra::Vector6<f64>, c: &nalgebra::Vector6<f64>) { let _: nalgebra::Vector6<f64> = tracking::Surface::difference(a, b, c); } }
implements!(tracking::Surface: Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { use tracking::Vector2; }
uses! { use tracking::Vector3; }
uses! { use tracking::Vector6; }
const _: usize = tracking::index::LOC0;
const _: usize = tracking::index::LOC1;
const _: [&str; 6] = tracking::index::NAMES;
const _: usize = tracking::index::PHI;
const _: usize = tracking::index::QOP;
const _: usize = tracking::index::THETA;
const _: usize = tracking::index::TIME;
uses! { fn f(a: &[tracking::Step], b: &[tracking::Crossing], c: &impl tracking::Gain) { let _: Result<tracking::Fit, tracking::Failure> = tracking::replay(a, b, c); } }
uses! { fn f(a: &[tracking::Step], b: &[tracking::Crossing]) { let _: Vec<nalgebra::Vector6<f64>> = tracking::sensitivity(a, b); } }
const _: f64 = tracking::units::DEGREE;
const _: RangeInclusive<f64> = tracking::units::MASS_RANGE;
const _: f64 = tracking::units::MEV;
const _: f64 = tracking::units::MUON_MASS;
const _: f64 = tracking::units::NANOSECOND;
const _: f64 = tracking::units::TESLA;
