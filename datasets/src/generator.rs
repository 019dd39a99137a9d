//! Generates tracks on all cores. Each has a separate random stream, so that it is the same on
//! any number of threads and in any shard.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gainsmith_files::tensors::TensorWriter;
use gainsmith_files::{Invalid, Message, Sha256, Validate};
use gainsmith_physics::{Detector, SimulatedTrack, Simulator};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::dataset::add_to_digest;
use crate::store::{self, FORMAT};
use crate::track::Record;
use crate::{Dataset, Error, Layout, Origin, Physics, Recipe, Shard, Track};

/// The number of tracks that are in memory at once on their way to a file.
const CHUNK: u64 = 512;
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(500);

/// A recipe with its detector and field loaded.
pub struct Generator<'a> {
    recipe: &'a Recipe,
    serials: Range<u64>,
    detector: Detector,
    physics: Arc<Physics>,
    warnings: Vec<Message>,
}

impl<'a> Generator<'a> {
    /// Checks the recipe and reads the files that it names.
    pub fn new(recipe: &'a Recipe, shard: Shard) -> Result<Self, Error> {
        recipe.validate()?;
        if recipe.tracks < shard.count().into() {
            return Err(Invalid::new("tracks", "must be at least the number of shards").into());
        }
        let (field, mut warnings) = recipe.field.load(recipe.solenoid, &recipe.map)?;
        let detector = recipe.load_detector()?;
        warnings.extend(detector.warnings_in(&field).into_iter().map(Message::from));
        let physics = Arc::new(Physics { field, mass: recipe.gun.mass });
        Ok(Self { recipe, serials: shard.range(recipe.tracks), detector, physics, warnings })
    }

    /// What the user should know of the detector and the field.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// The number of tracks in the shard.
    pub fn tracks(&self) -> u64 {
        self.serials.end - self.serials.start
    }

    /// Generates into memory. `progress` is told how many tracks are done.
    pub fn collect(&self, progress: impl FnMut(u64)) -> Result<Dataset, Error> {
        let (mut tracks, mut digest) = (Vec::new(), Sha256::default());
        self.for_each_chunk(0, progress, |chunk| {
            add_to_digest(&mut digest, &chunk);
            tracks.extend(chunk);
            Ok(())
        })?;
        let origin =
            Origin::new(Layout::Generated, Some(self.sequence()?), digest, self.serials.clone());
        Ok(Dataset { tracks, origin, warnings: Vec::new(), skipped_rows: 0 })
    }

    /// Generates into a dataset file, in bounded memory. After an interruption it goes on from
    /// what the folder `PATH.partial` holds, and its first call of `progress` tells how much that is.
    pub fn write(&self, path: &Path, mut progress: impl FnMut(u64)) -> Result<(), Error> {
        let sequence = self.sequence()?;
        let (mut writer, mut done) =
            TensorWriter::resumable(FORMAT, path, &self.identity(&sequence))?;
        progress(done);
        let mut saved = Instant::now();
        self.for_each_chunk(done, progress, |chunk| {
            chunk.iter().try_for_each(|track| store::append(&mut writer, track))?;
            done += chunk.len() as u64;
            if saved.elapsed() > CHECKPOINT_INTERVAL {
                writer.checkpoint(done)?;
                saved = Instant::now();
            }
            Ok(())
        })?;
        Ok(store::finish(writer, self.recipe, &self.physics, sequence, self.serials.start)?)
    }

    /// What a checkpoint must share with this job. The recipe names its detector and its field,
    /// whose files may have changed since.
    fn identity(&self, sequence: &str) -> String {
        let mut hash = Sha256::default();
        hash.update(format!("{sequence} {:?} {}", self.serials, serde_json::json!(self.recipe)));
        for path in self.recipe.clone().files_mut() {
            hash.update(std::fs::read(path).unwrap_or_default());
        }
        hash.finish()
    }

    /// Hands over each chunk past the first `done` tracks, while the next is being generated.
    fn for_each_chunk(
        &self,
        done: u64,
        mut progress: impl FnMut(u64),
        mut take: impl FnMut(Vec<Track>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let mut ready = Vec::new();
        for start in (self.serials.start + done..self.serials.end).step_by(CHUNK as usize) {
            let end = (start + CHUNK).min(self.serials.end);
            let tracks = (start..end).into_par_iter().map(|serial| self.track(serial));
            let (taken, generated) = rayon::join(|| take(ready), || tracks.collect());
            ready = taken.and(generated)?;
            progress(end - self.serials.start);
        }
        take(ready)
    }

    /// The seed and a digest of the first track, which depends on all that makes two recipes differ but their length.
    fn sequence(&self) -> Result<String, Error> {
        let mut digest = Sha256::default();
        add_to_digest(&mut digest, &[self.track(0)?]);
        Ok(format!("{}-{}", self.recipe.seed, digest.finish()))
    }

    fn track(&self, serial: u64) -> Result<Track, Error> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.recipe.seed);
        rng.set_stream(serial);
        let simulator = Simulator::new(&self.detector, &self.physics.field, self.recipe.gun);
        let SimulatedTrack { crossings, steps, truth } =
            simulator.track(&mut rng).ok_or(Error::NoTracks(self.recipe.gun.min_hits))?;
        let predicted = steps.iter().map(|step| step.predicted).collect();
        let record =
            Record::Generated { crossings, predicted, truth, physics: self.physics.clone() };
        Ok(Track { number: serial, serial, record })
    }
}
