//! Families and batches of distributions, whose rules Python calls by name.

use numpy::ndarray::ArrayViewD;
use numpy::{PyArrayDyn, PyArrayMethods};
use priory_core::array::Shape;
use priory_core::batch::{self, Argument, Call, Outcome};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyTuple};
use smallvec::SmallVec;

use crate::convert::{Floats, plain_number, to_python};
use crate::labels::{Axis, Labels};
use crate::rng;
use crate::work::{Raise, guarded, released};

type Any<'py> = Bound<'py, PyAny>;

/// Converts values for these arguments, and adds their pandas indexes to `labels`.
#[inline]
fn convert<'py>(
    arguments: &[Argument],
    values: &Bound<'py, PyTuple>,
    labels: &mut Labels,
) -> PyResult<SmallVec<[Floats<'py>; 3]>> {
    if values.len() != arguments.len() {
        return Err(PyTypeError::new_err(format!("expected {} values", arguments.len())));
    }
    let mut floats = SmallVec::new();
    for (argument, value) in arguments.iter().zip(values.iter_borrowed()) {
        if value.is_none() {
            return Err(PyTypeError::new_err(format!("{} is required", argument.name)));
        }
        floats.push(Floats::new(&value, argument.name)?);
        if let Some(Floats::Array(_)) = floats.last() {
            labels.add(&value, argument)?;
        }
    }
    Ok(floats)
}

#[inline]
fn views<'a>(floats: &'a [Floats<'_>]) -> SmallVec<[priory_core::array::View<'a>; 3]> {
    floats.iter().map(Floats::view).collect()
}

#[inline]
fn finish<'py>(py: Python<'py>, call: &Call<'_>, labels: Labels) -> PyResult<Any<'py>> {
    if call.gives_one_number() && call.is_brief() {
        return guarded(|| call.number()).map(|number| PyFloat::new(py, number).into_any());
    }
    match if call.is_brief() { guarded(|| call.run()) } else { released(py, || call.run()) }? {
        Outcome::Distribution(inner) => Ok(Bound::new(py, Batch { inner, labels })?.into_any()),
        Outcome::Values(mut arrays) if arrays.len() == 1 => to_python(py, arrays.swap_remove(0)),
        Outcome::Values(arrays) => {
            let items: PyResult<SmallVec<[_; 2]>> =
                arrays.into_iter().map(|array| to_python(py, array)).collect();
            Ok(PyTuple::new(py, items?)?.into_any())
        }
    }
}

fn apply<'py>(
    family: &batch::Family,
    batch: Option<&Batch>,
    rule: &str,
    values: &Bound<'py, PyTuple>,
) -> PyResult<Any<'py>> {
    let (py, rule) = (values.py(), family.rule(rule).raise()?);
    let mut labels = batch.map_or_else(Labels::default, |batch| batch.labels.copy(py));
    let floats = convert(rule.arguments(), values, &mut labels)?;
    finish(py, &Call::new(rule, batch.map(|batch| &batch.inner), &views(&floats)).raise()?, labels)
}

/// A family of distributions.
#[pyclass(frozen, module = "priory._core")]
pub struct Family(&'static batch::Family);

#[pymethods]
impl Family {
    #[new]
    fn new(name: &str) -> PyResult<Self> {
        priory_core::family(name)
            .map(Self)
            .ok_or_else(|| PyValueError::new_err(format!("there is no family {name:?}")))
    }

    /// The name and rank of each parameter.
    #[getter]
    fn parameters(&self) -> Vec<(&'static str, usize)> {
        self.0.parameters.iter().map(|argument| (argument.name, argument.rank as usize)).collect()
    }

    /// The proper distributions with these parameters.
    #[pyo3(signature = (*parameters))]
    fn members<'py>(&self, parameters: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, Batch>> {
        let py = parameters.py();
        let mut numbers = [0.0; 4];
        let mut slots = numbers.iter_mut().zip(parameters.iter_borrowed());
        if slots.all(|(slot, value)| plain_number(&value).map(|number| *slot = number).is_some())
            && let Some(inner) =
                numbers.get(..parameters.len()).and_then(|numbers| self.0.member(numbers))
        {
            return Bound::new(py, Batch::from(inner));
        }
        let mut labels = Labels::default();
        let floats = convert(self.0.parameters, parameters, &mut labels)?;
        let (views, family) = (views(&floats), self.0);
        let brief = views.iter().all(|view| view.values.len() < 1000);
        let inner = if brief {
            guarded(|| family.members(&views))
        } else {
            released(parameters.py(), || family.members(&views))
        }?;
        Bound::new(py, Batch { inner, labels })
    }

    /// The distributions with these parameters, which may be improper.
    #[pyo3(signature = (*parameters))]
    fn priors(&self, parameters: &Bound<'_, PyTuple>) -> PyResult<Batch> {
        let mut labels = Labels::default();
        let floats = convert(self.0.parameters, parameters, &mut labels)?;
        let views = views(&floats);
        let inner = guarded(|| {
            self.0.priors(views.iter().map(|view| view.to_array()).collect::<Result<_, _>>()?)
        })?;
        Ok(Batch { inner, labels })
    }

    /// Runs a rule that makes a distribution from its arguments alone.
    #[pyo3(signature = (rule, /, *arguments))]
    fn construct<'py>(&self, rule: &str, arguments: &Bound<'py, PyTuple>) -> PyResult<Any<'py>> {
        apply(self.0, None, rule, arguments)
    }
}

/// An array of distributions of one family.
#[pyclass(frozen, module = "priory._core")]
pub struct Batch {
    pub inner: batch::Batch,
    labels: Labels,
}

impl From<batch::Batch> for Batch {
    fn from(inner: batch::Batch) -> Self {
        Self { inner, labels: Labels::default() }
    }
}

#[pymethods]
impl Batch {
    #[getter]
    fn family(&self) -> &'static str {
        self.inner.family().name
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.inner.shape())
    }

    #[getter]
    fn dimension(&self) -> usize {
        self.inner.dimension()
    }

    #[getter]
    fn is_proper(&self) -> bool {
        self.inner.is_proper()
    }

    /// The pandas index of the last axis, if an argument had one.
    #[getter]
    fn index(&self, py: Python<'_>) -> Option<Py<PyAny>> {
        self.labels.of(py, Axis::Batch(0))
    }

    /// The pandas index of a vector's entries, if an argument had one.
    #[getter]
    fn element_index(&self, py: Python<'_>) -> Option<Py<PyAny>> {
        self.labels.of(py, Axis::Element)
    }

    /// Raises unless every member is proper.
    fn require_proper(&self) -> PyResult<()> {
        self.inner.require_proper().raise()
    }

    /// A parameter in its own shape, as a float or a read-only view.
    fn parameter<'py>(this: Bound<'py, Self>, place: usize) -> PyResult<Any<'py>> {
        let array = this
            .get()
            .inner
            .parameters()
            .get(place)
            .ok_or_else(|| PyValueError::new_err("no such parameter"))?;
        if array.shape.is_empty() {
            return to_python(this.py(), array.clone());
        }
        let view = ArrayViewD::from_shape(&array.shape[..], &array.values)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        // SAFETY: the class is frozen, so its values stay in place while the view keeps it alive.
        let borrowed = unsafe { PyArrayDyn::borrow_from_array(&view, this.clone().into_any()) };
        borrowed.try_readwrite()?.make_nonwriteable();
        Ok(borrowed.into_any())
    }

    /// Runs a rule, which gives a float, an array, a tuple of them or another batch.
    #[pyo3(signature = (rule, /, *arguments))]
    fn apply<'py>(&self, rule: &str, arguments: &Bound<'py, PyTuple>) -> PyResult<Any<'py>> {
        apply(self.inner.family(), Some(self), rule, arguments)
    }

    /// Draws an array of shape `size` from each member.
    fn sample<'py>(&self, size: &Any<'py>, rng: &Any<'py>) -> PyResult<Any<'py>> {
        let mut call =
            Call::new(self.inner.family().rule("sample").raise()?, Some(&self.inner), &[])
                .raise()?;
        call.draw(&shape_of(size)?, rng::key(rng)?);
        finish(size.py(), &call, Labels::default())
    }
}

/// The shape that a `size=` argument asks for.
#[pyfunction]
pub fn draw_shape(size: &Any<'_>) -> PyResult<Vec<usize>> {
    shape_of(size).map(Shape::into_vec)
}

#[inline]
fn shape_of(size: &Any<'_>) -> PyResult<Shape> {
    if size.is_none() {
        return Ok(Shape::new());
    }
    let lengths =
        size.extract::<i128>().map(|length| vec![length]).or_else(|_| size.extract::<Vec<i128>>());
    let lengths = lengths.map_err(|_| {
        PyTypeError::new_err(format!("size must be an int or a tuple of ints, not {size:?}"))
    })?;
    let shape: Result<Shape, _> = lengths.into_iter().map(usize::try_from).collect();
    shape.map_err(|_| {
        PyValueError::new_err(format!("size must be a count that fits in memory, not {size:?}"))
    })
}
