use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use gainsmith_datasets::{BadRows, FieldChoice, Generator, Reader, Recipe, Shard, Track};
use gainsmith_files::{Outputs, Source};
use gainsmith_kernels::fit::{Batch, Options, bench};
use gainsmith_report::speed::Speed;
use gainsmith_tracking::{Field, Solenoid};

use crate::commands::Outcome;
use crate::commands::fit::{Gain, Physics};
use crate::data::for_each_chunk;
use crate::device::Device;
use crate::terminal;

/// The tracks of one event.
const EVENT: usize = 10_000;
/// The generated tracks that are in memory at once in double precision.
const CHUNK: usize = 50_000;

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith bench fit model.safetensors --field solenoid --tracks 200000 --out speed")]
pub struct BenchFit {
    /// A model.safetensors or an exported header. With `exact`, no network is timed
    #[arg(value_name = "MODEL|HEADER", default_value = "exact")]
    gain: PathBuf,
    /// The tracks to time, repeated to make up the number [default: generated ones]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    data: Vec<PathBuf>,
    /// The tracks of the large sample. An event of 10,000 is timed too
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=20_000_000))]
    tracks: u32,
    /// A uniform field, solenoid, or a map [default: that of the data, or 2T]
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    field: Option<FieldChoice>,
    /// cuda, or cuda:N
    #[arg(long, default_value = "cuda")]
    device: Device,
    /// Write speed.json and speed.html, which has the plots, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl BenchFit {
    pub fn run(self) -> Result<Outcome> {
        let header = Gain::read(&self.gain)?.header();
        let gpu = self.device.gpu()?.context("`bench fit` needs a GPU")?;
        let outputs = self.out.as_ref().map(|folder| {
            let paths = ["speed.json", "speed.html"].map(|file| folder.join(file));
            Outputs::new(paths, self.data.iter().chain([&self.gain]))
        });
        let outputs = outputs.transpose()?;

        let (tracks, Physics { field, mass }) =
            if self.data.is_empty() { self.generate()? } else { self.read()? };
        let mut options = Options::new(&field, mass);
        options.header = header.as_ref();
        let mut sizes = vec![self.tracks as usize, EVENT];
        sizes.dedup();
        terminal::note(format!("compiling and timing the kernels on the {}", gpu.name()));
        let mut result = serde_json::to_value(bench(&gpu, &options, &tracks, &sizes)?)?;
        result["field"] = describe(&field).into();

        let (speed, json) = (Speed::new(&result)?, serde_json::to_string_pretty(&result)? + "\n");
        if let Some(outputs) = outputs {
            outputs.write([json.as_bytes(), speed.html().as_bytes()])?;
        }
        terminal::print(if self.json { json.trim_end().to_owned() } else { speed.text() })?;
        Ok(Outcome::Passed)
    }

    fn generate(&self) -> Result<(Batch, Physics)> {
        let (mut batch, mut recipe) = (Batch::default(), Recipe::default());
        recipe.field = self.field.clone().unwrap_or(FieldChoice::Uniform(2.0));
        let count = EVENT.max(self.tracks as usize);
        terminal::note(format!("generating {count} tracks"));
        let bar = terminal::progress_bar(count as u64);
        for (seed, done) in (0..).zip((0..count).step_by(CHUNK)) {
            (recipe.seed, recipe.tracks) = (seed, CHUNK.min(count - done) as u64);
            let generator = Generator::new(&recipe, Shard::WHOLE)?;
            let chunk = generator.collect(|more| bar.set_position(done as u64 + more))?;
            batch.extend(chunk.tracks.iter().filter_map(Track::path))?;
        }
        Ok((batch, Physics { field: recipe.field.load(recipe.solenoid)?, mass: recipe.gun.mass }))
    }

    fn read(&self) -> Result<(Batch, Physics)> {
        let field = self.field.as_ref().map(|field| field.load(Solenoid::default())).transpose()?;
        let (mut batch, mut shared) = (Batch::default(), None);
        for path in &self.data {
            let mut reader = Reader::new(Source::open(path)?, BadRows::Refuse)?;
            let first = reader.next_chunk()?.unwrap_or_default();
            let own = Physics::of(path, reader.layout(), &first, field.as_ref(), None)?;
            ensure!(
                shared.as_ref().is_none_or(|shared| *shared == own),
                "{}: its field or mass is not that of the files before it",
                path.display()
            );
            shared = Some(own);
            let mut add =
                |tracks: &[Track]| Ok(batch.extend(tracks.iter().filter_map(Track::path))?);
            add(&first)?;
            for_each_chunk(reader, add)?;
        }
        Ok((batch, shared.context("there is no data")?))
    }
}

fn describe(field: &Field) -> String {
    match field {
        Field::Uniform(tesla) => format!("a uniform field of {} T", tesla.norm()),
        Field::Solenoid(coil) => format!("a solenoid of {} T", coil.tesla),
        Field::Map(_) => "a field map".to_owned(),
    }
}
