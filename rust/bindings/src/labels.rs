//! Refuses pandas arguments whose labels differ, since arrays are paired by position.

use priory_core::batch::Argument;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;

/// Which axis a pandas index labels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    /// A batch axis, counted from the last as broadcasting does.
    Batch(usize),
    /// The entries of a vector, or the rows and columns of a matrix.
    Element,
}

/// The pandas indexes seen so far, each with the argument that brought it.
#[derive(Default)]
pub struct Labels(Vec<(Axis, &'static str, Py<PyAny>)>);

impl Labels {
    #[inline]
    pub fn copy(&self, py: Python<'_>) -> Self {
        Self(self.0.iter().map(|(axis, name, index)| (*axis, *name, index.clone_ref(py))).collect())
    }

    /// Records an argument's indexes, if it has any, and checks them against the earlier ones.
    pub fn add(&mut self, value: &Bound<'_, PyAny>, argument: &Argument) -> PyResult<()> {
        let py = value.py();
        if value.is_exact_instance_of::<numpy::PyUntypedArray>() {
            return Ok(());
        }
        let Some(axes) = value.getattr_opt(intern!(py, "axes"))? else { return Ok(()) };
        let rank = argument.rank as usize;
        for (from_last, index) in
            axes.extract::<Vec<Bound<'_, PyAny>>>()?.into_iter().rev().enumerate()
        {
            let axis = from_last.checked_sub(rank).map_or(Axis::Element, Axis::Batch);
            match self.0.iter().find(|(known, ..)| *known == axis) {
                None => self.0.push((axis, argument.name, index.unbind())),
                Some((_, _, known))
                    if index.call_method1(intern!(py, "equals"), (known,))?.is_truthy()? => {}
                Some((_, other, _)) => {
                    let name = argument.name;
                    return Err(PyValueError::new_err(format!(
                        "the pandas index of {name} differs from that of {other}; align them with .reindex(), \
                         or pass .to_numpy() to pair them by position"
                    )));
                }
            }
        }
        Ok(())
    }

    /// The index that pandas gave an axis, if any.
    pub fn of(&self, py: Python<'_>, wanted: Axis) -> Option<Py<PyAny>> {
        self.0.iter().find(|(axis, ..)| *axis == wanted).map(|(.., index)| index.clone_ref(py))
    }
}
