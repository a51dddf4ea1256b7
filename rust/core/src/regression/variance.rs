//! The marginal posterior of τ = ln(variance), which can have several modes.
//!
//! Its density is λᶜ E\[exp(−λ · RSS/2)\] for the precision λ = e^(−τ), and the logarithm of such an
//! expectation is convex in λ. So between points h apart, the log density can pass the larger of its
//! two values by at most Ch²/8. That bound finds every mode, and gives an exact sampler.

use crate::linalg::exp_each;
use crate::random::{Stream, fill_uniform};
use crate::simd::{Lanes, Simd, dispatch, simd};

/// Mass whose density is this many powers of e below the peak is left out.
const DEPTH: f64 = 64.0;
/// The envelope for sampling has this many steps in each cell of the grid.
const SUBDIVISIONS: usize = 8;

/// The density v^(−power) e^(−scale/v) ∏ N(misfit; 0, strength² + v), over τ = ln v.
#[derive(Clone)]
pub struct Marginal {
    pub power: f64,
    pub scale: f64,
    pub strengths: Vec<f64>,
    pub misfits: Vec<f64>,
}

impl Marginal {
    /// The C of the bound, which is also the rate at which the density falls for large τ.
    pub fn concentration(&self) -> f64 {
        self.power + 0.5 * self.strengths.len() as f64
    }

    /// The variance from which τ is measured. No mode lies below it.
    pub fn unit(&self) -> f64 {
        self.scale / self.concentration()
    }

    /// What [`Self::ln_density`] leaves out, so that it keeps its digits with many rows.
    pub fn ln_offset(&self) -> f64 {
        -self.power * self.unit().ln() - self.concentration()
    }

    /// The variance at τ, and the log density there.
    #[inline(always)]
    pub fn ln_density<S: Simd>(&self, tau: Lanes<S>) -> [Lanes<S>; 2] {
        let variance = tau.exp() * self.unit();
        let mut sum = Lanes::splat(tau.simd(), 0.0);
        for (strength, misfit) in self.strengths.iter().zip(&self.misfits) {
            let total = variance + strength * strength;
            sum += total.ln_normal() + misfit * misfit / total;
        }
        [
            variance,
            tau.mul_add(-self.power, (-tau).exp_m1().mul_add(-self.concentration(), -0.5 * sum)),
        ]
    }

    /// The log density at each τ.
    pub fn ln_densities(&self, taus: &[f64]) -> Vec<f64> {
        #[simd]
        fn each<S: Simd>(simd: S, marginal: &Marginal, values: &mut [f64]) {
            for row in values.chunks_mut(Lanes::<S>::LEN) {
                marginal.ln_density(Lanes::load(simd, row))[1].store(row);
            }
        }
        let mut values = taus.to_vec();
        dispatch!(simd => each(simd, self, &mut values));
        values
    }

    /// A range of τ outside which there is no mass to speak of.
    pub fn range(&self) -> [f64; 2] {
        let concentration = self.concentration();
        let squares: f64 =
            self.strengths.iter().chain(&self.misfits).map(|value| value * value).sum();
        let (ln_unit, reach) = (self.unit().ln(), DEPTH / concentration);
        [
            -(2.0 + 4.0 * reach).ln(),
            ((self.scale + squares).ln() + 40.0 + reach).min(700.0 + ln_unit.min(0.0)) - ln_unit,
        ]
    }

    /// A grid on which the trapezoidal rule is exact to rounding.
    pub fn grid(&self) -> Grid {
        Grid::new(self, self.range(), |taus| self.ln_densities(taus))
    }
}

/// Equally spaced values of τ, with gaps where the density is negligible.
pub struct Grid {
    pub step: f64,
    pub taus: Vec<f64>,
    /// The density at each, as a share of their sum.
    pub weights: Vec<f64>,
    /// The logarithm of the density's integral.
    pub ln_mass: f64,
}

impl Grid {
    /// Halves the cells that may hold mass, for a density no sharper than `like`.
    pub fn new(
        like: &Marginal,
        [low, high]: [f64; 2],
        ln_densities: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Self {
        let concentration = like.concentration();
        // No mode has a curvature above C + k/8, for k coordinates with priors.
        let step = 0.45 / (concentration + like.strengths.len() as f64 / 8.0 + 3.0).sqrt();
        // Cells that matter to the mean variance, where there is one, are kept too.
        let tilts = [0.0, f64::from(concentration > 1.0)];
        let mut span =
            (((high - low) / step).ceil() as u64).clamp(16, 1 << 62).next_power_of_two() / 16;
        let tau = |index: u64| (low + index as f64 * step).min(high);
        let mut cells: Vec<u64> = (0..16).map(|cell| cell * span).collect();
        loop {
            cells.retain(|&cell| tau(cell) < high);
            let mut ends: Vec<u64> = cells.iter().flat_map(|&cell| [cell, cell + span]).collect();
            ends.dedup();
            let taus: Vec<f64> = ends.iter().map(|&index| tau(index)).collect();
            let values = ln_densities(&taus);
            let slack = concentration * (span as f64 * step).powi(2) / 8.0;
            let tilted = |k: usize, tilt: f64| values[k] + tilt * taus[k];
            let peaks = tilts.map(|tilt| {
                (0..taus.len()).map(|k| tilted(k, tilt)).fold(f64::NEG_INFINITY, f64::max)
            });
            let matters =
                |k: usize| (0..2).any(|m| tilted(k, tilts[m]) + slack >= peaks[m] - DEPTH);
            if span == 1 {
                let kept = (0..taus.len()).filter(|&k| matters(k) && taus[k] < high);
                let (taus, mut weights): (Vec<f64>, Vec<f64>) =
                    kept.map(|k| (taus[k], values[k] - peaks[0])).unzip();
                dispatch!(simd => exp_each(simd, &mut weights));
                let beyond =
                    weights.last().map_or(0.0, |last| last / (concentration * step).exp_m1());
                let sum = weights.iter().sum::<f64>() + beyond;
                weights.iter_mut().for_each(|weight| *weight /= sum);
                return Self { step, taus, weights, ln_mass: peaks[0] + (sum * step).ln() };
            }
            let open = (1..ends.len())
                .filter(|&k| ends[k] - ends[k - 1] == span && (matters(k - 1) || matters(k)));
            cells = open.flat_map(|k| [ends[k - 1], ends[k - 1] + span / 2]).collect();
            span /= 2;
        }
    }

    /// The mean of a function of τ whose product with the density falls at the rate `decay` past the grid.
    pub fn expectation(&self, decay: f64, function: impl Fn(f64) -> f64) -> f64 {
        let terms = self.closed_weights(decay).into_iter().zip(&self.taus);
        if decay > 0.0 {
            terms.map(|(weight, &tau)| weight * function(tau)).sum()
        } else {
            f64::INFINITY
        }
    }

    /// The weights, with the last standing for the geometric series that follows it.
    pub fn closed_weights(&self, decay: f64) -> Vec<f64> {
        let mut weights = self.weights.clone();
        weights.last_mut().into_iter().for_each(|last| *last /= -(-decay * self.step).exp_m1());
        weights
    }

    /// Whether the density has more than one peak.
    pub fn is_multimodal(&self) -> bool {
        self.weights
            .windows(3)
            .filter(|three| three[0] < three[1] && three[1] >= three[2] && three[1] > 1e-15)
            .count()
            > 1
    }
}

/// A step function above the density, for sampling by rejection. It accepts about 97%.
pub struct Envelope {
    width: f64,
    /// Each step's left end, and its logarithmic height.
    steps: Vec<[f64; 2]>,
    /// The share of the envelope's area up to each step's right end.
    totals: Vec<f64>,
    /// For each of equally many levels, the first step whose total reaches it (Chen and Asau 1974).
    guide: Vec<usize>,
}

impl Envelope {
    pub fn new(marginal: &Marginal, grid: &Grid) -> Self {
        let width = grid.step / SUBDIVISIONS as f64;
        let cells = grid.taus.iter().zip(&grid.weights).filter(|&(_, &weight)| weight > 1e-20);
        let ends: Vec<f64> = cells
            .flat_map(|(tau, _)| {
                (0..=SUBDIVISIONS).map(move |k| tau - 0.5 * grid.step + k as f64 * width)
            })
            .collect();
        let (values, slack) =
            (marginal.ln_densities(&ends), marginal.concentration() * width * width / 8.0);
        let lefts = (0..ends.len()).filter(|k| k % (SUBDIVISIONS + 1) < SUBDIVISIONS);
        let steps: Vec<[f64; 2]> =
            lefts.map(|k| [ends[k], values[k].max(values[k + 1]) + slack]).collect();
        let mut totals: Vec<f64> = steps.iter().map(|[_, height]| height - grid.ln_mass).collect();
        dispatch!(simd => exp_each(simd, &mut totals));
        (1..totals.len()).for_each(|k| totals[k] += totals[k - 1]);
        let sum = totals[totals.len() - 1];
        totals.iter_mut().for_each(|total| *total /= sum);
        let (levels, mut step) = (4 * steps.len(), 0);
        let first_reaching = |level: usize| {
            step += totals[step..]
                .iter()
                .take_while(|&&total| total < level as f64 / levels as f64)
                .count();
            step
        };
        let guide = (0..=levels).map(first_reaching).collect();
        Self { width, steps, totals, guide }
    }

    /// Draws variances from the marginal.
    #[simd]
    pub fn sample<S: Simd>(&self, stream: &mut Stream<S>, marginal: &Marginal, out: &mut [f64]) {
        let (simd, mut filled) = (stream.simd(), 0);
        while filled < out.len() {
            let count = (out.len() - filled).next_multiple_of(16);
            let mut buffer = vec![0.0; 5 * count];
            fill_uniform(stream, &mut buffer[..3 * count]);
            let (lefts, rest) = buffer.split_at_mut(count);
            let (uniforms, rest) = rest.split_at_mut(2 * count);
            let (heights, accepted) = rest.split_at_mut(count);
            for (left, height) in lefts.iter_mut().zip(&mut *heights) {
                let mut step = self.guide[(*left * (self.guide.len() - 1) as f64) as usize];
                while self.totals[step] < *left {
                    step += 1;
                }
                [*left, *height] = self.steps[step];
            }
            let mut kept = 0;
            for start in (0..count).step_by(Lanes::<S>::LEN) {
                let tau = Lanes::load(simd, &uniforms[start..])
                    .mul_add(self.width, Lanes::load(simd, &lefts[start..]));
                let [variance, ln_density] = marginal.ln_density(tau);
                let level = Lanes::load(simd, &uniforms[count + start..]).ln_normal()
                    + Lanes::load(simd, &heights[start..]);
                variance.pack(level.le(ln_density), &mut accepted[kept..]);
                kept += level.le(ln_density).count();
            }
            kept = kept.min(out.len() - filled);
            out[filled..][..kept].copy_from_slice(&accepted[..kept]);
            filled += kept;
        }
    }
}
