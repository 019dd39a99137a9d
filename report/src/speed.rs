//! The result of `bench fit` for a reader: as a table, and as a page with plots.

use minijinja::context;
use minijinja::value::Serde;
use serde::Deserialize;
use serde::de::Error as _;

use crate::chart::{Axis, BLUE, Chart, ORANGE, Style};
use crate::figures::numbered;
use crate::page;

const COLUMNS: [&str; 10] = [
    "kernel",
    "gain",
    "M tracks/s",
    "spread",
    "unsorted",
    "with transfers",
    "registers",
    "spilled bytes",
    "occupancy",
    "χ²/ndf",
];
/// The number of tracks that the sort takes at a time.
const FEW_DISTINCT: usize = 8192;

/// A benchmark of the fit kernels.
#[derive(Clone, Debug, Deserialize)]
pub struct Speed {
    device_name: String,
    field: String,
    distinct_tracks: usize,
    hits_per_track: f64,
    kernels: Vec<Variant>,
    #[serde(default)]
    covariance_form: Vec<Variant>,
    speedup: Speedup,
}

#[derive(Clone, Debug, Deserialize)]
struct Variant {
    kernel: String,
    gain: String,
    registers: u32,
    local_bytes: u32,
    occupancy: f64,
    rates: Vec<Rate>,
}

#[derive(Clone, Debug, Deserialize)]
struct Rate {
    tracks: usize,
    on_card: f64,
    unsorted: Option<f64>,
    with_transfers: f64,
    spread: f64,
    lost: usize,
    chi2_per_ndf: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
struct Speedup {
    split: f64,
    tuning: f64,
    network: Option<f64>,
    with_exact: f64,
    with_network: Option<f64>,
    over_covariance: Option<f64>,
    network_in_covariance: Option<f64>,
}

impl Speed {
    /// Reads the JSON that `bench fit` prints.
    pub fn new(json: &serde_json::Value) -> Result<Self, serde_json::Error> {
        let mut speed = Self::deserialize(json)?;
        speed.kernels.splice(..0, std::mem::take(&mut speed.covariance_form));
        speed.kernels.sort_by(|a, b| a.gain.cmp(&b.gain));
        let whole = |variant: &Variant| variant.rates.len() == speed.samples();
        if speed.samples() == 0 || !speed.kernels.iter().all(whole) {
            return Err(serde_json::Error::custom("each kernel needs a rate for each sample"));
        }
        Ok(speed)
    }

    /// A table for each number of tracks, then where the speed comes from.
    pub fn text(&self) -> String {
        let line = |cells: &[String]| {
            let cell = |(column, (cell, title)): (usize, (&String, &str))| match column {
                0 | 1 => format!("{cell:<10}"),
                _ => format!("{cell:>width$}", width = title.chars().count()),
            };
            cells.iter().zip(COLUMNS).enumerate().map(cell).collect::<Vec<_>>().join("  ")
        };
        let mut lines = vec![self.subject()];
        for sample in 0..self.samples() {
            lines.extend([String::new(), self.title(sample), line(&COLUMNS.map(String::from))]);
            lines.extend(self.rows(sample).iter().map(|row| line(row)));
        }
        lines.push(String::new());
        lines.extend(self.findings());
        lines.join("\n")
    }

    /// One page that needs no other file.
    pub fn html(&self) -> String {
        let sample = |sample| {
            context! {
                title => self.title(sample),
                rows => Serde(self.rows(sample)),
                on_card => self.plot(sample, |rate| rate.on_card),
                with_transfers => self.plot(sample, |rate| rate.with_transfers),
            }
        };
        let values = context! {
            subject => self.subject(),
            factors => Serde(self.factors()),
            findings => Serde(self.findings()),
            columns => Serde(COLUMNS),
            samples => (0..self.samples()).map(sample).collect::<Vec<_>>(),
        };
        page::render(include_str!("speed.html"), values)
    }

    fn samples(&self) -> usize {
        self.kernels.first().map_or(0, |variant| variant.rates.len())
    }

    fn subject(&self) -> String {
        let Self { device_name, field, distinct_tracks, hits_per_track, .. } = self;
        format!(
            "{device_name}: {distinct_tracks} different tracks of {hits_per_track:.1} hits, in {field}."
        )
    }

    fn title(&self, sample: usize) -> String {
        format!("{} tracks", self.kernels[0].rates[sample].tracks)
    }

    fn rows(&self, sample: usize) -> Vec<[String; COLUMNS.len()]> {
        let row = |variant: &Variant| {
            let rate = &variant.rates[sample];
            [
                variant.kernel.clone(),
                variant.gain.clone(),
                format!("{:.1}", rate.on_card / 1e6),
                format!("{:.1}%", 100.0 * rate.spread),
                rate.unsorted.map_or("none".to_owned(), |rate| format!("{:.1}", rate / 1e6)),
                format!("{:.1}", rate.with_transfers / 1e6),
                variant.registers.to_string(),
                variant.local_bytes.to_string(),
                format!("{:.0}%", 100.0 * variant.occupancy),
                rate.chi2_per_ndf.map_or("none".to_owned(), |ratio| format!("{ratio:.3}")),
            ]
        };
        self.kernels.iter().map(row).collect()
    }

    /// Each factor on the baseline's rate, with its cause.
    fn factors(&self) -> Vec<(String, &'static str)> {
        let Speedup { split, tuning, network, .. } = self.speedup;
        let factors = [
            (Some(split), "from the split into phases"),
            (Some(tuning), "from the tuning"),
            (network, "from the network"),
        ];
        let shown = |(factor, cause): (Option<f64>, _)| Some((format!("{:.2}×", factor?), cause));
        factors.into_iter().filter_map(shown).collect()
    }

    fn findings(&self) -> Vec<String> {
        let Speedup { split, tuning, network, with_exact, with_network, .. } = self.speedup;
        let also = with_network.map(|ratio| format!(", and {ratio:.2} times with the network"));
        let mut findings = vec![
            format!(
                "On {} on the GPU, tuned runs at {with_exact:.2} times the baseline's rate with the closed form{}.",
                self.title(0),
                also.unwrap_or_default()
            ),
            effect("The split into phases", split),
            effect("The tuning", tuning),
            network.map_or_else(
                || "No network was timed: name a model or a header for that.".to_owned(),
                |network| effect("The network in the tuned kernel", network),
            ),
        ];
        findings.extend(self.speedup.over_covariance.map(|ratio| format!("Tuned runs at {ratio:.2} times the rate of the covariance form, which also smooths every state.")));
        let in_covariance = |ratio| effect("The network in the covariance form", ratio);
        findings.extend(self.speedup.network_in_covariance.map(in_covariance));
        let lost = self.kernels.iter().map(|variant| variant.rates[0].lost).max().unwrap_or(0);
        if lost > 0 {
            findings.push(format!("A kernel lost up to {lost} tracks, which then took less time."));
        }
        if self.distinct_tracks < FEW_DISTINCT {
            findings.push(format!(
                "With fewer than {FEW_DISTINCT} different tracks, the sort puts copies side by side, which flatters every kernel."
            ));
        }
        findings
    }

    fn plot(&self, sample: usize, rate: fn(&Rate) -> f64) -> Option<String> {
        let with = |gain| self.kernels.iter().filter(move |variant| variant.gain == gain);
        let names: Vec<_> = with("exact").map(|variant| variant.kernel.as_str()).collect();
        let rates = |gain| numbered(with(gain).map(|variant| rate(&variant.rates[sample]) / 1e6));
        Chart::new(Axis::Named("kernel", &names), Axis::Logarithmic("million tracks per second"))
            .plot("closed form", BLUE, Style::LineWithDots, rates("exact"))
            .plot("network", ORANGE, Style::LineWithDots, rates("network"))
            .without_empty_series()
            .svg()
    }
}

/// What a factor on the rate means, in words.
fn effect(cause: &str, factor: f64) -> String {
    if (0.98..1.02).contains(&factor) {
        format!("{cause} makes no difference: {factor:.2} times the rate.")
    } else if factor > 1.0 {
        format!("{cause} saves time: {factor:.2} times the rate.")
    } else {
        let longer = 100.0 * (factor.recip() - 1.0);
        format!("{cause} costs time: {factor:.2} times the rate, or {longer:.0}% longer.")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn benchmark(network: Option<f64>) -> Value {
        let variant = |(kernel, on_card)| {
            let rate = json!({ "tracks": 1000, "on_card": on_card, "with_transfers": 1e6, "spread": 0.01, "lost": 0 });
            json!({ "kernel": kernel, "gain": "exact", "registers": 168, "local_bytes": 0, "occupancy": 0.25, "rates": [rate] })
        };
        json!({
            "device_name": "<b>card</b>", "field": "a field map", "distinct_tracks": 50, "hits_per_track": 12.0,
            "kernels": ([("baseline", 1e6), ("phased", 2e6), ("tuned", 8e6)].map(variant)),
            "speedup": { "split": 2.0, "tuning": 4.0, "network": network, "with_exact": 8.0 },
        })
    }

    #[test]
    fn it_says_whether_the_network_costs_time() {
        let text = |network| Speed::new(&benchmark(network)).unwrap().text();
        assert!(text(Some(0.4)).contains("kernel costs time: 0.40 times the rate, or 150% longer"));
        assert!(text(Some(1.1)).contains("kernel saves time"));
        assert!(text(None).contains("No network was timed") && text(None).contains("flatters"));
    }

    #[test]
    fn the_page_has_its_plots_and_escapes_names() {
        let page = Speed::new(&benchmark(None)).unwrap().html();
        assert!(page.matches("<svg").count() == 2 && !page.contains("<b>card"));
    }

    #[test]
    fn a_kernel_without_rates_is_refused() {
        let mut broken = benchmark(None);
        broken["kernels"][1]["rates"] = json!([]);
        assert!(Speed::new(&broken).is_err());
    }
}
