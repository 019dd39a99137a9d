//! The page of `bench fit`.
