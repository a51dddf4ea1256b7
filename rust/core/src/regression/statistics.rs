//! All that a linear model needs from its rows.
//!
//! The cross products are kept to about 30 digits. They then merge by addition, in any order, and
//! still give least squares more accurately than a QR factorisation in doubles.

use super::cross_products::{self, Precision};
use super::design::{Data, PANEL, Selection};
use crate::error::{Number, Result, invalid};
use crate::linalg::Double;
use crate::{memory, parallel};

/// The most coefficients that a model may have.
pub const MAX_COLUMNS: usize = 20_000;
/// Within these, squares of squares and their rounding errors neither overflow nor underflow.
const MAGNITUDES: std::ops::Range<f64> = 1e-70..1e70;

/// The sufficient statistics of weighted least squares.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics {
    /// The number of rows.
    pub rows: u64,
    /// The upper triangle of the weighted cross products of \[1, X, y\], column after column.
    pub products: Vec<Double>,
    /// The sum of the logarithms of the weights.
    pub ln_weights: f64,
    /// A hash of the responses that does not depend on their order.
    pub fingerprint: u64,
}

impl Statistics {
    /// The statistics of no rows.
    pub fn empty(width: usize) -> Self {
        Self {
            rows: 0,
            products: vec![Double::default(); (width + 2) * (width + 3) / 2],
            ln_weights: 0.0,
            fingerprint: 0,
        }
    }

    /// The statistics of no rows, for each of some groups.
    pub fn empty_groups(width: usize, count: usize) -> Result<Vec<Self>> {
        Self::require_room(width, count).map(|()| vec![Self::empty(width); count])
    }

    fn require_room(width: usize, groups: usize) -> Result<()> {
        memory::require(
            groups as f64 * (width as f64 + 4.0).powi(2),
            "the statistics of so many groups",
        )
    }

    /// The number of predictors.
    pub fn width(&self) -> usize {
        self.side() - 2
    }

    /// The number of columns in \[1, X, y\].
    pub(super) fn side(&self) -> usize {
        (2 * self.products.len()).isqrt()
    }

    /// The cross product of two columns of \[1, X, y\].
    #[inline]
    pub fn product(&self, i: usize, j: usize) -> Double {
        self.products[Self::place(i.min(j), i.max(j))]
    }

    /// Where the product of columns i ≤ j is kept.
    #[inline(always)]
    pub(super) fn place(i: usize, j: usize) -> usize {
        j * (j + 1) / 2 + i
    }

    /// The weighted mean of a column of \[1, X, y\].
    pub fn mean(&self, j: usize) -> f64 {
        (self.product(0, j) / self.product(0, 0)).high
    }

    /// Each predictor's weighted sd, and then the response's: about the mean, or else about zero.
    pub fn spreads(&self, centred: bool) -> Vec<f64> {
        let spread = |j: usize| {
            let explained = if centred {
                self.product(0, j) * self.product(0, j) / self.product(0, 0)
            } else {
                Double::default()
            };
            let squares = (self.product(j, j) - explained).high;
            if squares > 1e-27 * self.product(j, j).high {
                (squares / self.product(0, 0).high).sqrt()
            } else {
                0.0
            }
        };
        (1..self.side()).map(spread).collect()
    }

    /// Adds the statistics of other rows of the same columns.
    pub fn merge(&mut self, other: &Self) {
        self.products.iter_mut().zip(&other.products).for_each(|(total, &more)| *total += more);
        self.merge_counts(other);
    }

    /// Adds the statistics of other rows, whose columns belong at these increasing places.
    pub(super) fn merge_at(&mut self, other: &Self, places: &[Option<usize>]) {
        let placed = || places.iter().enumerate().filter_map(|(own, &place)| Some((own, place?)));
        for (j, column) in placed() {
            for (i, row) in placed().take_while(|&(i, _)| i <= j) {
                self.products[Self::place(row, column)] += other.product(i, j);
            }
        }
        self.merge_counts(other);
    }

    fn merge_counts(&mut self, other: &Self) {
        self.rows = self.rows.saturating_add(other.rows);
        self.ln_weights += other.ln_weights;
        self.fingerprint = self.fingerprint.wrapping_add(other.fingerprint);
    }

    /// Whether two sets of statistics are those of the same rows, to rounding.
    pub fn matches(&self, other: &Self) -> bool {
        let close = |i, j| {
            let size = (self.product(i, i).high * self.product(j, j).high).sqrt();
            (self.product(i, j) - other.product(i, j)).high.abs() <= 1e-13 * size
        };
        (self.rows, self.fingerprint, self.side()) == (other.rows, other.fingerprint, other.side())
            && (0..self.side()).all(|j| (0..=j).all(|i| close(i, j)))
    }

    /// Reduces some rows, in extended precision only if plain sums would lose digits.
    pub fn reduce(data: &Data<'_>, rows: &Selection<'_>) -> Result<Self> {
        let width = data.design.width();
        if width > MAX_COLUMNS {
            return Err(invalid!(
                "the model has {width} coefficients, but the limit is {MAX_COLUMNS}"
            ));
        }
        memory::require(
            (width + 2) as f64 * (6 * width + 2 * PANEL) as f64,
            "a model with so many columns",
        )?;
        let sums = super::cells::reduce(data, rows)?
            .map_or_else(|| Self::reduce_densely(data, rows), Ok)?;
        sums.check(data, rows).map(|()| sums)
    }

    pub(super) fn reduce_densely(data: &Data<'_>, rows: &Selection<'_>) -> Result<Self> {
        Self::plain(data, rows)?.map_or_else(|| Self::sum(data, rows, Precision::Extended), Ok)
    }

    /// Reduces each group's rows. `codes` holds each row's group, which is below `count`.
    pub fn reduce_groups(data: &Data<'_>, codes: &[i32], count: usize) -> Result<Vec<Self>> {
        Self::require_room(data.design.width(), count)?;
        let groups = super::Groups::new(codes, count, data.response.len())?;
        parallel::map_runs(count, 32, |group| Self::reduce(data, &groups.rows(group)))
    }

    /// Plain sums, unless they prove ill conditioned or the rows are too few to be worth the test.
    fn plain(data: &Data<'_>, rows: &Selection<'_>) -> Result<Option<Self>> {
        let trial = (2 * PANEL).max(8 * data.design.width());
        if rows.len() < trial {
            return Ok(None);
        }
        let origins = cross_products::origins(data, rows);
        let precision = Precision::Plain(&origins);
        let mut sums = Self::sum(data, &rows.part(0, trial), precision)?;
        if !cross_products::is_well_conditioned(&sums) {
            return Ok(None);
        }
        sums.merge(&Self::sum(data, &rows.part(trial, rows.len()), precision)?);
        Ok(cross_products::is_well_conditioned(&sums).then(|| {
            cross_products::move_origin(&mut sums, &origins);
            sums
        }))
    }

    fn sum(data: &Data<'_>, rows: &Selection<'_>, precision: Precision<'_>) -> Result<Self> {
        let side = data.design.width() + 2;
        // As many tasks as keep threads busy, but no more than have sums that fit in 64 MB.
        let tasks = (rows.len() * side / 100_000).clamp(1, 64).min(8_000_000 / (side * side) + 1);
        let length = rows.len().div_ceil(tasks).next_multiple_of(PANEL).max(PANEL);
        let parts = parallel::map(rows.len().div_ceil(length), |task| {
            cross_products::sum(data, &rows.part(task * length, length), precision)
        })?;
        let merged = parts.into_iter().reduce(|mut total, part| {
            total.merge(&part);
            total
        });
        Ok(merged.unwrap_or_else(|| Self::empty(side - 2)))
    }

    /// Names a column with a gap, or with values too large or small to square twice.
    fn check(&self, data: &Data<'_>, rows: &Selection<'_>) -> Result<()> {
        for j in 0..self.side() {
            let size = (self.product(j, j).high / self.rows.max(1) as f64).sqrt();
            let is_zero = size == 0.0 && self.product(0, j).high == 0.0;
            if !is_zero && !MAGNITUDES.contains(&size) {
                let name = if j == 0 {
                    "the weights"
                } else {
                    data.design.names().get(j - 1).map_or(data.response_name, String::as_str)
                };
                let range = format!("{} to {}", Number(MAGNITUDES.start), Number(MAGNITUDES.end));
                let error =
                    invalid!("the typical size of {name} is outside the range from {range}")
                        .remedy("change its units");
                return Err(data.find_gap(rows).unwrap_or(error));
            }
        }
        Ok(())
    }
}
