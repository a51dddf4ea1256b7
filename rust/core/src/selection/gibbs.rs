//! A Gibbs sampler over subsets, with the coefficients and the variance integrated out.

use std::collections::HashMap;

use faer::Mat;

use super::candidates::{Average, Candidates};
use super::enumeration::most_probable;
use super::sweep::Sweep;
use super::zellner::Zellner;
use crate::error::Result;
use crate::linalg::ln_sum_exp;
use crate::parallel;
use crate::random::Source;
use crate::regression::Plan;

/// Exchanges of one term for another in each pass. They cross between correlated terms.
const SWAPS: usize = 2;
/// Terms whose chances are found at once. Those after a term that changes are found again.
const AHEAD: usize = 32;

struct Chain<'a> {
    candidates: &'a Candidates,
    sweep: Sweep<'a>,
    is_in: Vec<bool>,
    size: usize,
    /// For each term, how many that are in require it.
    dependants: Vec<usize>,
    g: f64,
    source: Source,
}

impl Chain<'_> {
    fn members(&self) -> Vec<usize> {
        (0..self.is_in.len()).filter(|&term| self.is_in[term]).collect()
    }

    /// The log posterior once each of these terms alone has changed sides, and last as things are.
    fn ln_weights(&self, terms: &[usize]) -> Vec<f64> {
        let Candidates { dof, zellner, ln_priors, .. } = self.candidates;
        let (count, length) = (self.sweep.len(), terms.len() + 1);
        let (mut columns, mut unexplained) =
            (vec![count as f64; length], vec![self.sweep.unexplained(); length]);
        let mut priors = vec![ln_priors[self.size]; length];
        for (k, &index) in terms.iter().enumerate() {
            let (term, enter) = (&self.candidates.terms[index], !self.is_in[index]);
            let (count, size, is_free) = if enter {
                (
                    count + term.columns.len(),
                    self.size + 1,
                    term.requires.iter().all(|&other| self.is_in[other]),
                )
            } else {
                (count - term.columns.len(), self.size - 1, self.dependants[index] == 0)
            };
            let is_allowed = is_free && count <= zellner.most_columns(*dof);
            match is_allowed.then(|| self.sweep.after(term.columns.clone(), enter)).flatten() {
                Some(after) => {
                    (columns[k], unexplained[k], priors[k]) = (count as f64, after, ln_priors[size])
                }
                None => priors[k] = f64::NEG_INFINITY,
            }
        }
        let factors = Zellner::Fixed(self.g).ln_factors(*dof, &columns, &unexplained);
        priors.iter_mut().zip(factors).for_each(|(prior, factor)| *prior += factor);
        priors
    }

    fn toggle(&mut self, index: usize) {
        let (term, change) =
            (&self.candidates.terms[index], if self.is_in[index] { -1 } else { 1 });
        self.sweep.toggle(term.columns.clone());
        self.is_in[index] ^= true;
        self.size = self.size.wrapping_add_signed(change);
        for &other in &term.requires {
            self.dependants[other] = self.dependants[other].wrapping_add_signed(change);
        }
    }

    /// Updates every term, and writes the chance that each had of being in.
    fn pass(&mut self, chances: &mut [f64]) {
        let Candidates { dof, zellner, .. } = *self.candidates;
        self.g =
            zellner.draw(dof, self.sweep.len() as f64, self.sweep.unexplained(), &mut self.source);
        let mut next = 0;
        while next < chances.len() {
            let terms: Vec<usize> = (next..chances.len().min(next + AHEAD)).collect();
            let weights = self.ln_weights(&terms);
            for (term, weight) in terms.into_iter().zip(&weights) {
                let change = 1.0 / (1.0 + (weights[weights.len() - 1] - weight).exp());
                (chances[term], next) =
                    (if self.is_in[term] { 1.0 - change } else { change }, term + 1);
                if self.source.uniform() <= change {
                    self.toggle(term);
                    break;
                }
            }
        }
        (0..SWAPS.min(self.size)).for_each(|_| self.swap());
    }

    /// Takes one term out, and draws which of all the others takes its place.
    fn swap(&mut self) {
        let leaver = self.members()[self.source.index(self.size)];
        if self.dependants[leaver] > 0 {
            return;
        }
        self.toggle(leaver);
        let outsiders: Vec<usize> =
            (0..self.is_in.len()).filter(|&term| !self.is_in[term]).collect();
        let mut weights = self.ln_weights(&outsiders);
        weights.pop();
        let is_open = ln_sum_exp(&mut weights).is_finite();
        let chosen = if is_open { outsiders[self.source.choose(&weights)] } else { leaver };
        self.toggle(chosen);
    }
}

impl Candidates {
    /// The posterior over subsets by sampling. Inclusion is Rao–Blackwellised, and the `top` best
    /// subsets have the shares of the draws in which they occur.
    pub fn sample(&self, plan: Plan, warmup: usize, top: usize) -> Result<Average> {
        let count = self.terms.len();
        let (mut draws, mut inclusion) = (plan.allocate(self.width() + 2)?, plan.allocate(count)?);
        let products: Mat<f64> = self.factor.transpose() * &self.factor;
        let mut subsets = vec![Vec::new(); plan.chains * plan.draws];
        let outs =
            inclusion.values.chunks_mut(plan.draws * count).zip(subsets.chunks_mut(plan.draws));
        parallel::for_each(outs.enumerate(), |(index, (chances, subsets))| {
            let mut chain = Chain {
                candidates: self,
                sweep: Sweep::new(&products),
                is_in: vec![false; count],
                size: 0,
                dependants: vec![0; count],
                g: self.dof,
                source: Source::new(plan.key.child(1).child(index as u64)),
            };
            for step in 0..warmup + plan.draws {
                let draw = step.saturating_sub(warmup);
                chain.pass(&mut chances[draw * count..][..count]);
                subsets[draw] = chain.members();
                parallel::report(step as f64 / (warmup + plan.draws) as f64)?;
            }
            Ok(())
        })?;
        self.fill_draws(plan, &subsets, &mut draws)?;
        let (total, mut visits) = (subsets.len() as f64, HashMap::new());
        subsets.into_iter().for_each(|subset| *visits.entry(subset).or_insert(0.0) += 1.0);
        let shares = visits.into_iter().map(|(subset, count)| (subset, count / total)).collect();
        Ok(Average { inclusion, best: most_probable(shares, top), draws })
    }
}
