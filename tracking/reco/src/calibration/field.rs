//! Checks the field's shape against the tracks.
//!
//! No track shows the field's strength, but one that runs along z shows whether it changes as it should. The tracks are
//! taken to bend more than the given field makes them by a share that grows as z², on each side by its own amount.

use gainsmith_events::{Geometry, Hit};

use crate::fit::smoother::{Evidence, Smoother, Start};

/// How much more the tracks bend at one end of the detector than the field makes them, compared with its centre.
#[derive(Clone, Copy, Debug, Default)]
pub struct FieldExcess {
    /// The share, which is negative if they bend less.
    pub share: f64,
    /// Its standard deviation.
    pub error: f64,
}

/// What a track says of the end at −z and of that at +z. Its hits are on the last of so many crossings.
pub(super) fn evidence(
    geometry: &Geometry,
    (smoother, start): (&Smoother, &Start),
    (hits, crossings): (&[Hit], usize),
) -> [Evidence; 2] {
    let end = geometry.layers().iter().flat_map(|layer| layer.z).map(f64::abs).fold(1.0, f64::max);
    let z_of = |crossing: usize| {
        geometry.position(&hits[(crossing + hits.len()).saturating_sub(crossings)]).z / end
    };
    let places = Vec::from_iter((0..crossings).map(z_of));
    let shape =
        |crossing: usize| (0.5 * (places[crossing.saturating_sub(1)] + places[crossing])).powi(2);
    let mut both = [Evidence::default(); 2];
    both[usize::from(places[crossings - 1] > 0.0)] = smoother.field_change(start, shape);
    both
}

impl FieldExcess {
    pub(super) fn of(tracks: impl Iterator<Item = Evidence>) -> Self {
        // A prior of ±100% keeps an end that no track shows finite.
        let Evidence { gradient, information } = Evidence::robust_sum(tracks);
        Self { share: gradient / (information + 1.0), error: (information + 1.0).sqrt().recip() }
    }
}
