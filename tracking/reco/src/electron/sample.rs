//! The rows that the network learns from: a user's electrons, filled up with simulated ones.
//!
//! Every cell of ln pT and |η| gets the same number of electrons, and the cells reach past the network's domain at both
//! ends. So the spectrum holds nothing that the network could lean on.

use gainsmith_events::{Event, Geometry, Hit, Truth};
use gainsmith_formulas::electron::correction::TARGETS;
use gainsmith_formulas::electron::history::{BLIND_LAYERS, INPUTS};
use gainsmith_physics::{Field, ParticleKind, Surface};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::gun::{Gun, Resolutions};
use crate::fit::batches::fit_electron_rows;
use crate::fit::seed::Located;
use crate::rounding::rounded_hit;
use crate::tuning::{TrueTrack, true_tracks};
use crate::{HitFitter, Track, Tracks, Tuning, ckf, perigee_state};

/// The least true pT in GeV, the width of a cell in ln pT, and the number of cells, which end near 500 GeV.
const PT_CELLS: (f64, f64, usize) = (0.25, 0.1, 76);
/// The width of a cell in |η|, and the electrons of each.
const ETA_CELLS: (f64, [usize; 8]) = (0.5, [800, 800, 800, 800, 800, 400, 200, 200]);
/// The domain: the range of the fitted pT in GeV, the largest relative error of q/p, and the fewest layers.
const FITTED_PT: [f64; 2] = [0.3, 200.0];
const MAX_RELATIVE_ERROR: f32 = 0.3;
const MIN_LAYERS: usize = BLIND_LAYERS as usize + 2;
/// An electron's last momentum is the one that so many of its outermost layers measure.
const OUTER_LAYERS: usize = 4;
/// The bounds of each target. They keep a few wild fits from taking the network's resolution.
const BOUNDS: [[f64; 2]; TARGETS] = [[-1.0, 3.5], [-100.0, 100.0], [-100.0, 100.0], [-0.5, 1.0]];

/// A user's electrons, by their cell. Its memory is bounded, however many there are.
pub struct Sample {
    cells: Vec<Vec<TrueTrack>>,
}

/// Fits electrons in one tuning.
struct Labeller<'a> {
    geometry: &'a Geometry,
    field: &'a Field,
    tables: &'a ckf::Tables,
    fitter: HitFitter<'a>,
}

impl Default for Sample {
    fn default() -> Self {
        Self { cells: vec![Vec::new(); PT_CELLS.2 * ETA_CELLS.1.len()] }
    }
}

impl Sample {
    /// Takes in an event's electrons from near the beam, as far as their cells have room.
    pub fn add(&mut self, geometry: &Geometry, event: &Event, truth: &Truth) {
        let tracks = true_tracks(geometry, event, truth).into_iter();
        for track in tracks.filter(|track| ParticleKind::of_mass(track.particle.mass).radiates()) {
            let pt = (track.particle.pt() / PT_CELLS.0).ln() / PT_CELLS.1;
            let eta = (track.particle.eta().abs() / ETA_CELLS.0) as usize;
            if (0.0..PT_CELLS.2 as f64).contains(&pt)
                && let Some(&quota) = ETA_CELLS.1.get(eta)
                && let cell = &mut self.cells[eta * PT_CELLS.2 + pt as usize]
                && cell.len() < quota
            {
                cell.push(track);
            }
        }
    }

    /// The number of the user's electrons.
    pub fn electrons(&self) -> usize {
        self.cells.iter().map(Vec::len).sum()
    }

    /// Rows of the network's inputs and then its targets. The simulation takes its resolutions from `events`.
    pub fn rows(
        &self,
        (geometry, field): (&Geometry, &Field),
        tuning: &Tuning,
        events: &[Event],
    ) -> Vec<f64> {
        let (material, resolutions) =
            (&tuning.material(geometry), &Resolutions::of(geometry, events));
        let gun = Gun { geometry, field, material, resolutions, beam: tuning.physics().beam_spot };
        let (tables, fitter) = (
            &tuning.ckf_tables(geometry, field),
            HitFitter::new(geometry, field, material, tuning.mass()),
        );
        let labeller = Labeller { geometry, field, tables, fitter };
        let of_cell = |(cell, real): (usize, &Vec<TrueTrack>)| {
            let (rng, eta, pt) =
                (&mut ChaCha8Rng::seed_from_u64(cell as u64), cell / PT_CELLS.2, cell % PT_CELLS.2);
            let simulated = Vec::from_iter((real.len()..ETA_CELLS.1[eta]).map(|_| {
                let [pt, eta] = [pt, eta].map(|cell| cell as f64 + rng.random::<f64>());
                gun.shoot(PT_CELLS.0 * (PT_CELLS.1 * pt).exp(), ETA_CELLS.0 * eta, rng)
            }));
            labeller.rows(real.iter().chain(&simulated))
        };
        self.cells.par_iter().enumerate().flat_map_iter(of_cell).collect()
    }
}

impl Labeller<'_> {
    fn rows<'t>(&self, tracks: impl Iterator<Item = &'t TrueTrack>) -> Vec<f64> {
        let (mut hits, mut all, mut outer, mut truths) =
            (Vec::new(), Tracks::default(), Vec::new(), Vec::new());
        for TrueTrack { particle, hits: own } in tracks {
            let is_one_layer =
                |a: &Hit, b: &Hit| self.geometry.layer_of(a) == self.geometry.layer_of(b);
            let layers = Vec::from_iter(own.chunk_by(is_one_layer).rev().map(<[_]>::len));
            let seed = self
                .fitter
                .seed(&Located::all(self.geometry, own))
                .filter(|_| layers.len() >= MIN_LAYERS);
            let Some((start, truth)) = seed.zip(particle.perigee(self.field)) else { continue };
            all.push(&Vec::from_iter((hits.len() as u32..).take(own.len())), f32::NAN, &start);
            hits.extend(own.iter().map(rounded_hit));
            let count = layers[..OUTER_LAYERS].iter().sum::<usize>() as u32;
            outer.push(Track::unfitted(hits.len() as u32 - count, count, f32::NAN, &start));
            truths.push(truth);
        }
        let fit = |rows: &mut [Track]| {
            fit_electron_rows(self.tables, self.field, (&hits, &all.hits), rows, |_, inputs| inputs)
                .concat()
        };
        let inputs = fit(&mut all.rows);
        outer.iter_mut().zip(&all.rows).for_each(|(outer, whole)| outer.perigee = whole.perigee);
        fit(&mut outer);

        let mut rows = Vec::with_capacity(inputs.len() * (INPUTS + TARGETS));
        for (k, track) in all.rows.iter().enumerate().filter(|(_, track)| is_in_domain(track)) {
            let (truth, qop) = (truths[k], f64::from(track.perigee[4]));
            let errors = Surface::perigee().difference(&truth, &perigee_state(track).parameters);
            let error = |at: usize| errors[at] / f64::from(track.sigmas()[at]).copysign(qop);
            let last = f64::from(outer[k].perigee[4]);
            let targets = [(qop / truth[4]).abs().ln(), error(0), error(2), 1.0 - truth[4] / last];
            let targets =
                targets.iter().zip(BOUNDS).map(|(target, [low, high])| target.clamp(low, high));
            let row = Vec::from_iter(inputs[k].map(f64::from).into_iter().chain(targets));
            if row.iter().all(|number| number.is_finite()) {
                rows.extend(row);
            }
        }
        rows
    }
}

/// The domain is chosen by the fit alone, since a choice by the truth would bias the network at its edges.
fn is_in_domain(track: &Track) -> bool {
    let [.., theta, qop] = track.perigee;
    track.is_fitted()
        && (FITTED_PT[0]..FITTED_PT[1]).contains(&f64::from(theta.sin() / qop.abs()))
        && track.sigmas()[4] < MAX_RELATIVE_ERROR * qop.abs()
}
