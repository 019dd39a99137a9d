//! Trains a small ReLU network in burn: in float, then calibrated, then aware of its quantisation.
//!
//! The problem comes as [`Examples`](gainsmith_quantize::Examples): rows of codes, targets and loss
//! weights. The result depends on the seed and the settings, never on the number of threads.
//!
//! ```
//! use gainsmith_quantize::{Batch, DMatrix, Examples};
//! use gainsmith_train::{Settings, Training};
//!
//! struct Square(Batch);
//!
//! impl Examples for Square {
//!     fn inputs(&self) -> usize { 1 }
//!     fn loss_terms(&self) -> DMatrix<f32> { DMatrix::identity(1, 1) }
//!     fn draw(&self, _seed: u64, _index: u64, _rows: usize) -> Batch { self.0.clone() }
//!     fn validation(&self) -> &Batch { &self.0 }
//! }
//!
//! let codes: Vec<u8> = (0..=255).collect();
//! let targets = codes.iter().map(|&code| (f32::from(code) / 255.0).powi(2)).collect();
//! let square = Square(Batch { codes, targets, weights: vec![1.0; 256] });
//! let mut settings = Settings::default();
//! (settings.float_steps, settings.qat_steps) = (500, 500);
//!
//! let mut output = [0.0];
//! Training::new(&square, &settings).run(|_| {})?.integer.infer(&[51], &mut output);
//! assert!((output[0] - 0.04).abs() < 0.01);
//! # Ok::<(), gainsmith_train::Error>(())
//! ```

mod best;
mod blocks;
mod checkpoint;
mod cross_check;
mod error;
mod graph;
mod settings;
mod soap;
mod stage;
mod teacher;
mod trainer;
mod training;

pub use checkpoint::has_checkpoints;
pub use cross_check::cross_check;
pub use error::Error;
pub use settings::{Schedule, Settings};
pub use trainer::{Progress, Trained};
pub use training::Training;
