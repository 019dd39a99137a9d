//! From a table's rows to the ranges and the cuts of a graph.

use gainsmith_files::{Invalid, Result};
use gainsmith_graph::Graph;

use super::GraphFile;
use super::file::{Interface, Rule};
use crate::ModelCard;
use crate::classifier::{CutRows, Settings, Signal};
use crate::column::fit_ranges;
use crate::kind::Classification;
use crate::store::misfit;
use crate::table::Column;

/// All of a graph's model but the graph.
pub struct GraphProblem {
    interface: Interface,
    cut_rows: Option<CutRows>,
}

/// What makes a graph a classifier.
pub struct Classes<'a> {
    /// The classes, in order.
    pub classes: &'a [i32],
    /// The signal and the working point.
    pub settings: &'a Settings,
    /// The position among the inputs of each column of the settings' bins.
    pub binned: &'a [usize],
    /// The rows that set the cuts, unless there are no true labels.
    pub labelled: Option<&'a [&'a [f64]]>,
}

impl GraphProblem {
    /// Gives the columns their ranges from rows of the inputs and then the targets.
    pub fn new(
        [mut inputs, mut targets]: [Vec<Column>; 2],
        rows: &[&[f64]],
        classes: Option<Classes>,
    ) -> std::result::Result<Self, Invalid> {
        fit_ranges(&mut inputs, &mut targets, |at| rows.iter().map(move |row| row[at]));
        let decide = |Classes { classes, settings, binned, labelled }| {
            let label = &targets[0].name;
            let signal = Signal::among(classes, settings.signal.as_ref())
                .map_err(|why| Invalid::new(label, why))?;
            let (cut_rows, working_point) =
                CutRows::new(settings, (inputs.len(), binned), (&signal, label), labelled)?;
            Ok((cut_rows, Rule { classes: classes.to_vec(), signal, working_point }))
        };
        let (cut_rows, rule) = classes.map(decide).transpose()?.unzip();
        Ok(Self { interface: Interface { inputs, targets, rule }, cut_rows })
    }

    /// The model of a graph, with its cuts set.
    pub fn model(&self, graph: &Graph, mut card: ModelCard) -> Result<GraphFile> {
        let mut interface = self.interface.clone();
        if let (Some(Rule { working_point: point, .. }), Some(rows)) =
            (&mut interface.rule, &self.cut_rows)
        {
            if point.has_efficiency() {
                let uncut = GraphFile::checked(
                    self.interface.clone(),
                    graph.clone(),
                    card.clone(),
                    Vec::new(),
                )
                .ok_or_else(misfit)?;
                let [source, warp, _] = uncut.stages(&rows.inputs);
                let sums =
                    uncut.classify(&rows.inputs).into_iter().map(|decision| decision.margin as f32);
                card.warnings.extend(rows.set(
                    point,
                    [source, warp, sums.collect()],
                    &interface.inputs,
                ));
            } else {
                point.cut_at_scores(None);
            }
        }
        GraphFile::new(interface, graph.clone(), card)
    }
}
