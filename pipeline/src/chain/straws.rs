//! Takes the events of a forward spectrometer to their tracks, many at a time, on the CPU or on a GPU.

use std::time::Instant;

use gainsmith_events::{BeamSpot, Event};
use gainsmith_kernels::straws::Finder;
use gainsmith_kernels::{Target, fit};
use gainsmith_physics::ExactGain;
use gainsmith_reco::straws::{Batch, Tables, Unfit};
use gainsmith_reco::{Counts, HitFitter, Physics, Tracks, straws};
use rayon::prelude::*;

use super::{FinderOptions, LoadedSetup};
use crate::{Error, Result};

/// The straw finder for one setup.
pub(crate) struct Straws<'a> {
    pub setup: &'a LoadedSetup<'a>,
    pub tables: Tables,
}

/// The tracks of each event of a batch, with the counts and the times of the stages.
pub(crate) struct StrawTracks {
    pub tracks: Vec<Tracks>,
    pub counts: Vec<(&'static str, u64)>,
    pub seconds: Vec<(&'static str, f64)>,
}

/// The straw finder on a GPU.
pub(crate) struct StrawGpu {
    pub finder: Finder,
    has_fit: bool,
}

impl<'a> Straws<'a> {
    /// Builds the tables for tracks from this beam spot.
    pub fn new(setup: &'a LoadedSetup, beam: &BeamSpot) -> Result<Self> {
        let tables = Tables::new(&setup.geometry, &setup.field, beam).map_err(|why| match why {
            Unfit::NoDipole(_) => Error::unsuitable(&setup.spec.field, why),
            _ => setup.error(why),
        })?;
        Ok(Self { setup, tables })
    }

    /// Builds the tables, and refuses options that only a tracker of pixels can use.
    pub fn with_options(
        setup: &'a LoadedSetup,
        FinderOptions { tuning, selector, wanted }: &FinderOptions,
        has_gain: bool,
    ) -> Result<Self> {
        let unused = [
            (tuning.is_some(), "tuning: it takes all from the detector and the field"),
            (!selector.models.is_empty(), "selector"),
            (wanted.min_pt.or(wanted.max_d0).is_some(), "least pT or largest d0"),
            (wanted.particle.radiates(), "electrons"),
            (wanted.vertices, "search for vertices"),
            (has_gain, "network for the gain, since a straw measures one coordinate"),
        ];
        if let Some((_, what)) = unused.iter().find(|(is_given, _)| *is_given) {
            let cause = format!("it is a forward spectrometer, whose straw finder takes no {what}");
            return Err(setup.error(cause));
        }
        Self::new(setup, &wanted.over(Physics::default())?.beam_spot)
    }

    /// The CPU's fitter, for pions.
    pub fn fitter(&self) -> HitFitter<'_> {
        let LoadedSetup { geometry, field, .. } = self.setup;
        HitFitter::new(geometry, field, &self.tables.material, HitFitter::PION_MASS)
    }

    /// Puts the finder on a GPU. With a kernel, the GPU does the last fit too.
    pub fn on_gpu(
        &self,
        gpu: &Target,
        kernel: Option<fit::Kernel>,
        in_flight: usize,
    ) -> Result<StrawGpu> {
        let mut options = self.setup.fit_options();
        options.kernel = kernel.unwrap_or_default();
        let finder = Finder::new(gpu, &self.tables, kernel.map(|_| &options), in_flight)?;
        Ok(StrawGpu { finder, has_fit: kernel.is_some() })
    }

    /// Packs events into a batch. An error names `source` as where they are from.
    pub fn pack<'e>(
        &self,
        source: impl std::fmt::Display,
        events: impl IntoIterator<Item = &'e Event>,
    ) -> Result<Batch> {
        let mut batch = Batch::default();
        for event in events {
            batch.push(&self.tables, event).map_err(|why| {
                Error::unsuitable(&source, format!("event {} is refused: {why}", event.number))
            })?;
        }
        Ok(batch)
    }

    /// Finds and fits the tracks of the events that `batch` was packed from. Each hit of a track gets the sign of its
    /// side of the wire in `events`.
    pub fn run(
        &self,
        batch: &Batch,
        events: &mut [&mut Event],
        gpu: Option<&mut StrawGpu>,
    ) -> Result<StrawTracks> {
        let start = Instant::now();
        let (mut found, is_fitted) = match gpu {
            Some(gpu) => (gpu.finder.find(&[batch])?.remove(0), gpu.has_fit),
            None => (straws::find(&self.tables, batch), false),
        };
        let (finding, counts) = (start.elapsed().as_secs_f64(), found.counts.named());
        let counts = counts.into_iter().chain([("tracks", found.rows.len() as u64)]).collect();
        found.sort();
        let finish = |(position, event): (usize, &mut &mut Event)| {
            let mut tracks = self.tables.tracks((batch, &found), position, event);
            if !is_fitted {
                self.fitter().fit(event, &tracks.hits, &mut tracks.rows, &ExactGain);
            }
            tracks
        };
        let tracks = events.par_iter_mut().enumerate().map(finish).collect();
        let all = start.elapsed().as_secs_f64();
        let seconds = if is_fitted {
            vec![("finding and fit", all)]
        } else {
            vec![("finding", finding), ("fit", all - finding)]
        };
        Ok(StrawTracks { tracks, counts, seconds })
    }
}
