//! The two jobs of `fit`: recorded tracks, and candidates among the hits of events.

use gainsmith_pipeline::columnar::{Cell, Type};
use gainsmith_pipeline::fit::{self, table};
use gainsmith_pipeline::{Device, Progress, Result, TrackReport};
use serde_json::{Value, json};

use crate::jobs::dtype;
use crate::keywords::Keywords;

/// Returns the columns and the statuses, and rows of doubles in which a status is its position in that list.
pub fn recorded(mut given: Keywords, progress: &dyn Progress) -> Result<(Value, Vec<u8>)> {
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
    let (fits, mut bulk, mut statuses) = (fit::fit(&options, progress)?, Vec::new(), Vec::new());
    let single = fits.is_single();
    for tracks in fits {
        for cell in table::cells(&tracks?, single) {
            let number = match cell {
                Cell::Whole(number) => number as f64,
                Cell::Single(number) => number.into(),
                Cell::Double(number) => number,
                Cell::Text(status) => {
                    statuses.iter().position(|known| *known == status).unwrap_or_else(|| {
                        statuses.push(status);
                        statuses.len() - 1
                    }) as f64
                }
                Cell::Null | Cell::List(_) | Cell::Other(_) => f64::NAN,
            };
            bulk.extend(number.to_ne_bytes());
        }
    }
    let columns = table::columns(single).into_iter();
    let columns = columns
        .map(|(name, kind)| (name, if kind == Type::Integer { "int64" } else { dtype(kind) }));
    Ok((json!({ "columns": Vec::from_iter(columns), "statuses": statuses }), bulk))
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
