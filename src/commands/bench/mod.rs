mod header;

pub use header::BenchHeader as Bench;
