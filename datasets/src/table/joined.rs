//! Two files side by side, such as one of inputs and one of targets.

use gainsmith_files::{Error, Message, Result};

use super::cells::{Cells, Columns, Next, Wanted};

/// A column's index is twice its index in its file, plus the number of that file.
pub(super) struct Joined {
    sides: [Columns; 2],
    wanted: [Vec<Wanted>; 2],
    values: [Vec<f64>; 2],
}

impl Joined {
    pub fn new(sides: [Columns; 2]) -> Self {
        Self { sides, wanted: Default::default(), values: Default::default() }
    }
}

impl Cells for Joined {
    fn names(&self) -> Vec<String> {
        self.sides.iter().flat_map(|side| side.cells.names()).collect()
    }

    /// A name is taken from the first file that has it.
    fn find(&self, name: &str) -> Result<Vec<(usize, String)>> {
        for (file, side) in self.sides.iter().enumerate() {
            let found = side.cells.find(name)?;
            if !found.is_empty() {
                return Ok(found.into_iter().map(|(at, name)| (2 * at + file, name)).collect());
            }
        }
        Ok(Vec::new())
    }

    fn select(&mut self, columns: &[Wanted]) -> Result<()> {
        for column in columns {
            self.wanted[column.index % 2]
                .push(Wanted { index: column.index / 2, ..column.clone() });
        }
        self.sides.iter_mut().zip(&self.wanted).try_for_each(|(side, wanted)| match wanted[..] {
            [] => Err(Error::new(&side.path, "none of its columns is asked for")),
            _ => side.cells.select(wanted),
        })
    }

    fn append_row(&mut self, columns: &[Wanted], values: &mut Vec<f64>) -> Result<Next> {
        let mut read = |file: usize| {
            self.values[file].clear();
            self.sides[file].cells.append_row(&self.wanted[file], &mut self.values[file])
        };
        Ok(match [read(0)?, read(1)?] {
            [Next::End, Next::End] => Next::End,
            both @ ([Next::End, _] | [_, Next::End]) => {
                let short = usize::from(matches!(both[1], Next::End));
                let long = self.sides[1 - short].path.display();
                let cause = format!("has fewer rows than {long}, beside which it is read");
                return Err(Error::new(&self.sides[short].path, cause));
            }
            [Next::Good, Next::Good] => {
                let mut sides = self.values.each_ref().map(|side| side.iter());
                values.extend(columns.iter().filter_map(|column| sides[column.index % 2].next()));
                Next::Good
            }
            [Next::Good, fault] | [fault, _] => fault,
        })
    }

    fn warnings(&self) -> Vec<Message> {
        self.sides.iter().flat_map(|side| side.cells.warnings()).collect()
    }
}
