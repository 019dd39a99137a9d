//! The rows of a table that is stored by column.

use crate::columnar::{Batch, Cell, Columnar};
use crate::limits;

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
        let (selected, batch) = ((0..width).collect(), vec![Vec::new(); width]);
        Self { table: Some(table), selected, batch, ..Self::default() }
    }

    /// Moves to the next row. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool, String> {
        self.row += 1;
        while self.row >= self.length {
            let Some(table) = &mut self.table else { return Ok(false) };
            let Some(batch) = table.next_batch(&self.selected)? else { return Ok(false) };
            self.earlier += std::mem::replace(&mut self.length, batch.first().map_or(0, Vec::len));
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
    pub fn cell(&self, column: usize) -> Option<&Cell> {
        self.batch.get(column)?.get(self.row)
    }
}
