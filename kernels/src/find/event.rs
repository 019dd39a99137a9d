//! An event as `event.cuh` has it, and what comes back of it.

use bytemuck::{Pod, Zeroable};
use gainsmith_device::{Layout, shared};
use gainsmith_reco::tables::{Cuts, Layer, Module, Pair, Pixel, Tables};
use gainsmith_reco::{Counts, MAX_CROWDED_TRIPLETS, MAX_DOUBLETS, Ntuplet, Overflow};

/// The most words of n-tuplets for each pixel hit.
pub(super) const WORDS_PER_PIXEL: usize = 7;

/// The number of elements for which each array has room whose size the hits alone do not give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Capacities {
    doublets: u32,
    links: u32,
    roots: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RawTables {
    /// The addresses of the modules, the layers and the pairs.
    pub modules: [u64; 3],
    cuts: Cuts,
    layer_count: u32,
    pad: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RawEvent {
    pub detector: RawTables,
    /// The address of each of the [`arrays`](Self::arrays), of which this is the first.
    pub pixels: [u64; ARRAYS],
    pub room: Capacities,
    pub pixel_count: u32,
}

pub(super) const ARRAYS: usize = 14;
/// The positions among the arrays of those that the host writes or reads.
pub(super) const PIXELS: usize = 0;
pub(super) const COUNTERS: usize = 1;
pub(super) const FOUND: usize = 9;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Counters {
    pub made: Counts,
    doublets_tried: u64,
    crowded_triplets_tried: u64,
    links: u64,
    roots: u64,
    pub words: u64,
}

/// The structs that only C++ reads, whose sizes Rust allocates.
const PLACE: Layout = opaque("gainsmith::find::place", 8);
const POINT: Layout = opaque("gainsmith::find::point", 48);
const FAN: Layout = opaque("gainsmith::find::fan", 72);
const DOUBLET: Layout = opaque("gainsmith::find::doublet", 16);
const NODE: Layout = opaque("gainsmith::find::node", 12);
const ROOT: Layout = opaque("gainsmith::find::root", 24);
/// The bins of a layer, and its sectors.
const BINS: usize = 256 * 33;
const SECTORS: usize = 8 * 32;

pub(super) const LAYOUTS: &[Layout] = &[
    shared!(Module = "gainsmith::find::module", 48, { origin: 0, u: 12, v: 24, radius: 36, shape: 40, layer: 44 }),
    shared!(Layer = "gainsmith::find::layer", 64, { is_barrel: 0, extent: 4, depth: 12, bend: 20, scattering: 24, pairs: 56 }),
    shared!(Pair = "gainsmith::find::pair", 24, { inner: 0, inner_window: 4, outer_window: 12, max_z0: 20 }),
    shared!(Cuts = "gainsmith::find::cut_values", 32, {
        max_curvature: 0, max_d0: 4, max_z0: 8, beam_variance: 12, max_chi2: 20, hole_cost: 24, min_score: 28
    }),
    shared!(Pixel = "gainsmith::find::pixel", 24, { hit: 0, module: 4, local: 8, variance: 16 }),
    shared!(Counts = "gainsmith::find::counts", 80, {
        pixel_hits: 0, doublets: 8, triplets: 16, fishbone_early: 24, ntuplets: 32, duplicates: 40, shared_hits: 48,
        undecided: 56, tracks: 64, fishbone_late: 72
    }),
    shared!(Counters = "gainsmith::find::counters", 120, {
        made: 0, doublets_tried: 80, crowded_triplets_tried: 88, links: 96, roots: 104, words: 112
    }),
    shared!(Capacities = "gainsmith::find::capacities", 12, { doublets: 0, links: 4, roots: 8 }),
    shared!(RawTables = "gainsmith::find::tables", 64, { modules: 0, cuts: 24, layer_count: 56 }),
    shared!(RawEvent = "gainsmith::find::event", 192, { detector: 0, pixels: 64, room: 176, pixel_count: 188 }),
    PLACE,
    POINT,
    FAN,
    DOUBLET,
    NODE,
    ROOT,
];

/// Has the C++ compiler check the numbers that both sides use.
pub(super) fn constants() -> String {
    let rounds = gainsmith_reco::ROUNDS;
    format!(
        "namespace gainsmith::find {{ static_assert(rows * (columns + 1) == {BINS} && rows / sector_rows * columns == {SECTORS} \
         && words_per_pixel == {WORDS_PER_PIXEL} && rounds == {rounds} && max_doublets == {MAX_DOUBLETS} \
         && max_crowded_triplets == {MAX_CROWDED_TRIPLETS}, \"Rust has other constants\"); }}"
    )
}

const fn opaque(twin: &'static str, size: usize) -> Layout {
    Layout { twin, size, offsets: &[] }
}

impl RawEvent {
    /// Without hits, room or addresses.
    pub fn new(tables: &Tables) -> Self {
        let detector = RawTables {
            modules: [0; 3],
            cuts: tables.cuts,
            layer_count: tables.layers.len() as u32,
            pad: 0,
        };
        Self { detector, ..Self::zeroed() }
    }

    /// The bytes of each, in the order of `event.cuh`, with room for so many pixels.
    pub fn arrays(&self, pixels: usize) -> [usize; ARRAYS] {
        let layers = self.detector.layer_count as usize;
        let [doublets, links, roots] =
            bytemuck::cast::<_, [u32; 3]>(self.room).map(|count| count as usize);
        [
            pixels * size_of::<Pixel>(),
            size_of::<Counters>(),
            layers * BINS * 4,
            layers * SECTORS * 4,
            pixels * PLACE.size,
            pixels * POINT.size,
            pixels * FAN.size,
            pixels * 8,
            pixels * 4,
            pixels * WORDS_PER_PIXEL * 4,
            doublets * DOUBLET.size,
            doublets * NODE.size,
            links * 4,
            roots * ROOT.size,
        ]
    }
}

impl Counters {
    /// Whether the event had enough room. If it had not, `room` grows to a quarter more than it needed.
    pub fn fit_into(&self, room: &mut Capacities) -> Result<bool, Overflow> {
        if self.doublets_tried > MAX_DOUBLETS {
            return Err(Overflow::Doublets);
        }
        if self.crowded_triplets_tried > MAX_CROWDED_TRIPLETS {
            return Err(Overflow::Triplets);
        }
        let before = *room;
        let needs = [
            (&mut room.doublets, self.made.doublets),
            (&mut room.links, self.links),
            (&mut room.roots, self.roots),
        ];
        for (capacity, needed) in
            needs.into_iter().filter(|(capacity, needed)| *needed > u64::from(**capacity))
        {
            *capacity = u32::try_from(needed + needed / 4).unwrap_or(u32::MAX);
        }
        Ok(*room == before)
    }
}

/// From the words of `event::found`.
pub(super) fn ntuplets(mut words: &[u32]) -> Vec<Ntuplet> {
    let next = || {
        let ([count, score], rest) = words.split_first_chunk()?;
        let hits;
        (hits, words) = rest.split_at_checked(*count as usize)?;
        Some(Ntuplet { hits: hits.to_vec(), score: f32::from_bits(*score) })
    };
    std::iter::from_fn(next).collect()
}
