//! Why code could not be compiled or run.

/// The result of compiling or running code.
pub type Result<T> = std::result::Result<T, Error>;

/// Why code could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A driver, library, GPU or compiler is missing. The text says what to do.
    #[error("{0}")]
    Unavailable(String),
    /// The compiler refused the code, with this log.
    #[error("{compiler} cannot compile the header:\n{log}")]
    Compile {
        /// The compiler's name.
        compiler: String,
        /// What the compiler printed.
        log: String,
    },
    /// A call to CUDA or to the compiled program failed.
    #[error("{0}")]
    Run(String),
}
