//! Lines through drift circles. Two circles have four common tangents, and the other planes tell which is the track.

use super::hits::Hits;
use super::tables::{MAX_VIEW, Plane, View, square};

/// What a hit adds to a line's score, before half its χ² is taken off.
const HIT_SCORE: f32 = 5.0;
/// The χ² up to which a line takes a hit.
const GATE: f32 = 12.0;
/// The distance within which a line looks for hits, in tube radii.
const REACH: f32 = 1.25;
/// The most that a line loses by missing the target, and the χ² at which it loses half of that. It decides
/// between lines with as many hits, and excludes none.
const POINTING: (f32, f32) = (4.5, 9.0);
/// Any two double layers make a line. So behind the magnet one is scored together with its best line in y, if a part
/// of its view has no more planes than this. That line counts only with this share of the score that it can have.
const DOUBTFUL: (u32, f32) = (2, 0.5);
const NO_HIT: u16 = u16::MAX;

/// A line in x and z, or in y and z.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// The mean z of the line's hits, where its place and its slope are not correlated.
    pub z: f32,
    pub place: f32,
    pub slope: f32,
    /// The variances of the place and of the slope.
    pub variance: [f32; 2],
    /// The q/p for whose scattering the line allows.
    pub qop: f32,
    pub score: f32,
    /// The line's hit in each plane of its view.
    hits: [u16; MAX_VIEW],
}

/// A track behind the magnet.
pub(super) struct Segment {
    pub x: Line,
    pub y: Line,
}

/// The search in one view.
struct Search<'a> {
    hits: &'a Hits<'a>,
    view: &'a View,
    is_rear: bool,
    /// The line in x, if this is the search in y.
    upright: Option<&'a Line>,
    /// The most that a line in y can add to the score of a line in x. It is 0 where no such line is sought.
    support: f32,
    best: Line,
}

/// A hit's plane among those of its view, and its index among the event's hits.
type Member = (usize, usize);

/// A line through two hits, on one side of each.
struct Tangent {
    ends: [Member; 2],
    z: [f32; 2],
    place: f32,
    slope: f32,
    /// The factor by which a drift radius reaches further across its plane.
    secant: f32,
    qop: f32,
}

impl Line {
    const NONE: Self = Self {
        z: 0.0,
        place: 0.0,
        slope: 0.0,
        variance: [0.0; 2],
        qop: 0.0,
        score: 0.0,
        hits: [NO_HIT; MAX_VIEW],
    };

    pub fn at(&self, z: f32) -> f32 {
        self.place + self.slope * (z - self.z)
    }

    pub fn variance_at(&self, z: f32) -> f32 {
        self.variance[0] + self.variance[1] * square(z - self.z)
    }

    pub fn hits(&self) -> impl Iterator<Item = u16> {
        self.hits.into_iter().filter(|&hit| hit != NO_HIT)
    }
}

impl Hits<'_> {
    /// The best of the lines in x through a hit in the first part of a view.
    pub fn best_line(&self, (view, is_rear): (&View, bool), anchor: Member) -> Option<Line> {
        let is_doubtful = is_rear && view.split.min(view.count - view.split) <= DOUBTFUL.0;
        let support =
            if is_doubtful { HIT_SCORE * self.tables.settings.skewed.count as f32 } else { 0.0 };
        let mut search =
            Search { hits: self, view, is_rear, upright: None, support, best: Line::NONE };
        search.from(anchor);
        Some(search.best).filter(|line| line.score > 0.0)
    }

    /// With x known, each hit in a skewed plane gives two values of y, and the same search finds their line. That line
    /// must have more than this score.
    pub fn skewed_line(&self, x: &Line, score: f32) -> Option<Line> {
        let (view, best) = (&self.tables.settings.skewed, Line { score, ..Line::NONE });
        let mut search =
            Search { hits: self, view, is_rear: true, upright: Some(x), support: 0.0, best };
        for member in 0..view.split as usize {
            let plane = search.plane(member);
            let reach = plane.height * plane.sin.abs() + 2.0 * plane.radius;
            self.near(view.planes[member], search.project(plane).0, reach)
                .for_each(|hit| search.from((member, hit)));
        }
        Some(search.best).filter(|line| line.score > score)
    }

    /// The q/p of a track from the target which leaves the magnet on this line, if the magnet were a thin lens.
    fn qop_of(&self, place: f32, slope: f32, z: f32) -> f32 {
        let (settings, target) = (&self.tables.settings, self.tables.nodes[0].z);
        let before = (place + slope * (settings.rear.pivot - z) - settings.target[0])
            / (settings.rear.pivot - target);
        let sine = |slope: f32| slope / (1.0 + square(slope)).sqrt();
        (sine(slope) - sine(before)) / settings.kick
    }
}

impl<'a> Search<'a> {
    fn plane(&self, member: usize) -> &'a Plane {
        &self.hits.tables.planes[self.view.planes[member] as usize]
    }

    /// An offset and a scale: a place across the plane is the offset plus the scale times the coordinate that is
    /// searched.
    fn project(&self, plane: &Plane) -> (f32, f32) {
        self.upright.map_or((0.0, plane.cos), |x| (plane.cos * x.at(plane.z), plane.sin))
    }

    /// Tries the tangents from this hit to each in the view's second part.
    fn from(&mut self, first: Member) {
        let Self { hits, view, .. } = *self;
        let near = self.plane(first.0);
        let (offset, near_scale) = self.project(near);
        let from = (hits.places[first.1] - offset) / near_scale;
        let skipped = if self.upright.is_some() { first.0 } else { 0 };
        for member in (view.split as usize..view.count as usize).rev() {
            // A line with hits beyond this pair is drawn from those.
            if member + 1 - skipped < self.needed() as usize {
                return;
            }
            let far = self.plane(member);
            let ((offset, scale), length) = (self.project(far), far.z - near.z);
            let lever = length / (near.z - view.pivot);
            let reach = (view.window * lever * scale).abs() + 2.0 * far.radius;
            for hit in hits.near(view.planes[member], offset + scale * from * (1.0 + lever), reach)
            {
                let to = (hits.places[hit] - offset) / scale;
                let slope = (to - from) / length;
                let secant = (1.0 + square(self.upright.map_or(slope, |x| x.slope))).sqrt();
                let mut line = Tangent {
                    ends: [first, (member, hit)],
                    z: [near.z, far.z],
                    place: from,
                    slope,
                    secant,
                    qop: 0.0,
                };
                if !self.has_straws(&line) {
                    continue;
                }
                line.qop = match self.upright {
                    Some(x) => x.qop,
                    None if self.is_rear => hits.qop_of(from, slope, near.z),
                    None => hits.tables.settings.soft_qop,
                };
                let radii = [
                    hits.all[first.1].radius * secant / near_scale,
                    hits.all[hit].radius * secant / scale,
                ];
                for sides in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
                    line.place = from + sides[0] * radii[0];
                    line.slope = (to + sides[1] * radii[1] - line.place) / length;
                    self.gather(&line);
                }
            }
        }
    }

    /// The fewest hits with which a line may still beat the best.
    fn needed(&self) -> u32 {
        self.view.fewest.max(((self.best.score - self.support) / HIT_SCORE) as u32 + 1)
    }

    /// Whether enough planes have a hit near the line from wire to wire. Most pairs end here, and spare four tangents.
    fn has_straws(&self, &Tangent { ends, z, place, slope, secant, .. }: &Tangent) -> bool {
        let (needed, mut count) = (self.needed(), self.view.count);
        for member in (0..self.view.count as usize).filter(|&k| k != ends[0].0 && k != ends[1].0) {
            let plane = self.plane(member);
            let ((offset, scale), share) = (self.project(plane), (plane.z - z[0]) / (z[1] - z[0]));
            let reach = (REACH + share.abs() + (1.0 - share).abs()) * plane.radius * secant;
            let near = self.hits.near(
                self.view.planes[member],
                offset + scale * (place + slope * (plane.z - z[0])),
                reach,
            );
            count -= u32::from(near.is_empty());
            if count < needed {
                return false;
            }
        }
        true
    }

    /// Takes the nearest hit of each plane, fits a line to them, and keeps that if it is the best so far.
    /// It gives up as soon as too many planes have had no hit.
    fn gather(&mut self, tangent: &Tangent) {
        let (Self { hits, view, .. }, &Tangent { ends, z, place, slope, secant, qop }) =
            (&*self, tangent);
        let needed = self.needed();
        let (mut taken, mut count, mut sums) = ([NO_HIT; MAX_VIEW], view.count, [0.0; 6]);
        for (member, taken) in taken.iter_mut().enumerate().take(view.count as usize) {
            let plane = self.plane(member);
            let ((offset, scale), dz) = (self.project(plane), plane.z - z[0]);
            let predicted = offset + scale * (place + slope * dz);
            let (mut hit, mut residual) = (ends[usize::from(member == ends[1].0)].1, 0.0);
            let is_end = member == ends[0].0 || member == ends[1].0;
            if !is_end {
                residual = f32::MAX;
                for other in
                    hits.near(view.planes[member], predicted, REACH * plane.radius * secant)
                {
                    let to_wire = hits.places[other] - predicted;
                    let to_circle = to_wire - (hits.all[other].radius * secant).copysign(to_wire);
                    if to_circle.abs() < residual.abs() {
                        (hit, residual) = (other, to_circle);
                    }
                }
            }
            let variance = square(secant)
                * (hits.all[hit].variance + view.wander[member] * square(qop * secant));
            let share = dz / (z[1] - z[0]);
            if square(residual) > GATE * variance * (1.0 + square(share) + square(1.0 - share)) {
                count -= 1;
                if count < needed {
                    return;
                }
                continue;
            }
            *taken = hit as u16;
            let (weight, off) = (square(scale) / variance, residual / scale);
            let terms = [1.0, dz, dz * dz, off, off * dz, off * off];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }

        let [weight, by_z, by_zz, by_off, by_off_z, by_off_off] = sums;
        let (centre, shift) = (by_z / weight, by_off / weight);
        let spread = by_zz - centre * by_z;
        let tilt = (by_off_z - centre * by_off) / spread;
        let score =
            HIT_SCORE * count as f32 - 0.5 * (by_off_off - shift * by_off - square(tilt) * spread);
        if score + self.support > self.best.score {
            let (place, variance) = (place + slope * centre + shift, [1.0 / weight, 1.0 / spread]);
            let mut line = Line {
                z: z[0] + centre,
                place,
                slope: slope + tilt,
                variance,
                qop,
                score,
                hits: taken,
            };
            line.score -= self.cost_of_pointing(&line);
            if self.support > 0.0 {
                let least = (self.best.score - line.score).max(DOUBTFUL.1 * self.support);
                line.score += hits.skewed_line(&line, least).map_or(0.0, |y| y.score);
            }
            if line.score > self.best.score {
                self.best = line;
            }
        }
    }

    fn cost_of_pointing(&self, line: &Line) -> f32 {
        if self.is_rear && self.upright.is_none() {
            return 0.0;
        }
        let (settings, z) = (&self.hits.tables.settings, self.hits.tables.nodes[0].z);
        // The magnet's edges focus in y, by about the square of the bend.
        let (target, focus) = match self.upright {
            Some(_) => (settings.target[1], line.place * square(settings.kick * line.qop)),
            None => (settings.target[0], 0.0),
        };
        let spot = settings.spot_variance(line.slope);
        let wander = self.view.slope_wander * square(line.qop * (line.z - z));
        let chi2 =
            square(line.at(z) - target) / (line.variance_at(z) + spot + wander + square(focus));
        POINTING.0 * chi2 / (chi2 + POINTING.1)
    }
}
