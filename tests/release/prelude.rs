//! The names that the files of `api` use.

pub use std::borrow::Cow;
pub use std::collections::BTreeMap;
pub use std::fmt::{Debug, Display};
pub use std::fs::File;
pub use std::io::Read;
pub use std::num::NonZeroUsize;
pub use std::ops::{Range, RangeInclusive};
pub use std::panic::{RefUnwindSafe, UnwindSafe};
pub use std::path::{Path, PathBuf};
pub use std::str::FromStr;
pub use std::time::Duration;

pub use rand::Rng;
pub use serde::Serialize;
pub use serde::de::DeserializeOwned;
pub use {
    gainsmith_datasets as datasets, gainsmith_export as export, gainsmith_files as files,
    gainsmith_kernels as kernels, gainsmith_quantize as quantize, gainsmith_report as report,
    gainsmith_surrogate as surrogate, gainsmith_tracking as tracking, gainsmith_train as train,
};

/// Gives some items a scope of their own.
macro_rules! uses {
    ($($item:item)*) => { const _: () = { $($item)* }; };
}

/// A type has these traits.
macro_rules! implements {
    ($type:ty: $($traits:tt)*) => {
        uses! { fn needs<T: $($traits)*>() {} fn f() { needs::<$type>() } }
    };
}

/// `Own`, a user's type to implement a trait for.
macro_rules! own_type {
    () => {
        #[derive(Clone, Copy, Serialize, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        struct Own;
    };
}

pub(crate) use {implements, own_type, uses};
