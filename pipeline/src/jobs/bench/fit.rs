//! Times the fit's kernels, with the closed form and with a network.

use std::path::PathBuf;

use gainsmith_datasets::{Generator, Recipe, Shard, Track};
use gainsmith_kernels::fit;
use gainsmith_kernels::fit::Batch;
use gainsmith_physics::Field;
use gainsmith_report::speed::Speed;

use crate::gain::Gain;
use crate::jobs::fit::physics::{Physics, load_field};
use crate::outputs::SPEED_FILES;
use crate::progress::{Steps, warn_of};
use crate::{Data, Device, Error, FieldChoice, MapOptions, Progress, Result, device, outputs};

/// The number of tracks in one event.
const EVENT: usize = 10_000;
/// The number of generated tracks that are in memory at once in double precision.
const CHUNK: usize = 50_000;

/// What [`fit()`] needs.
#[derive(Clone, Debug)]
pub struct FitOptions {
    /// A model or an exported header. Without one, no network is timed.
    pub gain: Option<PathBuf>,
    /// The tracks, which are repeated to make up the number. Without files, they are generated.
    pub data: Data,
    /// The number of tracks in the large sample. An event of 10,000 is timed too.
    pub tracks: usize,
    /// The magnetic field. By default it is that of the data, or else 2 T.
    pub field: Option<FieldChoice>,
    /// The units and the symmetry of a field map, where its file does not state them.
    pub map: MapOptions,
    /// The GPU.
    pub device: Device,
    /// The folder to write `speed.json` and `speed.html` to.
    pub folder: Option<PathBuf>,
}

/// The rates of the fit's kernels.
pub struct FitSpeed {
    /// Every figure, as in `speed.json`.
    pub json: serde_json::Value,
    /// The figures as text or as a page.
    pub speed: Speed,
}

/// Times each kernel of the fit on a GPU, with the closed form and with the network.
pub fn fit(options: &FitOptions, progress: &dyn Progress) -> Result<FitSpeed> {
    let header = Gain::read(options.gain.as_deref())?.header();
    let gpu = device::gpu(options.device, progress)?
        .ok_or_else(|| Error::options("timing the fit needs a GPU"))?;
    let map = if let Some(FieldChoice::Map(path)) = &options.field { Some(path) } else { None };
    let inputs = options.data.files.iter().chain(&options.gain).chain(map);
    let folder =
        options.folder.as_ref().map(|path| outputs::speed_folder(path, inputs)).transpose()?;
    folder.iter().try_for_each(|folder| folder.reserve(SPEED_FILES))?;

    let load = if options.data.files.is_empty() { generate } else { read };
    let (tracks, Physics { field, mass }) = load(options, progress)?;
    let (mut settings, mut sizes) = (fit::Options::new(&field, mass), vec![options.tracks, EVENT]);
    settings.header = header.as_ref();
    sizes.dedup();
    progress.note(&format!("compiling and timing the kernels on the {}", gpu.name()));
    let mut json = serde_json::json!(fit::bench(&gpu, &settings, &tracks, &sizes)?);
    json["field"] = describe(&field).into();

    let speed = Speed::new(&json).map_err(|why| Error::unsuitable("the benchmark", why))?;
    if let Some(folder) = folder {
        outputs::write_each(&folder, SPEED_FILES, [format!("{json:#}\n"), speed.html()])?;
        outputs::commit(folder, progress)?;
    }
    Ok(FitSpeed { json, speed })
}

fn generate(options: &FitOptions, progress: &dyn Progress) -> Result<(Batch, Physics)> {
    let (mut batch, mut recipe) = (Batch::default(), Recipe::default());
    let count = EVENT.max(options.tracks);
    recipe.field = options.field.clone().unwrap_or(FieldChoice::Uniform(2.0));
    recipe.map = options.map.clone();
    let (field, warnings) = recipe.field.load(recipe.solenoid, &recipe.map)?;
    warn_of(progress, &warnings);
    progress.note(&format!("generating {count} tracks"));
    let steps = Steps::begin(progress, count as u64);
    for (seed, done) in (0..).zip((0..count).step_by(CHUNK)) {
        (recipe.seed, recipe.tracks) = (seed, CHUNK.min(count - done) as u64);
        let chunk = Generator::new(&recipe, Shard::WHOLE)?
            .collect(|more| steps.reach(done as u64 + more))?;
        batch.extend(chunk.tracks.iter().filter_map(Track::path))?;
    }
    Ok((batch, Physics { field, mass: recipe.gun.mass }))
}

fn read(options: &FitOptions, progress: &dyn Progress) -> Result<(Batch, Physics)> {
    let field = load_field(options.field.as_ref(), &options.map, progress)?;
    let (mut batch, mut shared) = (Batch::default(), None);
    for path in &options.data.files {
        let mut reader = options.data.reader(path)?;
        let mut chunk = reader.next_chunk()?;
        let recorded = chunk.iter().flatten().next().and_then(Track::physics);
        let field = field.as_ref().or(recorded.map(|physics| &physics.field));
        let physics =
            Physics::of(path, reader.layout(), field, recorded.map(|physics| physics.mass))?;
        if shared.replace(physics).is_some_and(|before| Some(before) != shared) {
            let cause = "its field or mass is not that of the files before it";
            return Err(Error::unsuitable(path.display(), cause));
        }
        while let Some(tracks) = chunk {
            batch.extend(tracks.iter().filter_map(Track::path))?;
            chunk = reader.next_chunk()?;
        }
        warn_of(progress, &reader.finish()?.warnings);
    }
    Ok((batch, shared.ok_or_else(|| Error::options("there are no data"))?))
}

fn describe(field: &Field) -> String {
    match field {
        Field::Uniform(tesla) => format!("a uniform field of {} T", tesla.norm()),
        Field::Solenoid(coil) => format!("a solenoid of {} T", coil.tesla),
        Field::Map(_) => "a field map".to_owned(),
    }
}
