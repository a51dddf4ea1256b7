//! The terms to choose among, reduced to one triangular factor.

use std::ops::Range;

use faer::Mat;

use super::zellner::Zellner;
use crate::array::Array;
use crate::error::{Result, invalid};
use crate::memory;
use crate::regression::{Statistics, Triangle};

/// The prior over subsets.
#[derive(Clone, Copy)]
pub enum ModelPrior {
    /// Each term is in with this probability.
    Probability(f64),
    /// That probability has a beta distribution with these shapes.
    Beta([f64; 2]),
}

/// Columns that enter together.
pub struct Term {
    /// Their places, not counting the intercept.
    pub columns: Range<usize>,
    /// The earlier terms that it cannot be in without.
    pub requires: Vec<usize>,
}

/// The posterior over subsets.
pub struct Average {
    /// Each term's probability of being in, shaped (chain, draw, term). It is one row if exact.
    pub inclusion: Array,
    /// The most probable subsets, each as its terms, with its probability.
    pub best: Vec<(Vec<usize>, f64)>,
    /// The coefficients and then sigma, shaped (chain, draw, parameter).
    pub draws: Array,
}

/// A regression whose terms are uncertain.
pub struct Candidates {
    /// The factor of the centred \[X y\], with each column scaled to unit length.
    pub(super) factor: Mat<f64>,
    pub(super) means: Vec<f64>,
    pub(super) norms: Vec<f64>,
    /// The number of rows less one.
    pub(super) dof: f64,
    pub(super) total_weight: f64,
    pub(super) terms: Vec<Term>,
    pub(super) zellner: Zellner,
    /// The log prior of a subset with each number of terms.
    pub(super) ln_priors: Vec<f64>,
}

impl Candidates {
    /// Takes the statistics of a design whose first column is the intercept.
    pub fn new(
        statistics: &Statistics,
        terms: Vec<Term>,
        zellner: Zellner,
        prior: ModelPrior,
    ) -> Result<Self> {
        let side = statistics.width();
        let ends = terms.iter().try_fold(0, |end, term| {
            (term.columns.start == end && !term.columns.is_empty()).then_some(term.columns.end)
        });
        let is_ordered =
            |(place, term): (usize, &Term)| term.requires.iter().all(|&other| other < place);
        if ends.map(|end| end + 1) != Some(side) || !terms.iter().enumerate().all(is_ordered) {
            return Err(invalid!("the terms must cover the columns in order"));
        }
        if statistics.rows < 4 {
            return Err(invalid!(
                "choosing among terms needs 4 rows, but there are {}",
                statistics.rows
            ));
        }
        let sds = statistics.spreads(true);
        if sds[side] == 0.0 {
            return Err(invalid!("the response does not vary, so no term can explain it"));
        }
        memory::require(6.0 * (side * side) as f64, "a model with so many columns")?;
        let triangle = Triangle::new(statistics, &(1..=side + 1).collect::<Vec<_>>())?;
        let total_weight = statistics.product(0, 0).high;
        let norms: Vec<f64> = sds[1..].iter().map(|sd| sd * total_weight.sqrt()).collect();
        let entry = |i: usize, j: usize| {
            if norms[j] > 0.0 { triangle.get(i + 1, j + 1).high / norms[j] } else { 0.0 }
        };
        let ln_prior = |size: usize| {
            let (inside, outside) = (size as f64, (terms.len() - size) as f64);
            match prior {
                ModelPrior::Probability(chance) => {
                    inside * chance.ln() + outside * (-chance).ln_1p()
                }
                ModelPrior::Beta([alpha, beta]) => {
                    let rising = |from: f64, count: f64| {
                        (0..count as usize).map(|k| (from + k as f64).ln()).sum::<f64>()
                    };
                    rising(alpha, inside) + rising(beta, outside)
                }
            }
        };
        Ok(Self {
            factor: Mat::from_fn(side, side, entry),
            means: (2..=side + 1).map(|j| statistics.mean(j)).collect(),
            ln_priors: (0..=terms.len()).map(ln_prior).collect(),
            dof: statistics.rows as f64 - 1.0,
            norms,
            total_weight,
            terms,
            zellner,
        })
    }

    /// The number of columns, not counting the intercept. It is also the response's place.
    pub(super) fn width(&self) -> usize {
        self.norms.len() - 1
    }
}
