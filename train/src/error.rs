//! Why training gave no network.

/// Why training gave no network.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting is out of range.
    #[error(transparent)]
    Settings(#[from] gainsmith_files::Invalid),
    /// The loss or the weights stopped being finite, or ended far worse than they began.
    #[error(
        "training diverged at step {0}: lower `learning_rate` and `qat_learning_rate`, or raise `batch`"
    )]
    Diverged(u64),
    /// The examples and widths do not make a network.
    #[error(transparent)]
    Network(#[from] gainsmith_quantize::Error),
    /// A checkpoint could not be written.
    #[error(transparent)]
    File(#[from] gainsmith_files::Error),
    /// A checkpoint could not be read.
    #[error("{0}. Delete it to train from the start")]
    Checkpoint(gainsmith_files::Error),
    /// The saved file lacks a tensor of the float network, or has one of another shape.
    #[error("the saved float network does not have the layers that were trained")]
    Unreadable,
    /// The saved network and burn's differ by this share of the largest output.
    #[error("the saved float network's outputs differ from burn's by {0:.1e} of their range")]
    Disagreement(f32),
}
