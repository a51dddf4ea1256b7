//! Multiple imputation.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use priory_core::imputation::{self, Filler, Variable};
use priory_core::random::Key;
use pyo3::prelude::*;

use crate::rows::table;
use crate::work::released;

/// Values with NaN in their gaps, and the number of categories, which is zero for numbers.
type Column<'py> = (PyReadonlyArray1<'py, f64>, usize);

fn borrow<'a>(columns: &'a [Column<'_>]) -> PyResult<Vec<Variable<'a>>> {
    columns
        .iter()
        .map(|(values, levels)| Ok(Variable { values: values.as_slice()?, levels: *levels }))
        .collect()
}

/// For each column, what fills its gaps, imputation after imputation: `donors`' rows, or values.
#[pyfunction]
pub fn impute<'py>(
    py: Python<'py>,
    columns: Vec<Column<'py>>,
    donors: bool,
    count: usize,
    sweeps: usize,
    key: [u64; 2],
) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
    let (variables, filler) =
        (borrow(&columns)?, if donors { Filler::Donor } else { Filler::Normal });
    let filled =
        released(py, || imputation::impute(&variables, filler, [count, sweeps], Key(key)))?;
    Ok(filled.into_iter().map(|values| values.into_pyarray(py)).collect())
}

/// `count` candidates for some rows of the `target` column, candidate after candidate.
#[pyfunction]
pub fn propose<'py>(
    py: Python<'py>,
    columns: Vec<Column<'py>>,
    target: usize,
    rows: PyReadonlyArray1<'py, isize>,
    count: usize,
    key: [u64; 2],
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (variables, rows) =
        (borrow(&columns)?, rows.as_array().iter().map(|&row| row as usize).collect::<Vec<_>>());
    Ok(released(py, || imputation::propose(&variables, target, &rows, count, Key(key)))?
        .into_pyarray(py))
}

/// For each column of log weights, a row drawn by them.
#[pyfunction]
pub fn choose<'py>(
    ln_weights: PyReadonlyArray2<'py, f64>,
    key: [u64; 2],
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let (py, ln_weights) = (ln_weights.py(), ln_weights.as_array());
    Ok(released(py, || Ok(imputation::choose(ln_weights, Key(key))))?.into_pyarray(py))
}

/// For each column: the estimate, its standard error, its degrees of freedom and its missing share.
#[pyfunction]
pub fn pool<'py>(
    estimates: PyReadonlyArray2<'py, f64>,
    variances: PyReadonlyArray2<'py, f64>,
    df: f64,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, estimates, variances) = (estimates.py(), estimates.as_array(), variances.as_array());
    table(py, released(py, || imputation::pool(estimates, variances, df))?)
}
