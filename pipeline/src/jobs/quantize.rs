//! Calibrates a PyTorch network on a table, and makes it a verified header.

use std::path::{Path, PathBuf};

use gainsmith_files::{Invalid, Source, Validate, advice};
use gainsmith_surrogate::table::Column;
use gainsmith_train::pytorch::{Imported, import};

use crate::config::Subject;
use crate::progress::warn_of;
use crate::training::{TableData, TrainingData};
use crate::{Config, Data, Delivery, Destination, Error, Progress, Result};

/// A network that leaves more than this share of its targets' variance unexplained was misread.
const MOST_UNEXPLAINED: f64 = 0.25;

/// What [`quantize`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// A file of `torch.save`, or safetensors.
    pub network: PathBuf,
    /// The state dict to take, if the file holds several.
    pub key: Option<String>,
    /// The table to calibrate on.
    pub data: Data,
    /// The columns and the thresholds. Without targets, the network's own outputs are the targets.
    /// Without inputs, the table must hold the inputs alone, or the inputs and then the targets.
    pub config: Config,
    /// Steps of quantisation-aware training.
    pub qat_steps: u64,
    /// Its peak learning rate.
    pub qat_learning_rate: f64,
    /// Where the model goes.
    pub destination: Destination,
}

impl Options {
    /// With every other option at its default.
    pub fn new(network: impl Into<PathBuf>, data: Data, folder: impl Into<PathBuf>) -> Self {
        Self {
            network: network.into(),
            key: None,
            data,
            config: Config::default(),
            qat_steps: 0,
            qat_learning_rate: 1e-3,
            destination: Destination::new(folder.into()),
        }
    }
}

/// Writes the same four files as [`run`](crate::run::run).
pub fn quantize(options: &Options, progress: &dyn Progress) -> Result<Delivery> {
    let (Options { network, data, destination, .. }, mut config) =
        (options, options.config.clone());
    (config.train.qat_steps, config.train.qat_learning_rate) =
        (options.qat_steps, options.qat_learning_rate);
    config.validate()?;
    config.limits().check_table(Subject::Table.gate()).map_err(|invalid| config.locate(invalid))?;
    if config.subject() == Subject::Classifier || config.table.bypass == Some(true) {
        let cause =
            "a network that is imported stays a plain regression: it takes no label and no bypass";
        return Err(Error::Options(cause.into()));
    }
    if !config.table.log.is_empty() {
        let cause =
            "would change what the network reads: give it the columns that it was trained on";
        return Err(Invalid::new("table.log", cause).into());
    }
    let imported = import(Source::open(network)?, options.key.as_deref())?;
    announce(&imported, progress);
    config.train.widths =
        imported.network.layers()[1..].iter().map(|layer| layer.nrows() - 1).collect();
    config.train.float_steps = 1;
    if config.table.inputs.is_empty() {
        choose_columns(&mut config, &imported, data)?;
        progress.note(&format!("reading {} as its inputs", config.table.inputs.join(", ")));
    }

    let target = destination.target(progress)?;
    let mut table = TableData::read(&config, data, progress)?;
    let unused = Vec::from_iter(imported.unused.iter().map(|name| {
        format!("`{name}` was not used: a normalisation goes by names such as x_mean, x_std, y_mean and y_std")
    }));
    warn_of(progress, &unused);
    if table.targets.is_empty() {
        let unchecked = imported.assumptions.iter().map(|assumption| {
            format!("{assumption}. That is unchecked: without targets, the errors are against the network as it was read")
        });
        table.warnings = unchecked.collect();
        warn_of(progress, &table.warnings);
        table.warnings.extend(unused);
    }
    adopt(&mut table, imported).map_err(|cause| Error::unsuitable(network.display(), cause))?;
    table.check(&config.limits()).map_err(|invalid| config.locate(invalid))?;
    let inputs = [data.files.clone(), config.files(), vec![network.clone()]].concat();
    destination.deliver(&table, &config, target, inputs, progress)
}

fn announce(Imported { layers, inputs, outputs, .. }: &Imported, progress: &dyn Progress) {
    progress.note(&format!("layers {}", layers.join(" → ")));
    for (side, names) in [("inputs", &inputs.names), ("outputs", &outputs.names)] {
        let by = if names.is_empty() { "nothing".to_owned() } else { names.join(" and ") };
        progress.note(&format!("the {side} are normalised by {by}"));
    }
}

/// All columns in their order, if there are just as many as the network needs.
fn choose_columns(
    config: &mut Config,
    Imported { network, .. }: &Imported,
    data: &Data,
) -> Result<()> {
    let is_rereadable = data.files.first().is_some_and(|path| path != Path::new("-"));
    let table = data.tables(Default::default()).take(usize::from(is_rereadable)).next();
    let table = table.ok_or_else(|| {
        Error::Options(format!("for a table on standard input, {}", advice::NAME_COLUMNS))
    })??;
    let (inputs, outputs, mut names) = (network.inputs(), network.outputs(), table.names());
    names.retain(|name| !name.is_empty() && !config.table.targets.contains(name));
    if config.table.targets.is_empty() && names.len() == inputs + outputs {
        config.table.targets = names.split_off(inputs);
    }
    if names.len() != inputs {
        let cause = format!(
            "has {} columns, and the network {inputs} inputs and {outputs} outputs: {}",
            names.len(),
            advice::NAME_COLUMNS
        );
        return Err(Error::unsuitable(table.path().display(), cause));
    }
    config.table.inputs = names;
    Ok(())
}

/// Checks the network against the table's targets or, if it has none, gives it the network's.
fn adopt(table: &mut TableData, imported: Imported) -> std::result::Result<(), String> {
    let (inputs, outputs) = (imported.network.inputs(), imported.network.outputs());
    if table.inputs.len() != inputs {
        return Err(format!(
            "it has {inputs} inputs, but {} {} columns",
            advice::INPUTS_NAMED,
            table.inputs.len()
        ));
    }
    if table.targets.is_empty() {
        table.values =
            table.rows().flat_map(|row| row.iter().copied().chain(imported.infer(row))).collect();
        table.targets = (0..outputs).map(|index| Column::new(format!("y{index}"), false)).collect();
    } else if table.targets.len() != outputs {
        return Err(format!(
            "it has {outputs} outputs, but {} {} columns",
            advice::TARGETS_NAMED,
            table.targets.len()
        ));
    } else if let unexplained = imported.unexplained_variance(&table.values)
        && (unexplained > MOST_UNEXPLAINED || unexplained.is_nan())
    {
        return Err(format!(
            "as it was read, it misses the targets by {:.0}% of their standard deviation. Its activation may not be \
             ReLU, which a state dict does not record, or its normalisation or the order of the columns may differ",
            100.0 * unexplained.sqrt()
        ));
    }
    table.imported = Some(imported);
    Ok(())
}
