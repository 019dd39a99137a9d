//! How a job tells its caller what is going on.

use gainsmith_files::{Hint, Message};

/// Receives news from a running job, perhaps on several threads. Each method does nothing by default.
#[allow(unused_variables, reason = "the defaults ignore them")]
pub trait Progress: Sync {
    /// Tells what the job is doing.
    fn note(&self, text: &str) {}

    /// Warns of something that was let pass, but the user should know.
    fn warn(&self, text: &str) {}

    /// Gives the words for a hint in a warning. A front end can name its flags here.
    fn words(&self, hint: Hint) -> &'static str {
        hint.words()
    }

    /// Begins a piece of work of this many steps. A job does one such piece at a time.
    fn begin(&self, steps: u64) {}

    /// Tells how many steps are done in all, with a short status.
    fn reach(&self, steps: u64, status: &str) {}

    /// Ends the piece of work, whether it succeeded or not.
    fn end(&self) {}

    /// Is called between short pieces of any long work. To stop the job, unwind from here or from
    /// [`reach`](Self::reach) with [`std::panic::resume_unwind`]: it leaves what Ctrl-C would.
    fn tick(&self) {}
}

/// A [`Progress`] that ignores everything, even warnings.
pub struct Silent;

impl Progress for Silent {}

/// A piece of work in steps, which ends when this is dropped.
pub(crate) struct Steps<'a>(&'a dyn Progress);

impl<'a> Steps<'a> {
    pub fn begin(progress: &'a dyn Progress, steps: u64) -> Self {
        progress.begin(steps);
        Self(progress)
    }

    pub fn reach(&self, steps: u64) {
        self.0.reach(steps, "");
    }
}

impl Drop for Steps<'_> {
    fn drop(&mut self) {
        self.0.end();
    }
}

pub(crate) fn warn_of<'a, T: Clone + Into<Message> + 'a>(
    progress: &dyn Progress,
    warnings: impl IntoIterator<Item = &'a T>,
) {
    for warning in warnings {
        progress.warn(&warning.clone().into().worded(|hint| progress.words(hint)));
    }
}
