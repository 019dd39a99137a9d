//! The measurements that an event lists beside its cells. They lend clusters their ids, by which truth knows them.

use gainsmith_events::{Event, Hit};

use super::components::Component;
use super::grid::Grid;

/// An event's listed measurements, by module.
pub(super) struct Listed<'a>(Vec<&'a Hit>);

impl<'a> Listed<'a> {
    pub fn new(event: &'a Event) -> Self {
        let mut hits = Vec::from_iter(&event.hits);
        hits.sort_by_key(|hit| hit.module);
        Self(hits)
    }

    pub fn on(&self, module: u32) -> &[&'a Hit] {
        let rest = &self.0[self.0.partition_point(|hit| hit.module < module)..];
        &rest[..rest.partition_point(|hit| hit.module == module)]
    }
}

/// The listed measurement that is matched to a component.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub id: u64,
    /// The squared distance between the measurement and the component, in channels.
    pub distance: f64,
}

/// Each component asks for the measurement within its box that is nearest to its centre, and the nearest that
/// asks for one gets its id.
pub(super) fn match_components(
    grid: &Grid,
    components: &[Component],
    listed: &[&Hit],
) -> Vec<Option<Match>> {
    let mut places = Vec::from_iter(listed.iter().map(|hit| {
        let place = grid.place(hit.local);
        (place.map(|at| (at + 0.5).floor() as i64), place, hit.id)
    }));
    places.sort_unstable_by_key(|&(channels, _, id)| (channels, id));

    let mut takers = vec![None; places.len()];
    for (index, Component { centre, low, high, .. }) in components.iter().enumerate() {
        let in_row = |row: u32| {
            let [first, last] = [low, high].map(|corner| [row, corner[1]].map(i64::from));
            let (start, places) = (places.partition_point(|place| place.0 < first), &places);
            (start..places.len()).take_while(move |&at| places[at].0 <= last)
        };
        let distance =
            |at: usize| (0..2).map(|k| (places[at].1[k] - centre[k]).powi(2)).sum::<f64>();
        let within = (low[0]..=high[0]).flat_map(in_row).map(|at| (distance(at), at));
        if let Some((distance, at)) = within.min_by(|a, b| a.0.total_cmp(&b.0))
            && takers[at].is_none_or(|(least, _)| distance < least)
        {
            takers[at] = Some((distance, index));
        }
    }
    let mut matches = vec![None; components.len()];
    for (at, taker) in takers.into_iter().enumerate() {
        let Some((distance, index)) = taker else { continue };
        matches[index] = Some(Match { id: places[at].2, distance });
    }
    matches
}
