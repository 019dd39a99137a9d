//! A few pions from a target, and the drift radii that they leave in a forward spectrometer.

use gainsmith_files::{Invalid, Validate};
use gainsmith_physics::Vector3;
use rand::{Rng, RngExt};

use super::collisions::PION;
use super::generated::Generated;
use super::{Simulated, Simulation};
use crate::Spectrometer;

/// What an event in a forward spectrometer is made of. The pions come from one point of the beam spot, with
/// either charge, and fly evenly into the spectrometer's aperture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ForwardGun {
    /// The fewest and the most pions in an event. Each number in between is equally likely.
    pub tracks: [u32; 2],
    /// The range of the pions' momenta in GeV, from which they are drawn evenly.
    pub momentum: [f64; 2],
}

impl Default for ForwardGun {
    fn default() -> Self {
        Self { tracks: [1, 8], momentum: [1.0, 10.0] }
    }
}

impl Validate for ForwardGun {
    fn validate(&self) -> Result<(), Invalid> {
        let Self { tracks: [fewest, most], momentum: [least, largest] } = *self;
        Invalid::unless_in("tracks", fewest, 0..=500)?;
        Invalid::unless_in("tracks", most, fewest..=500)?;
        Invalid::unless_in("momentum", least, 0.05..=1e4)?;
        Invalid::unless_in("momentum", largest, least..=1e4)
    }
}

impl Simulation<'_> {
    /// The event of this number in the spectrometer of its geometry. The gun takes the place of the collisions.
    /// A straw gives one hit at most, which is the drift radius of what came nearest to its wire.
    pub fn forward_event(
        &self,
        number: u64,
        spectrometer: &Spectrometer,
        gun: &ForwardGun,
    ) -> Simulated {
        let (particles, mut hits) =
            self.follow(number, self.shoot(spectrometer, gun, &mut self.rng(number, 0)));

        // The share that is left over decides by chance, since a small event has less than one hit of noise.
        let (mut rng, planes) = (self.rng(number, 1), spectrometer.planes());
        for _ in 0..(self.collisions.noise * hits.len() as f64 + rng.random::<f64>()) as usize {
            let straws = &planes[rng.random_range(0..planes.len())].straws;
            hits.push(self.noise(straws[rng.random_range(0..straws.len())], &mut rng));
        }

        hits.iter_mut().for_each(|(hit, _)| hit.local[0] = hit.local[0].abs());
        hits.sort_by(|(a, _), (b, _)| {
            a.module.cmp(&b.module).then(a.local[0].total_cmp(&b.local[0]))
        });
        hits.dedup_by_key(|(hit, _)| hit.module);
        self.numbered(number, particles, hits)
    }

    fn shoot(
        &self,
        spectrometer: &Spectrometer,
        gun: &ForwardGun,
        rng: &mut impl Rng,
    ) -> Vec<Generated> {
        let aperture = spectrometer.aperture(&Vector3::from(self.collisions.beam_spot.centre));
        let vertex = self.collisions.beam_spot.vertex(rng);
        let count = rng.random_range(gun.tracks[0]..=gun.tracks[1]);
        let pion = |_| {
            let direction =
                aperture.map(|most| rng.random_range(-most..=most)).push(1.0).normalize();
            let momentum = direction * rng.random_range(gun.momentum[0]..=gun.momentum[1]);
            Generated::new((1, vertex), PION, momentum, rng)
        };
        (0..count).map(pion).collect()
    }
}
