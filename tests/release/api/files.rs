//! All that `gainsmith-files` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f(a: impl AsRef<Path>, b: impl Display) { let _: files::Error = files::Error::new(a, b); } }
uses! { fn f(a: files::Error, b: usize) { let _: files::Error = files::Error::at_line(a, b); } }
uses! { fn f(a: files::Error, b: usize) { let _: files::Error = files::Error::in_column(a, b); } }
uses! { fn f(a: files::Error, b: impl Display) { let _: files::Error = files::Error::about(a, b); } }
implements!(files::Error: Debug + Display + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error);

uses! { fn f(a: &Path) { let _: files::Result<files::FolderLock> = files::FolderLock::new(a); } }
implements!(files::FolderLock: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: impl Display, b: impl Display) { let _: files::Invalid = files::Invalid::new(a, b); } }
uses! { fn f<T: PartialOrd + Display>(a: impl Display, b: T, c: RangeInclusive<T>) { let _: Result<(), files::Invalid> = files::Invalid::unless_in(a, b, c); } }
uses! { fn f(a: files::Invalid, b: impl Display) { let _: files::Invalid = files::Invalid::within(a, b); } }
uses! { fn f(a: files::Invalid, b: &Path) { let _: files::Error = files::Invalid::in_file(a, b); } }
implements!(files::Invalid: Debug + Display + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error);

uses! { fn f<const N: usize>(a: [PathBuf; N], b: impl IntoIterator<Item = impl AsRef<Path>>) { let _: files::Result<files::Outputs<N>> = <files::Outputs<N>>::new(a, b); } }
uses! { fn f<const N: usize>(a: files::Outputs<N>, b: [&[u8]; N]) { let _: files::Result<()> = <files::Outputs<N>>::write(a, b); } }
implements!(files::Outputs<1>: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { fn f<T>(a: files::Result<T>) { let _: Result<T, files::Error> = a; } }

uses! { fn f(a: &files::Row<'_>) { let _: usize = <files::Row<'_>>::width(a); } }
uses! { fn f(a: &files::Row<'_>) { let _: usize = <files::Row<'_>>::line(a); } }
uses! { fn f(a: &files::Row<'_>) { let _: bool = <files::Row<'_>>::is_unterminated(a); } }
uses! { fn f(a: &files::Row<'_>, b: usize) { let _: bool = <files::Row<'_>>::is_cut_short(a, b); } }
uses! { fn f(a: &files::Row<'_>) { let _: files::Result<()> = <files::Row<'_>>::check_against_header(a); } }
uses! { fn f(a: &files::Row<'_>, b: usize) { let _: files::Result<f64> = <files::Row<'_>>::number(a, b); } }
uses! { fn f<const N: usize>(a: &files::Row<'_>, b: usize) { let _: files::Result<[f64; N]> = <files::Row<'_>>::numbers(a, b); } }
uses! { fn f<const N: usize>(a: &files::Row<'_>, b: &[usize; N]) { let _: files::Result<[f64; N]> = <files::Row<'_>>::numbers_at(a, b); } }
uses! { fn f(a: &files::Row<'_>, b: usize) { let _: files::Result<u64> = <files::Row<'_>>::integer(a, b); } }
uses! { fn f(a: &files::Row<'_>, b: impl Display) { let _: files::Error = <files::Row<'_>>::error(a, b); } }
uses! { fn f(a: &files::Row<'_>, b: usize, c: impl Display) { let _: files::Error = <files::Row<'_>>::error_in(a, b, c); } }
implements!(files::Row<'static>: Unpin);

uses! { fn f(a: &mut files::Sha256, b: impl AsRef<[u8]>) { let _: () = files::Sha256::update(a, b); } }
uses! { fn f(a: files::Sha256) { let _: String = files::Sha256::finish(a); } }
implements!(files::Sha256: Clone + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: impl AsRef<Path>) { let _: files::Result<files::Source> = files::Source::open(a); } }
uses! { fn f(a: impl AsRef<Path>, b: impl Read + 'static) { let _: files::Result<files::Source> = files::Source::from_reader(a, b); } }
uses! { fn f(a: impl Into<PathBuf>, b: impl Into<Vec<u8>>) { let _: files::Source = files::Source::from_bytes(a, b); } }
uses! { fn f(a: &files::Source) { let _: &Path = files::Source::path(a); } }
uses! { fn f(a: &files::Source) { let _: bool = files::Source::is_tensor_file(a); } }
uses! { fn f(a: files::Source) { let _: files::Result<String> = files::Source::read_text(a); } }
implements!(files::Source: Unpin);

uses! { fn f(a: files::Staged) { let _: files::Result<()> = files::Staged::commit(a); } }
implements!(files::Staged: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: files::Source) { let _: files::Result<files::Table> = files::Table::new(a); } }
uses! { fn f(a: files::Source, b: &[&str]) { let _: files::Result<files::Table> = files::Table::expecting(a, b); } }
uses! { fn f(a: &files::Table) { let _: &Path = files::Table::path(a); } }
uses! { fn f(a: &files::Table, b: &str) { let _: bool = files::Table::has_column(a, b); } }
uses! { fn f(a: &files::Table, b: &str) { let _: files::Result<usize> = files::Table::column(a, b); } }
uses! { fn f(a: &files::Table) { let _: &[String] = files::Table::names(a); } }
uses! { fn f(a: &files::Table) { let _: usize = files::Table::width(a); } }
uses! { fn f<const N: usize>(a: &files::Table, b: [impl AsRef<str>; N]) { let _: files::Result<[usize; N]> = files::Table::columns(a, b); } }
uses! { fn f(a: &mut files::Table) { let _: files::Result<Option<files::Row<'_>>> = files::Table::next_row(a); } }
implements!(files::Table: Unpin);
uses! { own_type!(); impl files::Validate for Own { fn validate(&self) -> Result<(), files::Invalid> { unreachable!() } } fn f(_: &dyn files::Validate) {} }

uses! { fn f(files::arrays::Archive { entries, .. }: files::arrays::Archive) { let _: Vec<(String, Vec<u8>)> = entries; } }
uses! { fn f(a: &files::Source) { let _: bool = files::arrays::Archive::is(a); } }
uses! { fn f(a: files::Source) { let _: files::Result<files::arrays::Archive> = files::arrays::Archive::read(a); } }
implements!(files::arrays::Archive: Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(files::arrays::Array { name, shape, values, .. }: files::arrays::Array) { let _: String = name; let _: Vec<usize> = shape; let _: Vec<f64> = values; } }
implements!(files::arrays::Array: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(files::arrays::Arrays { arrays, .. }: files::arrays::Arrays) { let _: Vec<files::arrays::Array> = arrays; } }
uses! { fn f(a: &files::Source) { let _: bool = files::arrays::Arrays::are_in(a); } }
uses! { fn f(a: files::Source) { let _: files::Result<files::arrays::Arrays> = files::arrays::Arrays::read(a); } }
uses! { fn f(a: &mut files::arrays::Arrays, b: &str, c: files::arrays::View<'_>) { let _: Result<(), String> = files::arrays::Arrays::add(a, b, c); } }
uses! { fn f(a: &mut files::arrays::Arrays, b: &str, c: Vec<f64>) { let _: () = files::arrays::Arrays::add_vector(a, b, c); } }
implements!(files::arrays::Arrays: Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

const _: files::arrays::Number = files::arrays::Number::BRAIN_FLOAT;
uses! { fn f(a: &str) { let _: Option<files::arrays::Number> = files::arrays::Number::from_numpy(a); } }
uses! { fn f(a: files::arrays::Number) { let _: usize = files::arrays::Number::bytes(a); } }
implements!(files::arrays::Number: Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f<'a>(files::arrays::View { bytes, number, shape, strides }: files::arrays::View<'a>) { let _: &'a [u8] = bytes; let _: files::arrays::Number = number; let _: Vec<usize> = shape; let _: Vec<usize> = strides; } }
uses! { fn f<'a>(a: &'a [u8], b: files::arrays::Number, c: Vec<usize>, d: usize, e: bool) { let _: files::arrays::View<'a> = <files::arrays::View<'a>>::dense(a, b, c, d, e); } }
implements!(files::arrays::View<'static>: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { fn f<T: DeserializeOwned + files::Validate>(a: files::Source) { let _: files::Result<T> = files::read_toml(a); } }
uses! { fn f(a: &Path) { let _: () = files::remove(a); } }
uses! { fn f(a: impl AsRef<[u8]>) { let _: String = files::sha256(a); } }
uses! { own_type!(); impl files::tensors::Element for Own { const DTYPE: safetensors::Dtype = safetensors::Dtype::U8; fn is_finite(self) -> bool { unreachable!() } } }

uses! { fn f(files::tensors::Format { name, version, max_bytes }: files::tensors::Format) { let _: &'static str = name; let _: u32 = version; let _: u64 = max_bytes; } }
implements!(files::tensors::Format: Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: files::Source, b: files::tensors::Format) { let _: files::Result<files::tensors::TensorFile> = files::tensors::TensorFile::read(a, b); } }
uses! { fn f(a: files::Source, b: files::tensors::Format, c: &[files::tensors::Format]) { let _: files::Result<files::tensors::TensorFile> = files::tensors::TensorFile::read_any(a, b, c); } }
uses! { fn f(a: &files::tensors::TensorFile) { let _: &[u8] = files::tensors::TensorFile::bytes(a); } }
uses! { fn f(a: files::Source, b: files::tensors::Format) { let _: files::Result<files::tensors::TensorFile<File>> = <files::tensors::TensorFile<File>>::on_disk(a, b); } }
uses! { fn f(a: &files::tensors::TensorFile<Vec<u8>>, b: files::tensors::Format) { let _: bool = <files::tensors::TensorFile<Vec<u8>>>::is(a, b); } }
uses! { fn f(a: &files::tensors::TensorFile<File>, b: files::tensors::Format) { let _: bool = <files::tensors::TensorFile<File>>::is(a, b); } }
uses! { fn f(a: &files::tensors::TensorFile<Vec<u8>>) { let _: &str = <files::tensors::TensorFile<Vec<u8>>>::checksum(a); } }
uses! { fn f(a: &files::tensors::TensorFile<File>) { let _: &str = <files::tensors::TensorFile<File>>::checksum(a); } }
uses! { fn f<T: DeserializeOwned>(a: &files::tensors::TensorFile<Vec<u8>>) { let _: files::Result<T> = <files::tensors::TensorFile<Vec<u8>>>::description(a); } }
uses! { fn f<T: DeserializeOwned>(a: &files::tensors::TensorFile<File>) { let _: files::Result<T> = <files::tensors::TensorFile<File>>::description(a); } }
uses! { fn f(a: &files::tensors::TensorFile<Vec<u8>>, b: &str) { let _: bool = <files::tensors::TensorFile<Vec<u8>>>::contains(a, b); } }
uses! { fn f(a: &files::tensors::TensorFile<File>, b: &str) { let _: bool = <files::tensors::TensorFile<File>>::contains(a, b); } }
uses! { fn f<const RANK: usize>(a: &files::tensors::TensorFile<Vec<u8>>, b: &str) { let _: files::Result<[usize; RANK]> = <files::tensors::TensorFile<Vec<u8>>>::shape(a, b); } }
uses! { fn f<const RANK: usize>(a: &files::tensors::TensorFile<File>, b: &str) { let _: files::Result<[usize; RANK]> = <files::tensors::TensorFile<File>>::shape(a, b); } }
uses! { fn f<T: files::tensors::Element>(a: &files::tensors::TensorFile<Vec<u8>>, b: &str, c: &[usize]) { let _: files::Result<Cow<'_, [T]>> = <files::tensors::TensorFile<Vec<u8>>>::tensor(a, b, c); } }
uses! { fn f<T: files::tensors::Element>(a: &files::tensors::TensorFile<File>, b: &str, c: &[usize]) { let _: files::Result<Cow<'_, [T]>> = <files::tensors::TensorFile<File>>::tensor(a, b, c); } }
uses! { fn f<T: files::tensors::Element>(a: &files::tensors::TensorFile<Vec<u8>>, b: &str, c: &[usize], d: Range<usize>) { let _: files::Result<Cow<'_, [T]>> = <files::tensors::TensorFile<Vec<u8>>>::rows(a, b, c, d); } }
uses! { fn f<T: files::tensors::Element>(a: &files::tensors::TensorFile<File>, b: &str, c: &[usize], d: Range<usize>) { let _: files::Result<Cow<'_, [T]>> = <files::tensors::TensorFile<File>>::rows(a, b, c, d); } }
uses! { fn f(a: &files::tensors::TensorFile<Vec<u8>>, b: impl Display) { let _: files::Error = <files::tensors::TensorFile<Vec<u8>>>::error(a, b); } }
uses! { fn f(a: &files::tensors::TensorFile<File>, b: impl Display) { let _: files::Error = <files::tensors::TensorFile<File>>::error(a, b); } }
uses! { fn f(a: &files::tensors::TensorFile<Vec<u8>>, b: &str, c: impl Display) { let _: files::Error = <files::tensors::TensorFile<Vec<u8>>>::error_in(a, b, c); } }
uses! { fn f(a: &files::tensors::TensorFile<File>, b: &str, c: impl Display) { let _: files::Error = <files::tensors::TensorFile<File>>::error_in(a, b, c); } }
implements!(files::tensors::TensorFile<Vec<u8>>: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: files::tensors::Format, b: impl Into<PathBuf>) { let _: files::tensors::TensorWriter = files::tensors::TensorWriter::new(a, b); } }
uses! { fn f(a: files::tensors::Format, b: impl Into<PathBuf>, c: &str) { let _: files::Result<(files::tensors::TensorWriter, u64)> = files::tensors::TensorWriter::resumable(a, b, c); } }
uses! { fn f(a: &mut files::tensors::TensorWriter, b: u64) { let _: files::Result<()> = files::tensors::TensorWriter::checkpoint(a, b); } }
uses! { fn f<T: files::tensors::Element>(a: &mut files::tensors::TensorWriter, b: &str, c: &[usize], d: &[T]) { let _: files::Result<()> = files::tensors::TensorWriter::append(a, b, c, d); } }
uses! { fn f(a: files::tensors::TensorWriter, b: &impl Serialize) { let _: files::Result<files::Staged> = files::tensors::TensorWriter::stage(a, b); } }
uses! { fn f(a: files::tensors::TensorWriter, b: &impl Serialize) { let _: files::Result<Vec<u8>> = files::tensors::TensorWriter::into_bytes(a, b); } }
implements!(files::tensors::TensorWriter: RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { fn f(a: impl AsRef<Path>, b: impl AsRef<[u8]>) { let _: files::Result<()> = files::write(a, b); } }
