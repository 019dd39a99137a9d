//! Times a model's header, the whole fit, the finder, the chain, the navigator or the straw finder.

mod counts;
mod events;
mod find;
mod fit;
mod header;
mod propagate;
mod reconstruct;
mod straws;

pub use gainsmith_kernels::navigate::{Agreement, Quantiles};
pub use gainsmith_kernels::{Benchmark, Timing};
pub use gainsmith_report::speed::Speed;

pub use self::counts::Count;
pub use self::events::{CoresSpeed, FindOptions, GpuSpeed, Latency};
pub use self::find::{FindSpeed, find};
pub use self::fit::{FitOptions, FitSpeed, fit};
pub use self::header::header;
pub use self::propagate::{
    GpuPropagation, PropagateOptions, PropagateSpeed, PropagationRate, propagate,
};
pub use self::reconstruct::{ChainOptions, ChainSpeed, ChainVariant, reconstruct};
pub use self::straws::{EventRate, StrawGpuSpeed, StrawOptions, StrawRates, StrawSpeed, straws};
