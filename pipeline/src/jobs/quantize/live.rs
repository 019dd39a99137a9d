//! A network that runs in this process.

use std::fmt;
use std::fmt::Debug;
use std::sync::Arc;

/// From whole rows of so many inputs to their outputs, row after row, or to the cause of a failure.
type Forward = dyn Fn(&[f64], usize) -> std::result::Result<Vec<f64>, String> + Send + Sync;

/// A network that runs in this process. What it gives is the truth. A file of it is converted if that gives the
/// same, and otherwise it is distilled.
#[derive(Clone)]
pub struct Live {
    pub(crate) saved: Arc<[Vec<u8>]>,
    pub(crate) is_classifier: bool,
    pub(crate) forward: Arc<Forward>,
}

impl Live {
    /// `saved` has the bytes of each file that could be made of it, with the best first. `forward` takes whole rows of so many inputs. A classifier's
    /// gives probabilities.
    pub fn new(
        saved: Vec<Vec<u8>>,
        is_classifier: bool,
        forward: impl Fn(&[f64], usize) -> std::result::Result<Vec<f64>, String> + Send + Sync + 'static,
    ) -> Self {
        Self { saved: saved.into(), is_classifier, forward: Arc::new(forward) }
    }
}

impl Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Live").finish_non_exhaustive()
    }
}
