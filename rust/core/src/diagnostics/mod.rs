//! Effective sample size, R-hat and Monte Carlo error (Vehtari et al. 2021).
//!
//! Each is NaN for draws that are all equal, or that number fewer than four in a chain.

mod autocorrelation;
mod ranks;

use ndarray::{ArrayView3, Axis};

use self::autocorrelation::SplitChains;
pub(crate) use self::autocorrelation::moments;
use self::ranks::normal_scores;
pub(crate) use self::ranks::{Sorted, quantile};
use crate::batch::Domain;
use crate::error::{Result, invalid};
use crate::{memory, parallel};

/// One number that describes a parameter's draws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Diagnostic {
    /// The effective sample size of the ranks.
    BulkEss,
    /// The smaller of the effective sample sizes of the 5% and 95% quantiles.
    TailEss,
    /// The larger of the split R-hats of the ranks and of the folded ranks.
    Rhat,
    /// The Monte Carlo standard error of the mean.
    Mcse,
}

/// One parameter's draws, chain after chain.
struct Chains<'a> {
    values: &'a [f64],
    length: usize,
}

impl Chains<'_> {
    fn is_degenerate(&self) -> bool {
        self.length < 4 || self.values.iter().all(|&value| value == self.values[0])
    }

    /// The halves of each chain, less the middle draw of an odd length.
    fn halves(&self) -> Vec<f64> {
        let half = self.length / 2;
        self.values
            .chunks(self.length)
            .flat_map(|chain| [&chain[..half], &chain[self.length - half..]])
            .collect::<Vec<_>>()
            .concat()
    }

    fn split(&self, halves: Vec<f64>) -> SplitChains {
        SplitChains::new(halves, self.length / 2)
    }

    fn tail_ess(&self) -> f64 {
        let (mut scratch, halves) = (self.values.to_vec(), self.halves());
        let ess = |level: f64| {
            let edge = quantile(&mut scratch, level);
            self.split(halves.iter().map(|&value| f64::from(value <= edge)).collect()).ess()
        };
        let [low, high] = [0.05, 0.95].map(ess);
        low.min(high)
    }

    fn mcse(&self) -> f64 {
        (moments(self.values)[1] / self.split(self.halves()).ess()).sqrt()
    }

    /// The bulk ESS and R-hat, each only if it is wanted. `scores` are those of untied ranks.
    fn ranked(&self, scores: &[f64], [wants_ess, wants_rhat]: [bool; 2]) -> [f64; 2] {
        let sorted = Sorted::new(&self.halves());
        let bulk = self.split(sorted.normalised(scores));
        let rhat = if wants_rhat {
            bulk.rhat().max(self.split(sorted.folded().normalised(scores)).rhat())
        } else {
            f64::NAN
        };
        [if wants_ess { bulk.ess() } else { f64::NAN }, rhat]
    }
}

/// Runs `work` on each parameter of draws shaped (chain, draw, parameter).
fn each_parameter<T: Send>(
    draws: ArrayView3<'_, f64>,
    work: impl Fn(&mut [f64]) -> T + Sync,
) -> Result<Vec<T>> {
    const TOGETHER: usize = 8;
    let (chains, length, width) = draws.dim();
    let count = chains * length;
    if count == 0 || count > u32::MAX as usize {
        return Err(invalid!(
            "each parameter must have from 1 to {} draws, but has {count}",
            u32::MAX
        ));
    }
    memory::require(
        count as f64 * (TOGETHER.min(width) + 12) as f64,
        "the diagnostics of so many draws",
    )?;
    // Neighbouring parameters share cache lines, so they are copied out together.
    let together = TOGETHER.min(width.div_ceil(2 * parallel::num_threads())).max(1);
    let groups =
        parallel::map_runs(width.div_ceil(together), 8_000 / (count * together) + 1, |group| {
            let columns = draws
                .slice_axis(Axis(2), (group * together..width.min((group + 1) * together)).into());
            let mut values = vec![0.0; columns.len()];
            for (chain, rows) in columns.outer_iter().enumerate() {
                for (piece, rows) in rows.axis_chunks_iter(Axis(0), 256).enumerate() {
                    for (column, out) in rows.columns().into_iter().zip(values.chunks_mut(count)) {
                        ndarray::aview_mut1(
                            &mut out[chain * length + piece * 256..][..column.len()],
                        )
                        .assign(&column);
                    }
                }
            }
            if let Some(index) = Domain::Real.first_outside(&values) {
                return Err(Domain::Real
                    .refusal("draws", values[index])
                    .at(index % count, &[chains, length]));
            }
            values
                .chunks_mut(count)
                .map(|values| parallel::checkpoint().map(|()| work(values)))
                .collect::<Result<Vec<T>>>()
        })?;
    Ok(groups.into_iter().flatten().collect())
}

fn split_count(draws: ArrayView3<'_, f64>) -> usize {
    draws.dim().0 * (draws.dim().1 / 2 * 2)
}

/// One diagnostic for each parameter of draws shaped (chain, draw, parameter).
pub fn diagnose(draws: ArrayView3<'_, f64>, diagnostic: Diagnostic) -> Result<Vec<f64>> {
    let scores = std::sync::LazyLock::new(|| normal_scores(split_count(draws)));
    each_parameter(draws, |values| {
        let chains = Chains { values, length: draws.dim().1 };
        match diagnostic {
            _ if chains.is_degenerate() => f64::NAN,
            Diagnostic::BulkEss => chains.ranked(&scores, [true, false])[0],
            Diagnostic::Rhat => chains.ranked(&scores, [false, true])[1],
            Diagnostic::TailEss => chains.tail_ess(),
            Diagnostic::Mcse => chains.mcse(),
        }
    })
}

/// For each parameter: mean, sd, low, high, prob_positive, mcse, ess_bulk, ess_tail and r_hat.
///
/// The chains fall into `sets` equal runs, each with a posterior of its own, as imputations do.
/// Effective sizes are then summed over the runs, and R-hat is the mean of theirs.
pub fn summarise(draws: ArrayView3<'_, f64>, prob: f64, sets: usize) -> Result<Vec<[f64; 9]>> {
    Domain::Probability.scalar("prob").check(crate::array::Array::scalar(prob).view())?;
    let (length, sets) = (draws.dim().1, sets.max(1));
    let scores = std::sync::LazyLock::new(|| normal_scores(split_count(draws) / sets));
    each_parameter(draws, |values| {
        let (mut totals, mut means) = ([0.0; 4], Vec::new());
        for values in values.chunks(values.len() / sets) {
            let chains = Chains { values, length };
            let row = if chains.is_degenerate() {
                [f64::NAN; 4]
            } else {
                let [ess, rhat] = chains.ranked(&scores, [true, true]);
                [chains.mcse(), ess, chains.tail_ess(), rhat / sets as f64]
            };
            totals.iter_mut().zip(row).for_each(|(total, value)| *total += value);
            means.push(moments(values)[0]);
        }
        let [mcse, bulk, tail, rhat] = totals;
        let mcse = if sets == 1 { mcse } else { (moments(&means)[1] / sets as f64).sqrt() };
        let [mean, variance] = moments(values);
        let positive =
            values.iter().filter(|&&value| value > 0.0).count() as f64 / values.len() as f64;
        let [low, high] = [0.5 - 0.5 * prob, 0.5 + 0.5 * prob].map(|level| quantile(values, level));
        [mean, variance.sqrt(), low, high, positive, mcse, bulk, tail, rhat]
    })
}
