//! Times a model's header, the whole fit, or the finder.

mod find;
mod fit;
mod header;

pub use gainsmith_kernels::{Benchmark, Timing};
pub use gainsmith_report::speed::Speed;

pub use self::find::{CardSpeed, CoreSpeed, FindOptions, FindSpeed, find};
pub use self::fit::{FitOptions, FitSpeed, fit};
pub use self::header::header;
