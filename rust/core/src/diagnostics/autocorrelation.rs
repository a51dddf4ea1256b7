//! The variance within and between chains, and how fast it decorrelates.

use realfft::RealFftPlanner;

use crate::distributions::mean_and_squares;
use crate::linalg::{add_scaled, dot};
use crate::simd::{Simd, dispatch, simd};

/// Beyond this many lags, Fourier transforms are cheaper than a product for each.
const DIRECT_LAGS: usize = 512;

/// The mean, and the variance with divisor n − 1.
pub fn moments(values: &[f64]) -> [f64; 2] {
    let [_, mean, squares] = mean_and_squares(values);
    [mean, squares / (values.len() as f64 - 1.0)]
}

/// Chains of one length, each less its mean.
pub struct SplitChains {
    centred: Vec<f64>,
    length: usize,
    within: f64,
    /// The estimate of the posterior variance that allows for chains that have not mixed.
    pooled: f64,
}

impl SplitChains {
    pub fn new(mut values: Vec<f64>, length: usize) -> Self {
        let (mut means, mut within) = (Vec::new(), 0.0);
        for chain in values.chunks_mut(length) {
            let [mean, variance] = moments(chain);
            chain.iter_mut().for_each(|value| *value -= mean);
            means.push(mean);
            within += variance;
        }
        within /= means.len() as f64;
        Self {
            centred: values,
            length,
            within,
            pooled: within * (1.0 - 1.0 / length as f64) + moments(&means)[1],
        }
    }

    pub fn rhat(&self) -> f64 {
        (self.pooled / self.within).sqrt()
    }

    /// Geyer's initial monotone sequence estimate, with the last even lag added as Stan does.
    pub fn ess(&self) -> f64 {
        let count = self.centred.len() as f64;
        if self.pooled == 0.0 {
            return count;
        }
        let mut products = Vec::new();
        let mut correlation = |lag: usize| {
            if lag >= products.len() && lag >= DIRECT_LAGS {
                products = self.all_products();
            } else if lag >= products.len() {
                dispatch!(simd => self.more_products(simd, &mut products));
            }
            if lag == 0 { 1.0 } else { 1.0 - (self.within - products[lag] / count) / self.pooled }
        };
        let (mut time, mut ceiling) = (-1.0, f64::INFINITY);
        for lag in (0..).step_by(2) {
            let even = correlation(lag);
            let pair = even + correlation(lag + 1);
            if !(pair > 0.0 && lag + 4 < self.length) {
                time += if pair >= 0.0 { even } else { even.max(0.0) };
                break;
            }
            ceiling = ceiling.min(pair);
            time += 2.0 * ceiling;
        }
        count / time.max(1.0 / count.log10())
    }

    /// Extends Σ xₜxₜ₊ₖ to more lags, a piece of chain at a time so that it is read from cache.
    #[simd]
    fn more_products<S: Simd>(&self, simd: S, products: &mut Vec<f64>) {
        let first = products.len();
        products.resize((first + (first / 2).max(4)).min(self.length), 0.0);
        for chain in self.centred.chunks(self.length) {
            for start in (0..self.length).step_by(2048) {
                for (lag, product) in products.iter_mut().enumerate().skip(first) {
                    let later = chain.get(start + lag..).unwrap_or_default();
                    *product += dot(simd, &later[..later.len().min(2048)], &chain[start..]);
                }
            }
        }
    }

    /// Σ xₜxₜ₊ₖ at every lag, as the inverse transform of the summed power spectra.
    fn all_products(&self) -> Vec<f64> {
        let size = (2 * self.length).next_power_of_two();
        let mut planner = RealFftPlanner::<f64>::new();
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let (mut padded, mut spectrum, mut power) =
            (vec![0.0; size], forward.make_output_vec(), inverse.make_input_vec());
        for chain in self.centred.chunks(self.length) {
            padded.fill(0.0);
            add_scaled(&mut padded, 1.0, chain);
            forward
                .process(&mut padded, &mut spectrum)
                .expect("the buffers have the plan's lengths");
            power
                .iter_mut()
                .zip(&spectrum)
                .for_each(|(power, term)| power.re += term.norm_sqr() / size as f64);
        }
        inverse.process(&mut power, &mut padded).expect("the spectrum is real");
        padded
    }
}
