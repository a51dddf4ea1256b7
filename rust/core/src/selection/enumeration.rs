//! Visits every subset, depth first.
//!
//! At each node, a triangle holds what the terms so far leave of the later columns. Taking a term in
//! just drops its rows. Leaving it out folds them into the rest by Givens rotations. That averages
//! two rotations a subset, squares no condition number, and accumulates no error along the way.

use super::candidates::{Average, Candidates};
use crate::array::Array;
use crate::error::{Result, invalid};
use crate::linalg::exp_each;
use crate::parallel;
use crate::random::Source;
use crate::regression::Plan;
use crate::simd::{dispatch, set_bits};

/// The last terms, whose subsets make up one task.
const DEPTH: usize = 12;
const MAX_TERMS: usize = 32;
/// A column is collinear if the subset leaves no more than this of its length.
const COLLINEAR: f64 = 1e-10;

/// The subsets that share their first terms.
#[derive(Default)]
struct Branch {
    subsets: Vec<u64>,
    columns: Vec<f64>,
    unexplained: Vec<f64>,
}

struct Walk<'a> {
    candidates: &'a Candidates,
    requires: Vec<u64>,
    /// How many terms are decided by the task, and which of them are in.
    fixed: (usize, u64),
    found: Branch,
}

impl Walk<'_> {
    /// `triangle` is stored by rows, and `room` has space for one more at each later term.
    fn descend(
        &mut self,
        term: usize,
        (subset, count): (u64, usize),
        triangle: &[f64],
        room: &mut [f64],
    ) {
        let side = self.candidates.width() + 1;
        let Some(own) = self.candidates.terms.get(term).map(|term| term.columns.clone()) else {
            self.found.subsets.push(subset);
            self.found.columns.push(count as f64);
            return self.found.unexplained.push(triangle[side * side - 1].powi(2));
        };
        let decided = (term < self.fixed.0).then(|| self.fixed.1 >> term & 1 == 1);
        if decided != Some(false)
            && self.requires[term] & !subset == 0
            && count + own.len() <= self.candidates.zellner.most_columns(self.candidates.dof)
            && own.clone().all(|j| triangle[j * side + j].abs() > COLLINEAR)
        {
            self.descend(term + 1, (subset | 1 << term, count + own.len()), triangle, room);
        }
        if decided != Some(true) {
            let (folded, room) = room.split_at_mut(side * side);
            folded[own.start * side..].copy_from_slice(&triangle[own.start * side..]);
            let (dropped, kept) = folded[own.start * side..].split_at_mut(own.len() * side);
            for carried in dropped.chunks_exact_mut(side) {
                for (i, row) in (own.end..).zip(kept.chunks_exact_mut(side)) {
                    rotate(&mut row[i..], &mut carried[i..]);
                }
            }
            self.descend(term + 1, (subset, count), folded, room);
        }
    }
}

/// Rotates two rows so that the second begins with zero.
#[inline]
fn rotate(kept: &mut [f64], carried: &mut [f64]) {
    let length = (kept[0] * kept[0] + carried[0] * carried[0]).sqrt();
    if length > 1e-150 {
        let (cosine, sine) = (kept[0] / length, carried[0] / length);
        kept[0] = length;
        for (a, b) in kept[1..].iter_mut().zip(&mut carried[1..]) {
            (*a, *b) = (cosine * *a + sine * *b, cosine * *b - sine * *a);
        }
    }
}

impl Candidates {
    /// Whether enumeration takes no more than a few seconds.
    pub fn is_enumerable(&self) -> bool {
        let cost = |(place, term): (usize, &super::Term)| {
            let later = (self.width() + 1 - term.columns.end) as f64;
            2f64.powi(place as i32) * term.columns.len() as f64 * later * later
        };
        self.terms.len() <= 25 && self.terms.iter().enumerate().map(cost).sum::<f64>() < 1e10
    }

    /// A task's subsets, their weights, and the logarithm of the greatest, by which they are divided.
    fn branch(&self, task: usize) -> (Vec<u64>, Vec<f64>, f64) {
        let side = self.width() + 1;
        let requires =
            self.terms.iter().map(|term| term.requires.iter().map(|other| 1 << other).sum());
        let fixed = (self.terms.len().saturating_sub(DEPTH), task as u64);
        let mut walk = Walk {
            candidates: self,
            requires: requires.collect(),
            fixed,
            found: Branch::default(),
        };
        let triangle: Vec<f64> =
            (0..side * side).map(|k| self.factor[(k / side, k % side)]).collect();
        walk.descend(0, (0, 0), &triangle, &mut vec![0.0; side * side * self.terms.len()]);
        let Branch { subsets, columns, unexplained } = walk.found;
        let (mut weights, mut peak) =
            (self.zellner.ln_factors(self.dof, &columns, &unexplained), f64::MIN);
        for (weight, subset) in weights.iter_mut().zip(&subsets) {
            *weight += self.ln_priors[subset.count_ones() as usize];
            peak = peak.max(*weight);
        }
        weights.iter_mut().for_each(|weight| *weight -= peak);
        dispatch!(simd => exp_each(simd, &mut weights));
        (subsets, weights, peak)
    }

    /// The exact posterior over subsets, with the `top` best and independent draws.
    pub fn enumerate(&self, plan: Plan, top: usize) -> Result<Average> {
        let count = self.terms.len();
        if count > MAX_TERMS {
            return Err(invalid!(
                "enumeration takes up to {MAX_TERMS} terms, but there are {count}"
            ));
        }
        crate::memory::require((count + 2) as f64 * (self.width() as f64).powi(2), "enumeration")?;
        let mut draws = plan.allocate(self.width() + 2)?;
        let sums = parallel::map(1 << count.saturating_sub(DEPTH), |task| {
            let (subsets, weights, peak) = self.branch(task);
            // The last place, whose bit is set for every subset, takes the total.
            let mut sums = vec![0.0; count + 1];
            for (subset, weight) in subsets.into_iter().zip(weights).filter(|pair| pair.1 > 1e-30) {
                set_bits(subset | 1 << count).for_each(|term| sums[term] += weight);
            }
            Ok((peak, sums))
        })?;
        let mut peaks: Vec<f64> = sums.iter().map(|sums| sums.0).collect();
        peaks.sort_unstable_by(|a, b| b.total_cmp(a));
        let (peak, least) = (peaks[0], peaks[top.clamp(1, peaks.len()) - 1]);
        let mass =
            |term: usize| sums.iter().map(move |(own, sums)| (own - peak).exp() * sums[term]);
        let total: f64 = mass(count).sum();
        let inclusion = (0..count).map(|term| (mass(term).sum::<f64>() / total).min(1.0)).collect();

        // A second pass visits the branches that hold draws, or that may hold the best subsets.
        let mut slots = vec![Vec::new(); sums.len()];
        let picks = Source::new(plan.key.child(1))
            .choose_many(&mass(count).collect::<Vec<_>>(), plan.chains * plan.draws);
        picks.iter().enumerate().for_each(|(draw, &task)| slots[task].push(draw));
        let wanted: Vec<usize> = (0..sums.len())
            .filter(|&task| !slots[task].is_empty() || sums[task].0 >= least)
            .collect();
        let visits = parallel::map(wanted.len(), |index| {
            let (task, (subsets, weights, own)) = (wanted[index], self.branch(wanted[index]));
            let picks = Source::new(plan.key.child(2).child(task as u64))
                .choose_many(&weights, slots[task].len());
            let scale = (own - peak).exp() / total;
            let best =
                subsets.iter().zip(&weights).map(|(&subset, weight)| (subset, scale * weight));
            let best = most_probable(best.collect(), if own >= least { top } else { 0 });
            Ok((picks.into_iter().map(|pick| subsets[pick]).collect::<Vec<_>>(), best))
        })?;
        let mut subsets = vec![Vec::new(); picks.len()];
        for (&task, (picked, _)) in wanted.iter().zip(&visits) {
            slots[task]
                .iter()
                .zip(picked)
                .for_each(|(&draw, &subset)| subsets[draw] = set_bits(subset).collect());
        }
        self.fill_draws(plan, &subsets, &mut draws)?;
        let best = most_probable(visits.into_iter().flat_map(|visit| visit.1).collect(), top);
        Ok(Average {
            inclusion: Array::new(&[1, 1, count], inclusion),
            best: best
                .into_iter()
                .map(|(subset, chance)| (set_bits(subset).collect(), chance))
                .collect(),
            draws,
        })
    }
}

/// The `top` entries with the greatest probabilities, in order.
pub(super) fn most_probable<T: Ord>(mut entries: Vec<(T, f64)>, top: usize) -> Vec<(T, f64)> {
    let order = |a: &(T, f64), b: &(T, f64)| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0));
    if top < entries.len() {
        entries.select_nth_unstable_by(top, order);
        entries.truncate(top);
        entries.shrink_to_fit();
    }
    entries.sort_unstable_by(order);
    entries
}
