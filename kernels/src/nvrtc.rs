//! Compiles CUDA source to machine code, which also runs under a driver older than the toolkit.
#![allow(unsafe_code, reason = "cudarc's safe interface to NVRTC gives PTX only")]

use std::ffi::{CStr, CString};

use cudarc::nvrtc::{result, sys};

use crate::Error;

/// Compiles `source` for a compute capability such as 90, and returns the CUBIN with whatever
/// NVRTC warned of. It needs no GPU. `NVRTC_FLAGS` in the environment adds options.
pub fn compile_for(capability: u32, source: &str) -> Result<(Vec<u8>, String), Error> {
    require()?;
    let refused =
        |log: String| Error::Compile { compiler: format!("NVRTC for sm_{capability}"), log };
    let source = CString::new(source).map_err(|_| refused("it holds a NUL byte".into()))?;
    let program = Program(
        result::create_program(&source, Some(c"header.cu")).map_err(|e| refused(e.to_string()))?,
    );
    let mut options = vec![format!("--gpu-architecture=sm_{capability}"), "--std=c++17".into()];
    options.extend(
        std::env::var("NVRTC_FLAGS").unwrap_or_default().split_whitespace().map(String::from),
    );
    // SAFETY: the program is alive, and so is its source.
    let (compiled, log) = unsafe {
        (result::compile_program(program.0, &options), result::get_program_log(program.0))
    };
    let log: Vec<u8> = bytemuck::cast_vec(log.unwrap_or_default());
    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into_owned();
    compiled.map_err(|error| refused(format!("{log}{error}")))?;

    let mut size = 0;
    // SAFETY: the program is compiled, and `size` outlives the call.
    unsafe { sys::nvrtcGetCUBINSize(program.0, &raw mut size) }
        .result()
        .map_err(|e| refused(e.to_string()))?;
    let mut cubin = vec![0_u8; size];
    // SAFETY: the buffer has the size that NVRTC asked for.
    unsafe { sys::nvrtcGetCUBIN(program.0, cubin.as_mut_ptr().cast()) }
        .result()
        .map_err(|e| refused(e.to_string()))?;
    Ok((cubin, log))
}

/// Of the toolkit.
pub(crate) fn version() -> Result<[i32; 2], Error> {
    require()?;
    let [mut major, mut minor] = [0; 2];
    // SAFETY: both numbers outlive the call.
    let asked = unsafe { sys::nvrtcVersion(&raw mut major, &raw mut minor) }.result();
    asked.map(|()| [major, minor]).map_err(|error| Error::Run(format!("NVRTC failed: {error}")))
}

/// cudarc panics on a missing library unless it is asked first.
fn require() -> Result<(), Error> {
    // SAFETY: it loads NVIDIA's library, whose initialisers are sound.
    if unsafe { sys::is_culib_present() } {
        return Ok(());
    }
    Err(Error::Unavailable("NVRTC (libnvrtc.so) was not found: install the CUDA toolkit 12 or 13, or add its lib folder to LD_LIBRARY_PATH".into()))
}

struct Program(sys::nvrtcProgram);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: it was created once, and is not used again.
        let _ = unsafe { result::destroy_program(self.0) };
    }
}
