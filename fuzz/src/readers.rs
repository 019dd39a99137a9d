//! Feeds libFuzzer's inputs to the reader that `READER` names, and what that accepts to the code
//! behind it. Any error is fine; a panic, a hang or runaway memory is a finding.
#![no_main]

mod checkpoint;
mod events;
mod wrap;

use std::borrow::Cow;
use std::sync::LazyLock;

use gainsmith_datasets::table::Columns;
use gainsmith_datasets::{BadRows, Reader};
use gainsmith_export::{Header, onnx};
use gainsmith_files::{Result, Source};
use gainsmith_physics::{Detector, ExactGain, Field, FieldMap, Fitter, units};
use gainsmith_report::{Evaluator, Limits, Part, Structure, inspect};
use gainsmith_surrogate::{Inputs, ModelFile, from_source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").unwrap_or_default());
    let _ = match READER.as_str() {
        "table" | "arrays" => table(bytes),
        "parquet" => parquet(bytes),
        "log" => tracks(bytes),
        "dataset" => tracks(&wrap::reseal(bytes, |_| {})),
        "model" => model(&wrap::reseal(bytes, |_| {})),
        "checkpoint" => return checkpoint::resume(bytes),
        "field" => field(bytes),
        "detector" => source(bytes)
            .and_then(Detector::from_toml)
            .or_else(|_| Detector::from_acts_json(source(bytes)?))
            .or_else(|_| Detector::from_acts_csv(source(bytes)?))
            .map(drop),
        "pytorch" => network(Source::from_bytes("fuzz", wrap::archive(bytes)), bytes)
            .or_else(|_| network(source(bytes)?, bytes)),
        "onnx" | "forest" => source(bytes).and_then(|source| network(source, &[])),
        "acts" => events::event(bytes, &events::ACTS),
        "trackml" => events::event(bytes, &events::TRACKML),
        "colliderml" => events::colliderml(bytes),
        "cells" => events::cells(bytes),
        "modules" => source(bytes).and_then(events::bad_modules),
        "tuning" => source(bytes).and_then(events::tuning),
        other => panic!("READER is `{other}`: fuzz/run lists the readers"),
    };
});

fn source(bytes: &[u8]) -> Result<Source> {
    Source::from_reader("fuzz", std::io::Cursor::new(bytes.to_vec()))
}

/// The input's length chooses, so that both policies are tried.
fn policy(bytes: &[u8]) -> BadRows {
    [BadRows::Refuse, BadRows::Skip][bytes.len() % 2]
}

/// The length of `bytes` chooses what is stated of its activations.
fn network(source: Source, bytes: &[u8]) -> Result<()> {
    let stated = ["", "", "bn+tanh", "relu,softmax"][bytes.len() % 4].parse().ok();
    let mut reading = gainsmith_import::read(source, None, stated.as_ref())?;
    reading.classify();
    let graph = &reading.graph;
    std::hint::black_box((
        graph.reference(&vec![0.5; graph.inputs()]),
        gainsmith_export::plain_code(graph),
    ));
    std::hint::black_box(reading.network.map(|network| network.as_relu([&[]; 2])));
    Ok(())
}

fn table(bytes: &[u8]) -> Result<()> {
    let table = Columns::new(source(bytes)?, &["a", "y"])?;
    let names = table.names();
    let mut wanted = table.find(&names[..names.len().min(4)])?;
    wanted.iter_mut().skip(2).for_each(|column| column.logarithmic = true);
    let (inputs, targets) = wanted.split_at(wanted.len().div_ceil(2));
    let mut rows = table.rows(inputs, targets, policy(bytes))?;
    while rows.next_chunk()?.is_some() {}
    rows.finish().map(drop)
}

/// The reader turns the panics of its library into errors, so only one that gets past it is a finding.
fn parquet(bytes: &[u8]) -> Result<()> {
    // Anything else goes to the reader of text, which would take most of the time.
    if !bytes.starts_with(b"PAR1\x15") {
        return Ok(());
    }
    let aborting = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = table(bytes);
    std::panic::set_hook(aborting);
    outcome
}

fn tracks(bytes: &[u8]) -> Result<()> {
    static MODEL: LazyLock<ModelFile> = LazyLock::new(|| {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/formats/residual_v1.safetensors");
        ModelFile::read(path).expect("the tests' model")
    });
    let (mut reader, limits) = (Reader::new(source(bytes)?, policy(bytes))?, Limits::default());
    let mut evaluator = Evaluator::new(&*MODEL, None, &limits).expect("the default thresholds");
    while let Some(tracks) = reader.next_chunk()? {
        evaluator.add(&Part::Tracks(tracks.into(), reader.sequence().map(String::from)));
    }
    evaluator.add(&Part::EndOfTracks(Cow::Owned(reader.finish()?)));
    let report = evaluator.finish(Vec::new()).expect("the default thresholds");
    // The page takes far longer than the rest.
    drop(if bytes.len().is_multiple_of(16) { report.html() } else { report.json() });
    Ok(())
}

fn model(bytes: &[u8]) -> Result<()> {
    let model = &*from_source(source(bytes)?)?;
    if let Some(networks) = model.networks() {
        inspect(networks, &vec![200; 2 * networks.integer.inputs()]);
        onnx(model, networks.integer);
    }
    Structure::of(model);
    Header::new(model, None);
    if let Some([inputs, _]) = model.columns() {
        model.predict(Inputs::Rows(&vec![1.0; inputs.len()], inputs.len()));
    }
    Ok(())
}

fn field(bytes: &[u8]) -> Result<()> {
    static TRACKS: LazyLock<gainsmith_datasets::Dataset> = LazyLock::new(|| {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/formats/dataset_v1.safetensors");
        gainsmith_datasets::Dataset::read(path).expect("the tests' dataset")
    });
    let field = Field::Map(FieldMap::read(source(bytes)?, &Default::default())?.0);
    if let Some((seed, crossings)) = TRACKS.tracks[0].path() {
        let _ = Fitter::new(&field, units::MUON_MASS).fit(seed, crossings, &ExactGain);
    }
    Ok(())
}
