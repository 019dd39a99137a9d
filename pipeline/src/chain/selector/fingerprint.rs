//! Tells the events that a network was trained on.

use gainsmith_events::{Event, Geometry};
use gainsmith_files::Sha256;
use gainsmith_surrogate::{EventFingerprint, Kind};

/// Identifies an event by the positions of its 2D hits, which few hits of another event share.
pub(crate) fn fingerprint(geometry: &Geometry, event: &Event) -> EventFingerprint {
    let hits = event.hits.iter().filter(|hit| hit.is_2d());
    EventFingerprint::of(hits.map(|hit| geometry.position(hit).into()))
}

/// Whether a selector was trained on the event with this fingerprint.
pub(crate) fn is_training_data(
    model: &dyn Kind,
    event: &Event,
    fingerprint: &EventFingerprint,
) -> bool {
    let card = model.card();
    let digests = card.data[0]["events"].as_array();
    card.events.iter().any(|known| known.is_of_same_event(fingerprint))
        || digests.is_some_and(|known| known.contains(&digest(event).into()))
}

/// What a selector of format version 1 keeps of an event: a hash of the modules of all its hits.
fn digest(event: &Event) -> String {
    let mut modules = Vec::from_iter(event.hits.iter().map(|hit| hit.module));
    let mut hash = Sha256::default();
    modules.sort_unstable();
    modules.iter().for_each(|module| hash.update(module.to_le_bytes()));
    hash.finish()[..16].to_owned()
}
