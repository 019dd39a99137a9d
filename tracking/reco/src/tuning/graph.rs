//! The layer pairs that true tracks take, their windows, and the field along those tracks.

use std::collections::BTreeMap;

use gainsmith_events::{Geometry, Hit, Particle};
use gainsmith_physics::Vector3;
use gainsmith_physics::units::TESLA;
use rayon::prelude::*;

use super::automaton::LayerPair;
use super::passes::Recipe;
use super::physics::Physics;
use super::sample::TrueTrack;
use crate::fit::seed::Helix;
use crate::statistics::quantile;

/// The fewest tracks of a sample for which a pair is made.
const FEWEST_FOR_PAIR: usize = 3;
/// The share of the displaced tracks whose doublets may point as far along the beam as they do.
const DISPLACED_KEPT: f64 = 0.95;
/// A displaced pass makes no doublets nearer to the beam than the lesser of these shares: of its largest d0, and of the
/// radius of its outermost layer. There any two hits would make one.
const INNERMOST: (f64, f64) = (0.5, 0.2);
/// The share of a pair's tracks that may fall outside each end of a window.
const OUTSIDE: f64 = 0.002;
/// The fewest tracks from which a layer's field is measured.
const FEWEST_FOR_FIELD: usize = 100;
/// A doublet that points further than this from its vertex, in mm and for each mm in z, is of a track that
/// has looped or hit a nucleus.
const ASTRAY: (f64, f64) = (10.0, 0.1);

/// A true track's first hit on each layer of a pass, for as long as it moves away from the beam.
pub(super) struct PointTrack<'a> {
    particle: &'a Particle,
    pub hits: Vec<LayerHit<'a>>,
}

pub(super) struct LayerHit<'a> {
    pub hit: &'a Hit,
    layer: usize,
    /// The position relative to the centre of the beam spot.
    position: Vector3<f64>,
}

/// One track's step between two layers.
struct Step {
    along: [f64; 2],
    /// How far from the vertex a straight line through both points meets the beam.
    miss: f64,
}

/// The hits that a pass could seed with, of the tracks that `physics` asks for.
pub(super) fn point_tracks<'a>(
    geometry: &Geometry,
    (physics, recipe): (&Physics, &Recipe),
    is_used: &[bool],
    tracks: &'a [TrueTrack],
) -> Vec<PointTrack<'a>> {
    let (is_displaced, used) =
        (recipe.is_displaced(physics), geometry.layers().iter().zip(is_used));
    let outermost =
        used.filter(|&(_, &is_used)| is_used).map(|(layer, _)| layer.r[1]).fold(0.0, f64::max);
    let innermost = if is_displaced {
        (INNERMOST.0 * physics.max_d0).min(INNERMOST.1 * outermost)
    } else {
        0.0
    };
    let centre = Vector3::from(physics.beam_spot.centre);
    let select = |TrueTrack { particle, hits: all }: &'a TrueTrack| {
        let mut hits = Vec::<LayerHit>::new();
        for hit in all {
            let (layer, position) = (geometry.layer_of(hit), geometry.position(hit) - centre);
            if !is_used[layer]
                || position.xy().norm() < innermost
                || hits.iter().any(|earlier| earlier.layer == layer)
            {
                continue;
            }
            if hits.last().is_some_and(|last| last.position.xy().norm() >= position.xy().norm()) {
                break;
            }
            hits.push(LayerHit { hit, layer, position });
        }
        let offset = (particle.vertex - centre).xy().norm();
        let is_wanted = is_displaced || offset <= physics.max_d0.max(4.0 * physics.beam_spot.width);
        (is_wanted && particle.pt() >= physics.min_pt && hits.len() >= 3)
            .then_some(PointTrack { particle, hits })
    };
    tracks.par_iter().filter_map(select).collect()
}

/// The pairs of layers that any of the samples needs.
pub(super) fn pairs(
    geometry: &Geometry,
    (physics, recipe): (&Physics, &Recipe),
    samples: &[&[PointTrack]],
) -> Vec<LayerPair> {
    let is_displaced = recipe.is_displaced(physics);
    let (layers, mut needed) = (geometry.layers(), BTreeMap::<[usize; 2], Vec<Step>>::new());
    for tracks in samples {
        let mut taken = BTreeMap::<_, Vec<_>>::new();
        for PointTrack { particle, hits } in *tracks {
            let vertex =
                if is_displaced { 0.0 } else { particle.vertex.z - physics.beam_spot.centre[2] };
            for [inner, outer] in hits.array_windows() {
                let [(r1, z1), (r2, z2)] =
                    [inner, outer].map(|hit| (hit.position.xy().norm(), hit.position.z));
                let miss = ((z1 * r2 - z2 * r1) / (r2 - r1) - vertex).abs();
                let along = [inner, outer].map(|hit| layers[hit.layer].along(&hit.position));
                if is_displaced || miss < ASTRAY.0 + ASTRAY.1 * z2.abs() {
                    taken.entry([outer.layer, inner.layer]).or_default().push(Step { along, miss });
                }
            }
        }
        let fewest = ((recipe.rarest * tracks.len() as f64) as usize).max(FEWEST_FOR_PAIR);
        for (pair, steps) in taken.into_iter().filter(|(_, steps)| steps.len() >= fewest) {
            needed.entry(pair).or_default().extend(steps);
        }
    }
    let pair = |([outer, inner], steps): ([usize; 2], Vec<Step>)| {
        let window = |end: usize, layer: usize| {
            let edge = |share| quantile(steps.iter().map(|step| step.along[end]), share);
            let (low, high) = (edge(OUTSIDE)?, edge(1.0 - OUTSIDE)?);
            let [from, to] = layers[layer].extent();
            // A few tracks do not reach the ends of their range.
            let margin = 0.01 * (to - from) + 3.0 * (high - low) / steps.len() as f64;
            Some([(low - margin).floor(), (high + margin).ceil()])
        };
        let miss = |share| quantile(steps.iter().map(|step| step.miss), share);
        Some(LayerPair {
            inner: layers[inner].name.clone(),
            outer: layers[outer].name.clone(),
            inner_window: window(0, inner)?,
            outer_window: window(1, outer)?,
            z0_margin: if is_displaced { miss(DISPLACED_KEPT)? } else { 2.0 * miss(0.99)? }.ceil(),
        })
    };
    needed.into_iter().filter_map(pair).collect()
}

/// For each layer, the uniform field in tesla that would bend tracks as they are bent there. `None` if too few
/// of them show it.
pub(super) fn fields(
    geometry: &Geometry,
    physics: &Physics,
    tracks: &[PointTrack],
) -> Vec<Option<f64>> {
    let mut measured = vec![Vec::new(); geometry.layers().len()];
    let is_soft = |track: &&PointTrack| track.particle.pt() < 6.0 * physics.min_pt;
    for PointTrack { particle, hits } in tracks.iter().filter(is_soft) {
        let vertex = particle.vertex - Vector3::from(physics.beam_spot.centre);
        let points =
            Vec::from_iter([vertex].into_iter().chain(hits.iter().map(|hit| hit.position)));
        for (index, hit) in hits.iter().enumerate() {
            // The last layer is not the middle of any three points, and takes the field before it.
            let first = index.min(points.len() - 3);
            let helix = Helix::through([0, 1, 2].map(|k| points[first + k]));
            measured[hit.layer].push(-helix.curvature * particle.pt() * particle.charge / TESLA);
        }
    }
    let median =
        |values: Vec<f64>| quantile(Some(values).filter(|all| all.len() >= FEWEST_FOR_FIELD)?, 0.5);
    measured.into_iter().map(median).collect()
}
