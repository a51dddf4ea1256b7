//! The sweep operator (Goodnight 1979), keeping only the rows of the columns that are in.
//!
//! The fit after taking one column in or out is then read off, and making that change costs the
//! subset's size times the number of columns.

use std::ops::Range;

use faer::Mat;

use crate::linalg::{Cholesky, add_scaled};
use crate::simd::{Simd, dispatch, simd};

/// A column is collinear if the subset leaves no more than this of its sum of squares.
const COLLINEAR: f64 = 1e-9;

/// The correlations of \[X y\], swept on a subset.
pub struct Sweep<'a> {
    products: &'a Mat<f64>,
    /// Each column that is in, with its row.
    rows: Vec<(usize, Vec<f64>)>,
    diagonal: Vec<f64>,
    /// The response's row.
    response: Vec<f64>,
    /// A bound on the rounding errors since the last fresh start, in units of one rounding.
    wear: f64,
}

impl<'a> Sweep<'a> {
    /// The empty subset.
    pub fn new(products: &'a Mat<f64>) -> Self {
        let response = products.col_as_slice(products.ncols() - 1).to_vec();
        let diagonal = products.diagonal().column_vector().iter().copied().collect();
        Self { products, rows: Vec::new(), diagonal, response, wear: 0.0 }
    }

    /// The number of columns that are in.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// 1 − R².
    pub fn unexplained(&self) -> f64 {
        self.response[self.response.len() - 1].max(1e-15)
    }

    /// 1 − R² once some columns have all entered or all left, unless they would be collinear.
    #[inline]
    pub fn after(&self, columns: Range<usize>, enter: bool) -> Option<f64> {
        let (first, sign) = (columns.start, if enter { 1.0 } else { -1.0 });
        let change = if columns.len() == 1 {
            let pivot = sign * self.diagonal[first];
            (pivot > COLLINEAR).then(|| self.response[first].powi(2) / pivot)?
        } else {
            let own: Vec<&Vec<f64>> =
                columns.clone().filter_map(|j| Some(&self.rows[self.place(j)?].1)).collect();
            let mut block = Cholesky::from_fn(columns.len(), |i, j| {
                let (a, b) = (first + i, first + j);
                let explained = || {
                    self.rows.iter().map(|(k, row)| self.products[(*k, a)] * row[b]).sum::<f64>()
                };
                if enter { self.products[(a, b)] - explained() } else { -own[i][b] }
            });
            block.factor(|_, pivot, _| if pivot > COLLINEAR { pivot } else { f64::NAN });
            let mut gains = self.response[columns].to_vec();
            block.solve_transposed(&mut gains);
            Some(gains.iter().map(|gain| gain * gain).sum::<f64>())
                .filter(|change| !change.is_nan())?
        };
        Some((self.unexplained() - sign * change).max(1e-15))
    }

    fn place(&self, column: usize) -> Option<usize> {
        self.rows.iter().position(|row| row.0 == column)
    }

    /// Takes some columns in or out.
    pub fn toggle(&mut self, columns: Range<usize>) {
        columns.for_each(|column| dispatch!(simd => self.pivot(simd, column)));
        if self.wear > 1e5 {
            let members: Vec<usize> = self.rows.iter().map(|row| row.0).collect();
            *self = Self::new(self.products);
            members.into_iter().for_each(|column| dispatch!(simd => self.pivot(simd, column)));
        }
    }

    #[simd]
    fn pivot<S: Simd>(&mut self, _: S, column: usize) {
        let place = self.place(column);
        let mut own = match place {
            Some(place) => self.rows.swap_remove(place).1,
            None => {
                let mut own = self.products.col_as_slice(column).to_vec();
                for (other, row) in &self.rows {
                    add_scaled(&mut own, -self.products[(*other, column)], row);
                }
                self.rows.iter().for_each(|(other, row)| own[*other] = row[column]);
                own
            }
        };
        let inverse = 1.0 / own[column];
        for row in self.rows.iter_mut().map(|row| &mut row.1).chain([&mut self.response]) {
            let entry = row[column];
            add_scaled(row, -entry * inverse, &own);
            row[column] = entry * inverse.abs();
        }
        for (diagonal, entry) in self.diagonal.iter_mut().zip(&mut own) {
            *diagonal -= *entry * *entry * inverse;
            *entry *= inverse;
        }
        (self.diagonal[column], own[column]) = (-inverse, -inverse);
        match place {
            Some(_) => self.wear += 10.0 / inverse.abs(),
            None => self.rows.push((column, own)),
        }
    }
}
