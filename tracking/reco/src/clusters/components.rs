//! The connected components of a module's cells, by one sweep with a union-find.

use gainsmith_events::Cell;

/// Cells that touch. Positions are in channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Component {
    /// The mean of the cells' positions, weighted by their values.
    pub centre: [f64; 2],
    /// The corners of the box around the cells.
    pub low: [u32; 2],
    pub high: [u32; 2],
    pub cells: u32,
    pub value: f64,
}

/// The least weight of a cell. It lets a cell of the value 0 count only if all of its component's cells are 0.
const LEAST_WEIGHT: f64 = 1e-100;

/// A copy of the cells in the order of the modules. Files keep a module's cells together, so whole runs are sorted.
pub(super) fn by_module(cells: &[Cell]) -> Vec<Cell> {
    let mut runs = Vec::from_iter(cells.chunk_by(|a, b| a.module == b.module));
    runs.sort_by_key(|run| run[0].module);
    runs.concat()
}

/// The components of one module's cells, in the order of their first cells. The values of a channel that comes twice
/// add up.
pub(super) fn components(cells: &mut [Cell]) -> Vec<Component> {
    // The value is part of the key, so that sums are rounded alike in any order.
    cells.sort_unstable_by_key(|cell| (sort_key(cell), cell.value.to_bits()));
    let (mut labels, mut components) = (parents(cells), Vec::<Component>::new());
    for (index, &Cell { channels, value, .. }) in cells.iter().enumerate() {
        // A parent comes before its child, and so holds its component's index already.
        let parent = labels[index] as usize;
        labels[index] = if parent == index { components.len() as u32 } else { labels[parent] };
        if parent == index {
            let (centre, low, high) = ([0.0; 2], channels, channels);
            components.push(Component { centre, low, high, cells: 0, value: 0.0 });
        }
        let component = &mut components[labels[index] as usize];
        let weight = f64::from(value).max(LEAST_WEIGHT);
        component.cells += u32::from(index == 0 || cells[index - 1].channels != channels);
        component.value += weight;
        for (axis, channel) in channels.into_iter().enumerate() {
            component.centre[axis] += weight * f64::from(channel);
            component.low[axis] = component.low[axis].min(channel);
            component.high[axis] = component.high[axis].max(channel);
        }
    }
    for component in &mut components {
        component.centre = component.centre.map(|sum| sum / component.value);
        component.value = f64::from(component.value as f32);
    }
    components
}

/// A key that sorts cells row by row.
fn sort_key(cell: &Cell) -> u64 {
    u64::from(cell.channels[0]) << 32 | u64::from(cell.channels[1])
}

/// For each of the sorted cells an earlier one of its component, or itself if it is the first.
fn parents(cells: &[Cell]) -> Vec<u32> {
    let mut parents = Vec::from_iter(0..cells.len() as u32);
    let mut above = 0;
    for (index, cell) in cells.iter().enumerate().skip(1) {
        let ([row, column], before) = (cell.channels, cells[index - 1].channels);
        if before[0] == row && column - before[1] <= 1 {
            join(&mut parents, index - 1, index);
        }
        if before == cell.channels || row == 0 {
            continue;
        }
        while cells[above].channels < [row - 1, column.saturating_sub(1)] {
            above += 1;
        }
        let last = [row - 1, column.saturating_add(1)];
        for other in (above..).take_while(|&other| cells[other].channels <= last) {
            join(&mut parents, other, index);
        }
    }
    parents
}

fn join(parents: &mut [u32], one: usize, other: usize) {
    let [one, other] = [one, other].map(|mut at| {
        while parents[at] as usize != at {
            parents[at] = parents[parents[at] as usize];
            at = parents[at] as usize;
        }
        at
    });
    parents[one.max(other)] = one.min(other) as u32;
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cells, the box and the centre of each component of a picture whose digits are values.
    fn of(picture: &[&str]) -> Vec<(u32, [[u32; 2]; 2], [f64; 2])> {
        let mut cells = Vec::new();
        for (line, row) in picture.iter().zip(0..) {
            for (mark, column) in line.chars().zip(0..) {
                let cell = |value| Cell::new(0, [row, column], value as f32);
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
            .map(|(at, value)| Cell::new(0, at, value));
        let expected =
            Component { centre: [4.25, 7.25], low: [4, 7], high: [5, 8], cells: 2, value: 4.0 };
        assert_eq!(components(&mut cells), [expected]);
    }
}
