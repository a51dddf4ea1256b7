//! Whatever users pass as numbers becomes contiguous doubles, with NaN for each kind of gap.

use numpy::{
    IntoPyArray, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn,
    PyUntypedArray, PyUntypedArrayMethods,
};
use priory_core::array::{Array, View};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString};

/// An argument that the core can borrow.
pub enum Floats<'py> {
    Scalar(f64),
    List([usize; 1], Vec<f64>),
    Array(PyReadonlyArrayDyn<'py, f64>),
}

/// The value of a Python `float` or `int`.
#[inline]
pub fn plain_number(value: &Bound<'_, PyAny>) -> Option<f64> {
    match value.cast_exact::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() => {
            value.extract().ok()
        }
        Err(_) => None,
    }
}

impl<'py> Floats<'py> {
    #[inline]
    pub fn new(value: &Bound<'py, PyAny>, name: &str) -> PyResult<Self> {
        plain_number(value)
            .map_or_else(|| Self::from_container(value, name), |number| Ok(Self::Scalar(number)))
    }

    fn from_container(value: &Bound<'py, PyAny>, name: &str) -> PyResult<Self> {
        if let Ok(list) = value.cast_exact::<PyList>()
            && let Some(numbers) =
                list.iter().map(|item| plain_number(&item)).collect::<Option<Vec<_>>>()
        {
            return Ok(Self::List([numbers.len()], numbers));
        }
        let mut array = as_floats(value, name)?;
        if !array.is_c_contiguous() {
            array = array.call_method0(intern!(value.py(), "copy"))?.cast_into()?;
        }
        Ok(Self::Array(array.try_readonly()?))
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        match self {
            Self::Scalar(number) => View { shape: &[], values: std::slice::from_ref(number) },
            Self::List(shape, values) => View { shape, values },
            Self::Array(array) => {
                View { shape: array.shape(), values: array.as_slice().unwrap_or_default() }
            }
        }
    }
}

/// An aligned array of doubles, with any strides. It is `value` itself where that is one.
#[pyfunction]
pub fn as_floats<'py>(
    value: &Bound<'py, PyAny>,
    name: &str,
) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
    static ASANYARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = value.py();
    let any = ASANYARRAY.import(py, "numpy", "asanyarray")?.call1((value,)).map_err(|cause| {
        if !cause.is_instance_of::<PyValueError>(py) {
            return cause;
        }
        PyValueError::new_err(format!(
            "{name} must be a rectangular array of numbers: {}",
            cause.value(py)
        ))
    })?;
    let array = any.cast::<PyUntypedArray>()?;
    let masked =
        !any.is_exact_instance_of::<PyUntypedArray>() && any.hasattr(intern!(py, "filled"))?;
    if !masked
        && array.is_aligned()
        && let Ok(floats) = any.cast::<PyArrayDyn<f64>>()
    {
        return Ok(floats.clone());
    }
    let floats = match array.dtype().kind() {
        b'b' | b'i' | b'u' | b'f' => any.call_method1(intern!(py, "astype"), ("float64",))?,
        b'O' => from_objects(array, name)?,
        kind => {
            let what = if matches!(kind, b'U' | b'S' | b'T') {
                "text".into()
            } else {
                array.dtype().to_string()
            };
            return Err(PyTypeError::new_err(format!(
                "{name} must hold real numbers, but it holds {what}; convert it first"
            )));
        }
    };
    let still_masked = masked && floats.hasattr(intern!(py, "filled"))?;
    Ok(if still_masked { floats.call_method1(intern!(py, "filled"), (f64::NAN,))? } else { floats }
        .cast_into()?)
}

fn from_objects<'py>(
    array: &Bound<'py, PyUntypedArray>,
    name: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let mut numbers = Vec::with_capacity(array.len());
    // A masked array lists its masked entries as None.
    for (index, item) in
        array.call_method0("ravel")?.call_method0("tolist")?.try_iter()?.enumerate()
    {
        let item = item?;
        let text = item.is_instance_of::<PyString>() || item.is_instance_of::<PyBytes>();
        numbers.push(match item.extract::<f64>() {
            Ok(number) if !text => number,
            _ if item.is_none() || item.get_type().name()? == "NAType" => f64::NAN,
            _ if item.is_instance_of::<PyInt>() => {
                return Err(PyValueError::new_err(format!("{name} is too large for a float")));
            }
            _ => {
                let place =
                    if array.ndim() == 0 { String::new() } else { format!(" at position {index}") };
                let shown: String = item.repr()?.to_string().chars().take(60).collect();
                return Err(PyTypeError::new_err(format!(
                    "{name} must hold real numbers, but it holds {shown}{place}"
                )));
            }
        });
    }
    Ok(numbers.into_pyarray(array.py()).reshape(array.shape())?.into_any())
}

/// A `float` for a scalar, and otherwise an array that takes over the values.
#[inline]
pub fn to_python(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
    if array.shape.is_empty() {
        return Ok(PyFloat::new(py, array.values[0]).into_any());
    }
    let flat = array.values.into_vec().into_pyarray(py);
    Ok(if array.shape.len() == 1 {
        flat.into_any()
    } else {
        flat.reshape(&array.shape[..])?.into_any()
    })
}
