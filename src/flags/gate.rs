//! The flags that override a config's thresholds.

use clap::Args;
use gainsmith_pipeline::Config;

use super::set;

#[derive(Args)]
#[command(next_help_heading = "Gate")]
pub struct GateFlags {
    /// The largest MSE that passes [default: 8e-5 for a gain]
    #[arg(long, value_name = "X")]
    max_mse: Option<f64>,
    /// The largest share of updates that may take the closed form [default: 0.005, or 0.05 in the chain]
    #[arg(long, value_name = "X")]
    max_fallback: Option<f64>,
    /// The largest 99th percentile of the σ ratio that passes [default: 1.1]
    #[arg(long, value_name = "X")]
    max_sigma_ratio: Option<f64>,
    /// The largest 99th percentile of the smoothed first state's σ ratio that passes [default: 1.05]
    #[arg(long, value_name = "X")]
    max_first_sigma_ratio: Option<f64>,
    /// For a table: the largest rms error over the range, of all outputs or of one [default: 0.005, or none with uncertainties]
    #[arg(long, value_name = "[NAME=]X", value_delimiter = ',', value_parser = output_limit)]
    max_rms: Vec<(Option<String>, f64)>,
    /// For a table: the largest rms error in the target's units, of all outputs or of one
    #[arg(long, value_name = "[NAME=]X", value_delimiter = ',', value_parser = output_limit)]
    max_absolute_rms: Vec<(Option<String>, f64)>,
    /// For a table with uncertainties: how far the share within σ may lie from 68.27%, beyond statistics [default: 0.02]
    #[arg(long, value_name = "X")]
    max_coverage_error: Option<f64>,
    /// For a table with uncertainties: that limit in each bin of σ and of each input [default: 0.04]
    #[arg(long, value_name = "X")]
    max_bin_coverage_error: Option<f64>,
    /// For a table with uncertainties: how far the share above the value may lie from 50% in those bins [default: 0.06]
    #[arg(long, value_name = "X")]
    max_bias: Option<f64>,
    /// For a classifier: the least share of the signal that must pass [default: its working point, within statistics]
    #[arg(long, value_name = "X")]
    min_efficiency: Option<f64>,
    /// For a classifier: the largest share of the background that may pass [default: no limit]
    #[arg(long, value_name = "X")]
    max_fake_rate: Option<f64>,
}

impl GateFlags {
    pub fn apply(&self, config: &mut Config, in_chain: bool) {
        let [fallback, sigma_ratio] = match in_chain {
            true => ["chain_gate.max_fallback", "chain_gate.max_sigma_ratio"],
            false => ["gate.max_fallback", "gate.max_sigma_ratio"],
        };
        let given = [
            (fallback, self.max_fallback.is_some()),
            (sigma_ratio, self.max_sigma_ratio.is_some()),
            ("gate.max_first_sigma_ratio", self.max_first_sigma_ratio.is_some()),
            ("table_gate.max_rms", self.max_rms.iter().any(|(output, _)| output.is_none())),
            ("table_gate.outputs", self.max_rms.iter().any(|(output, _)| output.is_some())),
            ("table_gate.max_coverage_error", self.max_coverage_error.is_some()),
            ("table_gate.max_bin_coverage_error", self.max_bin_coverage_error.is_some()),
            ("table_gate.max_bias", self.max_bias.is_some()),
            ("table_gate.max_absolute_rms", !self.max_absolute_rms.is_empty()),
            ("classifier_gate.min_efficiency", self.min_efficiency.is_some()),
            ("classifier_gate.max_fake_rate", self.max_fake_rate.is_some()),
            ("max_mse", self.max_mse.is_some()),
        ];
        given.into_iter().filter(|(_, is_given)| *is_given).for_each(|(key, _)| config.demand(key));
        let Config { gate, table_gate, classifier_gate, chain_gate, .. } = config;
        set(&mut gate.max_mse, self.max_mse);
        set(&mut table_gate.max_mse, self.max_mse.map(Some));
        set(&mut table_gate.max_coverage_error, self.max_coverage_error);
        set(&mut table_gate.max_bin_coverage_error, self.max_bin_coverage_error);
        set(&mut table_gate.max_bias, self.max_bias);
        set(&mut gate.max_fallback, self.max_fallback);
        set(&mut gate.max_sigma_ratio, self.max_sigma_ratio);
        set(&mut gate.max_first_sigma_ratio, self.max_first_sigma_ratio);
        set(&mut chain_gate.max_fallback, self.max_fallback);
        set(&mut chain_gate.max_sigma_ratio, self.max_sigma_ratio);
        set(&mut classifier_gate.min_efficiency, self.min_efficiency.map(Some));
        set(&mut classifier_gate.max_fake_rate, self.max_fake_rate.map(Some));
        for (output, limit) in self.max_rms.iter().cloned() {
            match output {
                Some(name) => table_gate.outputs.entry(name).or_default().max_rms = Some(limit),
                None => table_gate.max_rms = limit,
            }
        }
        for (output, limit) in self.max_absolute_rms.iter().cloned() {
            match output {
                Some(name) => {
                    table_gate.outputs.entry(name).or_default().max_absolute_rms = Some(limit)
                }
                None => table_gate.max_absolute_rms = Some(limit),
            }
        }
    }
}

/// Parses `X`, or `NAME=X`.
fn output_limit(text: &str) -> Result<(Option<String>, f64), std::num::ParseFloatError> {
    let (name, limit) =
        text.rsplit_once('=').map_or((None, text), |(name, limit)| (Some(name.into()), limit));
    Ok((name, limit.trim().parse()?))
}
