//! A track's way through one layer: it takes a hit, and then one on each other module that it crosses.

use super::filter::Filter;
use super::meeting::{MAX_CHI2, Meeting, for_neighbours};
use super::occupancy::Occupancy;
use super::tables::Tables;

/// The most modules of a layer that a track is tried on.
const MAX_MODULES: usize = 6;
/// A module without a hit nearby is passed over if the track crosses it with less than this chance.
const UNLIKELY: f32 = 0.2;
/// The hit of an offer that has none.
pub(super) const HOLE: u32 = u32::MAX;

/// A hit, with the factor by which it would raise the odds of a track.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer {
    pub odds: f32,
    pub hit: u32,
    /// Its position among the entries.
    entry: u32,
}

/// A module that the track may cross, with its best two hits.
#[derive(Clone, Copy)]
struct Stop {
    module: u32,
    arc: f32,
    chance: f32,
    offers: [Offer; 2],
}

pub(super) struct Crossing<'a> {
    tables: &'a Tables,
    occupancy: &'a Occupancy,
    /// See [`Filter::material`].
    pub material: [f32; 2],
    /// In the order of the track.
    stops: [Stop; MAX_MODULES],
    count: usize,
    /// With the module that made the best offer.
    favourite: Option<(Offer, Meeting<'a>)>,
    /// That it crosses any.
    pub chance: f32,
}

impl Offer {
    const NONE: Self = Self { odds: 0.0, hit: HOLE, entry: 0 };

    fn beats(self, other: Self) -> bool {
        self.odds > other.odds || (self.odds == other.odds && self.hit < other.hit)
    }

    fn or(self, other: Self) -> Self {
        if other.beats(self) { other } else { self }
    }
}

impl<'a> Crossing<'a> {
    /// Of no layer yet.
    pub fn new(tables: &'a Tables, occupancy: &'a Occupancy) -> Self {
        let stops =
            [Stop { module: 0, arc: 0.0, chance: 0.0, offers: [Offer::NONE; 2] }; MAX_MODULES];
        Self {
            tables,
            occupancy,
            material: [0.0; 2],
            stops,
            count: 0,
            favourite: None,
            chance: 0.0,
        }
    }

    /// For a filter on this layer, which goes in this sense. False if it meets no module there.
    pub fn enter(&mut self, filter: &Filter, layer: u32, sense: f32) -> bool {
        let (tables, layer) = (self.tables, &self.tables.layers[layer as usize]);
        (self.material, self.count, self.chance) = (filter.material(tables, layer), 0, 0.0);
        self.favourite = None;
        for_neighbours(tables, layer, filter, |module| {
            let Some(meeting) = Meeting::new(tables, filter, module, self.material[0]) else {
                return;
            };
            let (arc, chance) = (sense * meeting.arc, meeting.chance());
            self.chance = (self.chance + chance).min(1.0);
            let offers = self.offers(&meeting, module);
            if self.favourite.is_none_or(|(best, _)| offers[0].beats(best)) {
                self.favourite = Some((offers[0], meeting));
            }
            self.insert(Stop { module, arc, chance, offers });
        });
        self.count > 0
    }

    /// The best of a hole and of the hits that are not among these.
    pub fn best_but(&self, taken: &[u32]) -> Offer {
        let hits = self.stops[..self.count].iter().flat_map(|stop| stop.offers);
        hits.filter(|offer| !taken.contains(&offer.hit)).fold(self.hole(self.chance), Offer::or)
    }

    /// Takes a hit that was offered, and then its twins. It hands each to `keep`, in the order of the
    /// track, and returns the odds of all.
    pub fn take(&self, filter: &mut Filter, first: Offer, mut keep: impl FnMut(u32)) -> f32 {
        let stops = &self.stops[..self.count];
        let is_first = |stop: &Stop| stop.offers.iter().any(|offer| offer.hit == first.hit);
        let meet = |filter: &Filter, stop: &Stop| {
            Meeting::new(self.tables, filter, stop.module, self.material[0])
        };
        let update = |filter: &mut Filter, meeting: Meeting, offer: Offer| {
            let entry = &self.occupancy.entries[offer.entry as usize];
            filter.update(meeting.observations(entry), meeting.chi2(entry));
        };
        let known =
            self.favourite.filter(|(best, _)| best.hit == first.hit).map(|(_, meeting)| meeting);
        if let Some(stop) = stops.iter().find(|stop| is_first(stop))
            && let Some(meeting) = known.or_else(|| meet(filter, stop))
        {
            update(filter, meeting, first);
        }
        let mut odds = first.odds;
        for stop in stops {
            if is_first(stop) {
                keep(first.hit);
            } else if (stop.offers[0].hit != HOLE || stop.chance > UNLIKELY)
                && let Some(meeting) = meet(filter, stop)
            {
                let [best, _] = self.offers(&meeting, stop.module);
                let best = best.or(self.hole(meeting.chance()));
                odds *= best.odds;
                if best.hit != HOLE {
                    update(filter, meeting, best);
                    keep(best.hit);
                }
            }
        }
        odds.min(f32::MAX)
    }

    /// The best two of a module's hits.
    fn offers(&self, meeting: &Meeting, module: u32) -> [Offer; 2] {
        let (shelf, mut best) = (&self.occupancy.shelves[module as usize], [Offer::NONE; 2]);
        for entry in meeting.near(shelf) {
            let own = &self.occupancy.entries[entry as usize];
            if let chi2 @ ..MAX_CHI2 = meeting.chi2(own) {
                let offer =
                    Offer { odds: meeting.odds(own, chi2, shelf.len()), hit: own.hit, entry };
                best = if offer.beats(best[0]) {
                    [offer, best[0]]
                } else {
                    [best[0], best[1].or(offer)]
                };
            }
        }
        best
    }

    fn hole(&self, chance: f32) -> Offer {
        Offer { odds: 1.0 - chance * (1.0 - self.tables.settings.hole_rate), ..Offer::NONE }
    }

    /// When there is no room, the stop with the worst hit makes way.
    fn insert(&mut self, stop: Stop) {
        if self.count == MAX_MODULES {
            let worth = |stop: &Stop| stop.offers[0].odds.max(1e-9 * stop.chance);
            let is_worse = |a: usize, b: usize| worth(&self.stops[a]) < worth(&self.stops[b]);
            let worst =
                (1..MAX_MODULES).fold(0, |worst, at| if is_worse(at, worst) { at } else { worst });
            if worth(&self.stops[worst]) >= worth(&stop) {
                return;
            }
            self.stops.copy_within(worst + 1.., worst);
            self.count -= 1;
        }
        let mut at = self.count;
        while at > 0 && self.stops[at - 1].arc > stop.arc {
            self.stops[at] = self.stops[at - 1];
            at -= 1;
        }
        (self.stops[at], self.count) = (stop, self.count + 1);
    }
}
