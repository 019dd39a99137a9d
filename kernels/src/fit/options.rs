//! How tracks are fitted: in which field, with which gain and by which kernel.

use std::fmt::{self, Display};
use std::num::NonZeroUsize;
use std::str::FromStr;

use gainsmith_physics::Field;
use serde::Serialize;

use crate::Header;

/// The usual [`Options::batch`].
pub const BATCH: NonZeroUsize = NonZeroUsize::new(1 << 16).expect("not zero");

/// Four ways to run the same formulas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kernel {
    /// The fit in one piece and in dense matrices, as a generic fitter is written.
    Baseline,
    /// The baseline's arithmetic as Predict, Update and Finalize, between barriers.
    Phased,
    /// The fastest kernel.
    #[default]
    Tuned,
    /// The textbook's fit: full covariances, a stored state for each crossing, and an RTS smoother.
    Covariance,
}

impl Kernel {
    pub(crate) const ALL: [Self; 4] = [Self::Baseline, Self::Phased, Self::Tuned, Self::Covariance];
}

impl Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Phased => "phased",
            Self::Tuned => "tuned",
            Self::Covariance => "covariance",
        })
    }
}

impl FromStr for Kernel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = Self::ALL.into_iter().find(|kernel| kernel.to_string() == text);
        named.ok_or_else(|| "expected covariance, baseline, phased or tuned".into())
    }
}

/// What to fit in, and with what.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The magnetic field.
    pub field: &'a Field,
    /// The particle's mass in GeV. Its charge is one.
    pub mass: f64,
    /// A hit whose predicted χ² is above this is left out.
    pub outlier_chi2: f64,
    /// The energy lost in each radiation length, as a multiple of that in silicon. A chain takes it from its tables.
    pub energy_loss: f64,
    /// The header whose network gives the gain, or `None` for the closed form.
    pub header: Option<&'a Header>,
    /// Which code runs.
    pub kernel: Kernel,
    /// The most tracks in one batch. The GPU holds three batches at a time, of about 1 kB a track.
    pub batch: NonZeroUsize,
}

impl<'a> Options<'a> {
    /// The tuned kernel with the closed form, which keeps every hit.
    pub fn new(field: &'a Field, mass: f64) -> Self {
        Self {
            field,
            mass,
            outlier_chi2: f64::INFINITY,
            energy_loss: 1.0,
            header: None,
            kernel: Kernel::Tuned,
            batch: BATCH,
        }
    }
}
