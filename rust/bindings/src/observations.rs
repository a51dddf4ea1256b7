//! Reductions of raw observations, and of many groups' summaries.

use priory_core::batch::Domain;
use priory_core::distributions::{self, empirical as fitted};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::convert::{Floats, to_python};
use crate::work::{Raise, released};

type Any<'py> = Bound<'py, PyAny>;

/// Checks observations where they are, and then moves their axis to `place`, counted from the end.
fn arranged<'py>(
    observations: &Any<'py>,
    domain: Domain,
    axis: isize,
    place: isize,
) -> PyResult<Floats<'py>> {
    let floats = Floats::new(observations, "observations")?;
    domain.scalar("observations").check(floats.view()).raise()?;
    if axis == floats.view().shape.len() as isize + place {
        return Ok(floats);
    }
    Floats::new(
        &observations
            .py()
            .import("numpy")?
            .call_method1("moveaxis", (observations, axis, place))?,
        "observations",
    )
}

/// The (n, sum, mean, sd) of observations that lie along `axis`.
#[pyfunction]
pub fn summarise<'py>(
    observations: &Any<'py>,
    kind: &str,
    axis: isize,
) -> PyResult<(usize, Any<'py>, Any<'py>, Any<'py>)> {
    let domain = match kind {
        "binary" => Domain::Binary,
        "count" => Domain::Count,
        _ => Domain::Real,
    };
    let (py, floats) = (observations.py(), arranged(observations, domain, axis, -1)?);
    let view = floats.view();
    let distributions::Summaries { n, sum, mean, sd } =
        released(py, || distributions::summarise(view))?;
    Ok((n, to_python(py, sum)?, to_python(py, mean)?, to_python(py, sd)?))
}

/// The mean and the covariance of rows that lie along `axis`.
#[pyfunction]
pub fn summarise_rows<'py>(observations: &Any<'py>, axis: isize) -> PyResult<(Any<'py>, Any<'py>)> {
    let (py, floats) = (observations.py(), arranged(observations, Domain::Real, axis, -2)?);
    let view = floats.view();
    let [mean, cov] = released(py, || distributions::summarise_rows(view))?;
    Ok((to_python(py, mean)?, to_python(py, cov)?))
}

/// The log probability of Poisson counts along `axis`, given their sum.
#[pyfunction]
pub fn ln_allocation<'py>(observations: &Any<'py>, axis: isize) -> PyResult<Any<'py>> {
    let (py, floats) = (observations.py(), arranged(observations, Domain::Count, axis, -1)?);
    let view = floats.view();
    to_python(py, released(py, || distributions::ln_allocation(view))?)
}

/// A family's empirical prior, from checked summaries with a row for each kind and a column for each group.
#[pyfunction]
pub fn empirical(family: &str, summaries: &Any<'_>) -> PyResult<Batch> {
    let floats = Floats::new(summaries, "summaries")?;
    let view = floats.view();
    let &[kinds, groups] = view.shape else {
        return Err(PyValueError::new_err("summaries must be a matrix"));
    };
    let columns: Vec<&[f64]> =
        (0..kinds).map(|kind| &view.values[kind * groups..][..groups]).collect();
    released(summaries.py(), || match (family, &columns[..]) {
        ("Beta", [successes, failures]) => fitted::beta(successes, failures),
        ("Gamma", [counts, exposures]) => fitted::gamma(counts, exposures),
        ("Normal", [means, sizes, sds]) => fitted::normal(means, sizes, sds),
        _ => fitted::dirichlet(&columns),
    })
    .map(Batch::from)
}
