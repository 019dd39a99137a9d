//! The tuning of a job: read from a file, or derived on the spot.

use std::path::Path;

use gainsmith_events::Event;
use gainsmith_files::Source;
use gainsmith_kernels::{chain, fit};
use gainsmith_physics::ParticleKind;
use gainsmith_reco::seeding::Tables;
use gainsmith_reco::{
    Chain, Classifier, HitFitter, LayerMaterial, Occupancy, Physics, Site, Tuner, Tuning, ckf,
};
use gainsmith_report::tracks::Conditions;

use super::calibration::{BEAM_HITS, MATERIAL_HITS};
use super::{Events, FinderOptions, LoadedSetup, Wanted, tuning_file};
use crate::{Error, Progress, Result};

/// What the fit from hits needs, on the CPU and on a GPU.
#[derive(Clone)]
pub(crate) struct FitTables<'a> {
    pub setup: &'a LoadedSetup<'a>,
    pub material: LayerMaterial,
    pub ckf: ckf::Tables,
    /// The geometry identifier of each module.
    ids: Vec<u64>,
    mass: f64,
}

/// What the whole chain needs.
#[derive(Clone)]
pub(crate) struct ChainTables<'a> {
    pub physics: Physics,
    /// The tracks of the first pass.
    pub prompt_physics: Physics,
    pub seeding: Tables,
    pub fit: FitTables<'a>,
}

impl<'a> FitTables<'a> {
    pub fn new(tuning: &Tuning, setup: &'a LoadedSetup) -> Self {
        let ckf = tuning.ckf_tables(&setup.geometry, &setup.field);
        let ids = (0..ckf.settings.modules).map(|module| setup.geometry.id_of(module)).collect();
        Self { setup, material: tuning.material(&setup.geometry), ckf, ids, mass: tuning.mass() }
    }

    /// The same tables for particles of another mass in GeV.
    pub fn with_mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// The options of a GPU's fit.
    pub fn fit_options(&self) -> fit::Options<'_> {
        fit::Options::new(&self.setup.field, self.mass)
    }

    /// The CPU's fitter in double precision.
    pub fn fitter(&self) -> HitFitter<'_> {
        let LoadedSetup { geometry, field, .. } = self.setup;
        HitFitter::new(geometry, field, &self.material, self.mass)
    }

    /// The tables as the kernels take them.
    pub fn view(&self) -> chain::Tables<'_> {
        chain::Tables { ids: &self.ids, seeding: None, ckf: &self.ckf }
    }
}

impl<'a> ChainTables<'a> {
    /// Builds the tables, without a selector. The tuning must have an automaton.
    pub fn new(tuning: &Tuning, setup: &'a LoadedSetup) -> Self {
        let seeding = tuning.tables(&setup.geometry).expect("a whole tuning has an automaton");
        let (physics, prompt_physics) = (tuning.physics(), tuning.prompt_physics());
        Self { physics, prompt_physics, seeding, fit: FitTables::new(tuning, setup) }
    }

    /// Reads a classifier into the selector, at a site or else at the one that its inputs show. Returns that site.
    pub fn select_with(&mut self, path: &Path, site: Option<Site>) -> Result<Site> {
        let is_foreign = path.is_file() && path.extension().is_some_and(|end| end != "safetensors");
        let model = gainsmith_surrogate::read(path).map_err(|why| match is_foreign {
            true => why.about("a selector, which `quantize` makes of your network or forest"),
            false => why,
        })?;
        let classifier = Classifier::new(model.into(), site);
        let classifier = classifier.map_err(|why| Error::unsuitable(path.display(), why))?;
        let site = classifier.site();
        self.check_site(site).map_err(|why| Error::unsuitable(path.display(), why))?;
        self.seeding.selector.insert(classifier);
        Ok(site)
    }

    /// Fails if no candidate ever comes to a site.
    pub fn check_site(&self, site: Site) -> std::result::Result<(), &'static str> {
        if site == Site::LaterNtuplets && self.seeding.passes.len() == 1 {
            return Err(
                "the chain has no later n-tuplets, since it makes one pass for this pT and d0",
            );
        }
        Ok(())
    }

    /// The CPU's chain.
    pub fn chain(&self) -> Chain<'_> {
        Chain::new(&self.seeding, &self.fit.ckf, self.fit.fitter())
    }

    /// The tables as the kernels take them.
    pub fn view(&self) -> chain::Tables<'_> {
        chain::Tables { seeding: Some(&self.seeding), ..self.fit.view() }
    }
}

impl LoadedSetup<'_> {
    /// Reads or derives the tuning, and records it in the conditions. The first events tell where the beam is, and
    /// whatever else no tuning states.
    pub fn chain_tables(
        &self,
        finder: &FinderOptions,
        events: Option<&Events>,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<ChainTables<'_>> {
        let (mut tables, tuning, first) =
            self.plain_tables(finder, events, conditions, progress)?;
        tables.fit.ckf.network = self.electron_network(&tuning, &first, conditions, progress)?;
        Ok(tables)
    }

    /// The tables for the seeding alone, which makes one pass for all of the physics.
    pub fn seeding_tables(
        &self,
        finder: &FinderOptions,
        events: &Events,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<ChainTables<'_>> {
        let (tables, tuning, _) = self.plain_tables(finder, Some(events), conditions, progress)?;
        let is_one_pass = std::mem::take(&mut conditions.passes).len() == 1;
        // The classifiers know only the tracks of their own passes.
        for site in Site::ALL.into_iter().filter(|site| !is_one_pass || !site.is_in_first_pass()) {
            let file = conditions.selector.remove(site.name());
            if let Some(file) =
                file.filter(|file| finder.selector.files().any(|given| given == **file))
            {
                progress.warn(&format!(
                    "{file} is not used, since it selects the {site} of the whole chain"
                ));
            }
        }
        if is_one_pass {
            return Ok(tables);
        }
        let cause = "tracks that miss the beam by over 15 mm are not seeded in the pixels alone, so reconstruct them";
        Ok(ChainTables::new(&tuning.in_one_pass().ok_or_else(|| Error::options(cause))?, self))
    }

    /// The same tables without a network for electrons, and the tuning and the first events that they come from.
    pub fn plain_tables(
        &self,
        FinderOptions { tuning, selector: selection, wanted }: &FinderOptions,
        events: Option<&Events>,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<(ChainTables<'_>, Tuning, Vec<Event>)> {
        let (path, detector) = (tuning.as_deref(), &*self.spec.detector);
        let data = events.map_or(detector, |events| events.folder.path());
        let (mut tuner, stated) =
            (self.tuner(data)?, self.read_tuning(path, wanted.particle, conditions)?);
        if let Some(why) = self.unused_straws() {
            let warning =
                format!("{}: {why}. Its tracks are found from its pixels", detector.display());
            progress.warn(&warning);
            conditions.warnings.push(warning);
        }
        let physics = wanted.over(stated.as_ref().map(Tuning::physics).unwrap_or_default())?;
        let whole = stated.as_ref().filter(|tuning| tuning.has_automaton());
        if let Some((made_for, path)) = whole.map(Tuning::physics).zip(path)
            && (made_for.min_pt, made_for.max_d0) != (physics.min_pt, physics.max_d0)
        {
            let cause = "it was made for another pT or d0: tune again for these";
            return Err(Error::unsuitable(path.display(), cause));
        }
        let hits = if stated.is_some() { BEAM_HITS } else { MATERIAL_HITS };
        let first = events.map(|events| events.first(hits)).transpose()?.unwrap_or_default();
        let occupancy = &self.occupancy(events.map_or(&[], std::slice::from_ref), &first)?;
        let known = self.known_conditions(stated.as_ref(), occupancy);
        let is_outdated = whole.is_some_and(|whole| !whole.allows_for(&known, &self.geometry));
        let tuning = match whole.filter(|_| !is_outdated) {
            Some(whole) => {
                let mut whole = whole.with_beam_spot(physics.beam_spot, &self.geometry);
                whole.conditions = known;
                self.add_noisy(&mut whole, occupancy, &first);
                whole.with_beam_spot(self.beam_spot(&whole, wanted, &first)?, &self.geometry)
            }
            None => {
                let derivation =
                    Derivation { setup: self, data, events: &first, occupancy, wanted };
                derivation.derive(&mut tuner, stated.as_ref(), conditions, progress)?
            }
        };
        if is_outdated {
            let warning = format!(
                "{}: modules have died that it does not allow for, so only its material is used: tune again",
                conditions.tuning
            );
            progress.warn(&warning);
            conditions.warnings.push(warning);
        }

        // A tuning's selector takes the kink of an electron that has radiated for a fake's.
        let has_selector = !selection.without_tuned && !wanted.particle.radiates() && !is_outdated;
        let tuned = stated.iter().filter(|_| has_selector).flat_map(|tuning| &tuning.selector);
        let (mut tables, mut given) = (ChainTables::new(&tuning, self), Vec::new());
        for (site, file, is_given) in tuned
            .map(|file| (None, file, false))
            .chain(selection.models.iter().map(|(site, file)| (*site, file, true)))
        {
            let site = tables.select_with(file, site)?;
            if is_given && given.contains(&site) {
                return Err(Error::unsuitable(
                    file.display(),
                    format!("another model is given for the {site} too"),
                ));
            }
            given.extend(is_given.then_some(site));
            conditions.selector.insert(site.name(), file.display().to_string());
        }
        if wanted.vertices {
            tables.fit.ckf.seek_vertices(&tables.physics.beam_spot);
        }
        conditions.has_vertices = wanted.vertices;
        self.note_tuning(&tuning, conditions);
        Ok((tables, tuning, first))
    }

    /// Records what a whole tuning looks for, and what it allows for.
    pub fn note_tuning(&self, tuning: &Tuning, conditions: &mut Conditions) {
        let Physics { min_pt, max_d0, beam_spot, .. } = tuning.physics();
        (conditions.min_pt, conditions.max_d0) = (Some(min_pt), Some(max_d0));
        conditions.beam_spot = Some(beam_spot);
        conditions.passes = tuning.passes().iter().map(|pass| pass.name().to_owned()).collect();
        conditions.modules = self.module_report(&tuning.conditions);
    }

    pub fn read_tuning(
        &self,
        path: Option<&Path>,
        particle: ParticleKind,
        conditions: &mut Conditions,
    ) -> Result<Option<Tuning>> {
        let Some(file) = path.map(tuning_file) else {
            conditions.tuning =
                "derived from the detector's description and the first events".into();
            return Ok(None);
        };
        conditions.tuning = file.display().to_string();
        Ok(Some(
            Tuning::read(Source::open(file)?, &self.geometry, &self.field)?.for_particle(particle),
        ))
    }
}

/// What a tuning is derived from without truth.
pub(crate) struct Derivation<'a> {
    pub setup: &'a LoadedSetup<'a>,
    /// The path by which an error names the events.
    pub data: &'a Path,
    /// The first events, if there are any.
    pub events: &'a [Event],
    pub occupancy: &'a Occupancy,
    pub wanted: &'a Wanted,
}

impl Derivation<'_> {
    /// Tunes the automaton on a simulation. The events give the beam spot and the noisy modules, and the material and the
    /// misalignment unless those are `stated`.
    pub fn derive(
        &self,
        tuner: &mut Tuner,
        stated: Option<&Tuning>,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<Tuning> {
        let &Self { setup, data, events, occupancy, wanted } = self;
        progress.note("tuning on a simulation of the detector");
        events.iter().for_each(|event| tuner.survey(event));
        tuner.conditions = setup.known_conditions(stated, occupancy);
        let material =
            stated.cloned().unwrap_or_else(|| tuner.material().for_particle(wanted.particle));
        let simulate = |tuner: &Tuner, physics| {
            tuner.complete(&material, physics).map_err(|why| setup.unsuitable(why, data))
        };
        let mut physics = wanted.over(material.physics())?;
        let mut tuning = simulate(tuner, physics)?;
        setup.add_noisy(&mut tuning, occupancy, events);
        let before = std::mem::replace(&mut tuner.conditions, tuning.conditions.clone());
        let has_worn =
            before.is_worn(&setup.geometry) != tuning.conditions.is_worn(&setup.geometry);

        let spot = setup.beam_spot(&tuning, wanted, events)?;
        let assumed = std::mem::replace(&mut physics.beam_spot, spot);
        // A beam that has moved along z takes tracks through other pairs of layers.
        let is_elsewhere = (spot.centre[2], spot.length) != (assumed.centre[2], assumed.length);
        tuning = if is_elsewhere || has_worn {
            simulate(tuner, physics)?
        } else {
            tuning.with_beam_spot(spot, &setup.geometry)
        };
        if stated.is_none() {
            let measured =
                (!events.is_empty()).then(|| setup.calibrator().material(&tuning, events));
            let (measured, thickness) = measured.unzip();
            setup.note_material(tuner, thickness, conditions, progress);
            tuning = measured.unwrap_or(tuning);
        }
        Ok(tuning)
    }
}
