//! Modules of every shape that ACTS describes.
