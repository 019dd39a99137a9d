//! The chain's fit in single precision, with a track in each SIMD lane.

use gainsmith_formulas::ckf::fit::fit_track;
use gainsmith_formulas::ckf::tables::Tables;
use gainsmith_formulas::lanes::{
    Index, Job, Lanewise, MAX_LANES, Mask, Operations, Real, gather, in_lanes, splat,
};
use gainsmith_formulas::track::{Hit, Track};
use gainsmith_formulas::vector::Vec3;
use gainsmith_physics::units::TESLA;
use gainsmith_physics::{Field, Vector3};
use rayon::prelude::*;

use crate::ckf;
use crate::rounding::rounded_vector;

/// The tracks of one task.
const TRACKS: usize = 8 * MAX_LANES;

/// The work on some tracks.
pub(super) struct Fits<'a> {
    pub tables: &'a Tables<'a>,
    pub field: &'a Field,
    pub hits: &'a [Hit],
    pub track_hits: &'a [u32],
    pub rows: &'a mut [Track],
}

/// Fits each row once, from the start that it holds, on all of rayon's threads.
pub(crate) fn fit_rows(
    tables: &ckf::Tables,
    field: &Field,
    hits: &[Hit],
    track_hits: &[u32],
    rows: &mut [Track],
) {
    let tables = &tables.view();
    rows.par_chunks_mut(TRACKS)
        .for_each(|rows| in_lanes(Fits { tables, field, hits, track_hits, rows }));
}

impl Job for Fits<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Real>(self) {
        // Tracks of one length end together.
        let mut order = Vec::from_iter(0..self.rows.len() as u32);
        order.sort_by_key(|&row| self.rows[row as usize].hits);
        for batch in order.chunks(S::LANES) {
            let mut track: Track<S> = gather(self.rows, gather(batch, S::Index::lanes()));
            let is_used = S::Index::lanes().below(batch.len() as u32);
            fit_track(
                self.tables,
                &Sampled(self.field),
                self.hits,
                self.track_hits,
                &mut track,
                is_used,
            );
            batch
                .iter()
                .enumerate()
                .for_each(|(lane, &row)| self.rows[row as usize] = track.lane(lane));
        }
    }
}

/// A field in double precision, which is sampled lane by lane.
struct Sampled<'a>(&'a Field);

impl Sampled<'_> {
    fn value(&self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        let tesla = self.0.at(&Vector3::new(x, y, z).cast());
        rounded_vector(tesla.unwrap_or(Vector3::repeat(f64::NAN)) * TESLA)
    }
}

impl<S: Real> gainsmith_formulas::field::Field<S> for Sampled<'_> {
    fn is_along_z(&self) -> bool {
        self.0.is_along_z()
    }

    #[inline(always)]
    fn at(&self, mask: S::Mask, point: Vec3<S>) -> Vec3<S> {
        if let Field::Uniform(_) = self.0 {
            return splat(&self.value(point.lane(0)));
        }
        let mut values = [Vec3 { x: 0.0, y: 0.0, z: 0.0 }; MAX_LANES];
        for (lane, value) in values[..S::LANES].iter_mut().enumerate() {
            let one = point.lane(lane);
            if mask.bits() >> lane & 1 == 1 && (one.x + one.y + one.z).is_finite() {
                *value = self.value(one);
            }
        }
        gather(&values, S::Index::lanes())
    }
}
