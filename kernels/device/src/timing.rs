//! The method of every benchmark: the median of several runs, after some to warm up.

use std::time::{Duration, Instant};

const WARM_UP_RUNS: usize = 3;
const TIMED_RUNS: usize = 11;
/// How long one run on the CPU lasts.
const CPU_RUN: Duration = Duration::from_millis(20);

/// The time of some work.
#[derive(Clone, Copy, Debug)]
pub struct Timed {
    /// The median of the runs.
    pub seconds: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
}

/// Times `run`, which returns the seconds that it took.
pub fn measure<E>(mut run: impl FnMut() -> Result<f64, E>) -> Result<Timed, E> {
    let mut runs = (0..WARM_UP_RUNS + TIMED_RUNS).map(|_| run()).collect::<Result<Vec<_>, _>>()?;
    let timed = &mut runs[WARM_UP_RUNS..];
    timed.sort_by(f64::total_cmp);
    let seconds = timed[TIMED_RUNS / 2];
    Ok(Timed { seconds, spread: (timed[TIMED_RUNS - 1] - timed[0]) / seconds })
}

/// Times a short pass on this thread. A run repeats it and takes the fastest, which other programs
/// disturbed least.
pub fn measure_on_cpu(mut pass: impl FnMut()) -> Timed {
    let Ok(timed) = measure(|| {
        let (began, mut best) = (Instant::now(), Duration::MAX);
        while best == Duration::MAX || began.elapsed() < CPU_RUN {
            let start = Instant::now();
            pass();
            best = best.min(start.elapsed());
        }
        Ok::<_, std::convert::Infallible>(best.as_secs_f64())
    });
    timed
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_runs_that_warm_up_do_not_count() {
        let mut seconds = [99.0; 3].into_iter().chain((1..=11).rev().map(f64::from));
        let timed = super::measure(|| seconds.next().ok_or(())).unwrap();
        assert_eq!([timed.seconds, timed.spread], [6.0, 10.0 / 6.0]);
    }
}
