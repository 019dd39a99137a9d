//! Event files as ACTS and traccc write them.
