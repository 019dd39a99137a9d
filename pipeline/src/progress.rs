//! How a job tells its caller what is going on.

use gainsmith_files::{Hint, Message};

/// Hears from a running job, perhaps on several threads. Each method does nothing by default.
#[allow(unused_variables, reason = "the defaults ignore them")]
pub trait Progress: Sync {
    /// What the job is doing now.
    fn note(&self, text: &str) {}

    /// Something that was let pass, but the user should know.
    fn warn(&self, text: &str) {}

    /// The words for a hint in a warning. A front end can name its own flags here.
    fn words(&self, hint: Hint) -> &'static str {
        hint.words()
    }

    /// Work of so many steps begins. A job does one such at a time.
    fn begin(&self, steps: u64) {}

    /// So many of them are done in all, and this is how it is going.
    fn reach(&self, steps: u64, status: &str) {}

    /// That work has ended, well or not.
    fn end(&self) {}

    /// Called between short pieces of any long work. To stop the job, unwind from here or from
    /// [`reach`](Self::reach) with [`std::panic::resume_unwind`]: it leaves what Ctrl-C would.
    fn tick(&self) {}
}

/// Hears nothing, not even warnings.
pub struct Silent;

impl Progress for Silent {}

/// Work of so many steps, which ends when this is dropped.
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
