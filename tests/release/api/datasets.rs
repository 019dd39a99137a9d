//! All that `gainsmith-datasets` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f(it: datasets::BadRows) { match it { datasets::BadRows::Refuse => {} datasets::BadRows::Skip => {} } } }
implements!(datasets::BadRows: Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(datasets::Dataset { tracks, origin, warnings, skipped_rows, .. }: datasets::Dataset) { let _: Vec<datasets::Track> = tracks; let _: datasets::Origin = origin; let _: Vec<String> = warnings; let _: usize = skipped_rows; } }
uses! { fn f(a: impl AsRef<Path>) { let _: files::Result<datasets::Dataset> = datasets::Dataset::read(a); } }
uses! { fn f(a: files::Source) { let _: files::Result<datasets::Dataset> = datasets::Dataset::from_source(a); } }
uses! { fn f<'a>(a: &'a datasets::Dataset, b: &'a [datasets::Origin]) { let _: Option<&'a datasets::Track> = datasets::Dataset::unseen(a, b).next(); } }
implements!(datasets::Dataset: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(it: datasets::Error) { match it { datasets::Error::File(a) => { let _: files::Error = a; } datasets::Error::Settings(a) => { let _: files::Invalid = a; } datasets::Error::NoTracks(a) => { let _: usize = a; } _ => {} } } }
implements!(datasets::Error: Debug + Display + From<files::Error> + From<files::Invalid> + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error);

uses! { fn f(it: datasets::FieldChoice) { match it { datasets::FieldChoice::Uniform(a) => { let _: f64 = a; } datasets::FieldChoice::Solenoid => {} datasets::FieldChoice::Map(a) => { let _: PathBuf = a; } _ => {} } } }
uses! { fn f(a: &datasets::FieldChoice, b: tracking::Solenoid) { let _: files::Result<tracking::Field> = datasets::FieldChoice::load(a, b); } }
implements!(String: From<datasets::FieldChoice>);
implements!(datasets::FieldChoice: Clone + Debug + DeserializeOwned + Display + FromStr + PartialEq + RefUnwindSafe + Send + Serialize + Sync + TryFrom<String> + Unpin + UnwindSafe);

uses! { fn f<'a>(a: &'a datasets::Recipe, b: datasets::Shard) { let _: Result<datasets::Generator<'a>, datasets::Error> = <datasets::Generator<'a>>::new(a, b); } }
uses! { fn f<'a>(a: &datasets::Generator<'a>) { let _: u64 = <datasets::Generator<'a>>::tracks(a); } }
uses! { fn f<'a>(a: &datasets::Generator<'a>, b: impl FnMut(u64)) { let _: Result<datasets::Dataset, datasets::Error> = <datasets::Generator<'a>>::collect(a, b); } }
uses! { fn f<'a>(a: &datasets::Generator<'a>, b: &Path, c: impl FnMut(u64)) { let _: Result<(), datasets::Error> = <datasets::Generator<'a>>::write(a, b, c); } }
implements!(datasets::Generator<'static>: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(it: datasets::Layout) { match it { datasets::Layout::Generated => {} datasets::Layout::States => {} datasets::Layout::Updates => {} _ => {} } } }
implements!(datasets::Layout: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(datasets::Origin { layout, sha256, sequence, serials, .. }: datasets::Origin) { let _: datasets::Layout = layout; let _: String = sha256; let _: String = sequence; let _: Range<u64> = serials; } }
uses! { fn f(a: &datasets::Origin, b: &str, c: &datasets::Track) { let _: bool = datasets::Origin::has_taught(a, b, c); } }
implements!(datasets::Origin: Clone + Debug + DeserializeOwned + Eq + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(datasets::Physics { field, mass, .. }: datasets::Physics) { let _: tracking::Field = field; let _: f64 = mass; } }
implements!(datasets::Physics: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: files::Source, b: datasets::BadRows) { let _: files::Result<datasets::Reader> = datasets::Reader::new(a, b); } }
uses! { fn f(a: &datasets::Reader) { let _: datasets::Layout = datasets::Reader::layout(a); } }
uses! { fn f(a: &datasets::Reader) { let _: Option<&str> = datasets::Reader::sequence(a); } }
uses! { fn f(a: &mut datasets::Reader) { let _: files::Result<Option<Vec<datasets::Track>>> = datasets::Reader::next_chunk(a); } }
uses! { fn f(a: datasets::Reader) { let _: files::Result<datasets::Dataset> = datasets::Reader::finish(a); } }
implements!(datasets::Reader: Unpin);

uses! { fn f(datasets::Recipe { tracks, seed, detector, resolutions, field, solenoid, gun, .. }: datasets::Recipe) { let _: u64 = tracks; let _: u64 = seed; let _: PathBuf = detector; let _: BTreeMap<String, tracking::Resolution> = resolutions; let _: datasets::FieldChoice = field; let _: tracking::Solenoid = solenoid; let _: tracking::Gun = gun; } }
uses! { fn f(a: &mut datasets::Recipe) { let _: Option<&mut PathBuf> = datasets::Recipe::files_mut(a).next(); } }
implements!(datasets::Recipe: Clone + Debug + Default + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe + files::Validate);

const _: datasets::Shard = datasets::Shard::WHOLE;
implements!(datasets::Shard: Clone + Copy + Debug + Eq + FromStr + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(it: datasets::Split) { match it { datasets::Split::Training => {} datasets::Split::Validation => {} datasets::Split::Test => {} } } }
implements!(datasets::Split: Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(datasets::Track { number, serial, .. }: datasets::Track) { let _: u64 = number; let _: u64 = serial; } }
uses! { fn f(a: &datasets::Track) { let _: datasets::Split = datasets::Track::split(a); } }
uses! { fn f(a: &datasets::Track) { let _: Option<datasets::Update<'_>> = datasets::Track::updates(a).next(); } }
uses! { fn f(a: &datasets::Track) { let _: Option<(&tracking::State, &tracking::Measurement)> = datasets::Track::problems(a).next(); } }
uses! { fn f(a: &datasets::Track) { let _: Option<(&tracking::State, &[tracking::Crossing])> = datasets::Track::path(a); } }
uses! { fn f(a: &datasets::Track) { let _: Option<&[tracking::Step]> = datasets::Track::recorded_steps(a); } }
uses! { fn f(a: &datasets::Track) { let _: Option<&datasets::Physics> = datasets::Track::physics(a); } }
uses! { fn f(a: &datasets::Track) { let _: Option<&[nalgebra::Vector6<f64>; 2]> = datasets::Track::truth(a); } }
uses! { fn f(a: &datasets::Track, b: &impl tracking::Gain) { let _: Option<Result<tracking::Fit, tracking::Failure>> = datasets::Track::refit(a, b); } }
uses! { fn f(a: &datasets::Track) { let _: Option<Vec<nalgebra::Vector6<f64>>> = datasets::Track::sensitivity(a); } }
implements!(datasets::Track: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(datasets::Update { predicted, measurement, gain, position, .. }: datasets::Update<'a>) { let _: &'a tracking::State = predicted; let _: &'a tracking::Measurement = measurement; let _: tracking::GainMatrix = gain; let _: usize = position; } }
implements!(datasets::Update<'static>: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: files::Source, b: &[&str]) { let _: files::Result<datasets::table::Columns> = datasets::table::Columns::new(a, b); } }
uses! { fn f(a: &datasets::table::Columns) { let _: Vec<String> = datasets::table::Columns::names(a); } }
uses! { fn f(a: &datasets::table::Columns, b: &[String]) { let _: files::Result<Vec<datasets::table::Wanted>> = datasets::table::Columns::find(a, b); } }
uses! { fn f(a: datasets::table::Columns, b: &[datasets::table::Wanted], c: &[datasets::table::Wanted], d: datasets::BadRows) { let _: files::Result<datasets::table::Rows> = datasets::table::Columns::rows(a, b, c, d); } }
implements!(datasets::table::Columns: Unpin);

uses! { fn f(datasets::table::Fingerprint { rows, inputs, .. }: datasets::table::Fingerprint) { let _: usize = rows; let _: u64 = inputs; } }
implements!(datasets::table::Fingerprint: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);

uses! { fn f(a: &mut datasets::table::Rows) { let _: files::Result<Option<Vec<f64>>> = datasets::table::Rows::next_chunk(a); } }
uses! { fn f(a: datasets::table::Rows) { let _: files::Result<datasets::table::Summary> = datasets::table::Rows::finish(a); } }
implements!(datasets::table::Rows: Unpin);

uses! { fn f(datasets::table::Summary { fingerprint, warnings, skipped_rows, .. }: datasets::table::Summary) { let _: datasets::table::Fingerprint = fingerprint; let _: Vec<String> = warnings; let _: usize = skipped_rows; } }
implements!(datasets::table::Summary: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(datasets::table::Wanted { name, logarithmic, .. }: datasets::table::Wanted) { let _: String = name; let _: bool = logarithmic; } }
uses! { fn f(a: &datasets::table::Wanted, b: &datasets::table::Wanted) { let _: bool = datasets::table::Wanted::is_same_as(a, b); } }
implements!(datasets::table::Wanted: Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { fn f(a: &[f64]) { let _: datasets::Split = datasets::table::split(a); } }
