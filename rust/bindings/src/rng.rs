//! Turns an `rng=` argument into a key, as Scientific Python's SPEC 7 asks.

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
        return advance(rng);
    }
    advance(&DEFAULT_RNG.import(py, "numpy.random", "default_rng")?.call1((rng,)).map_err(|cause| {
        let message = format!("rng must be None, a whole number that is not negative, a SeedSequence or a Generator, not {rng:?}");
        if cause.is_instance_of::<PyValueError>(py) { PyValueError::new_err(message) } else { PyTypeError::new_err(message) }
    })?)
}

/// Reads two words through NumPy's C interface, which takes a tenth of the time of `random_raw`.
fn advance(generator: &Bound<'_, PyAny>) -> PyResult<Key> {
    let py = generator.py();
    let source = generator.getattr(intern!(py, "bit_generator"))?;
    let capsule = source.getattr(intern!(py, "capsule"))?.cast_into::<PyCapsule>()?;
    let raw = capsule.pointer_checked(Some(c"BitGenerator"))?.cast::<bitgen_t>().as_ptr();
    let lock = source.getattr(intern!(py, "lock"))?;
    lock.call_method0(intern!(py, "acquire"))?;
    // SAFETY: a capsule of this name holds a `bitgen_t` that lives as long as `source`, and NumPy
    // lets whoever holds the lock call its functions.
    let words = [(); 2].map(|()| unsafe { ((*raw).next_uint64)((*raw).state) });
    lock.call_method0(intern!(py, "release"))?;
    Ok(Key(words))
}

/// Takes a key now, for draws that are made later.
#[pyfunction]
pub fn draw_key(rng: &Bound<'_, PyAny>) -> PyResult<(u64, u64)> {
    key(rng).map(|Key(words)| words.into())
}
