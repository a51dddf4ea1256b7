//! Borrows the columns that Python has made from a table.

use faer::MatRef;
use numpy::{
    IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use priory_core::regression::{self, Data, Design};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::work::{Raise, released};

#[derive(FromPyObject)]
enum Part<'py> {
    Numbers(PyReadonlyArray2<'py, f64>),
    Indicators(PyReadonlyArray1<'py, i32>, usize, Option<PyReadonlyArray1<'py, f64>>),
    Intercept(
        #[expect(dead_code, reason = "only the variant matters")] Bound<'py, pyo3::types::PyNone>,
    ),
}

/// The attributes of `priory._regression.rows.Predictors`.
#[derive(FromPyObject)]
pub struct Predictors<'py> {
    parts: Vec<Part<'py>>,
    names: Vec<String>,
    n: usize,
}

impl Predictors<'_> {
    pub fn design(&self) -> PyResult<Design<'_>> {
        let parts = self.parts.iter().map(|part| {
            Ok(match part {
                Part::Numbers(numbers) => regression::Part::Numbers(numbers.as_array()),
                Part::Indicators(codes, width, multipliers) => regression::Part::Indicators {
                    codes: codes.as_slice()?,
                    width: *width,
                    multipliers: multipliers.as_ref().map(|values| values.as_array()),
                },
                Part::Intercept(_) => regression::Part::Intercept,
            })
        });
        Design::new(parts.collect::<PyResult<_>>()?, &self.names, self.n).raise()
    }
}

/// The attributes of `priory._regression.rows.Rows`.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    predictors: Predictors<'py>,
    response: PyReadonlyArray1<'py, f64>,
    response_name: String,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl Rows<'_> {
    pub fn data(&self) -> PyResult<Data<'_>> {
        let weights = self.weights.as_ref().map(|weights| weights.as_array());
        Data::new(self.predictors.design()?, self.response.as_array(), &self.response_name, weights)
            .raise()
    }
}

/// The design matrix, as a new array in Fortran order.
#[pyfunction]
pub fn dense<'py>(
    py: Python<'py>,
    predictors: Predictors<'py>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let design = predictors.design()?;
    let values = released(py, || design.dense())?.into_pyarray(py);
    values.reshape_with_order(
        [predictors.n, design.width()],
        numpy::npyffi::NPY_ORDER::NPY_FORTRANORDER,
    )
}

/// Borrows a contiguous matrix that has this many columns.
pub fn matrix<'a>(array: &'a PyReadonlyArray2<'_, f64>, width: usize) -> PyResult<MatRef<'a, f64>> {
    let ([rows, columns], values) = ([array.shape()[0], array.shape()[1]], array.as_slice()?);
    if columns != width {
        return Err(PyValueError::new_err(format!(
            "expected {width} columns, but there are {columns}"
        )));
    }
    Ok(if array.is_c_contiguous() {
        MatRef::from_row_major_slice(values, rows, columns)
    } else {
        MatRef::from_column_major_slice(values, rows, columns)
    })
}

/// A table with a row for each entry.
pub fn table<const N: usize>(
    py: Python<'_>,
    rows: Vec<[f64; N]>,
) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let count = rows.len();
    rows.into_flattened().into_pyarray(py).reshape([count, N])
}
