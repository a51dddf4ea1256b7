//! Turns an `rng=` argument into a key, as Scientific Python's SPEC 7 asks.

use std::sync::Mutex;

use numpy::npyffi::bitgen_t;
use priory_core::random::Key;
use pyo3::exceptions::{PyOSError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyType};

/// Fresh entropy for `None`, and otherwise the next 128 bits of `numpy.random.default_rng(rng)`.
pub fn key(rng: &Bound<'_, PyAny>) -> PyResult<Key> {
    static GENERATOR: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static DEFAULT_RNG: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = rng.py();
    if rng.is_none() {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| PyOSError::new_err(error.to_string()))?;
        let bits = u128::from_le_bytes(bytes);
        return Ok(Key([bits as u64, (bits >> 64) as u64]));
    }
    if rng.is_exact_instance(GENERATOR.import(py, "numpy.random", "Generator")?) {
        let swap = |source| {
            LAST_USED.try_lock().ok().and_then(|mut last| std::mem::replace(&mut *last, source))
        };
        let source = swap(None)
            .filter(|source| source.generator.is(rng))
            .map_or_else(|| Source::new(rng), Ok)?;
        let key = source.advance(py);
        swap(Some(source));
        return key;
    }
    let generator = DEFAULT_RNG.import(py, "numpy.random", "default_rng")?.call1((rng,)).map_err(|cause| {
        let message = format!("rng must be None, a whole number that is not negative, a SeedSequence or a Generator, not {rng:?}");
        if cause.is_instance_of::<PyValueError>(py) { PyValueError::new_err(message) } else { PyTypeError::new_err(message) }
    })?;
    Source::new(&generator)?.advance(py)
}

/// A generator, with the parts of it that take longer to look up than a draw takes to make.
struct Source {
    generator: Py<PyAny>,
    /// Keeps alive what the capsule points to.
    _bits: Py<PyAny>,
    capsule: Py<PyCapsule>,
    acquire: Py<PyAny>,
    release: Py<PyAny>,
}

static LAST_USED: Mutex<Option<Source>> = Mutex::new(None);

impl Source {
    fn new(generator: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = generator.py();
        let bits = generator.getattr(intern!(py, "bit_generator"))?;
        let lock = bits.getattr(intern!(py, "lock"))?;
        Ok(Self {
            generator: generator.clone().unbind(),
            capsule: bits.getattr(intern!(py, "capsule"))?.cast_into()?.unbind(),
            acquire: lock.getattr(intern!(py, "acquire"))?.unbind(),
            release: lock.getattr(intern!(py, "release"))?.unbind(),
            _bits: bits.unbind(),
        })
    }

    /// Reads two words through NumPy's C interface, which takes a tenth of the time of `random_raw`.
    fn advance(&self, py: Python<'_>) -> PyResult<Key> {
        let raw = self
            .capsule
            .bind(py)
            .pointer_checked(Some(c"BitGenerator"))?
            .cast::<bitgen_t>()
            .as_ptr();
        self.acquire.bind(py).call0()?;
        // SAFETY: a capsule of this name holds a `bitgen_t` that lives as long as `_bits`, and
        // NumPy lets whoever holds the lock call its functions.
        let words = [(); 2].map(|()| unsafe { ((*raw).next_uint64)((*raw).state) });
        self.release.bind(py).call0()?;
        Ok(Key(words))
    }
}

/// Takes a key now, for draws that are made later.
#[pyfunction]
pub fn draw_key(rng: &Bound<'_, PyAny>) -> PyResult<(u64, u64)> {
    key(rng).map(|Key(words)| words.into())
}
