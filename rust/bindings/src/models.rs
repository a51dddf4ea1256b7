//! Regression with any family and with group terms.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use priory_core::models::{self, Draws, Family, GroupDraws, Grouping, Model, Priors, ScalePrior};
use priory_core::random::Key;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::to_python;
use crate::posterior::{Plan, Prior};
use crate::rows::{Predictors, Rows};
use crate::work::{Raise, released};

/// The attributes of `priory._regression.families.Outcome`.
#[derive(FromPyObject)]
pub struct Outcome {
    family: String,
    limits: [f64; 2],
    has_trials: bool,
    n_categories: usize,
}

impl Outcome {
    fn family(&self) -> PyResult<Family> {
        Family::named(&self.family, self.limits, self.has_trials, self.n_categories).raise()
    }
}

/// The first row whose response its family cannot have, and what it must be instead.
#[pyfunction]
pub fn find_impossible(outcome: Outcome, rows: Rows<'_>) -> PyResult<Option<(usize, String)>> {
    let (family, data) = (outcome.family()?, rows.data()?);
    let size = |row: usize| data.weights.map_or(1.0, |sizes| sizes[row]);
    let mut responses = data.response.iter().enumerate();
    Ok(responses.find_map(|(row, &y)| Some((row, family.objection(y, size(row))?))))
}

/// A half-t's (0, df, scale), or the (power, alpha, rate) of a parameter whose power is gamma.
type Scale = (f64, f64, f64);

fn from_python(prior: Option<Scale>) -> Option<ScalePrior> {
    prior.map(|prior| match prior {
        (0.0, df, scale) => ScalePrior::HalfT { df, scale },
        (power, alpha, rate) => ScalePrior::Gamma { alpha, rate, power },
    })
}

/// The attributes of `priory._regression.model_priors.Given`.
#[derive(FromPyObject)]
pub struct Given<'py> {
    coefficients: PyRef<'py, Prior>,
    unnamed: Vec<bool>,
    extras: Vec<Option<Scale>>,
    known_sd: bool,
    cuts: Option<[f64; 2]>,
    groups: Vec<Vec<Option<Scale>>>,
}

/// Each row's level, the number of fitted levels, and the columns that vary.
type Group<'py> = (PyReadonlyArray1<'py, i32>, usize, Predictors<'py>);
/// The draws, and the priors of the coefficients, of the scales and of the cuts.
type Sampled<'py> = (Bound<'py, PyAny>, Vec<[f64; 2]>, Vec<Scale>, [f64; 2]);

#[pyfunction]
pub fn sample_model<'py>(
    py: Python<'py>,
    outcome: Outcome,
    rows: Rows<'py>,
    groups: Vec<Group<'py>>,
    given: Given<'py>,
    plan: Plan,
    warmup: usize,
) -> PyResult<Sampled<'py>> {
    let (family, data) = (outcome.family()?, rows.data()?);
    let groups = groups.iter().map(|(codes, levels, predictors)| {
        Ok(Grouping { codes: codes.as_slice()?, levels: *levels, design: predictors.design()? })
    });
    let groups = groups.collect::<PyResult<Vec<_>>>()?;
    let each = |priors: Vec<Option<Scale>>| priors.into_iter().map(from_python).collect();
    let priors = Priors {
        coefficients: given.coefficients.0.clone(),
        unnamed: given.unnamed,
        extras: each(given.extras),
        known_sd: given.known_sd,
        cuts: given.cuts,
        groups: given.groups.into_iter().map(each).collect(),
    };
    let (draws, shown) = released(py, || {
        let model = Model::new(family, &data, &groups, &priors)?;
        Ok((model.sample(plan.into(), warmup)?, model.shown))
    })?;
    let scales = shown.scales.into_iter().map(|prior| match prior {
        ScalePrior::HalfT { df, scale } => (0.0, df, scale),
        ScalePrior::Gamma { alpha, rate, power } => (power, alpha, rate),
    });
    Ok((to_python(py, draws)?, shown.coefficients, scales.collect(), shown.cuts))
}

/// A group term's rows, the draws of its sds and correlations, and those of each column's effects.
type DrawnGroup<'py> = (Group<'py>, PyReadonlyArray2<'py, f64>, Vec<PyReadonlyArray2<'py, f64>>);

/// The attributes of `priory._regression.simulation.Simulation`.
#[derive(FromPyObject)]
pub struct Simulation<'py> {
    outcome: Outcome,
    predictors: Predictors<'py>,
    sizes: Option<PyReadonlyArray1<'py, f64>>,
    coefficients: PyReadonlyArray2<'py, f64>,
    extras: PyReadonlyArray2<'py, f64>,
    groups: Vec<DrawnGroup<'py>>,
}

impl<'py> Simulation<'py> {
    fn run(
        &self,
        count: Option<usize>,
        key: [u64; 2],
        work: impl FnOnce(&models::Simulator<'_>) -> priory_core::error::Result<Vec<f64>> + Send,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let groups = self.groups.iter().map(|((codes, _, predictors), spreads, effects)| {
            Ok(GroupDraws {
                codes: codes.as_slice()?,
                design: predictors.design()?,
                spreads: spreads.as_array(),
                effects: effects.iter().map(|effects| effects.as_array()).collect(),
            })
        });
        let draws = Draws {
            coefficients: self.coefficients.as_array(),
            extras: self.extras.as_array(),
            groups: groups.collect::<PyResult<_>>()?,
        };
        let (py, family, design) =
            (self.extras.py(), self.outcome.family()?, self.predictors.design()?);
        let sizes = self.sizes.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let simulate =
            || work(&models::Simulator::new(family, (&design, sizes), &draws, count, Key(key))?);
        Ok(released(py, simulate)?.into_pyarray(py))
    }
}

/// The rows' `"moments"`, their `"intervals"` that hold `prob`, or `count` `"draws"` of them.
#[pyfunction]
#[pyo3(signature = (simulation, what, noise, key, prob=0.95, count=None))]
pub fn simulate<'py>(
    simulation: Simulation<'py>,
    what: &str,
    noise: bool,
    key: [u64; 2],
    prob: f64,
    count: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    match what {
        "moments" => simulation.run(count, key, |rows| rows.moments(noise)),
        "intervals" => simulation.run(count, key, |rows| rows.intervals(noise, prob)),
        "draws" => simulation.run(count, key, |rows| rows.simulate(noise)),
        _ => Err(PyValueError::new_err(format!("there is nothing called {what:?} to simulate"))),
    }
}

/// Each row's log likelihood in each draw; or, to `leave_out`, its elpd and its Pareto shape.
#[pyfunction]
pub fn score<'py>(
    simulation: Simulation<'py>,
    responses: PyReadonlyArray1<'py, f64>,
    leave_out: bool,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let responses = responses.as_array().to_vec();
    simulation.run(None, [0; 2], |rows| {
        if leave_out { rows.leave_one_out(&responses) } else { rows.ln_likelihoods(&responses) }
    })
}
