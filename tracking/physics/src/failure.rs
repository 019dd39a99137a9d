//! The ways in which a track is lost.

/// Why a track could not be followed. Its `Display` is the status that `fit` prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// It turned through half a circle without reaching the surface.
    #[error("looping")]
    Looping,
    /// It runs parallel to the surface, or past it.
    #[error("missed_surface")]
    MissedSurface,
    /// It went where the field map has no values.
    #[error("left_field_map")]
    LeftFieldMap,
    /// It runs along the z axis, where φ has no meaning.
    #[error("at_pole")]
    AtPole,
    /// It lost all its kinetic energy.
    #[error("stopped")]
    Stopped,
    /// A covariance is not positive definite, or a number is not finite.
    #[error("invalid_covariance")]
    InvalidCovariance,
    /// It has no measurement to fit.
    #[error("no_measurements")]
    NoMeasurements,
}
