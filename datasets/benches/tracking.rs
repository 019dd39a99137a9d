//! Times generation and the exact fit on one core, and prints JSON.
//!
//! `cargo bench --bench tracking [-- RECIPE.toml]`, where the recipe holds a `[generate]` table's keys.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use gainsmith_datasets::{Generator, Recipe, Shard};
use gainsmith_files::{Source, read_toml};
use gainsmith_physics::ExactGain;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 15;

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let recipe = match std::env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        Some(path) => read_toml(Source::open(path)?)?,
        None => Recipe::default(),
    };
    let (generator, folder) = (Generator::new(&recipe, Shard::WHOLE)?, tempfile::tempdir()?);
    let path = folder.path().join("tracks.safetensors");
    let tracks = generator.collect(|_| {})?.tracks;
    let fitting = median_seconds(|| {
        for track in &tracks {
            black_box(track.refit(&ExactGain));
        }
        Ok(())
    })?;
    let in_memory = median_seconds(|| Ok(generator.collect(|_| {}).map(drop)?))?;
    // Writing is timed last, since the system goes on writing in the background.
    let to_file = median_seconds(|| Ok(generator.write(&path, |_| {})?))?;

    let crossings =
        tracks.iter().filter_map(|track| track.path()).flat_map(|(_, crossings)| crossings);
    let count = tracks.len() as f64;
    let result = serde_json::json!({
        "hits_per_track": crossings.filter(|crossing| crossing.measurement.is_some()).count() as f64 / count,
        "generated_per_second": count / in_memory,
        "written_per_second": count / to_file,
        "fits_per_second": count / fitting,
    });
    println!("{result}");
    Ok(())
}

fn median_seconds(work: impl Fn() -> Result<()>) -> Result<f64> {
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    let mut seconds = (0..RUNS).map(time).collect::<Result<Vec<_>>>()?;
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[RUNS / 2])
}
