//! The linear model's priors and posteriors.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use priory_core::array::Array;
use priory_core::error::Error;
use priory_core::random::Key;
use priory_core::regression::{self, Conflict, Contrasts, Noise, Sampler};
use priory_core::{diagnostics, parallel};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::convert::{Floats, to_python};
use crate::rows::{Rows, matrix, table};
use crate::statistics::Statistics;
use crate::work::{Raise, guarded, released};

/// A normal prior on the coefficients.
#[pyclass(frozen, module = "priory._core")]
pub struct Prior(pub regression::Prior);

#[pymethods]
impl Prior {
    /// `spread` is a list of sds, infinite for flat priors, or a multivariate normal batch.
    #[new]
    fn new(mean: Vec<f64>, spread: &Bound<'_, PyAny>) -> PyResult<Self> {
        let root =
            spread.cast::<Batch>().ok().and_then(|batch| batch.get().inner.derived().first());
        match root {
            Some(root) => regression::Prior::new(mean, root.view()),
            None => regression::Prior::new(mean, Floats::new(spread, "sd")?.view()),
        }
        .map(Self)
        .raise()
    }
}

/// The attributes of `priory._regression.fit.Plan`.
#[derive(FromPyObject, Clone, Copy)]
pub struct Plan {
    chains: usize,
    draws: usize,
    key: [u64; 2],
}

impl From<Plan> for regression::Plan {
    fn from(Plan { chains, draws, key }: Plan) -> Self {
        Self { chains, draws, key: Key(key) }
    }
}

/// Takes an inverse gamma's (alpha, scale), or `None` if the sd is known.
pub fn noise_of(variance_prior: Option<(f64, f64)>) -> Noise {
    variance_prior.map_or(Noise::Known, |(alpha, scale)| Noise::InverseGamma { alpha, scale })
}

/// A group's posterior, with the index of the prior that its data contradict.
type Fitted = (Arc<regression::Posterior>, Option<usize>);

/// The posterior of each group, or the reason that it has none.
#[pyclass(frozen, module = "priory._core")]
pub struct Posteriors(Vec<Result<Fitted, String>>);

#[pymethods]
impl Posteriors {
    /// `variance_prior` is an inverse gamma's (alpha, scale), or `None` if the sd is known.
    #[new]
    fn new(
        py: Python<'_>,
        statistics: &Statistics,
        prior: &Prior,
        variance_prior: Option<(f64, f64)>,
        names: Vec<String>,
    ) -> PyResult<Self> {
        let noise = noise_of(variance_prior);
        let fit = |group: usize| match regression::Posterior::new(
            &statistics.groups[group],
            &prior.0,
            noise,
            &names,
        ) {
            Ok(posterior) => {
                let conflict = posterior.conflict(&prior.0).map(|conflict| match conflict {
                    Conflict::Coefficient(index) => index,
                    Conflict::Variance => names.len(),
                });
                Ok(Ok((Arc::new(posterior), conflict)))
            }
            Err(error @ Error::Invalid { .. }) => Ok(Err(error.to_string())),
            Err(error) => Err(error),
        };
        released(py, || {
            regression::Posterior::require_room(names.len(), statistics.groups.len())?;
            parallel::map_runs(statistics.groups.len(), 16, fit).map(Self)
        })
    }

    /// Each group that has no posterior, with the reason.
    fn failures(&self) -> Vec<(usize, &str)> {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(group, fitted)| Some((group, fitted.as_ref().err()?.as_str())))
            .collect()
    }

    /// Each group that contradicts its prior, with the parameter: a coefficient, or the variance after them.
    fn conflicts(&self) -> Vec<(usize, usize)> {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(group, fitted)| Some((group, fitted.as_ref().ok()?.1?)))
            .collect()
    }

    fn get(&self, group: usize) -> PyResult<Posterior> {
        let fitted = self.0.get(group).ok_or_else(|| PyIndexError::new_err("no such group"))?;
        fitted
            .as_ref()
            .map(|fitted| Posterior(fitted.0.clone()))
            .map_err(|reason| PyValueError::new_err(reason.clone()))
    }

    /// The exact summaries of the groups that have a posterior, one after another.
    fn summaries<'py>(&self, py: Python<'py>, prob: f64) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let fitted: Vec<&regression::Posterior> =
            self.0.iter().flatten().map(|fitted| &*fitted.0).collect();
        let runs: Vec<_> = fitted.chunks(64).collect();
        table(
            py,
            released(py, || {
                parallel::map(runs.len(), |k| regression::Posterior::summarise(runs[k], prob))
            })?
            .concat(),
        )
    }

    /// The same for summaries of draws, given a key for each of those groups. No draws are kept.
    fn summaries_of_draws<'py>(
        &self,
        py: Python<'py>,
        gibbs: bool,
        chains: usize,
        draws: usize,
        keys: Vec<[u64; 2]>,
        prob: f64,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let fitted: Vec<(&Fitted, [u64; 2])> = self.0.iter().flatten().zip(keys).collect();
        let summarise = |k: usize| {
            let blocks = fitted[k].0.0.sample(
                sampler(gibbs),
                regression::Plan { chains, draws, key: Key(fitted[k].1) },
            )?;
            let [coefficients, sigma] =
                blocks.each_ref().map(|block| diagnostics::summarise(block.draws(), prob, 1));
            Ok([coefficients?, sigma?].concat())
        };
        table(py, released(py, || parallel::map(fitted.len(), summarise))?.concat())
    }
}

/// One linear model's posterior.
#[pyclass(frozen, module = "priory._core")]
pub struct Posterior(Arc<regression::Posterior>);

fn sampler(gibbs: bool) -> Sampler {
    if gibbs { Sampler::Gibbs } else { Sampler::Collapsed }
}

/// Borrows the noise variance of each of so many rows.
fn noise<'a>(
    noise: Option<&'a PyReadonlyArray1<'_, f64>>,
    rows: usize,
) -> PyResult<Option<&'a [f64]>> {
    match noise.map(PyReadonlyArray1::as_slice).transpose()? {
        Some(values) if values.len() != rows => {
            Err(PyValueError::new_err("each row needs a noise variance"))
        }
        values => Ok(values),
    }
}

#[pymethods]
impl Posterior {
    /// The draws of the coefficients, and of the residual sd.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        gibbs: bool,
        plan: Plan,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let [coefficients, sigmas] = released(py, || self.0.sample(sampler(gibbs), plan.into()))?;
        Ok((to_python(py, coefficients)?, to_python(py, sigmas)?))
    }

    fn marginals(
        &self,
        py: Python<'_>,
        contrasts: PyReadonlyArray2<'_, f64>,
        variances: Option<PyReadonlyArray1<'_, f64>>,
    ) -> PyResult<Batch> {
        let contrasts = matrix(&contrasts, self.0.width())?;
        let variances = noise(variances.as_ref(), contrasts.nrows())?;
        released(py, || Contrasts::new(&self.0, contrasts, variances)?.marginals()).map(Batch::from)
    }

    /// The means of [`Self::marginals`], and then their sds.
    fn moments<'py>(
        &self,
        contrasts: PyReadonlyArray2<'py, f64>,
        variances: Option<PyReadonlyArray1<'py, f64>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, contrasts) = (contrasts.py(), matrix(&contrasts, self.0.width())?);
        let variances = noise(variances.as_ref(), contrasts.nrows())?;
        let moments = released(py, || Contrasts::new(&self.0, contrasts, variances)?.moments())?;
        to_python(py, Array::new(&[2, contrasts.nrows()], moments.concat()))
    }

    fn predictive_draws<'py>(
        &self,
        rows: PyReadonlyArray2<'py, f64>,
        variances: Option<PyReadonlyArray1<'py, f64>>,
        draws: usize,
        key: [u64; 2],
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, rows) = (rows.py(), matrix(&rows, self.0.width())?);
        let variances = noise(variances.as_ref(), rows.nrows())?;
        to_python(py, released(py, || self.0.predictive_draws(rows, variances, draws, Key(key)))?)
    }

    fn centre<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.centre().into_pyarray(py)
    }

    fn residual_sd(&self) -> PyResult<Batch> {
        guarded(|| self.0.residual_sd()).map(Batch::from)
    }

    fn summary<'py>(&self, py: Python<'py>, prob: f64) -> PyResult<Bound<'py, PyArray2<f64>>> {
        table(py, released(py, || regression::Posterior::summarise(&[&self.0], prob))?)
    }

    fn log_evidence(&self) -> f64 {
        self.0.ln_evidence()
    }

    fn leave_one_out<'py>(
        &self,
        py: Python<'py>,
        rows: Rows<'py>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let data = rows.data()?;
        Ok(released(py, || self.0.leave_one_out(&data))?.into_pyarray(py))
    }
}
