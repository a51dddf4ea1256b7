//! The log likelihood and its gradient, in one pass over the rows.

use super::family::{FAR, Family, Link};
use super::kernels::ln_rising;
use super::model::{Model, PANEL};
use crate::simd::{Lanes, Scaled, Simd, dispatch, simd};
use crate::special::ln_rising_derivatives;

/// Rows of lanes whose likelihoods' factors share a logarithm. They underflow below 1e-38 each.
const PRODUCT: usize = 8;

/// The sums that a pass keeps in lanes.
struct Totals<S: Simd> {
    likelihood: Scaled<S>,
    factors: usize,
    extras: [Lanes<S>; 2],
}

/// A look at each row's slope, after a shift is added to every η.
pub struct Probe<'a> {
    pub shift: f64,
    pub slopes: &'a mut [f64],
}

impl Model {
    /// The log likelihood plus the log prior of the extra parameters, up to a constant.
    pub(super) fn ln_likelihood(
        &self,
        state: &[f64],
        gradient: Option<&mut [f64]>,
        probe: Option<Probe<'_>>,
    ) -> f64 {
        let value = dispatch!(simd => self.pass(simd, state, gradient, probe));
        if value.is_finite() { value } else { f64::NEG_INFINITY }
    }

    #[simd]
    fn pass<S: Simd>(
        &self,
        simd: S,
        state: &[f64],
        mut gradient: Option<&mut [f64]>,
        mut probe: Option<Probe<'_>>,
    ) -> f64 {
        let (zero, extras) = (Lanes::splat(simd, 0.0), self.extras(state));
        let is_ordinal = matches!(self.family, Family::Ordinal(..));
        let shared = self.family.parameters(|k| extras[k], 0.0);
        let cuts = if is_ordinal { [&[-FAR], &extras[..], &[FAR]].concat() } else { Vec::new() };
        let mut cut_slopes = vec![0.0; cuts.len()];
        let mut totals =
            Totals { likelihood: Scaled::plain(zero + 1.0), factors: 0, extras: [zero; 2] };
        let mut sums = vec![zero; if gradient.is_some() { self.width() } else { 0 }];
        if let Some(gradient) = &mut gradient {
            gradient.fill(0.0);
        }
        let (mut etas, mut bounds) = ([0.0; PANEL], [[0.0; PANEL]; 2]);
        for first in (0..self.rows).step_by(PANEL) {
            let count = PANEL.min(self.rows - first);
            let categories = &self.columns[0][first..][..if is_ordinal { count } else { 0 }];
            self.predict(
                simd,
                state,
                first,
                probe.as_ref().map_or(0.0, |probe| probe.shift),
                &mut etas,
            );
            for (row, &y) in categories.iter().enumerate() {
                [bounds[0][row], bounds[1][row]] = [cuts[y as usize], cuts[y as usize + 1]];
            }
            let rows = (first, &mut etas, &mut bounds);
            // The commonest families get loops of their own, with no branch on the family.
            match self.family {
                Family::Binary(Link::Logit) => {
                    self.add(Family::Binary(Link::Logit), shared, rows, &mut totals)
                }
                Family::Binary(Link::Probit) => {
                    self.add(Family::Binary(Link::Probit), shared, rows, &mut totals)
                }
                Family::Poisson => self.add(Family::Poisson, shared, rows, &mut totals),
                family => self.add(family, shared, rows, &mut totals),
            }
            if let Some(probe) = &mut probe {
                probe.slopes[first..][..count].copy_from_slice(&etas[..count]);
            }
            let Some(gradient) = &mut gradient else { continue };
            etas[count..].fill(0.0);
            self.accumulate(first, &etas, &mut sums);
            for term in &self.terms {
                term.scatter(first, &etas[..count], &mut gradient[term.effects.clone()]);
            }
            for (row, &y) in categories.iter().enumerate() {
                cut_slopes[y as usize] += bounds[0][row];
                cut_slopes[y as usize + 1] += bounds[1][row];
            }
        }

        let mut value = totals.likelihood.ln().sum();
        let mut slopes = if is_ordinal {
            cut_slopes[1..=extras.len()].to_vec()
        } else {
            [totals.extras[0].sum(), totals.extras[1].sum()][..extras.len()].to_vec()
        };
        value += self.add_normalisers(simd, &extras, &mut slopes);
        value += self.add_extra_priors(&state[self.coefficients().end..], &extras, &mut slopes);
        if let Some(gradient) = gradient {
            let (coefficients, free) = gradient[self.effects()..].split_at_mut(self.width());
            for (slope, sum) in coefficients.iter_mut().zip(sums) {
                *slope = sum.sum();
            }
            free.copy_from_slice(&slopes[extras.len() - free.len()..]);
        }
        value
    }

    /// Writes η for a panel.
    #[inline(always)]
    fn predict<S: Simd>(
        &self,
        simd: S,
        state: &[f64],
        first: usize,
        shift: f64,
        etas: &mut [f64; PANEL],
    ) {
        const TILE: usize = 4;
        let (width, count) = (Lanes::<S>::LEN, PANEL.min(self.rows - first));
        let columns = self.design[first * self.width()..].as_chunks::<PANEL>().0;
        let offsets = &self.offsets[first..][..PANEL];
        for start in (0..count).step_by(TILE * width) {
            let mut tile = [Lanes::splat(simd, shift); TILE];
            for (column, &coefficient) in columns.iter().zip(&state[self.coefficients()]) {
                let column = &column[start..][..TILE * width];
                for (k, sum) in tile.iter_mut().enumerate() {
                    *sum = Lanes::load(simd, &column[k * width..]).mul_add(coefficient, *sum);
                }
            }
            for (k, sum) in tile.into_iter().enumerate() {
                let place = start + k * width;
                (sum + Lanes::load(simd, &offsets[place..][..width]))
                    .store(&mut etas[place..][..width]);
            }
        }
        for term in &self.terms {
            term.gather(first, &state[term.effects.clone()], &mut etas[..count]);
        }
    }

    /// Adds X′v for a panel to a row of lanes for each column.
    #[inline(always)]
    pub(super) fn accumulate<S: Simd>(
        &self,
        first: usize,
        values: &[f64; PANEL],
        sums: &mut [Lanes<S>],
    ) {
        let columns = self.design[first * self.width()..].as_chunks::<PANEL>().0;
        for (sum, column) in sums.iter_mut().zip(columns) {
            let (simd, mut other) = (sum.simd(), Lanes::splat(sum.simd(), 0.0));
            let mut own = *sum;
            for start in (0..PANEL).step_by(Lanes::<S>::LEN) {
                let product = Lanes::load(simd, &column[start..])
                    .mul_add(Lanes::load(simd, &values[start..]), own);
                (own, other) = (other, product);
            }
            *sum = own + other;
        }
    }

    /// Adds a panel to the totals. Each η, and each cut about it, is replaced by the slope in it.
    #[inline(always)]
    fn add<S: Simd>(
        &self,
        family: Family,
        shared: [f64; 3],
        (first, etas, bounds): (usize, &mut [f64; PANEL], &mut [[f64; PANEL]; 2]),
        totals: &mut Totals<S>,
    ) {
        let (simd, width, count) =
            (totals.extras[0].simd(), Lanes::<S>::LEN, PANEL.min(self.rows - first));
        let is_ordinal = matches!(family, Family::Ordinal(..));
        let columns = [
            &self.columns[0][first..][..PANEL],
            &self.columns[1][first..][..PANEL],
            &self.columns[2][first..][..PANEL],
        ];
        for start in (0..PANEL).step_by(width).take(count.div_ceil(width)) {
            let (mut row, mut parameters) = ([totals.extras[0]; 3], [totals.extras[0]; 3]);
            for k in 0..3 {
                row[k] = Lanes::load(simd, &columns[k][start..][..width]);
                parameters[k] = if is_ordinal && k < 2 {
                    Lanes::load(simd, &bounds[k][start..][..width])
                } else {
                    Lanes::splat(simd, shared[k])
                };
            }
            let mut own =
                family.contribution(Lanes::load(simd, &etas[start..][..width]), row, parameters);
            if start + width > count {
                let live = Lanes::load_or(simd, &[1.0; PANEL][start..count], 0.0).gt(0.0);
                own.likelihood = own.likelihood.or(live, Scaled::plain(Lanes::splat(simd, 1.0)));
                own.extras = [live.select(own.extras[0], 0.0), live.select(own.extras[1], 0.0)];
            }
            own.slope.store(&mut etas[start..][..width]);
            for (k, bound) in bounds.iter_mut().enumerate() {
                if is_ordinal {
                    own.extras[k].store(&mut bound[start..][..width]);
                } else if family.extras() > 0 {
                    totals.extras[k] += own.extras[k];
                }
            }
            totals.likelihood.factor *= own.likelihood.factor;
            totals.likelihood.exponent += own.likelihood.exponent;
            totals.factors += 1;
            if totals.factors.is_multiple_of(PRODUCT) {
                totals.likelihood =
                    Scaled { exponent: totals.likelihood.ln(), factor: Lanes::splat(simd, 1.0) };
            }
        }
    }

    /// The gamma functions that the kernels leave out, since they do not involve η.
    #[inline(always)]
    fn add_normalisers<S: Simd>(&self, simd: S, extras: &[f64], slopes: &mut [f64]) -> f64 {
        if self.family == Family::StudentT {
            let half = 0.5 * extras[1];
            let slope = ln_rising_derivatives(half, Lanes::splat(simd, 0.5))[0].get(0);
            slopes[1] += self.rows as f64 * (half * slope - 0.5);
        }
        let (mut value, width) = (0.0, Lanes::<S>::LEN);
        for (responses, counts) in self.tally[0].chunks(width).zip(self.tally[1].chunks(width)) {
            let (y, counts) = (Lanes::load(simd, responses), Lanes::load_or(simd, counts, 0.0));
            value += (counts * ln_rising(Lanes::splat(simd, extras[0]), y)).sum();
            slopes[0] += extras[0] * (counts * ln_rising_derivatives(extras[0], y)[0]).sum();
        }
        value
    }

    /// The log prior of the free extra parameters. The last slopes become those in them.
    fn add_extra_priors(&self, free: &[f64], extras: &[f64], slopes: &mut [f64]) -> f64 {
        let mut value = 0.0;
        if let Family::Ordinal(..) = self.family {
            for (slope, cut) in slopes.iter_mut().zip(extras) {
                let z = cut / self.shown.cuts[1];
                (value, *slope) = (value - 0.5 * z * z, *slope - z / self.shown.cuts[1]);
            }
            // A gap raises the cuts above it, and then all are lowered to keep their mean at zero.
            let (mean, mut above) = (slopes.iter().sum::<f64>() / slopes.len() as f64, 0.0);
            for (slope, ln_gap) in slopes.iter_mut().rev().zip(free.iter().rev()) {
                above += *slope - mean;
                (value, *slope) = (value + ln_gap, above * ln_gap.exp() + 1.0);
            }
        }
        for ((prior, &own), slope) in
            self.extra_priors.iter().zip(free).rev().zip(slopes.iter_mut().rev())
        {
            let [density, pull] = prior.ln_density(own);
            (value, *slope) = (value + density, *slope + pull);
        }
        value
    }
}
