//! The fp32 fit, on the host and on a GPU, against the f64 fit.

fn main() {}
