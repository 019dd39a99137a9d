//! The jobs of `bench`, whose defaults are those of its flags.

use std::num::NonZeroUsize;

use gainsmith_pipeline::bench::Count;
use gainsmith_pipeline::{Collisions, Device, Error, ForwardGun, Progress, Result, bench};
use serde_json::{Value, json};

use crate::keywords::Keywords;

/// Runs the benchmark that `subject` names.
pub fn run(mut given: Keywords, progress: &dyn Progress) -> Result<Value> {
    let (subject, config): (String, _) = (given.required("subject")?, given.config()?);
    let device: Option<Device> = given.parse("device")?;
    let device = device.ok_or_else(|| Error::options("`device` must be given"))?;
    Ok(match &subject[..] {
        "find" | "reconstruct" => {
            let mut find = bench::FindOptions {
                data: given.path("data")?,
                setup: given.setup(config)?,
                finder: given.finder()?,
                events: count(&mut given, "events", Count::EVENTS)?,
                device,
                in_flight: count(&mut given, "in_flight", Count::IN_FLIGHT)?,
            };
            if subject == "find" {
                given.finish()?;
                return Ok(json!(bench::find(&find, progress)?));
            }
            given.set("vertices", &mut find.finder.wanted.vertices)?;
            let (gain, kernels) = (given.gain()?, Vec::from_iter(given.parse("kernel")?));
            let all_cores = given.take("all_cores")?.unwrap_or_default();
            given.finish()?;
            json!(bench::reconstruct(
                &bench::ChainOptions { find, gain, kernels, all_cores },
                progress
            )?)
        }
        "fit" => {
            let options = bench::FitOptions {
                gain: given.gain()?,
                data: given.data()?,
                tracks: count(&mut given, "tracks", Count::FITTED)?,
                field: config.is_stated("generate.field").then_some(config.generate.field),
                map: config.generate.map,
                device,
                folder: given.take("out")?,
            };
            given.finish()?;
            json!(bench::fit(&options, progress)?.json)
        }
        "propagate" => {
            let tracks = NonZeroUsize::new(count(&mut given, "tracks", Count::PROPAGATED)?);
            let (setup, tracks) = (given.setup(config)?, tracks.unwrap_or(NonZeroUsize::MIN));
            given.finish()?;
            json!(bench::propagate(&bench::PropagateOptions { setup, tracks, device }, progress)?)
        }
        "straws" => {
            let options = bench::StrawOptions {
                setup: given.setup(config)?,
                data: given.take("data")?,
                collisions: Collisions::default(),
                gun: ForwardGun::default(),
                events: given.take("events")?.unwrap_or(8192),
                device,
                in_flight: given.take("in_flight")?.unwrap_or(8),
            };
            given.finish()?;
            json!(bench::straws(&options, progress)?)
        }
        model => {
            let data = given.data()?;
            given.finish()?;
            json!(bench::header(model, &data, device, progress)?)
        }
    })
}

/// A number from 1 to the most.
fn count(given: &mut Keywords, key: &str, Count { usual, most }: Count) -> Result<usize> {
    let count = given.take(key)?.unwrap_or(usual);
    if (1..=most).contains(&count) {
        Ok(count)
    } else {
        Err(Error::options(format!("`{key}` must be from 1 to {most}")))
    }
}
