//! The normal distribution that the quadratic model gives a block's coordinates, given the spreads.
//!
//! Its precision is R′R, where R is sparse in the effects and dense in the border. The state is
//! centre + R⁻¹(z + ξ), and ξ is standard normal wherever the quadratic model is right.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SparseColMatRef;
use faer::sparse::linalg::cholesky::simplicial;

use super::block::Block;
use super::covariance::Covariance;
use super::model::Model;
use super::quadratic::{Quadratic, Tangent};
use crate::linalg::{Cholesky, add_scaled, dot};
use crate::simd::{Lanes, Simd, dispatch, simd};

/// Spreads are refused if the block's mode gains more than this over the centre, since rounding would
/// then decide their density. It takes an sd a million times too small.
const MAX_GAIN: f64 = 1e13;

/// One block's factor, with room to make it again.
pub struct Factor<'a> {
    model: &'a Model,
    quadratic: &'a Quadratic,
    pub block: (usize, &'a Block),
    ranges: Vec<Range<usize>>,
    covariances: Vec<Covariance>,
    entries: Vec<f64>,
    /// L in faer's form: column after column, each with its pivot D in place of its leading 1.
    lower: Vec<f64>,
    /// 1/√D.
    scales: Vec<f64>,
    /// The rows of R that join the effects to the border, column after column.
    coupling: Vec<f64>,
    corner: Cholesky,
    z: Vec<f64>,
    scratch: MemBuffer,
    /// ln det R.
    ln_determinant: f64,
}

impl<'a> Factor<'a> {
    pub fn new(model: &'a Model, quadratic: &'a Quadratic, block: (usize, &'a Block)) -> Self {
        let (size, side) = (block.1.size, model.border().len());
        Self {
            model,
            quadratic,
            block,
            ranges: block.1.ranges(model),
            covariances: Vec::new(),
            entries: vec![0.0; block.1.pattern.row_idx().len()],
            lower: vec![0.0; block.1.symbolic.len_val()],
            scales: vec![0.0; size],
            coupling: vec![0.0; size * side],
            corner: Cholesky::from_fn(side, |_, _| 0.0),
            z: vec![0.0; size + side],
            scratch: MemBuffer::new(simplicial::factorize_simplicial_numeric_ldlt_scratch::<
                usize,
                f64,
            >(size)),
            ln_determinant: 0.0,
        }
    }

    /// The number of coordinates.
    pub fn len(&self) -> usize {
        self.z.len()
    }

    /// Factors for these spreads, and gives their log density with the block integrated out.
    pub fn update(&mut self, tangent: &Tangent, spreads: &[f64]) -> f64 {
        let terms = self.block.1.terms.iter();
        self.covariances = terms.map(|&term| self.model.terms[term].covariance(spreads)).collect();
        let (mut value, mut weight) = (0.0, 1.0);
        if let (Some(prior), Some(&ln_sigma)) = (self.model.sigma_prior, spreads.last()) {
            value = prior.ln_density(ln_sigma)[0] - self.model.rows as f64 * ln_sigma;
            weight = (-2.0 * ln_sigma).exp();
        }
        value += dispatch!(simd => self.eliminate(simd, tangent, weight));
        if value.is_finite() { value } else { f64::NEG_INFINITY }
    }

    #[simd]
    fn eliminate<S: Simd>(&mut self, simd: S, tangent: &Tangent, weight: f64) -> f64 {
        let (Self { model, quadratic, .. }, (index, block)) = (&*self, self.block);
        let (model, quadratic, size) = (*model, *quadratic, block.size);
        let part = &quadratic.parts[index];
        set_scaled(&mut self.entries, weight, &part.sparse);
        for (term, covariance) in self.covariances.iter().enumerate() {
            block.add_precision(term, &covariance.precision, &mut self.entries);
        }
        self.ln_determinant = f64::NAN;
        if self.lower.len() == size {
            self.scales.copy_from_slice(&self.entries);
        } else {
            let matrix = SparseColMatRef::new(block.pattern.as_ref(), &self.entries);
            let stack = MemStack::new(&mut self.scratch);
            if simplicial::factorize_simplicial_numeric_ldlt(
                &mut self.lower,
                matrix,
                Default::default(),
                &block.symbolic,
                stack,
            )
            .is_err()
            {
                return f64::NAN;
            }
            for (scale, &start) in self.scales.iter_mut().zip(block.symbolic.col_ptr()) {
                *scale = self.lower[start];
            }
        }
        let mut logs = Lanes::splat(simd, 0.0);
        for row in self.scales.chunks_mut(Lanes::<S>::LEN) {
            let pivots = Lanes::load_or(simd, row, 1.0);
            logs += pivots.ln();
            (1.0 / pivots.sqrt()).store(row);
        }

        let (mut coupling, mut z) =
            (std::mem::take(&mut self.coupling), std::mem::take(&mut self.z));
        set_scaled(&mut coupling, weight, &part.coupling);
        for column in coupling.chunks_mut(size.max(1)) {
            self.forward(column);
        }
        let (precisions, mut corner) = (&model.coordinates.precisions, self.corner.matrix_mut());
        for j in 0..corner.ncols() {
            for i in 0..=j {
                let explained = dot(simd, &coupling[i * size..][..size], &coupling[j * size..]);
                corner[(i, j)] = weight * quadratic.border[(i, j)] - explained;
            }
            corner[(j, j)] += precisions.get(j).unwrap_or(&0.0);
        }
        // Away from the mode, the likelihood may bend the wrong way in an extra parameter.
        self.corner.factor(|j, pivot, diagonal| match precisions.get(j) {
            Some(&precision) => pivot.max(precision).max(1e-15 * diagonal),
            None => pivot.abs().max(0.01 * quadratic.border[(j, j)].abs()).max(0.05),
        });
        self.coupling = coupling;
        self.ln_determinant = 0.5 * logs.sum() + self.corner.ln_determinant();

        set_scaled(&mut z, weight, &tangent.gradient);
        let prior = self.ln_prior(simd, &quadratic.centre, &mut z);
        self.solve_transposed(simd, &mut z);
        self.z = z;
        let gain = 0.5 * dot(simd, &self.z, &self.z);
        if gain > MAX_GAIN {
            f64::NAN
        } else {
            weight * tangent.level + prior + gain - self.ln_determinant
        }
    }

    /// The log prior of the block's spreads, effects and coefficients. Its gradient is added to `pull`.
    #[inline(always)]
    fn ln_prior<S: Simd>(&self, simd: S, state: &[f64], mut pull: &mut [f64]) -> f64 {
        let mut value = 0.0;
        for (covariance, range) in self.covariances.iter().zip(&self.ranges) {
            let own = pull.split_off_mut(..range.len()).unwrap_or_default();
            value += covariance.ln_density(simd, &state[range.clone()], own);
        }
        let prior = self.model.coordinates.means.iter().zip(&self.model.coordinates.precisions);
        for (((mean, precision), own), pull) in
            prior.zip(&state[self.model.coefficients()]).zip(pull)
        {
            *pull -= precision * (own - mean);
            value -= 0.5 * precision * (own - mean).powi(2);
        }
        value
    }

    /// Each column of L that has entries below its diagonal: its index, their rows and their values.
    #[inline(always)]
    fn columns(&self) -> impl DoubleEndedIterator<Item = (usize, &[usize], &[f64])> {
        let (symbolic, size) = (&self.block.1.symbolic, self.block.1.size);
        (0..if self.lower.len() == size { 0 } else { size }).map(|j| {
            let below = symbolic.col_ptr()[j] + 1..symbolic.col_ptr()[j + 1];
            (j, &symbolic.row_idx()[below.clone()], &self.lower[below])
        })
    }

    /// Replaces b by D^(−1/2) L⁻¹ b.
    #[inline(always)]
    fn forward(&self, values: &mut [f64]) {
        for (j, rows, entries) in self.columns() {
            let own = values[j];
            rows.iter().zip(entries).for_each(|(&i, entry)| values[i] -= entry * own);
        }
        for (value, scale) in values.iter_mut().zip(&self.scales) {
            *value *= scale;
        }
    }

    /// Replaces b by R′⁻¹b.
    #[inline(always)]
    fn solve_transposed<S: Simd>(&self, simd: S, values: &mut [f64]) {
        let (effects, border) = values.split_at_mut(self.block.1.size);
        self.forward(effects);
        for (j, value) in border.iter_mut().enumerate() {
            *value -= dot(simd, effects, &self.coupling[j * effects.len()..]);
        }
        self.corner.solve_transposed(border);
    }

    /// Sets the block's part of a state from ξ.
    pub fn colour(&self, position: &[f64], state: &mut [f64]) {
        dispatch!(simd => self.solve(simd, position, state));
    }

    #[simd]
    fn solve<S: Simd>(&self, _: S, position: &[f64], state: &mut [f64]) {
        let mut values = self.z.clone();
        add_scaled(&mut values, 1.0, position);
        let (effects, border) = values.split_at_mut(self.block.1.size);
        self.corner.solve(border);
        for (j, value) in border.iter().enumerate() {
            add_scaled(effects, -value, &self.coupling[j * effects.len()..]);
        }
        for (value, scale) in effects.iter_mut().zip(&self.scales) {
            *value *= scale;
        }
        for (j, rows, entries) in self.columns().rev() {
            effects[j] -=
                rows.iter().zip(entries).map(|(&i, entry)| entry * effects[i]).sum::<f64>();
        }
        let mut moves = &values[..];
        for range in &self.ranges {
            state[range.clone()].copy_from_slice(&self.quadratic.centre[range.clone()]);
            add_scaled(&mut state[range.clone()], 1.0, moves);
            moves = &moves[range.len()..];
        }
    }

    /// The ξ of a state.
    pub fn whiten(&self, state: &[f64]) -> Vec<f64> {
        let places = self.ranges.iter().flat_map(Range::clone);
        let mut values: Vec<f64> = places.map(|k| state[k] - self.quadratic.centre[k]).collect();
        let (effects, border) = values.split_at_mut(self.block.1.size);
        for (j, rows, entries) in self.columns() {
            effects[j] +=
                rows.iter().zip(entries).map(|(&i, entry)| entry * effects[i]).sum::<f64>();
        }
        effects.iter_mut().zip(&self.scales).for_each(|(value, scale)| *value /= scale);
        for (j, value) in border.iter().enumerate() {
            add_scaled(effects, *value, &self.coupling[j * effects.len()..]);
        }
        self.corner.multiply(border);
        add_scaled(&mut values, -1.0, &self.z);
        values
    }

    /// The exact log density of the spreads and ξ, whose state is written to `state`.
    pub fn ln_density(
        &self,
        position: &[f64],
        state: &mut [f64],
        gradient: Option<&mut [f64]>,
    ) -> f64 {
        if self.ln_determinant.is_nan() {
            return f64::NEG_INFINITY;
        }
        self.colour(position, state);
        dispatch!(simd => self.ln_posterior(simd, state, gradient)) - self.ln_determinant
    }

    #[simd]
    fn ln_posterior<S: Simd>(&self, simd: S, state: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        let Some(gradient) = gradient else {
            let prior = self.ln_prior(simd, state, &mut vec![0.0; self.len()]);
            return prior + self.model.ln_likelihood(state, None, None);
        };
        let (mut whole, mut start) = (vec![0.0; state.len()], 0);
        let likelihood = self.model.ln_likelihood(state, Some(&mut whole), None);
        for range in &self.ranges {
            gradient[start..][..range.len()].copy_from_slice(&whole[range.clone()]);
            start += range.len();
        }
        let prior = self.ln_prior(simd, state, gradient);
        self.solve_transposed(simd, gradient);
        likelihood + prior
    }
}

#[inline(always)]
fn set_scaled(out: &mut [f64], weight: f64, values: &[f64]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out = weight * value;
    }
}
