//! The Cholesky factor of cross products, in extended precision, which finds collinear columns.

use faer::Mat;

use super::statistics::Statistics;
use crate::error::{Error, Result, invalid};
use crate::linalg::{Double, add_scaled};
use crate::parallel;
use crate::simd::{Simd, dispatch, simd};

/// A column is collinear if what the earlier ones leave of it is this small, relative to the terms
/// that cancelled. Rounding the data leaves 1e-16, the sums up to 3e-15, and NIST's Filip 1e-10.
const COLLINEAR: f64 = 2e-14;

/// R, such that R′R is the cross product of some columns. A collinear column has a row of zeros.
pub struct Triangle {
    /// Row i holds the entries from the diagonal on.
    rows: Vec<Vec<Double>>,
    norms: Vec<f64>,
}

impl Triangle {
    /// Factors the columns of \[1, X, y\] with these indices.
    pub fn new(statistics: &Statistics, order: &[usize]) -> Result<Self> {
        let row = |i: usize| order[i..].iter().map(|&j| statistics.product(order[i], j)).collect();
        let norms = order.iter().map(|&j| statistics.product(j, j).high.sqrt()).collect();
        let mut triangle = Self { rows: (0..order.len()).map(row).collect(), norms };
        dispatch!(simd => triangle.factor(simd, statistics.rows))?;
        Ok(triangle)
    }

    #[simd]
    fn factor<S: Simd>(&mut self, _: S, observations: u64) -> Result<()> {
        // For each later column, its coefficients on the columns so far, scaled by their norms.
        let mut coefficients = vec![Vec::new(); self.rows.len()];
        let mut rank = 0;
        for i in 0..self.rows.len() {
            let (done, later) = self.rows.split_at_mut(i + 1);
            let (row, mut own) = (&mut done[i], std::mem::take(&mut coefficients[i]));
            let cancelled = self.norms[i] + own.iter().map(|c: &f64| c.abs()).sum::<f64>();
            if rank == observations || row[0].high <= (COLLINEAR * cancelled).powi(2) {
                row.fill(Double::default());
                continue;
            }
            rank += 1;
            let inverse = Double::from(1.0) / row[0].sqrt();
            for entry in row.iter_mut() {
                *entry = *entry * inverse;
            }
            own.push(-self.norms[i]);
            for (offset, (target, coefficients)) in
                later.iter_mut().zip(&mut coefficients[i + 1..]).enumerate()
            {
                let source = &row[offset + 1..];
                let multiplier = -source[0];
                coefficients.push(0.0);
                if multiplier.high != 0.0 {
                    add_scaled(coefficients, multiplier.high * inverse.high, &own);
                    for (target, &source) in target.iter_mut().zip(source) {
                        *target += multiplier * source;
                    }
                }
            }
            if later.len() > 100 {
                parallel::checkpoint()?;
            }
        }
        Ok(())
    }

    /// An entry of R.
    #[inline]
    pub fn get(&self, i: usize, j: usize) -> Double {
        if j < i { Double::default() } else { self.rows[i][j - i] }
    }

    /// Whether a column is a combination of the earlier ones.
    pub fn is_collinear(&self, column: usize) -> bool {
        self.rows[column][0].high == 0.0
    }

    /// The leading block of R, rounded to doubles.
    pub fn leading(&self, side: usize) -> Mat<f64> {
        Mat::from_fn(side, side, |i, j| self.get(i, j).high)
    }

    /// Solves a system in the leading block of R. Collinear columns get zero.
    pub fn solve(&self, mut values: Vec<Double>) -> Vec<f64> {
        dispatch!(simd => self.substitute(simd, &mut values));
        values.iter().map(|value| value.high).collect()
    }

    #[simd]
    fn substitute<S: Simd>(&self, _: S, values: &mut [Double]) {
        for i in (0..values.len()).rev() {
            let mut rest = values[i];
            for (&entry, &value) in self.rows[i][1..].iter().zip(&values[i + 1..]) {
                rest = rest - entry * value;
            }
            values[i] =
                if self.is_collinear(i) { Double::default() } else { rest / self.rows[i][0] };
        }
    }

    /// The least-squares coefficients of a column on the first `count` columns.
    pub fn coefficients(&self, column: usize, count: usize) -> Vec<f64> {
        self.solve((0..count).map(|i| self.get(i, column)).collect())
    }

    /// Says which columns are collinear, if any of the first `count` are.
    pub fn collinearity<'a>(&self, count: usize, name: impl Fn(usize) -> &'a str) -> Option<Error> {
        let column = (0..count).find(|&column| self.is_collinear(column))?;
        let coefficients = self.coefficients(column, column);
        let matters =
            |&i: &usize| (coefficients[i] * self.norms[i]).abs() > 1e-9 * self.norms[column];
        let mut partners: Vec<&str> = (0..column).filter(matters).map(&name).take(9).collect();
        if let Some(last) = partners.get_mut(8) {
            *last = "others";
        }
        Some(match &partners[..] {
            [] => invalid!("{} is zero in every row", name(column)),
            _ => invalid!("{} is collinear with {}", name(column), partners.join(", ")),
        })
    }
}
