//! Averaging over subsets of terms, and the horseshoe.

use priory_core::selection::{Candidates, Horseshoe, ModelPrior, Term, Zellner};
use pyo3::prelude::*;

use crate::convert::to_python;
use crate::posterior::{Plan, noise_of};
use crate::rows::Rows;
use crate::statistics::Statistics;
use crate::work::released;

/// The attributes of `priory._regression.selection.Search`.
#[derive(FromPyObject)]
pub struct Search {
    /// Each term's first column, the column after its last, and the terms that it requires.
    terms: Vec<(usize, usize, Vec<usize>)>,
    /// `None` for the hyper-g prior.
    g: Option<f64>,
    /// An inclusion probability, or the two shapes of its beta prior.
    model_prior: Vec<f64>,
    method: String,
    warmup: usize,
    plan: Plan,
}

/// Whether it is exact, the inclusion probabilities, the best subsets, and the draws.
type Averaged<'py> = (bool, Bound<'py, PyAny>, Vec<(Vec<usize>, f64)>, Bound<'py, PyAny>);

#[pyfunction]
pub fn select<'py>(
    py: Python<'py>,
    statistics: &Statistics,
    search: Search,
    top: usize,
) -> PyResult<Averaged<'py>> {
    let statistics = statistics.group(0)?;
    let terms = search
        .terms
        .into_iter()
        .map(|(start, end, requires)| Term { columns: start..end, requires });
    let prior = match search.model_prior[..] {
        [alpha, beta] => ModelPrior::Beta([alpha, beta]),
        _ => ModelPrior::Probability(search.model_prior.iter().sum()),
    };
    let (is_exact, average) = released(py, || {
        let zellner = search.g.map_or(Zellner::Hyper, Zellner::Fixed);
        let candidates = Candidates::new(statistics, terms.collect(), zellner, prior)?;
        let is_exact =
            search.method == "enumerate" || search.method == "auto" && candidates.is_enumerable();
        let plan = search.plan.into();
        let average = if is_exact {
            candidates.enumerate(plan, top)
        } else {
            candidates.sample(plan, search.warmup, top)
        };
        Ok((is_exact, average?))
    })?;
    Ok((is_exact, to_python(py, average.inclusion)?, average.best, to_python(py, average.draws)?))
}

/// Draws of the coefficients and then sigma. `variance_prior` is as for `Posteriors`.
#[pyfunction]
pub fn sample_horseshoe<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    variance_prior: Option<(f64, f64)>,
    plan: Plan,
    warmup: usize,
) -> PyResult<Bound<'py, PyAny>> {
    let data = rows.data()?;
    to_python(
        py,
        released(py, || {
            Horseshoe::new(&data, noise_of(variance_prior))?.sample(plan.into(), warmup)
        })?,
    )
}
