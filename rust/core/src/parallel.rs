//! The one place that knows about threads, forks, progress and cancellation.
//!
//! Work is cut into tasks whose bounds do not depend on the number of threads, so results do not.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result, invalid};

const MAX_THREADS: usize = 1024;
const POLL: Duration = Duration::from_millis(50);
/// Progress is counted in this many parts of a task.
const PARTS: f64 = 1e6;

/// Zero until the number is set or read from the environment.
static THREADS: AtomicUsize = AtomicUsize::new(0);
/// The pool, and the process that made it: a forked child inherits the pool but not its threads.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

/// Is told the fraction of the current stage that is done, and answers whether to go on.
type Observer = Box<dyn FnMut(f64) -> bool>;

#[derive(Default)]
struct Job {
    tasks: usize,
    parts_done: AtomicU64,
    stopped: AtomicBool,
}

thread_local! {
    static OBSERVER: RefCell<Option<(Observer, Instant)>> = const { RefCell::new(None) };
    static JOB: RefCell<Option<Arc<Job>>> = const { RefCell::new(None) };
    static TASK_PARTS: Cell<u64> = const { Cell::new(0) };
}

/// Runs a closure when dropped, so that thread-local state is restored after a panic too.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Sets the number of threads for large jobs.
pub fn set_num_threads(count: isize) -> Result<()> {
    if !(1..=MAX_THREADS as isize).contains(&count) {
        return Err(invalid!(
            "the number of threads must be from 1 to {MAX_THREADS}, but it is {count}"
        ));
    }
    THREADS.store(count as usize, Relaxed);
    Ok(())
}

/// The number that was set, else `PRIORY_NUM_THREADS`, else `OMP_NUM_THREADS`, else every core.
pub fn num_threads() -> usize {
    let from_environment = |name| {
        // OpenMP allows a list, whose first entry is for the outermost level.
        let count: usize = std::env::var(name).ok()?.split(',').next()?.trim().parse().ok()?;
        (count > 0).then_some(count.min(MAX_THREADS))
    };
    if THREADS.load(Relaxed) == 0 {
        let count = from_environment("PRIORY_NUM_THREADS")
            .or_else(|| from_environment("OMP_NUM_THREADS"))
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        THREADS.store(count, Relaxed);
    }
    THREADS.load(Relaxed)
}

/// A pool of helpers, or `None` if the caller must work alone.
fn pool(helpers: usize) -> Option<Arc<ThreadPool>> {
    // Waiting could hang: a fork may have copied the lock while another thread held it.
    let mut slot = POOL.try_lock().ok()?;
    let process = std::process::id();
    match slot.take() {
        Some((owner, inherited)) if owner != process => std::mem::forget(inherited),
        Some(kept) if kept.1.current_num_threads() == helpers => *slot = Some(kept),
        _ => {}
    }
    if slot.is_none() {
        let builder = ThreadPoolBuilder::new().thread_name(|k| format!("priory-{k}"));
        *slot = Some((process, Arc::new(builder.num_threads(helpers).build().ok()?)));
    }
    slot.as_ref().map(|(_, pool)| pool.clone())
}

/// Runs `work`, and calls `observer` on this thread every so often while it lasts.
pub fn observe<T>(observer: impl FnMut(f64) -> bool + 'static, work: impl FnOnce() -> T) -> T {
    let mut outer = OBSERVER.replace(Some((Box::new(observer), Instant::now())));
    // A signal handler that the observer runs may start work of its own.
    let mut outer_job = JOB.take();
    let _restore = Finally(|| {
        OBSERVER.set(outer.take());
        JOB.set(outer_job.take());
    });
    work()
}

/// Fails if the work should stop. Long loops call this, or [`report`].
pub fn checkpoint() -> Result<()> {
    let job = JOB.with_borrow(Clone::clone);
    let mut stopped = job.as_ref().is_some_and(|job| job.stopped.load(Relaxed));
    if !stopped && let Some((mut observer, mut last)) = OBSERVER.take() {
        if last.elapsed() >= POLL {
            let fraction =
                |job: &Arc<Job>| job.parts_done.load(Relaxed) as f64 / PARTS / job.tasks as f64;
            stopped = !observer(job.as_ref().map_or(0.0, fraction));
            last = Instant::now();
        }
        OBSERVER.set(Some((observer, last)));
    }
    if stopped {
        job.inspect(|job| job.stopped.store(true, Relaxed));
        return Err(Error::Interrupted);
    }
    Ok(())
}

/// Records the fraction of the current task that is done, then acts as [`checkpoint`].
pub fn report(fraction: f64) -> Result<()> {
    let parts = (fraction * PARTS) as u64;
    let gained = parts.saturating_sub(TASK_PARTS.replace(parts));
    JOB.with_borrow(|job| job.as_ref().map(|job| job.parts_done.fetch_add(gained, Relaxed)));
    checkpoint()
}

/// Runs long work that has no checkpoints of its own. If it is cancelled, it finishes unheeded.
pub fn detached<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new()
        .spawn(move || sender.send(work()).is_ok())
        .map_err(|error| Error::TooLarge(format!("a thread could not be started: {error}")))?;
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return Ok(result),
            Err(mpsc::RecvTimeoutError::Timeout) => checkpoint()?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("only a panic sends nothing"))
            }
        }
    }
}

/// Runs `work` on every task, across threads. The error returned is that of the earliest task.
pub fn for_each<T: Send>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    for_each_unless(false, tasks, work)
}

/// As [`for_each`], but on this thread alone if the whole is too `brief` to be worth sharing.
pub fn for_each_unless<T: Send>(
    brief: bool,
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let count = tasks.len();
    if brief || count <= 1 || JOB.with_borrow(Option::is_some) {
        return tasks.enumerate().try_for_each(|(index, task)| {
            if index > 0 {
                checkpoint()?;
            }
            work(task)
        });
    }
    let queue = Mutex::new(tasks.enumerate());
    share(count, &|| {
        let (index, task) = queue.lock().unwrap_or_else(PoisonError::into_inner).next()?;
        Some((index, work(task)))
    })
}

/// The result of `work` for each index below `count`, in order.
pub fn map<T: Send>(count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    map_runs(count, 1, work)
}

/// As [`map`], with `run` indices in each task.
pub fn map_runs<T: Send>(
    count: usize,
    run: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results: Vec<Option<T>> = (0..count).map(|_| None).collect();
    for_each(results.chunks_mut(run).enumerate(), |(task, slots)| {
        (task * run..)
            .zip(slots)
            .try_for_each(|(index, slot)| work(index).map(|result| *slot = Some(result)))
    })?;
    Ok(results.into_iter().flatten().collect())
}

/// Has this thread and its helpers call `run_next` until it has nothing left to run.
fn share(tasks: usize, run_next: &(dyn Fn() -> Option<(usize, Result<()>)> + Sync)) -> Result<()> {
    let job = Arc::new(Job { tasks, ..Job::default() });
    let failure: Mutex<Option<(usize, Error)>> = Mutex::new(None);
    let failed = AtomicBool::new(false);
    let drain = || {
        JOB.set(Some(job.clone()));
        while !failed.load(Relaxed)
            && let Some((index, outcome)) = run_next()
        {
            if let Err(error) = outcome.and_then(|()| report(1.0)) {
                failed.store(true, Relaxed);
                let mut first = failure.lock().unwrap_or_else(PoisonError::into_inner);
                if first.as_ref().is_none_or(|(earliest, _)| index < *earliest) {
                    *first = Some((index, error));
                }
            }
            TASK_PARTS.set(0);
        }
    };
    let leave = || Finally(|| JOB.set(None));
    let _leave = leave();
    let helpers = num_threads() - 1;
    match (helpers > 0).then(|| pool(helpers)).flatten() {
        None => drain(),
        Some(pool) => pool.in_place_scope(|scope| {
            let (working, all_done) = mpsc::channel::<()>();
            for _ in 0..helpers.min(tasks - 1) {
                let working = working.clone();
                scope.spawn(move |_| {
                    let _held = (leave(), working);
                    drain();
                });
            }
            drop(working);
            drain();
            // Sleeping and waking costs more than most last tasks have left to run.
            let idle = Instant::now();
            while idle.elapsed().as_micros() < 100
                && all_done.try_recv() == Err(mpsc::TryRecvError::Empty)
            {
                std::hint::spin_loop();
            }
            while all_done.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                // The helpers learn of a stop through the job, and it is returned below.
                let _ = checkpoint();
            }
        }),
    }
    if job.stopped.load(Relaxed) {
        return Err(Error::Interrupted);
    }
    failure
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .map_or(Ok(()), |(_, error)| Err(error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_back_in_order() {
        assert_eq!(map(100, |k| Ok(k * k)).unwrap(), (0..100).map(|k| k * k).collect::<Vec<_>>());
    }

    #[test]
    fn the_earliest_error_wins() {
        let outcome = map(100, |k| if k >= 40 { Err(invalid!("task {k}")) } else { Ok(()) });
        assert_eq!(outcome.unwrap_err().to_string(), "task 40");
    }

    #[test]
    fn an_observer_stops_tasks_that_would_never_end() {
        let endless = |_| -> Result<()> {
            loop {
                checkpoint()?;
            }
        };
        assert!(matches!(observe(|_| false, || map(4, endless)), Err(Error::Interrupted)));
        assert_eq!(map(3, Ok).unwrap(), [0, 1, 2]);
    }
}
