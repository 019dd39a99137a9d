//! The tables of a reconstruction: their columns, and a track's rows in each.

use gainsmith_events::{Geometry, Hit};
use gainsmith_files::columnar::{Cell, TableFormat, Type};
use gainsmith_reco::{Cluster, HitState, Track};

const PERIGEE: [&str; 5] = ["d0", "z0", "phi", "theta", "qop"];
const LOCAL: [&str; 5] = ["loc0", "loc1", "phi", "theta", "qop"];

/// The numbers of a track's event, and its own.
pub(super) type Name = [u64; 2];

/// One of the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Listing {
    TrackHits,
    Tracks,
    TrackStates,
    Clusters,
}

/// What a reconstruction may write beside its tracks and their hits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    /// The table of states.
    pub states: bool,
    /// The column of each hit's side of its wire.
    pub sides: bool,
}

impl Listing {
    pub const ALL: [Self; 4] = [Self::TrackHits, Self::Tracks, Self::TrackStates, Self::Clusters];

    /// That of its file.
    pub fn stem(self) -> &'static str {
        ["track_hits", "tracks", "track_states", "clusters"][self as usize]
    }

    pub fn columns(self, extras: Extras) -> Vec<(String, Type)> {
        use Type::{Identifier, Integer, Single, Text};

        let hit = ("event,track,measurement_id", Integer);
        let [perigee, local] = [PERIGEE, LOCAL].map(state_names);
        let groups: &[(&str, Type)] = match self {
            Self::TrackHits if extras.sides => &[hit, ("side", Integer)],
            Self::TrackHits => &[hit],
            Self::Tracks => &[
                ("event,track", Integer),
                ("quality", Text),
                ("hits", Integer),
                ("chi2", Single),
                ("ndf", Integer),
                (&perigee, Single),
            ],
            Self::TrackStates => &[
                hit,
                (&local, Single),
                ("residual0,sigma_residual0,residual1,sigma_residual1", Single),
            ],
            Self::Clusters => &[
                ("event,measurement_id", Integer),
                ("geometry_id", Identifier),
                ("local0,local1,var_local0,var_local1,value", Single),
                ("cells,size0,size1", Integer),
            ],
        };
        let named =
            groups.iter().flat_map(|&(names, kind)| names.split(',').map(move |n| (n, kind)));
        named.map(|(name, kind)| (name.to_owned(), kind)).collect()
    }
}

pub(super) fn hit_rows(
    [event, track]: Name,
    hits: &[Hit],
    extras: Extras,
) -> impl Iterator<Item = Cell> {
    hits.iter().flat_map(move |hit| {
        let side = extras.sides.then(|| Cell::Whole(hit.local[0].signum() as i128));
        [event, track, hit.id].map(Cell::from).into_iter().chain(side)
    })
}

/// One that has no fit has empty cells.
pub(super) fn track_row(name: Name, track: &Track) -> impl Iterator<Item = Cell> {
    let always = [track.quality().name().into(), Cell::Whole(track.hits.into())];
    let state = state_cells(track.perigee, |i, j| track.covariance_of(i, j)).map(Cell::Single);
    let fit = [Cell::Single(track.chi2), Cell::Whole(track.ndf.into())].into_iter().chain(state);
    let fit = fit.map(|cell| if track.is_fitted() { cell } else { Cell::Null });
    name.map(Cell::from).into_iter().chain(always).chain(fit)
}

/// Each hit has its row, with or without a state.
pub(super) fn state_rows([event, track]: Name, hits: &[Hit], states: &[HitState]) -> Vec<Cell> {
    let mut rows = Vec::new();
    for (index, hit) in hits.iter().enumerate() {
        rows.extend([event, track, hit.id].map(Cell::from));
        let state = states.get(index);
        let parameters =
            std::array::from_fn(|k| state.map_or(0.0, |own| own.smoothed.parameters[k] as f32));
        let covariance = |i, j| state.map_or(0.0, |own| own.smoothed.covariance[(i, j)] as f32);
        rows.extend(state_cells(parameters, covariance).map(|x| Cell::from(state.map(|_| x))));
        for residual in state.map_or([None; 2], |own| own.residuals) {
            rows.extend([0, 1].map(|k| Cell::from(residual.map(|both| both[k] as f32))));
        }
    }
    rows
}

pub(super) fn cluster_rows(geometry: &Geometry, event: u64, clusters: &[Cluster]) -> Vec<Cell> {
    let mut rows = Vec::new();
    for Cluster { hit, cells, size: [across, along], value, .. } in clusters {
        rows.extend([event, hit.id, geometry.id_of(hit.module)].map(Cell::from));
        let numbers = hit.local.into_iter().chain(hit.variance).chain([*value]);
        rows.extend(numbers.map(|number| Cell::Single(number as f32)));
        rows.extend([(*cells).into(), (*across).into(), (*along).into()].map(Cell::Whole));
    }
    rows
}

/// The positions above a diagonal, row by row.
fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..5).flat_map(|i| (i + 1..5).map(move |j| (i, j)))
}

fn state_names(names: [&str; 5]) -> String {
    let own = ["", "sigma_"].into_iter().flat_map(|prefix| names.map(|n| format!("{prefix}{n}")));
    Vec::from_iter(own.chain(pairs().map(|(i, j)| format!("cov_{}_{}", names[i], names[j]))))
        .join(",")
}

fn state_cells(
    parameters: [f32; 5],
    covariance: impl Fn(usize, usize) -> f32,
) -> impl Iterator<Item = f32> {
    let sigmas: [f32; 5] = std::array::from_fn(|k| covariance(k, k).sqrt());
    parameters.into_iter().chain(sigmas).chain(pairs().map(move |(i, j)| covariance(i, j)))
}

pub(crate) fn name_of(listing: Listing, format: TableFormat) -> String {
    format!("{}.{}", listing.stem(), format.extension())
}

pub(crate) fn all_tables() -> impl Iterator<Item = (Listing, TableFormat)> {
    let formats = [TableFormat::Csv, TableFormat::Parquet];
    Listing::ALL.into_iter().flat_map(move |listing| formats.map(|format| (listing, format)))
}

/// The name of each table that a reconstruction may write.
pub(crate) fn table_names() -> impl Iterator<Item = String> {
    all_tables().map(|(listing, format)| name_of(listing, format))
}
