//! Works on many events at once, and takes their results in order.

use std::sync::mpsc::sync_channel;
use std::sync::{Mutex, PoisonError};

use crate::{Error, Result};

/// The results that may wait their turn, for each worker.
const WAITING: usize = 2;

/// Calls `work` on each item with the number of its worker, and `take` on each result in the items' order, on this
/// thread. The first error ends it.
///
/// Where there are items enough, each worker keeps its parallel loops to itself, and with them its data in its own
/// caches. Otherwise all of rayon's threads help.
pub(crate) fn in_order<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(usize, &T) -> Result<U> + Sync,
    mut take: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    let threads = rayon::current_num_threads();
    let (workers, is_busy) = (threads.min(items.len()), threads == 1 || items.len() >= 2 * threads);
    let pools =
        (0..workers).map(|_| is_busy.then(one_thread).transpose()).collect::<Result<Vec<_>>>()?;
    let (turns, results) = sync_channel(WAITING * workers);
    let queue = Mutex::new((items.iter(), turns));
    std::thread::scope(|scope| {
        for (worker, pool) in pools.iter().enumerate() {
            let (queue, work) = (&queue, &work);
            let next = move || {
                let (items, turns) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
                let (item, (sender, receiver)) = (items.next()?, sync_channel(1));
                turns.send(receiver).ok().map(|()| (item, sender))
            };
            let run = move || {
                std::iter::from_fn(next)
                    .try_for_each(|(item, sender)| sender.send(work(worker, item)).ok())
            };
            scope.spawn(move || pool.as_ref().map_or_else(run, |pool| pool.install(run)));
        }
        // A worker that panics sends nothing, and the scope passes its panic on.
        results
            .into_iter()
            .take(items.len())
            .map_while(|result| result.recv().ok())
            .try_for_each(|result| take(result?))
    })
}

pub(crate) fn one_thread() -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    pool.map_err(|why| Error::unsuitable("this machine", why))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_up_to_the_first_error() {
        let (items, mut taken) = (Vec::from_iter(0..500_u64), Vec::new());
        let work = |_, &item: &u64| {
            std::thread::sleep(std::time::Duration::from_micros(item % 3 * 100));
            if item % 100 == 99 { Err(Error::unsuitable(item, "is refused")) } else { Ok(item) }
        };
        let error = in_order(&items, work, |item| {
            taken.push(item);
            Ok(())
        });
        assert!(error.unwrap_err().to_string().starts_with("99"));
        assert_eq!(taken, items[..99]);
    }
}
