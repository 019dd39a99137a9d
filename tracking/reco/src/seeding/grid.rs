//! Bins an event's pixel hits.

use bytemuck::Zeroable;
use gainsmith_formulas::lanes::MAX_LANES;
use gainsmith_formulas::math::NONE;
use gainsmith_formulas::seeding::grid::{
    COLUMNS, Grid, ROW_STARTS, ROWS, SECTOR_ROWS, bin_of, density_at, sector_of,
};
use gainsmith_formulas::seeding::point::{Point, is_point};
use gainsmith_formulas::seeding::tables::Tables;
use gainsmith_formulas::track::Hit;
use rayon::prelude::*;

use crate::binning::{Binning, CHUNK};

/// The points of an event, in the order of their layers and bins.
#[derive(Default)]
pub(super) struct Points {
    pub all: Vec<Point>,
    /// Their x, y, z and r, each with room to load whole lanes from any point on.
    pub columns: [Vec<f32>; 4],
    unsorted: Vec<Point>,
    bins: Vec<u32>,
    binning: Binning,
}

impl Points {
    pub fn fill(&mut self, tables: &Tables, hits: &[Hit], is_used: &[bool]) {
        let Self { all, columns, unsorted, bins, binning } = self;
        let locate = |(index, hit): (usize, _)| match !is_used[index] && is_point(tables, hit) {
            true => {
                let point = Point::new(tables, hit, index as u32);
                (point, bin_of(tables, &point))
            }
            false => (Point::zeroed(), NONE),
        };
        hits.par_iter().enumerate().with_min_len(CHUNK).map(locate).unzip_into_vecs(unsorted, bins);
        let order = binning.sort((tables.cuts.layers * ROWS * ROW_STARTS) as usize, bins);
        order.map(|hit| unsorted[hit]).collect_into_vec(all);

        let in_bin = |bin: u32| binning.starts[bin as usize + 1] - binning.starts[bin as usize];
        let mut sectors = vec![0; (tables.cuts.layers * ROWS / SECTOR_ROWS * COLUMNS) as usize];
        bins.iter()
            .filter(|&&bin| bin != NONE)
            .for_each(|&bin| sectors[sector_of(bin) as usize] += 1);
        all.par_iter_mut().with_min_len(CHUNK).for_each(|point| {
            let bin = bins[point.hit as usize];
            point.density =
                density_at(tables, point, in_bin(bin), sectors[sector_of(bin) as usize]);
        });
        columns.par_iter_mut().enumerate().for_each(|(k, column)| {
            column.clear();
            column.extend(all.iter().map(|point| bytemuck::cast_ref::<_, [f32; 4]>(&point.at)[k]));
            column.extend([0.0; MAX_LANES]);
        });
    }

    pub fn grid(&self) -> Grid<'_> {
        Grid { points: &self.all, starts: &self.binning.starts }
    }
}
