//! The two jobs of `fit`: recorded tracks, and candidates among the hits of events.

use gainsmith_pipeline::fit::{self, table};
use gainsmith_pipeline::{Device, Progress, Result, TrackReport};

use crate::keywords::Keywords;
use crate::records::Records;

pub fn recorded(mut given: Keywords, progress: &dyn Progress) -> Result<Records> {
    let config = given.config()?;
    let options = fit::Options {
        data: given.data()?,
        field: config.is_stated("generate.field").then_some(config.generate.field),
        map: config.generate.map,
        gain: given.gain()?,
        mass: given.take("mass")?,
        outlier_chi2: given.take("outlier_chi2")?.unwrap_or(f64::INFINITY),
        device: given.parse("device")?.unwrap_or(Device::Cpu),
        kernel: given.parse("kernel")?.unwrap_or_default(),
        batch: given.take("batch")?,
    };
    given.finish()?;
    let fits = fit::fit(&options, progress)?;
    let single = fits.is_single();
    let mut records = Records::new(table::columns(single));
    for tracks in fits {
        records.extend(table::cells(&tracks?, single));
    }
    Ok(records)
}

pub fn candidates(mut given: Keywords, progress: &dyn Progress) -> Result<TrackReport> {
    let config = given.config()?;
    let options = fit::CandidateOptions {
        candidates: given.path("candidates")?,
        data: given.path("data")?,
        setup: given.setup(config)?,
        tuning: given.take("tuning")?,
        particle: given.take("particle")?.unwrap_or_default(),
        mass: given.take("mass")?,
        fit: given.last_fit()?,
        device: given.parse("device")?.unwrap_or(Device::Cpu),
        out: given.path("out")?,
        format: given.required("format")?,
    };
    given.finish()?;
    fit::fit_candidates(&options, progress)
}
