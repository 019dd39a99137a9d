//! What really happened in an event.

use std::collections::HashMap;

use gainsmith_physics::Vector3;

/// A particle where it was born.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle {
    /// mm.
    pub vertex: Vector3<f64>,
    /// GeV.
    pub momentum: Vector3<f64>,
    /// In units of e.
    pub charge: f64,
    /// GeV.
    pub mass: f64,
    /// The measurements that it left.
    pub hits: usize,
}

impl Particle {
    /// The momentum across the z axis.
    pub fn pt(&self) -> f64 {
        self.momentum.xy().norm()
    }

    /// The pseudorapidity.
    pub fn eta(&self) -> f64 {
        (self.momentum.z / self.pt()).asinh()
    }
}

/// A particle's part in a measurement. A merged measurement has several.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub hit: u64,
    /// `None` is noise. A position past the listed particles is one of which only the hits are known.
    pub particle: Option<u32>,
    /// The volume and the layer.
    pub layer: [u64; 2],
    pub is_pixel: bool,
    /// In TrackML's score.
    pub weight: Option<f64>,
}

/// An event's particles, and the hits that each left.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truth {
    particles: Vec<Particle>,
    /// In the order of their hits.
    links: Vec<Link>,
    /// The hits whose truth is unknown, in order.
    unlabelled: Vec<u64>,
    /// For hits in straws: whether the particle's distance to the wire was positive.
    pub(crate) sides: HashMap<u64, bool>,
}

impl Truth {
    /// A particle whose `hits` are 0 gets the number of its links.
    pub(crate) fn new(
        mut particles: Vec<Particle>,
        mut links: Vec<Link>,
        mut unlabelled: Vec<u64>,
    ) -> Self {
        links.sort_by_key(|link| (link.hit, link.particle));
        links.dedup();
        unlabelled.sort_unstable();
        let mut truth = Self { particles: particles.clone(), links, unlabelled, ..Self::default() };
        for (particle, hits) in particles.iter_mut().zip(truth.tracks()) {
            particle.hits = if particle.hits == 0 { hits.len() } else { particle.hits };
        }
        truth.particles = particles;
        truth
    }

    /// Takes note of hits of which it knows nothing. They count neither for a track nor against it.
    pub fn add_unlabelled(&mut self, hits: impl IntoIterator<Item = u64>) {
        self.unlabelled.extend(hits);
        self.unlabelled.sort_unstable();
    }

    /// All particles that are listed, with or without hits.
    pub fn particles(&self) -> &[Particle] {
        &self.particles
    }

    /// The ids of each listed particle's hits, in no order along its way.
    pub fn tracks(&self) -> Vec<Vec<u64>> {
        let mut tracks = self.all_tracks();
        tracks.truncate(self.particles.len());
        tracks
    }

    /// The hits of the listed particles, and after them those of the particles that are not listed.
    pub(crate) fn all_tracks(&self) -> Vec<Vec<u64>> {
        let mut tracks = vec![Vec::new(); self.particles.len()];
        for link in &self.links {
            let Some(particle) = link.particle.map(|at| at as usize) else { continue };
            tracks.resize(tracks.len().max(particle + 1), Vec::new());
            tracks[particle].push(link.hit);
        }
        tracks
    }

    /// The positions of the particles that left a hit: none for noise. `None` if that is unknown. Those that are not
    /// listed have positions past the end of [`Self::particles`].
    pub fn particles_of(&self, hit: u64) -> Option<impl Iterator<Item = usize>> {
        let links = self.links_of(hit).filter(|links| !links.is_empty())?;
        Some(links.iter().filter_map(|link| Some(link.particle? as usize)))
    }

    pub(crate) fn side_of(&self, hit: u64) -> Option<bool> {
        self.sides.get(&hit).copied()
    }

    pub(crate) fn links(&self) -> &[Link] {
        &self.links
    }

    /// None if the hit's truth is unknown, and `None` if there is no such hit.
    pub(crate) fn links_of(&self, hit: u64) -> Option<&[Link]> {
        let rest = &self.links[self.links.partition_point(|link| link.hit < hit)..];
        let links = &rest[..rest.iter().take_while(|link| link.hit == hit).count()];
        (!links.is_empty() || self.unlabelled.binary_search(&hit).is_ok()).then_some(links)
    }
}
