//! The C++ that users embed.

use include_dir::{Dir, DirEntry, include_dir};

static CUDA: Dir = include_dir!("$CARGO_MANIFEST_DIR/cuda");

/// What `find_package(gainsmith)` reads: each path beside the include folder, and its text.
pub const CMAKE_PACKAGE: &[(&str, &str)] = &[
    ("cmake/Gainsmith.cmake", include_str!("../cmake/Gainsmith.cmake")),
    ("cmake/gainsmith-config.cmake", include_str!("../cmake/gainsmith-config.cmake")),
    ("cmake/layers.cmake", include_str!("../cmake/layers.cmake")),
];
/// A program that reconstructs an event with the headers.
pub const EXAMPLE: &str = include_str!("../cuda/chain/example/reconstruct.cu");

/// Each header's path below an include folder, and its text. They include each other by relative paths.
pub fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    library().into_iter().filter(|(name, _)| !name.contains("/launcher/"))
}

/// The headers with gainsmith's own launchers.
pub(crate) fn library() -> Vec<(&'static str, &'static str)> {
    let is_program = |name: &str| {
        ["chain/example/", "harness/", "standalone/"].iter().any(|folder| name.starts_with(folder))
    };
    files(&CUDA).into_iter().filter(|(name, _)| !is_program(name)).collect()
}

/// The files of the standalone program.
pub(crate) fn standalone() -> Vec<(&'static str, &'static str)> {
    CUDA.get_dir("standalone").map(files).unwrap_or_default()
}

fn files(folder: &'static Dir) -> Vec<(&'static str, &'static str)> {
    let within = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(folder) => files(folder),
        DirEntry::File(file) => Vec::from_iter(file.path().to_str().zip(file.contents_utf8())),
    };
    folder.entries().iter().flat_map(within).collect()
}
