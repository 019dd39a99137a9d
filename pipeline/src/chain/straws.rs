//! Takes the events of a forward spectrometer to their tracks, many at a time, on the CPU or on a card.

use std::time::Instant;

use gainsmith_events::{BeamSpot, Event};
use gainsmith_kernels::straws::Finder;
use gainsmith_kernels::{Target, fit};
use gainsmith_physics::ExactGain;
use gainsmith_reco::straws::{Batch, Found, Tables, Unfit};
use gainsmith_reco::{HitFitter, Physics, Tracks, straws};
use rayon::prelude::*;

use super::LoadedSetup;
use crate::{Error, Result, Selection, Wanted};

/// The straw finder for one apparatus.
pub(crate) struct Straws<'a> {
    loaded: &'a LoadedSetup<'a>,
    pub tables: Tables,
}

/// The tracks of some events, with an account of their making.
pub(crate) struct StrawTracks {
    pub tracks: Vec<Tracks>,
    pub counts: Vec<(&'static str, u64)>,
    pub seconds: Vec<(&'static str, f64)>,
}

/// The finder on a card.
pub(crate) struct StrawGpu {
    pub finder: Finder,
    has_fit: bool,
}

impl<'a> Straws<'a> {
    /// For tracks from this beam spot.
    pub fn new(loaded: &'a LoadedSetup, beam: &BeamSpot) -> Result<Self> {
        let tables =
            Tables::new(&loaded.geometry, &loaded.field, beam).map_err(|why| match why {
                Unfit::NoDipole(_) => Error::unsuitable(&loaded.setup.field, why),
                _ => Error::unsuitable(loaded.setup.detector.display(), why),
            })?;
        Ok(Self { loaded, tables })
    }

    /// Refuses what only a tracker of pixels can use.
    pub fn with_options(
        loaded: &'a LoadedSetup,
        (has_tuning, wanted, selection): (bool, &Wanted, &Selection),
        has_gain: bool,
    ) -> Result<Self> {
        let unused = [
            (has_tuning, "tuning: it takes all from the detector and the field"),
            (selection.file().is_some(), "selector"),
            (wanted.min_pt.or(wanted.max_d0).is_some(), "least pT or largest d0"),
            (has_gain, "network for the gain, since a straw measures one coordinate"),
        ];
        if let Some((_, what)) = unused.iter().find(|(is_given, _)| *is_given) {
            let cause = format!("it is a forward spectrometer, whose straw finder takes no {what}");
            return Err(Error::unsuitable(loaded.setup.detector.display(), cause));
        }
        Self::new(loaded, &wanted.over(Physics::default())?.beam_spot)
    }

    /// For pions.
    pub fn fitter(&self) -> HitFitter<'_> {
        let LoadedSetup { geometry, field, .. } = self.loaded;
        HitFitter::new(geometry, field, &self.tables.material, HitFitter::PION_MASS)
    }

    /// With a kernel the card does the last fit too.
    pub fn on_gpu(
        &self,
        card: &Target,
        kernel: Option<fit::Kernel>,
        in_flight: usize,
    ) -> Result<StrawGpu> {
        let mut options = fit::Options::new(&self.loaded.field, HitFitter::PION_MASS);
        options.kernel = kernel.unwrap_or_default();
        let finder = Finder::new(card, &self.tables, kernel.map(|_| &options), in_flight)?;
        Ok(StrawGpu { finder, has_fit: kernel.is_some() })
    }

    /// An error names `source` as where the events are from.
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

    /// Of the events that the batch was packed from. Each hit of a track gets the sign of its side there.
    pub fn run(
        &self,
        batch: &Batch,
        events: &mut [&mut Event],
        card: Option<&mut StrawGpu>,
    ) -> Result<StrawTracks> {
        let start = Instant::now();
        let (found, is_fitted) = match card {
            Some(card) => (card.finder.find(&[batch])?.remove(0), card.has_fit),
            None => (straws::find(&self.tables, batch), false),
        };
        let (finding, counts) = (start.elapsed().as_secs_f64(), found.counts.named());
        let counts = counts.into_iter().chain([("tracks", found.rows.len() as u64)]).collect();
        let tracks = self.finish((batch, found), events, is_fitted);
        let all = start.elapsed().as_secs_f64();
        let seconds = if is_fitted {
            vec![("finding and fit", all)]
        } else {
            vec![("finding", finding), ("fit", all - finding)]
        };
        Ok(StrawTracks { tracks, counts, seconds })
    }

    fn finish(
        &self,
        (batch, mut found): (&Batch, Found),
        events: &mut [&mut Event],
        is_fitted: bool,
    ) -> Vec<Tracks> {
        found.sort();
        let finish = |(position, event): (usize, &mut &mut Event)| {
            let mut tracks = self.tables.tracks((batch, &found), position, event);
            if !is_fitted {
                self.fitter().fit(event, &tracks.hits, &mut tracks.rows, &ExactGain);
            }
            tracks
        };
        events.par_iter_mut().enumerate().map(finish).collect()
    }
}
