//! Links a segment behind the magnet to a line before it, or else to the target, which gives its momentum.

use bytemuck::Zeroable;

use crate::covariance::Linear;
use crate::math::{LARGE, square, triangle};
use crate::straws::filter::Filter;
use crate::straws::hits::Hits;
use crate::straws::lines::Line;
use crate::straws::sweep::{Candidate, sweep};
use crate::straws::tables::Tables;

/// The χ² up to which a line before the magnet meets a segment.
const LINK_CHI2: f32 = 16.0;
/// The ratio of a start's variances to those of its lines, whose hits the filter will see again.
const CAUTION: f32 = 4.0;
/// The share of a correction to q/p that stays uncertain, since it is taken as linear.
const NONLINEAR: f32 = 0.1;

/// A segment that has been propagated upstream with a first guess of its q/p.
struct Shot {
    filter: Filter,
    /// The derivative of the state by q/p.
    by_qop: [f32; 5],
    node: u32,
}

/// A correction to the first guess of q/p.
#[derive(Clone, Copy)]
struct Correction {
    change: f32,
    variance: f32,
    /// The χ² of what else the segment was compared with.
    chi2: f32,
}

/// Makes the best track of a segment with these lines in x and y. Returns whether one of so many lines before the magnet
/// met it. Those without a score are passed over.
#[inline]
pub fn link(
    hits: &Hits,
    x: &Line,
    y: &Line,
    front: &[Line],
    lines: u32,
    best: &mut Candidate,
) -> bool {
    let tables = &hits.tables;
    let mut shot = Shot {
        filter: start(tables, x, y),
        by_qop: [0.0, 0.0, 0.0, 0.0, 1.0],
        node: tables.settings.nodes - 1,
    };
    while tables.nodes[shot.node as usize].plane != 0 {
        shot.step(tables);
    }
    let (mut linked, mut merit) = (Correction { change: 0.0, variance: 0.0, chi2: 0.0 }, -LARGE);
    for k in 0..lines {
        let line = &front[k as usize];
        if line.score > 0.0 {
            let met = shot.meet(tables, line);
            if met.chi2 < LINK_CHI2 && line.score - 0.5 * met.chi2 > merit {
                linked = met;
                merit = line.score - 0.5 * met.chi2;
            }
        }
    }
    let (is_linked, aimed, skewed) = (merit > -LARGE, shot.aim(tables), &tables.settings.skewed);

    // Tracks that overlap hide each other's hits. That can leave a wrong line before the magnet, or a line in y of
    // which only one end is right. So a track that lacks many hits is also tried as one from the target.
    let (mut other, mut attempt) = (Candidate::zeroed(), 0);
    while attempt == 0 || (attempt < 3 && 5 * best.count < 4 * tables.settings.planes) {
        let correction = if attempt == 0 && is_linked { linked } else { aimed };
        let end = if attempt == 1 { skewed.count - 1 } else { 0 };
        let mut filter = start(
            tables,
            x,
            &if attempt == 0 { *y } else { aimed_line(tables, y, skewed.planes[end as usize]) },
        );
        filter.state[4] += correction.change;
        filter.covariance[triangle(4, 4)] =
            CAUTION * correction.variance + square(NONLINEAR * correction.change);
        sweep(hits, filter, &mut other);
        if attempt == 0 || other.score > best.score {
            *best = other;
        }
        attempt += 1;
    }
    is_linked
}

/// The line in y from the target to where this one crosses a plane.
#[inline]
fn aimed_line(tables: &Tables, y: &Line, plane: u32) -> Line {
    let (settings, z) = (tables.settings, tables.planes[plane as usize].z);
    let length = z - tables.nodes[0].z;
    let slope = (y.at(z) - settings.target[1]) / length;
    let (ends, focus) =
        (y.variance_at(z) + settings.spot_variance(slope), slope * square(settings.kick * y.qop));
    let variance = [CAUTION * y.variance_at(z), CAUTION * (ends / square(length) + square(focus))];
    Line { z, place: y.at(z), slope, variance, ..*y }
}

/// The filter for a segment at the last plane, as if its q/p were known.
#[inline]
fn start(tables: &Tables, x: &Line, y: &Line) -> Filter {
    let z = tables.nodes[tables.settings.nodes as usize - 1].z;
    let wander = tables.settings.rear.slope_wander * square(x.qop * (1.0 + square(x.slope)));
    let (var_tx, var_ty) = (CAUTION * x.variance[1] + wander, CAUTION * y.variance[1] + wander);
    Filter::new(
        [x.at(z), y.at(z), x.slope, y.slope, x.qop],
        [CAUTION * x.variance_at(z), CAUTION * y.variance_at(z), var_tx, var_ty, 0.0],
    )
}

impl Shot {
    #[inline]
    fn step(&mut self, tables: &Tables) {
        self.by_qop = self.filter.step(tables, self.node, self.node - 1).apply(self.by_qop);
        self.node -= 1;
    }

    /// A line has a place and a slope, of which q/p takes up one. The other gives a χ².
    #[inline]
    fn meet(&self, tables: &Tables, line: &Line) -> Correction {
        let (state, z) = (self.filter.state, tables.nodes[self.node as usize].z);
        let xx = self.filter.variance(0) + line.variance_at(z);
        let xt = self.filter.covariance[triangle(2, 0)] + line.variance[1] * (z - line.z);
        let tt = self.filter.variance(2)
            + line.variance[1]
            + tables.settings.front.slope_wander * square(state[4]);
        let (dx, dt, rx, rt) =
            (self.by_qop[0], self.by_qop[2], line.at(z) - state[0], line.slope - state[2]);
        let weight = dx * (tt * dx - xt * dt) + dt * (xx * dt - xt * dx);
        Correction {
            change: (rx * (tt * dx - xt * dt) + rt * (xx * dt - xt * dx)) / weight,
            variance: (xx * tt - xt * xt) / weight,
            chi2: square(dx * rt - dt * rx) / weight,
        }
    }

    /// Goes on to the target, and gives the correction for a track that comes from there.
    #[inline]
    fn aim(&mut self, tables: &Tables) -> Correction {
        while self.node > 0 {
            self.step(tables);
        }
        let variance =
            self.filter.variance(0) + tables.settings.spot_variance(self.filter.state[2]);
        let change = (tables.settings.target[0] - self.filter.state[0]) / self.by_qop[0];
        Correction { change, variance: variance / square(self.by_qop[0]), chi2: 0.0 }
    }
}
