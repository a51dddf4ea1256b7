//! A binomial count whose chance is beta.

use super::dirichlet_multinomial;
use super::shared::{Counts, Discrete};
use crate::batch::Domain::{Count, Positive};
use crate::batch::Family;
use crate::distributions::Beta;
use crate::distributions::comparison::ln_beta_exceeds;
use crate::distributions::univariate::{Moments, Scale, Side, Slices, Univariate};
use crate::random::{Stream, fill_beta, fill_binomial};
use crate::simd::Simd;

/// Parameters: `trials`, `alpha`, `beta`.
pub static BETA_BINOMIAL: Family = Family {
    name: "BetaBinomial",
    parameters: &[Count.scalar("trials"), Positive.scalar("alpha"), Positive.scalar("beta")],
    derive: None,
    rules: &[Counts::<BetaBinomial, 3>::RULES],
};

/// A tail with more terms than this is quicker to find by quadrature.
const MAX_TERMS: usize = 3000;

/// The log probability of so many successes and failures, under these two shapes.
pub fn ln_pmf(shapes: [&[f64]; 2], counts: [&[f64]; 2]) -> Vec<f64> {
    let interleave = |[first, second]: [&[f64]; 2]| {
        first.iter().zip(second).flat_map(|(&a, &b)| [a, b]).collect::<Vec<_>>()
    };
    dirichlet_multinomial::ln_pmf(&interleave(shapes), &interleave(counts), 2)
}

/// ln P(X ≤ k), given ln P(X = k).
fn ln_lower([n, a, b]: [f64; 3], k: f64, ln_pmf: f64) -> f64 {
    // A shape below 1 can make the terms grow again, by no more than this.
    let regrowth = (k + 1.0).powi(2) / a.min(1.0);
    let (mut j, mut term, mut sum) = (k, 1.0, 1.0);
    if k < MAX_TERMS as f64 || BetaBinomial::moments([n, a, b]).sd < MAX_TERMS as f64 / 10.0 {
        for _ in 0..MAX_TERMS {
            if (j == 0.0 || term * regrowth < 1e-17 * sum) && sum < f64::INFINITY {
                return ln_pmf + sum.ln();
            }
            term *= j * (n - j + b) / ((n - j + 1.0) * (j - 1.0 + a));
            (j, sum) = (j - 1.0, sum + term);
        }
    }
    // X ≤ k when the (k + 1)th smallest of n uniforms is above the chance.
    ln_beta_exceeds([k + 1.0, n - k], [a, b])
}

struct BetaBinomial;

impl Discrete<3> for BetaBinomial {
    const COST: usize = 2000;

    fn largest([n, ..]: [f64; 3]) -> f64 {
        n
    }

    fn ln_pmf([n, a, b]: [&[f64]; 3], counts: &[f64]) -> Vec<f64> {
        ln_pmf([a, b], [counts, &n.iter().zip(counts).map(|(n, k)| n - k).collect::<Vec<_>>()])
    }

    fn tails(
        parameters @ [n, a, b]: [&[f64]; 3],
        counts: &[f64],
        side: Side,
        scale: Scale,
    ) -> Vec<f64> {
        let at = Self::ln_pmf(parameters, counts);
        let after =
            Self::ln_pmf(parameters, &counts.iter().map(|count| count + 1.0).collect::<Vec<_>>());
        let tail = |k: usize| {
            let ln_tail = |side| match side {
                Side::Lower => ln_lower([n[k], a[k], b[k]], counts[k], at[k]),
                Side::Upper => ln_lower([n[k], b[k], a[k]], n[k] - counts[k] - 1.0, after[k]),
            };
            let mut direct = if counts[k] + 0.5 < n[k] * (a[k] / (a[k] + b[k])) {
                Side::Lower
            } else {
                Side::Upper
            };
            let mut ln_direct = ln_tail(direct);
            if ln_direct > -0.1 {
                (direct, ln_direct) = (direct.other(), ln_tail(direct.other()));
            }
            match (direct == side, scale) {
                (true, Scale::Log) => ln_direct,
                (true, Scale::Plain) => ln_direct.exp(),
                (false, Scale::Log) => (-ln_direct.exp()).ln_1p(),
                (false, Scale::Plain) => -ln_direct.exp_m1(),
            }
        };
        (0..counts.len()).map(tail).collect()
    }

    fn guesses([n, a, b]: [&[f64]; 3], tails: &[f64], side: Side) -> Vec<f64> {
        let shrunk = |shapes: &[f64]| {
            (0..n.len()).map(|k| shapes[k] * (n[k] / (a[k] + b[k] + n[k]))).collect::<Vec<_>>()
        };
        Beta::points([&shrunk(a), &shrunk(b)], tails, side)
            .iter()
            .zip(n)
            .map(|(share, n)| share * n)
            .collect()
    }

    fn sample<S: Simd>(stream: &mut Stream<S>, [n, a, b]: [&[f64]; 3], out: &mut [f64]) {
        let mut chances = vec![0.0; out.len()];
        fill_beta(stream, a, b, &mut chances);
        fill_binomial(stream, n, &chances, out);
    }

    fn moments([n, a, b]: [f64; 3]) -> Moments {
        let chance = <Beta as Univariate<2>>::moments([a, b]);
        let var = n * chance.var * (a + b + n);
        Moments {
            mean: n * chance.mean,
            var,
            sd: var.sqrt(),
            mode: if chance.mode.is_nan() {
                f64::NAN
            } else {
                ((n + 1.0) * chance.mode).floor().min(n)
            },
        }
    }
}
