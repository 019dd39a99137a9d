//! Reads and makes comma-separated text.

use rand::{Rng, RngExt};

/// The cells of each row below the header.
pub fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

/// The numbers of the named column, with NaN for a cell that holds none.
pub fn column(text: &str, name: &str) -> Vec<f64> {
    let mut names = text.lines().next().expect("a header").split(',');
    column_at(text, names.position(|other| other == name).expect("the column"))
}

/// The numbers of the column at this position, with NaN for a cell that holds none.
pub fn column_at(text: &str, position: usize) -> Vec<f64> {
    rows(text).iter().map(|row| row[position].parse().unwrap_or(f64::NAN)).collect()
}

/// The text of a table, with a line break after the header and after each row.
pub fn csv(header: &str, rows: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + row.as_ref() + "\n")
}

/// The table with its rows in reverse order.
pub fn reversed(table: &str) -> String {
    let (header, rows) = table.split_once('\n').expect("a header");
    csv(header, rows.lines().rev())
}

/// The largest value less the smallest.
pub fn range(values: &[f64]) -> f64 {
    values.iter().fold(f64::MIN, |a, &b| a.max(b)) - values.iter().fold(f64::MAX, |a, &b| a.min(b))
}

/// A draw from a nearly normal distribution of mean 0 and width 1.
pub fn normal(rng: &mut impl Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// These rows of a table of two smooth functions, y and z, at evenly scattered points (a, b, c).
/// c and z span decades.
pub fn smooth_table(rows: std::ops::Range<u32>) -> String {
    let row = |index: u32| {
        let [u, v, w] = [0.819_172_513, 0.671_043_607, 0.549_700_478]
            .map(|step| (f64::from(index) * step).fract());
        let (a, b, c) = (4.0 * u - 2.0, 3.0 * v, 100_f64.powf(w));
        let (y, z) = (a.sin() * (-0.5 * b).exp() + 0.1 * c.ln(), c * (3.0 + b.cos()));
        format!("{a},{b},{c:e},{y},{z}")
    };
    csv("a,b,c,y,z", rows.map(row))
}
