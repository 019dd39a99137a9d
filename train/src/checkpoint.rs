//! The state of an unfinished training, from which it goes on to the same bytes.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gainsmith_files::tensors::{Format, TensorFile, TensorWriter};
use gainsmith_files::{Result, Source};
use gainsmith_quantize::{FloatNetwork, LossPoint};
use serde::{Deserialize, Serialize};

use crate::best::Best;
use crate::stage::{Losses, Stage};

const FORMAT: Format = Format { name: "gainsmith checkpoint", version: 3, max_bytes: 256 << 20 };

/// All that the rest of a training depends on, beside its examples and settings.
pub(crate) struct State {
    pub stage: Stage,
    /// The weights that are learning.
    pub network: FloatNetwork,
    /// The result of the float stage, once it has ended.
    pub float: Option<FloatNetwork>,
    pub history: Vec<LossPoint>,
    /// The best network so far, in the float stage of a classifier or the stage of a teacher.
    pub best: Option<Best>,
    /// The [teacher](crate::teacher) of a distribution, once it has learned.
    pub teacher: Option<FloatNetwork>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    job: String,
    done: u64,
    losses: Losses,
    history: Vec<LossPoint>,
    /// The validation loss of the best network, from version 2 on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    best_loss: Option<f64>,
}

/// The file of one job. Its name holds the job's digest, so another job leaves it alone.
pub(crate) struct Checkpoint {
    pub path: PathBuf,
    job: String,
    interval: Duration,
    saved: Instant,
}

/// How the name of every checkpoint begins.
const PREFIX: &str = "checkpoint-";

/// Whether a folder holds the checkpoint of any training.
pub fn has_checkpoints(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
}

impl Checkpoint {
    pub fn new(folder: &Path, job: String, interval: Duration) -> Self {
        let path = folder.join(format!("{PREFIX}{}.safetensors", &job[..12]));
        Self { path, job, interval, saved: Instant::now() }
    }

    pub fn save_if_due(
        &mut self,
        State { stage, network, float, history, best, teacher }: &mut State,
    ) -> Result<()> {
        if self.saved.elapsed() < self.interval {
            return Ok(());
        }
        let version =
            if teacher.is_some() { FORMAT.version } else { 1 + u32::from(best.is_some()) };
        let mut file = TensorWriter::new(Format { version, ..FORMAT }, &self.path);
        if let Some(best) = best {
            best.average.write("average", &mut file)?;
            best.network.write("best", &mut file)?;
        }
        network.write("network", &mut file)?;
        float.iter().try_for_each(|float| float.write("float", &mut file))?;
        teacher.iter().try_for_each(|teacher| teacher.write("teacher", &mut file))?;
        for (name, matrix) in stage.matrices() {
            file.append(&name, &[matrix.nrows()], matrix.as_slice())?;
        }
        let (job, history) = (self.job.clone(), history.clone());
        let (done, losses, best_loss) = (stage.done, stage.losses, best.as_ref().map(|b| b.loss));
        file.stage(&Description { job, done, losses, history, best_loss })?.commit()?;
        self.saved = Instant::now();
        Ok(())
    }

    /// Reads the saved state, or gives `None` if there is no file yet. Its networks must have the shape of `like`.
    pub fn load(&self, like: &FloatNetwork) -> Result<Option<State>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let file = TensorFile::read(Source::open(&self.path)?, FORMAT)?;
        let Description { job, done, losses, history, best_loss } = file.description()?;
        if job != self.job {
            return Err(file.error("it is the checkpoint of another training"));
        }
        let shape = |network: &FloatNetwork| {
            Vec::from_iter(network.layers().iter().map(|layer| layer.shape()))
        };
        let read = |prefix: &str| match FloatNetwork::read(prefix, &file)? {
            network if shape(&network) == shape(like) => Ok(network),
            _ => Err(file.error("its network has another shape than this training's")),
        };
        let network = read("network")?;
        let float = file.contains("float.0.weight").then(|| read("float")).transpose()?;
        let teacher = file.contains("teacher.0.weight").then(|| read("teacher")).transpose()?;
        let best = match best_loss {
            Some(loss) => Some(Best { average: read("average")?, network: read("best")?, loss }),
            None => None,
        };
        let mut stage = Stage::new(&network);
        if done > u64::from(u32::MAX) {
            return Err(file.error("it counts more steps than any training has"));
        }
        (stage.done, stage.losses) = (done, losses);
        for (name, matrix) in stage.matrices() {
            matrix.copy_from_slice(&file.tensor(&name, &[matrix.ncols(), matrix.nrows()])?);
        }
        Ok(Some(State { stage, network, float, history, best, teacher }))
    }
}
