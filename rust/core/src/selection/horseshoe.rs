//! The horseshoe: slopes of scaled columns are N(0, σ²τ²λ²), with half-Cauchy τ and each λ.
//!
//! τ and σ are drawn with the slopes integrated out (Johndrow, Orenstein and Bhattacharya 2020), and
//! each λ by Makalic and Schmidt 2016. With more columns than rows the algebra is done on the rows
//! (Bhattacharya, Chakraborty and Mallick 2016), at a cost linear in the columns.

use faer::{Mat, MatRef};

use crate::array::Array;
use crate::error::{Result, invalid};
use crate::linalg::{Cholesky, inner, times};
use crate::random::Source;
use crate::regression::{Data, Noise, Plan};
use crate::{memory, parallel};

/// The bounds of τ² and of each λ², within which nothing overflows.
const RANGE: [f64; 2] = [1e-100, 1e100];
/// Updates of the λs for each of the slopes, which cost far more.
const REPEATS: usize = 3;

/// A regression under the horseshoe prior.
pub struct Horseshoe {
    /// The columns that are shrunk: weighted, centred if there is an intercept, and scaled.
    design: Mat<f64>,
    response: Vec<f64>,
    /// X′X and X′y, unless the columns outnumber the rows.
    products: Option<(Cholesky, Vec<f64>)>,
    /// The mean and the scale of each of those columns, and then of the response.
    units: Vec<[f64; 2]>,
    /// The place and the value of the constant column.
    intercept: Option<(usize, f64)>,
    total_weight: f64,
    noise: Noise,
}

/// The model given τ and the λs, with the slopes integrated out.
struct Marginal {
    root: Cholesky,
    /// R′⁻¹X′y, or R′⁻¹y on the rows.
    projected: Vec<f64>,
    squares: f64,
    ln_density: f64,
}

impl Horseshoe {
    /// Scales the columns. A constant one is the intercept, which has a flat prior.
    pub fn new(data: &Data<'_>, noise: Noise) -> Result<Self> {
        let (rows, names) = (data.design.rows(), data.design.names());
        if let Some(error) = data.find_gap(&data.design.all_rows()) {
            return Err(error);
        }
        memory::require(4.0 * (rows * names.len()) as f64, "a horseshoe of this size")?;
        let (dense, responses) = (data.design.dense()?, data.response.to_vec());
        let weights = data.weights.map_or_else(|| vec![1.0; rows], |weights| weights.to_vec());
        let columns: Vec<&[f64]> = dense.chunks(rows.max(1)).chain([&responses[..]]).collect();
        let is_constant = |j: usize| columns[j].iter().all(|&value| value == columns[j][0]);
        let intercept = (0..names.len()).find(|&j| is_constant(j) && columns[j][0] != 0.0);
        let shrunk: Vec<usize> = (0..=names.len()).filter(|&j| Some(j) != intercept).collect();
        if shrunk.len() < 2 || rows < 3 {
            return Err(invalid!("the horseshoe needs 3 rows, and a column besides the intercept"));
        }
        let (total_weight, mut units) = (weights.iter().sum::<f64>(), Vec::new());
        let mut design = Mat::zeros(rows, shrunk.len());
        for (place, &j) in shrunk.iter().enumerate() {
            let mean =
                if intercept.is_some() { inner(columns[j], &weights) / total_weight } else { 0.0 };
            let own = design.col_as_slice_mut(place);
            (0..rows).for_each(|i| own[i] = (columns[j][i] - mean) * weights[i].sqrt());
            let scale = (inner(own, own) / rows as f64).sqrt();
            if is_constant(j) || !(1e-140..1e140).contains(&scale) {
                let name = names.get(j).map_or(data.response_name, String::as_str);
                return Err(invalid!(
                    "{name} is constant, or beyond 1e±140, so the horseshoe has no scale for it"
                )
                .remedy("drop it, or change its units"));
            }
            let scale = if j < names.len() { scale } else { 1.0 };
            own.iter_mut().for_each(|value| *value /= scale);
            units.push([mean, scale]);
        }
        let (width, response) = (shrunk.len() - 1, design.col_as_slice(shrunk.len() - 1).to_vec());
        design.truncate(rows, width);
        let products = (width <= rows)
            .then(|| (Cholesky::of_columns(design.as_ref()), times(design.transpose(), &response)));
        let intercept = intercept.map(|j| (j, columns[j][0]));
        Ok(Self { design, response, products, units, intercept, total_weight, noise })
    }

    /// The shape and scale of the variance's posterior, unless it is known.
    fn variance(&self, squares: f64) -> Option<[f64; 2]> {
        let Noise::InverseGamma { alpha, scale } = self.noise else { return None };
        let dof = self.response.len() - usize::from(self.intercept.is_some());
        Some([alpha + 0.5 * dof as f64, scale + 0.5 * squares])
    }

    /// `kernel` is X diag(λ²) X′, where the algebra is on the rows.
    fn marginal(&self, global: f64, locals: &[f64], kernel: &Cholesky) -> Marginal {
        let total = inner(&self.response, &self.response);
        let precision =
            |j: usize| if self.products.is_some() { 1.0 / (global * locals[j]) } else { 1.0 };
        let (mut root, mut projected, weight) = match &self.products {
            Some((products, crossed)) => (products.clone(), crossed.clone(), 1.0),
            None => (kernel.clone(), self.response.clone(), global),
        };
        let mut matrix = root.matrix_mut();
        matrix *= weight;
        (0..projected.len()).for_each(|j| matrix[(j, j)] += precision(j));
        root.factor(|j, pivot, diagonal| pivot.max(0.5 * precision(j)).max(1e-15 * diagonal));
        root.solve_transposed(&mut projected);
        let length = inner(&projected, &projected);
        let squares =
            if self.products.is_some() { (total - length).max(1e-15 * total) } else { length };
        let ln_volume: f64 =
            (0..projected.len()).map(|j| (root.get(j, j).powi(2) / precision(j)).ln()).sum();
        let fit = self.variance(squares).map_or(0.5 * squares, |[shape, scale]| shape * scale.ln());
        Marginal {
            root,
            projected,
            squares,
            ln_density: ln_half_cauchy(global) - 0.5 * ln_volume - fit,
        }
    }

    /// Draws the slopes over sigma, given each one's prior variance.
    fn slopes(
        &self,
        marginal: Marginal,
        sigma: f64,
        variances: &[f64],
        source: &mut Source,
    ) -> Vec<f64> {
        let (Marginal { root, projected, .. }, mut slopes) = (marginal, vec![0.0; variances.len()]);
        source.normals(&mut slopes);
        if self.products.is_some() {
            slopes.iter_mut().zip(projected).for_each(|(slope, mean)| *slope += mean / sigma);
            root.solve(&mut slopes);
            return slopes;
        }
        slopes.iter_mut().zip(variances).for_each(|(slope, variance)| *slope *= variance.sqrt());
        let mut misfits = times(self.design.as_ref(), &slopes);
        for (misfit, y) in misfits.iter_mut().zip(&self.response) {
            *misfit = y / sigma - *misfit - source.normal();
        }
        root.solve_transposed(&mut misfits);
        root.solve(&mut misfits);
        let pulls = times(self.design.transpose(), &misfits);
        (0..slopes.len()).map(|j| slopes[j] + variances[j] * pulls[j]).collect()
    }

    fn report(&self, slopes: &[f64], sigma: f64, source: &mut Source, out: &mut [f64]) {
        let mut values: Vec<f64> =
            slopes.iter().zip(&self.units).map(|(slope, unit)| sigma * slope / unit[1]).collect();
        if let Some((place, value)) = self.intercept {
            let moved: f64 =
                values.iter().zip(&self.units).map(|(slope, unit)| slope * unit[0]).sum();
            let level =
                self.units[slopes.len()][0] + sigma * source.normal() / self.total_weight.sqrt();
            values.insert(place, (level - moved) / value);
        }
        values.push(sigma);
        out.copy_from_slice(&values);
    }

    /// Draws of the coefficients and then sigma, shaped (chain, draw, parameter).
    pub fn sample(&self, plan: Plan, warmup: usize) -> Result<Array> {
        let (rows, columns) = self.design.shape();
        let width = columns + 1 + usize::from(self.intercept.is_some());
        let mut draws = plan.allocate(width)?;
        parallel::for_each(
            draws.values.chunks_mut(plan.draws * width).enumerate(),
            |(chain, out)| {
                let source = &mut Source::new(plan.key.child(chain as u64));
                let (mut global, mut locals, mut stride) =
                    (1.0 / columns as f64, vec![1.0f64; columns], 1.0f64);
                let mut scaled =
                    vec![0.0; if self.products.is_some() { 0 } else { rows * columns }];
                for step in 0..warmup + plan.draws {
                    for (j, column) in scaled.chunks_mut(rows).enumerate() {
                        let sd = locals[j].sqrt();
                        column
                            .iter_mut()
                            .zip(self.design.col_as_slice(j))
                            .for_each(|(out, x)| *out = sd * x);
                    }
                    let kernel = Cholesky::of_columns(MatRef::from_row_major_slice(
                        &scaled,
                        columns,
                        scaled.len() / columns,
                    ));
                    let proposal = global * (stride * source.normal()).exp();
                    let [mut marginal, other] =
                        [global, proposal].map(|global| self.marginal(global, &locals, &kernel));
                    let accepted = (RANGE[0]..RANGE[1]).contains(&proposal)
                        && source.uniform().ln() < other.ln_density - marginal.ln_density;
                    if accepted {
                        (global, marginal) = (proposal, other);
                    }
                    if step < warmup {
                        stride *= ((f64::from(accepted) - 0.44) / (step as f64 + 4.0).sqrt()).exp();
                    }
                    let sigma = self
                        .variance(marginal.squares)
                        .map_or(1.0, |[shape, scale]| (scale / source.gammas(shape, 1)[0]).sqrt());
                    let variances: Vec<f64> = locals.iter().map(|local| global * local).collect();
                    let slopes = self.slopes(marginal, sigma, &variances, source);
                    self.report(
                        &slopes,
                        sigma,
                        source,
                        &mut out[step.saturating_sub(warmup) * width..][..width],
                    );
                    for _ in 0..REPEATS {
                        update_locals(&slopes, global, &mut locals, source);
                        global = interweave(global, &mut locals, source);
                    }
                    parallel::report(step as f64 / (warmup + plan.draws) as f64)?;
                }
                Ok(())
            },
        )?;
        Ok(draws)
    }
}

/// The log density of the logarithm of a half-Cauchy variable, given its square.
fn ln_half_cauchy(square: f64) -> f64 {
    0.5 * square.ln() - square.ln_1p()
}

fn update_locals(slopes: &[f64], global: f64, locals: &mut [f64], source: &mut Source) {
    let exponentials = source.gammas(1.0, 2 * locals.len());
    for ((local, slope), pair) in locals.iter_mut().zip(slopes).zip(exponentials.chunks(2)) {
        let rate = pair[0] / (1.0 + 1.0 / *local) + 0.5 * slope * slope / global;
        *local = (rate / pair[1]).clamp(RANGE[0], RANGE[1]);
    }
}

/// Draws τ again with each τλ held fixed, which moves it where the other update cannot.
fn interweave(global: f64, locals: &mut [f64], source: &mut Source) -> f64 {
    let ratio = (4.8 * source.normal() / (locals.len() as f64 + 1.0).sqrt()).exp();
    let change = |chunk: &[f64]| {
        chunk.iter().map(|local| (1.0 + local) / (ratio + local)).product::<f64>().ln()
    };
    let gain = ln_half_cauchy(global * ratio) - ln_half_cauchy(global)
        + 0.5 * locals.len() as f64 * ratio.ln()
        + locals.chunks(16).map(change).sum::<f64>();
    if source.uniform().ln() >= gain {
        return global;
    }
    locals.iter_mut().for_each(|local| *local /= ratio);
    global * ratio
}
