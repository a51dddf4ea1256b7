//! Quantile slice sampling (Heiner, Johnson, Christensen and Dahl 2024).
//!
//! The slice is taken in the quantiles of a t distribution that resembles the target. Most first
//! proposals are then accepted, and are independent of the current point.

use crate::linalg::{Cholesky, add_scaled};
use crate::random::Source;

/// By then the bracket has shrunk to rounding error.
const MAX_SHRINKS: usize = 100;

/// A centre, and directions along which the target is about uncorrelated with a unit sd.
pub struct Axes {
    centre: Vec<f64>,
    /// The factor of the covariance, whose rows are the directions.
    root: Cholesky,
}

impl Axes {
    /// Axes about a point, each of one length.
    pub fn about(centre: Vec<f64>, length: f64) -> Self {
        Self::new(centre, |i, j| if i == j { length * length } else { 0.0 })
    }

    /// The axes of some draws. Their correlations are shrunk, since the draws may be few.
    pub fn of(draws: &[Vec<f64>]) -> Self {
        let (count, size) = (draws.len() as f64, draws[0].len());
        let centre: Vec<f64> =
            (0..size).map(|i| draws.iter().map(|draw| draw[i]).sum::<f64>() / count).collect();
        Self::new(centre.clone(), |i, j| {
            let products = draws.iter().map(|draw| (draw[i] - centre[i]) * (draw[j] - centre[j]));
            let weight = if i == j { count } else { count + 2.0 * size as f64 };
            products.sum::<f64>() / weight
        })
    }

    fn new(centre: Vec<f64>, covariance: impl Fn(usize, usize) -> f64) -> Self {
        let mut root = Cholesky::from_fn(centre.len(), covariance);
        root.factor(|_, pivot, _| pivot.max(1e-10));
        Self { centre, root }
    }

    /// Updates `point` along each axis in turn, and gives its new log density.
    ///
    /// `value` is its log density now. The last call of `ln_density` is at the new point.
    pub fn sweep(
        &self,
        point: &mut [f64],
        mut value: f64,
        source: &mut Source,
        mut ln_density: impl FnMut(&[f64]) -> f64,
    ) -> f64 {
        // The t distribution with two degrees of freedom, which has these in closed form.
        let ln_pseudo = |t: f64| -1.5 * (2.0 + t * t).ln();
        let quantile = |u: f64| (2.0 * u - 1.0) / (2.0 * u * (1.0 - u)).sqrt();

        let mut places: Vec<f64> = point.iter().zip(&self.centre).map(|(x, c)| x - c).collect();
        self.root.solve_transposed(&mut places);
        for (axis, &start) in places.iter().enumerate() {
            let direction: Vec<f64> = (0..point.len()).map(|j| self.root.get(axis, j)).collect();
            let level = value - ln_pseudo(start) + source.uniform().ln();
            let own = 0.5 + 0.5 * start / (2.0 + start * start).sqrt();
            let (origin, mut low, mut high) = (point.to_vec(), 0.0, 1.0);
            for shrinks in 0..=MAX_SHRINKS {
                let u = low + (high - low) * source.uniform();
                let place = if shrinks < MAX_SHRINKS { quantile(u) } else { start };
                point.copy_from_slice(&origin);
                add_scaled(point, place - start, &direction);
                value = ln_density(point);
                if value.is_finite() && value - ln_pseudo(place) > level {
                    break;
                }
                *(if u < own { &mut low } else { &mut high }) = u;
            }
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn a_skewed_target_keeps_its_moments_under_a_poor_guess() {
        // The logarithm of an exponential variate has mean −γ and variance π²/6.
        let ln_density = |x: &[f64]| x[0] - x[0].exp();
        let (axes, mut source) = (Axes::about(vec![1.0], 3.0), Source::new(Key([1, 2])));
        let (mut point, mut value, mut total, count) = ([0.0], -1.0, 0.0, 100_000);
        for _ in 0..count {
            value = axes.sweep(&mut point, value, &mut source, ln_density);
            total += point[0];
        }
        let error = (2.0 * 1.645 / f64::from(count)).sqrt();
        assert!((total / f64::from(count) + 0.577_215_66).abs() < 4.0 * error);
    }
}
