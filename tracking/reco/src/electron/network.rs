//! The network that corrects an electron's fit. It is a table's model with uncertainties.

use std::sync::Arc;

use bytemuck::cast_slice;
use gainsmith_formulas::electron::correction::{COMPONENTS, Component, TARGETS, correct};
use gainsmith_formulas::electron::history::{
    BLIND_LAYERS, INPUTS, LAYER_INPUTS, LAYERS, TRACK_INPUTS,
};
use gainsmith_formulas::lanes::{Index, Job, Operations, Real, gather, in_lanes};
use gainsmith_surrogate::Kind;
use gainsmith_surrogate::table::{Column, Mixtures, Status, TableFile};

use crate::Track;
use crate::fit::batches::scatter;

const TARGET_NAMES: [&str; TARGETS] = ["log_p_over_fit", "d0_pull", "phi_pull", "radiated"];
const TRACK_NAMES: [&str; TRACK_INPUTS] =
    ["log_pt", "log_sin_theta", "log_qop_error", "log_chi2", "layers"];
const LAYER_NAMES: [&str; LAYER_INPUTS] = ["qop_change", "log_qop_error", "qop_pull", "log_r"];

/// A model that has the columns of an electron's network.
#[derive(Clone, Debug)]
pub struct Network(Arc<TableFile>);

/// The work of applying the network's answers to some tracks.
struct Corrections<'a> {
    rows: &'a mut [Track],
    mixtures: &'a [[Component; COMPONENTS]],
    /// The positions of the rows that lie in the network's domain.
    inside: &'a [u32],
}

impl Network {
    /// The number of Gaussians of each target.
    pub const COMPONENTS: usize = COMPONENTS;

    /// Gives `None` unless the model is such a network.
    pub fn of(model: &dyn Kind) -> Option<Self> {
        let file = model.downcast::<TableFile>()?;
        let scaling = file.function().scaling();
        let has_columns = |(own, wanted): (&[Column], Vec<Column>)| {
            own.iter()
                .map(|column| (&column.name, column.logarithmic))
                .eq(wanted.iter().map(|column| (&column.name, false)))
        };
        let is_one =
            [scaling.inputs(), scaling.targets()].into_iter().zip(Self::columns()).all(has_columns);
        (is_one && scaling.component_count() == COMPONENTS).then(|| Self(Arc::new(file.clone())))
    }

    /// The inputs and the targets of every such network. Layers count from 1.
    pub fn columns() -> [Vec<Column>; 2] {
        let layers = (BLIND_LAYERS + 1..).take(LAYERS);
        let of_layers = layers.flat_map(|layer| {
            LAYER_NAMES.map(|name| Column::new(format!("{name}_{layer}"), false))
        });
        let column = |name| Column::new(name, false);
        [
            TRACK_NAMES.map(column).into_iter().chain(of_layers).collect(),
            TARGET_NAMES.map(column).into(),
        ]
    }

    /// Its model.
    pub fn model(&self) -> &TableFile {
        &self.0
    }

    /// Corrects the plain fits whose inputs lie in the trained range.
    pub(crate) fn correct(&self, rows: &mut [Track], inputs: &[[f32; INPUTS]]) {
        let Mixtures { components, statuses } = self.0.function().mixtures(inputs.as_flattened());
        let numbers =
            Vec::from_iter(components.iter().map(|part| [part.weight, part.mean, part.width]));
        let inside = Vec::from_iter(
            (0..rows.len() as u32).filter(|&row| statuses[row as usize] == Status::Inside),
        );
        in_lanes(Corrections { rows, mixtures: cast_slice(&numbers), inside: &inside });
    }
}

impl Job for Corrections<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Real>(self) {
        for batch in self.inside.chunks(S::LANES) {
            let rows: S::Index = gather(batch, S::Index::lanes());
            let mut mixtures = [gather(self.mixtures, rows * TARGETS as u32); TARGETS];
            for (target, mixture) in mixtures.iter_mut().enumerate().skip(1) {
                *mixture = gather(self.mixtures, rows * TARGETS as u32 + target as u32);
            }
            let mut track: Track<S> = gather(self.rows, rows);
            correct(&mut track, &mixtures, S::Index::lanes().below(batch.len() as u32));
            scatter(&track, batch, self.rows);
        }
    }
}
