//! The classifiers that select triplets, n-tuplets and tracks.

mod site;

use std::sync::Arc;

use gainsmith_files::{Hint, Message};
use gainsmith_surrogate::Kind;
use gainsmith_surrogate::kind::Classification;

pub use self::site::{Feature, Site};

/// What comes before a classifier: the positions of its hits, and the features that were asked for.
pub(crate) type Candidate = (Vec<u32>, Vec<f32>);

/// A network or a forest at its site.
#[derive(Clone, Debug)]
pub struct Classifier {
    model: Arc<dyn Kind>,
    site: Site,
    positions: Vec<usize>,
}

/// A classifier for each site, or none.
#[derive(Clone, Debug, Default)]
pub struct Selector([Option<Classifier>; Site::ALL.len()]);

impl Classifier {
    /// Puts a model at a site, or else at the one that the names of its inputs show.
    pub fn new(model: Arc<dyn Kind>, site: Option<Site>) -> Result<Self, Message> {
        if model.classification().is_none() {
            return Err(format!(
                "it is no selector, since it is no classifier but a model of {}",
                model.subject()
            )
            .into());
        }
        let inputs = Vec::from_iter(model.inputs().iter().map(|column| &column.name[..]));
        let site = site.map_or_else(|| site_of(&inputs), Ok)?;
        let positions = positions(site, &inputs).map_err(|input| {
            format!("it cannot select the {site}, which have no feature `{input}`")
        })?;
        Ok(Self { model, site, positions })
    }

    /// Its model.
    pub fn model(&self) -> &dyn Kind {
        &*self.model
    }

    /// Its model, as one that decides.
    pub fn classification(&self) -> &dyn Classification {
        self.model.classification().expect("`new` takes no other model")
    }

    /// Where it works.
    pub fn site(&self) -> Site {
        self.site
    }

    /// The position of each of its inputs among the formulas' features.
    pub fn positions(&self) -> &[usize] {
        &self.positions
    }

    /// Whether each row of its inputs passes. The rows stand one after the other.
    pub(crate) fn passes(&self, rows: &[f32]) -> impl Iterator<Item = bool> + use<> {
        self.classification().margins(rows).into_iter().map(|margin| margin >= 0)
    }
}

impl Selector {
    /// The classifier at a site.
    pub fn at(&self, site: Site) -> Option<&Classifier> {
        self.0[site as usize].as_ref()
    }

    /// Its classifiers, in the order of their sites.
    pub fn classifiers(&self) -> impl Iterator<Item = &Classifier> {
        self.0.iter().flatten()
    }

    /// Puts a classifier at its site, in place of any other.
    pub fn insert(&mut self, classifier: Classifier) {
        let site = classifier.site;
        self.0[site as usize] = Some(classifier);
    }

    /// Takes away the classifiers at a site and at all later ones.
    pub fn end_before(&mut self, site: Site) {
        self.0[site as usize..].fill(None);
    }
}

/// The positions of features in a site's catalogue, or the first name that it lacks.
fn positions<'a>(site: Site, names: &[&'a str]) -> Result<Vec<usize>, &'a str> {
    let catalogue = site.catalogue();
    let find = |name| catalogue.iter().find(|feature| feature.name == name);
    names.iter().map(|&name| find(name).map(|feature| feature.position).ok_or(name)).collect()
}

/// The site whose usual features these are, or else the only one that has them all.
fn site_of(inputs: &[&str]) -> Result<Site, Message> {
    let is_usual = |site: &Site| site.usual_features().iter().map(|own| &own.name).eq(inputs);
    if let Some(site) = Site::ALL.into_iter().find(is_usual) {
        return Ok(site);
    }
    let fitting =
        Vec::from_iter(Site::ALL.into_iter().filter(|&site| positions(site, inputs).is_ok()));
    match fitting[..] {
        [site] => Ok(site),
        [] => {
            let is_unknown =
                |&&name: &&&str| Site::ALL.iter().all(|&site| positions(site, &[name]).is_err());
            Err(Message::from(match inputs.iter().find(is_unknown) {
                Some(name) => format!(
                    "it is no selector: its input `{name}` is no feature of the chain's candidates"
                ),
                None => "it is no selector: its inputs are the features of different places".into(),
            }))
        }
        _ => {
            let names = Vec::from_iter(fitting.iter().map(|site| site.name())).join(", of the ");
            Err(Hint::NamePlace.after(format!("its inputs could be features of the {names}")))
        }
    }
}
