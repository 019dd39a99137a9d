//! Fishbone: where modules overlap, a track leaves several hits in one layer. The search follows one of them, and a
//! finished n-tuplet gets the others back.

use crate::capacities::MAX_OVERLAP;
use crate::math::{LARGE, NONE, square};
use crate::seeding::doublet::Doublet;
use crate::seeding::grid::{Bins, Grid};
use crate::seeding::point::Point;
use crate::seeding::tables::Tables;

/// Two hits are of one track if their distance across it has less than this χ².
pub const OVERLAP_CHI2: f32 = 16.0;
/// The variance of a doublet's direction that does not come from the layer itself, in rad².
const DIRECTION_VARIANCE: f32 = 1e-5;
/// How far from the track an overlap hit is looked for, in mm.
const OVERLAP_REACH: f32 = 0.4;

/// The χ² of the distance of `other` from a doublet's track at one of its points. It is large unless `other` lies on
/// another module of that point's layer.
#[inline]
pub fn overlap_chi2(tables: &Tables, doublet: &Doublet, point: &Point, other: &Point) -> f32 {
    if other.layer != point.layer || other.module == point.module {
        return LARGE;
    }
    let Doublet { curvature, cot, .. } = *doublet;
    let sin = (0.5 * curvature * point.at.r).clamp(-1.0, 1.0);
    let heading = (point.at.xy() * point.at.r.recip()).turned((1.0 - sin * sin).sqrt(), sin);
    let offset = other.at.xy() - point.at.xy();
    let step = heading.dot(offset);
    let u = heading.cross(offset) - 0.5 * curvature * step * step;
    let w = other.at.z - point.at.z - cot * step;
    let (cuts, layer) = (&tables.cuts, &tables.layers[point.layer as usize]);
    let deflection = point.deflection(layer, square(curvature).min(cuts.softest()), cot);
    let spread = step * step * (deflection + DIRECTION_VARIANCE);
    let mut var_u = point.var_across(cuts, heading) + other.var_across(cuts, heading) + spread;
    if cuts.is_displaced != 0 {
        // The heading is that of a track from the beam.
        var_u += cuts.d0_variance()
            * square(step * (square(point.at.r) * doublet.inverse_length).recip());
    }
    u * u * var_u.recip()
        + w * w * (point.var_w(cot) + other.var_w(cot) + spread * (1.0 + cot * cot)).recip()
}

/// A point of this doublet, after it its best overlap hit on each other module, and then `NONE`.
#[inline]
pub fn with_overlap_hits(
    tables: &Tables,
    grid: &Grid,
    doublet: &Doublet,
    index: u32,
) -> [u32; MAX_OVERLAP] {
    let point = &grid.points[index as usize];
    let layer = &tables.layers[point.layer as usize];
    let step = (layer.depth[1] - layer.depth[0]) * layer.incidence(doublet.cot).recip();
    let reach = OVERLAP_REACH + if layer.is_barrel != 0 { step * doublet.cot.abs() } else { step };
    let turn = (OVERLAP_REACH * point.at.r.recip() + step * doublet.curvature.abs()).min(1.0);
    let along = point.at.along(layer);
    let bins = Bins::around(layer, point.at.phi(), turn, [along - reach, along + reach]);

    let mut found = [NONE; MAX_OVERLAP];
    found[0] = index;
    for slot in 1..MAX_OVERLAP {
        let (mut best, mut least, mut matches) = (NONE, OVERLAP_CHI2, 0);
        for row in bins.rows[0]..bins.rows[1] {
            let [begin, end] = grid.range(point.layer, row, &bins);
            for at in begin..end {
                let other = &grid.points[at as usize];
                let chi2 = overlap_chi2(tables, doublet, point, other);
                if chi2 < OVERLAP_CHI2 && !has_module(grid, &found, other.module) {
                    matches += 1;
                    if chi2 < least || (chi2 == least && other.hit < grid.points[best as usize].hit)
                    {
                        best = at;
                        least = chi2;
                    }
                }
            }
        }
        found[slot] = best;
        if matches < 2 {
            break;
        }
    }
    found
}

#[inline]
fn has_module(grid: &Grid, points: &[u32; MAX_OVERLAP], module: u32) -> bool {
    for &point in points {
        if point != NONE && grid.points[point as usize].module == module {
            return true;
        }
    }
    false
}
