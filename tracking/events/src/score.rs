//! Matches tracks to particles, and counts efficiency, fakes and duplicates.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::bin::{Bin, Verdict, ratio};
use crate::truth::Link;
use crate::{Acceptance, ForwardScore, Particle, SidedTrack, Spectrometer, Truth, VertexScore};

/// The fewest pixel layers of a particle that counts for seeds.
const FEWEST_PIXEL_LAYERS: usize = 3;
/// The edges of the bins in the radius at which a displaced particle starts, in mm.
const RADIUS_EDGES: [f64; 9] = [2.0, 5.0, 10.0, 25.0, 50.0, 100.0, 200.0, 300.0, 1000.0];
const ETA_EDGES: [f64; 13] =
    [-3.0, -2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0];
const PT_EDGES: [f64; 13] = [0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 100.0];

/// The rule by which a track matches a particle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Matching {
    /// More than half of the track's hits are the particle's, and the track has more than half of the particle's.
    Tracks,
    /// The seed has three hits or more, and at least three quarters of them are the particle's.
    Seeds,
}

/// The id of a track's hit that the event lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownHit(pub u64);

/// A share against η and against pT.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histograms {
    /// The bins in η, from −3 to 3.
    pub by_eta: Vec<Bin>,
    /// The bins in pT, from 0.2 to 100 GeV.
    pub by_pt: Vec<Bin>,
}

impl Default for Histograms {
    fn default() -> Self {
        Self { by_eta: Bin::between(&ETA_EDGES), by_pt: Bin::between(&PT_EDGES) }
    }
}

impl Histograms {
    /// Adds one entry. A value that is NaN enters no bin.
    pub fn add(&mut self, eta: f64, pt: f64, counts: bool) {
        Bin::add_among(&mut self.by_eta, eta, counts);
        Bin::add_among(&mut self.by_pt, pt, counts);
    }

    /// Adds the entries of other histograms.
    pub fn absorb(&mut self, other: &Self) {
        Bin::absorb_all(&mut self.by_eta, &other.by_eta);
        Bin::absorb_all(&mut self.by_pt, &other.by_pt);
    }
}

/// The figures of the events so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Score {
    matching: Matching,
    #[serde(default)]
    acceptance: Acceptance,
    events: usize,
    tracks: usize,
    fakes: usize,
    duplicates: usize,
    /// The particles that count toward the efficiency, and those from 0.5 to 1 GeV.
    hard: Bin,
    soft: Bin,
    /// The efficiency against pT, and above 1 GeV against η.
    efficiencies: Histograms,
    /// The displaced particles: all of them, and by the radius at which they start.
    #[serde(default)]
    displaced: (Bin, Vec<Bin>),
    /// The figures of the primary vertices, if there are any to score.
    #[serde(default)]
    vertices: Option<VertexScore>,
    /// The sum of each event's share of TrackML's weights, while all have them.
    weight: Option<f64>,
    shares_hits: bool,
    /// The figures of a forward spectrometer. If present they decide which particles count, and no bin of η or pT is
    /// filled.
    forward: Option<ForwardScore>,
}

impl Score {
    /// An empty score.
    pub fn new(matching: Matching) -> Self {
        Self {
            matching,
            acceptance: Acceptance::default(),
            displaced: (Bin::EMPTY, Bin::between(&RADIUS_EDGES)),
            vertices: None,
            events: 0,
            tracks: 0,
            fakes: 0,
            duplicates: 0,
            hard: Bin::EMPTY,
            soft: Bin::EMPTY,
            efficiencies: Histograms::default(),
            weight: (matching == Matching::Tracks).then_some(0.0),
            shares_hits: false,
            forward: None,
        }
    }

    /// The same empty score, for other particles and collisions.
    pub fn within(self, acceptance: Acceptance) -> Self {
        Self { acceptance, ..self }
    }

    /// An empty score for a forward spectrometer, whose tracks are matched as [`Matching::Tracks`].
    pub fn of_spectrometer(spectrometer: &Spectrometer) -> Self {
        let forward = Some(ForwardScore::new(spectrometer.stations));
        Self { forward, weight: None, ..Self::new(Matching::Tracks) }
    }

    /// Takes in an event's tracks, each as the ids of its hits, and returns the verdict on each.
    pub fn add<'a>(
        &mut self,
        truth: &Truth,
        tracks: impl IntoIterator<Item = &'a [u64]>,
    ) -> Result<Vec<Verdict>, UnknownHit> {
        let unsided = |hits: &[u64]| hits.iter().map(|&hit| (hit, None)).collect();
        self.add_sided(truth, &Vec::from_iter(tracks.into_iter().map(unsided)))
    }

    /// Does [`Self::add`] with the side of each hit, which counts in a forward spectrometer.
    pub fn add_sided(
        &mut self,
        truth: &Truth,
        tracks: &[SidedTrack],
    ) -> Result<Vec<Verdict>, UnknownHit> {
        let sizes = Vec::from_iter(truth.all_tracks().iter().map(Vec::len));
        let (mut found, mut used, mut weight) = (vec![false; sizes.len()], HashSet::new(), 0.0);
        let mut verdicts = Vec::new();
        for track in tracks {
            let hits = track.iter().map(|&(hit, _)| truth.links_of(hit).ok_or(UnknownHit(hit)));
            let mut hits = hits.collect::<Result<Vec<_>, _>>()?;
            hits.retain(|links| !links.is_empty());
            let right = self.matching.links(&hits, &sizes);
            weight += right.iter().filter_map(|(link, _)| link.weight).sum::<f64>();
            self.shares_hits |= !track.iter().all(|&(hit, _)| used.insert(hit));
            // With merged measurements a track can match two particles. The one with more of its hits wins.
            let best = right.iter().max_by_key(|(_, shared)| shared);
            verdicts.push(match best.and_then(|(link, _)| link.particle) {
                _ if hits.is_empty() => Verdict::Unknown,
                None => Verdict::Fake,
                Some(at) if std::mem::replace(&mut found[at as usize], true) => Verdict::Duplicate,
                Some(at) if at as usize >= truth.particles().len() => Verdict::Unlisted,
                Some(at) => Verdict::Found(at),
            });
        }
        let count = |kind| verdicts.iter().filter(|&&verdict| verdict == kind).count();
        self.events += 1;
        self.tracks += verdicts.len() - count(Verdict::Unknown);
        self.fakes += count(Verdict::Fake);
        self.duplicates += count(Verdict::Duplicate);
        let total: Option<f64> = truth.links.iter().map(|link| link.weight).sum();
        let share = total.filter(|&total| total > 0.0).map(|total| weight / total);
        self.weight = self.weight.zip(share).map(|(sum, share)| sum + share);
        if let Some(forward) = &mut self.forward {
            self.hard.absorb(&forward.add(truth, tracks, &verdicts));
            return Ok(verdicts);
        }
        for (particle, index) in self.matching.findable(self.acceptance, truth) {
            self.count(particle, found[index]);
        }
        for ((particle, &is_found), &size) in truth.particles().iter().zip(&found).zip(&sizes) {
            if size > 0 && self.acceptance.is_displaced(particle) {
                self.displaced.0.add(is_found);
                Bin::add_among(&mut self.displaced.1, particle.vertex.xy().norm(), is_found);
            }
        }
        Ok(verdicts)
    }

    /// The indices of the particles that count toward an efficiency, and that no track with these verdicts matches.
    pub fn lost(&self, truth: &Truth, verdicts: &[Verdict]) -> Vec<usize> {
        let mut counted = BTreeSet::new();
        if let Some(forward) = &self.forward {
            counted.extend(forward.findable(truth).0.into_iter().map(|at| at as usize));
        } else {
            let displaced = truth
                .particles()
                .iter()
                .zip(0..)
                .filter(|(one, _)| self.acceptance.is_displaced(one));
            counted.extend(
                self.matching.findable(self.acceptance, truth).chain(displaced).map(|(_, at)| at),
            );
        }
        for verdict in verdicts {
            if let Verdict::Found(particle) = *verdict {
                counted.remove(&(particle as usize));
            }
        }
        counted.into_iter().collect()
    }

    /// Takes in the z of an event's primary vertices, the hardest first.
    pub fn add_vertices(&mut self, truth: &Truth, vertices: &[f64]) {
        self.vertices.get_or_insert_default().add(&self.acceptance, truth, vertices);
    }

    /// Adds the figures of other events.
    pub fn absorb(&mut self, other: &Self) {
        self.events += other.events;
        self.tracks += other.tracks;
        self.fakes += other.fakes;
        self.duplicates += other.duplicates;
        self.hard.absorb(&other.hard);
        self.soft.absorb(&other.soft);
        self.efficiencies.absorb(&other.efficiencies);
        self.displaced.0.absorb(&other.displaced.0);
        Bin::absorb_all(&mut self.displaced.1, &other.displaced.1);
        other.vertices.iter().for_each(|more| self.vertices.get_or_insert_default().absorb(more));
        self.weight = self.weight.zip(other.weight).map(|(sum, more)| sum + more);
        self.shares_hits |= other.shares_hits;
        if let Some((forward, more)) = self.forward.as_mut().zip(other.forward.as_ref()) {
            forward.absorb(more);
        }
    }

    /// The further figures of a forward spectrometer, or `None` for any other detector.
    pub fn forward(&self) -> Option<&ForwardScore> {
        self.forward.as_ref()
    }

    /// The share of the particles above 1 GeV that a track matches, or in a forward spectrometer of those with a
    /// hit in every station.
    pub fn efficiency(&self) -> Option<f64> {
        self.hard.share()
    }

    /// The share of the particles from 0.5 to 1 GeV that a track matches.
    pub fn efficiency_low_pt(&self) -> Option<f64> {
        self.soft.share()
    }

    /// The particles from 0.2 to 0.5 GeV, and those of them that a track matches.
    pub fn very_soft(&self) -> Bin {
        let mut sum = Bin::EMPTY;
        self.efficiencies
            .by_pt
            .iter()
            .filter(|bin| bin.range[1] <= 0.5)
            .for_each(|bin| sum.absorb(bin));
        sum
    }

    /// The displaced particles and those that a track matches: all of them, and by the radius at which they start.
    pub fn displaced(&self) -> (Bin, &[Bin]) {
        (self.displaced.0, &self.displaced.1)
    }

    /// The figures of the primary vertices, if any were scored.
    pub fn vertices(&self) -> Option<&VertexScore> {
        self.vertices.as_ref()
    }

    /// The share of the tracks that match no particle.
    pub fn fake_rate(&self) -> Option<f64> {
        ratio(self.fakes, self.tracks)
    }

    /// The share of the tracks whose particle another track has.
    pub fn duplicate_rate(&self) -> Option<f64> {
        ratio(self.duplicates, self.tracks)
    }

    /// The numbers of tracks, of particles above 1 GeV, and of particles from 0.5 to 1 GeV.
    pub fn counts(&self) -> [usize; 3] {
        [self.tracks, self.hard.all, self.soft.all]
    }

    /// The efficiency against pT, and above 1 GeV against η.
    pub fn efficiencies(&self) -> &Histograms {
        &self.efficiencies
    }

    /// Each single figure with its name. One that is undefined is null.
    pub fn figures(&self) -> Vec<(String, Value)> {
        let overall = [
            ("events", json!(self.events)),
            ("tracks", json!(self.tracks)),
            ("particles", json!(self.hard.all)),
            ("efficiency", json!(self.efficiency())),
            ("fake_rate", json!(self.fake_rate())),
            ("duplicate_rate", json!(self.duplicate_rate())),
        ];
        let named = |(name, value): (&str, Value)| (name.to_owned(), value);
        if let Some(forward) = &self.forward {
            return overall.into_iter().chain(forward.figures()).map(named).collect();
        }
        let soft = [
            ("particles_low_pt", json!(self.soft.all)),
            ("efficiency_low_pt", json!(self.efficiency_low_pt())),
            ("particles_very_low_pt", json!(self.very_soft().all)),
            ("efficiency_very_low_pt", json!(self.very_soft().share())),
            ("particles_displaced", json!(self.displaced.0.all)),
            ("efficiency_displaced", json!(self.displaced.0.share())),
        ];
        let vertices = self.vertices.iter().flat_map(|score| score.figures(&self.acceptance));
        let (backward, forward) = self.efficiencies.by_eta.split_at(ETA_EDGES.len() / 2);
        let by_eta = forward.iter().zip(backward.iter().rev()).map(|(one, other)| {
            let share = ratio(one.counted + other.counted, one.all + other.all);
            (format!("efficiency_eta_{:.1}_{:.1}", one.range[0], one.range[1]), json!(share))
        });
        // The challenge forbids that tracks share a hit.
        let mean = |sum: f64| (!self.shares_hits).then(|| sum / self.events as f64);
        let trackml = self.weight.map(|sum| ("trackml_score".to_owned(), json!(mean(sum))));
        overall
            .into_iter()
            .chain(soft)
            .map(named)
            .chain(by_eta)
            .chain(trackml)
            .chain(vertices.map(named))
            .collect()
    }

    /// The single figures and the bins of the efficiency, as JSON.
    pub fn json(&self) -> Map<String, Value> {
        let Histograms { by_eta, by_pt } = &self.efficiencies;
        let (names, bins) = match &self.forward {
            Some(forward) => (["p", "particles"], forward.efficiencies()),
            None => (["eta", "pt"], [&by_eta[..], by_pt]),
        };
        let bins = [0, 1].map(|k| (format!("efficiency_by_{}", names[k]), json!(bins[k])));
        let more = [
            ("efficiency_by_radius", json!(self.displaced.1)),
            ("acceptance", json!(self.acceptance)),
        ];
        let more = more
            .into_iter()
            .filter(|_| self.forward.is_none())
            .map(|(name, value)| (name.to_owned(), value));
        self.figures().into_iter().chain(bins).chain(more).collect()
    }

    fn count(&mut self, particle: &Particle, found: bool) {
        let pt = particle.pt();
        if pt > 0.5 {
            if pt > 1.0 { &mut self.hard } else { &mut self.soft }.add(found);
        }
        self.efficiencies.add(if pt > 1.0 { particle.eta() } else { f64::NAN }, pt, found);
    }
}

impl Matching {
    /// The links of a track's hits to particles that it matches, each with the hits that the two share. `sizes` are the
    /// numbers of hits of each particle.
    fn links<'a>(self, hits: &[&'a [Link]], sizes: &[usize]) -> Vec<(&'a Link, usize)> {
        let links = || hits.iter().copied().flatten();
        let mut particles = Vec::from_iter(links().filter_map(|link| link.particle));
        particles.sort_unstable();
        let right = |link: &'a Link| {
            let particle = link.particle?;
            let shared = particles.partition_point(|&other| other <= particle)
                - particles.partition_point(|&other| other < particle);
            let matches = match self {
                Self::Seeds => hits.len() >= 3 && 4 * shared >= 3 * hits.len(),
                Self::Tracks => 2 * shared > hits.len() && 2 * shared > sizes[particle as usize],
            };
            matches.then_some((link, shared))
        };
        links().filter_map(right).collect()
    }

    /// The particles that a finder is expected to find, each with its index.
    fn findable(
        self,
        acceptance: Acceptance,
        truth: &Truth,
    ) -> impl Iterator<Item = (&Particle, usize)> {
        let pixels = truth.links.iter().filter(|link| link.is_pixel);
        let crossed = pixels.filter_map(|link| Some((link.particle?, link.layer)));
        let mut layers = vec![0; truth.particles().len()];
        for (particle, _) in HashSet::<_>::from_iter(crossed) {
            layers.get_mut(particle as usize).into_iter().for_each(|count| *count += 1);
        }
        truth.particles().iter().zip(0..).filter(move |&(particle, index)| {
            let is_long = match self {
                Self::Seeds => layers[index] >= FEWEST_PIXEL_LAYERS,
                Self::Tracks => particle.hits >= acceptance.min_hits,
            };
            is_long && acceptance.is_prompt(particle)
        })
    }
}

#[cfg(test)]
mod tests {
    use gainsmith_physics::Vector3;

    use super::Verdict::*;
    use super::*;

    /// Particle k has the hits 10k to 10k + 9, on as many pixel layers. 20 is noise, and 21 unlabelled.
    fn truth() -> Truth {
        let particle = |pt| Particle {
            vertex: Vector3::zeros(),
            momentum: Vector3::new(pt, 0.0, pt),
            charge: 1.0,
            mass: 0.1,
            hits: 0,
            collision: 1,
        };
        let link = |hit: u64| Link {
            hit,
            particle: (hit < 20).then_some(hit as u32 / 10),
            layer: [1, hit % 10],
            is_pixel: true,
            weight: Some(1.0),
        };
        Truth::new(vec![particle(2.0), particle(0.7)], (0..21).map(link).collect(), vec![21])
    }

    #[test]
    fn a_seed_needs_three_quarters_of_its_hits_from_one_particle() {
        let tracks: [&[u64]; 6] =
            [&[0, 1, 2, 20], &[3, 4, 5], &[10, 11, 0], &[10, 11], &[21], &[10, 11, 21]];
        let mut score = Score::new(Matching::Seeds);
        let verdicts = score.add(&truth(), tracks);
        assert_eq!(verdicts, Ok(vec![Found(0), Duplicate, Fake, Fake, Unknown, Fake]));
        assert_eq!([score.efficiency(), score.efficiency_low_pt()], [Some(1.0), Some(0.0)]);
        assert_eq!([score.fake_rate(), score.duplicate_rate()], [Some(0.6), Some(0.2)]);
        assert_eq!(score.json()["efficiency_eta_0.5_1.0"], json!(1.0));
        assert_eq!(score.json()["efficiency_eta_0.0_0.5"], Value::Null);
        assert_eq!(score.add(&truth(), [&[0, 22][..]]), Err(UnknownHit(22)));
    }

    #[test]
    fn a_track_needs_most_of_its_particle_too() {
        let mut score = Score::new(Matching::Tracks);
        let tracks: [&[u64]; 2] = [&[0, 1, 2, 3, 4], &[10, 11, 12, 13, 14, 15, 20]];
        assert_eq!(score.add(&truth(), tracks), Ok(vec![Fake, Found(1)]));
        assert_eq!(score.json()["trackml_score"], 6.0 / 21.0);
        score.add(&truth(), [&[0, 1][..], &[1, 2]]).unwrap();
        assert_eq!(score.json()["trackml_score"], Value::Null);
    }
}
