//! The rows of a table that is stored by column.

use std::borrow::Cow;

use crate::columnar::{Batch, Cell, Columnar, Values};
use crate::limits;

/// The rows that are filled together, so that they stay in the nearest cache.
const BLOCK_ROWS: usize = 64;

/// A cursor on the current row.
#[derive(Default)]
pub(super) struct Batches {
    /// The table is `None` for a header with no row below it.
    table: Option<Box<dyn Columnar>>,
    pub selected: Vec<usize>,
    /// A column that is not selected is empty.
    batch: Batch,
    /// The number of rows in the earlier batches, and in the current one.
    earlier: usize,
    length: usize,
    /// The place of the current row in the batch.
    row: usize,
}

impl Batches {
    pub fn new(table: Box<dyn Columnar>, width: usize) -> Self {
        let (selected, batch) = ((0..width).collect(), vec![Values::Cells(Vec::new()); width]);
        Self { table: Some(table), selected, batch, ..Self::default() }
    }

    /// Moves to the next row. Returns false at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, String> {
        self.row += 1;
        while self.row >= self.length {
            let Some(table) = &mut self.table else { return Ok(false) };
            let Some(batch) = table.next_batch(&self.selected)? else { return Ok(false) };
            self.earlier +=
                std::mem::replace(&mut self.length, batch.first().map_or(0, Values::len));
            if self.earlier > limits::LINES {
                return Err(format!("more than the limit of {} rows", limits::LINES));
            }
            self.selected.iter().zip(batch).for_each(|(&at, cells)| self.batch[at] = cells);
            self.row = 0;
        }
        Ok(true)
    }

    /// The position of the current row, counted from 0.
    pub fn position(&self) -> usize {
        self.earlier + self.row
    }

    /// A cell of the current row, or `None` in a column that is not selected.
    #[inline]
    pub fn cell(&self, column: usize) -> Option<Cow<'_, Cell>> {
        self.batch.get(column)?.get(self.row)
    }

    /// Appends the rest of the batch and moves past it, if all of its selected cells are numbers that a float can hold.
    /// That is tried only from the batch's first row.
    pub fn take_floats(&mut self, rows: &mut Vec<f64>) {
        let (start, width, rest) = (rows.len(), self.selected.len(), 1..self.length);
        let columns = || self.selected.iter().map(|&at| &self.batch[at]);
        let is_finite = |column: &Values| match column {
            Values::Singles(all) => all.iter().fold(true, |finite, x| finite & x.is_finite()),
            Values::Doubles(all) => {
                all.iter().fold(true, |finite, &x| finite & (x as f32).is_finite())
            }
            Values::Cells(_) => false,
        };
        if self.row > 0 || rest.is_empty() || !columns().all(is_finite) {
            return;
        }
        rows.resize(start + rest.len() * width, 0.0);
        for (block, first) in
            rows[start..].chunks_mut(BLOCK_ROWS * width).zip(rest.step_by(BLOCK_ROWS))
        {
            for (at, column) in columns().enumerate() {
                let cells = block[at..].iter_mut().step_by(width);
                match column {
                    Values::Singles(all) => {
                        cells.zip(&all[first..]).for_each(|(cell, &x)| *cell = x.into())
                    }
                    Values::Doubles(all) => {
                        cells.zip(&all[first..]).for_each(|(cell, &x)| *cell = x)
                    }
                    Values::Cells(_) => {}
                }
            }
        }
        self.row = self.length - 1;
    }
}
