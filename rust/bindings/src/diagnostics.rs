//! Summaries and diagnostics of draws shaped (chain, draw, parameter).

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray3};
use priory_core::diagnostics::{self, Diagnostic};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::rows::table;
use crate::work::released;

#[pyfunction]
pub fn diagnose<'py>(
    draws: PyReadonlyArray3<'py, f64>,
    kind: &str,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let diagnostic = match kind {
        "bulk" => Diagnostic::BulkEss,
        "tail" => Diagnostic::TailEss,
        "rhat" => Diagnostic::Rhat,
        "mcse" => Diagnostic::Mcse,
        _ => return Err(PyValueError::new_err(format!("there is no diagnostic {kind:?}"))),
    };
    let (py, draws) = (draws.py(), draws.as_array());
    Ok(released(py, || diagnostics::diagnose(draws, diagnostic))?.into_pyarray(py))
}

#[pyfunction]
pub fn summarise_draws<'py>(
    draws: PyReadonlyArray3<'py, f64>,
    prob: f64,
    sets: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, draws) = (draws.py(), draws.as_array());
    table(py, released(py, || diagnostics::summarise(draws, prob, sets))?)
}
