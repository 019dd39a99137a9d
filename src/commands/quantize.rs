use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gainsmith_files::Source;
use gainsmith_surrogate::table::Column;
use gainsmith_train::pytorch::{Imported, import};

use super::Outcome;
use crate::config::{Config, ConfigFlag};
use crate::data::DataFlag;
use crate::delivery::{Delivered, DeliveryFlags};
use crate::lesson::{TableFlags, TableLesson};
use crate::{table, terminal};

/// A network that leaves more than this share of its targets' variance unexplained was misread.
const MOST_UNEXPLAINED: f64 = 0.25;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith quantize net.pt --data table.csv --inputs a,b,c --targets y --name response
  gainsmith quantize checkpoint.pth --key ema --data inputs.npy --qat-steps 20000

Without --targets the float network's own outputs are the targets. Without --inputs the table
must hold the inputs alone, or the inputs and then the targets.")]
pub struct Quantize {
    /// A .pt, .pth or safetensors file of linear layers, with a ReLU after each but the last
    network: PathBuf,
    /// The state dict to take, if the file holds several
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    data: DataFlag,
    #[command(flatten)]
    delivery: DeliveryFlags,
    #[command(flatten)]
    config: ConfigFlag,
    /// Steps of quantisation-aware training
    #[arg(long, value_name = "N", default_value_t = 0)]
    qat_steps: u64,
    /// Its peak learning rate
    #[arg(long, value_name = "X", default_value_t = 1e-3)]
    qat_learning_rate: f64,
    #[command(flatten)]
    table: TableFlags,
}

impl Quantize {
    pub fn run(self) -> Result<Outcome> {
        let mut config = self.config.load(|config| {
            self.table.apply(config);
            config.train.qat_steps = self.qat_steps;
            config.train.qat_learning_rate = self.qat_learning_rate;
        })?;
        ensure!(
            config.table.log.is_empty(),
            "`--log` would change what the network reads: give `quantize` the columns that it was trained on"
        );
        let imported = import(Source::open(&self.network)?, self.key.as_deref())?;
        announce(&imported);
        let layers = imported.network.layers();
        config.train.widths = layers[1..].iter().map(|layer| layer.nrows() - 1).collect();
        config.train.float_steps = 1;
        if config.table.inputs.is_empty() {
            choose_columns(&mut config, &imported, &self.data.data[0])?;
        }

        let target = self.delivery.target()?;
        let mut lesson = TableLesson::read(&config, &self.data.data, self.data.skip.bad_rows())?;
        teach(&mut lesson, imported).context(self.network.display().to_string())?;
        let inputs =
            self.data.data.into_iter().chain(self.config.config).chain([self.network]).collect();
        let Delivered { made, sound, summary } =
            self.delivery.deliver(&lesson, &config, self.qat_steps, target, inputs)?;
        terminal::print(format!(
            "{summary}\n\n{}\n\n{}",
            made.report.headline(),
            self.delivery.receipt()
        ))?;
        if !made.report.passed() {
            let advice = if self.qat_steps == 0 { ": `--qat-steps 20000` may help" } else { "" };
            terminal::warn(format!(
                "`gate` would fail {}{advice}",
                made.report.failed_checks().join(", ")
            ));
        }
        Ok(Outcome::of(sound))
    }
}

fn announce(Imported { layers, inputs, outputs, unused, .. }: &Imported) {
    terminal::note(format!("layers {}, with a ReLU between each two", layers.join(" → ")));
    for (side, names) in [("inputs", &inputs.names), ("outputs", &outputs.names)] {
        let by = if names.is_empty() { "nothing".to_owned() } else { names.join(" and ") };
        terminal::note(format!("the {side} are normalised by {by}"));
    }
    for name in unused {
        terminal::warn(format!(
            "`{name}` was not used: normalisation goes by names such as x_mean, x_std, y_mean and y_std"
        ));
    }
}

/// All columns in their order, if there are just as many as the network needs.
fn choose_columns(
    config: &mut Config,
    Imported { network, .. }: &Imported,
    path: &Path,
) -> Result<()> {
    ensure!(path != Path::new("-"), "a table on standard input needs `--inputs`");
    let (inputs, outputs) = (network.inputs(), network.outputs());
    let mut names = table::open(path, &Default::default())?.names();
    names.retain(|name| !config.table.targets.contains(name));
    if config.table.targets.is_empty() && names.len() == inputs + outputs {
        config.table.targets = names.split_off(inputs);
    }
    ensure!(
        names.len() == inputs,
        "{}: has {} columns, and the network {inputs} inputs and {outputs} outputs: name them with `--inputs` and `--targets`",
        path.display(),
        names.len()
    );
    terminal::note(format!("reading {} as its inputs", names.join(", ")));
    config.table.inputs = names;
    Ok(())
}

/// Checks the network against the table's targets or, if it has none, gives it the network's.
fn teach(lesson: &mut TableLesson, imported: Imported) -> Result<()> {
    let (inputs, outputs) = (imported.network.inputs(), imported.network.outputs());
    ensure!(
        lesson.inputs.len() == inputs,
        "it has {inputs} inputs, but `--inputs` names {} columns",
        lesson.inputs.len()
    );
    if lesson.targets.is_empty() {
        let rows = lesson.rows().flat_map(|row| row.iter().copied().chain(imported.infer(row)));
        lesson.values = rows.collect();
        lesson.targets =
            (0..outputs).map(|index| Column::new(format!("y{index}"), false)).collect();
    } else {
        ensure!(
            lesson.targets.len() == outputs,
            "it has {outputs} outputs, but `--targets` names {} columns",
            lesson.targets.len()
        );
        let unexplained = imported.unexplained_variance(&lesson.values);
        if unexplained > MOST_UNEXPLAINED || unexplained.is_nan() {
            bail!(
                "as it was read, it misses the targets by {:.0}% of their standard deviation. Its activation may not be \
                 ReLU, which a state dict does not record, or its normalisation or the order of the columns may differ. \
                 Leave out `--targets` to quantise it regardless",
                100.0 * unexplained.sqrt()
            );
        }
    }
    lesson.imported = Some(imported);
    Ok(())
}
