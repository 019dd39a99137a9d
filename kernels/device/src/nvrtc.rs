//! Compiles CUDA source to machine code.
//!
//! NVRTC is loaded here and not by cudarc, which looks for one release's name in every folder
//! before it tries the next name. Users choose a release by the order of the folders.
#![allow(unsafe_code, reason = "calls into a C library cannot be checked by the compiler")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::sync::LazyLock;

use libloading::Library;

use crate::layout::OFFSET_MACRO;
use crate::{Error, Result, Source};

const NAMES: &[&str] = if cfg!(windows) {
    &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
} else {
    &["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"]
};

type Handle = *mut c_void;
type Texts = *const *const c_char;

/// Calls a function of NVRTC, whose arguments must have the types that `nvrtc.h` gives.
macro_rules! call {
    ($name:expr, $($argument:expr => $type:ty),*) => {
        library().and_then(|library| {
            let missing = |error| Error::Unavailable(format!("NVRTC is too old: {error}"));
            // SAFETY: these are its types, and each pointer lives until the call returns.
            unsafe {
                let function = library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name);
                match function.map_err(missing)?($($argument),*) {
                    0 => Ok(()),
                    code => Err(Error::Run(format!("{} failed with code {code}", $name))),
                }
            }
        })
    };
}

/// Compiles for a compute capability such as 90, and returns the CUBIN with whatever NVRTC warned
/// of. It needs no GPU. `NVRTC_FLAGS` in the environment adds options.
pub fn compile(capability: u32, source: &Source) -> Result<(Vec<u8>, String)> {
    let refused =
        |log: String| Error::Compile { compiler: format!("NVRTC for sm_{capability}"), log };
    let strings = |texts: Vec<&str>| {
        let strings =
            texts.into_iter().map(CString::new).collect::<std::result::Result<Vec<_>, _>>();
        strings.map_err(|_| refused("it holds a NUL byte".into()))
    };
    let pointers = |strings: &[CString]| Vec::from_iter(strings.iter().map(|text| text.as_ptr()));

    let unit = strings(vec![&[OFFSET_MACRO, &source.text].concat(), "unit.cu"])?;
    let names = strings(source.headers.iter().map(|(name, _)| &name[..]).collect())?;
    let headers = strings(source.headers.iter().map(|(_, text)| &text[..]).collect())?;
    let mut program = Program(std::ptr::null_mut());
    call!(
        "nvrtcCreateProgram",
        &raw mut program.0 => *mut Handle,
        unit[0].as_ptr() => *const c_char,
        unit[1].as_ptr() => *const c_char,
        names.len() as c_int => c_int,
        pointers(&headers).as_ptr() => Texts,
        pointers(&names).as_ptr() => Texts
    )?;

    let options = strings(options(capability).split_whitespace().collect())?;
    let compiled = call!(
        "nvrtcCompileProgram",
        program.0 => Handle,
        options.len() as c_int => c_int,
        pointers(&options).as_ptr() => Texts
    );
    let log = program.fetch("nvrtcGetProgramLog")?;
    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into_owned();
    compiled.map_err(|error| refused(format!("{log}{error}")))?;
    Ok((program.fetch("nvrtcGetCUBIN")?, log))
}

pub(crate) fn options(capability: u32) -> String {
    let added = std::env::var("NVRTC_FLAGS").unwrap_or_default();
    format!("--gpu-architecture=sm_{capability} --std=c++17 {added}")
}

/// The major and the minor version of the toolkit.
pub(crate) fn version() -> Result<[i32; 2]> {
    let [mut major, mut minor] = [0; 2];
    call!("nvrtcVersion", &raw mut major => *mut c_int, &raw mut minor => *mut c_int)?;
    Ok([major, minor])
}

/// Loads NVRTC from the first folder of `LD_LIBRARY_PATH` that has any release, or else from the system's.
fn library() -> Result<&'static Library> {
    static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
        let listed = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let folders = std::env::split_paths(&listed).filter(|folder| folder.is_dir());
        let folders = folders.chain([PathBuf::new()]);
        let mut files = folders.flat_map(|folder| NAMES.iter().map(move |name| folder.join(name)));
        // SAFETY: it loads NVIDIA's library, whose initialisers are sound.
        files.find_map(|file| unsafe { Library::new(file) }.ok())
    });
    LIBRARY.as_ref().ok_or_else(|| {
        Error::Unavailable(
            "NVRTC (libnvrtc.so) was not found: install the CUDA toolkit 12 or 13, or add its lib \
             folder to LD_LIBRARY_PATH"
                .into(),
        )
    })
}

struct Program(Handle);

impl Program {
    /// What a getter gives, in a buffer of the size that its companion asks for.
    fn fetch(&self, getter: &str) -> Result<Vec<u8>> {
        let (sizer, mut size) = (format!("{getter}Size"), 0);
        call!(sizer.as_str(), self.0 => Handle, &raw mut size => *mut usize)?;
        let mut bytes = vec![0; size];
        call!(getter, self.0 => Handle, bytes.as_mut_ptr() => *mut u8)?;
        Ok(bytes)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = call!("nvrtcDestroyProgram", &raw mut self.0 => *mut Handle);
    }
}
