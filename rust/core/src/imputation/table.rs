//! The variables as one design, whose cross products are kept up to date as its gaps are filled.

use std::ops::Range;

use faer::Mat;

use crate::diagnostics::moments;
use crate::error::{Result, invalid};
use crate::linalg::{Cholesky, inner, times};
use crate::memory;

/// The most columns, counting each level of a category, that are imputed together.
const MAX_COLUMNS: usize = 2000;

/// One column of the data, with NaN in its gaps.
pub struct Variable<'a> {
    /// Numbers, or the codes of categories.
    pub values: &'a [f64],
    /// The number of categories, or zero for numbers.
    pub levels: usize,
}

impl Variable<'_> {
    pub(super) fn rows_where(&self, test: impl Fn(f64) -> bool) -> Vec<usize> {
        (0..self.values.len()).filter(|&row| test(self.values[row])).collect()
    }
}

#[derive(Clone)]
struct Place {
    columns: Range<usize>,
    /// A numeric variable's mean and sd.
    unit: Option<[f64; 2]>,
}

/// A column of ones, each numeric variable in standard units, and indicators of all but first levels.
#[derive(Clone)]
pub struct Table {
    pub design: Mat<f64>,
    pub products: Cholesky,
    places: Vec<Place>,
}

impl Table {
    /// Gaps start at zero.
    pub fn new(variables: &[Variable<'_>]) -> Result<Self> {
        let (rows, mut width) = (variables.first().map_or(0, |first| first.values.len()), 1);
        let mut places = Vec::new();
        for Variable { values, levels } in variables {
            let seen: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
            let is_valid = |&value: &f64| {
                if *levels == 0 {
                    value.abs() < 1e150
                } else {
                    (0.0..*levels as f64).contains(&value)
                }
            };
            if values.len() != rows || seen.is_empty() || !seen.iter().all(is_valid) {
                return Err(invalid!(
                    "each column to impute from needs {rows} rows, some observed, and none past 1e150"
                ));
            }
            let [mean, variance] = moments(&seen);
            let unit = (*levels == 0)
                .then_some([mean, if variance > 0.0 { variance.sqrt() } else { 1.0 }]);
            let end = width + levels.checked_sub(1).unwrap_or(1);
            places.push(Place { columns: std::mem::replace(&mut width, end)..end, unit });
        }
        if width > MAX_COLUMNS {
            let error = invalid!(
                "imputation takes up to {MAX_COLUMNS} columns and levels, but there are {width}"
            );
            return Err(error.remedy("pass only the columns that matter"));
        }
        memory::require((4 * width * (rows + width)) as f64, "imputing so large a table")?;
        let design = Mat::from_fn(rows, width, |_, j| f64::from(j == 0));
        let mut table = Self { design, products: Cholesky::from_fn(0, |_, _| 0.0), places };
        for (index, variable) in variables.iter().enumerate() {
            let seen =
                variable.values.iter().copied().enumerate().filter(|entry| !entry.1.is_nan());
            table.write(index, seen);
        }
        table.products = Cholesky::of_columns(table.design.as_ref());
        Ok(table)
    }

    pub fn rows(&self) -> usize {
        self.design.nrows()
    }

    /// Marks the columns of some variables.
    pub fn columns_of<'a>(&self, variables: impl IntoIterator<Item = &'a usize>) -> Vec<bool> {
        let mut marks = vec![false; self.design.ncols()];
        variables.into_iter().for_each(|&j| marks[self.places[j].columns.clone()].fill(true));
        marks
    }

    /// The place of a numeric variable's column.
    pub fn place(&self, variable: usize) -> usize {
        self.places[variable].columns.start
    }

    /// A numeric variable, in standard units.
    pub fn column_of(&self, variable: usize) -> &[f64] {
        self.design.col_as_slice(self.place(variable))
    }

    /// A numeric variable's value, from standard units.
    pub fn restore(&self, variable: usize, value: f64) -> f64 {
        self.places[variable].unit.map_or(value, |[mean, sd]| mean + sd * value)
    }

    pub fn predict(&self, coefficients: &[f64]) -> Vec<f64> {
        times(self.design.as_ref(), coefficients)
    }

    /// A copy of some rows.
    pub fn take(&self, rows: &[usize]) -> Mat<f64> {
        let mut taken = Mat::zeros(rows.len(), self.design.ncols());
        for j in 0..self.design.ncols() {
            let column = self.design.col_as_slice(j);
            taken
                .col_as_slice_mut(j)
                .iter_mut()
                .zip(rows)
                .for_each(|(out, &row)| *out = column[row]);
        }
        taken
    }

    fn write(&mut self, variable: usize, entries: impl Iterator<Item = (usize, f64)> + Clone) {
        let Place { columns, unit } = self.places[variable].clone();
        for (level, j) in (1..).zip(columns) {
            let column = self.design.col_as_slice_mut(j);
            for (row, value) in entries.clone() {
                column[row] = unit
                    .map_or(f64::from(value == f64::from(level)), |[mean, sd]| (value - mean) / sd);
            }
        }
    }

    /// Puts values in some rows of a variable.
    pub fn fill(&mut self, variable: usize, rows: &[usize], values: &[f64]) {
        self.write(variable, rows.iter().copied().zip(values.iter().copied()));
        let mut products = self.products.matrix_mut();
        for j in self.places[variable].columns.clone() {
            for i in 0..self.design.ncols() {
                products[(i.min(j), i.max(j))] =
                    inner(self.design.col_as_slice(i), self.design.col_as_slice(j));
            }
        }
    }
}
