//! The connected components of a module's cells.

use bytemuck::Zeroable;
pub(super) use gainsmith_formulas::clusters::Component;
use gainsmith_formulas::clusters::{Cell, find_components};

pub(super) fn plain(
    &gainsmith_events::Cell { module, channels, value }: &gainsmith_events::Cell,
) -> Cell {
    Cell { module, channels, value }
}

/// A copy of the cells in the order of the modules. Files keep a module's cells together, so whole runs are sorted.
pub(super) fn by_module(cells: &[gainsmith_events::Cell]) -> Vec<Cell> {
    let mut runs = Vec::from_iter(cells.chunk_by(|a, b| a.module == b.module));
    runs.sort_by_key(|run| run[0].module);
    let mut sorted = Vec::with_capacity(cells.len());
    runs.into_iter().for_each(|run| sorted.extend(run.iter().map(plain)));
    sorted
}

/// The components of one module's cells, in the order of their first cells.
pub(super) fn components(cells: &mut [Cell]) -> Vec<Component> {
    cells.sort_unstable_by_key(|cell| (cell.key(), cell.value.to_bits()));
    let (mut labels, mut components) =
        (vec![0; cells.len()], vec![Component::zeroed(); cells.len()]);
    let found = find_components(cells, cells.len(), &mut labels, &mut components);
    components.truncate(found);
    components
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cells, the box and the centre of each component of a picture whose digits are values.
    fn of(picture: &[&str]) -> Vec<(u32, [[u32; 2]; 2], [f64; 2])> {
        let mut cells = Vec::new();
        for (line, row) in picture.iter().zip(0..) {
            for (mark, column) in line.chars().zip(0..) {
                let cell = |value| Cell { module: 0, channels: [row, column], value: value as f32 };
                cells.extend(mark.to_digit(10).map(cell));
            }
        }
        cells.reverse();
        let found = components(&mut cells);
        found.iter().map(|one| (one.cells, [one.low, one.high], one.centre)).collect()
    }

    #[test]
    fn corners_join_and_a_gap_parts() {
        let found = of(&["1..1.1", ".3..2.", "......", "00...1"]);
        let expected = [
            (2, [[0, 0], [1, 1]], [0.75, 0.75]),
            (3, [[0, 3], [1, 5]], [0.5, 4.0]),
            (2, [[3, 0], [3, 1]], [3.0, 0.5]),
            (1, [[3, 5], [3, 5]], [3.0, 5.0]),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn arms_that_meet_late_are_one_and_an_island_within_is_another() {
        let found = of(&["1.1...1.1", "1.1.1.1.1", "1.1...1.1", "1..111..1", ".11...11."]);
        assert_eq!(Vec::from_iter(found.iter().map(|one| one.0)), [21, 1]);
    }

    #[test]
    fn a_channel_that_comes_again_adds_its_value() {
        let mut cells = [([4, 7], 1.0), ([5, 8], 1.0), ([4, 7], 2.0)]
            .map(|(channels, value)| Cell { module: 0, channels, value });
        let expected = Component {
            centre: [4.25, 7.25],
            low: [4, 7],
            high: [5, 8],
            cells: 2,
            value: 4.0,
            first: 0,
        };
        assert_eq!(components(&mut cells), [expected]);
    }
}
