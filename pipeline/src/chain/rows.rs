//! The tables of a reconstruction: their columns, and a track's rows in each.

use gainsmith_events::{Geometry, Hit, Truth};
use gainsmith_files::columnar::{Cell, TableFormat, Type};
use gainsmith_reco::{Cluster, HitState, PassKind, PrimaryVertex, Track};

const PERIGEE: [&str; 5] = ["d0", "z0", "phi", "theta", "qop"];
const LOCAL: [&str; 5] = ["loc0", "loc1", "phi", "theta", "qop"];

/// The event's number and the track's.
type Key = [u64; 2];

/// A table that a reconstruction may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TrackTable {
    TrackHits,
    Tracks,
    TrackStates,
    Clusters,
    Vertices,
    /// The tracks again in ColliderML's layout, which has a row of lists for each event.
    ColliderMl,
}

/// What a reconstruction may write beside its tracks and their hits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    /// Whether to write the table of states.
    pub states: bool,
    /// Whether `track_hits` has a column for each hit's side of its wire.
    pub sides: bool,
    /// Whether `tracks` has the columns of electrons.
    pub electrons: bool,
    /// Whether to write the table of vertices, and a column for each track's.
    pub vertices: bool,
    /// Whether `tracks` names the pass that found each.
    pub passes: bool,
    /// Whether to write the tracks in ColliderML's layout too.
    pub colliderml: bool,
}

impl TrackTable {
    pub const ALL: [Self; 6] = [
        Self::TrackHits,
        Self::Tracks,
        Self::TrackStates,
        Self::Clusters,
        Self::Vertices,
        Self::ColliderMl,
    ];

    /// Its format where the user has asked for this one. Only Parquet has lists.
    pub fn format(self, asked: TableFormat) -> TableFormat {
        if self == Self::ColliderMl { TableFormat::Parquet } else { asked }
    }

    pub fn file_name(self, format: TableFormat) -> String {
        let stem =
            ["track_hits", "tracks", "track_states", "clusters", "vertices", "colliderml_tracks"]
                [self as usize];
        format!("{stem}.{}", self.format(format).extension())
    }

    pub fn columns(self, extras: Extras) -> Vec<(String, Type)> {
        use Type::{Identifier, Integer, List, Single, Text};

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
            Self::Vertices => &[
                ("event,vertex", Integer),
                ("x,y,z,sigma_x,sigma_y,sigma_z", Single),
                ("tracks", Integer),
                ("sum_pt2", Single),
            ],
            Self::ColliderMl => &[
                ("event_id", Integer),
                ("d0,z0,phi,theta,qop", List(&Single)),
                ("majority_particle_id", List(&Identifier)),
                ("hit_ids", List(&List(&Integer))),
                ("track_id", List(&Integer)),
            ],
        };
        let optional = [
            (("fit", Text), extras.electrons),
            (("radiated", Single), extras.electrons),
            (("vertex", Integer), extras.vertices),
            (("pass", Text), extras.passes),
        ];
        let more = optional
            .iter()
            .filter(|(_, is_there)| self == Self::Tracks && *is_there)
            .map(|(group, _)| group);
        let named = groups
            .iter()
            .chain(more)
            .flat_map(|&(names, kind)| names.split(',').map(move |n| (n, kind)));
        named.map(|(name, kind)| (name.to_owned(), kind)).collect()
    }
}

pub(super) fn hit_rows(
    [event, track]: Key,
    hits: &[Hit],
    extras: Extras,
) -> impl Iterator<Item = Cell> {
    hits.iter().flat_map(move |hit| {
        let side = extras.sides.then(|| Cell::Whole(hit.local[0].signum() as i128));
        [event, track, hit.id].map(Cell::from).into_iter().chain(side)
    })
}

/// A track that has no fit gets empty cells for the fit's results.
pub(super) fn track_row(key: Key, track: &Track, extras: Extras) -> impl Iterator<Item = Cell> {
    let always = [gainsmith_reco::Quality::of(track).name().into(), Cell::Whole(track.hits.into())];
    let state = state_cells(track.perigee, |i, j| track.covariance_of(i, j)).map(Cell::Single);
    let fit = [Cell::Single(track.chi2), Cell::Whole(track.ndf.into())].into_iter().chain(state);
    let fit = fit.map(|cell| if track.is_fitted() { cell } else { Cell::Null });
    let radiated = track.is_corrected().then_some(track.radiated);
    let of_electron =
        [if radiated.is_some() { "network" } else { "plain" }.into(), radiated.into()];
    let vertex = if track.has_vertex() { Cell::Whole(track.vertex.into()) } else { Cell::Null };
    let more = of_electron.into_iter().filter(move |_| extras.electrons);
    key.map(Cell::from)
        .into_iter()
        .chain(always)
        .chain(fit)
        .chain(more)
        .chain(extras.vertices.then_some(vertex))
        .chain(extras.passes.then(|| PassKind::of(track).name().into()))
}

/// An event's row in ColliderML's layout. A track without a fit has nulls for its parameters. One that is of no particle,
/// or whose truth is unknown, has the largest id, as in ACTS.
pub(super) fn colliderml_row(
    event: u64,
    keys: &[Key],
    (tracks, hits): (&[Track], &[Vec<Hit>]),
    truth: Option<&Truth>,
) -> impl Iterator<Item = Cell> {
    let parameter = |k: usize| {
        tracks.iter().map(|track| track.is_fitted().then_some(track.perigee[k]).into()).collect()
    };
    let ids = || hits.iter().map(|hits| hits.iter().map(|hit| hit.id));
    let particles =
        ids().map(|ids| truth.and_then(|truth| truth.majority_id(ids)).unwrap_or(u64::MAX).into());
    let hit_ids = ids().map(|ids| Cell::List(ids.map(Cell::from).collect()));
    let others = [
        particles.collect(),
        hit_ids.collect(),
        keys.iter().map(|&[_, track]| track.into()).collect(),
    ];
    [event.into()]
        .into_iter()
        .chain([0, 1, 2, 3, 4].map(parameter).into_iter().chain(others).map(Cell::List))
}

pub(super) fn vertex_rows(event: u64, vertices: &[PrimaryVertex]) -> impl Iterator<Item = Cell> {
    vertices.iter().zip(0..).flat_map(move |(PrimaryVertex { fit, tracks, sum_pt2 }, number)| {
        let place = fit.position.into_iter().chain(fit.sigmas).map(Cell::Single);
        let sums = [Cell::Whole((*tracks).into()), Cell::Single(*sum_pt2 as f32)];
        [event, number].map(Cell::from).into_iter().chain(place).chain(sums)
    })
}

/// Each hit has its row, with or without a state.
pub(super) fn state_rows([event, track]: Key, hits: &[Hit], states: &[HitState]) -> Vec<Cell> {
    let mut rows = Vec::new();
    for (index, hit) in hits.iter().enumerate() {
        rows.extend([event, track, hit.id].map(Cell::from));
        let state = states.get(index);
        let smoothed = state.map(|state| &state.smoothed);
        let parameters = std::array::from_fn(|k| smoothed.map_or(0.0, |s| s.parameters[k] as f32));
        let covariance = |i, j| smoothed.map_or(0.0, |s| s.covariance[(i, j)] as f32);
        rows.extend(state_cells(parameters, covariance).map(|x| Cell::from(state.map(|_| x))));
        for residual in state.map_or([None; 2], |state| state.residuals) {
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
    let sigmas = names.map(|name| format!("sigma_{name}"));
    let covariances = pairs().map(|(i, j)| format!("cov_{}_{}", names[i], names[j]));
    [names.join(","), sigmas.join(","), Vec::from_iter(covariances).join(",")].join(",")
}

fn state_cells(
    parameters: [f32; 5],
    covariance: impl Fn(usize, usize) -> f32,
) -> impl Iterator<Item = f32> {
    let sigmas: [f32; 5] = std::array::from_fn(|k| covariance(k, k).sqrt());
    parameters.into_iter().chain(sigmas).chain(pairs().map(move |(i, j)| covariance(i, j)))
}

/// Each table in each format.
pub(crate) fn all_tables() -> impl Iterator<Item = (TrackTable, TableFormat)> {
    let formats = [TableFormat::Csv, TableFormat::Parquet];
    TrackTable::ALL
        .into_iter()
        .flat_map(move |table| formats.map(|format| (table, format)))
        .filter(|&(table, format)| table.format(format) == format)
}
