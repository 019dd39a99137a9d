//! The ways in which a track is lost.

/// Why a track could not be followed. Its `Display` is the status that `fit` prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The track turned through half a circle without reaching the surface.
    #[error("looping")]
    Looping,
    /// The track runs parallel to the surface, or passes it by.
    #[error("missed_surface")]
    MissedSurface,
    /// The track went where the field map has no values.
    #[error("left_field_map")]
    LeftFieldMap,
    /// The track runs along the z axis, where φ has no meaning.
    #[error("at_pole")]
    AtPole,
    /// The particle lost all its kinetic energy.
    #[error("stopped")]
    Stopped,
    /// A covariance is not positive definite, or a number is not finite.
    #[error("invalid_covariance")]
    InvalidCovariance,
    /// The track has no measurement to fit.
    #[error("no_measurements")]
    NoMeasurements,
}
