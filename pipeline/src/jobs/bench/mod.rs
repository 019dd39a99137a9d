//! Times a model's header, the whole fit, the finder or the chain.

mod events;
mod find;
mod fit;
mod header;
mod reconstruct;

pub use gainsmith_kernels::{Benchmark, Timing};
pub use gainsmith_report::speed::Speed;

pub use self::events::{CardSpeed, FindOptions, Latency};
pub use self::find::{FindSpeed, find};
pub use self::fit::{FitOptions, FitSpeed, fit};
pub use self::header::header;
pub use self::reconstruct::{ChainOptions, ChainSpeed, ChainVariant, reconstruct};
