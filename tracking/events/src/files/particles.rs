//! An event's particles, by the keys with which its true hits name them.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;

use gainsmith_files::{Error, Result, Row};
use gainsmith_physics::Vector3;

use crate::truth::Link;
use crate::{Particle, Truth};

pub(super) struct Particles<K> {
    listed: Vec<Particle>,
    /// The index of each particle by its key. Particles that only true hits name are numbered on from the listed ones.
    indices: HashMap<K, u32>,
}

impl Particles<u64> {
    /// Like [`Self::into_truth`], and keeps the keys as the particles' ids.
    pub fn into_truth_with_ids(
        self,
        path: &Path,
        links: Vec<Link>,
        unlabelled: Vec<u64>,
        warnings: &mut Vec<String>,
    ) -> Result<Truth> {
        let mut ids = vec![0; self.indices.len()];
        self.indices.iter().for_each(|(&id, &index)| ids[index as usize] = id);
        let mut truth = self.into_truth(path, links, unlabelled, warnings)?;
        truth.ids = ids;
        Ok(truth)
    }
}

impl<K: Hash + Eq + Default> Particles<K> {
    pub fn new() -> Self {
        Self { listed: Vec::new(), indices: HashMap::new() }
    }

    /// Lists a particle, from the columns of its vertex, momentum and charge, and its other fields.
    pub fn add(
        &mut self,
        row: &Row,
        key: K,
        columns: &[usize; 7],
        (mass, hits, collision): (f64, usize, u32),
    ) -> Result<()> {
        let [vx, vy, vz, px, py, pz, charge] = row.numbers_at(columns)?;
        if self.indices.insert(key, self.listed.len() as u32).is_some() {
            return Err(row.error("this particle is listed twice"));
        }
        let (vertex, momentum) = (Vector3::new(vx, vy, vz), Vector3::new(px, py, pz));
        self.listed.push(Particle { vertex, momentum, charge, mass, hits, collision });
        Ok(())
    }

    /// The index of the particle that left a true hit, once all are listed. A key of zeros stands for noise, unless a
    /// particle has it.
    pub fn owner(&mut self, key: K) -> Option<u32> {
        if key == K::default() {
            return self.indices.get(&key).copied();
        }
        let next = self.indices.len() as u32;
        Some(*self.indices.entry(key).or_insert(next))
    }

    /// Builds the truth. Fails if particles left hits, and none of them is among those that `path` lists.
    pub fn into_truth(
        self,
        path: &Path,
        links: Vec<Link>,
        unlabelled: Vec<u64>,
        warnings: &mut Vec<String>,
    ) -> Result<Truth> {
        let owners = || links.iter().filter_map(|link| link.particle);
        let unlisted = owners().filter(|&owner| owner as usize >= self.listed.len()).count();
        if unlisted > 0 {
            if unlisted == owners().count() && !self.listed.is_empty() {
                let cause =
                    "no measurement belongs to any of these particles: are they of another event?";
                return Err(Error::new(path, cause));
            }
            let cause = format!(
                "{unlisted} true hits are of particles that are not listed here. Their tracks are no fakes, and \
                 count toward no efficiency"
            );
            warnings.push(Error::new(path, cause).to_string());
        } else if owners().next().is_none() && !links.is_empty() && !self.listed.is_empty() {
            let cause = "no measurement belongs to any of these particles";
            warnings.push(Error::new(path, cause).to_string());
        }
        Ok(Truth::new(self.listed, links, unlabelled))
    }
}
