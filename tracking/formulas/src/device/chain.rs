//! Several events on their way through the chain.
//!
//! Whatever a stage makes, it places by an atomic counter. A counter goes on past its buffer's room while nothing more is
//! written, so that the host can see how much room the batch needs, and run it again.
#![allow(missing_docs, reason = "most buffers are named after their elements")]

use bytemuck::{Pod, Zeroable};

use crate::capacities::{MAX_DOUBLETS, MAX_TRIPLETS, SEEDING_ROUNDS};
use crate::ckf::ambiguity::AMBIGUITY_ROUNDS;
use crate::ckf::hits::{Entry, MODULE_STARTS, Occupancy};
use crate::ckf::replay::{GROUPS, Seed};
use crate::ckf::search::Candidate;
use crate::ckf::tables as ckf;
use crate::device::clustering::Clustering;
use crate::device::generic_fit::GenericFit;
use crate::field::FieldNode;
use crate::lanes::{Buffer, Device};
use crate::pass::Pass;
use crate::seeding::doublet::Doublet;
use crate::seeding::graph::{Link, Node};
use crate::seeding::grid::{COLUMNS, ROW_STARTS, ROWS, SECTOR_ROWS};
use crate::seeding::point::{Place, Point};
use crate::seeding::search::Path;
use crate::seeding::tables as seeding;
use crate::surface::{Edges, Surface};
use crate::track::{Hit, Row};
use crate::vertices::approach::Approach;
use crate::vertices::slab::Slab;

/// A point's doublets are sorted into so many buckets, by where along the beam they point.
pub const BUCKETS: usize = 14;
/// The threads that work on one seed of a lone event.
const LONE_TEAM: u32 = 4;
/// The threads that follow one seed where other events fill the device.
const BUSY_TEAM: u32 = 1;

/// The sums of the stages' times.
pub const BINNING: usize = 0;
pub const DOUBLETS: usize = 1;
pub const CONNECTION: usize = 2;
pub const NTUPLETS: usize = 3;
pub const FOLLOWING: usize = 4;
pub const AMBIGUITY: usize = 5;
pub const FIT: usize = 6;
pub const VERTICES: usize = 7;

/// The tables of the seeding and of the CKF.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Detector {
    pub pixel_surfaces: Buffer<Surface>,
    pub pixel_layers: Buffer<seeding::Layer>,
    pub pairs: Buffer<seeding::Pair>,
    pub surfaces: Buffer<Surface>,
    pub edges: Buffer<Edges>,
    pub conditions: Buffer<ckf::Condition>,
    pub layers: Buffer<ckf::Layer>,
    pub x0: Buffer<f32>,
    pub cell_starts: Buffer<u32>,
    pub footprints: Buffer<ckf::Footprint>,
    pub footprint_modules: Buffer<u32>,
    pub field: Buffer<FieldNode>,
    /// The present pass.
    pub pass: Pass,
    pub settings: ckf::Settings,
    /// The most layers that any pass bins.
    pub most_layers: u32,
    pub padding: u32,
}

/// The elements that there is room for, in the buffers whose size the hits alone do not give.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Room {
    pub doublets: u64,
    pub nodes: u64,
    pub links: u64,
    pub seeds: u64,
    pub seed_hits: u64,
    /// The hits of one track.
    pub trail: u64,
}

/// What one pass counts, or one search for loopers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PassCounters {
    /// The room that it takes.
    pub needed: Room,
    pub doublets_tried: u64,
    pub triplets_tried: u64,
    pub points: u32,
    pub entries: u32,
    /// The nodes that join in each round.
    pub roots: [u32; SEEDING_ROUNDS as usize],
    /// The paths that bid in it.
    pub paths: [u32; SEEDING_ROUNDS as usize],
    /// Those that win.
    pub winners: [u32; SEEDING_ROUNDS as usize],
    /// The seeds of each group.
    pub groups: [u32; GROUPS as usize],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counters {
    pub seeds: seeding::Counts,
    pub tracks: ckf::Counts,
    pub pass: PassCounters,
    /// The most room that an earlier pass took.
    pub needed_before: Room,
    /// 1 if an earlier pass was too dense.
    pub was_too_dense: u32,
    /// The length of the list of the tracks' hits. A looper's first hits stand in it twice.
    pub listed_hits: u32,
    /// The rows among which loopers are sought: the first, and the one after the last.
    pub looper_rows: [u32; 2],
    pub crossings: u64,
}

/// Where a hit goes among the points and among the entries.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Ranks {
    /// Its bin, or `NONE` if it is no pixel hit.
    pub bin: u32,
    pub in_bin: u32,
    pub stripe: u32,
    pub in_stripe: u32,
}

/// Where a point's doublets stand.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct DoubletRange {
    pub starts: [u32; BUCKETS + 1],
    /// The largest among them.
    pub inverse_length: f32,
}

/// A doublet, as its outer point has it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct InwardDoublet {
    pub doublet: Doublet,
    pub inner: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Batch {
    pub detector: Detector,
    pub count: Buffer<Counters>,
    /// Where each event's hits begin, and their end. A track counts its hits from its event's first.
    pub starts: Buffer<u32>,
    pub hits: Buffer<Hit>,
    /// For each hit, whether a track has it.
    pub used: Buffer<u8>,

    pub bin_starts: Buffer<u32>,
    pub sectors: Buffer<u32>,
    pub module_starts: Buffer<u32>,
    pub occupancies: Buffer<Occupancy>,
    pub ranks: Buffer<Ranks>,
    pub entries: Buffer<Entry>,
    pub entry_hits: Buffer<u32>,
    pub points: Buffer<Point>,
    /// The places of the points once more, side by side for the search for doublets.
    pub places: Buffer<Place>,
    pub point_events: Buffer<u32>,

    pub ranges: Buffer<DoubletRange>,
    pub doublets: Buffer<InwardDoublet>,
    /// For each doublet: first its outer point, and once it is connected its node or `NONE`.
    pub doublet_nodes: Buffer<u32>,
    pub nodes: Buffer<Node>,
    pub links: Buffer<Link>,
    /// For each node, whether one further out links to it: before the selector, and after it.
    pub continued: Buffer<[u8; 2]>,
    pub roots: Buffer<u32>,
    /// The paths that bid, in the even rounds and in the odd.
    pub paths: [Buffer<Path>; 2],
    pub winners: Buffer<Path>,
    pub point_bids: Buffer<u64>,
    pub taken: Buffer<u8>,
    pub seeds: Buffer<Seed>,
    pub seed_hits: Buffer<u32>,
    /// For each seed: its group, and its place in that.
    pub seed_ranks: Buffer<[u32; 2]>,
    pub sorted_seeds: Buffer<Seed>,

    pub candidates: Buffer<Candidate>,
    /// Three trails for each seed.
    pub trails: Buffer<u32>,
    /// The bids for each hit, in the even rounds and in the odd.
    pub hit_bids: [Buffer<u64>; 2],
    pub rows: Buffer<Row>,
    pub track_hits: Buffer<u32>,
    pub approaches: Buffer<Approach>,
    /// The slabs of each event in turn.
    pub slabs: Buffer<Slab>,
    pub generic: GenericFit,
    pub clustering: Clustering,

    pub room: Room,
    pub events: u32,
    pub hit_count: u32,
    /// The threads that follow one seed, where the device has teams.
    pub team_size: u32,
    /// 1 if a classifier selects the triplets.
    pub selects_triplets: u32,
    /// 1 if one selects the finished tracks.
    pub selects_tracks: u32,
    /// The passes and the searches for loopers that have begun.
    pub step: u32,
}

impl Room {
    /// The larger of both in each buffer.
    pub fn joined(&self, other: &Self) -> Self {
        Self {
            doublets: self.doublets.max(other.doublets),
            nodes: self.nodes.max(other.nodes),
            links: self.links.max(other.links),
            seeds: self.seeds.max(other.seeds),
            seed_hits: self.seed_hits.max(other.seed_hits),
            trail: self.trail.max(other.trail),
        }
    }
}

impl Counters {
    /// Whether a lone event is refused. A batch of several is taken apart.
    pub fn is_too_dense(&self) -> bool {
        self.was_too_dense != 0
            || self.pass.doublets_tried > MAX_DOUBLETS
            || self.pass.triplets_tried > MAX_TRIPLETS
    }

    /// Keeps what the host must know of a pass, and clears the rest for the next.
    pub fn end_pass(&mut self) {
        self.needed_before = self.needed_before.joined(&self.pass.needed);
        self.was_too_dense = self.is_too_dense() as u32;
        self.pass = PassCounters::zeroed();
    }
}

impl Batch {
    pub fn row_count(&self) -> u32 {
        self.events * self.detector.pass.seeding.layers * ROWS
    }

    pub fn sector_count(&self) -> u32 {
        self.row_count() / SECTOR_ROWS * COLUMNS
    }

    pub fn module_count(&self) -> u32 {
        self.events * self.detector.settings.modules
    }

    /// A track has three hits or more, and shares none.
    pub fn most_tracks(&self) -> u64 {
        self.hit_count as u64 / 3
    }

    /// Asks for the room that so many hits take at a pile-up of 200, so that such a batch need not run twice.
    pub fn expect(&mut self, hits: u64) {
        self.room.doublets = self.room.doublets.max(20 * hits);
        self.room.nodes = self.room.nodes.max(4 * hits);
        self.room.links = self.room.links.max(4 * hits);
        self.room.seeds = self.room.seeds.max(hits / 12);
        self.room.seed_hits = self.room.seed_hits.max(hits);
        self.room.trail = self.room.trail.max(32);
    }

    /// Sizes every buffer for so many events and hits. `is_alone` says that nothing else is in flight on the device.
    pub fn reserve(
        &mut self,
        device: &mut impl Device<Self>,
        events: u32,
        hit_count: u32,
        is_alone: bool,
    ) {
        self.events = events;
        self.step = 0;
        self.detector.pass.seeding.layers = self.detector.most_layers;
        self.hit_count = hit_count;
        self.team_size = if is_alone && events == 1 { LONE_TEAM } else { BUSY_TEAM };
        let all = hit_count as u64;
        self.expect(all);

        let (room, bins, sectors) =
            (self.room, (self.row_count() * ROW_STARTS) as u64, self.sector_count() as u64);
        let (modules, tracks) = (self.module_count() as u64, self.most_tracks());
        device.reserve(&mut self.count, 1);
        device.reserve(&mut self.used, all);
        device.reserve(&mut self.bin_starts, bins);
        device.reserve(&mut self.sectors, sectors);
        device.reserve(&mut self.module_starts, modules * MODULE_STARTS as u64);
        device.reserve(&mut self.occupancies, modules);
        device.reserve(&mut self.ranks, all);
        device.reserve(&mut self.entries, all);
        device.reserve(&mut self.entry_hits, all);
        device.reserve(&mut self.points, all);
        device.reserve(&mut self.places, all);
        device.reserve(&mut self.point_events, all);
        device.reserve(&mut self.ranges, all);
        device.reserve(&mut self.doublets, room.doublets);
        device.reserve(&mut self.doublet_nodes, room.doublets);
        device.reserve(&mut self.nodes, room.nodes);
        device.reserve(&mut self.links, room.links);
        device.reserve(&mut self.continued, room.nodes);
        device.reserve(&mut self.roots, room.nodes);
        device.reserve(&mut self.winners, room.nodes);
        device.reserve(&mut self.point_bids, all);
        device.reserve(&mut self.taken, all);
        device.reserve(&mut self.seeds, room.seeds);
        device.reserve(&mut self.seed_hits, room.seed_hits);
        device.reserve(&mut self.seed_ranks, room.seeds);
        device.reserve(&mut self.sorted_seeds, room.seeds);
        device.reserve(&mut self.candidates, room.seeds);
        device.reserve(&mut self.trails, 3 * room.seeds * room.trail);
        device.reserve(&mut self.rows, tracks);
        device.reserve(&mut self.track_hits, 2 * all);
        for parity in 0..2 {
            device.reserve(&mut self.paths[parity], room.nodes);
            device.reserve(&mut self.hit_bids[parity], all);
        }
    }

    /// Whether the batch had enough room. Where it had not, that grows to a quarter more than it needed.
    pub fn had_room(&mut self, count: &Counters) -> bool {
        let (room, needed) = (&mut self.room, count.needed_before.joined(&count.pass.needed));
        suffices(&mut room.doublets, needed.doublets)
            & suffices(&mut room.nodes, needed.nodes)
            & suffices(&mut room.links, needed.links)
            & suffices(&mut room.seeds, needed.seeds)
            & suffices(&mut room.seed_hits, needed.seed_hits)
            & suffices(&mut room.trail, needed.trail)
    }

    /// From the cells of a lone event to its hits.
    pub fn cluster(&self, device: &mut impl Device<Self>) {
        device.run("clear_runs", self, 0);
        device.run("count_cells", self, 0);
        device.run("place_runs", self, 0);
        device.run("fill_runs", self, 0);
        device.run("sort_cells", self, 0);
        device.run("make_clusters", self, 0);
    }

    /// Widens the errors of so many hits by their modules' misalignment. It is done once, however often the batch is run.
    pub fn allow_for_misalignment(&mut self, device: &mut impl Device<Self>, hit_count: u32) {
        self.hit_count = hit_count;
        if self.detector.settings.is_misaligned != 0 {
            device.run("widen_hits", self, 0);
        }
    }

    /// From hits to tracks in so many passes. They are then fitted by `fit` or by a generic kernel.
    pub fn find_tracks(&mut self, device: &mut impl Device<Self>, passes: &[Pass], count: u32) {
        for number in 0..count {
            let pass = &passes[number as usize];
            self.seed(device, pass);
            self.follow(device);
            if pass.ends_with_loopers != 0 {
                self.follow_loopers(device);
            }
        }
    }

    /// Begins a pass, and goes from the hits that are left to its n-tuplets.
    pub fn seed(&mut self, device: &mut impl Device<Self>, pass: &Pass) {
        self.detector.pass = *pass;
        self.detector.settings.pass = pass.ckf;
        self.bin(device);
        device.run("make_doublets", self, 0);
        device.run("connect", self, 0);
        device.run("join_links", self, 0);
        device.lap(DOUBLETS);
        if self.thins_links() {
            device.run("select_links", self, 0);
        }
        device.lap(CONNECTION);
        for round in 0..SEEDING_ROUNDS {
            if round < 2 {
                device.run("list_roots", self, round);
            }
            device.run("propose", self, round);
            device.run("settle", self, round);
            device.run("make_seeds", self, round);
        }
        device.lap(NTUPLETS);
    }

    /// Whether a classifier selects the triplets of the present pass. It knows only those of the first.
    pub fn thins_links(&self) -> bool {
        self.selects_triplets != 0 && self.detector.pass.is_first()
    }

    fn bin(&mut self, device: &mut impl Device<Self>) {
        device.run("clear_bins", self, 0);
        device.run("count_hits", self, 0);
        device.run("place_bins", self, 0);
        device.run("fill_bins", self, 0);
        device.lap(BINNING);
        self.step += 1;
    }

    fn follow(&self, device: &mut impl Device<Self>) {
        device.run("sort_seeds", self, 0);
        device.run("follow_seeds", self, 0);
        device.lap(FOLLOWING);
        for round in 0..AMBIGUITY_ROUNDS {
            device.run("resolve_ambiguities", self, round);
        }
        device.lap(AMBIGUITY);
    }

    /// It bins no points, since it makes no seeds.
    fn follow_loopers(&mut self, device: &mut impl Device<Self>) {
        self.detector.pass.seeding.layers = 0;
        self.bin(device);
        device.run("list_loopers", self, 0);
        device.run("follow_loopers", self, 0);
        for round in 0..AMBIGUITY_ROUNDS {
            device.run("resolve_loopers", self, round);
        }
        device.lap(FOLLOWING);
    }

    /// Whether the tables are for electrons.
    pub fn fits_electrons(&self) -> bool {
        self.detector.settings.radiation > 0.0
    }

    /// The chain's own fit.
    pub fn fit(&self, device: &mut impl Device<Self>) {
        if self.fits_electrons() {
            device.run("fit_electrons", self, 0);
        } else {
            device.run("fit_tracks", self, 0);
        }
        device.lap(FIT);
    }

    /// Leaves no hits to the fitted tracks that the selector rejects.
    pub fn select_tracks(&self, device: &mut impl Device<Self>) {
        if self.selects_tracks != 0 {
            device.run("select_tracks", self, 0);
        }
    }

    pub fn slab_count(&self) -> u32 {
        self.events * self.detector.settings.slabs
    }

    /// Sizes the buffers of the search for vertices among so many tracks.
    pub fn reserve_vertices(&mut self, device: &mut impl Device<Self>, tracks: u64) {
        let slabs = self.slab_count() as u64;
        device.reserve(&mut self.approaches, tracks);
        device.reserve(&mut self.slabs, slabs);
    }

    /// From at most so many fitted tracks to their primary vertices.
    pub fn find_vertices(&mut self, device: &mut impl Device<Self>, tracks: u64) {
        self.reserve_vertices(device, tracks);
        device.run("approach_beam", self, 0);
        device.run("search_slabs", self, 0);
        device.run("choose_vertices", self, 0);
        device.lap(VERTICES);
    }

    /// Lays out so many tracks with so many hits for a generic kernel. Each also crosses the perigee and the beam pipe.
    pub fn prepare_generic_fit(
        &mut self,
        device: &mut impl Device<Self>,
        tracks: u32,
        their_hits: u32,
    ) {
        self.generic.reserve(device, tracks, their_hits + 2 * tracks);
        device.run("prepare_tracks", self, 0);
    }

    /// Takes a generic kernel's results into the rows.
    pub fn collect_generic_fit(&self, device: &mut impl Device<Self>) {
        device.run("collect_fits", self, 0);
        device.lap(FIT);
    }
}

fn suffices(room: &mut u64, needed: u64) -> bool {
    let is_enough = needed <= *room;
    if !is_enough {
        *room = needed + needed / 4;
    }
    is_enough
}
