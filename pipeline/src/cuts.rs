//! The user's own table of cuts: a row for each bin, with its edges and the least score that passes in it.

use std::collections::BTreeMap;
use std::path::Path;

use gainsmith_files::{Error, Result, Row, Source, Table};
use gainsmith_surrogate::classifier::Settings;

/// The column of the scores.
const CUT: &str = "cut";
/// What the name of a bin's lower edge may end in, and that of its upper one.
const ENDINGS: [[&str; 2]; 2] = [["_min", "_low"], ["_max", "_high"]];
/// The most bins.
const MAX_ROWS: usize = 256;

/// Gives the settings the bins and the scores of their table of cuts, if they name one.
pub(crate) fn load(settings: &mut Settings) -> Result<()> {
    let Some(path) = settings.cuts.as_ref().filter(|_| settings.least_scores.is_empty()) else {
        return Ok(());
    };
    if !settings.bins.is_empty() || settings.efficiency != Settings::default().efficiency {
        return Err(Error::new(
            path,
            "a table of cuts takes the place of an efficiency and of bins",
        ));
    }
    (settings.bins, settings.least_scores) = read(path)?;
    Ok(())
}

/// The inner edges of each binned column.
type Edges = BTreeMap<String, Vec<f64>>;

/// The edges, and the score of each bin. The last column runs fastest.
fn read(path: &Path) -> Result<(Edges, Vec<f32>)> {
    let mut table = Table::new(Source::open(path)?, &[CUT])?;
    let cut = table.column(CUT)?;
    // For each binned column, where its lower edges stand, and any upper ones.
    let mut columns = BTreeMap::<String, [Option<usize>; 2]>::new();
    for (at, name) in
        table.names().iter().enumerate().filter(|(at, name)| *at != cut && !name.is_empty())
    {
        let in_lower_case = name.to_ascii_lowercase();
        let stem = |side: usize| {
            let ending = ENDINGS[side].iter().find(|ending| in_lower_case.ends_with(*ending))?;
            Some((&name[..name.len() - ending.len()], side))
        };
        let (name, side) = stem(0).or(stem(1)).unwrap_or((name, 0));
        columns.entry(name.to_owned()).or_default()[side] = Some(at);
    }
    let mut bins = Vec::new();
    while let Some(row) = table.next_row()? {
        row.check_against_header()?;
        let score = row.number(cut)?;
        if !(0.0..=1.0).contains(&score) || bins.len() == MAX_ROWS {
            return Err(row.error_in(
                cut,
                format!("a cut is a score from 0 to 1, and there may be {MAX_ROWS}"),
            ));
        }
        let edges = columns.iter().map(|(name, &[low, high])| {
            let low = low
                .ok_or_else(|| row.error(format!("`{name}` has upper edges, but no lower ones")))?;
            Ok((edge(&row, low)?, high.map(|high| edge(&row, high)).transpose()?))
        });
        bins.push((edges.collect::<Result<Vec<_>>>()?, score as f32));
    }

    bins.sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let lows = Vec::from_iter((0..columns.len()).map(|at| {
        let mut lows = Vec::from_iter(bins.iter().map(|(edges, _)| edges[at].0));
        lows.sort_by(f64::total_cmp);
        lows.dedup();
        lows
    }));
    let meets_next = |(&(low, high), lows): (&(f64, Option<f64>), &Vec<f64>)| {
        high.zip(lows.iter().find(|&&next| next > low)).is_none_or(|(high, &next)| high == next)
    };
    let is_grid = !bins.is_empty()
        && lows.iter().fold(1_usize, |count, lows| count.saturating_mul(lows.len())) == bins.len()
        && bins.windows(2).all(|pair| pair[0].0.iter().zip(&pair[1].0).any(|(a, b)| a.0 != b.0))
        && bins.iter().all(|(edges, _)| edges.iter().zip(&lows).all(meets_next));
    if !is_grid {
        return Err(Error::new(
            path,
            "its bins form no grid: it needs one row for each combination of lower edges, without gaps",
        ));
    }
    let inner = columns.into_keys().zip(lows).map(|(name, lows)| (name, lows[1..].to_vec()));
    Ok((inner.collect(), bins.into_iter().map(|(_, score)| score).collect()))
}

/// An outer edge may be infinite.
fn edge(row: &Row, column: usize) -> Result<f64> {
    let infinite = row
        .text(column)
        .ok()
        .and_then(|text| text.parse().ok())
        .filter(|edge: &f64| edge.is_infinite());
    infinite.map_or_else(|| row.number(column), Ok)
}
