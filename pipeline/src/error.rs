//! Why a job gave no result.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};
use std::sync::Mutex;

use gainsmith_files::{Invalid, Message};

/// The result of a job.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job gave no result. A gate that fails is a result, and no error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] gainsmith_files::Error),
    /// A setting cannot be used.
    #[error(transparent)]
    Setting(#[from] Invalid),
    /// No tracks could be generated.
    #[error(transparent)]
    Generation(#[from] gainsmith_datasets::Error),
    /// Training gave no network.
    #[error(transparent)]
    Training(#[from] gainsmith_train::Error),
    /// A GPU or a compiler is missing, or could not run the code.
    #[error(transparent)]
    Device(#[from] gainsmith_device::Error),
    /// A model or some data are sound, but do not suit the job.
    #[error("{subject}: {}", cause.plain())]
    Unsuitable {
        /// The files of the model or the data.
        subject: String,
        /// Why the files do not suit the job.
        cause: Message,
    },
    /// The options contradict each other, or one is missing.
    #[error("{}", .0.plain())]
    Options(Message),
}

impl Error {
    pub(crate) fn unsuitable(subject: impl Display, cause: impl Into<Message>) -> Self {
        Self::Unsuitable { subject: subject.to_string(), cause: cause.into() }
    }

    /// An error in the options.
    pub fn options(cause: impl Into<Message>) -> Self {
        Self::Options(cause.into())
    }

    /// The error with its hints apart, so that a front end can word them.
    pub fn message(&self) -> Message {
        match self {
            Self::File(error)
            | Self::Generation(gainsmith_datasets::Error::File(error))
            | Self::Training(gainsmith_train::Error::File(error)) => error.message(),
            Self::Unsuitable { subject, cause } => {
                cause.clone().map_text(|cause| format!("{subject}: {cause}"))
            }
            Self::Options(cause) => cause.clone(),
            other => other.into(),
        }
    }
}

/// Runs a job, and gives a message in place of a panic. From then on no panic of this process prints anything, since a
/// file reader turns the panics of its library into errors.
pub fn without_panics<T>(job: impl FnOnce() -> T) -> std::result::Result<T, String> {
    static LATEST: Mutex<String> = Mutex::new(String::new());
    set_hook(Box::new(|panic| drop(LATEST.lock().map(|mut text| *text = panic.to_string()))));
    catch_unwind(AssertUnwindSafe(job)).map_err(|_| {
        let panic = LATEST.lock().map(|text| text.clone()).unwrap_or_default();
        format!("a fault in gainsmith itself; please report it: {panic}")
    })
}
