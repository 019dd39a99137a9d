//! From data and a config to a model file: the part that `train` and `run` share.

use anyhow::{Context, Result, ensure};
use gainsmith_datasets::{Split, Track};
use gainsmith_report::Metrics;
use gainsmith_surrogate::{Card, FLOAT_PREFIX, Model, ModelFile, Problem, Sample};
use gainsmith_train::{Trained, cross_check, train};
use rayon::prelude::*;
use serde_json::json;

use crate::config::Config;
use crate::data::Data;
use crate::terminal;

pub const MODEL_FILE: &str = "model.safetensors";

/// Trains a model, and measures it on the test tracks. `generated` says that the data came from
/// the config's own recipe, which the model then records.
pub fn make_model(config: &Config, data: &Data, generated: bool) -> Result<(ModelFile, Metrics)> {
    let [training, validation, test] =
        [Split::Training, Split::Validation, Split::Test].map(|split| samples(data, split));
    let names = data.names.join(", ");
    ensure!(
        !training.is_empty() && !validation.is_empty() && !test.is_empty(),
        "{names}: too few 2D updates to train, validate and test on: it takes ten tracks that have some"
    );
    let problem = Problem::new(&config.surrogate, &training, &validation).context(names)?;
    terminal::note(format!(
        "training on {} updates; {} validate and {} test",
        training.len(),
        validation.len(),
        test.len()
    ));
    let trained = train_with_bar(&problem, config)?;

    let mut card = Card::default();
    card.config = json!({ "generate": generated.then_some(&config.generate), "surrogate": config.surrogate, "train": config.train });
    card.seed = config.train.seed;
    card.data = json!(data.sets.iter().map(|set| &set.origin).collect::<Vec<_>>());
    card.history = trained.history;
    let mut model =
        Model::new(problem.encoding, trained.float, trained.calibrated, trained.integer, card)
            .context("the trained network does not fit its encoding")?;
    let metrics = Metrics::new(&model, &data.sets);
    model.card.metrics = metrics.summary();

    let file = ModelFile::new(model)?;
    let difference = cross_check(
        file.bytes(),
        FLOAT_PREFIX,
        &file.model().float,
        &problem.examples.validation().codes,
    )?;
    terminal::note(format!(
        "candle runs the saved float network to within {difference:.1e} of burn"
    ));
    Ok((file, metrics))
}

fn samples(data: &Data, split: Split) -> Vec<Sample<'_>> {
    let tracks: Vec<&Track> = data.tracks().filter(|track| track.split() == split).collect();
    let samples = tracks.into_par_iter().flat_map_iter(|track| {
        let sensitivity = track.sensitivity();
        track.updates().map(move |update| Sample {
            predicted: update.predicted,
            measurement: update.measurement,
            downstream: sensitivity.as_ref().map(|steps| steps[update.position]),
        })
    });
    samples.collect()
}

fn train_with_bar(problem: &Problem, config: &Config) -> Result<Trained> {
    let bar = terminal::progress_bar(config.train.float_steps + config.train.qat_steps);
    Ok(train(&*problem.examples, &config.train, |progress| {
        if progress.step % 100 == 1 {
            bar.set_message(format!(
                "{} loss {:.2e}",
                if progress.quantized { "QAT" } else { "float" },
                progress.loss
            ));
            bar.set_position(progress.step);
        }
    })?)
}
