//! Each job: from its keywords to its options, and from its result to JSON.

use std::path::PathBuf;

use gainsmith_pipeline::merge::Merged;
use gainsmith_pipeline::predict::{Depth, Predictor};
use gainsmith_pipeline::quantize::Live;
use gainsmith_pipeline::{
    Error, Evaluation, FinderOptions, ForwardGun, HeaderCheck, Matching, Progress, Result,
    RunResult, TrackReport, candidates, export, find, gate, generate, headers, inspect, merge,
    quantize, reconstruct, run, score, simulate, sweep, train, tune, verify,
};
use serde_json::{Value, json};

use crate::keywords::Keywords;
use crate::records::Records;
use crate::{benchmarks, fits};

/// Runs a job, and returns its result with the columns of any rows.
pub fn run(
    job: &str,
    mut given: Keywords,
    live: Option<Live>,
    progress: &dyn Progress,
) -> Result<(Value, Vec<Vec<u8>>)> {
    let result = match job {
        "predict" => return predict(given, progress).map(Records::finish),
        "read" => return read_table(given).map(Records::finish),
        "run" => {
            let mut options = run::Options::new(given.path("out")?);
            (options.config, options.data) = (given.config()?, given.data()?);
            given.destination(&mut options.destination)?;
            given.set("precision", &mut options.precision)?;
            given.finish()?;
            run_json(run::run(&options, progress)?)
        }
        "train" => {
            let mut options = train::Options::new(given.path("out")?);
            (options.config, options.data) = (given.config()?, given.data()?);
            given.finish()?;
            json!(train::train(&options, progress)?.path.to_string_lossy())
        }
        "generate" => {
            let mut options = generate::Options::new(given.path("out")?);
            options.config = given.config()?;
            given.finish()?;
            json!(generate::generate(&options, progress)?)
        }
        "quantize" => run_json(quantize::quantize(&quantization(given, live)?, progress)?),
        "gate" => evaluation_json(&gate::gate(&gating(given)?, progress)?),
        "export" => export(given)?,
        "verify" => {
            let mut options = verify::Options::new(given.path("model")?, given.data()?);
            options.header = given.take("header")?;
            given.device(&mut options.device)?;
            given.finish()?;
            json!(verify::verify(&options, progress)?)
        }
        "simulate" => json!(simulate::simulate(&simulation(given)?, progress)?),
        "tune" => {
            let (config, out) = (given.config()?, given.path("out")?);
            let mut options =
                tune::Options::new(given.required("data")?, given.setup(config)?, out);
            given.wanted(&mut options.wanted)?;
            given.set("selector", &mut options.with_selector)?;
            given.finish()?;
            let tuned = tune::tune(&options, progress)?;
            warn_of_failures(&tuned.trial, progress);
            json!({ "has_selector": tuned.selector.is_some(), "passed": tuned.trial.passed() })
        }
        "candidates" => {
            let config = given.config()?;
            let options = candidates::Options {
                data: given.required("data")?,
                setup: given.setup(config)?,
                finder: given.finder()?,
                place: given
                    .parse("place")?
                    .ok_or_else(|| Error::options("`place` must be given"))?,
                features: given.take("features")?.unwrap_or_default(),
                out: given.path("out")?,
            };
            given.finish()?;
            json!(candidates::candidates(&options, progress)?)
        }
        "find" => {
            let options = finding(&mut given)?;
            given.finish()?;
            tracks_json(&find::find(&options, progress)?, progress)
        }
        "reconstruct" => {
            let (mut options, last_fit) = (finding(&mut given)?, given.last_fit()?);
            given.set("vertices", &mut options.wanted.vertices)?;
            given.finish()?;
            tracks_json(&reconstruct::reconstruct(&options, &last_fit, progress)?, progress)
        }
        "score" => {
            let mut options = score::Options::new(given.required("tracks")?, given.path("data")?);
            options.out = given.take("out")?;
            (options.detector, options.vertices) =
                (given.take("detector")?, given.take("vertices")?);
            given.set("acceptance", &mut options.acceptance)?;
            options.matching =
                if given.required("seeds")? { Matching::Seeds } else { Matching::Tracks };
            given.finish()?;
            score::score(&options, progress)?.json()
        }
        "sweep" => sweep_json(&sweep::sweep(&sweeping(given)?, progress)?),
        "inspect" => {
            let (model, data) = (given.path("model")?, given.data()?);
            given.finish()?;
            inspect::inspect(model, &data, progress)?.json()
        }
        "fit" => return fits::recorded(given, progress).map(Records::finish),
        "fit_candidates" => tracks_json(&fits::candidates(given, progress)?, progress),
        "headers" => json!(headers::headers(&embedding(given)?, progress)?),
        "bench" => benchmarks::run(given, progress)?,
        "merge" => {
            let (shards, out): (Vec<PathBuf>, _) = (given.required("shards")?, given.path("out")?);
            given.finish()?;
            match merge::merge(&shards, &out, progress)? {
                Merged::Events { .. } => Value::Null,
                Merged::Tracks(report) => tracks_json(&report, progress),
                Merged::Sweep(findings) => sweep_json(&findings),
            }
        }
        _ => return Err(Error::options(format!("there is no job `{job}`"))),
    };
    Ok((result, Vec::new()))
}

fn quantization(mut given: Keywords, live: Option<Live>) -> Result<quantize::Options> {
    let mut options =
        quantize::Options::new(given.path("network")?, given.data()?, given.path("out")?);
    (options.config, options.live) = (given.config()?, live);
    (options.key, options.activations) = (given.take("key")?, given.parse("activations")?);
    (options.widths, options.float_steps) = (given.take("widths")?, given.take("float_steps")?);
    (options.qat_steps, options.qat_learning_rate) =
        (given.take("qat_steps")?, given.take("qat_learning_rate")?);
    options.precision = given.take("precision")?;
    given.destination(&mut options.destination)?;
    given.finish().map(|()| options)
}

fn sweeping(mut given: Keywords) -> Result<sweep::Options> {
    let options = sweep::Options {
        config: given.config()?,
        data: given.data()?,
        widths: given.required("widths")?,
        losses: given.required("losses")?,
        seeds: given.required("seeds")?,
        jobs: given.take("jobs")?,
        folder: given.path("out")?,
        shard: given.parse("shard")?,
    };
    given.finish().map(|()| options)
}

fn embedding(mut given: Keywords) -> Result<headers::Options> {
    let (config, mut finder) = (given.config()?, given.finder()?);
    given.set("vertices", &mut finder.wanted.vertices)?;
    let (data, events) = (given.take("data")?, given.take("events")?);
    let has_tables = given.required::<bool>("has_setup")?
        || finder != FinderOptions::default()
        || data.is_some()
        || events.is_some();
    let setup = has_tables.then(|| given.setup(config)).transpose()?;
    given.take::<bool>("demands_setup")?;
    let options = headers::Options {
        out: given.path("out")?,
        setup,
        finder,
        data,
        events,
        gain: given.gain()?,
    };
    given.finish().map(|()| options)
}

fn gating(mut given: Keywords) -> Result<gate::Options> {
    let mut options = gate::Options::new(given.path("model")?, given.data()?);
    (options.config, options.baseline) = (given.config()?, given.take("baseline")?);
    (options.junit, options.markdown) = (given.take("junit")?, given.take("markdown")?);
    (options.report, options.against) = (given.take("out")?, given.take("against")?);
    if given.required("in_chain")? {
        let mut chain = gate::InChain::new(given.setup(options.config.clone())?);
        (chain.tuning, chain.place) = (given.take("tuning")?, given.parse("place")?);
        given.device(&mut chain.device)?;
        options.chain = Some(chain);
    }
    given.finish().map(|()| options)
}

fn simulation(mut given: Keywords) -> Result<simulate::Options> {
    let (config, out) = (given.config()?, given.path("out")?);
    let mut options = simulate::Options::new(given.setup(config)?, given.required("count")?, out);
    let (tracks, momentum, mut gun) =
        (given.take("tracks")?, given.take("momentum")?, ForwardGun::default());
    (gun.tracks, gun.momentum) = (tracks.unwrap_or(gun.tracks), momentum.unwrap_or(gun.momentum));
    options.gun = (tracks.is_some() || momentum.is_some()).then_some(gun);
    options.set_particle(given.take("particle")?.unwrap_or_default());
    if let Some(pileup) = given.take("pileup")? {
        options.set_pileup(pileup);
    }
    options.shard = given.parse("shard")?;
    let collisions = &mut options.collisions;
    given.set("seed", &mut collisions.seed)?;
    given.set("hit_efficiency", &mut collisions.efficiency)?;
    given.set("noise", &mut collisions.noise)?;
    given.set("secondaries", &mut collisions.secondaries)?;
    given.set("dead", &mut collisions.dead)?;
    given.set("shift", &mut collisions.shift)?;
    let spot = &mut collisions.beam_spot;
    [spot.width, spot.length] = given.take("beam_spot")?.unwrap_or([spot.width, spot.length]);
    given.set("beam_centre", &mut spot.centre)?;
    given.finish().map(|()| options)
}

fn finding(given: &mut Keywords) -> Result<find::Options> {
    let config = given.config()?;
    let mut options =
        find::Options::new(given.path("data")?, given.setup(config)?, given.path("out")?);
    FinderOptions { tuning: options.tuning, selector: options.selector, wanted: options.wanted } =
        given.finder()?;
    options.shard = given.parse("shard")?;
    given.device(&mut options.device)?;
    given.set("format", &mut options.format)?;
    given.set("colliderml", &mut options.colliderml)?;
    given.set("show", &mut options.show)?;
    given.set("acceptance", &mut options.acceptance).map(|()| options)
}

/// Exports or checks a model, and returns whether the file is up to date afterwards.
fn export(mut given: Keywords) -> Result<Value> {
    let mut options = export::Options::new(given.path("model")?, given.path("out")?);
    (options.format, options.name) = (given.required("format")?, given.parse("name")?);
    let only_checks: bool = given.required("check")?;
    given.finish()?;
    if only_checks {
        return Ok(json!(export::stale_from(&options)?.is_none()));
    }
    export::export(&options).map(|()| json!(true))
}

fn predict(mut given: Keywords, progress: &dyn Progress) -> Result<Records> {
    let depth = match (given.required("network")?, given.required("mixture")?) {
        (true, true) => return Err(Error::options("give `network` or `mixture`, not both")),
        (true, _) => Depth::Network,
        (_, true) => Depth::Mixture,
        _ => Depth::Function,
    };
    let (predictor, data) = (Predictor::new(given.path("model")?, depth)?, given.data()?);
    given.finish()?;
    let mut records = Records::new(predictor.typed_columns());
    for rows in predictor.predict(&data, progress)? {
        records.extend(rows?.cells());
    }
    Ok(records)
}

/// Reads back one of a reconstruction's tables.
fn read_table(mut given: Keywords) -> Result<Records> {
    let mut table = reconstruct::WrittenTable::open(&given.path("path")?)?;
    let mut records = Records::new(table.columns());
    while let Some(cells) = table.next_rows()? {
        records.extend(cells);
    }
    Ok(records)
}

fn evaluation_json(evaluation: &Evaluation) -> Value {
    json!({
        "passed": evaluation.passed(),
        "summary": evaluation.summary(),
        "metrics": evaluation.json(),
        "html": evaluation.html(),
    })
}

fn sweep_json(findings: &sweep::Sweep) -> Value {
    json!({ "findings": findings, "html": findings.html() })
}

fn run_json(result: RunResult) -> Value {
    let header = match &result.header {
        HeaderCheck::Ran(check) => {
            let outcome = if check.passed { "verified" } else { "FAILED" };
            let place = if check.device == "cuda" { "the GPU" } else { "the CPU, not on a GPU" };
            format!("{outcome} on {place}: {}", check.device_name)
        }
        HeaderCheck::NotRun(why) => format!("not verified: {why}"),
    };
    let mut fields = evaluation_json(&result.evaluation);
    fields["summary"] = json!(format!("header {header}\n{}", result.evaluation.summary()));
    fields["passed"] = json!(result.passed());
    fields
}

fn tracks_json(report: &TrackReport, progress: &dyn Progress) -> Value {
    warn_of_failures(report, progress);
    json!({
        "passed": report.passed(),
        "summary": report.summary(),
        "metrics": report.json().to_string(),
        "html": report.html(),
    })
}

fn warn_of_failures(report: &TrackReport, progress: &dyn Progress) {
    for why in report.failures() {
        progress.warn(&format!("the self-check failed: {why}"));
    }
}
