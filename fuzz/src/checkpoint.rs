//! A training of a few steps, which goes on from any bytes as its checkpoint.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use gainsmith_quantize::{Batch, DMatrix, Examples};
use gainsmith_train::{Error, Settings, Trained, Training};
use safetensors::SafeTensors;
use serde_json::Value;

use crate::wrap;

/// One batch, for every step and for validation.
struct Line(Batch);

impl Examples for Line {
    fn inputs(&self) -> usize {
        1
    }

    fn loss_terms(&self) -> DMatrix<f32> {
        DMatrix::identity(1, 1)
    }

    fn draw(&self, _: u64, _: u64, _: usize) -> Batch {
        self.0.clone()
    }

    fn validation(&self) -> &Batch {
        &self.0
    }
}

fn train(interval: Duration) -> Result<Trained, Error> {
    let mut settings = Settings::default();
    (settings.widths, settings.float_steps, settings.qat_steps) = (vec![5, 3], 540, 4);
    let (codes, targets) = (vec![0, 90, 255], vec![0.0, 0.3, 1.0]);
    let line = Line(Batch { codes, targets, weights: vec![1.0; 3] });
    let training = Training::new(&line, &settings);
    training.with_checkpoints("checkpoints".as_ref(), "line", interval).run(drop)
}

pub fn resume(bytes: &[u8]) {
    static GENUINE: LazyLock<(PathBuf, Value)> = LazyLock::new(|| {
        drop(std::fs::remove_dir_all("checkpoints"));
        let path = train(Duration::ZERO).expect("a network").checkpoint.expect("a checkpoint");
        let bytes = std::fs::read(&path).expect("its file");
        let (_, metadata) = SafeTensors::read_metadata(&bytes).expect("its header");
        (path, wrap::description(&metadata).expect("its description")["job"].take())
    });
    let (path, job) = &*GENUINE;
    let adopt = |description: &mut Value| {
        description.get_mut("job").into_iter().for_each(|other| *other = job.clone())
    };
    std::fs::write(path, wrap::reseal(bytes, adopt)).expect("a writable folder");
    drop(train(Duration::MAX));
}
