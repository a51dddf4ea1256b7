//! The sufficient statistics of one linear model, or of one for each group.

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use priory_core::linalg::Double;
use priory_core::regression::{self, LeastSquares};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;

use crate::rows::{Rows, table};
use crate::work::released;

type Arrays<'py> = (
    Bound<'py, PyArray1<u64>>,
    Bound<'py, PyArray2<f64>>,
    Bound<'py, PyArray1<f64>>,
    Bound<'py, PyArray1<u64>>,
);

/// The statistics of each group. An ungrouped model has one group.
#[pyclass(frozen, module = "priory._core")]
pub struct Statistics {
    pub groups: Vec<regression::Statistics>,
    width: usize,
}

impl Statistics {
    pub fn group(&self, group: usize) -> PyResult<&regression::Statistics> {
        self.groups.get(group).ok_or_else(|| PyIndexError::new_err("no such group"))
    }
}

#[pymethods]
impl Statistics {
    /// Reduces rows, by group if there are `(codes, count)`.
    #[new]
    fn new(
        py: Python<'_>,
        rows: Rows<'_>,
        groups: Option<(PyReadonlyArray1<'_, i32>, usize)>,
    ) -> PyResult<Self> {
        let data = rows.data()?;
        let groups = groups
            .as_ref()
            .map(|(codes, count)| codes.as_slice().map(|codes| (codes, *count)))
            .transpose()?;
        let groups = released(py, || match groups {
            None => Ok(vec![regression::Statistics::reduce(&data, &data.design.all_rows())?]),
            Some((codes, count)) => regression::Statistics::reduce_groups(&data, codes, count),
        })?;
        Ok(Self { groups, width: data.design.width() })
    }

    /// Undoes `arrays`.
    #[staticmethod]
    fn from_arrays(
        width: usize,
        rows: PyReadonlyArray1<'_, u64>,
        products: PyReadonlyArray2<'_, f64>,
        ln_weights: PyReadonlyArray1<'_, f64>,
        fingerprints: PyReadonlyArray1<'_, u64>,
    ) -> PyResult<Self> {
        let (rows, ln_weights, fingerprints) =
            (rows.as_array(), ln_weights.as_array(), fingerprints.as_array());
        let fits = width <= regression::MAX_COLUMNS
            && products.shape() == [rows.len(), (width + 2) * (width + 3)];
        let products = products.as_array();
        if !fits
            || [ln_weights.len(), fingerprints.len()] != [rows.len(); 2]
            || !products.iter().chain(ln_weights).all(|value| value.is_finite())
        {
            return Err(PyValueError::new_err("the statistics' arrays do not fit together"));
        }
        let group = |k: usize| regression::Statistics {
            rows: rows[k],
            products: (0..products.ncols() / 2)
                .map(|j| Double::sum(products[[k, 2 * j]], products[[k, 2 * j + 1]]))
                .collect(),
            ln_weights: ln_weights[k],
            fingerprint: fingerprints[k],
        };
        Ok(Self { groups: (0..rows.len()).map(group).collect(), width })
    }

    /// For each group: its rows, its cross products as (high, low) pairs, Σ ln weight, and its fingerprint.
    fn arrays<'py>(&self, py: Python<'py>) -> PyResult<Arrays<'py>> {
        let products: Vec<f64> = self
            .groups
            .iter()
            .flat_map(|group| &group.products)
            .flat_map(|sum| [sum.high, sum.low])
            .collect();
        Ok((
            self.counts(py),
            products
                .into_pyarray(py)
                .reshape([self.groups.len(), (self.width + 2) * (self.width + 3)])?,
            PyArray1::from_iter(py, self.groups.iter().map(|group| group.ln_weights)),
            PyArray1::from_iter(py, self.groups.iter().map(|group| group.fingerprint)),
        ))
    }

    /// The number of rows in each group.
    fn counts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u64>> {
        PyArray1::from_iter(py, self.groups.iter().map(|group| group.rows))
    }

    /// One group alone.
    fn take(&self, group: usize) -> PyResult<Self> {
        Ok(Self { groups: vec![self.group(group)?.clone()], width: self.width })
    }

    /// Adds two sets of groups into `count`, given where the groups of each belong.
    fn merge(
        &self,
        py: Python<'_>,
        other: &Self,
        places: [Vec<usize>; 2],
        count: usize,
    ) -> PyResult<Self> {
        let sets = || [self, other].into_iter().zip(&places);
        if other.width != self.width
            || sets().any(|(set, places)| {
                places.len() != set.groups.len() || places.iter().any(|&place| place >= count)
            })
        {
            return Err(PyValueError::new_err("these statistics cannot be merged"));
        }
        let groups = released(py, || {
            let mut groups = regression::Statistics::empty_groups(self.width, count)?;
            sets()
                .flat_map(|(set, places)| set.groups.iter().zip(places))
                .for_each(|(group, &place)| groups[place].merge(group));
            Ok(groups)
        })?;
        Ok(Self { groups, width: self.width })
    }

    /// The sd of each predictor, and then of the response.
    fn spreads(&self, centred: bool) -> PyResult<Vec<f64>> {
        Ok(self.group(0)?.spreads(centred))
    }

    /// Whether both come from the same rows.
    fn matches(&self, other: &Self) -> bool {
        self.groups.len() == other.groups.len()
            && self.groups.iter().zip(&other.groups).all(|(a, b)| a.matches(b))
    }

    /// Whether both have the same responses, in any order.
    fn has_responses_of(&self, other: &Self) -> bool {
        self.groups
            .iter()
            .map(|group| (group.rows, group.fingerprint))
            .eq(other.groups.iter().map(|group| (group.rows, group.fingerprint)))
    }

    /// The least-squares table, and (sigma, r_squared, adj_r_squared, f_statistic, df_residual).
    #[expect(clippy::type_complexity, reason = "a Python tuple")]
    fn least_squares<'py>(
        &self,
        py: Python<'py>,
        names: Vec<String>,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, (f64, f64, f64, f64, u64))> {
        let statistics = self.group(0)?;
        let fit = released(py, || LeastSquares::new(statistics, &names))?;
        Ok((
            table(py, fit.table)?,
            (fit.sigma, fit.r_squared, fit.adj_r_squared, fit.f_statistic, fit.df_residual),
        ))
    }
}
