//! An event's primary vertices: the search on the CPU, and their order for every device.

use bytemuck::Zeroable;
use gainsmith_formulas::capacities::MAX_SLAB_VERTICES;
use gainsmith_formulas::ckf::tables::Settings;
use gainsmith_formulas::lanes::Solo;
use gainsmith_formulas::math::NONE;
use gainsmith_formulas::vertices::approach::Approach;
use gainsmith_formulas::vertices::slab::{Slab, Vertex, vertex_of};
use rayon::prelude::*;

use crate::Track;

/// A track adds at most the square of this pT in GeV to its vertex, so that one wrong momentum cannot make the hardest.
const MAX_PT: f32 = 30.0;

/// A vertex with what its tracks add up to.
#[derive(Clone, Copy, Debug)]
pub struct PrimaryVertex {
    /// Its place.
    pub fit: Vertex,
    /// The number of its tracks.
    pub tracks: u32,
    /// The sum of their pT², in GeV². In double precision, the digits that are written do not depend on the tracks' order.
    pub sum_pt2: f64,
}

/// The vertices of one event.
#[derive(Clone, Debug, Default)]
pub struct Vertices {
    /// The vertices, the hardest first.
    pub all: Vec<PrimaryVertex>,
    /// What was found and what was pruned, by name.
    pub counts: Vec<(&'static str, u64)>,
}

impl Vertices {
    /// Searches on all of rayon's threads, and gives each track its vertex.
    pub(crate) fn find(settings: &Settings, rows: &mut [Track]) -> Self {
        let approaches = Vec::from_iter(rows.iter().map(|row| Approach::new(settings, 0, row)));
        let mut slabs = vec![Slab::zeroed(); settings.slabs as usize];
        slabs.par_iter_mut().enumerate().for_each(|(number, slab)| {
            slab.find(&Solo, settings, &approaches, rows.len() as u32, 0, number as u32);
        });
        rows.par_iter_mut()
            .zip(&approaches)
            .for_each(|(row, track)| row.vertex = vertex_of(settings, &slabs, track));
        Self::of_slabs(&slabs, rows)
    }

    /// Orders the vertices of an event's slabs. Each track's `vertex` is then a position among them, and no longer one
    /// in the slabs. A vertex that has lost all its tracks to others is left out.
    pub fn of_slabs(slabs: &[Slab], rows: &mut [Track]) -> Self {
        let places = slabs.iter().flat_map(|slab| slab.vertices);
        let mut found =
            Vec::from_iter(places.map(|fit| PrimaryVertex { fit, tracks: 0, sum_pt2: 0.0 }));
        for Track { vertex, perigee: [.., theta, qop], .. } in
            rows.iter().filter(|row| row.has_vertex())
        {
            let own = &mut found[*vertex as usize];
            own.tracks += 1;
            own.sum_pt2 += f64::from((theta.sin() / qop.abs()).min(MAX_PT)).powi(2);
        }
        let mut order = Vec::from_iter((0..found.len()).filter(|&at| found[at].tracks > 0));
        order.sort_by(|&a, &b| found[b].sum_pt2.total_cmp(&found[a].sum_pt2));
        let mut ranks = vec![NONE; slabs.len() * MAX_SLAB_VERTICES];
        order.iter().zip(0..).for_each(|(&at, rank)| ranks[at] = rank);
        rows.iter_mut()
            .filter(|row| row.has_vertex())
            .for_each(|row| row.vertex = ranks[row.vertex as usize]);

        let sum = |count: fn(&Slab) -> u32| slabs.iter().map(|slab| u64::from(count(slab))).sum();
        let counts = vec![
            ("vertices", order.len() as u64),
            ("pruned_vertex_tracks", sum(|slab| slab.pruned_tracks)),
            ("pruned_vertices", sum(|slab| slab.pruned_vertices)),
        ];
        Self { all: order.into_iter().map(|at| found[at]).collect(), counts }
    }
}

#[cfg(test)]
mod tests {
    use gainsmith_events::BeamSpot;
    use gainsmith_formulas::track::Start;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::fixture::UNIFORM;

    /// Vertices with so many tracks each, whose errors are 50 µm, around a beam at x = 1 and y = −2.
    fn found(places: &[[f32; 3]], tracks: usize) -> (Vertices, Vec<Track>) {
        let (mut tables, rng) = (UNIFORM.ckf.clone(), &mut ChaCha8Rng::seed_from_u64(1));
        tables.seek_vertices(&BeamSpot::default());
        (tables.settings.beam.x, tables.settings.beam.y, tables.settings.beam_variance) =
            (1.0, -2.0, 0.01);
        let mut track = |number: usize| {
            let ([x, y, z], phi) = (places[number / tracks], rng.random_range(-3.0..3.0_f32));
            let (theta, (sin, cos)) = (rng.random_range(0.5..2.6_f32), phi.sin_cos());
            let [across, along] = [(); 2].map(|()| 0.05 * rng.sample::<f32, _>(StandardNormal));
            let z0 = z - (x * cos + y * sin) / theta.tan() + along;
            let perigee = [
                y * cos - x * sin + across,
                z0,
                phi,
                theta,
                theta.sin() / (1 + number / tracks) as f32,
            ];
            Track {
                chi2: 1.0,
                ..Track::unfitted(0, 9, 0.0, &Start { perigee, variances: [0.0025; 5] })
            }
        };
        let mut rows = Vec::from_iter((0..places.len() * tracks).map(&mut track));
        (Vertices::find(&tables.settings, &mut rows), rows)
    }

    #[test]
    fn close_vertices_are_told_apart_with_true_errors_and_the_hardest_first() {
        // Two lie 0.7 mm apart, and two on either side of a slab's end.
        let places = [-40.0, 6.8, 7.5, 10.6, 11.4, 100.0].map(|z| [1.05, -2.06, z]);
        let (Vertices { all, .. }, rows) = found(&places, 20);
        assert_eq!(all.len(), places.len());
        for (vertex, place) in all.iter().zip(places.iter().rev()) {
            let Vertex { position, sigmas, .. } = vertex.fit;
            assert!(
                (0..3)
                    .all(|k| (position[k] - place[k]).abs() < 3.5 * sigmas[k] && sigmas[k] < 0.03),
                "{vertex:?}"
            );
        }
        assert!(
            rows.iter().enumerate().all(|(number, row)| row.vertex as usize == 5 - number / 20)
        );
        assert!((all[0].sum_pt2 / (20.0 * 36.0) - 1.0).abs() < 1e-4 && all[0].tracks == 20);
    }

    #[test]
    fn a_crowded_slab_counts_what_it_prunes_and_loses_no_track() {
        let (Vertices { all, counts }, _) = found(&[[1.0, -2.0, 0.5]], 1100);
        assert_eq!((all.len(), counts[1]), (1, ("pruned_vertex_tracks", 76)));
        assert!(all[0].tracks >= 1095);
        assert!(found(&[], 1).0.all.is_empty());
    }
}
