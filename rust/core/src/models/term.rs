//! A group term, such as `(1 + x | g)`: a few columns whose coefficients vary with a factor.

use std::ops::Range;

use super::covariance::Covariance;
use super::scale_prior::ScalePrior;
use crate::error::{Result, invalid};
use crate::regression::Design;

/// The most columns that may vary together.
const MAX_WIDTH: usize = 30;

/// A group term as the caller has it.
pub struct Grouping<'a> {
    /// Each row's level.
    pub codes: &'a [i32],
    /// The number of levels.
    pub levels: usize,
    /// The columns whose coefficients vary.
    pub design: Design<'a>,
}

/// A group term, ready to sample. Its effects are stored level by level.
pub struct Term {
    pub codes: Vec<u32>,
    pub levels: usize,
    /// A column of ones is `None`.
    pub columns: Vec<Option<Vec<f64>>>,
    /// What was taken from each column.
    pub centres: Vec<f64>,
    /// Each column's root mean square, once centred.
    pub sizes: Vec<f64>,
    pub priors: Vec<ScalePrior>,
    /// Where its effects are in the state.
    pub effects: Range<usize>,
    /// Where its covariance's parameters are among the spreads.
    pub spreads: Range<usize>,
}

impl Term {
    /// Places a term after `previous`. An sd without a prior gets `default(1/size of its column)`.
    ///
    /// Default priors apply at the columns' means, so that a column's origin does not matter.
    pub fn new(
        grouping: &Grouping<'_>,
        given: &[Option<ScalePrior>],
        default: impl Fn(f64) -> ScalePrior,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let (rows, width, levels) =
            (grouping.codes.len(), grouping.design.width(), grouping.levels);
        if !(1..=MAX_WIDTH).contains(&width) {
            let error =
                invalid!("a group term may vary {MAX_WIDTH} coefficients, but one has {width}");
            return Err(error.remedy("write a factor as an interaction, as in (1 | g:h)"));
        }
        let is_stray = |&code: &i32| code as usize >= levels;
        if grouping.design.rows() != rows
            || given.len() != width
            || grouping.codes.iter().any(is_stray)
        {
            return Err(invalid!("a group term must give each row one of its {levels} levels"));
        }
        let mut columns: Vec<Option<Vec<f64>>> = (grouping.design.dense()?.chunks(rows))
            .map(|column| column.iter().any(|&value| value != 1.0).then(|| column.to_vec()))
            .collect();
        let may_centre = columns[0].is_none() && given.iter().all(Option::is_none);
        let (mut centres, mut sizes) = (vec![0.0; width], vec![1.0; width]);
        for (index, column) in columns.iter_mut().enumerate() {
            let Some(column) = column else { continue };
            if may_centre && column.iter().any(|&value| value != column[0]) {
                centres[index] = column.iter().sum::<f64>() / rows as f64;
                column.iter_mut().for_each(|value| *value -= centres[index]);
            }
            sizes[index] = (column.iter().map(|x| x * x).sum::<f64>() / rows as f64).sqrt();
            if !(1e-70..1e70).contains(&sizes[index]) {
                let name = &grouping.design.names()[index];
                let error = invalid!("{name} is zero, or beyond 1e±70, in a group term");
                return Err(error.remedy("drop it, or change its units"));
            }
        }
        let (effect, spread) = previous.map_or((0, 0), |term| (term.effects.end, term.spreads.end));
        Ok(Self {
            codes: grouping.codes.iter().map(|&code| code as u32).collect(),
            priors: given
                .iter()
                .zip(&sizes)
                .map(|(own, size)| own.unwrap_or(default(1.0 / size)))
                .collect(),
            effects: effect..effect + levels * width,
            spreads: spread..spread + width * (width + 1) / 2,
            levels,
            columns,
            centres,
            sizes,
        })
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// A column's value in a row.
    #[inline(always)]
    pub fn value(&self, column: usize, row: usize) -> f64 {
        self.columns[column].as_ref().map_or(1.0, |values| values[row])
    }

    pub fn covariance(&self, spreads: &[f64]) -> Covariance {
        Covariance::new(&spreads[self.spreads.clone()], &self.priors)
    }

    /// Scales effects as their sds change between two sets of spreads, and gives the log Jacobian.
    pub fn rescale(&self, effects: &mut [f64], [from, to]: [&[f64]; 2]) -> f64 {
        let mut total = 0.0;
        for (column, place) in self.spreads.clone().take(self.width()).enumerate() {
            let factor = (to[place] - from[place]).exp();
            effects[column..].iter_mut().step_by(self.width()).for_each(|own| *own *= factor);
            total += to[place] - from[place];
        }
        total * self.levels as f64
    }

    /// Adds Zu to the rows from `first` on.
    #[inline(always)]
    pub fn gather(&self, first: usize, effects: &[f64], out: &mut [f64]) {
        let (codes, width) = (&self.codes[first..], self.width());
        for (index, column) in self.columns.iter().enumerate() {
            let (rows, effects) = (out.iter_mut().zip(codes), &effects[index..]);
            match column {
                None if width == 1 => rows.for_each(|(out, &code)| *out += effects[code as usize]),
                None => rows.for_each(|(out, &code)| *out += effects[code as usize * width]),
                Some(values) => (rows.zip(&values[first..]))
                    .for_each(|((out, &code), x)| *out += x * effects[code as usize * width]),
            }
        }
    }

    /// Adds Z′v to `sums`, where v holds the rows from `first` on.
    #[inline(always)]
    pub fn scatter(&self, first: usize, values: &[f64], sums: &mut [f64]) {
        let (codes, width) = (&self.codes[first..], self.width());
        for (index, column) in self.columns.iter().enumerate() {
            let (rows, sums) = (values.iter().zip(codes), &mut sums[index..]);
            match column {
                None if width == 1 => rows.for_each(|(v, &code)| sums[code as usize] += v),
                None => rows.for_each(|(v, &code)| sums[code as usize * width] += v),
                Some(column) => (rows.zip(&column[first..]))
                    .for_each(|((v, &code), x)| sums[code as usize * width] += x * v),
            }
        }
    }

    /// Writes the effects column by column, for the columns as the caller has them.
    pub fn report(&self, effects: &[f64], out: &mut [f64]) {
        if self.width() == 1 {
            return out.copy_from_slice(effects);
        }
        for (level, own) in effects.chunks(self.width()).enumerate() {
            own.iter().enumerate().for_each(|(j, &effect)| out[j * self.levels + level] = effect);
            out[level] -= own.iter().zip(&self.centres).map(|(u, centre)| u * centre).sum::<f64>();
        }
    }
}
