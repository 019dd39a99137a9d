//! The stages of the CKF, each alone.

mod jacobians;
mod route;

use bytemuck::{Zeroable, bytes_of};
use gainsmith_formulas::ckf::hits::{MODULE_STARTS, STRIPES, across_stripes, stripe_of};
use gainsmith_formulas::ckf::search::Candidate;
use gainsmith_formulas::lanes::{Job, in_lanes};

use super::ambiguity::resolve;
use super::hits::SortedHits;
use super::search::{Search, candidates};
use crate::Ntuplet;
use crate::bids::Bids;
use crate::fixture::{SOLENOID, UNIFORM, assert_share, sorted};

#[test]
fn the_index_has_each_hit_once_in_its_stripe() {
    let (tables, hits, mut arrays) =
        (UNIFORM.first_pass(), UNIFORM.collisions(20).hits, SortedHits::default());
    let index = arrays.index(&tables, &hits, &vec![false; hits.len()]);
    assert_eq!(sorted(index.entry_hits.iter().copied()), Vec::from_iter(0..hits.len() as u32));
    for (at, (entry, &hit)) in (0..).zip(index.entries.iter().zip(index.entry_hits)) {
        let (hit, module) = (hits[hit as usize], hits[hit as usize].module as usize);
        let starts = &index.starts[module * MODULE_STARTS as usize..];
        let edges = &tables.edges[module];
        let stripe = stripe_of(edges, across_stripes(edges, hit.local)) as usize;
        assert!((starts[stripe]..starts[stripe + 1]).contains(&at));
        assert_eq!((entry.local, entry.variance), (hit.local, hit.variance));
        assert_eq!(index.occupancies[module].hits, starts[STRIPES as usize] - starts[0]);
    }
}

/// Each seed lacks its particle's innermost hit, which the way back must find.
#[test]
fn a_true_seed_is_followed_to_all_hits_of_its_particle() {
    for setup in [&*UNIFORM, &*SOLENOID] {
        let (tables, sample, mut arrays) =
            (setup.first_pass(), setup.pions(1000), SortedHits::default());
        let seed = |hits: Vec<u32>| Ntuplet { hits: hits[..hits.len() - 1].to_vec(), score: 20.0 };
        let seeds = Vec::from_iter(setup.true_ntuplets(&sample).into_iter().map(seed));
        let made =
            candidates(&tables, &arrays.index(&tables, &sample.hits, &sample.none_used()), &seeds);
        assert_eq!(made.len(), seeds.len());
        let is_whole = |(candidate, hits): (Candidate, Vec<u32>)| {
            let expected = &sample.tracks[sample.particle_of(candidate.key).unwrap()];
            sorted(&hits) == sorted(expected)
        };
        assert_share(made.into_iter().map(is_whole), 0.99);
    }
}

#[test]
fn simd_lanes_follow_seeds_as_one_lane_does() {
    for setup in [&*UNIFORM, &*SOLENOID] {
        let (tables, sample, mut arrays) =
            (&setup.first_pass(), setup.collisions(60), SortedHits::default());
        let (index, ntuplets) =
            (&arrays.index(tables, &sample.hits, &sample.none_used()), setup.ntuplets(&sample));
        let ntuplets = &Vec::from_iter(&ntuplets);
        let search = || Search { tables, index, ntuplets };
        let [wide, narrow] = [in_lanes(search()), search().run::<f32>()].map(|made| {
            let tracks = made.into_iter().filter(|(candidate, _)| candidate.hits > 0);
            Vec::from_iter(tracks.map(|(candidate, hits)| (bytes_of(&candidate).to_vec(), hits)))
        });
        assert_eq!(wide.len(), narrow.len());
        assert_share(wide.iter().zip(&narrow).map(|(wide, narrow)| wide == narrow), 1.0);
    }
}

#[test]
fn each_hit_goes_to_the_best_candidate_that_survives() {
    let given: [(f32, &[u32]); 6] = [
        (50.0, &[0, 1, 2, 3, 4, 5]),
        // It loses most of its hits, and so its claim on hits 6 and 7.
        (40.0, &[0, 1, 2, 3, 6, 7]),
        (30.0, &[5, 6, 7, 8, 9, 10, 11]),
        // The higher key settles a tie.
        (20.0, &[12, 13, 14]),
        (20.0, &[12, 13, 14, 15]),
        (10.0, &[]),
    ];
    let candidates = Vec::from_iter((0..).zip(given).map(|(key, (score, hits))| {
        (Candidate { hits: hits.len() as u32, score, key, ..Candidate::zeroed() }, hits.to_vec())
    }));
    for mut candidates in [candidates.iter().rev().cloned().collect(), candidates] {
        let counts = resolve(&mut candidates, &mut Bids::default(), 16);
        let expected: [&[u32]; 3] = [&[0, 1, 2, 3, 4, 5], &[6, 7, 8, 9, 10, 11], &[12, 13, 14, 15]];
        candidates.retain(|(_, hits)| !hits.is_empty());
        assert_eq!(sorted(candidates.iter().map(|(_, hits)| &hits[..])), expected);
        assert_eq!([counts.candidates, counts.lost_hits], [5, 1]);
    }
}
