//! What really happened in an event.

use std::collections::HashMap;

use gainsmith_physics::{Field, Frame, Propagator, Surface, Vector3, Vector6};

use crate::event::first_from;

/// A particle at its production vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle {
    /// The production vertex in mm.
    pub vertex: Vector3<f64>,
    /// The momentum in GeV.
    pub momentum: Vector3<f64>,
    /// The charge in units of e.
    pub charge: f64,
    /// The mass in GeV.
    pub mass: f64,
    /// The number of measurements that the particle left.
    pub hits: usize,
    /// The number of the collision that made it, counted from 1. It is 0 for a secondary.
    pub collision: u32,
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

    /// The perigee surface through its vertex.
    pub fn surface(&self) -> Surface {
        Surface { frame: Frame::at(self.vertex), ..Surface::perigee() }
    }

    /// Its parameters where it passes the z axis, or would have. A neutral particle has none.
    pub fn perigee(&self, field: &Field) -> Option<Vector6<f64>> {
        let (birth, p) = (self.surface(), self.momentum);
        let start = Vector6::new(
            0.0,
            0.0,
            p.y.atan2(p.x),
            self.pt().atan2(p.z),
            self.charge / p.norm(),
            0.0,
        );
        let moved =
            Propagator::new(field, self.mass).transport(&start, &birth, &Surface::perigee());
        moved.ok().map(|(parameters, _)| parameters).filter(|_| self.charge != 0.0)
    }
}

/// A particle's part in a measurement. A merged measurement has several.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub hit: u64,
    /// The index of the particle, or `None` for noise. Past the listed particles are those of which only the hits are
    /// known.
    pub particle: Option<u32>,
    /// The volume and the layer.
    pub layer: [u64; 2],
    pub is_pixel: bool,
    /// The hit's weight in TrackML's score.
    pub weight: Option<f64>,
}

/// An event's particles, and the hits that each left.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truth {
    particles: Vec<Particle>,
    /// The links in the order of their hits.
    pub(crate) links: Vec<Link>,
    /// The ids of the hits whose truth is unknown, in order.
    unlabelled: Vec<u64>,
    /// The id that the files give each particle, unless they know it by several numbers.
    pub(crate) ids: Vec<u64>,
    /// For hits in straws: whether the particle's distance to the wire was positive.
    pub(crate) sides: HashMap<u64, bool>,
}

impl Truth {
    /// A particle whose `hits` are 0 gets the number of its links.
    pub(crate) fn new(
        particles: Vec<Particle>,
        mut links: Vec<Link>,
        mut unlabelled: Vec<u64>,
    ) -> Self {
        links.sort_by_key(|link| (link.hit, link.particle));
        links.dedup();
        unlabelled.sort_unstable();
        let mut truth = Self { particles, links, unlabelled, ..Self::default() };
        for (hits, particle) in truth.tracks().iter().zip(&mut truth.particles) {
            particle.hits = if particle.hits == 0 { hits.len() } else { particle.hits };
        }
        truth
    }

    /// Adds hits whose truth is unknown. They count neither for a track nor against it.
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

    /// The indices of the particles that left a hit, which are none for noise, or `None` if its truth is unknown.
    /// Particles that are not listed have indices past the end of [`Self::particles`].
    pub fn particles_of(&self, hit: u64) -> Option<impl Iterator<Item = usize>> {
        let links = self.links_of(hit).filter(|links| !links.is_empty())?;
        Some(links.iter().filter_map(|link| Some(link.particle? as usize)))
    }

    /// The id of the particle that left most of these hits, or the lowest of several that left as many. A particle that has
    /// no single id in the files goes by its index.
    pub fn majority_id(&self, hits: impl IntoIterator<Item = u64>) -> Option<u64> {
        let owners = hits.into_iter().filter_map(|hit| self.particles_of(hit)).flatten();
        let mut ids =
            Vec::from_iter(owners.map(|at| self.ids.get(at).copied().unwrap_or(at as u64)));
        ids.sort_unstable();
        ids.chunk_by(u64::eq).rev().max_by_key(|same| same.len()).map(|same| same[0])
    }

    /// The links of a hit, which are empty if its truth is unknown, or `None` if there is no such hit.
    pub(crate) fn links_of(&self, hit: u64) -> Option<&[Link]> {
        let rest = &self.links[first_from(&self.links, hit, |link| link.hit)..];
        let links = &rest[..rest.iter().take_while(|link| link.hit == hit).count()];
        (!links.is_empty() || self.unlabelled.binary_search(&hit).is_ok()).then_some(links)
    }
}
