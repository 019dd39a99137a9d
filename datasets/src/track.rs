//! A track, with as much as its source knows about it.

use std::borrow::Cow;
use std::sync::Arc;

use gainsmith_physics::{
    Crossing, Failure, Field, Fit, Fitter, Gain, GainMatrix, Measurement, State, Step, Vector6,
    replay, sensitivity,
};

/// What a generated track went through.
#[derive(Clone, Debug, PartialEq)]
pub struct Physics {
    /// The magnetic field.
    pub field: Field,
    /// The particle's mass in GeV.
    pub mass: f64,
}

impl Physics {
    fn fitter(&self) -> Fitter<'_> {
        Fitter::new(&self.field, self.mass)
    }
}

/// The part of the data that a track belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// The network learns from these eight tracks in ten.
    Training,
    /// This track in ten draws the loss curve and helps to choose the final weights.
    Validation,
    /// This track in ten serves only for evaluation.
    Test,
}

impl Split {
    pub(crate) fn of(number: u64) -> Self {
        match number % 10 {
            8 => Self::Validation,
            9 => Self::Test,
            _ => Self::Training,
        }
    }
}

/// One two-dimensional update, which has a gain.
#[derive(Clone, Copy, Debug)]
pub struct Update<'a> {
    /// The predicted x and P.
    pub predicted: &'a State,
    /// The measurement, with its H and V.
    pub measurement: &'a Measurement,
    /// The analytic K, computed in f64 from P, H and V.
    pub gain: GainMatrix,
    /// The update's position among the track's surfaces.
    pub position: usize,
}

/// One track, or one block of rows of a log that has no track numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// The track's number in its file.
    pub number: u64,
    /// The track's position in its file or, if it was generated, in the sequence of its seed.
    pub serial: u64,
    pub(crate) record: Record,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Record {
    Block(Vec<(State, Measurement)>),
    Fitted {
        crossings: Vec<Crossing>,
        steps: Vec<Step>,
    },
    Generated {
        crossings: Vec<Crossing>,
        predicted: Vec<State>,
        truth: [Vector6<f64>; 2],
        physics: Arc<Physics>,
    },
}

impl Track {
    /// The track's part of the data, by the last digit of its serial: 8 validates, 9 tests, and the rest train.
    pub fn split(&self) -> Split {
        Split::of(self.serial)
    }

    /// The track's two-dimensional updates, in order.
    pub fn updates(&self) -> impl Iterator<Item = Update<'_>> {
        self.two_dimensional().filter_map(|(position, predicted, measurement)| {
            // Every reader refuses an update that has no gain, so none is dropped here.
            let gain = measurement.exact_gain(&predicted.covariance)?;
            Some(Update { predicted, measurement, gain, position })
        })
    }

    /// The predicted state and the measurement of each 2D update, without the work of computing its gain.
    pub fn problems(&self) -> impl Iterator<Item = (&State, &Measurement)> {
        self.two_dimensional().map(|(_, predicted, measurement)| (predicted, measurement))
    }

    /// What is left without some of its updates: the rest of a block of a log, and of a track
    /// either all or nothing.
    pub fn without(
        &self,
        is_unwanted: impl Fn((&State, &Measurement)) -> bool,
    ) -> Option<Cow<'_, Self>> {
        if !self.problems().any(&is_unwanted) {
            return Some(Cow::Borrowed(self));
        }
        let Record::Block(rows) = &self.record else { return None };
        let is_kept = |(state, hit): &&(State, Measurement)| {
            hit.projection().dim() == 2 && !is_unwanted((state, hit))
        };
        let rest = Vec::from_iter(rows.iter().filter(is_kept).copied());
        (!rest.is_empty()).then_some(Cow::Owned(Self { record: Record::Block(rest), ..*self }))
    }

    /// The track's first predicted state and its surfaces. A block of a log has none.
    pub fn path(&self) -> Option<(&State, &[Crossing])> {
        match &self.record {
            Record::Block(_) => None,
            Record::Fitted { crossings, steps } => Some((&steps.first()?.predicted, crossings)),
            Record::Generated { crossings, predicted, .. } => Some((predicted.first()?, crossings)),
        }
    }

    /// What the recorded fit did on each surface, if the track was read from a `states` file.
    pub fn recorded_steps(&self) -> Option<&[Step]> {
        if let Record::Fitted { steps, .. } = &self.record { Some(steps) } else { None }
    }

    /// The field and mass of a generated track.
    pub fn physics(&self) -> Option<&Physics> {
        if let Record::Generated { physics, .. } = &self.record { Some(physics) } else { None }
    }

    /// The true parameters of a generated track on its first and its last surface.
    pub fn truth(&self) -> Option<&[Vector6<f64>; 2]> {
        if let Record::Generated { truth, .. } = &self.record { Some(truth) } else { None }
    }

    /// Filters the track's hits again with this gain: a generated track by a full fit, a recorded one by
    /// replay. A block of a log cannot be filtered.
    pub fn refit(&self, gain: &impl Gain) -> Option<Result<Fit, Failure>> {
        let (seed, crossings) = self.path()?;
        Some(match self.recorded_steps() {
            Some(steps) => replay(steps, crossings, gain),
            None => self.physics()?.fitter().fit(seed, crossings, gain),
        })
    }

    /// The fit's [`sensitivity`] to each update, by [`Update::position`]. It is unknown in a block of a log.
    pub fn sensitivity(&self) -> Option<Vec<Vector6<f64>>> {
        let (seed, crossings) = self.path()?;
        Some(match self.recorded_steps() {
            Some(steps) => sensitivity(steps, crossings),
            None => sensitivity(&self.physics()?.fitter().trace(seed, crossings).ok()?, crossings),
        })
    }

    pub(crate) fn surfaces(&self) -> usize {
        match &self.record {
            Record::Block(rows) => rows.len(),
            Record::Fitted { steps, .. } => steps.len(),
            Record::Generated { predicted, .. } => predicted.len(),
        }
    }

    fn two_dimensional(&self) -> impl Iterator<Item = (usize, &State, &Measurement)> {
        (0..self.surfaces()).filter_map(|position| {
            let (predicted, hit) = self.at(position)?;
            Some((position, predicted, hit.filter(|hit| hit.projection().dim() == 2)?))
        })
    }

    fn at(&self, position: usize) -> Option<(&State, Option<&Measurement>)> {
        Some(match &self.record {
            Record::Block(rows) => rows.get(position).map(|(state, hit)| (state, Some(hit)))?,
            Record::Fitted { crossings, steps } => {
                (&steps.get(position)?.predicted, crossings[position].measurement.as_ref())
            }
            Record::Generated { crossings, predicted, .. } => {
                (predicted.get(position)?, crossings[position].measurement.as_ref())
            }
        })
    }
}
