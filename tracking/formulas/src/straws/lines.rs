//! Lines through drift circles. Two circles have four common tangents, and the other planes tell which is the track.

use bytemuck::{Pod, Zeroable};

use crate::capacities::MAX_VIEW;
use crate::math::{LARGE, square};
use crate::straws::hits::Hits;
use crate::straws::tables::{Plane, Tables, View};

/// What a hit adds to a line's score, before half its χ² is taken off.
const HIT_SCORE: f32 = 5.0;
/// The χ² up to which a line takes a hit.
const LINE_CHI2: f32 = 12.0;
/// The distance within which a line looks for hits, in tube radii.
const REACH: f32 = 1.25;
/// The most that a line loses by missing the target. It decides between lines with as many hits, and excludes none.
const POINTING_COST: f32 = 4.5;
/// The χ² at which it loses half of that.
const POINTING_CHI2: f32 = 9.0;
/// Any two double layers make a line. So behind the magnet one is scored together with its best line in y, if a part
/// of its view has no more planes than this.
const DOUBTFUL_PLANES: u32 = 2;
/// That line in y counts only with this share of the score that it can have.
const LEAST_SUPPORT: f32 = 0.5;
/// Stands for a plane in which a line has no hit.
pub const NO_HIT: u16 = 0xffff;

/// A line in x and z, or in y and z.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Line {
    /// The mean z of the line's hits, where its place and its slope are not correlated.
    pub z: f32,
    /// Its x or y there.
    pub place: f32,
    /// Its slope.
    pub slope: f32,
    /// The variances of the place and of the slope.
    pub variance: [f32; 2],
    /// The q/p for whose scattering the line allows.
    pub qop: f32,
    /// Its score, or 0 if there is no such line.
    pub score: f32,
    /// The line's hit in each plane of its view.
    pub hits: [u16; MAX_VIEW],
}

/// A hit from which lines are drawn.
#[derive(Clone, Copy)]
pub struct Anchor {
    /// The position of its plane among those of its view.
    pub member: u32,
    /// Its index among the event's hits.
    pub hit: u32,
}

/// A line through two hits, on one side of each.
struct Tangent {
    ends: [Anchor; 2],
    z: [f32; 2],
    place: f32,
    slope: f32,
    /// The factor by which a drift radius reaches further across its plane.
    secant: f32,
    qop: f32,
}

/// The search in one view.
struct Search<'a> {
    hits: &'a Hits<'a>,
    view: &'a View,
    is_rear: bool,
    /// The line in x, if this is the search in y.
    upright: &'a Line,
    /// The most that a line in y can add to the score of a line in x. It is 0 where no such line is sought.
    support: f32,
    best: Line,
}

impl Line {
    /// Its place at a z.
    #[inline]
    pub fn at(&self, z: f32) -> f32 {
        self.place + self.slope * (z - self.z)
    }

    /// The variance of that place.
    #[inline]
    pub fn variance_at(&self, z: f32) -> f32 {
        self.variance[0] + self.variance[1] * square(z - self.z)
    }
}

/// The best of the lines in x through a hit in the first part of the upright view before or behind the magnet.
#[inline]
pub fn upright_line(hits: &Hits, is_rear: bool, anchor: Anchor) -> Line {
    let (settings, none) = (hits.tables.settings, Line::zeroed());
    let view = if is_rear { &settings.rear } else { &settings.front };
    let is_doubtful = is_rear && view.split.min(view.count - view.split) <= DOUBTFUL_PLANES;
    let support = if is_doubtful { HIT_SCORE * settings.skewed.count as f32 } else { 0.0 };
    let mut search = Search { hits, view, is_rear, upright: &none, support, best: none };
    search.draw_from::<false>(anchor);
    search.best
}

/// With x known, each hit in a skewed plane gives two values of y, and the same search finds their line. That line must
/// have more than this score.
#[inline]
pub fn skewed_line(hits: &Hits, x: &Line, score: f32) -> Line {
    let view = &hits.tables.settings.skewed;
    let mut search =
        Search { hits, view, is_rear: true, upright: x, support: 0.0, best: Line::zeroed() };
    search.best.score = score;
    for member in 0..view.split {
        let plane = search.plane(member);
        let reach = plane.height * plane.sin.abs() + 2.0 * plane.radius;
        let [begin, end] =
            hits.near(view.planes[member as usize], search.project::<true>(plane)[0], reach);
        for hit in begin..end {
            search.draw_from::<true>(Anchor { member, hit });
        }
    }
    if search.best.score > score { search.best } else { Line::zeroed() }
}

/// The q/p of a track from the target which leaves the magnet on this line, if the magnet were a thin lens.
#[inline]
fn lens_qop(tables: &Tables, place: f32, slope: f32, z: f32) -> f32 {
    let (settings, target) = (tables.settings, tables.nodes[0].z);
    let before = (place + slope * (settings.rear.pivot - z) - settings.target[0])
        / (settings.rear.pivot - target);
    (slope / (1.0 + square(slope)).sqrt() - before / (1.0 + square(before)).sqrt()) / settings.kick
}

impl<'a> Search<'a> {
    #[inline]
    fn plane(&self, member: u32) -> &'a Plane {
        &self.hits.tables.planes[self.view.planes[member as usize] as usize]
    }

    /// An offset and a scale: a place across the plane is the offset plus the scale times the coordinate that is searched.
    #[inline]
    fn project<const IS_SKEWED: bool>(&self, plane: &Plane) -> [f32; 2] {
        if IS_SKEWED { [plane.cos * self.upright.at(plane.z), plane.sin] } else { [0.0, plane.cos] }
    }

    /// Tries the tangents from this hit to each in the view's second part.
    #[inline]
    fn draw_from<const IS_SKEWED: bool>(&mut self, first: Anchor) {
        let (hits, view, near) = (self.hits, self.view, self.plane(first.member));
        let [near_offset, near_scale] = self.project::<IS_SKEWED>(near);
        let from = (hits.places[first.hit as usize] - near_offset) / near_scale;
        let (skipped, mut member) = (if IS_SKEWED { first.member } else { 0 }, view.count);
        // A line with hits beyond a pair is drawn from those.
        while member > view.split && member - skipped >= self.needed() {
            member -= 1;
            let far = self.plane(member);
            let ([offset, scale], length) = (self.project::<IS_SKEWED>(far), far.z - near.z);
            let lever = length / (near.z - view.pivot);
            let reach = (view.window * lever * scale).abs() + 2.0 * far.radius;
            let [begin, end] = hits.near(
                view.planes[member as usize],
                offset + scale * from * (1.0 + lever),
                reach,
            );
            for hit in begin..end {
                let to = (hits.places[hit as usize] - offset) / scale;
                let slope = (to - from) / length;
                let secant =
                    (1.0 + square(if IS_SKEWED { self.upright.slope } else { slope })).sqrt();
                let ends = [first, Anchor { member, hit }];
                let mut line = Tangent {
                    ends,
                    z: [near.z, far.z],
                    place: from,
                    slope,
                    secant,
                    qop: hits.tables.settings.soft_qop,
                };
                if !self.has_straws::<IS_SKEWED>(&line) {
                    continue;
                }
                if self.is_rear {
                    line.qop = if IS_SKEWED {
                        self.upright.qop
                    } else {
                        lens_qop(&hits.tables, from, slope, near.z)
                    };
                }
                let near_radius = hits.all[first.hit as usize].radius * secant / near_scale;
                let (far_radius, mut sides) = (hits.all[hit as usize].radius * secant / scale, 0);
                while sides < 4 {
                    line.place = if sides < 2 { from - near_radius } else { from + near_radius };
                    line.slope = (if sides % 2 == 0 { to - far_radius } else { to + far_radius }
                        - line.place)
                        / length;
                    self.collect::<IS_SKEWED>(&line);
                    sides += 1;
                }
            }
        }
    }

    /// The fewest hits with which a line may still beat the best.
    #[inline]
    fn needed(&self) -> u32 {
        self.view.fewest.max(((self.best.score - self.support).max(0.0) / HIT_SCORE) as u32 + 1)
    }

    /// Whether enough planes have a hit near the line from wire to wire. Most pairs end here, and spare four tangents.
    #[inline]
    fn has_straws<const IS_SKEWED: bool>(&self, tangent: &Tangent) -> bool {
        let (needed, mut count) = (self.needed(), self.view.count);
        let Tangent { ends, z, place, slope, secant, .. } = *tangent;
        for member in 0..self.view.count {
            if member == ends[0].member || member == ends[1].member {
                continue;
            }
            let plane = self.plane(member);
            let ([offset, scale], share) =
                (self.project::<IS_SKEWED>(plane), (plane.z - z[0]) / (z[1] - z[0]));
            let reach = (REACH + share.abs() + (1.0 - share).abs()) * plane.radius * secant;
            let predicted = offset + scale * (place + slope * (plane.z - z[0]));
            let [begin, end] = self.hits.near(self.view.planes[member as usize], predicted, reach);
            count -= (begin == end) as u32;
            if count < needed {
                return false;
            }
        }
        true
    }

    /// Takes the nearest hit of each plane, fits a line to them, and keeps that if it is the best so far. It gives up as
    /// soon as too many planes have had no hit.
    #[inline]
    fn collect<const IS_SKEWED: bool>(&mut self, tangent: &Tangent) {
        let (hits, view, needed) = (self.hits, self.view, self.needed());
        let Tangent { ends, z, place, slope, secant, qop } = *tangent;
        let (mut taken, mut count, mut sums) = ([NO_HIT; MAX_VIEW], view.count, [0.0; 6]);
        for member in 0..view.count {
            let plane = self.plane(member);
            let ([offset, scale], dz) = (self.project::<IS_SKEWED>(plane), plane.z - z[0]);
            let predicted = offset + scale * (place + slope * dz);
            let (mut hit, mut residual) =
                (if member == ends[1].member { ends[1].hit } else { ends[0].hit }, 0.0);
            if member != ends[0].member && member != ends[1].member {
                residual = LARGE;
                let [begin, end] = hits.near(
                    view.planes[member as usize],
                    predicted,
                    REACH * plane.radius * secant,
                );
                for other in begin..end {
                    let to_wire = hits.places[other as usize] - predicted;
                    let to_circle =
                        to_wire - (hits.all[other as usize].radius * secant).copysign(to_wire);
                    if to_circle.abs() < residual.abs() {
                        hit = other;
                        residual = to_circle;
                    }
                }
            }
            let variance = square(secant)
                * (hits.all[hit as usize].variance
                    + view.wander[member as usize] * square(qop * secant));
            let share = dz / (z[1] - z[0]);
            if square(residual) > LINE_CHI2 * variance * (1.0 + square(share) + square(1.0 - share))
            {
                count -= 1;
                if count < needed {
                    return;
                }
                continue;
            }
            taken[member as usize] = hit as u16;
            let (weight, off) = (square(scale) / variance, residual / scale);
            let terms = [1.0, dz, dz * dz, off, off * dz, off * off];
            for k in 0..6 {
                sums[k] += weight * terms[k];
            }
        }

        let [total, by_z, by_zz, by_off, by_off_z, by_off_off] = sums;
        let (centre, shift) = (by_z / total, by_off / total);
        let spread = by_zz - centre * by_z;
        let tilt = (by_off_z - centre * by_off) / spread;
        let score =
            HIT_SCORE * count as f32 - 0.5 * (by_off_off - shift * by_off - square(tilt) * spread);
        if score + self.support > self.best.score {
            let (middle, variances) = (place + slope * centre + shift, [1.0 / total, 1.0 / spread]);
            let mut line = Line {
                z: z[0] + centre,
                place: middle,
                slope: slope + tilt,
                variance: variances,
                qop,
                score,
                hits: taken,
            };
            line.score -= self.cost_of_pointing::<IS_SKEWED>(&line);
            if !IS_SKEWED {
                line.score += self.support_of(&line);
            }
            if line.score > self.best.score {
                self.best = line;
            }
        }
    }

    /// What its best line in y adds to the score of a line in x.
    #[inline]
    fn support_of(&self, line: &Line) -> f32 {
        let least = (self.best.score - line.score).max(LEAST_SUPPORT * self.support);
        if self.support > 0.0 { skewed_line(self.hits, line, least).score } else { 0.0 }
    }

    #[inline]
    fn cost_of_pointing<const IS_SKEWED: bool>(&self, line: &Line) -> f32 {
        if self.is_rear && !IS_SKEWED {
            return 0.0;
        }
        let (settings, z) = (self.hits.tables.settings, self.hits.tables.nodes[0].z);
        // The magnet's edges focus in y, by about the square of the bend.
        let focus = if IS_SKEWED { line.place * square(settings.kick * line.qop) } else { 0.0 };
        let wander = self.view.slope_wander * square(line.qop * (line.z - z));
        let variance =
            line.variance_at(z) + settings.spot_variance(line.slope) + wander + square(focus);
        let chi2 = square(line.at(z) - settings.target[IS_SKEWED as usize]) / variance;
        POINTING_COST * chi2 / (chi2 + POINTING_CHI2)
    }
}
