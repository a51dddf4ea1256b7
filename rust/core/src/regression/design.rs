//! A design matrix that borrows the caller's columns, and is written out a panel at a time.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, Axis, s};

use crate::batch::Domain;
use crate::error::{Error, Result, invalid};
use crate::memory;
use crate::simd::{Simd, dispatch, simd};

/// Rows that are written out at once. A panel of fifty columns stays in the second-level cache.
pub const PANEL: usize = 1024;

/// Some neighbouring columns of a design.
#[derive(Clone)]
pub enum Part<'a> {
    /// A column of ones.
    Intercept,
    /// Columns with any strides.
    Numbers(ArrayView2<'a, f64>),
    /// Columns that are zero but for one in each row, which holds 1 or the row's multiplier.
    Indicators {
        /// Which column is not zero. A code outside `0..width` leaves the row all zero.
        codes: &'a [i32],
        /// The number of columns.
        width: usize,
        /// The value in that column.
        multipliers: Option<ArrayView1<'a, f64>>,
    },
}

impl Part<'_> {
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Intercept => 1,
            Self::Numbers(numbers) => numbers.ncols(),
            Self::Indicators { width, .. } => *width,
        }
    }

    fn has_rows(&self, rows: usize) -> bool {
        match self {
            Self::Intercept => true,
            Self::Numbers(numbers) => numbers.nrows() == rows,
            Self::Indicators { codes, multipliers, .. } => {
                codes.len() == rows && multipliers.is_none_or(|m| m.len() == rows)
            }
        }
    }
}

/// Which rows to use.
#[derive(Clone)]
pub enum Selection<'a> {
    /// Consecutive rows.
    Range(Range<usize>),
    /// Rows by their positions.
    Listed(&'a [usize]),
}

impl Selection<'_> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position of the selection's `k`th row.
    #[inline]
    pub fn row(&self, k: usize) -> usize {
        match self {
            Self::Range(range) => range.start + k,
            Self::Listed(rows) => rows[k],
        }
    }

    /// Up to `count` of the rows, from the `first`.
    #[must_use]
    pub fn part(&self, first: usize, count: usize) -> Self {
        let (first, end) = (self.len().min(first), self.len().min(first + count));
        match self {
            Self::Range(range) => Self::Range(range.start + first..range.start + end),
            Self::Listed(rows) => Self::Listed(&rows[first..end]),
        }
    }

    /// Copies the selected entries of a column.
    #[inline]
    pub fn copy(&self, column: ArrayView1<'_, f64>, out: &mut [f64]) {
        match (self, column.as_slice()) {
            (Self::Range(range), Some(values)) => {
                out[..range.len()].copy_from_slice(&values[range.clone()])
            }
            (Self::Range(range), None) => ndarray::aview_mut1(&mut out[..range.len()])
                .assign(&column.slice(s![range.clone()])),
            (Self::Listed(rows), Some(values)) => {
                out.iter_mut().zip(*rows).for_each(|(out, &row)| *out = values[row])
            }
            (Self::Listed(rows), None) => {
                out.iter_mut().zip(*rows).for_each(|(out, &row)| *out = column[row])
            }
        }
    }
}

/// The predictors of a model, with a name for each column.
#[derive(Clone)]
pub struct Design<'a> {
    parts: Vec<Part<'a>>,
    names: &'a [String],
    rows: usize,
}

impl<'a> Design<'a> {
    /// Puts parts side by side.
    pub fn new(parts: Vec<Part<'a>>, names: &'a [String], rows: usize) -> Result<Self> {
        if parts.iter().map(Part::width).sum::<usize>() != names.len()
            || !parts.iter().all(|part| part.has_rows(rows))
        {
            return Err(invalid!("the predictors must be {} columns of {rows} rows", names.len()));
        }
        Ok(Self { parts, names, rows })
    }

    pub(super) fn parts(&self) -> &[Part<'a>] {
        &self.parts
    }

    /// The columns' names.
    pub fn names(&self) -> &'a [String] {
        self.names
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// The same design, borrowed for less long.
    pub fn reborrow(&self) -> Design<'_> {
        let parts = self.parts.iter().map(|part| match part {
            Part::Intercept => Part::Intercept,
            Part::Numbers(numbers) => Part::Numbers(numbers.view()),
            Part::Indicators { codes, width, multipliers } => {
                let multipliers = multipliers.as_ref().map(|values| values.view());
                Part::Indicators { codes, width: *width, multipliers }
            }
        });
        Design { parts: parts.collect(), names: self.names, rows: self.rows }
    }

    /// The same columns after a column of ones, under names that include it.
    pub fn with_intercept<'b>(&'b self, names: &'b [String]) -> Result<Design<'b>> {
        Design::new([vec![Part::Intercept], self.reborrow().parts].concat(), names, self.rows)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Every row.
    pub fn all_rows(&self) -> Selection<'a> {
        Selection::Range(0..self.rows)
    }

    /// Writes the selected rows into the tops of columns that are `stride` apart.
    pub fn write(&self, rows: &Selection<'_>, mut panel: &mut [f64], stride: usize) {
        for part in &self.parts {
            let out = panel.split_off_mut(..part.width() * stride).unwrap_or_default();
            match part {
                Part::Intercept => out[..rows.len()].fill(1.0),
                Part::Numbers(numbers) => {
                    dispatch!(simd => write_numbers(simd, *numbers, rows, out, stride))
                }
                Part::Indicators { codes, width, multipliers } => {
                    out.fill(0.0);
                    for k in 0..rows.len() {
                        let (row, code) = (rows.row(k), codes[rows.row(k)] as usize);
                        if code < *width {
                            out[code * stride + k] = multipliers.map_or(1.0, |values| values[row]);
                        }
                    }
                }
            }
        }
    }

    /// The runs of memory that [`Self::write`] will read for these rows, where they are contiguous.
    pub fn sources(&self, rows: &Selection<'_>) -> Vec<&'a [f64]> {
        let (Selection::Range(range), mut runs) = (rows, Vec::new()) else { return Vec::new() };
        for part in &self.parts {
            if let Part::Numbers(numbers) = *part {
                let block = numbers.slice_move(s![range.clone(), ..]);
                match block.to_slice() {
                    Some(run) => runs.push(run),
                    None => runs.extend(
                        (0..block.ncols())
                            .filter_map(|j| block.index_axis_move(Axis(1), j).to_slice()),
                    ),
                }
            }
        }
        runs
    }

    /// The whole design, column after column.
    pub fn dense(&self) -> Result<Vec<f64>> {
        let mut values = memory::zeros(&[self.width(), self.rows], "the design matrix")?;
        if self.rows > 0 {
            self.write(&self.all_rows(), &mut values, self.rows);
        }
        let gap = Domain::Real.first_outside(&values);
        gap.map(|k| unusable(&self.names[k / self.rows], values[k], k % self.rows))
            .map_or(Ok(values), Err)
    }

    /// Names the first entry in these rows that is not finite.
    pub fn find_gap(&self, rows: &Selection<'_>) -> Option<Error> {
        let mut panel = vec![0.0; self.width() * PANEL];
        (0..rows.len()).step_by(PANEL).find_map(|first| {
            let rows = rows.part(first, PANEL);
            self.write(&rows, &mut panel, PANEL);
            panel.chunks(PANEL).zip(self.names).find_map(|(column, name)| {
                let k = Domain::Real.first_outside(&column[..rows.len()])?;
                Some(unusable(name, column[k], rows.row(k)))
            })
        })
    }
}

/// Says why an entry that is not finite cannot be used.
pub fn unusable(name: &str, value: f64, row: usize) -> Error {
    if value.is_nan() {
        invalid!("{name} has a missing value in row {row}")
            .remedy("fill it in, or pass missing=\"drop\" to a fit")
    } else {
        invalid!("{name} must be finite, but it is {value} in row {row}")
    }
}

#[simd]
fn write_numbers<S: Simd>(
    _: S,
    numbers: ArrayView2<'_, f64>,
    rows: &Selection<'_>,
    out: &mut [f64],
    stride: usize,
) {
    const TILE: usize = 8;
    let width = numbers.ncols();
    let Some(flat) = numbers.as_slice().filter(|_| width > 1) else {
        for (column, out) in numbers.columns().into_iter().zip(out.chunks_mut(stride)) {
            rows.copy(column, out);
        }
        return;
    };
    // Rows are fetched in order, which the prefetcher follows, and transposed from the cache.
    let height = (2048 / width).clamp(1, rows.len().max(1)).next_multiple_of(TILE);
    let mut staged = vec![0.0; height * width];
    for first in (0..rows.len()).step_by(height) {
        let rows = rows.part(first, height);
        match &rows {
            Selection::Range(range) => staged[..range.len() * width]
                .copy_from_slice(&flat[range.start * width..range.end * width]),
            Selection::Listed(rows) => staged
                .chunks_mut(width)
                .zip(*rows)
                .for_each(|(out, row)| out.copy_from_slice(&flat[row * width..][..width])),
        }
        for (start, tile) in (0..rows.len()).step_by(TILE).zip(staged.chunks_exact(TILE * width)) {
            let count = TILE.min(rows.len() - start);
            let mut lines = [tile; TILE];
            for (k, line) in lines.iter_mut().enumerate() {
                *line = &tile[k * width..][..width];
            }
            for column in 0..width {
                let mut values = [0.0; TILE];
                for (value, line) in values.iter_mut().zip(lines) {
                    *value = line[column];
                }
                match &mut out[column * stride + first + start..][..count] {
                    out @ [_, _, _, _, _, _, _, _] => out.copy_from_slice(&values),
                    out => out.copy_from_slice(&values[..count]),
                }
            }
        }
    }
}

/// Predictors with their responses.
#[derive(Clone)]
pub struct Data<'a> {
    /// The predictors.
    pub design: Design<'a>,
    /// One for each row.
    pub response: ArrayView1<'a, f64>,
    /// The response's name.
    pub response_name: &'a str,
    /// Positive precision weights, one for each row.
    pub weights: Option<ArrayView1<'a, f64>>,
}

impl<'a> Data<'a> {
    /// Checks that the columns have one length.
    pub fn new(
        design: Design<'a>,
        response: ArrayView1<'a, f64>,
        response_name: &'a str,
        weights: Option<ArrayView1<'a, f64>>,
    ) -> Result<Self> {
        if response.len() != design.rows
            || weights.is_some_and(|weights| weights.len() != design.rows)
        {
            return Err(invalid!(
                "the response and the weights must have {} rows, as the predictors do",
                design.rows
            ));
        }
        Ok(Self { design, response, response_name, weights })
    }

    /// Names the first predictor or response in these rows that is not finite.
    pub fn find_gap(&self, rows: &Selection<'_>) -> Option<Error> {
        let row = (0..rows.len()).map(|k| rows.row(k)).find(|&row| !self.response[row].is_finite());
        row.map(|row| unusable(self.response_name, self.response[row], row))
            .or_else(|| self.design.find_gap(rows))
    }
}
