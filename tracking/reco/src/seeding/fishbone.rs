//! Fishbone: where modules overlap, a track leaves twin hits in one layer. The search follows one of
//! them, and a finished n-tuplet gets the others back.

use super::doublets::Doublet;
use super::grid::{Grid, Window};
use super::point::Point;
use super::tables::Tables;

const MAX_CHI2: f32 = 16.0;
/// Four modules can overlap at their corners.
const MAX_TWINS: usize = 3;
/// The variance of a doublet's direction that does not come from the layer itself, rad².
const AIM: f32 = 1e-5;
/// How far from the track a twin is looked for, mm.
const REACH: f32 = 0.4;

/// If `other` is a twin of a point of this doublet: the χ² of its distance from the track.
pub(super) fn twin(
    tables: &Tables,
    doublet: &Doublet,
    point: &Point,
    other: &Point,
) -> Option<f32> {
    if other.layer != point.layer || other.module == point.module {
        return None;
    }
    let &Doublet { curvature, cot, .. } = doublet;
    let sin = (0.5 * curvature * point.r).clamp(-1.0, 1.0);
    let cos = (1.0 - sin * sin).sqrt();
    let (dx, dy) = (other.x - point.x, other.y - point.y);
    let (out, round) =
        ((dx * point.x + dy * point.y) / point.r, (dy * point.x - dx * point.y) / point.r);
    let step = out * cos + round * sin;
    let u = round * cos - out * sin - 0.5 * curvature * step * step;
    let w = other.z - point.z - cot * step;
    let deflection =
        point.deflection(&tables.layers[point.layer as usize], curvature * curvature, cot);
    let spread = step * step * (deflection + AIM);
    let chi2 = u * u / (point.var_u + other.var_u + spread)
        + w * w / (point.var_w(cot) + other.var_w(cot) + spread * (1.0 + cot * cot));
    (chi2 < MAX_CHI2).then_some(chi2)
}

/// Adds a point of this doublet to `points`, and after it its best twin on each other module.
pub(super) fn gather(
    tables: &Tables,
    grid: &Grid,
    doublet: &Doublet,
    index: u32,
    points: &mut Vec<u32>,
) {
    let (point, first) = (&grid.points[index as usize], points.len());
    let layer = &tables.layers[point.layer as usize];
    let step = (layer.depth[1] - layer.depth[0]) / layer.incidence(doublet.cot);
    let reach = REACH + if layer.is_barrel != 0 { step * doublet.cot.abs() } else { step };
    let turn = (REACH / point.r + step * doublet.curvature.abs()).min(1.0);
    let (phi, along) = (point.phi(), point.along(layer));
    let window = Window {
        layer: point.layer,
        phi: [phi - turn, phi + turn],
        along: [along - reach, along + reach],
    };
    let twins = grid.around(tables, &window).flatten().filter_map(|index| {
        let other = &grid.points[index];
        Some((twin(tables, doublet, point, other)?.to_bits(), other.hit, index as u32))
    });
    let mut twins = Vec::from_iter(twins);
    twins.sort_unstable();
    points.push(index);
    for (.., index) in twins {
        let module = |point: u32| grid.points[point as usize].module;
        if points.len() - first <= MAX_TWINS
            && points[first..].iter().all(|&known| module(known) != module(index))
        {
            points.push(index);
        }
    }
}
