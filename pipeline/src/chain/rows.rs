//! The columns of a reconstruction's CSV files, and a track's rows in each.

use std::fmt::Write;

use gainsmith_events::{Geometry, Hit};
use gainsmith_reco::{Cluster, HitState, Track};

const PERIGEE: [&str; 5] = ["d0", "z0", "phi", "theta", "qop"];
const LOCAL: [&str; 5] = ["loc0", "loc1", "phi", "theta", "qop"];

pub(super) const HIT_COLUMNS: &str = "event,track,measurement_id";
pub(super) const CLUSTER_COLUMNS: &str =
    "event,measurement_id,geometry_id,local0,local1,var_local0,var_local1,value,cells,size0,size1";

pub(super) fn track_columns() -> String {
    format!("event,track,quality,hits,chi2,ndf{}", state_names(PERIGEE))
}

pub(super) fn state_columns() -> String {
    format!(
        "{HIT_COLUMNS}{},residual0,sigma_residual0,residual1,sigma_residual1",
        state_names(LOCAL)
    )
}

/// `name` is the numbers of the event and of the track.
pub(super) fn hit_rows(name: &str, hits: &[Hit]) -> String {
    hits.iter().fold(String::new(), |mut rows, hit| {
        let _ = writeln!(rows, "{name},{}", hit.id);
        rows
    })
}

/// One that has no fit has empty cells.
pub(super) fn track_row(name: &str, track: &Track) -> String {
    let mut row = format!("{name},{},{}", track.quality().name(), track.hits);
    let numbers = [track.chi2, track.ndf as f32].into_iter();
    let numbers = numbers.chain(state_cells(track.perigee, |i, j| track.covariance_of(i, j)));
    numbers.for_each(|number| push(&mut row, track.is_fitted().then_some(number)));
    row + "\n"
}

/// Each hit has its row, with or without a state.
pub(super) fn state_rows(name: &str, hits: &[Hit], states: &[HitState]) -> String {
    let mut rows = String::new();
    for (index, hit) in hits.iter().enumerate() {
        let _ = write!(rows, "{name},{}", hit.id);
        let state = states.get(index);
        let parameters =
            std::array::from_fn(|k| state.map_or(0.0, |own| own.smoothed.parameters[k] as f32));
        let covariance = |i, j| state.map_or(0.0, |own| own.smoothed.covariance[(i, j)] as f32);
        state_cells(parameters, covariance)
            .for_each(|number| push(&mut rows, state.map(|_| number)));
        for residual in state.map_or([None; 2], |own| own.residuals) {
            (0..2).for_each(|k| push(&mut rows, residual.map(|both| both[k] as f32)));
        }
        rows.push('\n');
    }
    rows
}

pub(super) fn cluster_rows(geometry: &Geometry, event: u64, clusters: &[Cluster]) -> String {
    let mut rows = String::new();
    for Cluster { hit, cells, size: [across, along], value, .. } in clusters {
        let _ = write!(rows, "{event},{},{}", hit.id, geometry.id_of(hit.module));
        let numbers = hit.local.into_iter().chain(hit.variance).chain([*value]);
        numbers.for_each(|number| push(&mut rows, Some(number as f32)));
        let _ = writeln!(rows, ",{cells},{across},{along}");
    }
    rows
}

/// The positions above a diagonal, row by row.
fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..5).flat_map(|i| (i + 1..5).map(move |j| (i, j)))
}

fn state_names(names: [&str; 5]) -> String {
    let own =
        [",", ",sigma_"].into_iter().flat_map(|prefix| names.map(|name| format!("{prefix}{name}")));
    own.chain(pairs().map(|(i, j)| format!(",cov_{}_{}", names[i], names[j]))).collect()
}

fn state_cells(
    parameters: [f32; 5],
    covariance: impl Fn(usize, usize) -> f32,
) -> impl Iterator<Item = f32> {
    let sigmas: [f32; 5] = std::array::from_fn(|k| covariance(k, k).sqrt());
    parameters.into_iter().chain(sigmas).chain(pairs().map(move |(i, j)| covariance(i, j)))
}

/// A small number gets an exponent.
fn push(row: &mut String, number: Option<f32>) {
    let _ = match number {
        Some(number) if number != 0.0 && number.abs() < 1e-3 => write!(row, ",{number:e}"),
        Some(number) => write!(row, ",{number}"),
        None => write!(row, ","),
    };
}
