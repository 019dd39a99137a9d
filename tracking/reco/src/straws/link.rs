//! Links a segment behind the magnet to a line before it, or else to the target, which gives its momentum.

use super::filter::Filter;
use super::hits::Hits;
use super::lines::{Line, Segment};
use super::sweep::Candidate;
use super::tables::square;

/// The χ² up to which a line before the magnet meets a segment.
const GATE: f32 = 16.0;
/// The ratio of a start's variances to those of its lines, whose hits the filter will see again.
const CAUTION: f32 = 4.0;
/// The share of a correction to q/p that stays uncertain, since it is taken as linear.
const NONLINEAR: f32 = 0.1;

/// A segment that has been propagated upstream with a first guess of its q/p.
struct Shot {
    filter: Filter,
    /// The derivative of the state by q/p.
    by_qop: [f32; 5],
    node: usize,
}

/// The correction to a first guess of q/p, and its variance.
type Correction = [f32; 2];

impl Hits<'_> {
    /// The best track that a segment makes, and whether one of these lines before the magnet met it.
    pub fn link<'a>(
        &self,
        segment: &Segment,
        front: impl Iterator<Item = &'a Line>,
    ) -> (Candidate, bool) {
        let (tables, start) = (self.tables, self.start(segment));
        let mut shot =
            Shot { filter: start, by_qop: [0.0, 0.0, 0.0, 0.0, 1.0], node: tables.nodes.len() - 1 };
        while tables.nodes[shot.node].plane != 0 {
            shot.step(self);
        }
        let (mut linked, mut merit) = (None, f32::MIN);
        for line in front {
            let (correction, chi2) = shot.meet(self, line);
            if chi2 < GATE && line.score - 0.5 * chi2 > merit {
                (linked, merit) = (Some(correction), line.score - 0.5 * chi2);
            }
        }

        let follow = |mut filter: Filter, [change, variance]: Correction| {
            filter.state[4] += change;
            filter.covariance[4][4] = CAUTION * variance + square(NONLINEAR * change);
            self.follow(filter)
        };
        let (aimed, skewed) = (shot.aim(self), &tables.settings.skewed);
        let mut best = follow(start, linked.unwrap_or(aimed));
        // Tracks that overlap hide each other's hits. That can leave a wrong line before the magnet, or a line in y
        // of which only one end is right. So a track that lacks many hits is also tried as one from the target.
        for end in [skewed.count - 1, 0] {
            if 5 * best.count >= 4 * tables.settings.planes {
                break;
            }
            let y = self.aimed_line(&segment.y, skewed.planes[end as usize]);
            let other = follow(self.start(&Segment { y, ..*segment }), aimed);
            if other.score > best.score {
                best = other;
            }
        }
        (best, linked.is_some())
    }

    /// The line in y from the target to where this one crosses a plane.
    fn aimed_line(&self, y: &Line, plane: u32) -> Line {
        let (settings, z) = (&self.tables.settings, self.tables.planes[plane as usize].z);
        let (mut aimed, length) = (*y, z - self.tables.nodes[0].z);
        (aimed.z, aimed.place, aimed.slope) = (z, y.at(z), (y.at(z) - settings.target[1]) / length);
        let ends = y.variance_at(z) + settings.spot_variance(aimed.slope);
        let focus = aimed.slope * square(settings.kick * y.qop);
        aimed.variance = [y.variance_at(z), ends / square(length) + square(focus)]
            .map(|variance| CAUTION * variance);
        aimed
    }

    /// The filter for a segment at the last plane, as if its q/p were known.
    fn start(&self, Segment { x, y }: &Segment) -> Filter {
        let z = self.tables.nodes[self.tables.nodes.len() - 1].z;
        let wander =
            self.tables.settings.rear.slope_wander * square(x.qop * (1.0 + square(x.slope)));
        let [of_x, of_y] =
            [x, y].map(|line| [CAUTION * line.variance_at(z), CAUTION * line.variance[1] + wander]);
        Filter::new(
            [x.at(z), y.at(z), x.slope, y.slope, x.qop],
            [of_x[0], of_y[0], of_x[1], of_y[1], 0.0],
        )
    }
}

impl Shot {
    fn step(&mut self, hits: &Hits) {
        self.by_qop = self.filter.step(hits.tables, self.node, self.node - 1).apply(self.by_qop);
        self.node -= 1;
    }

    /// A line has a place and a slope, of which q/p takes up one. The other gives a χ².
    fn meet(&self, hits: &Hits, line: &Line) -> (Correction, f32) {
        let (Filter { state, covariance }, z) = (&self.filter, hits.tables.nodes[self.node].z);
        let wander = hits.tables.settings.front.slope_wander * square(state[4]);
        let xx = covariance[0][0] + line.variance_at(z);
        let xt = covariance[0][2] + line.variance[1] * (z - line.z);
        let tt = covariance[2][2] + line.variance[1] + wander;
        let ([dx, dt], [rx, rt]) =
            ([self.by_qop[0], self.by_qop[2]], [line.at(z) - state[0], line.slope - state[2]]);
        let weight = dx * (tt * dx - xt * dt) + dt * (xx * dt - xt * dx);
        let change = (rx * (tt * dx - xt * dt) + rt * (xx * dt - xt * dx)) / weight;
        ([change, (xx * tt - xt * xt) / weight], square(dx * rt - dt * rx) / weight)
    }

    /// The correction to q/p for a track that comes from the target.
    fn aim(mut self, hits: &Hits) -> Correction {
        while self.node > 0 {
            self.step(hits);
        }
        let (Filter { state, covariance }, settings) = (&self.filter, &hits.tables.settings);
        let variance = covariance[0][0] + settings.spot_variance(state[2]);
        [(settings.target[0] - state[0]) / self.by_qop[0], variance / square(self.by_qop[0])]
    }
}
