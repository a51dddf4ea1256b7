//! Runs core code with the interpreter released, watching for Ctrl-C and showing progress.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use priory_core::error::{Error, Result};
use priory_core::parallel;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// Work shorter than this shows no progress bar.
const QUIET: Duration = Duration::from_secs(2);
static PROGRESS_FACTORY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

/// Turns the core's errors into exceptions.
pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for Result<T> {
    #[inline]
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            Error::Invalid { .. } => PyValueError::new_err(error.to_string()),
            Error::TooLarge(message) => PyMemoryError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        })
    }
}

/// Sets what makes a progress bar, an object with `show(fraction)` and `close()`.
#[pyfunction]
pub fn set_progress_factory(py: Python<'_>, factory: Py<PyAny>) {
    PROGRESS_FACTORY.get_or_init(py, || factory);
}

struct Watcher {
    started: Instant,
    bar: Option<Py<PyAny>>,
    raised: Option<PyErr>,
}

impl Watcher {
    fn poll(&mut self, py: Python<'_>, fraction: f64) -> PyResult<()> {
        py.check_signals()?;
        if self.bar.is_none() && self.started.elapsed() > QUIET {
            self.bar = PROGRESS_FACTORY.get(py).map(|factory| factory.call0(py)).transpose()?;
        }
        self.bar.as_ref().map_or(Ok(()), |bar| bar.call_method1(py, "show", (fraction,)).map(drop))
    }
}

/// Runs brief work on the spot. A panic is a fault in Priory, and becomes an ordinary exception.
#[inline]
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map(Raise::raise).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(PyRuntimeError::new_err(format!(
            "internal error in Priory, please report it: {}",
            text.unwrap_or("no details")
        )))
    })
}

/// Runs work that may be long, while other Python threads go on.
pub fn released<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let (outcome, bar, raised) = py.detach(|| {
        let watcher =
            Rc::new(RefCell::new(Watcher { started: Instant::now(), bar: None, raised: None }));
        let shared = watcher.clone();
        let observer = move |fraction| {
            let mut watcher = shared.borrow_mut();
            watcher.raised = Python::try_attach(|py| watcher.poll(py, fraction).err()).flatten();
            watcher.raised.is_none()
        };
        let outcome = guarded(|| parallel::observe(observer, work));
        let mut watcher = watcher.borrow_mut();
        (outcome, watcher.bar.take(), watcher.raised.take())
    });
    if let Some(bar) = bar {
        bar.call_method0(py, "close")?;
    }
    raised.map_or(outcome, Err)
}
